"""Find, for 1, 2, 3 and more sizes, the centres that fit the most people."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.covering import Grid, Room, Words, anneal
from leiju.kernels.threads import parallel_map

Floats = NDArray[np.float64]

SAMPLE = 2**14
"""The most people on whom a chart is sought."""

# 88.3 - 84.3 is within 4, whatever binary fractions make of it.
_SLACK = 1 + 1e-9
_FOLDS = 5
_STARTS = 5
_VISITS = 1500
_HEATS = (0.4, 0.04)


class Chart(NamedTuple):
    """`held_out` is the share of people fitted by charts of as many sizes that were sought without them."""

    centres: Floats
    held_out: float


def misfits(people: Floats, centre: Floats, tolerances: Floats) -> Floats:
    """Return each person's worst known measurement, as its distance from a centre in tolerances. Up to 1 is a fit."""
    return np.fmax.reduce(np.abs(people.T - centre[:, None]) / (tolerances * _SLACK)[:, None], axis=0)


def nearest(people: Floats, centres: Floats, tolerances: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Return the size with the least misfit, which therefore fits if any does, and that misfit; -1 if none is known."""
    people, labels, least = np.asfortranarray(people), np.full(len(people), -1), np.full(len(people), np.inf)
    for label, centre in enumerate(centres):
        own = misfits(people, centre, tolerances)
        labels[own < least], least = label, np.fmin(least, own)
    return labels, least


def fitted_share(people: Floats, centres: Floats, tolerances: Floats) -> float:
    return float((nearest(people, centres, tolerances)[1] <= 1).mean())


def charts(people: Floats, tolerances: Floats, steps: Floats, seed: int) -> Iterator[Chart]:
    """Yield the chart of each number of sizes. Each fits at least as many people as the one before."""
    # Sorted first, so that the order of the rows changes nothing.
    people = np.random.default_rng(seed).permutation(people[np.lexsort(people.T)])
    folds = np.arange(len(people)) % _FOLDS
    trials = [(people, _STARTS)] + [(people[folds != fold], 1) for fold in range(min(_FOLDS, len(people)))]
    searches = [_Search(part, tolerances, steps, starts, seed).grow() for part, starts in trials]
    while True:
        centres, *others = parallel_map(next, searches)
        held = [nearest(people[folds == fold], own, tolerances)[1] <= 1 for fold, own in enumerate(others)]
        yield Chart(centres[np.lexsort(centres.T[::-1])], float(np.concatenate(held).mean()))


class _Search:
    def __init__(self, people: Floats, tolerances: Floats, steps: Floats, starts: int, seed: int) -> None:
        self.people, self.tolerances, self.starts = np.asfortranarray(people), tolerances, starts
        self.random, self.sample = np.random.default_rng(seed), self.people[:SAMPLE]
        self.lines = [_lines(*own) for own in zip(self.sample.T, tolerances, steps, strict=True)]
        self.values, self.firsts = np.concatenate(self.lines), np.cumsum([0, *map(len, self.lines)])
        slabs = [_slabs(*own) for own in zip(self.sample.T, self.lines, tolerances, strict=True)]
        self.grid = Grid(np.vstack(slabs), self.firsts, self._snap(self.sample))

    def grow(self) -> Iterator[Floats]:
        centres = np.empty((0, len(self.lines)), np.int64)
        for k in count(1):
            extended = np.vstack([centres, self.grid.homes[self._misfits(centres, self.sample).argmax()]])
            fresh = [self.grid.homes[self.random.integers(len(self.sample), size=k)] for _ in range(self.starts - 1)]
            reach = max(self._covered(centres) / max(k - 1, 1), 1) if k > 1 else len(self.sample) / 10
            heats = np.sqrt(reach) * np.geomspace(*_HEATS, min(_VISITS, 400 + 2 * len(self.sample)) * min(k, 12))
            # `extended` covers all that the last chart did, so the best of these cannot cover fewer.
            found = [*(self._anneal(start, heats) for start in (extended, *fresh)), extended]
            centres = self._centred(max(found, key=self._covered))
            yield self.values[centres]

    def _snap(self, points: Floats) -> Words:
        places = [((own[1:] + own[:-1]) / 2).searchsorted(x) for own, x in zip(self.lines, points.T, strict=True)]
        return np.column_stack(places) + self.firsts[:-1]

    def _misfits(self, centres: Words, people: Floats) -> Floats:
        return nearest(people, self.values[centres], self.tolerances)[1]

    def _covered(self, centres: Words) -> int:
        if len(self.people) > SAMPLE:
            return int(np.count_nonzero(self._misfits(centres, self.people) <= 1))
        boxes = np.bitwise_and.reduce(self.grid.slabs[centres], axis=1)
        return int(np.bitwise_count(np.bitwise_or.reduce(boxes).view(np.uint64)).sum())

    def _anneal(self, start: Words, heats: Floats) -> Words:
        (k, width), words, best = start.shape, self.grid.slabs.shape[1], np.empty_like(start)
        spaces = (np.empty(shape, np.int64) for shape in ((k, words), words, words, width, width))
        anneal(self.grid, start.copy(), heats, Room._make([*spaces, self.random.bit_generator.random_raw(1)]), best)
        return best

    def _centred(self, centres: Words) -> Words:
        """Move each size to the middle of its wearers where that loses nobody. A size with none takes the worst fit."""
        if len(self.people) > SAMPLE:
            return centres
        most = self._covered(centres)
        for _ in range(3):
            labels, least = nearest(self.people, self.values[centres], self.tolerances)
            for label in range(len(centres)):
                wearers, moved = self.people[(labels == label) & (least <= 1)], centres.copy()
                if not len(wearers):
                    wearers, least[least.argmax()] = self.people[[least.argmax()]], 1
                moved[label] = self._snap((wearers.min(axis=0) + wearers.max(axis=0))[None] / 2)
                if (covered := self._covered(moved)) >= most:
                    centres, most = moved, covered
        return centres


def _lines(values: Floats, tolerance: float, step: float) -> Floats:
    """Return the multiples of a step that are within a tolerance of somebody, and not beyond everybody."""
    nearest, reach = np.unique(np.rint(values / step)), np.ceil(tolerance / step)
    multiples = np.unique((nearest[:, None] + np.arange(-reach, reach + 1)).clip(nearest[0] - 1, nearest[-1] + 1))
    return np.array([float(f"{value:.14g}") for value in multiples * step + 0.0])


def _slabs(values: Floats, lines: Floats, tolerance: float) -> Words:
    slabs = np.zeros((len(lines), -(-len(values) // 512) * 64), np.uint8)
    for slab, line in zip(slabs, lines, strict=True):
        bits = np.packbits(np.abs(values - line) / (tolerance * _SLACK) <= 1, bitorder="little")
        slab[: len(bits)] = bits
    return slabs.view(np.int64)
