"""Where a Gaussian mixture starts."""

from typing import Any

import numpy as np

from leiju.backends.dispatch import open_rows
from leiju.backends.interface import Floats
from leiju.backends.partitioned.mixture import PartitionedMixtureRows, shared_moments
from leiju.backends.partitioned.rows import PartitionedRows
from leiju.centroid.lloyd import StopRule
from leiju.centroid.refine import QUICK
from leiju.centroid.runs import best_run, start_by_name
from leiju.centroid.seeding import at_random
from leiju.kernels.gaussians.passes import TOGETHER, Labelled
from leiju.mixture.covariances import Estimate, estimate, variances_of
from leiju.mixture.steps import MixtureSteps
from leiju.partitions.parts import Parts

METHODS = ("kmeans", "k-means++", "random", "random_from_data")


class Starts:
    """Draws starts, each as the statistics that a maximisation step takes. A seed is used as scikit-learn uses it."""

    def __init__(self, X: Any, weights: Floats | None, k: int, random: np.random.RandomState) -> None:
        self.X, self.weights, self.k, self.random = X, weights, k, random
        self.rows, self.refined = open_rows(X, weights), False

    def draw(self, method: str, steps: MixtureSteps) -> Estimate:
        """The next start."""
        if method == "kmeans":
            return self._from_kmeans(steps)
        if method == "random":
            return self._from_noise(steps)
        means = self._distinct_rows() if method == "random_from_data" else self._spread_rows()
        covariances = np.zeros((*means.shape, means.shape[1] if steps.kind in ("full", "tied") else 1))
        variances_of(covariances)[:] = steps.floor
        return Estimate(np.full(self.k, steps.total / self.k), means, covariances, True)

    def _spread_rows(self) -> Floats:
        return start_by_name("k-means++", self.rows, self.k, self.random)

    def _distinct_rows(self) -> Floats:
        """Rows at random; but equal rows would make components that never part."""
        if isinstance(self.X, Parts):
            numbers = at_random(self.rows, self.k, self.random)
        elif self.weights is None or np.count_nonzero(self.weights) >= self.k:
            chances = None if self.weights is None else self.weights / self.weights.sum()
            numbers = self.random.choice(len(self.X), self.k, replace=False, p=chances)
        else:
            return self._spread_rows()
        means = self.rows.take(numbers)
        return means if len({mean.tobytes() for mean in means}) == self.k else self._spread_rows()

    def _any_row(self) -> Floats:
        """One that has weight."""
        if isinstance(self.rows, PartitionedRows):
            return self.rows.take(self.rows.wheel(np.array([0.5])))
        return self.rows.take(np.array([0 if self.weights is None else self.weights.argmax()]))

    def _from_kmeans(self, steps: MixtureSteps) -> Estimate:
        """Only the first start is refined, since refining would make the others much alike."""
        if self.k == 1:
            return steps.summarise(TOGETHER, self._any_row())[1]
        effort, self.refined = None if self.refined else QUICK, True
        run = best_run(self.rows, [self.rows.place(self._spread_rows())], StopRule(300, 1e-4), effort, False)
        return steps.summarise(Labelled(run.labels), run.host_centres())[1]

    def _from_noise(self, steps: MixtureSteps) -> Estimate:
        crossed = steps.kind in ("full", "tied")
        if isinstance(steps.rows, PartitionedMixtureRows):
            centre = steps.summarise(TOGETHER, self._any_row())[1].means
            moments = steps.rows.random_moments(self.random.randint(2**31), centre, crossed)
        else:
            centre = np.average(self.X, 0, self.weights)[None].astype(np.float64)
            moments = shared_moments(
                self.X, self.weights, self.random.uniform(size=(len(self.X), self.k)), centre, crossed
            )
        return estimate(moments, centre.repeat(self.k, 0), steps.floor, steps.lift)
