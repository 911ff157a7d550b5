"""Where a Gaussian mixture starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.gaussians import Moments
from leiju.backends.interface import Floats
from leiju.backends.local.dense import DenseRows
from leiju.backends.mixture import DenseMixtureRows
from leiju.centroid.lloyd import StopRule
from leiju.centroid.refine import QUICK
from leiju.centroid.runs import best_run
from leiju.centroid.seeding import plusplus
from leiju.kernels.gaussians.passes import TOGETHER, Labelled
from leiju.mixture.covariances import Estimate, estimate, variances_of
from leiju.mixture.steps import MixtureSteps

METHODS = ("kmeans", "k-means++", "random", "random_from_data")


class Starts:
    """Draws starts, each as the statistics that a maximisation step takes. A seed is used as scikit-learn uses it."""

    def __init__(self, X: NDArray[Any], weights: Floats | None, k: int, random: np.random.RandomState) -> None:
        self.X, self.weights, self.k, self.random = X, weights, k, random
        self.rows, self.refined = DenseRows(X, weights), False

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
        return self.rows.take(plusplus(self.rows, self.k, self.random))

    def _distinct_rows(self) -> Floats:
        """Rows at random; but equal rows would make components that never part."""
        if self.weights is None or np.count_nonzero(self.weights) >= self.k:
            chances = None if self.weights is None else self.weights / self.weights.sum()
            means = self.rows.take(self.random.choice(len(self.X), self.k, replace=False, p=chances))
            if len({mean.tobytes() for mean in means}) == self.k:
                return means
        return self._spread_rows()

    def _from_kmeans(self, steps: MixtureSteps) -> Estimate:
        """Only the first start is refined, since refining would make the others much alike."""
        if self.k == 1:
            first = 0 if self.weights is None else self.weights.argmax()
            return steps.summarise(TOGETHER, self.rows.take(np.array([first])))[1]
        effort, self.refined = None if self.refined else QUICK, True
        run = best_run(self.rows, [self.rows.place(self._spread_rows())], StopRule(300, 1e-4), effort, False)
        return steps.summarise(Labelled(run.labels), run.host_centres())[1]

    def _from_noise(self, steps: MixtureSteps) -> Estimate:
        shares = self.random.uniform(size=(len(self.X), self.k))
        shares *= ((1 if self.weights is None else self.weights) / shares.sum(1))[:, None]
        centre = np.average(self.X, 0, self.weights)[None].astype(np.float64)
        crossed = steps.kind in ("full", "tied")
        parts = [DenseMixtureRows(self.X, own.copy(), 1).expect(TOGETHER, centre, crossed).moments for own in shares.T]
        moments = Moments(*map(np.concatenate, zip(*parts, strict=True)))
        return estimate(moments, centre.repeat(self.k, 0), steps.floor, steps.lift)
