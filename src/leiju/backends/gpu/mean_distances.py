"""Mean distances from rows to their own cluster and to the nearest other, for the silhouette. All in float64."""

import numpy as np
import torch
import triton
import triton.language as tl
from numpy.typing import NDArray

from leiju.backends.gpu.card import ceil_div, download, upload, working_on
from leiju.backends.gpu.exact import quick_tile
from leiju.backends.gpu.sums import Sums
from leiju.backends.gpu.table import Table, pair_distances, read, tile_for
from leiju.backends.interface import Floats

_HEIGHT = tl.constexpr(64)
_BREADTH = tl.constexpr(64)


@triton.jit
def _to_mean(values, rows, anchors, offsets, cluster, D: tl.constexpr, WIDTH: tl.constexpr):
    """Squared distances to a cluster's mean, which stays in two parts so that a large offset costs no digits."""
    total = tl.zeros((_HEIGHT, WIDTH), tl.float64)
    for start in range(0, D, WIDTH):
        columns = start + tl.arange(0, WIDTH)[None, :]
        gap = read(values, None, rows[:, None], columns, True, D) - read(anchors, None, cluster, columns, True, D)
        gap -= read(offsets, None, cluster, columns, True, D)
        total += gap * gap
    return tl.sum(total, 1)


@triton.jit
def _sum_over(values, transposed, weights, spreads, rows, apart, mean, low, high, n, D: tl.constexpr):
    """The weighted sum of distances from some rows to the rows `low:high` of one cluster. `apart` and `spreads` are
    the squared distances of both to its mean."""
    sums = tl.zeros((_HEIGHT, _BREADTH), tl.float64)
    for first in range(low, high, _BREADTH):
        places = first + tl.arange(0, _BREADTH)
        others = tl.minimum(places, high - 1)
        squares = quick_tile(values, None, rows, apart, values, transposed, others, spreads, n, mean, D, True)
        sums += tl.sqrt(squares) * tl.load(weights + places, places < high, 0.0)[None, :]
    return tl.sum(sums, 1)


@triton.jit(do_not_specialize=["n", "k"])
def _own_and_other(
    values, transposed, weights, labels, spreads, starts, anchors, offsets, means, masses, variances,
    own, other, n, k, D: tl.constexpr, WIDTH: tl.constexpr, SQUARED: tl.constexpr,
):  # fmt: skip
    """The mean squared distance to a cluster is the squared distance to its mean plus its variance. By Jensen's
    inequality the mean distance lies between the roots of the first term and of the whole, so a cluster whose lower
    bound passes another's upper bound, for every row of the tile, is skipped. The rows come sorted by cluster."""
    places = tl.program_id(0) * _HEIGHT + tl.arange(0, _HEIGHT)
    rows = tl.minimum(places, n - 1)
    home = tl.load(labels + rows)
    within, ceiling = tl.zeros((_HEIGHT,), tl.float64), tl.full((_HEIGHT,), float("inf"), tl.float64)
    for cluster in range(k):
        mass = tl.load(masses + cluster)
        if mass > 0:
            square = _to_mean(values, rows, anchors, offsets, cluster, D, WIDTH) + tl.load(variances + cluster)
            within = tl.where(home == cluster, square * mass, within)
            ceiling = tl.where(home == cluster, ceiling, tl.minimum(ceiling, square))
    least = ceiling
    if not SQUARED:
        least = tl.full((_HEIGHT,), float("inf"), tl.float64)
        for cluster in range(k):
            mass, floor = tl.load(masses + cluster), _to_mean(values, rows, anchors, offsets, cluster, D, WIDTH)
            wanted = (home == cluster) | (floor * (1 - 2.0**-20) <= tl.minimum(ceiling, least * least))
            if (mass > 0) & (tl.max(wanted.to(tl.int32)) > 0):
                low, high = tl.load(starts + cluster), tl.load(starts + cluster + 1)
                mean = means + tl.cast(cluster, tl.int64) * D
                apart = pair_distances(values, None, rows, mean, tl.zeros_like(rows), rows < n, D, WIDTH)
                sums = _sum_over(values, transposed, weights, spreads, rows, apart, mean, low, high, n, D)
                within = tl.where(home == cluster, sums, within)
                least = tl.where(home == cluster, least, tl.minimum(least, sums / mass))
    tl.store(own + places, within, places < n)
    tl.store(other + places, least, places < n)


def own_and_other(
    X: NDArray[np.floating], labels: NDArray[np.intp], weights: Floats, squared: bool, card: torch.device
) -> tuple[Floats, Floats]:
    """Each row's weighted sum of Euclidean distances, or of their squares, to its own cluster, and its least weighted
    mean of them to another. A row labelled -1 is in no cluster, and a cluster of weight zero is nobody's neighbour."""
    (n, d), k = X.shape, int(labels.max()) + 1
    with working_on(card):
        homes, order = upload(labels, card).to(torch.int32).sort(stable=True)
        table, shares = Table(upload(X, card)[order].double(), None, card), upload(weights, card)[order] * (homes >= 0)
        sums, clusters = Sums(table, shares, k, spherical=False), homes.clamp(min=0)
        sums.update(clusters, torch.zeros((k, d), dtype=torch.float64, device=card))
        masses, scatters = (part.contiguous() for part in sums.weights_and_scatters())
        starts = torch.searchsorted(homes, torch.arange(k + 1, dtype=torch.int32, device=card), out_int32=True)
        found = table.empty((2, n), torch.float64)
        _own_and_other[(ceil_div(n, _HEIGHT.value),)](
            table.values, table.values.T.contiguous(), shares, homes, table.distances_to(sums.means, clusters), starts,
            sums.anchors, sums.sums / masses[:, None], sums.means, masses, scatters / masses,
            found[0], found[1], n, k, d, min(tile_for(d, 1)[1], 16), squared, num_warps=8,
        )  # fmt: skip
        own, other = download(torch.empty_like(found).index_copy_(1, order, found))
    return own, other
