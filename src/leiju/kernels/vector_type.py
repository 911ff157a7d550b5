"""A SIMD vector as a Numba value, with Python's operators working lane by lane.

A vector has any number of lanes. LLVM keeps a wide one in several registers, so one kernel serves AVX-512, AVX2 and
NEON and only its tile constants differ. A scalar beside a vector is cast to the vector's type and repeated. Unlike
Numba's scalars, lanes never widen: integer arithmetic wraps.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model


class Vector(types.Type):
    """`lanes` values of one type. A comparison gives a vector of booleans, called a mask."""

    def __init__(self, dtype: types.Type, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector[{dtype} x {lanes}]")

    def choose(self, floating: Any, signed: Any, unsigned: Any) -> Any:
        """Whichever of three things suits this kind of lane."""
        if isinstance(self.dtype, types.Float):
            return floating
        return signed if getattr(self.dtype, "signed", False) else unsigned


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes))


def llvm_name(kind: ir.Type) -> str:
    """How LLVM spells a type in the name of an intrinsic."""
    return f"v{kind.count}{llvm_name(kind.element)}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
    """Emit a call to an LLVM intrinsic."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def shuffle(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, picks: Any) -> ir.Value:
    """Emit the vector made of the lanes `picks` of `first` followed by `second`."""
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), list(picks)))


def as_vector(context: Any, builder: ir.IRBuilder, value: ir.Value, given: types.Type, wanted: Vector) -> ir.Value:
    """Emit `value` as the vector `wanted`: itself, or a scalar repeated in every lane."""
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), ir.IntType(32)(0))
    return shuffle(builder, first, empty, [0] * wanted.lanes)


def as_vectors(context: Any, builder: ir.IRBuilder, values: Any, given: Any) -> list[ir.Value]:
    """Emit operands that mix scalars with vectors of one type as vectors of that type."""
    wanted = common_vector(*given)
    assert wanted is not None
    return [as_vector(context, builder, value, kind, wanted) for value, kind in zip(values, given, strict=True)]


def common_vector(*given: types.Type) -> Vector | None:
    """The one vector type among operands that are otherwise numbers, or None."""
    others = {kind for kind in given if not isinstance(kind, types.Number | types.Boolean)}
    only = others.pop() if len(others) == 1 else None
    return only if isinstance(only, Vector) else None


def compare(builder: ir.IRBuilder, vector: Vector, symbol: str, a: ir.Value, b: ir.Value) -> ir.Value:
    """Emit a comparison that, like Python's, is false for NaN unless it is `!=`."""
    floating = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
    return vector.choose(floating, builder.icmp_signed, builder.icmp_unsigned)(symbol, a, b)


def _define(function: Any, emit: Callable[..., ir.Value], *, operands: int = 2, mask: bool = False) -> None:
    """Teach Numba an operator. Emitting it in place compiles many times faster than `overload` does."""

    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, args: Any, _: Any) -> Any:
            vector = common_vector(*args)
            if vector is None or len(args) != operands:
                return None
            return (Vector(types.boolean, vector.lanes) if mask else vector)(*map(types.unliteral, args))

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return emit(builder, common_vector(*signature.args), *as_vectors(context, builder, args, signature.args))

    pairs = [(Vector, Vector), (Vector, types.Number), (types.Number, Vector)]
    for kinds in pairs if operands == 2 else [(Vector,)]:
        lower_builtin(function, *kinds)(lower)


def _arithmetic(name: str, *instructions: str | None) -> None:
    def emit(builder: ir.IRBuilder, vector: Vector, a: ir.Value, b: ir.Value) -> ir.Value:
        return getattr(builder, vector.choose(*instructions))(a, b)

    _define(getattr(operator, f"__{name}__"), emit)
    _define(getattr(operator, f"__i{name}__"), emit)


def _comparison(function: Any, symbol: str) -> None:
    _define(function, lambda builder, vector, a, b: compare(builder, vector, symbol, a, b), mask=True)


_arithmetic("add", "fadd", "add", "add")
_arithmetic("sub", "fsub", "sub", "sub")
_arithmetic("mul", "fmul", "mul", "mul")
_arithmetic("truediv", "fdiv", None, None)
_arithmetic("and", None, "and_", "and_")
_arithmetic("or", None, "or_", "or_")
_arithmetic("xor", None, "xor", "xor")
_arithmetic("lshift", None, "shl", "shl")
_arithmetic("rshift", None, "ashr", "lshr")
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.gt, ">")
_comparison(operator.ge, ">=")
_comparison(operator.eq, "==")
_comparison(operator.ne, "!=")
_define(operator.neg, lambda builder, vector, a: vector.choose(builder.fneg, builder.neg, builder.neg)(a), operands=1)
_define(operator.invert, lambda builder, _, a: builder.not_(a), operands=1)
