"""Log densities of Gaussians, for a strip of rows at a time.

A factor F is the inverse of the covariance's lower Cholesky factor, so a log density is a constant less half of
|F (x - mean)|^2. The mean is subtracted first, so an offset costs no digits, and F's zeros are never multiplied.
"""

from typing import Any, NamedTuple

import numpy as np

from leiju.kernels.compiler import inline
from leiju.kernels.gaussians.tile import BLOCK, STRIP, Floats, Tile
from leiju.kernels.memory import load, load_one, store
from leiju.kernels.variants import by_class
from leiju.kernels.vectors import maximum, multiply_add, splat


class Full(NamedTuple):
    """Gaussians with a triangular factor each."""

    means: Floats
    factors: Floats
    constants: Floats


class Diagonal(NamedTuple):
    """Gaussians whose factors are diagonal, and given by (component, column)."""

    means: Floats
    factors: Floats
    constants: Floats


class Tied(NamedTuple):
    """Gaussians with one factor, of shape (1, columns, columns). The means are given as F (mean - origin)."""

    means: Floats
    factors: Floats
    constants: Floats
    origin: Floats


Gaussians = Full | Diagonal | Tied


@inline
def _one_product(columns: Floats, place: int, means: Floats, factors: Floats, c: int, i: int) -> Any:
    """Element i of F (x - mean)."""
    total = splat(0.0, STRIP)
    for j in range(i + 1):
        offset = load(columns, (j, place), STRIP) - load_one(means, (c, j))
        total = multiply_add(offset, load_one(factors, (c, i, j)), total)
    return total


@inline
def _four_products(columns: Floats, place: int, means: Floats, factors: Floats, c: int, i: int) -> Any:
    """Elements i to i + 3 of F (x - mean)."""
    p = q = r = s = splat(0.0, STRIP)
    for j in range(i + 1):
        offset = load(columns, (j, place), STRIP) - load_one(means, (c, j))
        p = multiply_add(offset, load_one(factors, (c, i, j)), p)
        q = multiply_add(offset, load_one(factors, (c, i + 1, j)), q)
        r = multiply_add(offset, load_one(factors, (c, i + 2, j)), r)
        s = multiply_add(offset, load_one(factors, (c, i + 3, j)), s)
    offset = load(columns, (i + 1, place), STRIP) - load_one(means, (c, i + 1))
    q = multiply_add(offset, load_one(factors, (c, i + 1, i + 1)), q)
    r = multiply_add(offset, load_one(factors, (c, i + 2, i + 1)), r)
    s = multiply_add(offset, load_one(factors, (c, i + 3, i + 1)), s)
    offset = load(columns, (i + 2, place), STRIP) - load_one(means, (c, i + 2))
    r = multiply_add(offset, load_one(factors, (c, i + 2, i + 2)), r)
    s = multiply_add(offset, load_one(factors, (c, i + 3, i + 2)), s)
    offset = load(columns, (i + 3, place), STRIP) - load_one(means, (c, i + 3))
    return p, q, r, multiply_add(offset, load_one(factors, (c, i + 3, i + 3)), s)


@inline
def _keep(squares: Any, constants: Floats, shares: Floats, c: int, place: int, best: Any) -> Any:
    logs = multiply_add(squares, -0.5, load_one(constants, c))
    store(shares, (c, place), logs)
    return maximum(logs, best)


@inline
def measure_full(model: Full, tile: Tile, place: int) -> Any:
    (k, width), best = model.means.shape, splat(-np.inf, STRIP)
    for c in range(k):
        squares = splat(0.0, STRIP)
        for i in range(width & (BLOCK - 1)):  # What does not fill a block is taken where the triangle is narrow.
            p = _one_product(tile.columns, place, model.means, model.factors, c, i)
            squares = multiply_add(p, p, squares)
        for i in range(width & (BLOCK - 1), width, BLOCK):
            p, q, r, s = _four_products(tile.columns, place, model.means, model.factors, c, i)
            squares = multiply_add(s, s, multiply_add(r, r, multiply_add(q, q, multiply_add(p, p, squares))))
        best = _keep(squares, model.constants, tile.shares, c, place, best)
    return best


@inline
def measure_diagonal(model: Diagonal, tile: Tile, place: int) -> Any:
    (k, width), best = model.means.shape, splat(-np.inf, STRIP)
    for c in range(k):
        squares = splat(0.0, STRIP)
        for j in range(width):
            offset = load(tile.columns, (j, place), STRIP) - load_one(model.means, (c, j))
            p = offset * load_one(model.factors, (c, j))
            squares = multiply_add(p, p, squares)
        best = _keep(squares, model.constants, tile.shares, c, place, best)
    return best


@inline
def measure_tied(model: Tied, tile: Tile, place: int) -> Any:
    (k, width), best = model.means.shape, splat(-np.inf, STRIP)
    for i in range(width & (BLOCK - 1)):
        store(tile.spare, i * STRIP, _one_product(tile.columns, place, model.origin, model.factors, 0, i))
    for i in range(width & (BLOCK - 1), width, BLOCK):
        products = _four_products(tile.columns, place, model.origin, model.factors, 0, i)
        for j in range(BLOCK):
            store(tile.spare, (i + j) * STRIP, products[j])
    for c in range(0, k, 2):
        other, squares, others = min(c + 1, k - 1), splat(0.0, STRIP), splat(0.0, STRIP)
        for j in range(width):
            values = load(tile.spare, j * STRIP, STRIP)
            p, q = values - load_one(model.means, (c, j)), values - load_one(model.means, (other, j))
            squares, others = multiply_add(p, p, squares), multiply_add(q, q, others)
        best = _keep(squares, model.constants, tile.shares, c, place, best)
        best = _keep(others, model.constants, tile.shares, other, place, best)
    return best


MEASURES = {Full: measure_full, Diagonal: measure_diagonal, Tied: measure_tied}

measure = by_class(MEASURES)
"""`measure(model, tile, place)` writes the log densities of a strip as its shares, and returns each row's greatest:
minus infinity if the row is not finite, or too far away to square."""
