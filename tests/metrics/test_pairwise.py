import pickle
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from naive import distances as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics as peer

from leiju.backends.pairs import distance_matrix
from leiju.metrics import pairwise_distances
from leiju.metrics.spaces import METRICS, Space

BOOLEAN = ("jaccard", "dice", "sokalsneath", "rogerstanimoto", "russellrao", "yule")
WEIGHTS = np.array([0.5, 0, 2, 1, 3])


def rows(count, columns=5, seed=0):
    return np.random.default_rng(seed).normal(size=(count, columns))


def rows_for(metric, count, seed):
    if metric in BOOLEAN:
        return rows(count, 70, seed) > 0.3
    X = rows(count, seed=seed)
    if metric == "nan_euclidean":
        X[:, 1:][X[:, 1:] > 1] = np.nan
    return np.tanh(X[:, :2]) * [1.5, 3.1] if metric == "haversine" else X.round() + 0.5 if metric == "hamming" else X


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        *((name, {}) for name in sorted(METRICS - {"precomputed", "gower", "infinity", "p", "matching"})),
        *(("minkowski", {"p": p}) for p in (0.5, 1.5, 2.7, 3, 20, np.inf)),
        ("minkowski", {"p": 3, "w": WEIGHTS}),
        ("hamming", {"w": WEIGHTS}),
        ("euclidean", {"squared": True}),
        ("seuclidean", {"V": WEIGHTS + 1}),
        ("mahalanobis", {"VI": np.eye(5) + 0.3}),
    ],
)
def test_every_metric_agrees_with_scikit_learn(metric, params):
    X, Y = rows_for(metric, 71, 0), rows_for(metric, 37, 1)
    Y = None if metric in ("seuclidean", "mahalanobis") and not params else Y
    assert_allclose(pairwise_distances(X, Y, metric, **params), peer.pairwise_distances(X, Y, metric, **params), 1e-11)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_float32_rows_give_the_type_that_scikit_learn_gives(metric):
    X = rows(9).astype(np.float32)
    for Y in None, X[:3], rows(3):
        assert pairwise_distances(X, Y, metric).dtype == peer.pairwise_distances(X, Y, metric).dtype


def test_a_large_matrix_is_symmetric_and_equal_to_the_two_sided_one():
    X = rows(1501, 9)
    found = pairwise_distances(X)
    assert_array_equal(found, found.T)
    assert_array_equal(found, pairwise_distances(X, X.copy()))
    assert_array_equal(found[:700], pairwise_distances(X[:700], X))
    assert_allclose(found, naive.euclidean(X, X), 1e-14)


@pytest.mark.parametrize(("metric", "params"), [("euclidean", {}), ("minkowski", {"p": 3}), ("minkowski", {"p": 60})])
def test_offset_and_scale_change_nothing(metric, params):
    X = (rows(20) * 8).round()
    expected = pairwise_distances(X, metric=metric, **params)
    assert_allclose(pairwise_distances(X + 1.7e12, metric=metric, **params), expected, 1e-13)
    for scale in 1e-250, 1e-30, 1e30, 1e250:
        assert_allclose(pairwise_distances(X * scale, X * scale, metric, **params), expected * scale, 1e-12)


def test_cosine_keeps_small_angles_and_any_length():
    assert_allclose(pairwise_distances([[1e200, 0]], [[1e-200, 1e-209]], "cosine"), [[5e-19]])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_rows_of_zeros_are_alike_and_at_right_angles_to_the_rest(form):
    found = pairwise_distances(form([[0.0, 0], [0, 0], [3, 4]]), metric="cosine")
    assert_allclose(found, [[0, 0, 1], [0, 0, 1], [1, 1, 0]])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_sparse_rows_give_the_dense_answer_even_beside_a_huge_column(metric):
    X = rows(90, 40) * (rows(90, 40, 1) > 1)
    X[::2, 3], X[7] = 0 if metric == "cosine" else 1.7e9, 0
    expected, stored = pairwise_distances(X, X[:50], metric), sparse.csr_matrix(X)
    for left, right in (stored, stored[:50]), (stored.tocoo(), X[:50]), (X, stored[:50].tocsc()):
        assert_allclose(pairwise_distances(left, right, metric), expected, 1e-12, 1e-30)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_sparse_distances_round_alike_from_either_row(metric):
    X = sparse.csr_array(rows(90, 40) * (rows(90, 40, 1) > 0))
    assert_array_equal(pairwise_distances(X[:40], X[40:], metric), pairwise_distances(X[40:], X[:40], metric).T)


