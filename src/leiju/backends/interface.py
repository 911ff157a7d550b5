"""The questions that every back end answers. The drivers in `leiju.centroid` know rows only through these.

All distances here are squared Euclidean, and all answers are those of float64 arithmetic. A row equally near several
centres belongs to the first. A row of weight zero gets a label and counts for nothing else.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
"""An array in the host's memory."""

Resident = Any
"""An array where the back end keeps its own: NumPy's on the CPU, a tensor on a GPU. Drivers only hand it back."""


class Tally(NamedTuple):
    """What one assignment of the rows came to."""

    centres: Resident
    """Where the centres go next: the mean of each cluster. An empty cluster's centre stays."""
    shift: float
    """The summed squared distance from the given centres to the next."""
    moved: int
    """How many rows changed cluster. Against centres of another number, or none, all did."""
    cost: float
    """The weighted SSE about the given centres, right to ten digits at least: it becomes `inertia_`."""
    empty: int
    """How many clusters have no rows."""


class Census(NamedTuple):
    """Each cluster of the latest assignment, in as much detail as splitting and merging need."""

    weights: Floats
    means: Floats
    scatters: Floats
    """The weighted SSE about the mean."""

    def mean(self) -> Floats:
        """The mean of all rows."""
        first = self.means[self.weights.argmax()]
        return first + np.einsum("k,kd->d", self.weights, self.means - first) / self.weights.sum()

    def variance(self) -> float:
        """The columns' mean variance over all rows."""
        offsets = self.means - self.mean()
        between = np.einsum("k,kd,kd->", self.weights, offsets, offsets)
        return float((self.scatters.sum() + between) / (self.weights.sum() * self.means.shape[1]))


class Trial(NamedTuple):
    """What each candidate would bring as the next seed."""

    gains: Resident
    """The fall in the weighted sum of distances."""
    weights: Resident
    """The weight of the rows that would come strictly nearer."""


class Seeder(Protocol):
    """Each row's distance to the nearest of a growing set of seeds."""

    def draw(self, fractions: Floats) -> Resident:
        """For each fraction in [0, 1), the first row at which the running sum of weight times distance passes that
        share of the total. If the total is zero, the first row of positive weight."""

    def ranked(self, ranks: NDArray[np.intp]) -> Resident:
        """The rows at these places in the order of falling distance, then rising row number. 0 is the farthest."""

    def try_out(self, candidates: Resident, best_only: bool = False) -> Trial:
        """Weigh up some rows, as returned by `draw` or `ranked`, as the next seed.

        With `best_only`, a candidate that clearly gains less than another may be understated, and cannot be kept.
        """

    def keep(self, number: Resident) -> None:
        """Add a candidate of the latest trial to the seeds."""

    def kept(self) -> NDArray[np.intp]:
        """The rows that `keep` has added, in order."""


class Assigner(Protocol):
    """What the Lloyd driver needs. Any method that alternates assignment and update can implement it."""

    def place(self, centres: NDArray[Any]) -> Resident:
        """Centres from the host, ready for `assign`. They need not be copied, so leave them alone afterwards."""

    def fetch(self, centres: Resident) -> NDArray[Any]:
        """A copy of centres on the host."""

    def assign(self, centres: Resident) -> Tally:
        """Give every row to its nearest centre. Any centres will do; those near the previous ones cost least."""

    def refill(self) -> Resident | None:
        """The latest centres, with those of empty clusters moved onto the rows farthest from their own centres.

        The first empty cluster takes the farthest row, and so on. Of rows at one distance only the first is taken,
        and none at distance zero; if that leaves no row, the answer is None.
        """

    def variance(self) -> float:
        """The scale of `Tally.shift`, by which a tolerance is multiplied. It is asked after an assignment."""

    def labels(self) -> Resident:
        """The latest assignment as int32, in an array that later assignments leave alone."""


class Rows(Assigner, Protocol):
    """Rows with weights, for k-means.

    Spherical rows are scaled to unit length, as is every centre that `place` and `assign` return; a mean of length
    zero leaves its centre where it was. A row of zeros has no direction: it gets label 0, and counts as weight zero.
    A row with NaN or infinity raises `NotFiniteError`, from the first call that reads it.
    """

    shape: tuple[int, int]

    def weights(self) -> Floats | None:
        """The weights on the host, or None if all are 1."""

    def take(self, numbers: NDArray[np.intp]) -> Floats:
        """Some rows, on the host."""

    def seeder(self, first: Floats) -> Seeder:
        """Start seeding from one point."""

    def census(self) -> Census:
        """The clusters of the latest assignment. An empty cluster's mean is its centre."""

    def distances(self) -> Floats:
        """On the host, each row's distance to its centre in the latest assignment, whatever its weight."""

    def nearest(self, centres: Resident) -> Resident:
        """Each row's label, with nothing kept for later: the cheapest way to one assignment."""


class NotFiniteError(ValueError):
    """The rows hold NaN or infinity, or values whose squares overflow. Estimators turn this into a full message."""
