"""Which of the peers' names leiju replaces, and which of their test modules use them."""

import sys
from importlib import import_module

import leiju

REPLACED = {
    "sklearn.cluster": (
        "AgglomerativeClustering BisectingKMeans DBSCAN HDBSCAN KMeans MeanShift MiniBatchKMeans "
        "dbscan estimate_bandwidth get_bin_seeds k_means kmeans_plusplus mean_shift"
    ),
    "sklearn.decomposition": "LatentDirichletAllocation",
    "sklearn.metrics.cluster": "calinski_harabasz_score davies_bouldin_score silhouette_samples silhouette_score",
    "sklearn.mixture": "GaussianMixture",
    "sklearn.neighbors": "KNeighborsClassifier",
    "scipy.cluster.hierarchy": "linkage",
    "hmmlearn.hmm": "CategoricalHMM GaussianHMM",
}

SUITES = [
    *(f"sklearn.cluster.tests.test_{name}" for name in ("k_means", "bisect_k_means", "hierarchical")),
    *(f"sklearn.cluster.tests.test_{name}" for name in ("dbscan", "hdbscan", "mean_shift")),
    "sklearn.decomposition.tests.test_online_lda",
    "sklearn.metrics.cluster.tests.test_common",
    "sklearn.metrics.cluster.tests.test_unsupervised",
    "sklearn.mixture.tests.test_gaussian_mixture",
    "sklearn.mixture.tests.test_mixture",
    "sklearn.neighbors.tests.test_neighbors",
    "scipy.cluster.tests.test_hierarchy",
    "hmmlearn.tests.test_categorical_hmm",
    "hmmlearn.tests.test_gaussian_hmm",
]


def ours(name: str):
    """leiju's estimator, function or score of that name."""
    return getattr(leiju if name in leiju.__all__ else leiju.metrics, name)


def rebind() -> None:
    """Put ours wherever a test can import theirs from: the defining module, and each package above it."""
    from scipy._lib._array_api import xp_capabilities_table

    homes = {import_module(module): names.split() for module, names in REPLACED.items()}
    for home, names in homes.items():
        for name in names:
            theirs = getattr(home, name)
            if theirs in xp_capabilities_table:
                xp_capabilities_table[ours(name)] = xp_capabilities_table[theirs]
            path = theirs.__module__.split(".")
            for module in {home, *(sys.modules[".".join(path[: depth + 1])] for depth in range(len(path)))}:
                if getattr(module, name, None) is theirs:
                    setattr(module, name, ours(name))