def test_haversine_is_exact_from_a_metre_to_the_antipode():
    angles = np.array([1.6e-7, 0.01, 1, 1.05, 2, 3, np.pi])
    assert_allclose(pairwise_distances([[0, 0]], np.c_[0 * angles, angles], "haversine")[0], angles, 1e-14)


def mixed_table():
    random = np.random.default_rng(0)
    table = [[random.normal() + 1e9, str(random.integers(3)), int(random.integers(4))] for _ in range(50)]
    return [[None if random.random() < 0.3 else cell for cell in row] for row in table] + [[None] * 3] * 2


@pytest.mark.parametrize(
    "form", [list, pd.DataFrame, lambda x: pd.DataFrame(x).convert_dtypes(), lambda x: pl.DataFrame(x, orient="row")]
)
def test_gower_reads_numbers_categories_and_gaps(form):
    table = mixed_table()
    found = pairwise_distances(form(table), metric="gower", categorical=[2], w=[1, 2, 3])
    assert_allclose(found, naive.gower(table, {1, 2}, [1, 2, 3]), atol=1e-12)


def test_gower_takes_text_beside_numbers_as_categories_and_dates_as_numbers():
    dates = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-05", None])
    frame = pd.DataFrame({"mixed": ["x", 1, 1, "1"], "when": dates, "same": 7})
    assert_allclose(pairwise_distances(frame[1:2], frame, "gower"), [[1.25 / 3, 0, 0.75 / 3, 1 / 2]])


def test_a_pickled_space_reads_new_rows_by_what_it_learnt():
    space = pickle.loads(pickle.dumps(Space([[0, "a"], [10, "b"]], "gower")))
    assert_allclose(distance_matrix(space.against([[5, "b"], [90, "new"]])), [[0.75, 1], [0.25, 1]])


def test_a_callable_gets_x_then_y_once_a_pair_on_the_calling_thread():
    X, Y, threads = rows(45), rows(35, seed=1), []

    def lopsided(x, y, factor):
        threads.append(threading.get_ident())
        return abs(x - factor * y).sum()

    assert_allclose(pairwise_distances(X, Y, lopsided, factor=2), abs(X[:, None] - 2 * Y).sum(axis=2))
    assert threads == [threading.get_ident()] * 45 * 35


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_what_a_callable_raises_reaches_the_caller(error):
    def broken(x, y):
        raise error("mine")

    with pytest.raises(error, match="mine"):
        pairwise_distances(rows(3), metric=broken)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "seuclidean", "gower"])
def test_the_input_is_left_alone(metric):
    X = rows(9)
    pairwise_distances(X, metric=metric)
    assert_array_equal(X, rows(9))
    assert X.flags.writeable


@pytest.mark.parametrize(
    ("X", "Y", "metric", "params", "message"),
    [
        ([[0, np.nan]], None, "euclidean", {}, "NaN, first at row 0, column 1"),
        ([[0], [np.inf]], [[0]], "cosine", {}, "infinity, first at row 1"),
        ([[0], [np.inf]], None, "gower", {}, "infinity, first at row 1"),
        ([[0, 1]], [[0]], "euclidean", {}, "expected 1 columns"),
        ([[0]], None, "euclid", {}, "Unknown metric 'euclid'"),
        ([[0]], None, "cosine", {"p": 3}, "no parameter 'p'"),
        ([[0]], None, "minkowski", {"p": 0}, "greater than 0"),
        ([[0]], None, "minkowski", {"w": [-1]}, "not negative"),
        ([[40, 116]], None, "haversine", {}, "degrees"),
        ([[100, 60]], None, "haversine", {}, "degrees.*longitude seems to come first"),
        (np.radians([[100, 60]]), None, "haversine", {}, "longitude seems to come first"),
        ([[0, 1, 2]], None, "haversine", {}, "two columns"),
        ([[0, -1], [-1, 0]], None, "precomputed", {}, "Negative"),
        ([[0, 1]], None, "precomputed", {}, "as many columns"),
        ([[1, 0], [1, 2]], None, "seuclidean", {}, "Column 0 has no variance"),
        ([[1, 0], [1, 2]], None, "mahalanobis", {}, "inverted"),
        ([[1e200]], None, "sqeuclidean", {}, "overflow"),
        ([[0]], None, "gower", {"categorical": ["age"]}, "'age' is not one of"),
        ([[0]], None, lambda x, y: np.nan, {}, "returned NaN"),
        (sparse.eye(2), None, "hamming", {}, "needs dense rows"),
    ],
)
def test_misuse_names_its_cause(X, Y, metric, params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pairwise_distances(X, Y, metric, **params)
