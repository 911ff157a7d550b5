"""Disjoint sets, as an array of parents that starts as `np.arange(count)`. A set's root is its lowest member."""

from typing import Any

from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load_one
from leiju.kernels.vectors import operation


@inline
def find(parents: NDArray[Any], member: int) -> int:
    """The root of a member's set. The path is halved on the way (Tarjan and van Leeuwen 1984)."""
    parent = load_one(parents, member)
    while load_one(parents, parent) != parent:
        parents[member] = load_one(parents, parent)
        member = load_one(parents, parent)
        parent = load_one(parents, member)
    return parent


@inline
def join(parents: NDArray[Any], a: int, b: int) -> bool:
    """Unite the sets of two members, and say whether they were apart."""
    a, b = find(parents, a), find(parents, b)
    parents[max(a, b)] = min(a, b)
    return a != b


@kernel
def number_sets(parents: NDArray[Any]) -> int:
    """Overwrite each parent with the number of its set, in order of the roots, and return how many there are."""
    count = 0
    for member in range(len(parents)):
        parent = parents[member]
        parents[member] = count if parent == member else load_one(parents, parent)
        count += parent == member
    return count


@kernel
def mark_joins(parents: NDArray[Any], ends: NDArray[Any], joined: NDArray[Any]) -> None:
    """Join the two ends of each edge in turn, and mark the edges whose ends were apart (Kruskal 1956)."""
    for edge in range(len(ends)):
        joined[edge] = join(parents, ends[edge, 0], ends[edge, 1])


@operation
def _adopt(_: Any, parents: Any, root: Any, parent: Any) -> Any:
    """In one indivisible step, give a root a parent if it still is a root; and say whether it was."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> ir.Value:
        address = builder.gep(context.make_array(parents)(context, builder, args[0]).data, [args[1]])
        old, new = (context.cast(builder, value, types.intp, parents.dtype) for value in args[1:])
        return builder.extract_value(builder.cmpxchg(address, old, new, "seq_cst"), 1)

    return types.boolean(parents, types.intp, types.intp), emit


@inline
def join_shared(parents: NDArray[Any], a: int, b: int) -> int:
    """Like `join`, while other threads find and join too (Anderson and Woll 1991). Returns a member of the united set.

    Every parent ever written is a lower member of the same set, so the sets come out the same in any order.
    """
    while True:
        a, b = find(parents, a), find(parents, b)
        if a == b or _adopt(parents, max(a, b), min(a, b)):
            return min(a, b)
