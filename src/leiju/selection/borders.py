"""Is there a valley between two groups?

Each row of the two gets one number, its distance from their border, and the rows are counted along that scale. It is
measured in two ways: along the best straight axis, which works in any number of columns, and along paths through the
neighbours, which follow any shape.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dsyevr

from leiju.kernels.valleys import broad_valley, deepest_valley
from leiju.selection.likelihood import gaussian_fit, outer_scatter
from leiju.selection.terrain import Terrain

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

FEWEST = 3
"""So many rows make a group; fewer are strays."""
MOST_AXES = 12

_SEARCH = 1.5
"""What searching for the valley and the hills gains, in sigmas, where there are none."""
_TUNING = 0.08
"""What each further axis gains there, because the border was drawn on the same rows."""
_ROWS_AN_AXIS = 30
_MANY_STEPS = 0.4
"""Paths are many steps long if no more than this share of the rows face the other group."""
_SHALLOW_FOR_HILLS, _SHALLOW_FOR_SHAPES = 0.15, 0.3
"""Depths that a group's mere outline can cause. They count for nothing, however many rows make them significant."""
_POSITIVE, _DECISIVE = 2.0, 10.0
"""The gains in penalised log-likelihood that make two hills: with a dip between them, and with none."""
_TAIL, _EVENEST = 20, 0.03
"""A rift is compared with so many inner gaps, which are taken to differ by at least this share."""
_RIFT_BASE, _RIFT_DEPTH = 1.3, 0.8
"""With this base, a rift that has one chance in twenty just meets the bar for shapes. It counts as a deep valley."""
_BETWEEN_HILLS, _BETWEEN_SHAPES = 2.5, 3.75
"""A long, thin shape has many places for a chance gap, and the likelihood cannot vouch for it."""


class Valley(NamedTuple):
    """Thinly settled ground."""

    sigmas: float
    """Its significance. Borders that are drawn through one cloud score about 0, and seldom above 2."""
    depth: float
    """1 less its density as a share of the lower hill's."""


class Border(NamedTuple):
    """The valley between two groups, and whether they are hills: solid lumps that two Gaussians fit better than one."""

    sigmas: float
    depth: float
    hills: bool

    @property
    def margin(self) -> float:
        """The sigmas to spare, beyond those that a search of many partitions turns up by chance."""
        return self.sigmas - (_BETWEEN_HILLS if self.hills else _BETWEEN_SHAPES)


_FLAT = Valley(0.0, 0.0)


def border_between(terrain: Terrain, labels: Numbers, left: Numbers, right: Numbers, across: Floats) -> Border:
    """`across` is the distance from each row of `left`, then of `right`, to the nearest row of the other group."""
    if min(len(left), len(right)) < FEWEST:
        return Border(-1.0, 0.0, False)
    rows, count = np.concatenate([left, right]), len(left)
    points = _leading_axes(terrain.points[rows])
    scatters = outer_scatter(points[:count]), outer_scatter(points[count:])
    sigmas, depth = _along_paths(terrain, labels, rows, count, across, _along_axis(points, count, scatters))

    hills = False
    if sigmas > -1:
        gain = gaussian_fit((count, len(right)), scatters) - gaussian_fit([len(points)], [points.T @ points])
        dips = sigmas > 0 and depth > _SHALLOW_FOR_HILLS
        hills = gain > (_POSITIVE if dips else _DECISIVE) and _are_lumps(terrain, left, right, points, scatters)
    if sigmas > 0:
        sigmas *= max(1 - ((_SHALLOW_FOR_HILLS if hills else _SHALLOW_FOR_SHAPES) / max(depth, 1e-9)) ** 2, 0)

    gap = float(across.min())
    if min(count, len(right)) > _TAIL and all(gap > np.median(terrain.cores[side]) for side in (left, right)):
        rift = _rift(gap, terrain.bridges(labels, labels[left[0]], labels[right[0]]))
        if rift > sigmas and rift > _BETWEEN_SHAPES - 0.5:
            return Border(rift, max(depth, _RIFT_DEPTH), hills)
    return Border(sigmas, depth, hills)


