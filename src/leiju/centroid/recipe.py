"""One fit of k-means from end to end: a sample, labelled rows, outliers and several starts, in any combination."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from leiju.backends.devices import on_host
from leiju.backends.interface import Floats, Resident, Rows
from leiju.centroid.dataset import NO_ROW, Dataset
from leiju.centroid.draws import present_rows
from leiju.centroid.lloyd import StopRule
from leiju.centroid.outliers import Yardstick, fit_without_outliers
from leiju.centroid.refine import Effort
from leiju.centroid.runs import Run, best_run
from leiju.centroid.seeded import Labels, PinnedRows, count_seeds, seeded_start


class Outcome(NamedTuple):
    """A run over all rows, and what the options added to it."""

    run: Run
    yardstick: Yardstick | None = None
    scores: Floats | None = None
    sample: NDArray[np.intp] | None = None
    classifier: Any = None


class Recipe(NamedTuple):
    """The settings of `KMeans`, checked. A `threshold` of zero means that no row is an outlier."""

    k: int
    start: Callable[[Any, Rows], Resident]
    start_count: int
    stop: StopRule
    effort: Effort | None
    random: np.random.RandomState
    history: bool
    verbose: bool
    threshold: float
    sample_size: float | None
    assign: Any
    pin: bool

    def follow(self, data: Dataset, seeds: Labels | None = None) -> Outcome:
        """Fit, given the labels that some rows come with."""
        if self.sample_size is None:
            return self._fit(data, seeds)
        sample = self._draw(data, seeds, self.sample_size)
        drawn = data.subset(sample)
        outcome = self._fit(drawn, None if seeds is None else seeds[sample])._replace(sample=sample)
        if outcome.run.fit.tally.empty and self.assign != "continue":  # The sample missed some rare rows.
            drawn, outcome = data, self._fit(data, seeds, outcome.run.host_centres())._replace(sample=sample)
        if self.assign == "continue":
            return self._fit(data, seeds, outcome.run.host_centres())._replace(sample=sample)
        if self.assign != "nearest":
            outcome = outcome._replace(classifier=_train(self.assign, drawn, on_host(outcome.run.labels)))
        return self._extend(outcome, data, seeds)

    def _draw(self, data: Dataset, seeds: Labels | None, size: float) -> NDArray[np.intp]:
        """Rows of positive weight, which keep their weights; and besides, all labelled rows."""
        present = present_rows(data.X, data.weights)
        count = int(size) if isinstance(size, Integral) else round(size * len(present))
        if count < self.k:
            raise ValueError(f"sample_size={size} gives {count} rows, fewer than n_clusters={self.k}.")
        generator = np.random.default_rng(self.random.randint(2**31))
        sample = np.sort(present[generator.choice(len(present), min(count, len(present)), replace=False)])
        return sample if seeds is None else np.union1d(sample, np.flatnonzero(seeds >= 0))

    def _fit(self, data: Dataset, seeds: Labels | None, centres: Floats | None = None) -> Outcome:
        if not self.threshold:
            return Outcome(self._run(data, seeds, centres))

        def solve(inliers: Dataset, latest: Floats | None) -> Run:
            return self._run(inliers, seeds, centres if latest is None else latest)

        rows, pinned = data.rows(), self._pinned(data, seeds)
        start = rows.fetch(self.start(data.X, rows)) if centres is None else centres
        run, yardstick, scores = fit_without_outliers(data, rows, start, self.threshold, solve, pinned)
        far = (scores > self.threshold) & ~pinned
        return Outcome(_marked(run, far), yardstick, scores)

    def _run(self, data: Dataset, seeds: Labels | None, centres: Floats | None) -> Run:
        """The best of the starts; or, given centres, plain Lloyd from there."""
        rows = data.rows()
        starts = (
            (self.start(data.X, rows) for _ in range(self.start_count)) if centres is None else [rows.place(centres)]
        )
        if seeds is None:
            return best_run(
                rows, starts, self.stop, self.effort if centres is None else None, self.history, self.verbose
            )
        census = count_seeds(data, seeds, self.k)
        if centres is None:
            starts = (rows.place(seeded_start(census, rows.fetch(start))) for start in starts)
        assigner: Any = PinnedRows(data, seeds, census) if self.pin else rows
        return best_run(assigner, starts, self.stop, None, self.history, self.verbose)

    def _extend(self, outcome: Outcome, data: Dataset, seeds: Labels | None) -> Outcome:
        """Label all rows by what was learnt from the sample."""
        centres, far, pins = outcome.run.host_centres(), NO_ROW, seeds if self.pin else None
        if outcome.yardstick:
            outcome = outcome._replace(scores=(scores := outcome.yardstick.scores(data.rows(), centres)))
            far = (scores > self.threshold) & ~self._pinned(data, seeds)
        if outcome.classifier is not None:
            predicted = outcome.classifier.predict(data.on_host()).astype(np.int32)
            pins = predicted if pins is None else np.where(pins >= 0, pins, predicted)
        inliers = data.without(far)
        rows: Any = inliers.rows() if pins is None else PinnedRows(inliers, pins, count_seeds(inliers, pins, self.k))
        placed = rows.place(centres)
        fit = outcome.run.fit._replace(centres=placed, tally=rows.assign(placed))
        return outcome._replace(run=_marked(Run(rows, fit, rows.labels(), outcome.run.history), far))

    def _pinned(self, data: Dataset, seeds: Labels | None) -> NDArray[np.bool_]:
        return seeds >= 0 if self.pin and seeds is not None else np.zeros(data.X.shape[0], np.bool_)


def _marked(run: Run, far: NDArray[np.bool_]) -> Run:
    return run._replace(labels=np.where(far, -1, on_host(run.labels))) if far.any() else run


def _train(classifier: Any, data: Dataset, labels: Labels) -> Any:
    """A copy of a classifier, trained on the rows that are not outliers."""
    kept, classifier = np.flatnonzero(labels >= 0), clone(classifier, safe=False)
    weighted = data.weights is not None and has_fit_parameter(classifier, "sample_weight")
    classifier.fit(
        data.on_host()[kept], labels[kept], **({"sample_weight": data.all_weights()[kept]} if weighted else {})
    )
    return classifier
