"""The rows that a choice rests on, with the gaps removed that come only from how they were recorded.

Ratings, counts and 0/1 columns leave empty ground between their levels whether or not there are any groups, and copies
of a row pile up without being fresh evidence. So values on steps are spread over their step, a category is replaced by
what the other columns say about it, and copies count once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

SAMPLE_SIZE = 4000
MOST_COLUMNS = 64
"""Wider rows are searched on so many principal axes."""

_MOST_TO_TREAT = 1000
"""Among more columns than this, the steps of any one do not show."""
_FEW_DISTINCT = 20
"""So few different rows are levels, however they lie."""
_RARE = 20
"""A value that is this many times rarer than the commonest, such as a filled-in gap, does not set the step."""


class View(NamedTuple):
    """A way of looking at the rows: `(X - centre) @ matrix`."""

    centre: Floats
    matrix: Floats

    def of(self, X: NDArray[Any]) -> NDArray[Any]:
        """The points, in X's type."""
        points = np.empty((len(X), self.matrix.shape[1]), X.dtype)
        for start in range(0, len(X), 2**13):
            rows = slice(start, start + 2**13)
            points[rows] = (X[rows] - self.centre) @ self.matrix
        return points

    def then(self, matrix: Floats) -> "View":
        """This view, followed by another linear map."""
        return View(self.centre, self.matrix @ matrix)


class Sample(NamedTuple):
    """Some rows, in an order that does not depend on the order in which they came."""

    numbers: Numbers
    """Where they are among all the rows. One with a weight may appear several times."""
    plain: View
    """Centres and rescales the rows. Of very many columns, it keeps the leading principal axes."""
    view: View
    """Centres and rescales them, and replaces the categories."""
    points: Floats
    """The rows in that view, spread over their steps."""
    measured: NDArray[np.bool_]
    """The columns that are not categories."""


def checked_categories(categories: Any, columns: int) -> list[list[int]] | None:
    """The caller's lists of column numbers, once they are known to be such."""
    if categories is None:
        return None
    blocks = [list(block) if np.ndim(block) == 1 else [None] for block in categories]
    listed = [column for block in blocks for column in block]
    valid = all(isinstance(c, int | np.integer) and not isinstance(c, bool) and 0 <= c < columns for c in listed)
    if not valid or len(set(listed)) < len(listed) or not all(blocks):
        raise ValueError(
            f"categories must hold a list of column numbers, from 0 to {columns - 1}, for each category, and name no "
            f"column twice, but is {categories!r}."
        )
    return [[int(column) for column in block] for block in blocks]  # type: ignore[arg-type]


def draw_sample(
    X: NDArray[Any],
    weights: Floats | None,
    size: int,
    categories: Sequence[Sequence[int]] | None,
    generator: np.random.Generator,
    fewest: int = 1,
) -> Sample:
    """About `size` rows at most, with `fewest` different ones if X has so many. Whole weights act as repeated rows."""
    numbers = _draw(X, weights, size, generator)
    numbers = _without_copies(X, numbers[np.lexsort(X[numbers].T[::-1])], generator)
    if fewest > 1 and len(np.unique(X[numbers], axis=0)) < fewest:  # The draw missed some rare or light rows.
        present = np.arange(len(X)) if weights is None else np.flatnonzero(weights)
        different = present[np.unique(X[present], axis=0, return_index=True)[1][:fewest]]
        numbers = np.r_[numbers, np.setdiff1d(different, numbers)]
    rows = X[numbers].astype(np.float64)
    centre = np.median(rows, axis=0)
    rows -= centre
    extent = np.abs(rows).max()
    scale = 2.0 ** -np.frexp(extent)[1] if extent > 1e-300 else 1.0
    rows *= scale
    wide = X.shape[1] > MOST_COLUMNS
    plain = View(centre, scale * (principal_axes(rows, MOST_COLUMNS) if wide else np.eye(X.shape[1])))
    if X.shape[1] > _MOST_TO_TREAT:
        points = rows @ (plain.matrix / scale)
        return Sample(numbers, plain, plain, points, np.ones(points.shape[1], bool))

    blocks = _find_categories(rows) if categories is None else [list(block) for block in categories]
    if len(blocks) == 1 and not np.ptp(np.delete(rows, blocks[0], axis=1), axis=0).any():
        # One category and nothing else: no column bears it out, so it stands for level ground.
        level = np.linspace(0, 1, len(rows))[:, None]
        return Sample(numbers, plain, plain.then(np.eye(plain.matrix.shape[1], 1)), level, np.zeros(1, bool))
    measured = np.ones(X.shape[1], bool)
    measured[[column for block in blocks for column in block]] = False
    for column in np.flatnonzero(measured):
        rows[:, column] = _spread(rows[:, column], generator)
    varying = np.flatnonzero(np.ptp(rows, axis=0) > 0)
    kept = varying if len(varying) else np.zeros(1, np.intp)
    matrix, blur = _explain_categories(rows, blocks)
    points = rows @ matrix[:, kept] + blur[kept] * generator.standard_normal((len(rows), len(kept)))
    return Sample(numbers, plain, View(centre, scale * matrix[:, kept]), points, measured[kept])


