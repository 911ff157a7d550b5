"""Moving SIMD vectors to and from C-contiguous arrays.

An index is an integer, counted over the flattened array, or a tuple with one integer an axis. A vector runs on from
there through memory, across the end of a row if need be. With `NUMBA_BOUNDSCHECK=1` every access is checked against
the end of the array.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array
from numpy.typing import DTypeLike, NDArray

from leiju.kernels.target import AVX512, BOUNDS_CHECKED
from leiju.kernels.vector_type import Vector, as_vector, call, llvm_name
from leiju.kernels.vectors import operation

CACHE_LINE = 64
_I32, _I64 = ir.IntType(32), ir.IntType(64)


def aligned(shape: tuple[int, ...], dtype: DTypeLike, make: Any = np.zeros) -> NDArray[Any]:
    """An array that starts on a cache line, so that no whole-register load spans two lines."""
    raw = make(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.__array_interface__["data"][0] % CACHE_LINE)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written. Kernels that take only such views compile once and leave the input alone."""
    view = array.view()
    view.setflags(write=False)
    return view


def _check(context: Any, builder: ir.IRBuilder, size: ir.Value, first: ir.Value, count: ir.Value) -> None:
    beyond = builder.or_(
        builder.icmp_signed("<", first, _I64(0)), builder.icmp_signed(">", builder.add(first, count), size)
    )
    with builder.if_then(builder.and_(beyond, builder.icmp_signed(">", count, _I64(0))), likely=False):
        context.call_conv.return_user_exc(builder, IndexError, ("vector access is out of bounds",))


def _address(context: Any, builder: ir.IRBuilder, typed: Any, args: Any, count: ir.Value) -> ir.Value:
    """The address of `count` elements, given an array and an index as the first two arguments."""
    array_type, index_type = typed.args[:2]
    assert array_type.layout == "C", "vectors need a C-contiguous array"
    array = context.make_array(array_type)(context, builder, args[0])
    if isinstance(index_type, types.BaseTuple):
        flat = _I64(0)
        for axis, (index, kind) in enumerate(zip(cgutils.unpack_tuple(builder, args[1]), typed.args[1], strict=True)):
            flat = builder.mul(flat, builder.extract_value(array.shape, axis))
            flat = builder.add(flat, context.cast(builder, index, kind, types.intp))
    else:
        flat = context.cast(builder, args[1], index_type, types.intp)
    if BOUNDS_CHECKED:
        _check(context, builder, array.nitems, flat, count)
    return builder.gep(array.data, [flat])


def _first_lanes(context: Any, builder: ir.IRBuilder, count: ir.Value, lanes: int) -> tuple[ir.Value, ir.Value]:
    """`count` capped at `lanes`, and the mask of that many lanes."""
    count = builder.select(builder.icmp_signed("<", count, _I64(lanes)), count, _I64(lanes))
    limit = as_vector(context, builder, count, types.intp, Vector(types.int32, lanes))
    return count, builder.icmp_signed("<", ir.Constant(limit.type, list(range(lanes))), limit)


@operation
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The vector that starts at `index`."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        address = _address(context, builder, typed, args, _I64(vector.lanes))
        return builder.load(builder.bitcast(address, context.get_value_type(vector).as_pointer()), align=1)

    return vector(array, index, lanes), emit


@operation
def load_one(_: Any, array: Any, index: Any) -> Any:
    """One element, without the test for a negative index that `array[index]` makes."""

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        return builder.load(_address(context, builder, typed, args, _I64(1)))

    return array.dtype(array, index), emit


@operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `index` on."""

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> None:
        address = _address(context, builder, typed, args, _I64(vector.lanes))
        builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=1)

    return types.void(array, index, Vector(array.dtype, vector.lanes)), emit


@operation
def load_first(_: Any, array: Any, index: Any, count: Any, lanes: Any) -> Any:
    """Like `load`, but it reads at most `count` elements, and the other lanes are zero."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        count, mask = _first_lanes(context, builder, args[2], vector.lanes)
        kind = context.get_value_type(vector)
        address = builder.bitcast(_address(context, builder, typed, args, count), kind.as_pointer())
        return call(builder, f"llvm.masked.load.{llvm_name(kind)}.p0", kind, address, _I32(1), mask, kind(None))

    return vector(array, index, types.intp, lanes), emit


@operation
def store_first(_: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    """Like `store`, but it writes at most `count` elements."""

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> None:
        count, mask = _first_lanes(context, builder, args[2], vector.lanes)
        kind = args[3].type
        address = builder.bitcast(_address(context, builder, typed, args, count), kind.as_pointer())
        call(builder, f"llvm.masked.store.{llvm_name(kind)}.p0", ir.VoidType(), args[3], address, _I32(1), mask)

    return types.void(array, index, types.intp, Vector(array.dtype, vector.lanes)), emit


@operation
def gather(_: Any, array: Any, indices: Any) -> Any:
    """The elements at a vector of indices."""
    vector = Vector(array.dtype, indices.lanes)

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        result, scalar = ir.Constant(context.get_value_type(vector), ir.Undefined), types.void(array, indices.dtype)
        for number in map(_I32, range(vector.lanes)):
            address = _address(context, builder, scalar, (args[0], builder.extract_element(args[1], number)), _I64(1))
            result = builder.insert_element(result, builder.load(address), number)
        return result

    return vector(array, indices), emit


@operation
def append_where(_: Any, array: Any, at: Any, vector: Any, mask: Any) -> Any:
    """Write the lanes where `mask` holds side by side from `at`, and return the index after them.

    The array needs room for a whole vector from `at`; what follows the chosen lanes is left undefined.
    """

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> ir.Value:
        address, (at, values, chosen) = _address(context, builder, typed, args, _I64(vector.lanes)), args[1:]
        kind = values.type
        if AVX512 and vector.lanes * vector.dtype.bitwidth == 512 and vector.lanes <= 16:
            packed = call(builder, f"llvm.x86.avx512.mask.compress.{llvm_name(kind)}", kind, values, values, chosen)
            builder.store(packed, builder.bitcast(address, kind.as_pointer()), align=1)
            return builder.add(at, builder.ctpop(builder.zext(builder.bitcast(chosen, ir.IntType(vector.lanes)), _I64)))
        count, flags = _I64(0), builder.zext(builder.bitcast(chosen, ir.IntType(vector.lanes)), _I64)
        for number in range(vector.lanes):
            builder.store(builder.extract_element(values, _I32(number)), builder.gep(address, [count]))
            count = builder.add(count, builder.and_(builder.lshr(flags, _I64(number)), _I64(1)))
        return builder.add(at, count)

    return types.intp(array, types.intp, Vector(array.dtype, vector.lanes), mask), emit


@operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line of an element. Any index is safe."""

    def emit(context: Any, builder: ir.IRBuilder, typed: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, typed, args, _I64(0)), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))

    return types.void(array, index), emit


@operation
def scratch(_: Any, size: Any, dtype: Any) -> Any:
    """An uninitialised array of constant size on the stack. It lives until the function that asked for it returns."""
    array_type, count = types.Array(dtype.instance_type, 1, "C"), size.literal_value

    def emit(context: Any, builder: ir.IRBuilder, *_: Any) -> ir.Value:
        element = context.get_data_type(array_type.dtype)
        with builder.goto_entry_block():
            data = builder.alloca(element, size=count)
        data.align, width = CACHE_LINE, _I64(context.get_abi_sizeof(element))
        array = context.make_array(array_type)(context, builder)
        return populate_array(array, data, [_I64(count)], [width], width, meminfo=None)._getvalue()

    return array_type(size, dtype), emit
