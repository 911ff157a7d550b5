"""Lane-by-lane functions that only some distances need."""

import math
from typing import Any

from llvmlite import ir
from numba.core.typing import signature

from leiju.kernels.compiler import inline
from leiju.kernels.vector_type import as_vectors, call, llvm_name
from leiju.kernels.vectors import multiply_add, operation, sqrt, where


def _intrinsic(name: str) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        vectors = as_vectors(context, builder, args, typed.args)
        return call(builder, f"llvm.{name}.{llvm_name(vectors[0].type)}", vectors[0].type, *vectors)

    return emit


@operation
def count_bits(_: Any, vector: Any) -> Any:
    """How many bits of each integer lane are set."""
    return vector(vector), _intrinsic("ctpop")


@operation
def _library_power(_: Any, vector: Any, exponent: Any) -> Any:
    return signature(vector, vector, exponent), _intrinsic("pow")


@operation
def filled(_: Any, vector: Any, scalar: Any) -> Any:
    """A vector of the same type as `vector`, with `scalar` in every lane."""

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        return as_vectors(context, builder, args, typed.args)[1]

    return vector(vector, scalar), emit


@inline
def power(vector: Any, exponent: float) -> Any:
    """Lanes that are not negative, to a positive power. Multiples of a half need no library call."""
    halves = int(2 * min(exponent, 1e6))
    if halves != 2 * exponent:
        return _library_power(vector, exponent)
    result = sqrt(vector) if halves & 1 else filled(vector, 1.0)
    whole = halves >> 1
    while whole:
        result = result * vector if whole & 1 else result
        vector, whole = vector * vector, whole >> 1
    return result


# Taylor's series of arcsin(x) / x in x * x, highest power first. For x <= 1/2 the terms left out are under 2^-54.
_ARCSINE = tuple(math.comb(2 * n, n) / (4**n * (2 * n + 1)) for n in range(23, -1, -1))


@inline
def arcsine(x: Any) -> Any:
    """The arcsine of lanes in [0, 1]. Above a half, it is pi/2 - 2 arcsin(sqrt((1 - x) / 2))."""
    small = where(x > 0.5, sqrt((1.0 - x) * 0.5), x)
    square, series = small * small, filled(x, 0.0)
    for coefficient in _ARCSINE:
        series = multiply_add(series, square, coefficient)
    return where(x > 0.5, multiply_add(series * small, -2.0, math.pi / 2), series * small)
