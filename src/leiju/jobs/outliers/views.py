"""Several views of how unusual each row is. Each sees a kind of outlier to which the others are blind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.features.steps import Vector
from leiju.jobs.outliers.crowds import Crowd, fit_crowds, place
from leiju.jobs.outliers.neighbours import Rows, isolation, mismatch
from leiju.jobs.outliers.scales import Matrix, Points, as_points
from leiju.kernels.threads import parallel_map

SAMPLE = 4096
"""The most rows with which each row is compared."""

_FEW, _LARGE = 400, 100_000
_DONORS = 512
_BLOCK_CELLS = 2**17


class Survey(NamedTuple):
    """`points` have their gaps filled. `ordinary` are the rows of the `sample` that lie within the crowds."""

    points: Points
    crowds: list[Crowd]
    homes: NDArray[np.intp]
    sample: Rows
    ordinary: Rows
    views: dict[str, Vector]
    copies: float
    """The share of rows whose nearest neighbours all equal them."""


def survey(columns: Sequence[Column], seed: int) -> Survey:
    sample = np.random.default_rng(seed).permutation(len(columns[0].values))[:SAMPLE]
    # Sorted and shuffled again, so that the order of a small table's rows changes nothing.
    sample = np.random.default_rng(seed).permutation(sample[np.lexsort([column.values[sample] for column in columns])])
    points = as_points(columns, sample)
    values = points.values
    if points.gaps.any():
        _borrow(points, sample)
    usual = _is_ordinary(values[sample])
    crowds, usual = fit_crowds(values[sample].astype(float), usual, points.texture, seed)
    homes, squares = _settle(points, crowds, sample)
    costs = np.array([crowd.cost for crowd in crowds])
    references = sample[: SAMPLE // 4] if len(values) > _LARGE else sample
    near, around = isolation(values, references, int(np.clip(len(sample) // 10, 2, 5 if len(values) > _LARGE else 10)))
    copies = float(np.mean(near < 1e-3))
    floor = 0.3 * np.median(near) + (0.05 + copies) * np.linalg.norm(points.texture.grain)
    views = {
        "far": _far(values, sample, 0.06),
        "local": (near + floor) / (around + floor),
        "radius": np.sqrt(squares),
        "density": np.sqrt(squares + 2 * (costs - costs.min())[homes]),
        "cells": np.sqrt(sum(oddness(points, columns, j, sample) ** 2 for j in range(len(columns)))),
    }
    for name in ("far", "cells"):  # A small crowd lies far from the other rows, which is no fault of its members.
        own = views[name][sample[usual]]
        levels = [np.median(own[at]) if (at := homes[sample[usual]] == i).any() else 0 for i in range(len(crowds))]
        views[name] -= (levels - np.quantile(own, 0.8)).clip(0)[homes]
    return Survey(points, crowds, homes, sample, sample[usual], views, copies)


def oddness(
    points: Points, columns: Sequence[Column], j: int, sample: Rows, rows: Rows | slice = slice(None)
) -> Vector:
    """Return how odd the cells of one column are by themselves: about 1 for a normal value 3 deviations out."""
    cells = columns[j].values
    if columns[j].kind == "text":
        counts = np.bincount(columns[j].present.astype(np.intp))
        rarity = (np.sqrt(2 * np.log(counts.max() / counts.clip(1))) - 1.7).clip(0)
        return np.append(rarity, 0)[np.nan_to_num(cells[rows], nan=-1).astype(np.intp)]
    z = points.values[:, points.preparation.blocks[j].start]
    marks = np.quantile(z[sample], np.linspace(0.005, 0.995, 100))
    grid = np.linspace(marks[0] - 1e-3, marks[-1] + 1e-3, 256)
    reach = np.sort(np.abs(grid[:, None] - marks), axis=1)[:, :12].mean(axis=1)
    inside = z[rows].clip(grid[0], grid[-1])
    odd = reach[((inside - grid[0]) * (255 / np.ptp(grid)) + 0.5).astype(np.intp)] + np.abs(z[rows] - inside)
    return np.where(np.isnan(cells[rows]), 0, odd)


def _far(values: Matrix, sample: Rows, share: float) -> Vector:
    """Return the distance to some share of the rows, which a smaller group cannot shorten by keeping together."""
    k = max(2, round(min(len(sample), _FEW) * share))
    return isolation(values, sample[:_FEW], k, k // 3)[0]


def _is_ordinary(values: Matrix) -> NDArray[np.bool_]:
    far = _far(values, np.arange(len(values)), 0.1)
    return far <= np.quantile(far, 0.9, method="higher")


def _blocks(count: int, width: int) -> list[slice]:
    size = max(256, _BLOCK_CELLS // width)
    return [slice(start, start + size) for start in range(0, count, size)]


def _borrow(points: Points, sample: Rows) -> None:
    """Fill each gap from the most similar ordinary row. An average could lie between two groups, and look odd."""
    values, gaps = points.values, points.gaps
    ordinary = sample[_is_ordinary(values[sample])]
    holes = gaps[ordinary].sum(axis=1)
    ordinary = ordinary[holes.argsort(kind="stable")[: np.clip((holes == 0).sum(), 30, _DONORS)]]
    donors, holed = values[ordinary], np.flatnonzero(gaps.any(axis=1))

    def fill(block: slice) -> None:
        rows = holed[block]
        nearest = mismatch(values[rows], gaps[rows], donors).argmin(axis=1)
        values[rows] = np.where(gaps[rows], donors[nearest], values[rows])

    parallel_map(fill, _blocks(len(holed), len(donors)))


def _settle(points: Points, crowds: list[Crowd], sample: Rows) -> tuple[NDArray[np.intp], Vector]:
    """Place every row in a crowd, and move its gaps to where that crowd expects them."""
    typical = np.median(place(crowds, points.values[sample])[1])

    def settle(block: slice) -> tuple[NDArray[np.intp], Vector]:
        values, gaps = points.values[block], points.gaps[block]
        homes, squares = place(crowds, values)
        holed = gaps.any(axis=1)
        for home in np.unique(homes[holed]):
            rows, crowd = np.flatnonzero(holed & (homes == home)), crowds[home]
            offsets = crowd.offsets(values[rows], gaps[rows])
            # A gap at its expected value adds nothing, where a real value adds 1 on average.
            values[rows], squares[rows] = (
                offsets + crowd.centre,
                crowd.squares(offsets) + gaps[rows].mean(axis=1) * typical,
            )
        return homes, squares

    homes, squares = zip(*parallel_map(settle, _blocks(*points.values.shape)), strict=True)
    return np.concatenate(homes), np.concatenate(squares)
