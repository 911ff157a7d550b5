"""Choose the number of segments, fit them, and test how far they can be trusted."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from leiju.columns import Column
from leiju.describe.stability import SHAKY, stability
from leiju.features.preparation import Points, Preparation
from leiju.features.steps import Vector
from leiju.jobs.methods import METHODS
from leiju.jobs.options import Options
from leiju.metrics import silhouette_score
from leiju.notes import InputError, Note, Progress
from leiju.selection.cluster_count import Choice, choose_k
from leiju.selection.verdict import Verdict, judge

Labels = NDArray[np.intp]
ChosenBy = Literal["user", "silhouette", "strays", "clearer", "slicing"]

_TEST_ROWS = 3_000
_MOST_SLICES = 6
_RIVAL = 0.7


@dataclass(frozen=True)
class Fit:
    """Segments numbered from the largest down, and the evidence about them."""

    method: str
    features: Points
    labels: Labels
    choice: Choice
    chosen_by: ChosenBy
    silhouette: float | None
    verdict: Verdict
    rows_tested: int
    stability: list[float | None]


def fit_segments(columns: Sequence[Column], preparation: Preparation, options: Options, progress: Progress) -> Fit:
    name = "kmeans" if options.method == "auto" else options.method
    method, generator = METHODS[name], np.random.default_rng(options.seed)
    features = preparation.encode([column.values for column in columns])
    points = preparation.project(features)
    _check_enough_rows(points, options.k or 2)

    def label(rows: Points, k: int) -> Labels:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # A sample may repeat its rows.
            return method.build(min(k, len(rows)), options).fit_predict(rows)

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
    choice = choose_k(points, method.build(2, options), random_state=options.seed, progress=report)
    chosen_by: ChosenBy
    if options.k:
        k, chosen_by, verdict = options.k, "user", test(options.k)
    else:
        k, chosen_by, verdict = _settle(choice, test, lambda k: _only_strays(label(points[tested], k)))

    progress(Note(f"Fitting {k} segments", f"正在分成 {k} 组"))
    labels = _largest_first(label(points, k))
    scored = slice(None) if choice.sample is None else choice.sample
    kinds = len(np.unique(labels[scored]))
    silhouette = float(silhouette_score(points[scored], labels[scored])) if 1 < kinds < len(labels[scored]) else None
    progress(Note("Testing their stability", "检验各组的稳定性"))
    overlaps = stability(labels, lambda rows: label(points[rows], k), generator)
    if verdict.verdict == "clear" and np.mean([(overlap or 0) < SHAKY for overlap in overlaps]) >= 0.5:
        verdict = verdict._replace(verdict="weak")
    return Fit(name, features, labels, choice, chosen_by, silhouette, verdict, len(tested), overlaps)


def _settle(
    choice: Choice, test: Callable[[int], Verdict], only_strays: Callable[[int], bool]
) -> tuple[int, ChosenBy, Verdict]:
    """Take the k with the best silhouette, unless its segments are not worth having and another k's are."""
    scores = dict(zip(choice.ks.tolist(), np.nan_to_num(choice.silhouettes, nan=-1).tolist(), strict=True))
    ranked = sorted(scores, key=lambda k: -scores[k])
    best = next((k for k in ranked if not only_strays(k)), ranked[0])
    verdict = test(best)
    if verdict.verdict != "clear":
        # The silhouette also rewards slicing a real group along a column of noise. A rival peak may not do that.
        peaks = [k for k in ranked if k == 2 or scores[k] >= max(scores.get(k - 1, -1), scores.get(k + 1, -1))]
        for k in [k for k in peaks if k < best and scores[k] > _RIVAL * scores[best]][:3]:
            if not only_strays(k) and (rival := test(k)).verdict == "clear":
                return k, "clearer", rival
    if verdict.verdict == "none" and best > _MOST_SLICES:
        # Where there are no groups the silhouette's peak is an accident, and a few slices serve better than many.
        k = next((k for k in ranked if k <= _MOST_SLICES and not only_strays(k)), _MOST_SLICES)
        return k, "slicing", test(k)
    return best, "silhouette" if best == ranked[0] else "strays", verdict


def _only_strays(labels: Labels) -> bool:
    """Tell whether a split does no more than set a few outliers apart from everything else."""
    return len(labels) - np.bincount(labels).max() < max(min(5, len(labels) / 8), len(labels) / 200)


def _check_enough_rows(points: NDArray[Any], k: int) -> None:
    seen = set()
    for row in points:
        seen.add((row + 0).tobytes())
        if len(seen) >= k:
            return
    raise InputError(
        f"{k} segments cannot be made from {len(seen):,} different rows.",
        f"只有 {len(seen):,} 行互不相同，无法分成 {k} 组。",
    )


def _largest_first(labels: Labels) -> Labels:
    _, first, inverse, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[inverse]
