"""Each way to the mean distances, forced on small inputs of awkward shapes."""

import numpy as np
import pytest
from naive import distances as naive
from numpy.testing import assert_allclose
from scipy import sparse

from leiju.backends import cluster_shapes, mean_distances
from leiju.backends.cluster_runs import as_clusters, sorted_runs
from leiju.backends.pairs import distance_matrix, for_kernels
from leiju.kernels.tiles import new_panel
from leiju.metrics.spaces import Space

SHAPES = {
    "blobs": lambda X: X,
    "offset": lambda X: X + 1e12,
    "heavy tails": lambda X: X**5,
    "line": lambda X: X[:, :1] * np.arange(1, 4),
    "duplicates": lambda X: (X / 4).round() * 0.1,
    "tiny": lambda X: X * 1e-170,
}
METRICS = {
    "euclidean": np.array,
    "sqeuclidean": np.array,
    "manhattan": np.array,
    "cosine": lambda X: sparse.csr_array(X * (X.mean() < X)),
}


@pytest.fixture(params=[(metric, shape) for metric in METRICS for shape in SHAPES], ids="-".join)
def case(request, monkeypatch):
    monkeypatch.setattr(cluster_shapes, "_FEWEST_FOR_SPECTRUM", 2)
    monkeypatch.setattr(mean_distances, "_BOUNDS_AT_ONCE", 1000)
    (metric, shape), random = request.param, np.random.default_rng(1)
    labels = np.minimum(random.geometric(0.2, 500), 14) - 2
    X = (
        random.normal(size=(500, 3)) * random.uniform(0.1, 2, 14)[labels, None]
        + 3 * random.normal(size=(14, 3))[labels]
    )
    weights = random.choice([0, 0.3, 1, 5], 500) * (labels != 4)
    pairs = Space(METRICS[metric](SHAPES[shape](X)), metric).pairs()
    return pairs, labels, weights, naive.class_means(distance_matrix(pairs), labels, weights)


def check(found, labels, weights, means):
    at_home = labels[:, None] == np.arange(means.shape[1])
    others, masses = np.where(at_home, np.inf, means), np.bincount(labels + 1, weights)[1:]
    assert_allclose(found[0], np.where(at_home & (masses > 0), means, 0) @ masses, 1e-10, 1e-20)
    assert_allclose(found[1], others.min(axis=1), 1e-10, 1e-20)
    assert_allclose(others[np.arange(len(labels)), found[2]], others.min(axis=1), 1e-10, 1e-20)


@pytest.mark.parametrize(("bound", "halve"), [(True, False), (False, True), (True, True)])
def test_shortcuts_give_the_answer_of_all_pairs(case, bound, halve):
    pairs, labels, weights, means = case
    found = mean_distances._by_shortcut(pairs, labels, weights, labels, bound=bound, halve=halve)
    check([part[0] for part in found], labels, weights, means)


def test_no_bound_exceeds_its_mean(case):
    pairs, labels, weights, means = case
    pairs, runs, _ = sorted_runs(pairs, labels[None], weights)
    (runs, present), queries = as_clusters(runs), for_kernels(pairs.queries)
    lower = cluster_shapes.describe(pairs, runs).bounds(pairs.distance, new_panel(queries), queries, 0, 500)
    assert (means[:, present] * (1 + 1e-10) >= lower[:, :500].T).all()


def test_labellings_that_share_a_walk_get_their_own_answers(case):
    pairs, labels, weights, _ = case
    labellings = np.array([labels, labels % 2, np.arange(500) // 3 - 1])
    found = mean_distances.nearest_cluster(pairs, labellings, weights, labellings)
    for labels, *parts in zip(labellings, *found, strict=True):
        check(parts, labels, weights, naive.class_means(distance_matrix(pairs), labels, weights))
