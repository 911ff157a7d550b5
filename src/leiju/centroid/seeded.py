"""k-means with some rows labelled beforehand (Basu, Banerjee and Mooney 2002)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from leiju.backends.devices import on_host
from leiju.backends.interface import Census, Floats, Resident, Tally
from leiju.centroid.dataset import Dataset
from leiju.metrics.pairwise import pairwise_distances

Labels = NDArray[np.int32]


def as_seed_labels(given: Any, rows: int, k: int) -> Labels:
    """One cluster number a row, or -1 for a row that is not labelled, which may also be given as NaN."""
    labels = np.asarray(on_host(given))
    if labels.shape != (rows,):
        raise ValueError(f"seed_labels has shape {labels.shape}, but X has {rows} rows.")
    if labels.dtype.kind == "f":
        labels = np.where(np.isnan(labels), -1, labels)
    if labels.dtype.kind not in "iuf" or not np.isin(labels, np.arange(-1, k)).all():
        raise ValueError(f"seed_labels must be cluster numbers from 0 to {k - 1}, or -1 for rows without a label.")
    return labels.astype(np.int32)


def count_seeds(data: Dataset, labels: Labels, k: int) -> Census:
    """The clusters that the labelled rows form on their own."""
    census = Census(np.zeros(k), np.zeros((k, data.X.shape[1])), np.zeros(k))
    for cluster in np.unique(labels[(labels >= 0) & (data.all_weights() > 0)]):
        rows = data.subset(np.flatnonzero(labels == cluster)).rows()
        rows.assign(rows.place(rows.take(np.array([0]))))
        for whole, part in zip(census, rows.census(), strict=True):
            whole[cluster] = part[0]
    return census


def seeded_start(seeds: Census, start: Floats) -> Floats:
    """The labelled rows' means; and for the other clusters, those of an ordinary start that the means leave over."""
    seeded, centres = seeds.weights > 0, seeds.means.copy()
    if seeded.any():
        _, taken = linear_sum_assignment(pairwise_distances(centres[seeded], start) ** 2)
        start = np.delete(start, taken, axis=0)
    centres[~seeded] = start
    return centres


class PinnedRows:
    """An `Assigner` whose labelled rows never leave their clusters."""

    def __init__(self, data: Dataset, labels: Labels, seeds: Census) -> None:
        self.free, self.pins, self.seeds, self.spherical = (
            data.without(labels >= 0).rows(),
            labels,
            seeds,
            data.spherical,
        )
        self.place, self.fetch = self.free.place, self.free.fetch

    def assign(self, centres: Resident) -> Tally:
        moved, given, free = self.free.assign(centres).moved, self.fetch(centres), self.free.census()
        weights = free.weights + self.seeds.weights
        shares = np.divide(self.seeds.weights, weights, out=np.zeros(len(weights)), where=weights > 0)
        gaps = self.seeds.means - free.means
        means = np.where(shares[:, None] == 1, self.seeds.means, free.means + shares[:, None] * gaps)
        scatters = free.scatters + self.seeds.scatters + free.weights * shares * (gaps**2).sum(axis=1)
        self.given, self.counted = given, Census(weights, means, scatters)
        cost = scatters.sum() + weights @ ((means - given) ** 2).sum(axis=1)
        following = self.place(np.where(means.any(axis=1, keepdims=True), means, given) if self.spherical else means)
        shift = ((self.fetch(following) - given) ** 2).sum()
        return Tally(following, float(shift), moved, float(cost), int(np.count_nonzero(weights == 0)))

    def refill(self) -> Resident | None:
        """Of the far rows that the free rows offer to their empty clusters, take the first for the truly empty."""
        if (offered := self.free.refill()) is None:
            return None
        offered, centres = self.fetch(offered), self.given.copy()
        far_rows, empty = offered[(offered != centres).any(axis=1)], np.flatnonzero(self.counted.weights == 0)
        centres[empty[: len(far_rows)]] = far_rows[: len(empty)]
        return self.place(centres)

    def variance(self) -> float:
        return self.counted.variance()

    def labels(self) -> Labels:
        return np.where(self.pins >= 0, self.pins, on_host(self.free.labels()))
