"""Take the k with the best silhouette, unless its segments are not worth having and another k's are."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from leiju.features.preparation import Points
from leiju.selection.cluster_count import Choice
from leiju.selection.verdict import Verdict, border_share

ChosenBy = Literal["user", "silhouette", "strays", "clearer", "slicing"]

_MOST_SLICES = 6
_NEARLY = 0.85


def settle_k(
    choice: Choice, points: Points, label: Callable[[int], NDArray[np.intp]], test: Callable[[int], Verdict]
) -> tuple[int, ChosenBy, Verdict]:
    """Return k, why, and its verdict. `label(k)` clusters `points`, which may be a sample."""
    scores = dict(zip(choice.ks.tolist(), np.nan_to_num(choice.silhouettes, nan=-1).tolist(), strict=True))
    ranked, rows = sorted(scores, key=lambda k: -scores[k]), len(points)

    def splits(k: int) -> bool:
        """Tell whether k does more than set a few outliers apart from everything else."""
        return rows - np.bincount(label(k)).max() >= max(min(5, rows / 8), rows / 200)

    def has_strays(k: int) -> bool:
        return np.unique(label(k), return_counts=True)[1].min() < min(3, rows / 20)

    # The silhouette loves a segment of one far-off row. It is better flagged as an outlier.
    best = next(filter(splits, ranked), ranked[0])
    best = next((k for k in ranked if scores[k] >= _NEARLY * scores[best] and splits(k) and not has_strays(k)), best)
    verdict = test(best)

    # It also rewards slicing real groups along a column of noise, which shows in crowded borders.
    if verdict.verdict != "clear" and verdict.measure == "border":
        rivals = [k for k in ranked if k < best and scores[k] > scores[best] / 2 and splits(k)]
        shares = {k: border_share(points, label(k)) for k in rivals}
        k = next((k for k in rivals if shares[k] <= min(shares.values()) + 0.01), None)
        if k and shares[k] < verdict.share / 2 and (rival := test(k)).verdict == "clear":
            return k, "clearer", rival

    # Where there are no groups its peak is an accident, and a few slices serve better than many.
    if verdict.verdict == "none" and best > _MOST_SLICES:
        k = next((k for k in ranked if k <= _MOST_SLICES and splits(k)), _MOST_SLICES)
        return k, "slicing", test(k)
    return best, "silhouette" if best == ranked[0] else "strays", verdict
