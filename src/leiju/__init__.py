"""Fast, exact clustering.

Public names load on first use, so that `import leiju` pulls in neither NumPy nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from leiju import hierarchy as hierarchy
    from leiju import metrics as metrics
    from leiju import plot as plot
    from leiju.centroid.bisecting import BisectingKMeans as BisectingKMeans
    from leiju.centroid.functions import k_means as k_means
    from leiju.centroid.functions import kmeans_plusplus as kmeans_plusplus
    from leiju.centroid.fuzzy import FuzzyCMeans as FuzzyCMeans
    from leiju.centroid.kmeans import KMeans as KMeans
    from leiju.centroid.medoids.estimator import KMedoids as KMedoids
    from leiju.centroid.minibatch import MiniBatchKMeans as MiniBatchKMeans
    from leiju.centroid.modes.estimators import KModes as KModes
    from leiju.centroid.modes.estimators import KPrototypes as KPrototypes
    from leiju.classify.mean_distance import MeanDistanceClassifier as MeanDistanceClassifier
    from leiju.classify.neighbours import KNeighborsClassifier as KNeighborsClassifier
    from leiju.density.bandwidth import estimate_bandwidth as estimate_bandwidth
    from leiju.density.dbscan import DBSCAN as DBSCAN
    from leiju.density.dbscan import dbscan as dbscan
    from leiju.density.hdbscan import HDBSCAN as HDBSCAN
    from leiju.density.meanshift import MeanShift as MeanShift
    from leiju.density.meanshift import get_bin_seeds as get_bin_seeds
    from leiju.density.meanshift import mean_shift as mean_shift
    from leiju.density.sweep import eps_sweep as eps_sweep
    from leiju.describe.stability import cluster_stability as cluster_stability
    from leiju.divisive.estimator import DivisiveClustering as DivisiveClustering
    from leiju.hierarchy.estimator import AgglomerativeClustering as AgglomerativeClustering
    from leiju.hierarchy.functions import linkage as linkage
    from leiju.jobs.image.job import segment_image as segment_image
    from leiju.jobs.model import load as load
    from leiju.jobs.outliers.job import find_outliers as find_outliers
    from leiju.jobs.places.job import find_places as find_places
    from leiju.jobs.segmentation import cluster as cluster
    from leiju.jobs.sizes.job import size_chart as size_chart
    from leiju.jobs.text.job import cluster_text as cluster_text
    from leiju.mixture.gaussian import GaussianMixture as GaussianMixture
    from leiju.mixture.hmm.categorical import CategoricalHMM as CategoricalHMM
    from leiju.mixture.hmm.gaussian import GaussianHMM as GaussianHMM
    from leiju.mixture.lda.estimator import LatentDirichletAllocation as LatentDirichletAllocation
    from leiju.partitions.files import stream as stream
    from leiju.selection.auto import AutoCluster as AutoCluster
    from leiju.selection.cluster_count import choose_k as choose_k

_SUBMODULES = ("hierarchy", "metrics", "plot")
_HOMES = {
    "BisectingKMeans": "centroid.bisecting",
    "MiniBatchKMeans": "centroid.minibatch",
    "FuzzyCMeans": "centroid.fuzzy",
    "KMeans": "centroid.kmeans",
    "KMedoids": "centroid.medoids.estimator",
    "KModes": "centroid.modes.estimators",
    "KPrototypes": "centroid.modes.estimators",
    "k_means": "centroid.functions",
    "kmeans_plusplus": "centroid.functions",
    "AgglomerativeClustering": "hierarchy.estimator",
    "DivisiveClustering": "divisive.estimator",
    "linkage": "hierarchy.functions",
    "KNeighborsClassifier": "classify.neighbours",
    "MeanDistanceClassifier": "classify.mean_distance",
    "choose_k": "selection.cluster_count",
    "cluster": "jobs.segmentation",
    "DBSCAN": "density.dbscan",
    "dbscan": "density.dbscan",
    "HDBSCAN": "density.hdbscan",
    "eps_sweep": "density.sweep",
    "MeanShift": "density.meanshift",
    "get_bin_seeds": "density.meanshift",
    "mean_shift": "density.meanshift",
    "estimate_bandwidth": "density.bandwidth",
    "GaussianMixture": "mixture.gaussian",
    "GaussianHMM": "mixture.hmm.gaussian",
    "CategoricalHMM": "mixture.hmm.categorical",
    "LatentDirichletAllocation": "mixture.lda.estimator",
    "AutoCluster": "selection.auto",
    "load": "jobs.model",
    "cluster_stability": "describe.stability",
    "stream": "partitions.files",
    "size_chart": "jobs.sizes.job",
    "find_outliers": "jobs.outliers.job",
    "segment_image": "jobs.image.job",
    "find_places": "jobs.places.job",
    "cluster_text": "jobs.text.job",
}

__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"leiju.{name}")
    if name in _HOMES:
        globals()[name] = getattr(import_module(f"leiju.{_HOMES[name]}"), name)
        return globals()[name]
    raise AttributeError(f"module 'leiju' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
