"""Distances, and scores for a clustering."""

from leiju.metrics.curves import curve_distances
from leiju.metrics.dbcv import dbcv
from leiju.metrics.pairwise import pairwise_distances
from leiju.metrics.scatter import calinski_harabasz_score, davies_bouldin_score
from leiju.metrics.separation import cluster_distances
from leiju.metrics.silhouette import silhouette_samples, silhouette_score

__all__ = [
    "calinski_harabasz_score",
    "cluster_distances",
    "curve_distances",
    "davies_bouldin_score",
    "dbcv",
    "pairwise_distances",
    "silhouette_samples",
    "silhouette_score",
]
