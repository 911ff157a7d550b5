import tracemalloc

import numpy as np
import pandas as pd
import pytest
from naive.trees import assert_closest_pairs_merge, genie, groups, leaves_of
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.pairwise import haversine_distances

from leiju import linkage
from leiju.backends import room
from leiju.hierarchy import agglomeration, vectors

PLAIN = ["single", "complete", "average", "weighted"]
METHODS = [*PLAIN, "ward", "centroid", "median"]
every_method = pytest.mark.parametrize("method", METHODS)


def assert_same_tree(ours, theirs):
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-9)


@pytest.fixture
def large_ways(monkeypatch):
    """Send a few hundred rows the way of a million."""
    monkeypatch.setattr(agglomeration, "_FEWEST_FOR_VECTORS", 2)
    for name in ("_FEWEST_FOR_ROUNDS", "_SMALL_MATRIX"):
        monkeypatch.setattr(vectors, name, 12)
    monkeypatch.setattr(vectors, "_ENTRY_PRICE", 1e9)
    monkeypatch.setattr(vectors, "_ROUND_OVERHEAD", 1)
    monkeypatch.setattr(vectors, "_MATRIX_OVER_ROWS", 0)


@every_method
@pytest.mark.parametrize(("size", "columns"), [(2, 1), (3, 2), (37, 3), (900, 1), (2500, 2), (2000, 9), (1800, 40)])
def test_the_tree_is_scipys(method, size, columns):
    X = groups(size, columns)
    distances = pdist(X)
    expected = hierarchy.linkage(distances, method)
    assert_same_tree(linkage(X, method), expected)
    assert_same_tree(linkage(distances, method), expected)


@pytest.mark.usefixtures("large_ways")
@pytest.mark.parametrize("method", PLAIN)
@pytest.mark.parametrize("metric", ["cityblock", "cosine", "sqeuclidean", "seuclidean", "canberra", "jensenshannon"])
def test_other_metrics(method, metric):
    X = np.abs(groups(300, 4))
    assert_same_tree(linkage(X, method, metric), hierarchy.linkage(X, method, metric))


@pytest.mark.usefixtures("large_ways")
@pytest.mark.parametrize("method", PLAIN)
def test_places_on_the_globe(method):
    X = np.random.default_rng(0).uniform(-1, 1, (300, 2)) * [1.5, 3.1]
    assert_same_tree(linkage(X, method, "haversine"), hierarchy.linkage(squareform(haversine_distances(X)), method))


@pytest.mark.parametrize("method", ["centroid", "median", "ward"])
def test_float32_cannot_tell_these_rows_apart_but_the_tree_does(method):
    X = groups(900, 12) * 1e-3 + np.arange(900)[:, None] % 2 * 1e5
    np.testing.assert_array_equal(linkage(X, method)[:, :2], hierarchy.linkage(X, method)[:, :2])


@pytest.mark.parametrize("method", ["single", "average", "ward"])
def test_every_form_of_input_gives_one_tree(method):
    X = groups(450, 6).clip(-1).astype(np.float32) + 1
    X[:, 0] = np.random.default_rng(0).random(len(X))
    expected = hierarchy.linkage(X, method)
    for rows in (X, X.tolist(), pd.DataFrame(X), sparse.csr_array(X), np.asfortranarray(X)):
        assert_same_tree(linkage(rows, method), expected)
    assert_same_tree(linkage(squareform(pdist(X)), method, "precomputed"), expected)


def test_a_python_metric():
    X = groups(60, 3)
    assert_same_tree(linkage(X, "average", lambda a, b: abs(a - b).sum()), hierarchy.linkage(X, "average", "cityblock"))


TIED = {
    "grid": np.indices((15, 16)).reshape(2, -1).T,
    "line": np.arange(200)[:, None],
    "copies": np.random.default_rng(0).integers(0, 5, (300, 3)),
    "simplex": np.eye(70, 71),
    "one row": np.ones((40, 2)),
    "chain": 1.05 ** np.arange(250)[:, None],
}


@pytest.mark.usefixtures("large_ways")
@every_method
@pytest.mark.parametrize("name", TIED)
def test_with_ties_every_merge_is_of_a_closest_pair(method, name):
    distances = pdist(TIED[name])
    for source in (TIED[name], distances):
        assert_closest_pairs_merge(linkage(source, method), squareform(distances), method)


