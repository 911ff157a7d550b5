import numpy as np
from scipy.stats import poisson


def _ranks(side):
    return ((len(side) - 1) * np.sin(np.linspace(0, np.pi / 2, 11)) ** 2 + 0.5 + 1e-9).astype(int)


def _deviance(few, wide, many, narrow):
    if many / narrow <= few / wide:
        return 0
    counts, rate = np.array([few, many]), (few + many) / (wide + narrow)
    return 2 * (poisson.logpmf(counts, counts) - poisson.logpmf(counts, [rate * wide, rate * narrow])).sum()


def _hill(side, first, few, wide):
    ranks = _ranks(side)[first:]
    return max(_deviance(few, wide, b - a, side[b] - side[a]) for a in ranks for b in ranks if b > a)


def deepest_valley(left, right):
    """The greatest deviance of any valley from the lesser of its two best hills."""
    return max(
        min(_hill(side, first, a + b + 1, left[a] + right[b]) for side, first in ((left, i), (right, j)))
        for i, a in enumerate(_ranks(left)[:7])
        for j, b in enumerate(_ranks(right)[:7])
    )
