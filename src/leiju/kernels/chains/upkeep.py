"""Small loops between the passes, which NumPy would make the greater part of a step on a short sequence."""

from leiju.kernels.chains.emissions import Numbers
from leiju.kernels.chains.scaled import LANES
from leiju.kernels.compiler import kernel
from leiju.kernels.gaussians.tile import Floats

_AGREEMENT = 1e-12
_UNVISITED = 1e-40  # Counts below this come from the scaled pass's floor, or might as well.


@kernel
def seams_agree(seams: Floats, windows: Numbers, k: int) -> bool:
    """Whether these windows enter with the values that the ones before leave with, up to a common factor."""
    for window in windows:
        (group, lane), (before, left) = divmod(window, LANES), divmod(window - 1, LANES)
        for direction in range(2):
            entering = leaving = 0.0
            for j in range(k):
                entering += seams[group, direction, 0, j, lane]
                leaving += seams[before, direction, 1, j, left]
            for j in range(k if entering or leaving else 0):  # With no backward pass, both are zero.
                ours, theirs = (
                    seams[group, direction, 0, j, lane] / entering,
                    seams[before, direction, 1, j, left] / leaving,
                )
                if not abs(ours - theirs) <= _AGREEMENT * theirs:
                    return False
    return True


@kernel
def normalise_counts(counts: Floats, previous: Floats) -> None:
    """Make each row sum to 1, with zero for what is negative. A row with no counts becomes the previous one."""
    for i in range(len(counts)):
        total = 0.0
        for j in range(counts.shape[1]):
            total += max(counts[i, j], 0.0)
        for j in range(counts.shape[1]):
            counts[i, j] = max(counts[i, j], 0.0) / total if total > _UNVISITED else previous[i, j]
