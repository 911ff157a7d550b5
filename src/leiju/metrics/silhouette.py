"""The silhouette (Rousseeuw 1987): how much nearer a row is to its own cluster than to the next."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import column_or_1d

from leiju.backends.devices import choose_gpu, like, on_host
from leiju.backends.mean_distances import nearest_cluster
from leiju.backends.pairs import Pairs
from leiju.inputs import as_random, as_weights
from leiju.kernels.distances import Overlap
from leiju.kernels.given_distances import Precomputed
from leiju.metrics.labels import distinct_labels
from leiju.metrics.spaces import Metric, Space
from leiju.partitions.kinds import is_partitioned, refuse_partitioned

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]


def encode_labels(labels: Any, rows: int, noise: Any = None) -> Labels:
    """Labels of any kind as numbers from 0, with -1 for those equal to `noise`."""
    labels = labels if type(labels) is np.ndarray and labels.ndim == 1 else column_or_1d(labels, warn=True)
    if len(labels) != rows:
        raise ValueError(f"Found inconsistent numbers of samples: {rows} rows, but {len(labels)} labels.")
    if labels.dtype.kind == "O":
        try:
            if (labels != labels).any():
                raise TypeError
        except TypeError:
            raise ValueError(
                "The labels contain missing values. Give those rows a label, and pass it as noise."
            ) from None
        codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        numbers = np.array([codes[label] for label in labels], np.intp)
    elif labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("Input labels contains NaN or infinity. Give those rows a label, and pass it as noise.")
    else:
        numbers = distinct_labels(labels)[1]
    return numbers if noise is None else np.where(labels == noise, -1, numbers)


def cluster_masses(labels: Labels, weights: Floats) -> Floats:
    """The weight of each cluster, then a zero for the label -1 to find."""
    return np.append(np.bincount(labels + 1, weights)[1:], 0)


def widths_of(labels: Labels, weights: Floats, own: Floats, other: Floats, masses: Floats | None = None) -> Floats:
    """A row leaves one copy of itself out of its own cluster, or all of itself if it weighs less than 1.

    `masses` are the `cluster_masses` of all rows, if these are only some.
    """
    companions = (cluster_masses(labels, weights) if masses is None else masses)[labels] - np.minimum(weights, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        within = own / companions
        widths = (other - within) / np.maximum(within, other)
    widths[(companions <= 0) | (within == other)] = 0
    widths[labels < 0] = np.nan
    return widths


def _silhouettes(pairs: Pairs, labellings: Labels, weights: Floats, gpu: str | None = None) -> Floats:
    """Every row's silhouette under each of several encoded labellings, each with at least two clusters of some weight.

    This is where the bulk work is handed to a back end.
    """
    if isinstance(pairs.distance, Precomputed):
        diagonal = pairs.distance.matrix.diagonal()
        if diagonal.max() > 100 * np.finfo(diagonal.dtype).eps:
            raise ValueError("The precomputed distance matrix contains non-zero elements on the diagonal.")
    if gpu:
        from leiju.backends.gpu.pairs import cluster_distances

        own, other = cluster_distances(pairs, labellings, weights, gpu)
    else:
        own, other, _ = nearest_cluster(pairs, labellings, weights, labellings)
    if isinstance(pairs.distance, Overlap) and pairs.distance.numerator[2]:  # Russell-Rao: not 0 from a row to itself.
        shares = np.bitwise_count(pairs.references.view(np.uint64)).sum(axis=1) / pairs.distance.numerator[2]
        own = own - np.minimum(weights, 1) * (1 - shares)
    if not np.isfinite(own).all() or not np.isfinite(other).all():
        raise ValueError("Some distances are infinite or undefined, as between rows with no column known in both.")
    return np.array([widths_of(labels, weights, *parts) for labels, *parts in zip(labellings, own, other, strict=True)])


def _mean(widths: Floats, weights: Floats) -> float:
    """The weighted mean of the silhouettes that are not NaN."""
    scored = ~np.isnan(widths)
    return float((widths[scored] * weights[scored]).sum() / weights[scored].sum())


def _is_scorable(labels: Labels, weights: Floats) -> bool:
    return bool(1 < np.count_nonzero(cluster_masses(labels, weights)) < np.ceil(weights[labels >= 0]).sum())


def check_scorable(masses: Floats, rows: float) -> None:
    """Raise a ValueError unless there are at least two clusters of some weight, and more rows than those."""
    if not 1 < (clusters := np.count_nonzero(masses)) < rows:
        raise ValueError(f"Number of labels is {clusters}. Valid values are 2 to n_samples - 1 (inclusive).")


def mean_silhouettes(pairs: Pairs, labellings: Labels, weights: Floats) -> Floats:
    """The score of each of several encoded labellings, which share the work; NaN for one that has no silhouette."""
    scores, scorable = np.full(len(labellings), np.nan), [_is_scorable(labels, weights) for labels in labellings]
    if any(scorable):
        scores[scorable] = [_mean(widths, weights) for widths in _silhouettes(pairs, labellings[scorable], weights)]
    return scores


def _metric_params(kwds: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in kwds.items() if name not in ("n_jobs", "working_memory")}


def _filled_in(distances: Any) -> NDArray[Any]:
    """A sparse matrix of all distances, in which only zeros are left out. A graph of neighbours is refused.

    Rows at distance zero are equal, so each must store the same columns as the first row that it stores none for.
    """
    stored = sparse.csr_array(distances != 0).sorted_indices()
    counts, rows = np.diff(stored.indptr), stored.tocoo().row
    unbroken = stored.indices == np.arange(stored.nnz) - stored.indptr[rows]
    twins = np.bincount(rows[unbroken], minlength=len(counts)).clip(max=len(counts) - 1)
    if (counts != counts[twins]).any() or (stored[twins] != stored).nnz:
        raise ValueError(
            "The silhouette needs every distance, but the sparse matrix leaves out some that are not zero."
        )
    return distances.toarray()


def _space(X: Any, metric: Metric, kwds: dict[str, Any], sample_weight: Any) -> Space:
    X = _filled_in(X) if metric == "precomputed" and sparse.issparse(X) else on_host(X)
    return Space(X, metric, _metric_params(kwds), weights=on_host(sample_weight))


def _in_parts(X: Any, device: Any) -> bool:
    """A mapped array is read as the array that it is."""
    return not isinstance(X, np.ndarray) and is_partitioned(X) and not choose_gpu(device, X)


def _checked(space: Space, labels: Any, sample_weight: Any, noise: Any) -> tuple[Labels, Floats]:
    rows = space.rows.shape[0]
    weights = as_weights(on_host(sample_weight), rows)
    return encode_labels(on_host(labels), rows, noise), np.ones(rows) if weights is None else weights


def _one_labelling(space: Space, labels: Labels, weights: Floats, gpu: str | None) -> Floats:
    check_scorable(cluster_masses(labels, weights), np.ceil(weights[labels >= 0]).sum())
    return _silhouettes(space.pairs(), labels[None], weights, gpu)[0]


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    sample_weight: Any = None,
    noise: Any = None,
    device: Any = None,
    **kwds: Any,
) -> Floats:
    """Each row's silhouette, exactly and in linear memory.

    With a the mean distance to the other rows of its cluster and b the least mean distance to another cluster, it is
    (b - a) / max(a, b), and 0 for a row that is alone in its cluster.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d), or (n, n) for "precomputed"
    labels : array of shape (n,)
    metric : str or callable, default="euclidean"
        As for `pairwise_distances`.
    sample_weight : array of shape (n,), optional
        Whole weights act as repeated rows. A row of weight zero is scored, but counts for nothing.
    noise : label, optional
        Rows with this label, usually -1, belong to no cluster. They count for nothing and score NaN.
    device : None, "cpu", "cuda" or "cuda:N", default=None
        Where to work; None means where X is. From a GPU, the result comes back in the array type that went in.
    **kwds
        The metric's own parameters. scikit-learn's `n_jobs` and `working_memory` are allowed, and have no effect.

    Returns
    -------
    float64 ndarray of shape (n,)

    Examples
    --------
    >>> from leiju.metrics import silhouette_samples
    >>> silhouette_samples([[0], [1], [10], [11], [60]], [0, 0, 1, 1, -1], noise=-1).round(3)
    array([0.905, 0.895, 0.895, 0.905,   nan])
    """
    if _in_parts(X, device):
        from leiju.metrics.partitioned import lazy_silhouettes

        return lazy_silhouettes(X, labels, sample_weight, noise, metric, _metric_params(kwds))[0]
    gpu, space = choose_gpu(device, X), _space(X, metric, kwds, sample_weight)
    widths = _one_labelling(space, *_checked(space, labels, sample_weight, noise), gpu)
    return like(X, widths) if gpu else widths


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    noise: Any = None,
    device: Any = None,
    **kwds: Any,
) -> float:
    """The mean silhouette, from -1 for misplaced rows to 1 for tight clusters far apart.

    Parameters
    ----------
    X, labels, metric, sample_weight, noise, device, **kwds
        As for `silhouette_samples`. The mean is weighted, and leaves noise out.
    sample_size : int, optional
        Score only so many rows, drawn at random, among themselves.
    random_state : int or RandomState, optional
        Fixes that draw, which is the one that scikit-learn makes.

    Examples
    --------
    >>> from leiju.metrics import silhouette_score
    >>> round(silhouette_score([[0], [1], [10], [11], [-50], [60]], [0, 0, 1, 1, -1, -1], noise=-1), 3)
    0.9
    """
    if sample_size is not None and (not isinstance(sample_size, Integral) or sample_size < 1):
        raise ValueError(f"sample_size must be a positive whole number or None, not {sample_size!r}.")
    if _in_parts(X, device):
        from leiju.metrics.partitioned import lazy_silhouettes, mean_of, sample_of

        if sample_size is None:
            return mean_of(*lazy_silhouettes(X, labels, sample_weight, noise, metric, _metric_params(kwds)))
        if metric in ("precomputed", "gower"):
            refuse_partitioned(f"The silhouette under {metric!r}", X)
        X, labels, sample_weight = sample_of(X, labels, sample_weight, sample_size, as_random(random_state))
        sample_size = None
    gpu, space = choose_gpu(device, X), _space(X, metric, kwds, sample_weight)
    labels, weights = _checked(space, labels, sample_weight, noise)
    if sample_size is not None:
        generator = as_random(random_state)
        chosen = generator.permutation(len(labels))[:sample_size]
        space, labels, weights = space.take(chosen), labels[chosen], weights[chosen]
    return _mean(_one_labelling(space, labels, weights, gpu), weights)
