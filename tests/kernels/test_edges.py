"""Every family at sizes on both sides of each tile's edge. `make test-narrow` runs this with every access checked."""

import numpy as np
import pytest
from hmmlearn import hmm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from scipy.special import logsumexp
from sklearn import decomposition, metrics, mixture

import leiju

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def around(*edges):
    return [edge + step for edge in edges for step in (-1, 0, 1)]


# Vectors hold 2 to 64 values, and tiles, leaves and blocks are multiples of them. One axis goes through its edges
# while the other two take odd sizes in turn.
ROWS = [3, *around(5, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 384, 500, 512, 640, 1024)]
WIDTHS = [*around(2, 5, 8, 12, 16, 24, 32, 64), 127, 128, 129]
SHAPES = [
    *((rows, (2, 3, 5, 9, 17)[i % 5], min((2, 3, 9)[i // 3 % 3], rows - 1)) for i, rows in enumerate(ROWS)),
    *(((141, 531)[i % 2], columns, (2, 3, 9)[i % 3]) for i, columns in enumerate(WIDTHS)),
    *(((141, 531)[i % 2], (2, 5, 17)[i % 3], k) for i, k in enumerate(WIDTHS[1:])),
]
FEWER = SHAPES[7::4]


def cases(shapes=SHAPES):
    """Rows in k loose groups."""
    for rows, columns, k in shapes:
        rng = np.random.default_rng([rows, columns, k])
        yield rng.normal(size=(rows, columns)) + 2 * rng.normal(size=(k, columns))[np.arange(rows) % k], k


def assert_nearest(model, X, metric="sqeuclidean"):
    distances = cdist(X, model.cluster_centers_, metric)
    assert_allclose(distances[np.arange(len(X)), model.labels_], distances.min(1), atol=1e-9, err_msg=str(X.shape))
    assert model.inertia_ == pytest.approx(distances.min(1).sum(), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", [leiju.KMeans, leiju.MiniBatchKMeans])
def test_means(kind, form):
    large = [(rows, columns, k) for rows in around(8192) for columns, k in ((3, 9), (4, 17), (15, 33), (33, 65))]
    for X, k in cases(SHAPES + large * (form is np.asarray)):
        model = kind(k, max_iter=4, random_state=0).fit(form(X))
        assert_nearest(model, X)
        assert_array_equal(model.predict(form(X)), model.labels_)


def test_bisecting_and_divisive_trees():
    for X, k in cases():
        for model in leiju.BisectingKMeans(k, random_state=0), leiju.DivisiveClustering(k, method="bisecting"):
            assert len(set(model.fit_predict(X))) == k
            assert_array_equal(model.predict(X), model.labels_)
        assert leiju.DivisiveClustering(k).fit(X).distances_[-1] == pytest.approx(pdist(X).max())


def test_medoids():
    for X, k in cases():
        assert_nearest(leiju.KMedoids(k, random_state=0).fit(X), X, "euclidean")


def test_fuzzy_memberships():
    for X, k in cases():
        model = leiju.FuzzyCMeans(k, m=2, max_iter=2, random_state=0).fit(X)
        nearness = 1 / np.maximum(cdist(X, model.cluster_centers_, "sqeuclidean"), 1e-200)
        assert_allclose(model.membership_, nearness / nearness.sum(1, keepdims=True), atol=1e-9)


def test_modes_and_prototypes():
    for X, k in cases():
        codes = X.round()
        model = leiju.KModes(k, max_iter=3).fit(codes)
        assert model.cost_ == (codes[:, None] != model.cluster_centers_).sum(2).min(1).sum()
        model = leiju.KPrototypes(k, max_iter=3, n_init=1, gamma=1, random_state=0)
        centres = model.fit(np.c_[X, codes], categorical=np.arange(2 * X.shape[1]) >= X.shape[1]).cluster_centers_
        means, modes = np.hsplit(centres.astype(float), 2)
        costs = cdist(X, means, "sqeuclidean") + (codes[:, None] != modes).sum(2)
        assert model.cost_ == pytest.approx(costs.min(1).sum())


@pytest.mark.parametrize("method", ["single", "complete", "average", "centroid", "ward"])
def test_linkage(method):
    for X, _ in cases():
        assert_allclose(leiju.linkage(X, method)[:, 2], hierarchy.linkage(X, method)[:, 2], atol=1e-10)


def test_distances_neighbours_and_silhouettes():
    for X, k in cases():
        distances, labels = cdist(X, X), np.arange(len(X)) % k
        assert_allclose(leiju.metrics.pairwise_distances(X, X[:k]), distances[:, :k])
        assert_allclose(leiju.KNeighborsClassifier(k).fit(X, labels).kneighbors(X)[0], np.sort(distances)[:, :k])
        expected = metrics.silhouette_samples(distances, labels, metric="precomputed")
        assert_allclose(leiju.metrics.silhouette_samples(X, labels), expected, atol=1e-10)


def test_densities():
    for X, k in cases():
        distances = cdist(X, X)
        eps = np.median(np.sort(distances)[:, k - 1]) * 1.001
        model = leiju.DBSCAN(eps, min_samples=k).fit(X)
        assert_array_equal(model.core_sample_indices_, np.flatnonzero((distances <= eps).sum(1) >= k))
        direct, given = leiju.HDBSCAN(k).fit(X), leiju.HDBSCAN(k, metric="precomputed").fit(distances)
        assert_allclose(direct.probabilities_, given.probabilities_, atol=1e-9)
        for each in model, direct, leiju.MeanShift(bandwidth=2 * eps, max_iter=3).fit(X):
            assert_array_equal(each.predict(X), each.labels_)


@pytest.mark.parametrize("kind", ["full", "diag"])
def test_mixtures(kind):
    for X, k in cases():
        ones = np.ones((k, X.shape[1]))
        start = {"weights_init": np.full(k, 1 / k), "means_init": X[:k], "reg_covar": 1, "max_iter": 1}
        start |= {"precisions_init": ones if kind == "diag" else ones[:, None] * np.eye(X.shape[1])}
        ours, theirs = (
            home.GaussianMixture(k, covariance_type=kind, init_params="random_from_data", **start).fit(X)
            for home in (leiju, mixture)
        )
        assert_allclose(ours.score_samples(X), theirs.score_samples(X), rtol=1e-8)


@pytest.mark.parametrize("name", ["GaussianHMM", "CategoricalHMM"])
def test_hidden_states(name):
    for X, k in cases():
        rng, lengths, found = np.random.default_rng(k), [len(X) // 3, len(X) - len(X) // 3], []
        parts = {"startprob_": rng.dirichlet(np.ones(k)), "transmat_": rng.dirichlet(np.ones(k), k)}
        if name == "GaussianHMM":
            parts |= {"means_": X[:k], "covars_": np.full(X[:k].shape, float(X.shape[1]))}
        else:
            X, parts["emissionprob_"] = X.argmax(1)[:, None], rng.dirichlet(np.ones(X.shape[1]), k)
        for home in leiju, hmm:
            model = getattr(home, name)(k, n_iter=1, init_params="", implementation="scaling")
            for part, values in parts.items():
                setattr(model, part, values)
            found.append([model.decode(X, lengths)[0], *model.fit(X, lengths).transmat_.flat])
        assert_allclose(*found, rtol=1e-7, atol=1e-10)


def test_hidden_states_in_logarithms():
    for X, k in cases(FEWER):
        model = leiju.CategoricalHMM(k, random_state=0)
        model.startprob_, model.transmat_ = np.full(k, 1 / k), np.eye(k)
        model.emissionprob_ = np.full((k, k), 1e-9) + (1 - k * 1e-9) * np.eye(k)
        symbols, states = model.sample(len(X))
        assert (symbols == states[0]).all()
        symbols = np.arange(len(X)) * k // len(X)  # These contradict the zeros of the transitions.
        expected = logsumexp(np.log(model.emissionprob_)[:, symbols].sum(1)) - np.log(k)
        assert model.score(symbols[:, None]) == pytest.approx(expected)


def test_topics():
    for X, k in cases([shape for shape in SHAPES if shape[0] < 200]):
        counts, settings = abs(X).round(), {"max_iter": 1, "doc_topic_prior": 0.5, "topic_word_prior": 0.5}
        ours, theirs = (
            home.LatentDirichletAllocation(k, max_doc_update_iter=2, random_state=0, **settings).fit(counts)
            for home in (leiju, decomposition)
        )
        assert_allclose(ours.components_, theirs.components_, rtol=1e-4)
        collapsed = ours.set_params(learning_method="collapsed").fit(counts)
        assert_allclose((collapsed.components_ - 0.5).sum(0), counts.sum(0), rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("rows", around(256))
def test_wide_rows_are_labelled_by_bytes_where_the_processor_has_them(rows):
    for X, k in cases([(rows, 511, 129), (rows, 257, 256), (rows, 128, 513), (rows, 129, 511)]):
        model = leiju.KMeans(k)
        model.cluster_centers_ = np.random.default_rng(0).normal(size=(k, X.shape[1]))
        assert_array_equal(model.predict(X), cdist(X, model.cluster_centers_).argmin(1))


def test_other_starts_and_directions():
    for X, k in cases([*FEWER, *((rows, 49, 33) for rows in around(8192))]):
        assert_nearest(leiju.KMeans(k, max_iter=2, random_state=0).fit(X), X)
        assert_nearest(leiju.KMeans(k, init="farthest", max_iter=2).fit(X), X)
    for X, k in cases([shape for shape in FEWER if shape[1] > 1]):
        for rows in X, sparse.csr_array(X):
            assert_nearest(leiju.KMeans(k, metric="cosine", random_state=0).fit(rows), X, "cosine")
        assert_allclose(leiju.metrics.pairwise_distances(X, metric="cosine"), cdist(X, X, "cosine"), atol=1e-12)


def test_bisecting_rows_that_are_sparse_or_outgrow_the_cache():
    for X, k in cases([*FEWER, (12_001, 129, 9)]):
        rows = X if len(X) > 2000 else sparse.csr_array(np.c_[X, np.zeros((len(X), 5000))])
        model = leiju.BisectingKMeans(k, random_state=0).fit(rows)
        assert_array_equal(model.predict(rows), model.labels_)


def test_other_ways_to_medoids():
    for X, k in cases([*FEWER, (4097, 7, 9)]):
        assert_nearest(leiju.KMedoids(k, method="alternate" if k % 2 == 0 else "fasterpam").fit(X), X, "euclidean")
    for X, k in cases(FEWER):
        model = leiju.KMedoids(k, metric="precomputed", random_state=0).fit(distances := cdist(X, X))
        assert model.inertia_ == pytest.approx(distances[model.medoid_indices_].min(0).sum())


def test_other_ways_to_a_tree_and_to_read_it():
    for X, k in cases(FEWER):
        distances, table = pdist(X), leiju.linkage(X, "ward")
        assert_allclose(leiju.linkage(distances, "ward")[:, 2], table[:, 2])
        assert_allclose(leiju.hierarchy.cophenetic_correlation(table, X), hierarchy.cophenet(table, distances)[0])
        assert len(set(leiju.hierarchy.cut_tree(table, height=table[-1, 2]))) == 2
        assert len(set(leiju.AgglomerativeClustering(k, linkage="genie").fit_predict(X))) == k
    for X, k in cases([shape for shape in FEWER if shape[0] < 200]):
        for method in "ward", "single":
            joined = leiju.AgglomerativeClustering(k, linkage=method, connectivity=np.ones((len(X), len(X)))).fit(X)
            assert_allclose(joined.distances_, hierarchy.linkage(X, method)[:, 2])


def test_spanning_trees_and_silhouettes_of_thousands_of_rows():
    for X, k in cases([(rows, 33, 17) for rows in around(3072)]):
        assert_allclose(leiju.linkage(X)[:, 2], hierarchy.linkage(X)[:, 2])
        labels = np.arange(len(X)) % k
        for metric in "euclidean", "sqeuclidean":
            expected = metrics.silhouette_score(X, labels, metric=metric)
            assert leiju.metrics.silhouette_score(X, labels, metric=metric) == pytest.approx(expected)


def test_scores_votes_and_radii():
    for X, k in cases(FEWER):
        labels = np.arange(len(X)) % k
        for name in "calinski_harabasz_score", "davies_bouldin_score":
            assert getattr(leiju.metrics, name)(X, labels) == pytest.approx(getattr(metrics, name)(X, labels), rel=1e-5)
        assert -1 <= leiju.metrics.dbcv(X, labels % 2) <= 1
        voter = leiju.KNeighborsClassifier(3).fit(X, labels)
        assert_array_equal(voter.predict(X), voter.predict_proba(X).argmax(1))
        means = np.transpose([cdist(X, X[labels == label]).mean(1) for label in range(k)])
        assert_allclose(leiju.MeanDistanceClassifier().fit(X, labels).mean_distances(X), means)
        reaches = np.sort(cdist(X, X))[:, int(0.3 * len(X)) - 1]
        assert leiju.estimate_bandwidth(X) == pytest.approx(reaches.mean())
        assert len(leiju.DBSCAN("auto", min_samples=3).fit(X).core_sample_indices_)
