import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import neighbors as peer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import KNeighborsClassifier
from leiju.metrics import pairwise_distances

RANDOM = np.random.default_rng(0)
X, QUERIES, Y = RANDOM.normal(size=(400, 3)), RANDOM.normal(size=(90, 3)), RANDOM.choice(list("abcd"), 400)


@parametrize_with_checks([KNeighborsClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_neighbors": 4, "p": 1},
        {"weights": "distance", "metric": "cosine"},
        {"weights": lambda distances: np.exp(-distances), "p": 3},
        {"metric": "mahalanobis", "metric_params": {"VI": np.eye(3) + 1}, "algorithm": "brute"},
    ],
)
def test_it_agrees_with_scikit_learn(settings):
    ours, theirs = KNeighborsClassifier(**settings).fit(X, Y), peer.KNeighborsClassifier(**settings).fit(X, Y)
    assert (ours.effective_metric_, ours.n_samples_fit_) == (theirs.effective_metric_, theirs.n_samples_fit_)
    for queries in QUERIES, None:
        assert_array_equal(ours.predict(queries), theirs.predict(queries))
        assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries), atol=1e-9)
        assert_allclose(ours.kneighbors(queries, 7), theirs.kneighbors(queries, 7), atol=1e-12)
        graphs = (model.kneighbors_graph(queries, mode="distance").toarray() for model in (ours, theirs))
        assert_allclose(*graphs, atol=1e-12)
    assert ours.score(None, Y) == theirs.score(None, Y)


def test_several_outputs_are_predicted_together():
    targets = np.c_[np.arange(400) % 3, np.arange(400) % 2 + 7]
    ours, theirs = KNeighborsClassifier().fit(X, targets), peer.KNeighborsClassifier().fit(X, targets)
    assert_array_equal(ours.predict(QUERIES), theirs.predict(QUERIES))
    assert_allclose(np.hstack(ours.predict_proba(QUERIES)), np.hstack(theirs.predict_proba(QUERIES)))


def test_every_form_of_the_same_distances_gives_the_same_classes():
    plain = KNeighborsClassifier().fit(X, Y)
    matrices = pairwise_distances(X), pairwise_distances(QUERIES, X)
    graphs = plain.kneighbors_graph(X, 8, "distance"), plain.kneighbors_graph(QUERIES, 8, "distance")
    forms = [("precomputed", train, test) for train in (matrices[0], graphs[0]) for test in (matrices[1], graphs[1])]
    forms += [("l2", sparse.csr_array(X), sparse.csr_array(QUERIES))]
    for metric, train, test in forms:
        model = KNeighborsClassifier(metric=metric).fit(train, Y)
        assert_array_equal(model.predict(test), plain.predict(QUERIES))
        assert_array_equal(model.predict(None), plain.predict(None))
    by_callable = KNeighborsClassifier(metric=lambda a, b: np.linalg.norm(a - b)).fit(X, Y)
    assert_array_equal(by_callable.predict(QUERIES[:9]), plain.predict(QUERIES[:9]))
    scores = cross_val_score(KNeighborsClassifier(metric="precomputed"), matrices[0], Y)
    assert_array_equal(scores, cross_val_score(plain, X, Y))


def test_a_frame_with_categories_and_gaps_is_classified_by_gower():
    frame = pd.DataFrame({"age": [20, 22, None, 70, 75], "town": ["a", "a", "b", "b", None]})
    model = KNeighborsClassifier(1, metric="gower").fit(frame, [0, 0, 1, 1, 1])
    assert model.predict(pd.DataFrame({"age": [21, 74], "town": ["a", "new"]})).tolist() == [0, 1]


@pytest.mark.parametrize("votes", ["uniform", "distance"])
def test_whole_weights_are_repeated_rows(votes):
    weights = np.random.default_rng(1).integers(4, size=400)
    weighted = KNeighborsClassifier(weights=votes).fit(X, Y, weights)
    repeated = peer.KNeighborsClassifier(weights=votes).fit(X.repeat(weights, axis=0), Y.repeat(weights))
    assert_allclose(weighted.predict_proba(QUERIES), repeated.predict_proba(QUERIES), atol=1e-12)
    assert weights[weighted.kneighbors(return_distance=False)].all()


def test_equal_weights_below_one_change_nothing():
    light, plain = KNeighborsClassifier().fit(X, Y, np.full(400, 1 / 400)), KNeighborsClassifier().fit(X, Y)
    assert_allclose(light.predict_proba(QUERIES), plain.predict_proba(QUERIES))


def test_rows_at_distance_zero_outvote_all_others():
    model = KNeighborsClassifier(4, weights="distance").fit([[0], [0], [1e-9], [1e-9]], [0, 1, 2, 2])
    assert_array_equal(model.predict_proba([[0]]), [[0.5, 0.5, 0]])


def test_no_row_is_its_own_neighbour_even_among_copies():
    numbers = KNeighborsClassifier(2).fit(np.ones((6, 1)), [0] * 6).kneighbors(return_distance=False)
    assert numbers.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1], [0, 1]]


@pytest.mark.parametrize("change", [lambda X: X + 1.7e9, lambda X: X * 1e-200, lambda X: X * 1e200])
def test_offset_and_scale_change_nothing(change):
    model = KNeighborsClassifier(weights="distance")
    assert_array_equal(model.fit(change(X), Y).predict(change(QUERIES)), model.fit(X, Y).predict(QUERIES))


@pytest.mark.parametrize("columns", [3, 30])
def test_a_pickled_model_answers_from_several_threads_at_once(columns):
    rows = np.random.default_rng(0).normal(size=(3000, columns))
    model = KNeighborsClassifier().fit(rows, np.arange(3000) % 7)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(pickle.loads(pickle.dumps(model)).predict, [rows] * 3))
    assert_array_equal(answers, [model.predict(rows)] * 3)


@pytest.mark.parametrize(
    ("settings", "queries", "message"),
    [
        ({"n_neighbors": 401}, QUERIES, "n_neighbors = 401 and n_samples_fit = 400"),
        ({"n_neighbors": 400}, None, "not counting the row itself"),
        ({"n_neighbors": 0}, QUERIES, "n_neighbors"),
        ({"metric": "euclid"}, QUERIES, "metric"),
        ({"weights": np.zeros_like}, QUERIES, "row 0 got a vote of zero"),
        ({"weights": np.sum}, QUERIES, "for each distance"),
        ({}, QUERIES[:, :2], "expecting 3 features"),
        ({}, QUERIES * np.nan, "NaN"),
        ({}, QUERIES * 1e200, "overflow"),
        ({"metric": "nan_euclidean"}, QUERIES * np.nan, "too many gaps"),
    ],
)
def test_misuse_names_its_cause(settings, queries, message):
    with pytest.raises(ValueError, match=message):
        KNeighborsClassifier(**settings).fit(X, Y).predict(queries)


def test_searching_needs_a_fit():
    with pytest.raises(NotFittedError):
        KNeighborsClassifier().kneighbors(X)
