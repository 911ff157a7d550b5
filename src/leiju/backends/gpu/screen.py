"""The least scores of a tile of rows, from the tensor cores, with no matrix of scores in memory.

Picture a row's scores as a grid: a *line* for each group of consecutive centres, a *column* for each place in a group.
Only the minimum of each line and each column is kept, at two operations a score. The best score lies where the best
line and the best column cross; any other lies off one of them, so the runner-up is the second best line or column;
and all scores under a limit lie where the lines and columns under that limit cross.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from leiju.backends.gpu.card import ceil_div
from leiju.backends.gpu.halves import FAR


class Shape(NamedTuple):
    """How the screen is cut up."""

    height: int
    """Rows in a tile."""
    breadth: int
    """Centres in a tile."""
    depth: int
    """Columns of the rows that are multiplied at once."""
    group: int
    """Centres in a line: 32 or 64, for each column is a bit of a mask."""
    lines: int
    """How many of the best lines are remembered."""
    warps: int
    stages: int

    def tag_bits(self, k: int) -> int:
        """How many low bits of a score give way to the number of its line or column."""
        return (max(self.group, ceil_div(k, self.breadth) * self.breadth // self.group) - 1).bit_length()


def shape_for(padded_columns: int) -> Shape:
    """The largest tiles whose scores and minima stay in registers."""
    if padded_columns <= 32:
        return Shape(128, 64, padded_columns, 32, 4, 4, 2)
    if padded_columns <= 128:
        return Shape(128, 64, padded_columns, 64, 5, 4, 3)
    return Shape(128, 256, 64, 64, 5, 8, 3)


@triton.jit
def multiply(halves, rows, points, numbers, PADDED: tl.constexpr, DEPTH: tl.constexpr):
    """The products of some rows of halves with some points."""
    left = halves + rows.to(tl.int64)[:, None] * PADDED + tl.arange(0, DEPTH)[None, :]
    right = points + numbers.to(tl.int64)[None, :] * PADDED + tl.arange(0, DEPTH)[:, None]
    products = tl.zeros((rows.shape[0], numbers.shape[0]), tl.float32)
    for column in range(0, PADDED, DEPTH):
        products = tl.dot(tl.load(left + column), tl.load(right + column), products)
    return products


@triton.jit
def _tagged(scores, tags, tag_mask):
    return ((scores.to(tl.int32, bitcast=True) & ~tag_mask) | tags).to(tl.float32, bitcast=True)


@triton.jit
def _tag(scores, tag_mask):
    return scores.to(tl.int32, bitcast=True) & tag_mask


@triton.jit
def _insert(ranking, value):
    """Rising values, with one more put in its place and the largest dropped."""
    merged = (tl.minimum(ranking[0], value),)
    for place in tl.static_range(1, len(ranking)):
        merged += (tl.minimum(ranking[place], tl.maximum(ranking[place - 1], value)),)
    return merged


@triton.jit
def _take_in(scores, line, lines, columns, tag_mask):
    """Add the scores of one or more whole lines to the best lines and the columns' minima."""
    if scores.shape[1] == columns.shape[1]:
        lines = _insert(lines, _tagged(tl.min(scores, 1), line, tag_mask))
        columns = tl.minimum(columns, scores)
    else:
        HALF: tl.constexpr = scores.shape[1] // 2
        first, second = scores.reshape(scores.shape[0], 2, HALF).permute(0, 2, 1).split()
        lines, columns = _take_in(first, line, lines, columns, tag_mask)
        lines, columns = _take_in(second, line + HALF // columns.shape[1], lines, columns, tag_mask)
    return lines, columns


@triton.jit
def scan(
    halves, rows, slope, centres, biases, sizes, low, high, tag_mask,
    PADDED: tl.constexpr, BREADTH: tl.constexpr, DEPTH: tl.constexpr, GROUP: tl.constexpr, LINES: tl.constexpr,
):  # fmt: skip
    """The best lines, in rising order, and the columns' minima, among the centres `low:high`. All are tagged."""
    lines = [tl.full(rows.shape, FAR, tl.float32)] * LINES
    columns = tl.full((rows.shape[0], GROUP), FAR, tl.float32)
    if PADDED == DEPTH:
        x = tl.load(halves + rows.to(tl.int64)[:, None] * PADDED + tl.arange(0, DEPTH)[None, :])
    for first in range(low, high, BREADTH):
        numbers = tl.multiple_of(first, BREADTH) + tl.arange(0, BREADTH)
        if PADDED == DEPTH:  # Starting the product from the rest of the score saves an addition.
            scores = tl.load(biases + numbers)[None, :] - slope[:, None] * tl.load(sizes + numbers)[None, :]
            scores = tl.dot(x, tl.load(centres + numbers[None, :] * PADDED + tl.arange(0, DEPTH)[:, None]), scores)
        else:  # Across a loop, that would spill registers.
            scores = multiply(halves, rows, centres, numbers, PADDED, DEPTH)
            scores -= slope[:, None] * tl.load(sizes + numbers[None, :])
            scores += tl.load(biases + numbers[None, :])
        lines, columns = _take_in(scores, first // GROUP, lines, columns, tag_mask)
    return lines, _tagged(columns, tl.arange(0, GROUP)[None, :], GROUP - 1)


@triton.jit
def leaders(lines, columns, k, tag_mask):
    """The two least scores, and the centre with the least."""
    GROUP: tl.constexpr = columns.shape[1]
    column = tl.min(columns, 1)
    # Gaps are ordered as their bits are, and taking one away sends the leader's own gap of zero to the back.
    gaps = (columns - column[:, None]).to(tl.uint32, bitcast=True) + 0xFFFFFFFF
    second = column + (tl.min(gaps, 1) + 1).to(tl.float32, bitcast=True)
    winner = tl.minimum(_tag(lines[0], tag_mask) * GROUP + _tag(column, GROUP - 1), k - 1)
    return lines[0], tl.minimum(second, lines[1]), winner


@triton.jit
def masks_under(limit, lines, columns, tag_mask):
    """Bits for the lines, modulo 64, and the columns that hold a score within the limit. If the last line that is
    remembered does, any line may."""
    line_mask = tl.where(lines[len(lines) - 1] > limit, 0, -1).to(tl.int64)
    for place in tl.static_range(len(lines) - 1):
        line_mask |= (lines[place] <= limit).to(tl.int64) << (_tag(lines[place], tag_mask) & 63)
    places = tl.arange(0, columns.shape[1])[None, :]
    bits = tl.where(columns <= limit[:, None], 1 << (places & 31), 0)
    column_mask = tl.sum(tl.where(places < 32, bits, 0), 1).to(tl.uint32).to(tl.int64)
    if columns.shape[1] > 32:
        column_mask |= tl.sum(tl.where(places < 32, 0, bits), 1).to(tl.int64) << 32
    return line_mask, column_mask
