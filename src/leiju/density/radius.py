"""A radius for DBSCAN, from the mutual-reachability tree."""

import numpy as np

from leiju.density.condensed import condense, select
from leiju.density.reachability import Reachability


def best_radius(tree: Reachability, min_samples: float) -> float:
    """Just below the radius at which two of the most stable clusters merge."""
    condensed = condense(tree, max(min_samples, 2, tree.points.weights.sum() / 50))
    births = condensed.births[select(condensed).clusters]
    return float(min(0.9 * births.min(initial=np.inf), 3 * np.median(tree.cores)))