def principal_axes(points: Floats, count: int) -> Floats:
    """The leading ones, as columns."""
    centred = points - points.mean(axis=0)
    if points.shape[1] > 4 * MOST_COLUMNS:
        return np.ascontiguousarray(randomized_svd(centred, min(count, len(points)), n_iter=3, random_state=0)[2].T)
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count].copy()


def _draw(X: NDArray[Any], weights: Floats | None, size: int, generator: np.random.Generator) -> Numbers:
    if weights is not None and not (np.array_equal(weights, weights.round()) and weights.sum() < 2**53):
        # Such weights are shares, not counts: an average row stands for itself.
        ends = np.cumsum(weights / weights.max())
        count = min(size, int(np.count_nonzero(weights)))
        return np.searchsorted(ends, (np.arange(count) + 0.5) * ends[-1] / count)
    total = len(X) if weights is None else int(weights.sum())
    places = np.arange(total) if total <= size else np.sort(generator.choice(total, size, replace=False))
    return places if weights is None else np.searchsorted(np.cumsum(weights), places, "right")


def _without_copies(X: NDArray[Any], numbers: Numbers, generator: np.random.Generator) -> Numbers:
    """Sorted rows, less the repeats, unless those come from rounding.

    A row that has fewer copies than most of the well-copied ones is then kept by chance, in proportion.
    """
    rows = X[numbers]
    firsts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)])
    if len(firsts) in (len(rows), *range(_FEW_DISTINCT + 1)) or all(map(_is_rounded, rows[firsts].T)):
        return numbers
    copies = np.diff(firsts, append=len(rows))
    return numbers[firsts[generator.random(len(firsts)) * np.quantile(copies, 0.75) < copies]]


def _is_rounded(column: Floats) -> bool:
    """Whether different rows share their values in this column, or the values lie on even steps."""
    steps = np.diff(np.unique(column))
    return 2 * len(steps) < len(column) or bool(np.median(steps) < 1.5 * steps.min())


def _spread(column: Floats, generator: np.random.Generator) -> Floats:
    """Scatter each repeated value evenly, half way to the next level on either side. Missing levels stay empty."""
    levels, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(levels) in (1, len(column)):
        return column
    common = counts * _RARE >= counts.max()
    reach = _reach(levels)
    if common.sum() > 1:
        reach[:, common] = _reach(levels[common])
    below, above = (reach * (counts > 1))[:, places]
    return column - below + (below + above) * generator.random(len(column))


def _reach(levels: Floats) -> Floats:
    """How far each level's cell extends down and up: no more than twice as far on one side as on the other."""
    halves = np.diff(levels) / 2
    reach = np.array([np.r_[halves[0], halves], np.r_[halves, halves[-1]]])
    return np.minimum(reach, 2 * np.maximum(reach.min(axis=0), np.median(halves)))


def _find_categories(rows: Floats) -> list[list[int]]:
    """The columns with two values. Neighbours that are never high together are the levels of one category."""
    low, high = rows == rows.min(axis=0), rows == rows.max(axis=0)
    blocks: list[list[int]] = []
    for column in np.flatnonzero((low ^ high).all(axis=0)).tolist():
        if blocks and not high[high[:, column]][:, blocks[-1]].any():
            blocks[-1].append(column)
        else:
            blocks.append([column])
    return blocks


def _explain_categories(rows: Floats, blocks: list[list[int]]) -> tuple[Floats, Floats]:
    """A matrix that puts in each category's place its regression on all other columns, and the noise to add to that.

    A category that stands alone so vanishes, and one that others repeat stays as it is. In between, noise of the
    variance R² (1 - R²) fills the steps that a single other category would leave, until the two mostly agree.
    """
    matrix, blur = np.eye(rows.shape[1]), np.zeros(rows.shape[1])
    if not blocks:
        return matrix, blur
    spreads = rows.std(axis=0)
    units = np.where(spreads > 0, spreads, 1)
    scores = (rows - rows.mean(axis=0)) / units
    ridge = 0.02 + rows.shape[1] / len(rows)
    precision = np.linalg.inv(scores.T @ scores / len(rows) + ridge * np.eye(rows.shape[1]))
    for block in blocks:
        slopes = -precision[:, block] @ np.linalg.inv(precision[np.ix_(block, block)])
        slopes[block] = 0
        explained = (scores @ slopes).var(axis=0).clip(0, 1)
        matrix[:, block] = slopes * spreads[block] / units[:, None]
        blur[block] = spreads[block] * np.sqrt(explained * (1 - explained))
    return matrix, blur
