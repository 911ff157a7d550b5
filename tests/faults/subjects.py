"""Every estimator and score, the data that they are all held to, and the one table of exemptions."""

import tracemalloc
from contextlib import contextmanager
from fnmatch import fnmatchcase

import numpy as np
from sklearn.metrics import adjusted_rand_score

import leiju
from leiju import metrics


class LastColumnCoded(leiju.KPrototypes):
    def fit(self, X, y=None, sample_weight=None):
        return super().fit(X, y, -1, sample_weight)


class OneSequence(leiju.GaussianHMM):
    def fit(self, X, y=None):
        return super().fit(X)


class LastColumnEmitted(leiju.CategoricalHMM):
    def fit(self, X, y=None):
        return super().fit(X[:, -1:])

    def predict(self, X):
        return super().predict(X[:, -1:])


# Each makes an estimator that finds the three groups of `blobs`, when the rows are multiplied by `unit`.
ESTIMATORS = {
    "KMeans": lambda unit=1: leiju.KMeans(3, random_state=0),
    "KMeans, farthest": lambda unit=1: leiju.KMeans(3, init="farthest"),
    "KMeans, outliers": lambda unit=1: leiju.KMeans(3, outliers=8, random_state=0),
    "KMeans, sampled": lambda unit=1: leiju.KMeans(3, sample_size=60, assign="continue", random_state=0),
    "KMedoids": lambda unit=1: leiju.KMedoids(3, random_state=0),
    "KMedoids, alternate": lambda unit=1: leiju.KMedoids(3, method="alternate", random_state=0),
    "KMedoids, sampled": lambda unit=1: leiju.KMedoids(3, sample_size=60, random_state=0),
    "KModes": lambda unit=1: leiju.KModes(3, random_state=0),
    "KPrototypes": lambda unit=1: LastColumnCoded(3, random_state=0),
    "MiniBatchKMeans": lambda unit=1: leiju.MiniBatchKMeans(3, random_state=0),
    "BisectingKMeans": lambda unit=1: leiju.BisectingKMeans(3, random_state=0),
    "FuzzyCMeans": lambda unit=1: leiju.FuzzyCMeans(3, random_state=0),
    "Agglomerative, Ward": lambda unit=1: leiju.AgglomerativeClustering(3),
    "Agglomerative, single": lambda unit=1: leiju.AgglomerativeClustering(3, linkage="single"),
    "Agglomerative, average": lambda unit=1: leiju.AgglomerativeClustering(3, linkage="average"),
    "Agglomerative, centroid": lambda unit=1: leiju.AgglomerativeClustering(3, linkage="centroid"),
    "Agglomerative, Genie": lambda unit=1: leiju.AgglomerativeClustering(3, linkage="genie"),
    "Divisive, DIANA": lambda unit=1: leiju.DivisiveClustering(3),
    "Divisive, bisecting": lambda unit=1: leiju.DivisiveClustering(3, method="bisecting"),
    "DBSCAN": lambda unit=1: leiju.DBSCAN(2 * unit),
    "DBSCAN, auto": lambda unit=1: leiju.DBSCAN("auto"),
    "HDBSCAN": lambda unit=1: leiju.HDBSCAN(10),
    "MeanShift": lambda unit=1: leiju.MeanShift(bandwidth=4 * unit),
    "MeanShift, binned": lambda unit=1: leiju.MeanShift(bandwidth=4 * unit, bin_seeding=True),
    "GaussianMixture": lambda unit=1: leiju.GaussianMixture(3, random_state=0),
    "GaussianMixture, diag": lambda unit=1: leiju.GaussianMixture(3, covariance_type="diag", random_state=0),
    "GaussianMixture, tied": lambda unit=1: leiju.GaussianMixture(3, covariance_type="tied", random_state=0),
    "GaussianHMM": lambda unit=1: OneSequence(3, random_state=0),
    "GaussianHMM, full": lambda unit=1: OneSequence(3, "full", random_state=0),
    "CategoricalHMM": lambda unit=1: LastColumnEmitted(3, random_state=0),
    "LatentDirichletAllocation": lambda unit=1: leiju.LatentDirichletAllocation(3, random_state=0),
    "AutoCluster": lambda unit=1: leiju.AutoCluster(sample_size=1000, random_state=0),
    "KNeighborsClassifier": lambda unit=1: leiju.KNeighborsClassifier(),
    "MeanDistanceClassifier": lambda unit=1: leiju.MeanDistanceClassifier(),
}


