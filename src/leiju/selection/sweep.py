"""Fitting one estimator for many numbers of clusters."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.hierarchy.base import TreeModel
from leiju.metrics.silhouette import encode_labels

Labels = NDArray[np.intp]


class Sweep:
    """Copies of an unfitted estimator, whose parameter `count_name` is varied. A tree is grown once, and then cut."""

    def __init__(self, template: Any, count_name: str, X: Any, weights: NDArray[np.float64] | None) -> None:
        self.template, self.count_name, self.X, self.weights = template, count_name, X, weights
        self.fits: dict[int, Any] = {}
        self.labellings: dict[int, Labels] = {}

    def labels(self, k: int) -> Labels:
        """The clusters from 0, and -1 for noise."""
        if k not in self.labellings:
            tree = next(iter(self.fits.values()), None)
            if isinstance(tree, TreeModel):
                self.labellings[k] = tree.cut(k)
            else:
                self.fit(k)
        return self.labellings[k]

    def fit(self, k: int) -> Any:
        """The estimator, fitted with k clusters."""
        if k not in self.fits:
            model = copy.deepcopy(self.template)
            setattr(model, self.count_name, k)
            labels = model.fit_predict(self.X, **({} if self.weights is None else {"sample_weight": self.weights}))
            self.fits[k], self.labellings[k] = model, encode_labels(labels, len(labels), noise=-1)
        return self.fits[k]

    def on(self, X: Any, weights: NDArray[np.float64] | None) -> "Sweep":
        """The same estimator on other rows."""
        return Sweep(self.template, self.count_name, X, weights)
