"""Carry a fit that was made on a sample on to all rows, for the methods whose steps only add up sums."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import leiju
from leiju.features.preparation import Points, Preparation
from leiju.files.expected import Expected
from leiju.files.kinds import without_words
from leiju.files.large import LargeTable
from leiju.jobs.assigning.extraction import rule_of
from leiju.jobs.assigning.model import placeable
from leiju.jobs.assigning.rules import Fuzzy, Gaussians, Nearest, Rows, View
from leiju.jobs.columns import Cast
from leiju.jobs.fitting import Fit
from leiju.jobs.large.readers import Readers, for_blocks
from leiju.jobs.options import Options
from leiju.jobs.searches.search import Search, Task
from leiju.notes import InputError, Note


def _points(
    table: LargeTable,
    expected: list[Expected],
    options: Options,
    preparation: Preparation,
    view: View | None,
    span: slice,
) -> Points:
    """Return the prepared rows of a block, but for those that cannot be placed."""
    cells = table.read(span, [column.name for column in expected], [c.name for c in expected if c.kind == "number"])
    columns = [
        column.read(without_words(own, options.missing or ""), options, None, "typed").column
        for column, own in zip(expected, cells, strict=True)
    ]
    placed = placeable(columns, "skip" if preparation.on_globe else options.gaps)
    if not placed.any():
        return np.empty((0, preparation.width if view is None else view.matrix.shape[1]))
    points = preparation.project(preparation.encode([column.values[placed] for column in columns]))
    return points if view is None else view.of(points)


def _resumed(search: Search, options: Options) -> Any:
    """Return an estimator that starts where the search ended, or None if its method cannot go on."""
    kind = search.rule.kind
    if search.method == "kmeans" and isinstance(kind, Nearest) and kind.reach is None:
        whole = len(set(search.rule.clusters.tolist()) - {-1}) == len(kind)  # No segment is made of several pieces.
        return leiju.KMeans(len(kind), init=kind.points, metric=kind.metric) if whole else None
    if isinstance(kind, Fuzzy):
        return leiju.FuzzyCMeans(len(kind), init=kind.centres, m=kind.m, tol=1e-6)
    if isinstance(kind, Gaussians) and options.method == "gmm":
        shape, spreads = search.choice["covariance"], kind.covariances
        precisions = np.linalg.inv(spreads) if spreads.ndim == 3 else 1 / spreads
        precisions = precisions[0] if shape == "tied" else precisions[:, 0] if shape == "spherical" else precisions
        mixture = leiju.GaussianMixture(len(kind), covariance_type=shape, reg_covar=1.0)
        return mixture.set_params(weights_init=kind.weights, means_init=kind.means, precisions_init=precisions)
    return None


class Refit:
    """Called with the sample's fit, it returns that of all rows where it can. `steps` then says how many it took."""

    def __init__(self, readers: Readers) -> None:
        self.readers = readers
        self.steps: int | None = None

    def __call__(self, fit: Fit, task: Task, parts: Cast) -> Fit:
        if (estimator := _resumed(fit.search, task.options)) is None:
            return fit
        task.progress(Note("Fitting the segments to all rows", "用全部数据拟合各组"))
        rule, readers, first = fit.search.rule, self.readers, task.points[:1]
        points = partial(_points, readers.table, for_blocks(parts.expected), parts.options, task.preparation, rule.view)
        example = first if rule.view is None else rule.view.of(first)
        try:
            with warnings.catch_warnings(action="ignore"):
                estimator.fit(readers.matrix(points, readers.spans(task.preparation.blocks[-1].stop), example))
        except (OSError, MemoryError) as error:
            raise InputError(str(error), f"空间不足：{error}") from None
        rule = replace(rule, kind=rule_of(estimator, task.points).kind)
        found = rule.apply(Rows(task.points, task.preparation))
        if not np.array_equal(np.unique(found.labels), np.unique(fit.found.labels)):
            return fit  # A segment that no sampled row falls in could not be described.
        self.steps = estimator.n_iter_
        return replace(fit, search=replace(fit.search, rule=rule), found=found)
