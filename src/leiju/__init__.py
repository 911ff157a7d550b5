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
    from leiju.divisive.estimator import DivisiveClustering as DivisiveClustering
    from leiju.hierarchy.estimator import AgglomerativeClustering as AgglomerativeClustering
    from leiju.hierarchy.functions import linkage as linkage
    from leiju.jobs.segmentation import cluster as cluster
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
