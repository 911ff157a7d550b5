"""Arithmetic on SIMD vectors, beyond the operators. Lane counts must be constants, such as those in `target`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing import signature
from numba.extending import intrinsic

from leiju.kernels.target import LANES32, REGISTER_BYTES, VNNI, X86
from leiju.kernels.vector_type import Vector, as_vector, as_vectors, call, common_vector, compare, llvm_name, shuffle

Emitter = Callable[[Any, ir.IRBuilder, Any, Any], ir.Value | None]


def operation(define: Callable[..., tuple[Any, Emitter] | None]) -> Any:
    """Declare a vector operation: `define` maps the arguments' types to a signature and the code to emit."""
    return intrinsic(prefer_literal=True)(define)


@operation
def splat(_: Any, scalar: Any, lanes: Any) -> Any:
    """A vector with `scalar` in every lane."""
    vector = Vector(types.unliteral(scalar), lanes.literal_value)
    return vector(scalar, lanes), lambda context, builder, _, args: as_vector(context, builder, args[0], scalar, vector)


@operation
def lane_numbers(_: Any, lanes: Any) -> Any:
    """The uint32 vector 0, 1, 2, ..."""
    vector = Vector(types.uint32, lanes.literal_value)
    return vector(lanes), lambda context, *_: ir.Constant(context.get_value_type(vector), list(range(vector.lanes)))


@operation
def lane(_: Any, vector: Any, number: Any) -> Any:
    """One lane, as a scalar."""
    return vector.dtype(vector, types.intp), lambda _, builder, __, args: builder.extract_element(*args)


@operation
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Each lane's value in another type, such as `np.float64`. Floats become integers by truncation."""
    result = Vector(dtype.instance_type, vector.lanes)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> ir.Value:
        wider = dtype.instance_type.bitwidth > getattr(vector.dtype, "bitwidth", 1)
        resize = vector.choose(None, builder.sext, builder.zext) if wider else builder.trunc
        from_float = result.choose(builder.fpext if wider else builder.fptrunc, builder.fptosi, builder.fptoui)
        from_integer = result.choose(vector.choose(None, builder.sitofp, builder.uitofp), resize, resize)
        return vector.choose(from_float, from_integer, from_integer)(args[0], context.get_value_type(result))

    return result(vector, dtype), emit


@operation
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as lanes of another type."""
    result = Vector(dtype.instance_type, vector.lanes * vector.dtype.bitwidth // dtype.instance_type.bitwidth)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> ir.Value:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(vector, dtype), emit


def _lanewise(name: str) -> Emitter:
    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        vectors = as_vectors(context, builder, args, typed.args)
        return call(builder, f"llvm.{name}.{llvm_name(vectors[0].type)}", vectors[0].type, *vectors)

    return emit


@operation
def multiply_add(_: Any, a: Any, b: Any, total: Any) -> Any:
    """`a * b + total` for floats, fused where the processor can."""
    return signature(common_vector(a, b, total), a, b, total), _lanewise("fmuladd")


@operation
def sqrt(_: Any, vector: Any) -> Any:
    """Square roots."""
    return vector(vector), _lanewise("sqrt")


@operation
def absolute(_: Any, vector: Any) -> Any:
    """Absolute values of floats."""
    return vector(vector), _lanewise("fabs")


def _extreme(symbol: str) -> Emitter:
    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        a, b = as_vectors(context, builder, args, typed.args)
        return builder.select(compare(builder, typed.return_type, symbol, a, b), a, b)

    return emit


@operation
def minimum(_: Any, a: Any, b: Any) -> Any:
    """The lesser in each lane; `b` where either is NaN."""
    return signature(common_vector(a, b), a, b), _extreme("<")


@operation
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The greater in each lane; `b` where either is NaN."""
    return signature(common_vector(a, b), a, b), _extreme(">")


