"""Choose the number of segments, fit them, and test how far they can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from leiju.columns import Column
from leiju.describe.stability import SHAKY, stability
from leiju.features.preparation import Points, Preparation
from leiju.features.steps import Vector
from leiju.hierarchy.outline import outline
from leiju.hierarchy.table import cut_nodes
from leiju.jobs.estimators import make_estimator
from leiju.jobs.options import MOST_SEGMENTS, Options
from leiju.jobs.settling import ChosenBy, settle_k
from leiju.metrics import silhouette_score
from leiju.notes import InputError, Note, Progress, count
from leiju.selection.cluster_count import Choice, choose_k
from leiju.selection.verdict import Verdict, judge

Labels = NDArray[np.intp]

_TEST_ROWS = 3_000
_LEAVES = 30


@dataclass(frozen=True)
class Fit:
    """Segments numbered from the largest down, and the evidence about them.

    `inside` marks the rows that were not set aside as outliers. The other arrays cover only those.
    """

    inside: NDArray[np.bool_]
    features: Points
    labels: Labels
    memberships: NDArray[np.float64] | None
    tree: dict[str, Any] | None
    choice: Choice
    chosen_by: ChosenBy
    silhouette: float | None
    verdict: Verdict
    rows_tested: int
    stability: list[float | None]


def fit_segments(
    columns: Sequence[Column], lines: Labels, preparation: Preparation, options: Options, progress: Progress
) -> Fit:
    estimator, generator = make_estimator(options, preparation), np.random.default_rng(options.seed)
    features = preparation.encode([column.values for column in columns])
    points = preparation.project(features)
    _check_rows(points, options)
    asked = options.k if options.height is None else _segments_at(options.height, estimator, points)

    def fitted(rows: Points, k: int, **settings: Any) -> Any:
        return clone(estimator).set_params(n_clusters=min(k, len(rows)), **settings).fit(rows)

    def label(rows: Points, k: int) -> Labels:
        return fitted(rows, k).labels_

    tested = np.sort(generator.choice(len(points), min(len(points), _TEST_ROWS), replace=False))

    def test(k: int) -> Verdict:
        def cluster(values: Sequence[Vector]) -> tuple[Points, Labels]:
            rows = preparation.project(preparation.encode(values))
            return rows, label(rows, k)

        progress(Note("Testing whether the segments are real", "检验分组是否真实存在"))
        sample, categorical = [c.values[tested] for c in columns], [c.kind == "text" for c in columns]
        return judge(sample, categorical, cluster, np.random.default_rng(options.seed))

    def report(done: int, total: int) -> None:
        progress(Note(f"Trying numbers of segments ({done}/{total})", f"尝试不同的组数（{done}/{total}）"))

    progress(Note("Trying numbers of segments", "尝试不同的组数"))
    choice = choose_k(
        points, estimator, sample_size=options.chosen_method.search_rows, random_state=options.seed, progress=report
    )
    chosen_by: ChosenBy
    if asked:
        k, chosen_by, verdict = asked, "user", test(asked)
    else:
        k, chosen_by, verdict = settle_k(choice, points[tested], cache(partial(label, points[tested])), test)

    progress(Note(f"Fitting {k} segments", f"正在分成 {k} 组"))
    model = fitted(points, k, **{name: value for name in ("device", "outliers") if (value := getattr(options, name))})
    inside = model.labels_ >= 0
    scored = np.flatnonzero(inside) if choice.sample is None else choice.sample[inside[choice.sample]]
    silhouette = None
    if 1 < len(np.unique(model.labels_[scored])) < len(scored):
        silhouette = float(
            silhouette_score(points[scored], model.labels_[scored], metric=options.metric or "euclidean")
        )
    if not inside.all():
        features, points = features[inside], points[inside]
    found, first, labels, sizes = np.unique(
        model.labels_[inside], return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((first, -sizes))
    labels = np.argsort(order)[labels]
    memberships = model.membership_[:, found[order]] if hasattr(model, "membership_") else None
    tree = None
    if hasattr(model, "linkage_matrix_"):
        nodes = cut_nodes(model.linkage_matrix_, k)[found[order]]
        tree = outline(model.linkage_matrix_, nodes, _LEAVES, lines.tolist(), options.height)
    progress(Note("Testing their stability", "检验各组的稳定性"))
    overlaps = stability(labels, lambda rows: label(points[rows], k), generator)
    if verdict.verdict == "clear" and np.mean([(overlap or 0) < SHAKY for overlap in overlaps]) >= 0.5:
        verdict = verdict._replace(verdict="weak")
    return Fit(
        inside, features, labels, memberships, tree, choice, chosen_by, silhouette, verdict, len(tested), overlaps
    )


def _segments_at(height: float, estimator: Any, points: Points) -> int:
    model = clone(estimator).set_params(n_clusters=None, distance_threshold=height).fit(points)
    if not 2 <= (k := int(model.n_clusters_)) <= MOST_SEGMENTS:
        top = model.linkage_matrix_[:, 2].max()
        raise InputError(
            f"--height {height:g} gives {count(k, 'segment')}, not 2 to {MOST_SEGMENTS}. The tree's top is {top:.4g}.",
            f"--height {height:g} 得到 {k:,} 组，不在 2 到 {MOST_SEGMENTS} 之间。树的最高处为 {top:.4g}。",
        )
    return k


def _check_rows(points: Points, options: Options) -> None:
    if (most := options.chosen_method.most_rows) and len(points) > most:
        raise InputError(
            f"--method {options.method} takes at most {most:,} rows. Use ward or kmeans.",
            f"--method {options.method} 最多处理 {most:,} 行，请改用 ward 或 kmeans。",
        )
    seen, k = set(), options.k or 2
    for row in points:
        seen.add((row + 0).tobytes())
        if len(seen) >= k:
            return
    raise InputError(
        f"{k} segments cannot be made from {len(seen):,} different rows.",
        f"只有 {len(seen):,} 行互不相同，无法分成 {k} 组。",
    )
