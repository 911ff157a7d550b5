"""Compile what the text job needs, by grouping made-up texts."""

import numpy as np

from leiju.jobs.text.job import cluster_text
from leiju.notes import Progress


def warm_up_text(progress: Progress) -> None:
    generator = np.random.default_rng(0)
    for count in (200, 5_000):  # k-means takes other kernels for many rows.
        words = generator.integers(30, size=(count, 8)) + 20 * generator.integers(5, size=(count, 1))
        texts = [" ".join(f"w{word}" for word in row) for row in words]
        cluster_text(texts, progress=progress)
    cluster_text(texts[:200], k=5, method="lda", progress=progress)
