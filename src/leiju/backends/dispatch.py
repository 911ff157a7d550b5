"""Picks the back end for an input."""

from typing import Any

from scipy.sparse import issparse

from leiju.backends.devices import GpuInput, choose_gpu, on_host
from leiju.backends.interface import Floats, Rows
from leiju.backends.local.dense import DenseRows
from leiju.backends.partitioned.matrix import read_parts, with_weights
from leiju.backends.partitioned.rows import PartitionedRows
from leiju.inputs import AcceptSparse, as_matrix, as_weights
from leiju.partitions.kinds import is_partitioned, refuse_partitioned
from leiju.partitions.parts import Parts


def read_matrix(X: Any, device: Any, estimator: Any, *, reset: bool, accept_sparse: AcceptSparse = False) -> Any:
    """What `leiju.inputs.as_matrix` returns; or `Parts` for partitioned input; or a `GpuMatrix` for a GPU."""
    if (gpu := choose_gpu(device, X)) is None:
        if is_partitioned(X):
            return read_parts(X, estimator, reset=reset)
        return as_matrix(on_host(X), estimator, reset=reset, accept_sparse=accept_sparse)
    refuse_partitioned("A GPU", X)
    from leiju.backends.gpu.matrix import GpuMatrix

    return GpuMatrix(X, gpu, estimator, reset=reset)


def for_gpu(X: Any) -> bool:
    """Whether `read_matrix` chose a GPU for this."""
    return isinstance(X, GpuInput)


def weigh(X: Any, sample_weight: Any) -> tuple[Any, Floats | None]:
    """What `read_matrix` returned, and its checked weights. `Parts` keep theirs with their rows."""
    if isinstance(X, Parts):
        return with_weights(X, sample_weight), None
    return X, as_weights(on_host(sample_weight), X.shape[0])


def open_rows(X: Any, weights: Floats | None = None, *, spherical: bool = False, copied: bool = False) -> Rows:
    """Rows for k-means, from what `read_matrix` returned. `copied` says that it had to copy its input."""
    if for_gpu(X):
        return X.rows(weights, spherical)
    if isinstance(X, Parts):
        return PartitionedRows(X, spherical)
    if issparse(X):
        from leiju.backends.local.sparse import SparseRows

        return SparseRows(X, weights, spherical)
    return DenseRows(X, weights, spherical, copied)


def open_index(pairs: Any, gpu: str | None) -> Any:
    """An index for finding the nearest references of `leiju.backends.pairs.Pairs`, on that GPU or the CPU."""
    if gpu:
        from leiju.backends.gpu.pairs import GpuIndex

        return GpuIndex(pairs, gpu)
    from leiju.backends.neighbours import NeighbourIndex

    return NeighbourIndex(pairs)
