"""From distances back to keys."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.distances import Distance, finish
from leiju.kernels.memory import load_first, store_first
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.vectors import reinterpret, splat, where

_TOP = 2.0**1020


@kernel
def find_keys(start: int, stop: int, distance: Distance, divisor: float, values: NDArray[np.float64]) -> None:
    """Replace each value by the greatest key whose distance, over `divisor`, does not exceed it, one bit at a time.

    Values beyond every distance, as angles can be, get keys beyond every key, in their own order.
    """
    for at in range(start, stop, WIDTH):
        wanted, keys = load_first(values, at, stop - at, WIDTH), splat(0, WIDTH)
        for bit in range(62, -1, -1):
            trial = reinterpret(keys | (1 << bit), np.float64)
            keys = where((finish(distance, trial) / divisor <= wanted) & (trial <= _TOP), keys | (1 << bit), keys)
        found = where(wanted > 0.0, reinterpret(keys, np.float64), 0.0)
        store_first(values, at, stop - at, where(found < _TOP, found, (wanted + 1.0) * _TOP))
