"""The silhouette of partitioned rows. Every block meets every other on a worker, and only labels reach the client."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.mean_distances import mean_distances
from leiju.backends.partitioned.matrix import as_unsigned_weights, checked_example, read_parts, take_rows
from leiju.inputs import as_matrix
from leiju.metrics.silhouette import Labels, check_scorable, cluster_masses, encode_labels, widths_of
from leiju.metrics.spaces import Metric, Space, canonical
from leiju.partitions.kinds import as_column, is_dask, refusal

_NOT_BY_PAIRS = ("precomputed", "gower", "russellrao")
_LEARNT = ("seuclidean", "mahalanobis")
_MOST_SUMS = 2**24  # By row and cluster, in one task.
_MOST_TO_PERMUTE = 2**24


def _survey(labels: NDArray[Any], weights: Floats, noise: Any) -> dict[Any, float]:
    """The weight of each label but noise."""
    if not len(labels):
        return {}
    codes = encode_labels(labels, len(labels), noise)
    known, firsts = np.unique(codes, return_index=True)
    firsts, masses = firsts[known >= 0], cluster_masses(codes, weights)[known[known >= 0]]
    return dict(zip(labels[firsts].tolist(), masses.tolist(), strict=True))


def _coded(labels: NDArray[Any], codes: dict[Any, int]) -> Labels:
    _, firsts, own = np.unique(encode_labels(labels, len(labels)), return_index=True, return_inverse=True)
    return np.array([codes.get(label, -1) for label in labels[firsts].tolist()], np.intp)[own]


def _add_sums(sums: Any, queries: Any, references: Any, labels: Labels, weights: Floats, k: int, metric: Any) -> Floats:
    """Add each query's weighted sum of distances to the references of each cluster."""
    sums, masses = sums + np.zeros((len(queries), k)), cluster_masses(labels, weights)
    if len(present := np.flatnonzero(masses)):
        means = mean_distances(Space(references, *metric).against(queries), labels, weights)
        sums[:, present] += means[:, present] * masses[present]
    return sums


def _widths(sums: Floats, labels: Labels, weights: Floats, masses: Floats) -> Floats:
    if not np.isfinite(sums).all():
        raise ValueError("Some distances are infinite or undefined, as between rows with no column known in both.")
    own, placed = sums[np.arange(len(sums)), labels], np.flatnonzero(labels >= 0)
    means = np.divide(sums, masses[:-1], out=np.full_like(sums, np.inf), where=masses[:-1] > 0)
    means[placed, labels[placed]] = np.inf
    return widths_of(labels, weights, own, means.min(axis=1), masses)


def lazy_silhouettes(
    X: Any, labels: Any, sample_weight: Any, noise: Any, metric: Metric, params: dict[str, Any]
) -> tuple[Any, Any]:
    """Each row's silhouette and weight, as lazy Dask arrays."""
    if not is_dask(X):
        raise refusal("Without a sample_size, the silhouette of a file")
    if (name := canonical(metric)) in _NOT_BY_PAIRS or (name in _LEARNT and not params):
        raise refusal(f"The silhouette under {metric!r}{', unless it is given V or VI,' * (name in _LEARNT)}")
    from dask import compute, delayed

    from leiju.partitions.graphs import Graph, as_array, cut_like, opaque

    Space(checked_example(source := Graph(X)), metric, params)
    sizes = source.counted()
    weights = [delayed(np.ones)(size) for size in sizes] if sample_weight is None else cut_like(sample_weight, sizes)
    kept = [
        (size, delayed(as_matrix)(block), given, delayed(as_unsigned_weights)(own))
        for size, block, given, own in zip(sizes, source.blocks, cut_like(labels, sizes), weights, strict=True)
        if size
    ]
    totals: dict[Any, float] = {}
    ceilings = [delayed(_rows_counted)(given, own, noise) for *_, given, own in kept]
    surveys, counted = compute([delayed(_survey)(given, own, noise) for *_, given, own in kept], ceilings)
    for label, mass in (item for survey in surveys for item in survey.items()):
        totals[label] = totals.get(label, 0) + mass
    masses, k = np.array([*totals.values(), 0.0]), len(totals)
    check_scorable(masses, sum(counted))

    codes, shared = opaque(dict(zip(totals, range(k), strict=True))), opaque((metric, params))
    blocks = [(rows, delayed(_coded)(given, codes), own) for _, rows, given, own in kept]
    widths, lengths, step = [], [], _MOST_SUMS // k + 1
    for number, (size, *_) in enumerate(kept):
        for first in range(0, size, step):
            queries, homes, own = (each if size <= step else each[first : first + step] for each in blocks[number])
            sums = 0.0
            for references in (
                blocks[number:] + blocks[:number]
            ):  # In a ring, so that all do not want one block at once.
                sums = delayed(_add_sums)(sums, queries, *references, k, shared)
            widths.append(delayed(_widths)(sums, homes, own, masses))
            lengths.append(min(step, size - first))
    example = np.zeros(1)
    all_weights = as_array([own for *_, own in kept], [size for size, *_ in kept], example)
    return as_array(widths, lengths, example).rechunk((tuple(sizes),)), all_weights


def _rows_counted(labels: NDArray[Any], weights: Floats, noise: Any) -> float:
    return float(np.ceil(weights[encode_labels(labels, len(labels), noise) >= 0]).sum())


def mean_of(widths: Any, weights: Any) -> float:
    """The weighted mean of the lazy silhouettes that are not NaN."""
    return float((np.nansum(widths * weights) / (weights * ~np.isnan(widths)).sum()).compute())


def _values_at(values: Any, rows: NDArray[np.intp], count: int) -> Any:
    if len(values := as_column(values)) != count:
        raise ValueError(f"Found inconsistent numbers of samples: {count} rows, but {len(values)} labels or weights.")
    return np.asarray(values[rows])


def sample_of(X: Any, labels: Any, weights: Any, size: int, random: np.random.RandomState) -> tuple[Any, Any, Any]:
    """Some rows with their labels and weights, in memory. Of very many rows they are not those of scikit-learn."""
    count = len(parts := read_parts(X, None, reset=True))
    if count <= _MOST_TO_PERMUTE:
        rows = np.sort(random.permutation(count)[:size])
    else:
        rows = np.sort(np.random.default_rng(random.randint(2**31)).choice(count, min(size, count), replace=False))
    taken = None if weights is None else _values_at(weights, rows, count)
    return take_rows(parts, rows), _values_at(labels, rows, count), taken
