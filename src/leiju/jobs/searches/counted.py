"""The methods that are told the number of segments: k-means and its relatives, and the trees."""

import math
from typing import Any

import numpy as np
from sklearn.base import clone

from leiju.features.preparation import Points
from leiju.hierarchy.outline import outline
from leiju.hierarchy.table import cut_nodes
from leiju.jobs.assigning.extraction import rule_of
from leiju.jobs.assigning.rules import Labels
from leiju.jobs.estimators import make_estimator
from leiju.jobs.methods import MOST_ASKED
from leiju.jobs.searches.search import Search, Task
from leiju.notes import InputError, Note, count
from leiju.selection.cluster_count import choose_k

_LEAVES, _MOST_TRIED = 30, 20
_CHEAP = 1_000_000
_CRITERIA = ("silhouette", "elbow", "calinski_harabasz", "davies_bouldin", "bic")


def by_count(task: Task) -> Search:
    points, options, method = task.points, task.options, task.options.chosen_method
    if method.most_rows and len(points) > method.most_rows and options.split != "bisecting":
        raise InputError(
            f"--method {options.method} takes at most {method.most_rows:,} rows. Use ward or kmeans.",
            f"--method {options.method} 最多处理 {method.most_rows:,} 行，请改用 ward 或 kmeans。",
        )
    estimator = make_estimator(options, task.preparation)

    def fitted(rows: Points, k: int | None, **settings: Any) -> Any:
        return clone(estimator).set_params(n_clusters=k and min(k, len(rows)), **settings).fit(rows)

    model = height = None
    if options.height is not None:
        model = fitted(points, None, distance_threshold=(height := task.inward(options.height)))
        _check_cut(model, task)
    k, choice = count_for(
        task, estimator, points, options.k if model is None else int(model.n_clusters_), method.search_rows
    )
    task.progress(Note(f"Fitting {k} segments", f"正在分成 {k} 组"))
    if model is None:
        final = {name: value for name in ("device", "outliers") if (value := getattr(options, name))}
        if options.method == "kmeans" and points.size <= _CHEAP:  # One start now and then ends in a poor optimum.
            final["n_init"] = 10
        model = fitted(points, k, **final)

    def figures(former: Labels) -> dict[str, Any]:
        if not hasattr(model, "linkage_matrix_"):
            return {}
        table = model.linkage_matrix_.copy()
        table[:, 2] = task.outward(table[:, 2])
        return {
            "tree": outline(table, cut_nodes(table, k)[former], _LEAVES, task.lines.tolist(), height and options.height)
        }

    choice |= {"m": model.m_} if hasattr(model, "m_") else {}
    return Search(
        options.method,
        rule_of(model, points),
        lambda rows: fitted(points[rows], k).labels_,
        choice,
        method.compact,
        figures,
    )


def count_for(task: Task, estimator: Any, points: Points, asked: int | None, rows: int) -> tuple[int, dict[str, Any]]:
    """Try an estimator at each k. Return the k that was asked for or else the best, and the curves."""

    def report(done: int, total: int) -> None:
        task.progress(Note(f"Trying numbers of segments ({done}/{total})", f"尝试不同的组数（{done}/{total}）"))

    task.progress(Note("Trying numbers of segments", "尝试不同的组数"))
    sample, seed = points[task.sample(rows)], task.options.seed
    most = min(_MOST_TRIED, math.isqrt(2 * len(sample)), len(np.unique(sample, axis=0)))
    if most < 2:  # The rows that differ are too rare to have been drawn.
        sample, most = np.concatenate([sample, np.unique(points, axis=0)[:2]]), 2
    criteria = _CRITERIA if task.options.distance == "euclidean" else _CRITERIA[:1]
    found = choose_k(
        sample,
        estimator,
        ks=range(2, most + 1),
        criteria=criteria,
        sample_size=None,
        random_state=seed,
        progress=report,
    )

    def splits(k: int) -> bool:
        """Tell whether k does more than set a few outliers apart from everything else, which the criteria love."""
        name = "n_clusters" if "n_clusters" in estimator.get_params() else "n_components"
        labels = clone(found.estimator).set_params(**{name: k}).fit_predict(sample)
        return len(sample) - np.bincount(labels).max() >= max(min(5, len(sample) / 8), len(sample) / 100)

    ranked = [found.k, *found.ks[np.argsort(-np.nan_to_num(found.silhouettes, nan=-1), kind="stable")].tolist()]
    k = asked or next(filter(splits, ranked), found.k)
    choice = {
        "by": "user" if asked else "votes" if k == found.k else "strays",
        "best": found.k,
        "votes": found.votes,
        "sample": len(sample) if len(sample) < len(points) else None,
        "ks": found.ks,
        "silhouettes": found.silhouettes,
        "sses": found.sses,
    }
    return k, choice


def _check_cut(model: Any, task: Task) -> None:
    if not 2 <= (k := int(model.n_clusters_)) <= MOST_ASKED:
        height, top = task.options.height, task.outward(np.max(model.linkage_matrix_[:, 2]))
        raise InputError(
            f"--height {height:g} gives {count(k, 'segment')}, not 2 to {MOST_ASKED}. The tree's top is {top:.4g}.",
            f"--height {height:g} 得到 {k:,} 组，不在 2 到 {MOST_ASKED} 之间。树的最高处为 {top:.4g}。",
        )
