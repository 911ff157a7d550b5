"""Compile ahead of time, by running small jobs that reach the same kernels as large ones."""

import numpy as np

from leiju.jobs.methods import METHODS
from leiju.jobs.segmentation import cluster
from leiju.notes import Progress

# Kernels are chosen by the shape of the table: small or large, narrow or wide.
_SHAPES = ((200, 2), (200, 40), (30_000, 3), (30_000, 40))
_ANY_SIZE = ("kmeans", "minibatch", "bisecting", "fuzzy", "gmm", "kmodes")
_NARROW = ("dbscan", "hdbscan", "meanshift", "hmm", "ward", "single")


def warm_up(progress: Progress) -> None:
    generator = np.random.default_rng(0)
    for rows, width in _SHAPES:
        numbers = generator.normal(size=(rows, width)) + 4 * generator.integers(3, size=(rows, 1))
        labels = np.where(numbers > 2, "yes", "no").astype(np.dtypes.StringDType())
        tables = {"points": numbers, "categories": labels, "both": dict(enumerate([*numbers.T, labels[:, 0]]))}
        for name, method in METHODS.items():
            if rows < 1_000 or name in _ANY_SIZE or (width < 10 and name in _NARROW):
                cluster(tables[method.takes], method=name, progress=progress)
        cluster(numbers, progress=progress)
        # Curved groups lead the automatic choice another way, and places are kept in double precision.
        turns, ring = generator.uniform(0, 2 * np.pi, rows), generator.integers(1, 3, rows) + numbers[:, 0] / 200
        cluster(
            np.c_[ring * np.cos(turns), ring * np.sin(turns), numbers[:, 2:] / 200], scale="none", progress=progress
        )
        for name in ("auto", "dbscan", "hdbscan") if width < 10 else ():
            cluster({"lat": numbers[:, 0], "lon": numbers[:, 1]}, method=name, progress=progress)
    cluster(numbers[:, :12], k=20, progress=progress)  # Many segments of many rows have a silhouette of their own.
