"""K-modes and k-prototypes."""

from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]


def _codes_for(labels: Any, columns: int) -> Any:
    """Columns of 2 to 12 categories. A cell is its group's own with a chance of 30% to 70%, and otherwise any."""
    random, groups = np.random.default_rng(1), labels.max() + 1
    levels, shape = random.integers(2, 13, columns), (len(labels), columns)
    typical = random.random(shape, np.float32) < random.uniform(0.3, 0.7, groups)[labels, None]
    modes = random.integers(levels, size=(groups, columns)).astype(np.uint8)
    return np.where(typical, modes[labels], random.integers(levels, size=shape).astype(np.uint8))


def categories(rows: int, columns: int, groups: int) -> Any:
    """Overlapping groups of unequal size and purity, as bytes."""
    return _codes_for(data.labelled_groups(rows, 1, groups)[1], columns)


def mixed(rows: int, numbers: int, columns: int, groups: int) -> Any:
    """Gaussian groups, then columns of categories that follow the same groups."""
    X, labels = data.labelled_groups(rows, numbers, groups)
    return np.hstack([X, _codes_for(labels, columns)])


def as_text(X: Any, library: str) -> Any:
    """A data frame with a word for each code."""
    words = np.array([f"answer {letter}" for letter in "abcdefghijkl"])
    return import_module(library).DataFrame({f"q{j}": words[column] for j, column in enumerate(X.T)})


def _mushrooms() -> Any:
    import pandas as pd

    return pd.read_csv(data.FOLDER / "categorical" / "mushrooms.csv").iloc[:, 1:]


def _as_bytes(X: Any) -> Any:
    """FasterKModes takes nothing else, so a frame is encoded by its own library's fastest way."""
    if isinstance(X, np.ndarray):
        return X.astype(np.uint8, copy=False)
    if hasattr(X, "iloc"):
        return np.column_stack([X[name].factorize(sort=True)[0].astype(np.uint8) for name in X])
    import polars as pl

    return X.select(pl.Series(c.name, c, pl.Enum(c.unique().sort())).to_physical() for c in X).to_numpy(order="c")


def _started(X: Any, k: int) -> tuple[Any, ...]:
    return X, k, np.random.default_rng(0).choice(len(X), k, replace=False)


def _our_modes(X: Any, k: int, start: Any = None) -> Call:
    from leiju import KModes

    return lambda: KModes(k, init="Cao" if start is None else X[start]).fit(X).cost_


def _faster_modes(X: Any, k: int, start: Any = None) -> Call:
    from FasterKModes import FasterKModes

    def fit() -> float:
        model, codes = FasterKModes(k, init="cao", n_init=1, use_simd=True, print_log=False), _as_bytes(X)
        model.fit(codes, None if start is None else codes[start])
        return float(model.best_cost)

    return fit


def _their_modes(X: Any, k: int, start: Any = None) -> Call:
    from kmodes.kmodes import KModes

    return lambda: KModes(k, init="Cao" if start is None else X[start], random_state=0).fit(X).cost_


def _prototypes(module: str, X: Any, k: int, numbers: int) -> Call:
    model = partial(import_module(module).KPrototypes, k, n_init=1, gamma=1.0, random_state=0)
    return lambda: model().fit(X, categorical=list(range(numbers, X.shape[1]))).cluster_centroids_


def _faster_prototypes(X: Any, k: int, numbers: int) -> Call:
    """It assigns rows by distances that are not squared, so its centres are judged rather than its own cost."""
    from FasterKModes import FasterKPrototypes

    def fit() -> Any:
        model = FasterKPrototypes(k, init="cao", n_init=1, gamma=1.0, random_state=0, print_log=False)
        model.fit(X, list(range(numbers, X.shape[1])))
        return np.hstack([model.Cnum + model.Xnum_mean, model.Ccat])

    return fit


def _as_low(ours: float, theirs: float, *_: Any) -> bool | str:
    return abs(ours - theirs) <= 1e-4 * ours or (ours < theirs and f"cost {theirs / ours - 1:.1%} higher")


def _large() -> Any:
    return categories(400_000, 30, 20)


def _noise() -> Any:
    return (8 * data.uniform(400_000, 30)).astype(np.uint8)


def _repeated() -> Any:
    return categories(4000, 30, 20)[np.random.default_rng(0).integers(4000, size=400_000)]


def _as_good(ours: Any, theirs: Any, X: Any, k: int, numbers: int) -> bool | str:
    def cost(centres: Any) -> float:
        each = (((X - c)[:, :numbers] ** 2).sum(axis=1) + (c != X)[:, numbers:].sum(axis=1) for c in centres)
        return reduce(np.minimum, each).sum()

    return _as_low(cost(ours), cost(theirs))


_MODES = {"leiju": _our_modes, "FasterKModes": _faster_modes}
_SMALL_MODES = {**_MODES, "kmodes": _their_modes}
_PROTOTYPES = {"leiju": partial(_prototypes, "leiju"), "FasterKModes": _faster_prototypes}
_SMALL_PROTOTYPES = {**_PROTOTYPES, "kmodes": partial(_prototypes, "kmodes.kprototypes")}

ROWS = [
    Row("k-modes 400k x 30, k=20, same start", lambda: _started(_large(), 20), _MODES, goal=5),
    Row("k-modes 400k x 30, k=20, defaults", lambda: (_large(), 20), _MODES, 5, _as_low),
    Row("k-modes 400k x 30, k=20, int64", lambda: (_large().astype(np.int64), 20), _MODES, 1, _as_low),
    Row("k-modes 400k x 30, k=20, pandas text", lambda: (as_text(_large(), "pandas"), 20), _MODES, 5, _as_low),
    Row("k-modes 400k x 30, k=20, Polars text", lambda: (as_text(_large(), "polars"), 20), _MODES, 5, _as_low),
    Row("k-modes 400k x 30, k=20, uniform", lambda: (_noise(), 20), _MODES, 1, _as_low),
    Row("k-modes 400k x 30, k=20, duplicates", lambda: (_repeated(), 20), _MODES, 1, _as_low),
    Row("k-modes 400k x 30, k=20, sorted", lambda: (data.in_order(_large()), 20), _MODES, 1, _as_low),
    Row("k-modes, mushrooms, k=8", lambda: (_mushrooms(), 8), _SMALL_MODES, 1, _as_low),
    Row("k-modes 200 x 10, k=4", lambda: (categories(200, 10, 4), 4), _SMALL_MODES, 1, _as_low),
    Row("k-prototypes 200k x 20, k=20", lambda: (mixed(200_000, 10, 10, 20), 20, 10), _PROTOTYPES, 2, _as_good),
    Row("k-prototypes 200 x 8, k=4", lambda: (mixed(200, 4, 4, 4), 4, 4), _SMALL_PROTOTYPES, 1, _as_good),
]
