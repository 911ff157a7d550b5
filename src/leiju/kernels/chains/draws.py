"""Random walks and random symbols, from numbers that the caller drew."""

from leiju.kernels.chains.emissions import Numbers
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.gaussians.tile import Floats


@inline
def _pick(running: Floats, fraction: float) -> int:
    """The first place at which a running sum passes a fraction of its total."""
    low, high, level = 0, len(running) - 1, fraction * running[-1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if running[middle] > level else (middle + 1, high)
    return low


@kernel
def draw_walk(running: Floats, state: int, fractions: Floats, states: Numbers) -> None:
    """Move on from a state, by running sums of the transitions."""
    for step in range(len(states)):
        states[step] = state = _pick(running[state], fractions[step])


@kernel
def draw_symbols(running: Floats, states: Numbers, fractions: Floats, symbols: Numbers) -> None:
    """A symbol for each state, by running sums of their probabilities."""
    for step in range(len(states)):
        symbols[step] = _pick(running[states[step]], fractions[step])
