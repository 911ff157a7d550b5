"""Whether work goes to the CPU or a GPU. PyTorch is imported only once the answer is a GPU."""

import re
from importlib.util import find_spec
from typing import Any

import numpy as np

from leiju.partitions.kinds import refuse_partitioned

_CUDA = 2  # DLPack's number for the memory of an NVIDIA GPU.


class GpuInput:
    """Marks an input that a GPU is to work on. The class that does the work cannot be named without PyTorch."""

    given: Any
    """The input as the caller gave it."""


def library_of(values: Any) -> str | None:
    """The name "torch" or "cupy" for their arrays, else None."""
    if type(values) is np.ndarray or not hasattr(values, "__dlpack_device__"):
        return None
    modules = {kind.__module__.partition(".")[0] for kind in type(values).__mro__}
    return "torch" if "torch" in modules else "cupy" if "cupy" in modules else None


def home_of(values: Any) -> str | None:
    """The device, as "cuda:N", of a tensor or CuPy array on a GPU; else None."""
    kind, number = values.__dlpack_device__() if library_of(values) else (None, 0)
    return f"cuda:{number}" if kind == _CUDA else None


def choose_gpu(device: Any, X: Any) -> str | None:
    """The GPU that is to work on X, or None for the CPU. With no `device`, work is done where X is."""
    if device is None:
        return home_of(X)
    if (name := str(device)) == "cpu":
        return None
    if not re.fullmatch(r"cuda(:\d+)?", name):
        raise ValueError(f'device must be None, "cpu", "cuda" or "cuda:N", not {device!r}.')
    if missing := [package for package in ("torch", "triton") if find_spec(package) is None]:
        raise ImportError(f"device={name!r} needs {' and '.join(missing)}: in leiju's checkout, pip install '.[gpu]'")
    return home_of(X) or name if name == "cuda" else name


def on_host(values: Any) -> Any:
    """A tensor or CuPy array as NumPy's, and anything else as it is, unless it is partitioned."""
    refuse_partitioned("This function, or this argument,", values)
    library = library_of(values)
    if library == "torch":
        narrow = values.is_floating_point() and values.itemsize < 4  # NumPy has no bfloat16.
        return (values.float() if narrow else values).numpy(force=True)
    return values.get() if library else values


def like(given: Any, result: Any) -> Any:
    """A result, from the host or a GPU, in the array type that was given and on its device; by default, NumPy's."""
    library = library_of(given)
    if library is None:
        return on_host(result)
    import torch

    tensor = torch.as_tensor(result, device=home_of(given) or "cpu")
    if library == "torch":
        return tensor
    import cupy

    with given.device:
        return cupy.from_dlpack(tensor)
