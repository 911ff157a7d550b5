"""The linkages, as numbers, so that one compiled kernel serves them all."""

from leiju.kernels.compiler import inline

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
def combine(rule: int, to_a: float, to_b: float, gap: float, a: float, b: float, own: float) -> float:
    """A cluster's distance to the union of two that lie `gap` apart, given three weights (Lance and Williams 1967)."""
    if rule == SINGLE:
        return min(to_a, to_b)
    if rule == COMPLETE:
        return max(to_a, to_b)
    if rule == WARD:
        return ((a + own) * to_a + (b + own) * to_b - own * gap) / (a + b + own)
    first, second = share_of(rule, a, b), share_of(rule, b, a)
    mean = to_a if to_a == to_b else first * to_a + second * to_b
    return mean - first * second * gap if rule > WARD else mean


@inline
def lightness(rule: int, weight: float) -> float:
    """Two clusters' key is that of their centres over the sum of their lightnesses."""
    return 0.5 / weight if rule == WARD else 0.5
