"""Distances that the caller supplies. Their rows have one column, which holds the row's number."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from leiju.kernels.memory import gather
from leiju.kernels.vectors import convert, lane, operation


class Precomputed(NamedTuple):
    """`matrix[query, reference]`."""

    matrix: NDArray[Any]

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return convert(gather(self.matrix, convert(a * self.matrix.shape[1] + b, np.int64)), np.float64)


@operation
def _call_python(_: Any, address: Any, queries: Any, reference: Any) -> Any:
    """Take the GIL and call a Python object for each lane. What it raises leaves the kernel as that exception."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> ir.Value:
        python, index = context.get_python_api(builder), ir.IntType(64)
        function = builder.inttoptr(args[0], python.pyobj)
        results = cgutils.alloca_once_value(builder, args[1])
        state = python.gil_ensure()
        with cgutils.for_range(builder, index(queries.lanes)) as loop:
            numbers = [python.float_from_double(x) for x in (builder.extract_element(args[1], loop.index), args[2])]
            answer = python.call_function_objargs(function, numbers)
            for number in numbers:
                python.decref(number)
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, answer)):
                python.gil_release(state)
                context.call_conv.return_exc(builder)
            value = python.float_as_double(answer)
            builder.store(builder.insert_element(builder.load(results), value, loop.index), results)
            python.decref(answer)
        python.gil_release(state)
        return builder.load(results)

    return queries(types.intp, queries, types.float64), emit


class Callback(NamedTuple):
    """`function(query, reference)`, which takes and returns Python floats. `address` is its `id`: keep it alive."""

    address: int

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        return _call_python(self.address, a, lane(b, 0))
