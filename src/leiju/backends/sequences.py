"""The bulk passes of a hidden Markov model over sequences in memory."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.gaussians import Workshop, part_count
from leiju.backends.interface import Floats
from leiju.backends.windows import Windows, cut_windows
from leiju.kernels.chains.emissions import MISSING, START, Numbers, Posteriors, Readings, Symbols
from leiju.kernels.chains.logs import Walk, empty_walker, find_paths, sweep_sequences
from leiju.kernels.chains.scaled import FLOOR, LANES, Pass, empty_lattice, sweep_windows
from leiju.kernels.chains.upkeep import seams_agree
from leiju.kernels.gaussians.tile import BLOCK
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.threads import spans

Source = Readings | Symbols

_FIRST_MARGIN, _WIDENING = 64, 3
_MOST_LEAK = 2.0**-60
_LATTICE_VALUES = 1 << 22  # Working space may take this many values, or twice those of a lattice of all rows.


class Visits(NamedTuple):
    """What one pass came to, beside what went to its sink. Passes over different sequences add up."""

    log_likelihood: float
    """If it is not finite, some step has no likelihood at all, and nothing else holds."""
    moves: Floats
    """Laid out as the chain: how often each move is expected to have been made."""


class Sequences:
    """Answers for k states. A chain is by (state, next state), with the start probabilities as one more row.

    The scaled pass is tried first. It raises probabilities to a floor, which can only add weight to the paths that
    use them, and it counts those paths: if they are negligible, its answer stands. If they are not, or if the chain
    remembers for too long to be cut into windows, the pass is made in logarithms.
    """

    def __init__(
        self, lengths: Numbers, missing: NDArray[np.bool_] | None, k: int, columns: int, cycles: float, shortest: int
    ) -> None:
        """`cycles` is the rough cost of a step's emissions, and `columns` how many numbers they read. The sums of a
        part are cheap beside `shortest` steps."""
        self.starts, self.k, self.columns = np.concatenate([[0], lengths.cumsum()]), k, columns
        self.flags = np.zeros(self.starts[-1], np.uint8) if missing is None else missing * np.uint8(MISSING)
        self.flags[self.starts[:-1]] |= START
        work = len(self.flags) * (cycles + 8 + k * k / 4)
        self.parts = part_count(work, len(self.flags) // shortest)
        self.tasks = spans(self.parts, work / self.parts)
        self.margin = 0
        self.windows: Windows | None = None

    def expect(self, chain: Floats, source: Source, cleared: Callable[[], Any], both_ways: bool = True) -> Visits:
        """One forward and backward pass. `cleared` gives the posteriors' sink, with zeros for `parts` parts."""
        floored = chain < FLOOR
        raised = np.count_nonzero(floored)
        if not self.margin:
            self._widen()
        while self.windows is not None:
            task = self._scaled(np.maximum(chain, FLOOR), source, cleared(), self.windows, bool(both_ways or raised))
            flows, fit = self._unpadded(task.flows), sum(task.fits.tolist())
            if raised and flows[floored].sum() * FLOOR > _MOST_LEAK:
                break
            if not math.isfinite(fit) or seams_agree(task.seams, self.windows.guessed, self.k):
                return Visits(fit, flows * chain)
            self._widen()
        return self._in_logarithms(chain, source, cleared())

    def log_likelihood(self, chain: Floats, source: Source) -> float:
        """Of all sequences."""
        return self.expect(chain, source, partial(Posteriors, np.empty((0, self.k))), False).log_likelihood

    def posteriors(self, chain: Floats, source: Source) -> tuple[float, Floats]:
        """The log likelihood, and the probability of each state at each step."""
        values = np.empty((len(self.flags), self.k))
        return self.expect(chain, source, partial(Posteriors, values)).log_likelihood, values

    def likeliest_states(self, chain: Floats, source: Source) -> tuple[float, Numbers]:
        """The log probability of the likeliest paths together with what was observed, and their states."""
        logs, rows, fits = self._logarithms(chain), len(self.flags), np.zeros(self.parts)
        origins, states = np.empty((rows, logs.shape[1]), np.min_scalar_type(self.k - 1)), np.empty(rows, np.int64)
        self._walk(find_paths, source, self.flags, self._whole_parts(), logs, origins, states, fits)
        return sum(fits.tolist()), states

    def _widen(self) -> None:
        self.margin = self.margin * _WIDENING or _FIRST_MARGIN
        windows, each = cut_windows(self.starts, self.margin, self.parts), 2 * self.k + self.columns
        self.windows = (
            windows if windows.steps * LANES <= max(_LATTICE_VALUES / each, 2 * len(self.flags), 4096) else None
        )
        self.lattices = Workshop(partial(empty_lattice, self.k, self.columns, windows.steps))

    def _scaled(self, chain: Floats, source: Source, sink: Any, windows: Windows, both_ways: bool) -> Pass:
        chain = self._padded(chain, BLOCK)
        fits, flows = np.zeros(self.parts), np.zeros((self.parts, *chain.shape))
        seams = np.zeros((len(windows.rows), 2, 2, chain.shape[1], LANES))
        task = Pass(self.flags, windows.rows, windows.bounds, chain, both_ways, fits, flows, seams)
        self.lattices.run(sweep_windows, self.tasks, source, sink, task)
        return task

    def _in_logarithms(self, chain: Floats, source: Source, sink: Any) -> Visits:
        logs = self._logarithms(chain)
        results = np.empty((len(self.flags), logs.shape[1])), np.zeros(self.parts), np.zeros((self.parts, *logs.shape))
        task = Walk(self.flags, self._whole_parts(), logs, logs[:-1].T.copy(), *results)
        self._walk(sweep_sequences, source, sink, task)
        return Visits(sum(task.fits.tolist()), self._unpadded(task.moves))

    def _walk(self, kernel: Callable[..., None], *args: Any) -> None:
        Workshop(partial(empty_walker, self.k, self.columns)).run(kernel, self.tasks, *args)

    def _whole_parts(self) -> Numbers:
        """The first rows of parts that cut no sequence."""
        return self.starts[self.starts.searchsorted(np.arange(self.parts + 1) * len(self.flags) // self.parts)]

    def _padded(self, chain: Floats, multiple: int) -> Floats:
        k, width = self.k, padded(self.k, multiple)
        wide = np.zeros((width + 1, width))
        wide[:k, :k], wide[-1, :k] = chain[:k], chain[k]
        return wide

    def _unpadded(self, parts: Floats) -> Floats:
        total = np.add.reduce(parts) if len(parts) > 1 else parts[0]
        total[self.k] = total[-1]
        return total[: self.k + 1, : self.k]

    def _logarithms(self, chain: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._padded(chain, CHUNK))
