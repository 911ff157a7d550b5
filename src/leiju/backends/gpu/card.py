"""Which card does the work, and how arrays get to it."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import torch
import triton
from torch import Tensor

Method = TypeVar("Method", bound=Callable[..., Any])

INTERPRETED: bool = triton.knobs.runtime.interpret
"""Whether `TRITON_INTERPRET=1` has the kernels run, slowly, on the CPU."""


def find_card(name: str) -> torch.device:
    """The card that `"cuda"` or `"cuda:N"` means, or an error that says why there is none."""
    if INTERPRETED:
        return torch.device("cpu")
    if torch.version.cuda is None:
        raise RuntimeError(f"device={name!r} needs PyTorch with CUDA, and this is {torch.__version__}, without it.")
    count, index = torch.cuda.device_count(), torch.device(name).index
    if (index or 0) >= count:
        raise RuntimeError(f"device={name!r} was asked for, but PyTorch finds {count or 'no'} NVIDIA GPU(s) here.")
    card = torch.device("cuda", torch.cuda.current_device() if index is None else index)
    if torch.cuda.get_device_capability(card) < (8, 0):
        raise RuntimeError(f"The GPU must be of compute capability 8.0 or later: {torch.cuda.get_device_name(card)}.")
    return card


def working_on(card: torch.device) -> torch.cuda.device:
    """A context in which kernels go to this card: Triton launches on the current one, wherever the arrays are."""
    return torch.cuda.device(-1 if INTERPRETED else card)


def on_own_card(method: Method) -> Method:
    """Run a method with its object's `card` as the current one."""

    @functools.wraps(method)
    def wrapped(self: Any, *args: Any, **kwargs: Any) -> Any:
        with working_on(self.card):
            return method(self, *args, **kwargs)

    return cast(Method, wrapped)


@functools.cache
def processors(card: torch.device) -> int:
    """How many multiprocessors the card has."""
    return 1 if INTERPRETED else torch.cuda.get_device_properties(card).multi_processor_count


def free_bytes(card: torch.device) -> int:
    """The memory that can still be had, PyTorch's idle blocks included."""
    if INTERPRETED:
        return 1 << 40
    return torch.cuda.mem_get_info(card)[0] + torch.cuda.memory_reserved(card) - torch.cuda.memory_allocated(card)


def share(array: np.ndarray[Any, Any]) -> Tensor:
    """A tensor over a host array's own memory, for reading."""
    return torch.from_numpy(np.asarray(_Plain(np.ascontiguousarray(array))))


class _Plain:
    """PyTorch warns of a read-only array, and refuses a negative stride even along an axis of length 1."""

    def __init__(self, array: np.ndarray[Any, Any]) -> None:
        self.owner = array
        self.__array_interface__ = {**array.__array_interface__, "data": (array.ctypes.data, False), "strides": None}


def upload(values: Any, card: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """A C-ordered tensor on the card, from a host array, which is copied, or from a tensor, which may not be."""
    if isinstance(values, Tensor):
        return values.to(card, dtype).contiguous()
    return share(values).to(card, dtype, copy=True)


def download(values: Tensor) -> np.ndarray[Any, Any]:
    """A copy on the host."""
    return values.to("cpu", copy=True).numpy()


class Mailbox:
    """A few float64 values that a kernel writes straight into the host's memory."""

    def __init__(self, size: int) -> None:
        self.values = torch.empty(size, dtype=torch.float64, pin_memory=not INTERPRETED)
        self.posted = None if INTERPRETED else torch.cuda.Event()

    def post(self) -> None:
        """Note that the kernel has been launched."""
        if self.posted is not None:
            self.posted.record()

    def read(self) -> list[float]:
        """Wait for that kernel, though not for any launched since."""
        if self.posted is not None:
            self.posted.synchronize()
        return self.values.tolist()


def ceil_div(count: int, size: int) -> int:
    """How many pieces of `size` hold `count`. Triton's own takes microseconds."""
    return -(-count // size)


def power_above(count: int) -> int:
    """The least power of two that is at least `count`."""
    return 1 << (count - 1).bit_length()
