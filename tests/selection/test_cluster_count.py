import numpy as np
import pandas as pd
import pytest
from naive import distances as naive
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture

from leiju import KMeans, choose_k

X, _ = make_blobs(400, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)


@pytest.mark.parametrize("form", [np.array, list, pd.DataFrame, sparse.csr_array, np.float32, lambda X: X + 1.7e9])
def test_it_finds_the_number_of_blobs(form):
    choice = choose_k(form(X), random_state=0)
    assert (choice.k, choice.estimator.n_clusters, choice.sample) == (4, 4, None)
    assert_array_equal(choice.ks, range(2, 21))


def test_it_finds_the_five_segments_of_the_mall(shared):
    frame = pd.read_csv(shared / "customers" / "Mall_Customers.csv")[["Annual_Income", "Spending_Score"]]
    assert choose_k(frame, random_state=0).k == 5


@pytest.mark.parametrize(
    "estimator", [AgglomerativeClustering(), AgglomerativeClustering(metric="l1", linkage="average")]
)
def test_the_curves_are_those_of_separate_fits(estimator):
    choice = choose_k(X, estimator, ks=[6, 1, 3, 3])
    assert_array_equal(choice.ks, [1, 3, 6])
    assert not hasattr(estimator, "labels_")
    for k, silhouette, sse in zip(choice.ks, choice.silhouettes, choice.sses, strict=True):
        labels = estimator.set_params(n_clusters=k).fit_predict(X)
        assert_allclose(silhouette, silhouette_score(X, labels, metric=estimator.metric) if k > 1 else np.nan)
        assert_allclose(sse, sum(X[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(k)))


def test_it_varies_the_components_of_a_mixture():
    assert choose_k(X, GaussianMixture(), ks=range(2, 7), random_state=0).k == 4


def test_a_sample_is_stated_and_is_all_that_is_used():
    choice = choose_k(X, sample_size=100, ks=range(2, 7), random_state=0)
    assert len(set(choice.sample)) == 100
    assert_allclose(choice.silhouettes.max(), silhouette_score(X[choice.sample], choice.estimator.labels_))


def test_a_given_matrix_is_sampled_on_both_sides():
    estimator = AgglomerativeClustering(metric="precomputed", linkage="average")
    assert choose_k(naive.euclidean(X, X), estimator, sample_size=100, ks=range(2, 7), random_state=0).k == 4


def test_noise_is_left_out_and_its_share_stated():
    class Trimming(AgglomerativeClustering):
        def fit_predict(self, X):
            return np.where(np.arange(len(X)) < 40, -1, super().fit_predict(X))

    choice = choose_k(X, Trimming(), ks=[4])
    assert_allclose(choice.noise_shares, [0.1])
    assert_allclose(choice.silhouettes, silhouette_score(X[40:], choice.estimator.labels_[40:]))


def test_rows_of_weight_zero_are_absent():
    assert choose_k(X, sample_weight=(X.min(axis=1) < 4.5) * 2, random_state=0).k == 3


def test_default_candidates_stop_at_the_number_of_distinct_rows():
    choice = choose_k(X[:3].repeat(50, axis=0), random_state=0)
    assert (choice.ks.tolist(), choice.k) == ([2, 3], 3)


def test_one_seed_gives_one_answer_at_any_thread_count_and_spares_the_global_generator(monkeypatch):
    noise, before = np.random.default_rng(0).random((4000, 3)), np.random.get_state()[1:3]
    expected = choose_k(noise, ks=range(2, 8), sample_size=3000, random_state=1)
    choose_k(X, GaussianMixture(), ks=[2])
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert_equal(choose_k(noise, ks=range(2, 8), sample_size=3000, random_state=1)[:4], expected[:4])
    assert_equal(np.random.get_state()[1:3], before)


def test_progress_counts_up_to_its_total():
    calls = []
    choose_k(X, KMeans(), ks=[2, 3], progress=lambda *call: calls.append(call))
    assert calls == [(1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (X, {"ks": []}, "ks must list"),
        (X, {"ks": 5}, "ks must list"),
        (X, {"ks": [2, 401]}, "from 1 to 400"),
        (X, {"ks": [1]}, "gave a silhouette"),
        (X, {"sample_size": 1}, "sample_size"),
        (X, {"estimator": DBSCAN()}, "n_clusters"),
        (X, {"estimator": range(2, 9)}, "ks="),
        (X[:2], {}, "three rows"),
        (X * 0, {}, "not all alike"),
        (X * np.nan, {}, "NaN"),
    ],
)
def test_misuse_names_its_cause(rows, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        choose_k(rows, **settings)
