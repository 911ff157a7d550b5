"""Distances, and scores for a clustering."""

from leiju.metrics.dbcv import dbcv
from leiju.metrics.pairwise import pairwise_distances
from leiju.metrics.silhouette import silhouette_samples, silhouette_score

__all__ = ["dbcv", "pairwise_distances", "silhouette_samples", "silhouette_score"]