def _mean_silhouette(X, labels, sample_weight=None, **options):
    widths = metrics.silhouette_samples(X, labels, sample_weight=sample_weight, **options)
    return np.ma.average(np.ma.masked_invalid(widths), weights=sample_weight)


def _between_over_within(X, labels, **options):
    found = metrics.cluster_distances(X, labels, **options)
    return found.between.sum() / found.within.sum()


# Each gives one figure that has no unit.
SCORES = {
    "silhouette_score": metrics.silhouette_score,
    "silhouette_samples": _mean_silhouette,
    "calinski_harabasz_score": metrics.calinski_harabasz_score,
    "davies_bouldin_score": metrics.davies_bouldin_score,
    "dbcv": metrics.dbcv,
    "cluster_distances": _between_over_within,
}

# Part of a test's name, the subjects that it does not bind, and why. A test marked as `having` a parameter
# is made for the estimators that take it.
EXEMPT = [
    ("offset_and_scale", "CategoricalHMM | Latent*", "symbols and counts have neither a unit nor an origin"),
    ("long_sums", "CategoricalHMM", "it sums no values of X"),
    ("distinct_rows", "*Classifier", "it is told the classes"),
    ("ties", "K[MP]* | Mini* | Bisect* | Fuzzy* | Gaussian* | Latent*", "a seed draws rows by their numbers"),
    ("ties", "Agglomerative* | Divisive*", "among equal distances, any closest pair may merge first"),
    ("ties", "*Classifier", "of rows equally near, the earlier is the nearer"),
    ("row_order", "CategoricalHMM", "the order of a sequence is data"),
    ("weights", "*HMM*", "a step of a sequence has no weight"),
    ("repeated_or_absent", "KMedoids, sampled", "a sample of weighted rows is not the sample of their copies"),
    ("impossible_weights", "DBSCAN", "a negative weight inhibits its neighbours, as in scikit-learn"),
    ("bad_values", "HDBSCAN", "as in scikit-learn, a row with infinity is labelled -2 and one with NaN -3"),
    ("bad_values", "KModes | KPrototypes | CategoricalHMM", "NaN is a gap"),
    ("wrong_columns", "CategoricalHMM", "it takes one column, and its own tests refuse more"),
    ("haversine", "KMeans*", "a mean is no centre under it, so the metric is refused"),
    ("haversine", "*, Ward | *, centroid | Divisive, bisecting", "it needs Euclidean distances"),
    ("mixed_cells", "KMeans* | MeanShift* | *, Ward | *, centroid | Divisive, bisecting", "categories have no mean"),
    ("under_a_metric", "calinski* | davies*", "it is defined by means, and takes no metric"),
]


def is_named(subject, patterns):
    return any(fnmatchcase(subject, pattern) for pattern in patterns.split(" | "))


CENTRES = np.array([[24, 2, 0, 0], [2, 24, 0, 8], [2, 2, 32, 16]])


def blobs(each=50, seed=0):
    """Three clear groups, in runs of ten rows so that they also serve as states, and positive so that they serve as
    counts. Half of the columns name the group outright, which serves the methods for categories."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(3), each // 10)).repeat(10)
    return CENTRES[groups] + rng.uniform(-1, 1, (len(groups), 4)) * [1, 1, 0, 0], groups


def labels_of(model, X, groups, **weights):
    model.fit(X, groups, **weights)
    return model.labels_ if hasattr(model, "labels_") else model.predict(X)


def figures_of(model):
    """The float64 figures that a fit reports, whatever the type of X."""
    names = "inertia_", "distances_", "probabilities_", "eps_", "lower_bound_", "transmat_", "bound_"
    return [np.asarray(getattr(model, name)) for name in names if hasattr(model, name)]


def assert_same_partition(labels, groups):
    assert adjusted_rand_score(labels, groups) == 1


@contextmanager
def peak_memory():
    """A list that receives the most bytes in use at once. Kernels cannot allocate, so nothing goes unseen."""
    tracemalloc.start()
    try:
        yield (peak := [])
        peak.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