@operation
def where(_: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `mask` holds, else `otherwise`. One of the two may be a scalar."""

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        return builder.select(args[0], *as_vectors(context, builder, args[1:], typed.args[1:]))

    return signature(common_vector(then, otherwise), mask, then, otherwise), emit


@operation
def bits(_: Any, mask: Any) -> Any:
    """A mask as an int64 whose bit i is lane i."""

    def emit(_: Any, builder: ir.IRBuilder, __: Any, args: Any) -> ir.Value:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@operation
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of an int64 that is not zero."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(1))


@operation
def bit_count(_: Any, word: Any) -> Any:
    """The number of set bits in an int64."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


def _reduction(combine: Callable[[ir.IRBuilder, Vector, ir.Value, ir.Value], ir.Value]) -> Emitter:
    """Halve a vector until one lane is left. The order is fixed, so a sum of floats is repeatable."""

    def emit(_: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        value = args[0]
        while (lanes := value.type.count) > 1:
            halves = (shuffle(builder, value, value, range(start, start + lanes // 2)) for start in (0, lanes // 2))
            value = combine(builder, typed.args[0], *halves)
        return builder.extract_element(value, ir.IntType(32)(0))

    return emit


@operation
def sum_lanes(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""
    return vector.dtype(vector), _reduction(lambda to, kind, a, b: kind.choose(to.fadd, to.add, to.add)(a, b))


@operation
def min_lanes(_: Any, vector: Any) -> Any:
    """The least lane."""
    return vector.dtype(vector), _reduction(lambda to, kind, a, b: to.select(compare(to, kind, "<", a, b), a, b))


@operation
def max_lanes(_: Any, vector: Any) -> Any:
    """The greatest lane."""
    return vector.dtype(vector), _reduction(lambda to, kind, a, b: to.select(compare(to, kind, ">", a, b), a, b))


@operation
def halves(_: Any, vector: Any) -> Any:
    """The first and the second half of a vector."""
    half = vector.lanes // 2

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        parts = [shuffle(builder, args[0], args[0], range(start, start + half)) for start in (0, half)]
        return context.make_tuple(builder, typed.return_type, parts)

    return types.UniTuple(Vector(vector.dtype, half), 2)(vector), emit


@operation
def unzip(_: Any, first: Any, second: Any) -> Any:
    """The even lanes of `first` then `second`, and their odd lanes."""

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        parts = [shuffle(builder, args[0], args[1], range(start, 2 * first.lanes, 2)) for start in (0, 1)]
        return context.make_tuple(builder, typed.return_type, parts)

    return types.UniTuple(first, 2)(first, first), emit


def _add_pairs_in_register(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    shorts = [builder.bitcast(x, ir.VectorType(ir.IntType(16), 2 * LANES32)) for x in (a, b)]
    if not X86:
        wide = ir.VectorType(ir.IntType(32), 2 * LANES32)
        products = builder.mul(*(builder.sext(x, wide) for x in shorts))
        evens, odds = (shuffle(builder, products, products, range(start, 2 * LANES32, 2)) for start in (0, 1))
        return builder.add(total, builder.add(evens, odds))
    if VNNI:
        return call(builder, f"llvm.x86.avx512.vpdpwssd.{8 * REGISTER_BYTES}", total.type, total, *shorts)
    name = {16: "sse2.pmadd.wd", 32: "avx2.pmadd.wd", 64: "avx512.pmaddw.d.512"}[REGISTER_BYTES]
    return builder.add(total, call(builder, f"llvm.x86.{name}", total.type, *shorts))


def _add_bytes_in_register(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    operands = (builder.bitcast(x, ir.VectorType(ir.IntType(8), REGISTER_BYTES)) for x in (a, b))
    return call(builder, f"llvm.x86.avx512.vpdpbusd.{8 * REGISTER_BYTES}", total.type, total, *operands)


def _by_register(add: Callable[..., ir.Value]) -> Emitter:
    """LLVM splits portable operations into registers by itself, but not a processor's own."""

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        a, b, sums = as_vectors(context, builder, args, typed.args)
        parts = [
            add(builder, *(shuffle(builder, x, x, range(at, at + LANES32)) for x in (sums, a, b)))
            for at in range(0, sums.type.count, LANES32)
        ]
        while len(parts) > 1:
            joined = range(2 * parts[0].type.count)
            parts = [shuffle(builder, low, high, joined) for low, high in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return emit


@operation
def multiply_add_pairs(_: Any, a: Any, b: Any, total: Any) -> Any:
    """Read each 32-bit lane of `a` and `b` as two int16, and add both products to `total`, wrapping."""
    return total(a, b, total), _by_register(_add_pairs_in_register)


@operation
def multiply_add_bytes(_: Any, a: Any, b: Any, total: Any) -> Any:
    """Likewise for four bytes, unsigned in `a` and signed in `b`. It needs `target.VNNI`."""
    return total(a, b, total), _by_register(_add_bytes_in_register)
