import numpy as np
import pytest
from naive.trees import groups
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from leiju import AgglomerativeClustering, linkage, plot
from leiju.hierarchy import cophenetic_correlation, cut_tree, merge_frame
from leiju.plot.figures import colour


def test_inversions_do_not_change_the_number_of_clusters():
    table = linkage(np.random.default_rng(0).random((40, 8)), "centroid")
    assert not hierarchy.is_monotonic(table)
    assert [len(set(cut_tree(table, k))) for k in range(1, 41)] == list(range(1, 41))
    for height in table[:, 2] + 1e-9:
        assert adjusted_rand_score(cut_tree(table, height=height), hierarchy.fcluster(table, height, "distance")) == 1


def test_a_chain_of_100_000_merges_needs_no_recursion():
    X = np.arange(100_001.0)[:, None] ** 2
    model = AgglomerativeClustering(3, linkage="single").fit(X)
    np.testing.assert_array_equal(model.linkage_matrix_[:, 3], np.arange(2, 100_002))
    assert sorted(np.bincount(model.labels_)) == [1, 1, 99_999]
    assert merge_frame(model)["size"].iloc[-1] == len(X)
    assert "(99,942)" in plot.dendrogram(model).layout.xaxis.ticktext


@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
def test_the_cophenetic_correlation_is_scipys(method):
    X = groups(333, 5)
    table = linkage(X, method)
    expected = pytest.approx(hierarchy.cophenet(table, pdist(X))[0], rel=1e-12)
    assert cophenetic_correlation(table, X) == expected
    assert cophenetic_correlation(table * [1, 1, 1e200, 1], X * 1e200) == expected
    assert cophenetic_correlation(table, pdist(X)) == expected
    assert cophenetic_correlation(table, pdist(X) + 1e4) == pytest.approx(expected.expected, rel=1e-10)


def test_equal_distances_have_no_correlation():
    assert np.isnan(cophenetic_correlation(linkage(np.eye(5)), np.eye(5)))


@pytest.mark.parametrize("backend", ["pandas", "polars"])
def test_the_frame_names_what_merges(backend):
    frame = merge_frame(linkage([[0], [1], [5]]), backend=backend)
    assert [list(frame[name]) for name in ("left", "right", "clusters")] == [
        ["row 0", "row 2"],
        ["row 1", "step 1"],
        [2, 1],
    ]


def test_the_dendrogram_has_scipys_shape():
    table = linkage(groups(25, 2), "average")
    figure, expected = plot.dendrogram(table), hierarchy.dendrogram(table, no_plot=True)
    assert list(figure.layout.xaxis.ticktext) == expected["ivl"]
    bars = sorted(((x[1] + x[2]) / 20 - 0.5, y[1]) for x, y in zip(expected["icoord"], expected["dcoord"], strict=True))
    np.testing.assert_allclose(sorted(zip(figure.data[-1].x, figure.data[-1].y, strict=True)), bars)
    assert not figure.layout.shapes


def test_the_dendrogram_folds_branches_and_colours_them_by_label():
    model = AgglomerativeClustering(4).fit(groups(3000, 2))
    figure = plot.dendrogram(model, leaves=20)
    sizes = np.array([int(text.strip("()").replace(",", "")) for text in figure.layout.xaxis.ticktext])
    assert len(sizes) == 20
    assert model.distances_[-4] < figure.layout.shapes[0].y0 < model.distances_[-3]
    for label, size in enumerate(np.bincount(model.labels_)):
        trace = next(trace for trace in figure.data if trace.line.color == colour(label))
        assert sizes[[int(x) for x, y in zip(trace.x, trace.y, strict=True) if y == 0]].sum() == size


def test_names_cannot_carry_tags():
    assert "&lt;b&gt;" in plot.dendrogram(linkage([[0], [1]]), ["<b>", "c"]).layout.xaxis.ticktext


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda table: cut_tree(table), "exactly one"),
        (lambda table: cut_tree(table, 0), "from 1"),
        (lambda table: cut_tree(table, height=np.nan), "not negative"),
        (lambda table: cut_tree(table[:, :3], 2), "four columns"),
        (lambda table: cut_tree(table[::-1], 2), "merged once"),
        (lambda table: cut_tree(table * [1, 1, 1, 2], 2), "count"),
        (lambda table: cut_tree(table * [1, 1, -1, 1], 2), "heights"),
        (lambda table: merge_frame(table, ["a"]), "9 leaves"),
        (lambda table: merge_frame(AgglomerativeClustering()), "fit"),
        (lambda table: cophenetic_correlation(table, groups(8, 2)), "9 leaves"),
        (lambda table: plot.dendrogram(table, leaves=1), "from 2"),
    ],
)
def test_misuse_gets_a_message(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(linkage(groups(9, 2)))
