"""Distances between curves: Fréchet's and Hausdorff's."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.curves import WIDTH, Bundles, Curves, Floats, frechet, interleave, strays, unsort
from leiju.kernels.memory import aligned
from leiju.kernels.threads import parallel_map, run_spans, spans
from leiju.partitions.kinds import refuse_partitioned

CurveMetric = Literal["frechet", "hausdorff", "directed_hausdorff"]

_SAFE_EXPONENT = 100


class _Sorted(NamedTuple):
    """Curves from the shortest to the longest, so that little of a bundle is padding; and where each one went."""

    curves: Curves
    places: NDArray[np.intp]
    sizes: list[int]
    largest: float

    def bundled(self) -> Bundles:
        longest = [self.sizes[first : first + WIDTH][-1] for first in range(0, len(self.sizes), WIDTH)]
        starts = np.array([0, *accumulate(size + 1 for size in longest)], np.intp)
        bundles = Bundles(aligned((starts[-1], 4, WIDTH), float, np.empty), starts, np.empty((len(longest), 6, WIDTH)))
        interleave(self.curves, bundles)
        return bundles


def curve_distances(
    X: Sequence[Any], Y: Sequence[Any] | None = None, metric: CurveMetric = "frechet", *, limit: float = np.inf
) -> Floats:
    """The distance from each curve of X to each curve of Y, exact in float64.

    Parameters
    ----------
    X : sequence of n arrays, each of shape (points, d)
        Curves of any lengths, in 1 to 3 Cartesian dimensions. Degrees of latitude and longitude are not Cartesian.
    Y : sequence of m arrays, optional
        By default X.
    metric : {"frechet", "hausdorff", "directed_hausdorff"}, default="frechet"
        "frechet" is the discrete Fréchet distance: the shortest leash with which two walkers get from the first
        vertices to the last without stepping back. "directed_hausdorff" is the farthest that a vertex of X's curve
        lies from the segments of Y's, and "hausdorff" the greater of that and its converse.
    limit : float, default=inf
        Greater distances are returned as `limit`, and lower bounds then spare most of their work.

    Returns
    -------
    ndarray of shape (n, m)

    Examples
    --------
    >>> from leiju.metrics import curve_distances
    >>> there, back = [[0, 0], [4, 0]], [[4, 3], [0, 3]]
    >>> curve_distances([there], [back]), curve_distances([there], [back], "hausdorff")
    (array([[5.]]), array([[3.]]))
    """
    refuse_partitioned("curve_distances", X, Y)
    if metric not in ("frechet", "hausdorff", "directed_hausdorff"):
        raise ValueError(f"metric must be 'frechet', 'hausdorff' or 'directed_hausdorff', not {metric!r}.")
    if not limit >= 0:
        raise ValueError(f"limit must be 0 or more, not {limit!r}.")
    arrays = [[np.asarray(curve, np.float64) for curve in curves] for curves in ([X] if Y is None else [X, Y])]
    widths = {curve.shape[1] if curve.ndim == 2 and len(curve) else 0 for curves in arrays for curve in curves}
    if widths not in ({1}, {2}, {3}) or not all(arrays):
        raise ValueError("Give at least one curve. All must have the shape (points, d), with one d from 1 to 3.")
    sets = [_sorted(curves) for curves in arrays]
    # A power of two changes no digit, and keeps the squares within range.
    scale, exponent = 1.0, math.frexp(max(one.largest for one in sets))[1]
    if abs(exponent) > _SAFE_EXPONENT:
        scale = 2.0 ** max(min(exponent, 1000), -1000)
        for one in sets:
            one.curves.points[...] /= scale
            one.curves.boxes[...] /= scale
    rows, columns, reach = sets[0], sets[-1], float(min(limit / scale, 1e100))

    if metric == "frechet":
        squares = _frechet(rows, columns, reach**2)
    elif metric == "hausdorff" and Y is not None:
        squares = _strays(rows, columns, reach**2, _strays(columns, rows, reach**2).T[: len(X)])
    else:
        squares = _strays(rows, columns, reach**2)
    out, mirror = np.empty((len(rows.places), len(columns.places))), Y is None and metric != "directed_hausdorff"
    run_spans(unsort, spans(len(out), 20 * out.shape[1]), squares, rows.places, columns.places, mirror, scale, out)
    return out


def _sorted(curves: list[Floats]) -> _Sorted:
    order = sorted(range(len(curves)), key=lambda i: len(curves[i]))
    sizes = [len(curves[i]) for i in order]
    starts = np.array([0, *accumulate(sizes)], np.intp)
    points, boxes = np.zeros((starts[-1], 3)), np.empty((len(curves), 6))
    np.concatenate([curves[i] for i in order], out=points[:, : curves[0].shape[1]])
    np.minimum.reduceat(points, starts[:-1], out=boxes[:, :3])
    np.maximum.reduceat(points, starts[:-1], out=boxes[:, 3:])
    if not math.isfinite(largest := np.abs(boxes).max()):
        raise ValueError(f"Curve {np.array(order)[~np.isfinite(boxes).all(axis=1)].min()} contains NaN or infinity.")
    return _Sorted(Curves(points, starts, boxes), np.array(order).argsort(), sizes, largest)


def _tasks(rows: _Sorted, bundles: Bundles) -> list[tuple[int, int]]:
    return spans(len(rows.places), WIDTH / 4 * len(bundles.steps) * len(rows.curves.points) / len(rows.places))


def _frechet(rows: _Sorted, columns: _Sorted, limit: float) -> Floats:
    if len(columns.places) < min(WIDTH, len(rows.places)):  # The longer list fills the lanes better.
        return _frechet(columns, rows, limit).T.copy()
    bundles = columns.bundled()
    out = np.zeros((len(rows.places), len(bundles.boxes) * WIDTH))
    shape = bundles.starts[-1] - bundles.starts[-2], WIDTH
    parallel_map(
        lambda span: frechet(*span, rows.curves, bundles, limit, rows is columns, aligned(shape, float), out),
        _tasks(rows, bundles),
    )
    return out


def _strays(rows: _Sorted, columns: _Sorted, limit: float, known: Floats | float = 0.0) -> Floats:
    bundles = columns.bundled()
    out = np.full((len(rows.places), len(bundles.boxes) * WIDTH), limit)  # Spare lanes then hold up no search.
    out[:, : len(columns.places)] = known
    run_spans(strays, _tasks(rows, bundles), rows.curves, bundles, limit, out)
    return out
