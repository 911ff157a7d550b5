"""Fuzzy c-means."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]

_STEPS = 30


def _case(X: Any, k: int, m: float = 2.0) -> tuple[Any, ...]:
    start = X[np.random.default_rng(0).choice(len(X), 2 * k, replace=False)].astype(float)
    return X, (start[:k] * 0.7 + start[k:] * 0.3), m


def _our_steps(X: Any, start: Any, m: float) -> Call:
    from leiju import FuzzyCMeans

    warnings.filterwarnings("ignore", ".* centres coincide")
    return lambda: FuzzyCMeans(len(start), m=m, init=start, max_iter=_STEPS, tol=0).fit(X).cluster_centers_


def _their_steps(X: Any, start: Any, m: float) -> Call:
    from skfuzzy import cmeans

    shares = np.maximum(cdist(start, X, "sqeuclidean"), 1e-30) ** (-1 / (m - 1))
    shares /= shares.sum(axis=0)
    return lambda: cmeans(X.T, len(start), m, 0, _STEPS, init=shares)[0]


def _our_defaults(X: Any, k: int) -> Call:
    from leiju import FuzzyCMeans

    return lambda: FuzzyCMeans(k, m=2, random_state=0).fit(X).objective_


def _their_defaults(X: Any, k: int) -> Call:
    from skfuzzy import cmeans

    return lambda: cmeans(X.T, k, 2, 0.005, 1000, seed=0)[4][-1]


def _as_low(ours: float, theirs: float, *_: Any) -> bool | str:
    """The starts differ, so either may end in the lower of two local minima; the table shows which."""
    return ours <= theirs * 1.01 and f"objective {theirs / ours - 1:+.1%}"


_steps = partial(Row, contestants={"leiju": _our_steps, "scikit-fuzzy": _their_steps})
_whole = partial(Row, contestants={"leiju": _our_defaults, "scikit-fuzzy": _their_defaults}, agree=_as_low)

ROWS = [
    _steps("Fuzzy 200k x 8, c=12, 30 steps", lambda: _case(data.gaussians(200_000, 8, 12), 12), goal=30),
    _steps("Fuzzy 200k x 8, c=12, 30 steps, m=1.7", lambda: _case(data.gaussians(200_000, 8, 12), 12, 1.7), goal=30),
    _steps("Fuzzy 100k x 2, c=3, 30 steps, uniform", lambda: _case(data.uniform(100_000, 2), 3)),
    _steps("Fuzzy, letter, c=26, 30 steps, m=1.2", lambda: _case(data.real("letter")[0], 26, 1.2)),
    _steps("Fuzzy 200 x 4, c=5, 30 steps", lambda: _case(data.gaussians(200, 4, 5), 5)),
    _whole("Fuzzy 50k x 4, c=8, to convergence", lambda: (data.gaussians(50_000, 4, 8), 8)),
]
