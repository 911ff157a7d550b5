"""Logarithms and powers of float64 lanes, right to a few units in the last place, with no library call."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from leiju.kernels.compiler import inline
from leiju.kernels.vector_math import filled
from leiju.kernels.vectors import multiply_add, reinterpret, where

_ROUNDER = 1.5 * 2.0**52  # A whole number added to this stands in the low bits.
_ROUNDER_BITS, _ROOT_HALF_BITS = (int(np.float64(value).view(np.int64)) for value in (_ROUNDER, math.sqrt(0.5)))


def _economised(taylor: list[float], low: float, high: float, terms: int) -> tuple[float, ...]:
    """A shorter series, highest power first, that is nearly the best on an interval (Lanczos's economisation)."""
    dropped = Polynomial([0.0] * terms + taylor[terms:]).convert([low, high], Chebyshev).truncate(terms)
    return tuple((Polynomial(taylor[:terms]) + dropped.convert(kind=Polynomial)).coef[::-1].tolist())


# Of log2((1 + s) / (1 - s)) / s in s * s, and of (2^x - 1) / x. On the reduced ranges each errs by under 2^-51.
_LOG_SERIES = _economised([2 / (math.log(2) * (2 * n + 1)) for n in range(12)], 0, (3 - math.sqrt(8)) ** 2, 7)
_EXP_SERIES = (*_economised([math.log(2) ** n / math.factorial(n) for n in range(1, 15)], -0.5, 0.5, 10), 1.0)


@inline
def log2(x: Any) -> Any:
    """The logarithm of positive, normal lanes: x = 2^e f with f near 1, and ln f = 2 artanh((f - 1) / (f + 1))."""
    word = reinterpret(x, np.int64)
    exponent = (word - _ROOT_HALF_BITS) >> 52
    fraction = reinterpret(word - (exponent << 52), np.float64)
    ratio = (fraction - 1.0) / (fraction + 1.0)
    square, series = ratio * ratio, filled(x, _LOG_SERIES[0])
    for term in range(1, len(_LOG_SERIES)):
        series = multiply_add(series, square, _LOG_SERIES[term])
    return multiply_add(series, ratio, reinterpret(exponent + _ROUNDER_BITS, np.float64) - _ROUNDER)


@inline
def exp2(x: Any) -> Any:
    """Two to the power of lanes below 1023; zero below -1000, where subnormal results would slow all that follows."""
    shifted = x + _ROUNDER
    rest, series = x - (shifted - _ROUNDER), filled(x, _EXP_SERIES[0])
    for term in range(1, len(_EXP_SERIES)):
        series = multiply_add(series, rest, _EXP_SERIES[term])
    scaled = reinterpret(series, np.int64) + (reinterpret(shifted, np.int64) << 52)
    return where(x > -1000.0, reinterpret(scaled, np.float64), 0.0)
