"""Each row's nearest centre: skip the rows whose label still holds, screen the rest, and recheck the close calls."""

import torch
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, free_bytes
from leiju.backends.gpu.halves import Rounded, halve_centres, padded
from leiju.backends.gpu.margins import Margins, Step
from leiju.backends.gpu.proof import product_error
from leiju.backends.gpu.recheck import Recheck, Verdicts
from leiju.backends.gpu.screen import shape_for
from leiju.backends.gpu.sections import BYTES_A_SECTION, Sections, arrange

FEWEST_PRODUCTS_FOR_SECTIONS = 1 << 39
"""Rows times centres times columns. A smaller screen takes two milliseconds, and sections cannot repay their setup."""


class Labeller:
    """Labels, and bounds by which they outlast small moves of the centres. Nothing here waits for the card."""

    def __init__(self, rounded: Rounded, *, once: bool = False) -> None:
        table, height = rounded.table, rounded.height
        n, d = table.values.shape
        self.rounded, self.shape, self.once = rounded, shape_for(padded(d)), once
        self.labels, self.margins = table.empty(n, torch.int32), table.empty(n, torch.float32)
        self.masks = table.empty(height, torch.int64), table.empty(height, torch.int64)
        self.recheck = Recheck(height, table.card)
        self.bounds: Margins | Sections | None = None
        self.step: Step | None = None
        self.selected: Verdicts | None = None
        """If set, the latest step is only prepared: its rows are listed, and await the screen."""

    def prepare(self, centres: Tensor) -> None:
        """Do the cheap first part of `relabel`, which changes no label, for centres that are likely to come next."""
        if self.rounded.kept is not None:
            self.selected = self._select(self._advance(centres), slice(None))

    def relabel(self, centres: Tensor) -> None:
        """Bring `labels` up to date."""
        prepared = self.selected if self.step is not None and self.step.centres is centres else None
        step, self.selected = (self.step if prepared else None) or self._advance(centres), None
        assert self.bounds is not None
        for span in self.rounded.spans():
            verdicts = prepared or self._select(step, span)
            active = self.bounds.active if step.follows and isinstance(self.bounds, Margins) else None
            self.bounds.screen(step, self.rounded.halves(span, active, verdicts.counters), verdicts)
            self.recheck.settle(self.rounded, span, centres, self.bounds.order, step.shape.group, verdicts)
        self.counters = verdicts.counters

    def _advance(self, centres: Tensor) -> Step:
        (k, d), shape = centres.shape, self.shape
        follows = self.step is not None and len(self.step.centres) == k
        if not follows:
            self.bounds = None  # Free the old bounds before making the new.
            self.bounds = self._new_bounds(centres)
        assert self.bounds is not None
        size = self.bounds.size if isinstance(self.bounds, Sections) else shape.breadth
        gamma, previous = product_error(padded(d), shape.tag_bits(k)), self.step and self.step.centres
        halves = halve_centres(
            centres,
            self.rounded.frame,
            ceil_div(k, size) * size,
            gamma,
            previous if follows else None,
            self.bounds.order,
        )
        self.step = Step(centres, halves, shape, gamma, follows)
        return self.step

    def _new_bounds(self, centres: Tensor) -> Margins | Sections:
        """Sections pay where the products dwarf all else. They take at most half the memory that the halves do."""
        n, (k, d), rounded, breadth = len(self.labels), centres.shape, self.rounded, self.shape.breadth
        size = breadth * ceil_div(ceil_div(k, breadth), max(min(padded(d) // BYTES_A_SECTION, 32), 1))
        worthwhile = d > 256 and k > 3 * size and n * k * d >= FEWEST_PRODUCTS_FOR_SECTIONS and not self.once
        if worthwhile and rounded.kept is not None and 2 * n * padded(d) < free_bytes(centres.device):
            return Sections(n, arrange(halve_centres(centres, rounded.frame, k, 0.0).values.float(), size), size)
        return Margins(rounded.height, centres.device)

    def _select(self, step: Step, span: slice) -> Verdicts:
        assert self.bounds is not None
        parts = (self.labels, self.margins) if self.rounded.kept else (self.labels[span], self.margins[span])
        verdicts = Verdicts(*parts, *self.masks, self.labels.new_zeros(3))
        if step.follows:
            self.bounds.select(step, verdicts)
        return verdicts
