import numpy as np
import pandas as pd
import pytest
from naive import distances as naive
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from scipy.stats import norm
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score, silhouette_score
from sklearn.mixture import GaussianMixture

import leiju
from leiju import KMeans, choose_k
from leiju.selection.criteria import CRITERIA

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
        (X, {"criteria": ["best"]}, "criteria must list"),
        (X, {"penalty": -1}, "penalty must be"),
        (X, {"penalty": 1, "criteria": ["gap"]}, "must include"),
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


def test_the_criteria_are_the_textbooks_and_agree_on_plain_blobs():
    choice = choose_k(X, ks=range(2, 9), penalty=500, random_state=0)
    labels = choice.estimator.labels_
    assert choice.votes == dict.fromkeys(CRITERIA, 4) and not choice.at_edge
    row = pd.DataFrame(choice.table).set_index("k").loc[4]
    assert_allclose(row["calinski_harabasz"], calinski_harabasz_score(X, labels))
    assert_allclose(row["davies_bouldin"], davies_bouldin_score(X, labels))
    assert_allclose(row["penalty"], choice.estimator.inertia_ + 4 * 500)
    spread = (choice.estimator.inertia_ / (2 * (400 - 4))) ** 0.5
    likelihood = norm.logpdf(X, choice.estimator.cluster_centers_[labels], spread).sum() + 400 * np.log(1 / 4)
    assert_allclose(row["bic"], -2 * likelihood + 12 * np.log(400), rtol=1e-4)
    assert "k=4, by 7 of 7 votes" in repr(choice)


@pytest.mark.parametrize("columns", [1, 3, 10])
def test_uniform_noise_has_no_knee_and_no_gap(columns):
    choice = choose_k(np.random.default_rng(0).random((1000, columns)), ks=range(2, 9), random_state=0)
    assert (choice.votes["elbow"], choice.votes["gap"]) == (None, 1)
    assert "no knee" in repr(choice) and "One cluster does better" in repr(choice)


def test_the_default_range_widens_but_a_given_one_only_says_so():
    rows, _ = make_blobs(900, centers=9 * np.transpose(divmod(np.arange(30), 6)), random_state=0)
    wide, narrow = (choose_k(rows, ks=ks, random_state=0) for ks in (None, range(2, 21)))
    assert (wide.k, wide.at_edge, narrow.ks[-1], narrow.at_edge) == (30, False, 20, True)


def test_a_tree_is_grown_once_and_again_only_for_the_result(monkeypatch):
    calls, fit = [], leiju.AgglomerativeClustering.fit
    monkeypatch.setattr(leiju.AgglomerativeClustering, "fit", lambda self, X: (calls.append(1), fit(self, X))[1])
    choice = choose_k(X, leiju.AgglomerativeClustering(), criteria=["silhouette", "elbow"])
    assert (choice.k, choice.estimator.n_clusters_, len(calls)) == (4, 4, 2)


def test_a_mixture_is_rated_by_its_own_bic():
    choice = choose_k(X, leiju.GaussianMixture(), ks=[3, 4, 5], criteria=["bic"], random_state=0)
    assert choice.k == 4 and choice.scores["bic"][1] == choice.estimator.bic(X)


def test_other_metrics_keep_the_criteria_that_need_no_means():
    estimator = leiju.KMedoids(metric="manhattan")
    assert list(choose_k(X, estimator, ks=[3, 4, 5], random_state=0).votes) == ["silhouette", "elbow", "penalty"]
    with pytest.raises(ValueError, match="'gap' does not suit"):
        choose_k(X, estimator, ks=[3], criteria=["gap"])


def test_whole_weights_give_the_curves_of_repeated_rows():
    weights, settings = np.arange(400) % 3, {"ks": [4], "random_state": 0}
    weighted, repeated = choose_k(X, sample_weight=weights, **settings), choose_k(X.repeat(weights, 0), **settings)
    for name in set(CRITERIA) - {"gap"}:
        assert_allclose(weighted.scores[name], repeated.scores[name])
