"""Where a Gaussian mixture starts."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from leiju.backends.dispatch import open_rows
from leiju.backends.gaussians import gaussians
from leiju.backends.interface import Floats
from leiju.backends.partitioned.mixture import PartitionedMixtureRows, shared_moments
from leiju.backends.partitioned.rows import PartitionedRows
from leiju.centroid.lloyd import StopRule
from leiju.centroid.refine import QUICK
from leiju.centroid.runs import best_run, default_run, start_by_name
from leiju.centroid.seeding import at_random
from leiju.kernels.gaussians.passes import TOGETHER, Labelled
from leiju.mixture.covariances import Estimate, SingularError, estimate, variances_of
from leiju.mixture.spreads import even_sample
from leiju.mixture.steps import MixtureSteps
from leiju.partitions.parts import Parts

METHODS = ("kmeans", "k-means++", "random", "random_from_data")

_UNEVEN = 5  # The greatest spread of a column over the least.
_SHARP = 100  # Components this much narrower than the columns take the rows nearest to them.


def _likelihood(steps: MixtureSteps, start: Estimate) -> float:
    try:
        return steps.expect(steps.maximise(None, deepcopy(start)))[0]
    except SingularError:
        return -np.inf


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
        found = steps.summarise(Labelled(run.labels), run.host_centres())[1]
        rival = self._from_even_columns(steps) if effort and steps.kind != "spherical" else None
        return found if rival is None else max(found, rival, key=partial(_likelihood, steps))

    def _from_even_columns(self, steps: MixtureSteps) -> Estimate | None:
        """k-means sees only the columns of greatest spread, though the model favours none. Where spreads differ
        widely, this is a start from a sample in which they are alike."""
        sample = even_sample(self.X, self.weights)
        sample = sample - (origin := sample[0])
        spreads = np.sqrt(np.maximum(np.einsum("nd,nd->d", sample, sample) / len(sample) - sample.mean(0) ** 2, 0))
        if not spreads.max() > _UNEVEN * np.min(spreads, where=spreads > 0, initial=np.inf) or 8 * self.k > len(sample):
            return None
        spreads[spreads == 0] = spreads.max()
        means = origin + spreads * default_run(open_rows(sample / spreads, None), self.k, self.random).host_centres()
        sharp = (_SHARP / spreads)[None, :, None].repeat(1 if steps.kind == "tied" else self.k, 0)
        factors = sharp if steps.kind == "diag" else sharp * np.eye(len(spreads))
        return steps.summarise(gaussians(np.ones(self.k), means, factors), means)[1]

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
