"""Random rows from partitions. The same random numbers pick the same rows, however those are cut up."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.partitions.parts import Jobs, Part, Parts

Numbers = NDArray[np.intp]
Masses = Callable[[Part], Floats]
"""How likely each row of a part is to be drawn."""


def _total(part: Part, masses: Masses) -> float:
    return float(masses(part).sum())


def passing(masses: Floats, targets: Floats) -> Numbers:
    """Where the running sum passes each target. Rounding cannot lead past the last place with any mass."""
    running = masses.cumsum()
    return np.minimum(running.searchsorted(targets, side="right"), running.searchsorted(running[-1]))


def _locate(part: Part, masses: Masses, targets: Floats) -> Numbers:
    return part.first + passing(masses(part), targets)


class Wheel:
    """Draws with replacement, by asking only the parts on which the draws fall."""

    def __init__(self, parts: Parts, masses: Masses = Part.all_weights) -> None:
        self.parts, self.masses, self.totals = parts, masses, np.array(parts.ask(_total, masses))
        self.total = float(self.totals.sum())

    def at(self, fractions: Floats) -> Numbers:
        """The rows at which the running sum of the masses passes these shares of a positive total."""
        targets, rows = fractions * self.total, np.empty(len(fractions), np.intp)
        owners, before = passing(self.totals, targets), np.append(0, self.totals.cumsum())
        order = owners.argsort(kind="stable")
        asked, firsts = np.unique(owners[order], return_index=True)
        jobs: Jobs = {
            self.parts.numbers[owner]: (self.masses, np.maximum(own - before[owner], 0))
            for owner, own in zip(asked.tolist(), np.split(targets[order], firsts[1:]), strict=True)
        }
        rows[order] = np.concatenate(self.parts.run(_locate, jobs))
        return rows


def _without(masses: Masses, taken: Numbers, part: Part) -> Floats:
    left, own = masses(part).copy(), taken - part.first
    left[own[(own >= 0) & (own < len(left))]] = 0
    return left


def draw_distinct(parts: Parts, masses: Masses, count: int, fractions: Callable[[int], Floats]) -> Numbers:
    """Different rows, as NumPy's `choice` draws them from the same numbers. If too few have any mass, some repeat."""
    taken = np.empty(0, np.intp)
    while len(taken) < count and (wheel := Wheel(parts, partial(_without, masses, taken))).total:
        taken = np.append(taken, list(dict.fromkeys(wheel.at(fractions(count - len(taken))).tolist())))
    return np.resize(taken, count)


def _is_present(part: Part) -> Floats:
    return (part.all_weights() > 0).astype(np.float64)


class Present:
    """The numbers of the rows that have any weight, as an array that is never written out."""

    def __init__(self, parts: Parts) -> None:
        self.count = parts.mass.present
        self.wheel = Wheel(parts, _is_present) if self.count < len(parts) else None

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, places: Numbers) -> Numbers:
        return self.wheel.at((places + 0.5) / self.count) if self.wheel else places


class _Lots(NamedTuple):
    rows: Numbers
    keys: Floats


def _least(count: int, lots: list[_Lots]) -> _Lots:
    rows, keys = map(np.concatenate, zip(*lots, strict=True))
    order = np.lexsort((rows, keys))[:count]
    return _Lots(rows[order], keys[order])


def _draw_lots(part: Part, masses: Masses, count: int, seed: int) -> _Lots:
    mass = masses(part)
    keys = np.random.Generator(np.random.PCG64(seed).advance(part.first)).random(len(mass))
    with np.errstate(all="ignore"):
        np.divide(np.log(keys, out=keys), mass, out=keys)
    np.negative(keys, out=keys)
    rows = np.flatnonzero(keys <= np.partition(keys, count)[count]) if count < len(keys) else np.arange(len(keys))
    rows = rows[mass[rows] > 0]
    return _least(count, [_Lots(part.first + rows, keys[rows])])


def draw_apart(parts: Parts, masses: Masses, count: int, seed: int) -> Numbers:
    """Up to `count` different rows of positive mass, in one pass (Efraimidis and Spirakis 2006)."""
    return parts.total(partial(_least, count), _draw_lots, masses, count, seed).rows
