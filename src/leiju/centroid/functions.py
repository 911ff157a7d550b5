"""The function forms of k-means and its seeding, as scikit-learn has them."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from leiju.backends.devices import like
from leiju.backends.dispatch import for_gpu
from leiju.centroid.kmeans import KMeans
from leiju.centroid.seeding import plusplus
from leiju.inputs import as_random


def k_means(X: Any, n_clusters: int, *, sample_weight: Any = None, return_n_iter: bool = False, **options: Any) -> Any:
    """Fit `KMeans(n_clusters, **options)` and return its centres, labels, inertia and, if asked, number of steps.

    Examples
    --------
    >>> from leiju import k_means
    >>> k_means([[0], [1], [8], [9]], 2, random_state=0)[2]
    1.0
    """
    model = KMeans(n_clusters, **options).fit(X, sample_weight=sample_weight)
    return (model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_)[: 4 if return_n_iter else 3]


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    x_squared_norms: Any = None,
    random_state: int | np.random.RandomState | None = None,
    n_local_trials: int | None = None,
) -> tuple[NDArray[np.floating], NDArray[np.intp]]:
    """Pick starting centres by greedy k-means++, and return them with their row numbers.

    Each centre is the best of `n_local_trials` draws, by default 2 + ln(n_clusters). `x_squared_norms` cannot change
    the answer, and only its length is checked.

    Examples
    --------
    >>> from leiju import kmeans_plusplus
    >>> kmeans_plusplus([[0], [1], [8], [9]], 2, random_state=0)[1].tolist()
    [2, 1]
    """
    model = KMeans(n_clusters, random_state=random_state)
    model._validate_params()
    if n_local_trials is not None:
        check_scalar(n_local_trials, "n_local_trials", Integral, min_val=1)
    X = model._matrix(X, reset=True)
    model._check_size(X)
    if x_squared_norms is not None and len(x_squared_norms) != X.shape[0]:
        raise ValueError(
            f"The length of x_squared_norms {len(x_squared_norms)} should be equal to the length of "
            f"n_samples {X.shape[0]}."
        )
    with model._rows(X, sample_weight) as rows:
        chosen = plusplus(rows, n_clusters, as_random(random_state), n_local_trials)
        centres = rows.take(chosen).astype(X.dtype)
    return (like(X.given, centres), like(X.given, chosen)) if for_gpu(X) else (centres, chosen)
