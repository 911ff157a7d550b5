"""Ways to guess the state of each step, before there is a model."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from leiju.backends.interface import Floats
from leiju.backends.local.dense import DenseRows
from leiju.centroid.lloyd import StopRule, lloyd
from leiju.centroid.runs import default_run
from leiju.centroid.seeding import plusplus
from leiju.mixture.hmm.steps import Observations

Labels = NDArray[np.int32]

WIDTH = 9
"""The usual number of steps to smooth over."""

_DOUBT = 0.05  # A guess from labels gives this share of each probability to an even spread.


def clusters(features: Floats, k: int, random: np.random.RandomState, weights: Floats | None = None) -> Labels:
    """The labels of a default `KMeans`."""
    return default_run(DenseRows(np.ascontiguousarray(features), weights), min(k, len(features)), random).labels


def rough_clusters(features: Floats, k: int, random: np.random.RandomState) -> Labels:
    """The labels after a few steps of Lloyd's algorithm, for features too noisy to deserve more."""
    rows = DenseRows(np.ascontiguousarray(features))
    lloyd(rows, rows.take(plusplus(rows, min(k, len(features)), random)), StopRule(10, 1e-2))
    return rows.labels()


def smoothed(features: Floats, width: int = WIDTH) -> Floats:
    """The mean over neighbouring steps, in which lasting states stand out from the noise."""
    return uniform_filter1d(features, width, axis=0)


def stages(data: Observations, k: int) -> Labels:
    """Each sequence in k equal pieces, as a left-to-right model would go through it."""
    places = np.arange(len(data.values)) - (data.lengths.cumsum() - data.lengths).repeat(data.lengths)
    return data.observed(places * k // data.lengths.repeat(data.lengths)).astype(np.int32)


def softened(counts: Floats) -> Floats:
    """Rows of probabilities without zeros, which EM could never leave."""
    counts = counts + 1e-9
    return (1 - _DOUBT) * counts / counts.sum(1, keepdims=True) + _DOUBT / counts.shape[1]
