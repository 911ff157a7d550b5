"""Compile ahead of time, by running small jobs that reach the same kernels as large ones."""

from typing import Any

import numpy as np

from leiju.jobs.image.job import segment_image
from leiju.jobs.methods import METHODS
from leiju.jobs.outliers.job import find_outliers
from leiju.jobs.places.warm_up import warm_up_places
from leiju.jobs.segmentation import cluster
from leiju.jobs.sizes.job import size_chart
from leiju.jobs.text.warm_up import warm_up_text
from leiju.notes import Progress

# Kernels are chosen by the shape of the table: small or large, narrow or wide.
_SHAPES = ((200, 2), (200, 12), (2_500, 40), (30_000, 3), (30_000, 20))
_ANY_SIZE = ("kmeans", "minibatch", "bisecting", "fuzzy", "gmm", "kmodes")
_NARROW = ("dbscan", "hdbscan", "meanshift", "hmm", "ward", "single")


def warm_up(progress: Progress) -> None:
    generator = np.random.default_rng(0)
    for rows, width in _SHAPES:
        numbers = generator.normal(size=(rows, width)) + 4 * generator.integers(3, size=(rows, 1))
        labels = np.where(numbers > 2, "yes", "no").astype(np.dtypes.StringDType())
        tables = {"points": numbers, "categories": labels, "both": dict(enumerate([*numbers.T, labels[:, 0]]))}
        for name, method in METHODS.items():
            if rows < 10_000 or name in _ANY_SIZE or (width < 10 and name in _NARROW):
                cluster(tables[method.takes], method=name, progress=progress)
        cluster(numbers, progress=progress)
        find_outliers(numbers, progress=progress)
        # Curved groups lead the automatic choice another way, and places are kept in double precision.
        turns, ring = generator.uniform(0, 2 * np.pi, rows), generator.integers(1, 3, rows) + numbers[:, 0] / 200
        cluster(
            np.c_[ring * np.cos(turns), ring * np.sin(turns), numbers[:, 2:] / 200], scale="none", progress=progress
        )
        for name in ("auto", "dbscan", "hdbscan") if width < 10 else ():
            cluster({"lat": numbers[:, 0], "lon": numbers[:, 1]}, method=name, progress=progress)
    cluster(numbers[:, :12], k=20, progress=progress)  # Many segments of many rows have a silhouette of their own.
    _wide_tables(progress)
    _other_jobs(progress)


def _wide_tables(progress: Progress) -> None:
    """Thousands of rows that fill many columns are screened first, by kernels of their own."""
    cloud = np.random.default_rng(0).normal(size=(9_000, 48))
    labels = np.where(cloud[:2_500, :12] > 0, "yes", "no").astype(np.dtypes.StringDType())
    cluster(cloud, progress=progress)
    cluster(cloud[:, :17], method="kmedoids", progress=progress)
    cluster(cloud[:2_500, :24], method="dbscan", progress=progress)
    cluster(dict(enumerate([*cloud[:2_500, 12:24].T, *labels.T])), method="kprototypes", progress=progress)


def _other_jobs(progress: Progress) -> None:
    generator = np.random.default_rng(0)
    warm_up_places(progress)
    warm_up_text(progress)
    size_chart({"chest": generator.normal(90, 1, 50)}, columns="chest", tolerance=2, progress=progress)
    settings: list[dict[str, Any]] = [{}, {"position": 1}, {"method": "meanshift"}, {"k": 256}]
    for options in settings:
        segment_image(generator.integers(64, size=(400, 400, 3), dtype=np.uint8), progress=progress, **options)