def _along_paths(
    terrain: Terrain, labels: Numbers, rows: Numbers, count: int, across: Floats, straight: Valley
) -> Valley:
    """The surer of the valley along the paths from the border and, unless they refute it, the `straight` one."""
    spacings = terrain.spacings[rows]
    # The rows that face the other group lie within twice the closest approach, which one stray must not set.
    reach = np.maximum(across, spacings)
    approach = max(np.partition(side, 1)[1] for side in (reach[:count], reach[count:]))
    facing = across <= 2 * np.maximum(approach, spacings)
    paths = terrain.paths(labels, rows[facing], across[facing])[rows]
    paths = np.where(paths < np.inf, paths, across)
    # Even with no valley, a row stands about its own spacing from the next. A real gap is shared between the sides.
    allowance = (across.min() + spacings) / 2
    if straight.sigmas > 0 and facing.mean() < _MANY_STEPS:
        # A bent shape piles up on an axis. Where the paths are many steps long, they show whether it is only that.
        check = _valley(*_sides(paths - allowance, count))
        straight = check if check.sigmas < straight.sigmas / 2 else straight
    sides = _sides(paths - np.maximum(spacings, allowance), count)
    winding = _valley(*sides)
    if winding.sigmas > straight.sigmas:  # Beside sparse ground any dense group seems to thin out, so both sides must.
        winding = min(winding, *(_valley(side, side) for side in sides))
    return max(straight, winding)


def _rift(gap: float, bridges: Floats) -> float:
    """How far a gap outdoes those within the two groups, on the scale of a valley's sigmas (after Zahn 1971).

    Counting takes the rows for random, and so underrates a narrow gap among evenly spaced ones. Here an exponential
    tail is fitted to the longest inner gaps, and gives the chance that the longest of all would be as long as this.
    """
    longest = bridges[-_TAIL - 1 :]
    count = len(longest) - 1
    if count < 3 or gap <= longest[-1]:
        return 0.0
    excess = (longest[1:] - longest[0]).sum() + _EVENEST * count * longest[0]
    surprise = count * math.log1p((gap - longest[0]) / (excess or 1e-9 * gap)) - math.log(count + 1)
    return _RIFT_BASE + math.sqrt(2 * max(surprise, 0))


def _valley(left: Floats, right: Floats) -> Valley:
    deviance, depth = broad_valley(left, right)
    broad = Valley(math.copysign(math.sqrt(abs(deviance)), deviance), depth)
    deviance, depth = deepest_valley(left, right)
    return max(broad, Valley(math.sqrt(deviance) - _SEARCH, depth))


def _sides(inwards: Floats, count: int) -> tuple[Floats, Floats]:
    inwards = np.maximum(inwards, 0)
    return np.sort(inwards[:count]), np.sort(inwards[count:])


def valley_at(ordered: Floats, count: int) -> Valley:
    """The valley after the first `count` of some rising values."""
    cut = (ordered[count - 1] + ordered[count]) / 2
    return _valley(cut - ordered[count - 1 :: -1], ordered[count:] - cut)


def _leading_axes(points: Floats) -> Floats:
    """Few rows can be parted somehow in many columns, so only as many principal axes are kept as the rows can bear."""
    centred, axes = points - points.mean(axis=0), min(2 + len(points) // _ROWS_AN_AXIS, MOST_AXES)
    if axes >= points.shape[1]:
        return centred
    few_rows = len(points) < points.shape[1]  # Then the rows' products give the same axes sooner.
    products = centred @ centred.T if few_rows else centred.T @ centred
    values, vectors, *_ = dsyevr(products, range="I", il=len(products) - axes + 1, iu=len(products))
    return vectors * np.sqrt(np.maximum(values[:axes], 0)) if few_rows else centred @ vectors


def _along_axis(points: Floats, count: int, scatters: tuple[Floats, Floats]) -> Valley:
    """The valley on Fisher's discriminant, if that parts the groups."""
    (size, axes), gap = points.shape, points[count:].mean(axis=0) - points[:count].mean(axis=0)
    within = scatters[0] / count + scatters[1] / (size - count)
    if not (trace := within.trace() + 1e-9 * (gap @ gap)) > 0:
        return _FLAT
    within.flat[:: axes + 1] += trace / size
    places = points @ np.linalg.solve(within, gap)
    ordered = np.sort(places)
    if 5 * np.count_nonzero(places[:count] >= ordered[count]) > min(count, size - count):
        return _FLAT
    sigmas, depth = valley_at(ordered, count)
    return Valley(sigmas - _TUNING * (axes - 1), depth)


def _are_lumps(
    terrain: Terrain, left: Numbers, right: Numbers, points: Floats, scatters: tuple[Floats, Floats]
) -> bool:
    """Pieces of a curve also fit two Gaussians better than one, but they are hollow, or lie end to end."""
    sizes = len(left), len(right)
    gap = points[: sizes[0]].mean(axis=0) - points[sizes[0] :].mean(axis=0)
    lengthwise = [gap @ scatter @ gap > 0.8 * (gap @ gap) * scatter.trace() for scatter in scatters]
    if terrain.points.shape[1] > 1 and all(lengthwise):
        return False
    for rows in left, right:
        own = terrain.points[rows]
        from_centre = np.sort(np.linalg.norm(own - own.mean(axis=0), axis=1))
        if from_centre[:4][-1] > 2 * np.median(terrain.spacings[rows]):
            return False
    return True
