"""From moments to means, covariances and factors. Doing this here keeps a small step short, and BLAS out of it."""

import math

import numpy as np

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.gaussians.tile import Floats
from leiju.kernels.memory import load_first, load_one, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.vectors import multiply_add, splat, sum_lanes

_FARTHEST = 1e4  # A mean's squared distance from its anchor, in variances, that leaves the variance 12 digits.


@kernel
def centre_moments(
    counts: Floats, offsets: Floats, squares: Floats, anchors: Floats, floor: Floats, lift: float, means: Floats
) -> bool:
    """Write the means, and turn the squares, by (component, column, all columns or only its own), into covariances.

    Each variance is multiplied by `lift` and raised by `floor`. Return whether all anchors were near enough.
    """
    (k, width, others), near = squares.shape, True
    for c in range(k):
        scale = 1 / counts[c] if counts[c] else 0.0
        for i in range(width):
            shift, own = offsets[c, i] * scale, i if others > 1 else 0
            means[c, i] = anchors[c, i] + shift
            for j in range(own):
                squares[c, i, j] = squares[c, j, i] = (squares[c, i, j] - shift * offsets[c, j]) * scale
            squares[c, i, own] = max(squares[c, i, own] * scale - shift * shift, 0.0) * lift + floor[i]
            near &= shift * shift <= _FARTHEST * squares[c, i, own]
    return near


@inline
def _factorise(covariance: Floats, lower: Floats) -> bool:
    """Cholesky's factor, a column at a time, with the reciprocals on its diagonal."""
    for j in range(len(lower)):
        for i in range(j, len(lower)):
            total = splat(0.0, CHUNK)
            for at in range(0, j, CHUNK):
                ours, theirs = load_first(lower, (i, at), j - at, CHUNK), load_first(lower, (j, at), j - at, CHUNK)
                total = multiply_add(ours, theirs, total)
            rest = covariance[i, j] - sum_lanes(total)
            if i == j and not 0 < rest < np.inf:
                return False
            lower[i, j] = 1 / math.sqrt(rest) if i == j else rest * lower[j, j]
    return True


@inline
def _invert(lower: Floats) -> None:
    """Invert that in place. Row i needs only the rows above it, and its own elements from the chunk on."""
    for i in range(len(lower)):
        for at in range(0, i, CHUNK):
            total = splat(0.0, CHUNK)
            for j in range(at, i):
                total = multiply_add(load_first(lower, (j, at), j + 1 - at, CHUNK), load_one(lower, (i, j)), total)
            store_first(lower, (i, at), i - at, total * -lower[i, i])


@kernel
def find_factors(start: int, stop: int, covariances: Floats, factors: Floats) -> bool:
    """Write the inverses of the lower Cholesky factors over zeros. Return whether all were positive definite."""
    _, width, others = covariances.shape
    for c in range(start, stop):
        if others > 1:
            if not _factorise(covariances[c], factors[c]):
                return False
            _invert(factors[c])
        for i in range(width if others == 1 else 0):
            if not 0 < covariances[c, i, 0] < np.inf:
                return False
            factors[c, i, 0] = 1 / math.sqrt(covariances[c, i, 0])
    return True


@kernel
def find_constants(factors: Floats, weights: Floats, constants: Floats) -> None:
    """Each Gaussian's weighted log density at its mean. The factors are laid out as the squares are, or are one."""
    count, width, others = factors.shape
    for c in range(len(constants)):
        total = math.log(weights[c]) - width * math.log(2 * math.pi) / 2
        for i in range(width):
            total += math.log(factors[min(c, count - 1), i, i if others > 1 else 0])
        constants[c] = total


@kernel
def multiply_factors(factors: Floats, products: Floats) -> None:
    """F' F for each lower triangular F."""
    count, width, _ = factors.shape
    for c in range(count):
        for i in range(width):
            for at in range(0, width, CHUNK):
                total = splat(0.0, CHUNK)
                for j in range(max(i, at), width):
                    row = load_first(factors, (c, j, at), width - at, CHUNK)
                    total = multiply_add(row, load_one(factors, (c, j, i)), total)
                store_first(products, (c, i, at), width - at, total)