@every_method
def test_of_tied_pairs_in_a_small_table_the_first_merges(method):
    assert linkage([[0], [1], [2], [9], [10]], method)[0, :2].tolist() == [0, 1]


@every_method
@pytest.mark.parametrize(("unit", "offset"), [(1, 1.7e9), (2.0**-600, 0), (2.0**600, 0)])
@pytest.mark.parametrize("size", [50, 1700])
def test_offset_and_scale_cost_no_precision(method, unit, offset, size):
    X = groups(size, 3) + offset
    expected = hierarchy.linkage(X - offset, method) * [1, 1, unit, 1]
    assert_same_tree(linkage(X * unit, method), expected)
    assert_same_tree(linkage(pdist(X) * unit, method), expected)


@pytest.mark.parametrize("method", [*METHODS, "genie"])
def test_memory_is_linear_and_threads_change_no_byte(method, monkeypatch):
    X = groups(20_000, 2).round(2)
    together = linkage(X, method)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    tracemalloc.start()
    try:
        assert linkage(X, method).tobytes() == together.tobytes()
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


def test_a_matrix_that_cannot_fit_is_refused_with_its_size_and_a_way_out(monkeypatch):
    monkeypatch.setattr(room, "available_bytes", lambda: 10**9)
    with pytest.raises(MemoryError, match=r"40\.0 GB .* 100,000 .* 'single'"):
        linkage(groups(100_000, 2), "average", "canberra")


def test_rows_whose_early_merges_would_stall_are_refused_before_any_is_made(monkeypatch):
    monkeypatch.setattr(room, "available_bytes", lambda: 10**8)
    sizes, search = [], vectors._Agglomeration.search
    monkeypatch.setattr(vectors._Agglomeration, "search", lambda *a: sizes.append(a[0].count) or search(*a))
    with pytest.raises(MemoryError, match=r"about [\d.]+ GB .* 'single'"):
        linkage(np.random.default_rng(0).standard_t(3, (60_000, 60)), "average")
    assert max(sizes) <= 2000


@pytest.mark.parametrize("method", ["average", "complete"])
def test_rows_that_merge_early_need_no_room_for_all_their_distances(monkeypatch, method):
    X = groups(5000, 6)
    expected = hierarchy.linkage(X, method)
    monkeypatch.setattr(room, "fits", lambda size: size < 10**7)
    assert_same_tree(linkage(X, method), expected)


@pytest.mark.parametrize("size", [40, 300])
def test_genie_follows_its_definition(size):
    X = groups(size, 2)
    table = linkage(X, "genie")
    assert [set(rows) for rows in leaves_of(table)[size:]] == genie(squareform(pdist(X)), 0.3)
    assert hierarchy.is_monotonic(table)


def test_optimal_ordering_is_scipys():
    X = groups(40, 3)
    assert_same_tree(linkage(X, "ward", optimal_ordering=True), hierarchy.linkage(X, "ward", optimal_ordering=True))


@every_method
def test_given_distances_stay_untouched(method):
    distances = pdist(groups(30, 2))
    before = distances.copy()
    linkage(distances, method)
    np.testing.assert_array_equal(distances, before)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((squareform(pdist(groups(5, 2))),), "square distance matrix"),
        (([1, 2],), r"n\(n - 1\)/2"),
        (([],), r"n\(n - 1\)/2"),
        (([1, np.nan, 2],), "finite"),
        (([1, -1, 2],), "negative"),
        (([[1, 2]],), "two rows"),
        (([[1, np.inf], [0, 0]],), "infinity"),
        ((np.zeros((2, 2, 2)),), "dim"),
        ((groups(5, 2), "nearest"), "Invalid method"),
        ((groups(5, 2), "ward", "cityblock"), "Euclidean"),
        ((groups(5, 2), "median", "cb"), "Euclidean"),
        ((groups(5, 2), "single", "nonsense"), "Unknown"),
        (([[1, np.nan], [np.nan, 1], [2, np.nan]], "average", "nan_euclidean"), "gaps"),
        (([[1, np.nan], [np.nan, 1], [2, 2]], "complete", "nan_euclidean"), "gaps"),
        (([[1, np.nan], [np.nan, 1], [2, np.nan]], "genie", "nan_euclidean"), "gaps"),
    ],
)
def test_misuse_gets_a_message(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        linkage(*arguments)
