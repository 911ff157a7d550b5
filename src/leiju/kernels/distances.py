"""Distances as types. A kernel that takes one as an argument is compiled, and cached, for each type.

A distance folds the columns of two rows into a total, in float64 and from their differences, so that an offset costs no
precision. The steps work on vectors of any width:

    total = begin(distance, zeros)
    total = add(distance, total, a, b, column)    # for each column in turn
    key = settle(distance, total)                 # rises with the distance, and is enough for ranking
    value = finish(distance, key)

A type defines `add`, and the other steps unless they do nothing. `leiju.metrics.spaces` prepares the rows.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from leiju.kernels.compiler import OPTIONS, inline
from leiju.kernels.vector_math import arcsine, count_bits, power
from leiju.kernels.vectors import absolute, convert, maximum, minimum, multiply_add, reinterpret, sqrt, where

Distance = Any
"""An instance of one of the types below."""

CALLED: Any = OPTIONS
INLINED: Any = {**OPTIONS, "forceinline": True}
"""The `jit_options` of an overload that stays a function, and of one that is merged into its caller."""


def overridable(default: Callable[..., Any]) -> Any:
    """Make a function that, in kernels, runs the distance's own method of that name if it has one."""

    def choose(*kinds: Any) -> Any:
        return getattr(kinds[0].instance_class, default.__name__, default)

    overload(default, jit_options=INLINED, strict=False)(choose)
    return default


@overridable
def begin(distance: Distance, zeros: Any) -> Any:
    """The total of no columns, given a float64 vector of zeros."""
    return zeros


@overridable
def add(distance: Distance, total: Any, a: Any, b: Any, column: int) -> Any:
    """The total after one more column, in which the float64 vectors `a` and `b` are the two rows' values."""
    raise NotImplementedError


@overridable
def settle(distance: Distance, total: Any) -> Any:
    """The key of a total."""
    return total


@overridable
def finish(distance: Distance, key: Any) -> Any:
    """The distance of a key."""
    return key


@inline
def _add_square(total: Any, a: Any, b: Any) -> Any:
    return multiply_add(a - b, a - b, total)


class Euclidean(NamedTuple):
    """The straight line. Rows whose squares would leave float64's range come divided by `unit`, a power of two."""

    unit: float = 1.0

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return _add_square(total, a, b)

    def finish(self, key: Any) -> Any:
        return sqrt(key) * self.unit


class SquaredEuclidean(NamedTuple):
    """`factor` times the sum of squares. On rows of unit length, a factor of a half gives the cosine distance."""

    factor: float = 1.0

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return _add_square(total, a, b)

    def finish(self, key: Any) -> Any:
        return key * self.factor


class Haversine(NamedTuple):
    """The angle between points of the unit sphere, from the chord between their three coordinates."""

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return _add_square(total, a, b)

    def finish(self, key: Any) -> Any:
        return arcsine(minimum(sqrt(key) * 0.5, 1.0)) * 2.0


class Manhattan(NamedTuple):
    """The sum of the differences."""

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return total + absolute(a - b)


class Chebyshev(NamedTuple):
    """The greatest difference."""

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return maximum(total, absolute(a - b))


class Minkowski(NamedTuple):
    """The p-norm of the differences, with `unit` as for `Euclidean`."""

    p: float
    unit: float = 1.0

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return total + power(absolute(a - b), self.p)

    def finish(self, key: Any) -> Any:
        return power(key, 1 / self.p) * self.unit


class SteepMinkowski(NamedTuple):
    """The p-norm for a p so great that no one unit keeps all powers in range. The total is the norm so far."""

    p: float

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        low, high = minimum(total, absolute(a - b)), maximum(total, absolute(a - b))
        return where(low > 0.0, high * power(power(low / high, self.p) + 1.0, 1 / self.p), high)


class Hamming(NamedTuple):
    """The weighted share of columns that differ. `whole` is the sum of the weights."""

    weights: NDArray[np.float64]
    whole: float

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return where(a != b, total + self.weights[column], total)

    def finish(self, key: Any) -> Any:
        return key / self.whole


@inline
def _add_bits(total: Any, a: Any, b: Any) -> Any:
    """Count the booleans set in both rows, in the first and in the second. Each float64 holds 64 in its bits."""
    x, y = reinterpret(a, np.int64), reinterpret(b, np.int64)
    return total[0] + count_bits(x & y), total[1] + count_bits(x) + (count_bits(y) << 32)


@inline
def _no_bits(zeros: Any) -> Any:
    return reinterpret(zeros, np.int64), reinterpret(zeros, np.int64)


