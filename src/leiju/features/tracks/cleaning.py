"""Put each vehicle's fixes in order, one to a moment, without the spikes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leiju.kernels.threads import parallel_map
from leiju.kernels.tracks import Floats, Indices, drop_spikes, one_a_moment


class Tracks(NamedTuple):
    """Track i is fixes `starts[i]` to `starts[i + 1]`, of the vehicle `owners[i]`. Local time is `times + shifts`.

    A vehicle has one track, unless there are no times: then each recorded line is one, and `times` are NaN.
    """

    points: Floats
    times: Floats
    shifts: Floats
    starts: Indices
    owners: Indices

    @property
    def spans(self) -> list[tuple[int, int]]:
        return list(pairwise(self.starts.tolist()))

    @property
    def timed(self) -> bool:
        return not np.isnan(self.times[0])

    def owner_of(self, fixes: Indices) -> Indices:
        return self.owners[np.searchsorted(self.starts, fixes, "right") - 1]


class Dropped(NamedTuple):
    """Counts for each track. `clashes` are those of the `repeats` that lay far from the fix that was kept."""

    repeats: Indices
    clashes: Indices
    spikes: Indices


def clean(points: Floats, times: Floats, shifts: Floats, owners: Indices) -> tuple[Tracks, Dropped]:
    """`owners` must use every number from 0 to its greatest."""
    if not (times[:100] % 60).any() and not (times % 60).any():
        times = _spread_over_minutes(points, times, owners)
    steps, changes = np.diff(times), np.diff(owners)
    if not ((changes > 0) | ((changes == 0) & (steps > 0))).all():
        order = _in_order(points, times, owners)
        points, times, shifts = points.take(order, 0), times[order], shifts[order]
    starts, kept = np.append(0, np.cumsum(np.bincount(owners))), np.empty(len(times), np.intp)

    def sweep(span: tuple[int, int]) -> tuple[int, int, int]:
        distinct, clashes = one_a_moment(*span, points, times, kept)
        return distinct, clashes, drop_spikes(span[0], distinct, points, times, kept)

    distinct, clashes, ends = np.array(parallel_map(sweep, list(pairwise(starts.tolist())))).T
    kept = np.concatenate([kept[start:end] for start, end in zip(starts[:-1], ends, strict=True)])
    sizes = ends - starts[:-1]
    tracks = Tracks(
        points.take(kept, 0), times[kept], shifts[kept], np.append(0, sizes.cumsum()), np.arange(len(sizes))
    )
    return tracks, Dropped(starts[1:] - distinct, clashes, distinct - ends)


def _spread_over_minutes(points: Floats, times: Floats, owners: Indices) -> Floats:
    """A spreadsheet drops the seconds when it saves, and the order of the rows is all that is left of them."""
    order = np.argsort(owners, kind="stable")
    order = order[::-1] if np.sign(np.diff(times[order])).sum() < 0 else order
    fresh = np.append(True, (np.diff(times[order]) != 0) | (np.diff(owners[order]) != 0))
    moves = np.cumsum(np.append(True, np.diff(points[order], axis=0).any(axis=1)))
    minutes = np.cumsum(fresh) - 1
    ranks = moves - moves[fresh][minutes]
    spread = times.copy()
    spread[order] += 60 * ranks / (ranks[np.roll(fresh, -1)] + 1)[minutes]
    return spread


def _in_order(points: Floats, times: Floats, owners: Indices) -> Indices:
    """Ties go by position, so that the order of the rows changes nothing."""
    order = np.argsort(times)
    order = order[np.argsort(owners.astype(np.min_scalar_type(owners.max()))[order], kind="stable")]
    same = np.append(False, (np.diff(times[order]) == 0) & (np.diff(owners[order]) == 0))
    tied = np.flatnonzero(same | np.roll(same, -1))
    order[tied] = order[tied][np.lexsort((points[order[tied]].sum(axis=1), np.cumsum(~same)[tied]))]
    return order


def without_times(points: Floats, owners: Indices, lines: Indices) -> tuple[Tracks, Dropped]:
    """Keep the order of the rows within each line. Only lone spikes can be told."""
    pairs, numbers = np.unique(owners * (lines.max() + 1) + lines, return_inverse=True)
    # Counted as if a few minutes apart, hardly any step is too fast.
    tracks, dropped = clean(points, np.arange(len(points), dtype=float) * 300, np.zeros(len(points)), numbers)
    return tracks._replace(times=tracks.times * np.nan, owners=pairs // (lines.max() + 1)), dropped
