"""The linkages, as numbers, so that one compiled kernel serves them all."""

from typing import Any

from leiju.kernels.compiler import inline
from leiju.kernels.vectors import maximum, where

SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(7)
"""From `WARD` on, a cluster is a centre with a weight, and all distances are squared."""

RULES = {
    "single": SINGLE,
    "complete": COMPLETE,
    "average": AVERAGE,
    "weighted": WEIGHTED,
    "ward": WARD,
    "centroid": CENTROID,
    "median": MEDIAN,
}


@inline
def share_of(rule: int, own: float, other: float) -> float:
    """How much a cluster counts for in its union with another, given both weights."""
    return 0.5 if rule in (WEIGHTED, MEDIAN) else own / (own + other)


@inline
def combine(rule: int, to_a: Any, to_b: Any, gap: float, a: float, b: float, own: Any) -> Any:
    """Some clusters' distances to the union of two that lie `gap` apart (Lance and Williams 1967).

    `a`, `b` and `own` are weights. What belongs to the other clusters comes as vectors.
    """
    if rule == COMPLETE:
        return maximum(to_a, to_b)
    if rule == WARD:
        return ((own + a) * to_a + (own + b) * to_b - own * gap) / (own + (a + b))
    first, second = share_of(rule, a, b), share_of(rule, b, a)
    return where(to_a == to_b, to_a, to_a * first + to_b * second) - (first * second * gap if rule > WARD else 0.0)


@inline
def lightness(rule: int, weight: float) -> float:
    """Two clusters' key is that of their centres over the sum of their lightnesses."""
    return 0.5 / weight if rule == WARD else 0.5
