"""Gaussian mixtures."""

import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]

_HOMES = {"leiju": "leiju", "scikit-learn": "sklearn.mixture"}


def _case(X: Any, k: int, kind: str = "full", steps: int = 20) -> tuple[Any, ...]:
    rows = X[np.random.default_rng(0).choice(len(X), 2 * k, replace=False)].astype(float)
    return X, rows[:k] * 0.7 + rows[k:] * 0.3, float(X.var(axis=0).mean()), kind, steps


def _model(home: str, means: Any, variance: float, kind: str, steps: int) -> Any:
    warnings.filterwarnings("ignore", ".* did not converge")
    k, columns = means.shape
    ones = {"full": np.tile(np.eye(columns), (k, 1, 1)), "tied": np.eye(columns), "diag": np.ones((k, columns))}
    start = {"weights_init": np.full(k, 1 / k), "means_init": means}
    start["precisions_init"] = ones.get(kind, np.ones(k)) / variance
    return import_module(home).GaussianMixture(k, covariance_type=kind, reg_covar=1e-6, max_iter=steps, tol=0, **start)


def _steps(home: str, X: Any, *start: Any) -> Call:
    model = _model(home, *start)
    return lambda: model.fit(X).means_


def _daal_steps(X: Any, means: Any, variance: float, kind: str, steps: int) -> Call:
    from daal4py import em_gmm

    k, columns = means.shape
    covariances = [variance * (np.eye(columns) if kind == "full" else np.ones((1, columns))) for _ in range(k)]
    settings = {"covarianceStorage": "full" if kind == "full" else "diagonal", "accuracyThreshold": 0.0}
    settings["fptype"] = "float" if X.dtype == np.float32 else "double"
    return lambda: (
        em_gmm(k, maxIterations=steps, **settings).compute(X, np.full((1, k), 1 / k), means, covariances).means
    )


def _same_means(ours: Any, theirs: Any, X: Any, *_: Any) -> bool:
    """daal4py adds nothing to the variances, and the peers sum float32 rows in float32."""
    return bool(np.abs(ours - theirs).max() < 0.01 * X.std(axis=0).max())


def _defaults(home: str, X: Any, k: int) -> Call:
    model = import_module(home).GaussianMixture(k, random_state=0)
    return lambda: model.fit(X).lower_bound_


def _as_likely(ours: float, theirs: float, *_: Any) -> bool | str:
    """The starts differ, so either may end on the higher of two summits; the table shows which."""
    return ours >= theirs - 0.05 and f"log density {theirs - ours:+.3f}"


def _rating(method: str, home: str, X: Any, *start: Any) -> Call:
    rate = getattr(_model(home, *start).fit(X[:20_000]), method)
    return lambda: rate(X)[::50]


def _both(contestant: Callable[..., Call]) -> dict[str, Any]:
    return {name: partial(contestant, home) for name, home in _HOMES.items()}


def _main(*settings: Any, dtype: Any = np.float64) -> tuple[Any, ...]:
    return _case(data.gaussians(200_000, 10, 12, dtype), 12, *settings)


_three = partial(Row, contestants=_both(_steps) | {"daal4py": _daal_steps}, agree=_same_means)
_two = partial(Row, contestants=_both(_steps), agree=_same_means)
_whole = partial(Row, contestants=_both(_defaults), agree=_as_likely)

ROWS = [
    _three("Mixture 200k x 10, k=12, full, 20 steps", _main, goal=2),
    _three("Mixture 200k x 10, k=12, full, 5 steps, float32", lambda: _main("full", 5, dtype=np.float32)),
    _three("Mixture 200k x 10, k=12, diag, 10 steps", lambda: _main("diag", 10)),
    _two("Mixture 200k x 10, k=12, tied, 5 steps", lambda: _main("tied", 5)),
    _three("Mixture 100k x 2, k=8, 10 steps, uniform", lambda: _case(data.uniform(100_000, 2), 8, steps=10)),
    _three("Mixture 30k x 50, k=10, 5 steps", lambda: _case(data.gaussians(30_000, 50, 10), 10, steps=5)),
    _three("Mixture 10k x 200, k=4, 5 steps", lambda: _case(data.gaussians(10_000, 200, 4), 4, steps=5)),
    _three("Mixture 2,000 x 4, k=5, 20 steps", lambda: _case(data.gaussians(2000, 4, 5), 5)),
    _three("Mixture 200 x 2, k=3, 20 steps", lambda: _case(data.gaussians(200, 2, 3), 3)),
    _whole("Mixture 100k x 10, k=12, defaults", lambda: (data.gaussians(100_000, 10, 12), 12)),
    _whole("Mixture 200 x 4, k=5, defaults", lambda: (data.gaussians(200, 4, 5), 5)),
    *(
        Row(f"Mixture {method} 200k x 10, k=12", partial(_main, "full", 3), _both(partial(_rating, method)))
        for method in ("predict", "predict_proba")
    ),
]
