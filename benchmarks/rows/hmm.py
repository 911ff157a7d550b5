"""Hidden Markov models."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.row import Row

Call = Callable[[], Any]

_HOMES = {"leiju": "leiju", "hmmlearn": "hmmlearn.hmm"}


def _case(rows: int, columns: int, k: int, length: int, kind: str = "diag", steps: int = 15) -> tuple[Any, ...]:
    """Overlapping states that last about ten steps, and a start near them. With "symbols", columns count those."""
    random = np.random.default_rng(0)
    states = random.integers(k, size=rows)[np.cumsum(random.random(rows) < 0.1)]
    start = {"startprob_": np.full(k, 1 / k), "transmat_": 0.5 * np.eye(k) + 0.5 / k}
    if kind == "symbols":
        emissions = random.dirichlet(np.full(columns, 0.5), k)
        X = (emissions.cumsum(1)[states, :-1] < random.random((rows, 1))).sum(1, keepdims=True)
        start["emissionprob_"] = 0.5 * emissions + 0.5 / columns
    else:
        means = random.normal(size=(k, columns)) * 1.5
        X = means[states] + random.normal(size=(rows, columns)) * random.uniform(0.5, 1.5, k)[states, None]
        start["means_"] = means + random.normal(size=means.shape) * 0.5
        start["covars_"] = np.ones((k, columns)) if kind == "diag" else np.tile(np.eye(columns), (k, 1, 1))
    return X, np.full(rows // length, length), start, kind, steps


def _model(home: str, start: dict[str, Any], kind: str, steps: int) -> Any:
    module, k = import_module(home), len(start["startprob_"])
    settings = {"n_iter": steps, "tol": -np.inf, "init_params": "", "implementation": "scaling"}
    if kind == "symbols":
        model = module.CategoricalHMM(k, **settings)
    else:
        model = module.GaussianHMM(k, kind, covars_prior=0.01, **settings)
    for name, value in start.items():
        setattr(model, name, value)
    return model


def _steps(home: str, X: Any, lengths: Any, *start: Any) -> Call:
    return lambda: _model(home, *start).fit(X, lengths).transmat_


def _rating(method: str, home: str, X: Any, lengths: Any, *start: Any) -> Call:
    return partial(getattr(_model(home, *start), method), X, lengths)


def _defaults(home: str, X: Any, lengths: Any, start: dict[str, Any], kind: str, _: int) -> Call:
    make = getattr(import_module(home), "CategoricalHMM" if kind == "symbols" else "GaussianHMM")
    k = len(start["startprob_"])
    return lambda: make(k, random_state=0, implementation="scaling").fit(X, lengths).monitor_.history[-1] / len(X)


def _as_likely(ours: float, theirs: float, *_: Any) -> bool | str:
    """The starts differ; the table shows how much likelier ours ends, for each step."""
    return ours >= theirs - 0.01 and f"log likelihood {theirs - ours:+.3f}"


def _both(contestant: Callable[..., Call]) -> dict[str, Any]:
    return {name: partial(contestant, home) for name, home in _HOMES.items()}


_fit = partial(Row, contestants=_both(_steps))
_whole = partial(Row, contestants=_both(_defaults), agree=_as_likely)
_long = partial(_case, 300_000, 4, 8, 300_000)

ROWS = [
    _fit("HMM 300k x 4, 8 states, 15 steps, 600 sequences", partial(_case, 300_000, 4, 8, 500), goal=10),
    _fit("HMM 300k x 4, 8 states, 5 steps, one sequence", partial(_long, steps=5), goal=10),
    _fit("HMM 300k x 1, 2 states, 5 steps, one sequence", partial(_case, 300_000, 1, 2, 300_000, steps=5)),
    _fit("HMM 50k x 8, 32 states, full, 2 steps", partial(_case, 50_000, 8, 32, 500, "full", 2)),
    _fit("HMM 300k of 20 symbols, 8 states, 5 steps", partial(_case, 300_000, 20, 8, 500, "symbols", 5)),
    _fit("HMM 200 x 2, 3 states, 15 steps", partial(_case, 200, 2, 3, 200)),
    _whole("HMM 50k x 4, 8 states, defaults", partial(_case, 50_000, 4, 8, 500)),
    _whole("HMM 200 x 2, 3 states, defaults", partial(_case, 200, 2, 3, 200)),
    _whole("HMM 50k of 20 symbols, 4 states, defaults", partial(_case, 50_000, 20, 4, 500, "symbols")),
    _whole("HMM 200 of 6 symbols, 3 states, defaults", partial(_case, 200, 6, 3, 200, "symbols")),
    *(
        Row(f"HMM {method} 300k x 4, 8 states, one sequence", _long, _both(partial(_rating, method)))
        for method in ("predict", "predict_proba")
    ),
]
