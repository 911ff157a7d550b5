"""What workers do for DBSCAN. A row's *name* is its block's number, then its place in the block, as one integer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from leiju.backends.radius.dispatch import open_neighbourhoods
from leiju.backends.resolution import check_resolution
from leiju.density.cores import Hubs, HubSearch, find_clusters
from leiju.density.partitioned.regions import Numbers, Regions, Ruler, halo_of
from leiju.inputs import as_matrix, check_finite
from leiju.partitions.shuffle import Parcel, select

_PLACE_BITS = 36


def checked(block: Any) -> NDArray[Any]:
    check_finite(X := as_matrix(block))
    return X


def sample_of(X: NDArray[Any], ruler: Ruler, share: float, seed: int) -> NDArray[Any]:
    return ruler.places(X[np.random.default_rng(seed).integers(len(X) or 1, size=int(np.ceil(share * len(X))))])


def addressed(block: int, X: NDArray[Any], weights: Any, ruler: Ruler, regions: Regions, halo: bool) -> Parcel:
    """Each row once for the region that owns it and, with `halo`, for each other whose halo it lies in."""
    dealt = [(0, np.empty(0, np.intp)), *regions.deal(ruler.places(X), halo_of(ruler.reach) if halo else None)]
    rows = np.concatenate([rows for _, rows in dealt])
    to = np.array([region for region, _ in dealt], np.int32).repeat([len(rows) for _, rows in dealt])
    parcel = {"to": to, "names": rows + (block << _PLACE_BITS), "X": X.take(rows, axis=0)}
    return parcel if weights is None else parcel | {"weights": weights[rows]}


class _Trusted:
    """Neighbourhoods in which only rows whose own neighbours are all present can be core."""

    def __init__(self, rows: Any, complete: NDArray[np.bool_]) -> None:
        self.rows, self.complete, self.join_cores, self.attach = rows, complete, rows.join_cores, rows.attach

    def find_cores(self, weights: Any, needed: float) -> NDArray[np.bool_]:
        return self.rows.find_cores(weights, needed) & self.complete


class Piece(NamedTuple):
    """A region's clusters, numbered by the region itself."""

    owned: Parcel
    hubs: Parcel
    """The rows that can lend a label to one inside the box."""
    seams: tuple[Numbers, Numbers]
    """The name of each cluster's first hub; and each hub that other regions see too, with its cluster's first."""


def cluster_region(region: int, parcel: Parcel, ruler: Ruler, regions: Regions, min_samples: int) -> Piece:
    """The rows arrive in the order of their names, so the first hub of a cluster has its least name."""
    X, names = parcel["X"], parcel["names"]
    labels, core, hubs = np.empty(0, np.intp), np.empty(0, np.bool_), np.empty(0, np.bool_)
    depths, owned = np.empty(0), core
    if len(X):
        depths, owned = regions.depths(region, ruler.places(X))
        pairs = ruler.space(X).pairs()
        check_resolution(X, pairs.distance, ruler.eps, "eps")
        rows = _Trusted(open_neighbourhoods(pairs, ruler.eps), depths >= -ruler.reach)
        labels, core, hubs, _ = find_clusters(rows, min_samples, parcel.get("weights"))
    numbers, shared = np.flatnonzero(hubs), np.flatnonzero(hubs & (depths <= ruler.reach))
    firsts = names[numbers[np.diff(np.maximum.accumulate(labels[numbers]), prepend=-1) > 0]]
    return Piece(
        select({"names": names, "labels": labels, "core": core}, np.flatnonzero(owned)),
        select({"X": X, "labels": labels}, numbers),
        (firsts, np.array([names[shared], firsts[labels[shared]]])),
    )


def seams_of(piece: Piece) -> tuple[Numbers, Numbers]:
    return piece.seams


def merge(*seams: tuple[Numbers, Numbers]) -> list[Numbers]:
    """For each region, the final number of each of its clusters, and then -1. Clusters are in order of first hubs."""
    firsts, links = [own for own, _ in seams], np.concatenate([own for _, own in seams], axis=1)
    names = np.unique(np.concatenate([*firsts, links[0]]))
    graph = sparse.coo_array((np.ones(links.shape[1], np.bool_), tuple(names.searchsorted(links))), (len(names),) * 2)
    sets = connected_components(graph, directed=False)[1]
    numbers = np.unique(sets, return_index=True)[1].argsort().argsort()[sets]
    return [np.append(numbers[names.searchsorted(own)], -1) for own in firsts]


def _homeward(parcel: Parcel) -> Parcel:
    return parcel | {"to": parcel["names"] >> _PLACE_BITS}


def final_rows(piece: Piece, numbers: Numbers) -> Parcel:
    return _homeward(piece.owned | {"labels": numbers[piece.owned["labels"]]})


def final_hubs(piece: Piece, numbers: Numbers) -> Parcel:
    return piece.hubs | {"labels": numbers[piece.hubs["labels"]]}


def label_queries(queries: Parcel, hubs: Parcel, ruler: Ruler) -> Parcel:
    labels = np.full(len(queries["X"]), -1)
    if len(labels) and len(hubs["X"]):
        search = HubSearch(Hubs(np.arange(len(hubs["X"])), ruler.space(hubs["X"]), None, ruler.eps, None))
        labels = search.labels(queries["X"], hubs["labels"])
    return _homeward({"names": queries["names"], "labels": labels})


def in_order(parcel: Parcel, field: str) -> NDArray[Any]:
    """One field of all the rows of a block."""
    values = np.empty_like(parcel[field])
    values[parcel["names"] & (1 << _PLACE_BITS) - 1] = parcel[field]
    return values
