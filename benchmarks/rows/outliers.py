"""Outlier scores for every row. Ours include the flags and their reasons."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.planted import plant
from benchmarks.row import Row


def _ours(X: Any, _: Any) -> Callable[[], Any]:
    from leiju import find_outliers

    return lambda: find_outliers(X).scores


def _forest(X: Any, _: Any) -> Callable[[], Any]:
    from sklearn.ensemble import IsolationForest

    return lambda: -IsolationForest(n_jobs=-1, random_state=0).fit(X).score_samples(X)


def _aucs(ours: Any, theirs: Any, _: Any, planted: Any) -> str:
    from sklearn.metrics import roc_auc_score

    return f"AUC {roc_auc_score(planted, theirs):.3f}, ours {roc_auc_score(planted, ours):.3f}"


def _planted(rows: int, columns: int) -> Callable[[], tuple[Any, ...]]:
    return lambda: plant(np.random.default_rng(0), data.gaussians(rows, columns, 8), "cell")


_BOTH = {"leiju": _ours, "scikit-learn IsolationForest": _forest}

ROWS = [
    Row("find_outliers 1M x 10", _planted(1_000_000, 10), _BOTH, agree=_aucs),
    Row("find_outliers 200 x 5", _planted(200, 5), _BOTH, agree=_aucs),
]
