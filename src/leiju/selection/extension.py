"""From the partition of a sample to a model of all the rows."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from leiju.centroid.kmeans import KMeans
from leiju.classify.neighbours import KNeighborsClassifier
from leiju.selection.candidates import Decision
from leiju.selection.sample import Sample, View
from leiju.selection.search import agreement

Numbers = NDArray[np.intp]

_EM_STEPS = 3
"""The sample has done the searching. On unspread levels, more steps would let a component shrink onto one."""
_FAITHFUL = 0.9


class Extension(NamedTuple):
    """A fitted estimator, the view that it works in, and its label for each row."""

    view: View
    estimator: Any
    labels: NDArray[np.integer]


def extend(X: NDArray[Any], weights: NDArray[np.float64] | None, sample: Sample, decision: Decision) -> Extension:
    """The first model that keeps every cluster."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for extension in _models(X, weights, sample, decision):
            if np.count_nonzero(np.bincount(extension.labels, weights)) == decision.labels.max() + 1:
                break
    return extension


def _models(X: NDArray[Any], weights: Any, sample: Sample, decision: Decision) -> Iterator[Extension]:
    """The winning model, carried on over all rows; the nearest row of the sample; and, as a last resort, k-means."""
    view, model, points = decision.view, decision.model, decision.view.of(X)
    if model is not None:
        if isinstance(model, KMeans):
            model = KMeans(model.n_clusters, init=_start(model, points[sample.numbers], decision.labels))
        else:
            start = {"weights_init": model.weights_.astype(np.float64), "means_init": model.means_}
            start["weights_init"] /= start["weights_init"].sum()
            model = clone(model).set_params(max_iter=_EM_STEPS, precisions_init=_precisions(model), **start)
        labels = model.fit(points, sample_weight=weights).labels_
        if view is sample.plain or agreement(decision.labels, labels[sample.numbers]) >= _FAITHFUL:
            yield Extension(view, model, labels)

    # Copies of one row were spread apart, and may have fallen on both sides of a border.
    rows, places = np.unique(points[sample.numbers], axis=0, return_inverse=True)
    votes = np.zeros((len(rows), decision.labels.max() + 1), np.intp)
    np.add.at(votes, (places.ravel(), decision.labels), 1)
    nearest = KNeighborsClassifier(1).fit(rows, votes.argmax(axis=1))
    yield Extension(view, nearest, nearest.predict(points))

    model = KMeans(votes.shape[1], random_state=0).fit(sample.plain.of(X), sample_weight=weights)
    yield Extension(sample.plain, model, model.labels_)


def _start(model: KMeans, points: NDArray[Any], labels: Numbers) -> NDArray[Any]:
    """Spreading the rows over their steps may have left k-means beside the best minimum for the rows as they are."""
    carried, fresh = KMeans(model.n_clusters, init=model.cluster_centers_), KMeans(model.n_clusters, random_state=0)
    better = fresh.fit(points).inertia_ < carried.fit(points).inertia_ and agreement(labels, fresh.labels_) > 0.97
    return (fresh if better else carried).cluster_centers_


def _precisions(model: Any) -> NDArray[np.float64]:
    """From their factors, so that they are still positive definite after rounding to float32."""
    factors = model.precisions_cholesky_.astype(np.float64)
    return factors @ np.swapaxes(factors, -1, -2)
