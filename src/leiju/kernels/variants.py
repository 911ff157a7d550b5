"""Choosing among inlined functions by a named tuple's class, so that a kernel compiles only the one that it meets."""

from typing import Any

from numba.extending import overload

from leiju.kernels.compiler import OPTIONS


def by_class(cases: dict[Any, Any]) -> Any:
    """A function for kernels that is, at compile time, the `@inline` case for the class of its first argument."""

    def chosen(*_: Any) -> Any:
        raise NotImplementedError("Only kernels can call this.")

    options: Any = {"forceinline": True, **OPTIONS}
    overload(chosen, jit_options=options, strict=False)(lambda *kinds: cases[kinds[0].instance_class].py_func)
    return chosen