@inline
def _bit_counts(total: Any) -> Any:
    """How many booleans are set in both rows, in the first alone and in the second alone."""
    both = convert(total[0], np.float64)
    return both, convert(total[1] & 0xFFFFFFFF, np.float64) - both, convert(total[1] >> 32, np.float64) - both


class Overlap(NamedTuple):
    """Jaccard's distance and its relatives, on rows of packed booleans: a ratio, or 0 if its numerator is.

    Each side of the ratio has factors for the booleans set in one row alone, for those set in both, and for 1.
    """

    numerator: tuple[float, float, float]
    denominator: tuple[float, float, float]

    def begin(self, zeros: Any) -> Any:
        return _no_bits(zeros)

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return _add_bits(total, a, b)

    def settle(self, total: Any) -> Any:
        both, first, second = _bit_counts(total)
        above = (first + second) * self.numerator[0] + both * self.numerator[1] + self.numerator[2]
        below = (first + second) * self.denominator[0] + both * self.denominator[1] + self.denominator[2]
        return where(above > 0.0, above / below, 0.0)


class Yule(NamedTuple):
    """One less Yule's Q, on rows of `columns` packed booleans."""

    columns: float

    def begin(self, zeros: Any) -> Any:
        return _no_bits(zeros)

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return _add_bits(total, a, b)

    def settle(self, total: Any) -> Any:
        both, first, second = _bit_counts(total)
        unlike, alike = first * second, both * (self.columns - both - first - second)
        return where(unlike > 0.0, unlike * 2.0 / (unlike + alike), 0.0)


class Canberra(NamedTuple):
    """The sum of the differences, each relative to the size of its two values."""

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return where(a != b, total + absolute(a - b) / (absolute(a) + absolute(b)), total)


class BrayCurtis(NamedTuple):
    """The sum of the differences over the sum of the sums."""

    def begin(self, zeros: Any) -> Any:
        return zeros, zeros

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return total[0] + absolute(a - b), total[1] + absolute(a + b)

    def settle(self, total: Any) -> Any:
        return where(total[0] > 0.0, total[0] / total[1], 0.0)


class Gower(NamedTuple):
    """The weighted mean difference over the columns that neither row leaves as NaN; 1 if there are none (Gower 1971).

    Numbers come divided by their range and categories as whole numbers, so one rule serves both: a difference counts
    up to 1.
    """

    weights: NDArray[np.float64]

    def begin(self, zeros: Any) -> Any:
        return zeros, zeros

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        gap, weight = absolute(a - b), self.weights[column]
        known = gap >= 0.0
        summed = multiply_add(minimum(gap, 1.0), weight, total[0])
        return where(known, summed, total[0]), where(known, total[1] + weight, total[1])

    def settle(self, total: Any) -> Any:
        return where(total[1] > 0.0, total[0] / total[1], 1.0)


class NanEuclidean(NamedTuple):
    """`Euclidean` over the columns that are NaN in neither row, scaled up to all `columns`; NaN if there are none."""

    columns: float
    unit: float = 1.0

    def begin(self, zeros: Any) -> Any:
        return zeros, zeros

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        known = absolute(a - b) >= 0.0
        return where(known, multiply_add(a - b, a - b, total[0]), total[0]), where(known, total[1] + 1.0, total[1])

    def settle(self, total: Any) -> Any:
        return total[0] / total[1] * self.columns

    def finish(self, key: Any) -> Any:
        return sqrt(key) * self.unit


class Squared(NamedTuple):
    """The square of another distance."""

    inner: Distance

    def begin(self, zeros: Any) -> Any:
        return begin(self.inner, zeros)

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return add(self.inner, total, a, b, column)

    def settle(self, total: Any) -> Any:
        return settle(self.inner, total)

    def finish(self, key: Any) -> Any:
        value = finish(self.inner, key)
        return value * value


class Product(NamedTuple):
    """Not a distance: with the dot product, the tile walk multiplies matrices, in a fixed order and without BLAS."""

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return multiply_add(a, b, total)


SQUARES = (Euclidean, SquaredEuclidean, Haversine)
"""The types whose key is the sum of squared differences."""

BOXED = (*SQUARES, Manhattan, Chebyshev, Minkowski, SteepMinkowski)
"""The types whose total is their key and never falls as a difference grows, so that a box bounds it."""

SUMMED = (*SQUARES, Manhattan, Minkowski)
"""The types whose total is a plain sum that two zeros add nothing to, as sparse rows need."""
