"""Make an estimator for the prepared points out of an entry in the table of methods."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, clone

import leiju
from leiju.backends.devices import choose_gpu
from leiju.features.preparation import Points, Preparation
from leiju.features.steps import CategoryStep
from leiju.jobs.options import Options
from leiju.notes import InputError


def make_estimator(options: Options, preparation: Preparation) -> Any:
    """Return an unfitted estimator for the trial fits, whose `n_clusters` is yet to be set."""
    method = options.chosen_method
    given: dict[str, Any] = {"metric": options.distance} if options.distance != "euclidean" else {}
    given |= {
        name: value for name, value in {"init": options.init, "m": options.m, "method": options.split}.items() if value
    }
    estimator = getattr(leiju, method.estimator)(**method.fixed, **given)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=options.seed)
    try:
        estimator._validate_params()
        if gpu := choose_gpu(options.device, None):
            from leiju.backends.gpu.card import find_card

            find_card(gpu)
    except (ValueError, ImportError, RuntimeError) as error:
        raise InputError(str(error), f"选项有误：{error}") from None
    if method.takes == "points":
        return estimator
    categories = [step for step in preparation.steps if isinstance(step, CategoryStep)]
    if method.takes == "both":
        if len(categories) in (0, len(preparation.steps)):
            raise InputError(
                f"--method {options.method} needs both numbers and categories.",
                f"--method {options.method} 要求同时有数值列和类别列。",
            )
        # A mismatch costs what it would among the points, on average.
        estimator.set_params(gamma=float(np.mean([2 * (step.weight * step.stretch) ** 2 for step in categories])))
    return OnLabels(estimator, preparation, random_state=options.seed)


class OnLabels(ClusterMixin, BaseEstimator):
    """Lets an estimator of categories take the prepared points, so that every method is scored in the same space."""

    def __init__(self, estimator: Any, preparation: Preparation, n_clusters: int = 2, random_state: int = 0) -> None:
        self.estimator = estimator
        self.preparation = preparation
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X: Points, y: Any = None) -> Self:
        categorical = self.preparation.categorical
        model = clone(self.estimator).set_params(n_clusters=self.n_clusters, random_state=self.random_state)
        model.fit(
            self.preparation.cells(X),
            **({} if categorical.all() else {"categorical": np.flatnonzero(categorical).tolist()}),
        )
        self.labels_, self.centres_ = model.labels_, model.cluster_centers_.astype(float)
        self.mismatch_ = float(getattr(model, "gamma", 1))
        return self
