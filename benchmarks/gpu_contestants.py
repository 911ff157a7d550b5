"""Each library's k-means on a GPU, through its public calls."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

OURS = "leiju"


class Contestant(NamedTuple):
    """A library at one precision."""

    fit: Callable[[Tensor, Tensor, int], tuple[Tensor, int]]
    """From rows, starting centres and a number of steps, to the final centres and the steps taken."""
    label: Callable[[Tensor, Tensor], Tensor]
    """Each row's nearest centre."""
    dtype: torch.dtype = torch.float32
    environment: tuple[tuple[str, str], ...] = ()
    slow: bool = False
    """Whether to spare it the second kind of data, on which it takes just as long."""


def _leiju(X: Tensor, start: Tensor, steps: int) -> tuple[Tensor, int]:
    from leiju import KMeans

    model = KMeans(len(start), init=start, max_iter=steps, tol=0).fit(X)
    return model.cluster_centers_, model.n_iter_


def _leiju_labels(X: Tensor, centres: Tensor) -> Tensor:
    from leiju import KMeans

    model = KMeans(len(centres))
    model.cluster_centers_ = centres
    return model.predict(X)


def _flashlib(X: Tensor, start: Tensor, steps: int) -> tuple[Tensor, Tensor, int]:
    from flashlib import flash_kmeans

    return flash_kmeans(X, len(start), max_iters=steps, init_centroids=start.clone())


def _flash_kmeans(X: Tensor, start: Tensor, steps: int) -> tuple[Tensor, Tensor, int]:
    from flash_kmeans import batch_kmeans_Euclid

    labels, centres, taken = batch_kmeans_Euclid(X[None], len(start), steps, init_centroids=start[None].clone())
    return labels[0], centres[0], taken


def _pytorch(X: Tensor, centres: Tensor, steps: int) -> tuple[Tensor, Tensor, int]:
    for _ in range(steps):
        squares, parts = centres.square().sum(dim=1), X.split((1 << 28) // len(centres))
        labels = torch.cat([torch.addmm(squares, part, centres.T, alpha=-2).argmin(dim=1) for part in parts])
        counts = labels.bincount(minlength=len(centres))[:, None]
        centres = (torch.zeros_like(centres).index_add_(0, labels, X) / counts).where(counts > 0, centres)
    return labels, centres, steps


def _peer(run: Callable[..., tuple[Tensor, Tensor, int]], **options: object) -> Contestant:
    """The labels that a peer returns are those of its last step, before the centres moved."""
    return Contestant(lambda *given: run(*given)[1:], lambda *given: run(*given, 1)[0], **options)


_in_float32 = partial(_peer, environment=(("TRITON_F32_DEFAULT", "ieee"),), slow=True)

UNRANKED = ("flashlib, given float16 rows",)
"""Shown for comparison, though they solve another problem."""

CONTESTANTS = {
    OURS: Contestant(_leiju, _leiju_labels),
    "flashlib": _peer(_flashlib),
    "flash-kmeans": _peer(_flash_kmeans),
    "flashlib, true float32": _in_float32(_flashlib),
    "flash-kmeans, true float32": _in_float32(_flash_kmeans),
    "PyTorch": _peer(_pytorch, slow=True),
    UNRANKED[0]: _peer(_flashlib, dtype=torch.half),
}
