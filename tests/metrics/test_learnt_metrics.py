"""What metrics learn from the rows, and the matrices and codes that they refuse."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import cdist, pdist

import leiju
from leiju.metrics import pairwise_distances, silhouette_score

X = np.random.default_rng(0).normal(size=(40, 3))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "gower"])
def test_a_metric_learns_from_weights_as_from_repeated_rows(metric):
    rows, weights = np.r_[X, [[1e3, 0, 0]]], np.r_[np.arange(40) % 3 + 1, 0]
    model = leiju.AgglomerativeClustering(4, metric=metric, linkage="average")
    weighted = model.fit(rows, sample_weight=weights).distances_[-9:]
    np.testing.assert_allclose(weighted, model.fit(rows.repeat(weights, axis=0)).distances_[-9:])
    labels = np.arange(41) % 2
    expected = silhouette_score(rows.repeat(weights, axis=0), labels.repeat(weights), metric=metric)
    assert silhouette_score(rows, labels, metric=metric, sample_weight=weights) == pytest.approx(expected)


def test_rows_without_weight_cannot_be_clusters():
    with pytest.raises(ValueError, match="Only 2 rows have any weight"):
        leiju.AgglomerativeClustering(3).fit(X[:4], sample_weight=[1, 1, 0, 0])


def test_the_cophenetic_correlation_uses_the_estimators_metric():
    model = leiju.AgglomerativeClustering(linkage="average", metric="minkowski", metric_params={"p": 1}).fit(X)
    expected = cophenet(model.linkage_matrix_, pdist(X, "cityblock"))[0]
    assert leiju.hierarchy.cophenetic_correlation(model, X) == pytest.approx(expected)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_long_codes_stay_apart(form):
    codes = form([[10**17], [10**17 + 1]])
    assert pairwise_distances(codes, metric="gower", categorical=[0])[0, 1] == 1


@pytest.mark.parametrize("codes", [[[10**17], [10**17 + 1]], [["a"], ["b"]], pd.DataFrame({"a": ["x", "y"]})])
def test_hamming_names_gower_for_codes_that_it_cannot_take(codes):
    with pytest.raises(ValueError, match="gower"):
        leiju.KMedoids(2, metric="hamming").fit(codes)


@pytest.mark.parametrize(
    ("matrix", "metric", "message"),
    [
        (cdist(X, X) + 1e-16, "euclidean", "looks like a square distance matrix"),
        (np.exp(-cdist(X, X)), "precomputed", "similarities"),
        (np.tril(cdist(X, X)), "precomputed", "lower triangle"),
    ],
)
def test_a_matrix_that_is_not_what_it_is_given_as_is_named(matrix, metric, message):
    with pytest.raises(ValueError, match=message):
        leiju.linkage(matrix, "average", metric)


def test_choose_k_compares_categories_by_agreement():
    codes = np.random.default_rng(0).integers(5, size=(3, 8)).repeat(20, axis=0)
    codes[::4, 0] = 90
    for table in (codes, codes.astype(str)):
        choice = leiju.choose_k(table, leiju.KModes(), ks=[2, 3], random_state=0)
        assert choice.silhouettes[1] == pytest.approx(silhouette_score(codes, np.arange(60) // 20, metric="hamming"))
