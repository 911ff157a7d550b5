"""The nearest centre in half precision, with a proof for most rows and a short list of rivals for the rest.

A row's *score* for a centre is `|c|^2 / 2 - x.c` on the rounded points, less a margin proportional to the centre's
size that covers rounding. Picture the scores as a grid: a line for each *group* of consecutive centres, a column for
each place in a group. Only the minimum of each line and each column is kept, at two operations a score. The best
score lies where the best line and the best column cross; any other lies off one of them, so the runner-up is the
second best line or column; and all scores under a limit lie where the lines and columns under that limit cross.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from leiju.backends.gpu.halves import CLIP, FAR, UP, size_floor


class Shape(NamedTuple):
    """How the screen is cut up."""

    height: int
    """Rows in a tile."""
    breadth: int
    """Centres in a tile."""
    depth: int
    """Columns multiplied at once."""
    group: int
    """Centres in a line of the grid: at most 64, for a column is a bit of a mask."""
    lines: int
    """How many of the best lines are remembered."""
    warps: int
    stages: int
    mode: int = 0


def shape_for(padded_columns: int) -> Shape:
    """The fastest shape found on an H100."""
    if padded_columns <= 32:
        return Shape(128, 64, padded_columns, 32, 4, 4, 2)
    if padded_columns <= 128:
        return Shape(128, 64, padded_columns, 64, 5, 4, 3)
    return Shape(128, 256, 64, 64, 7, 8, 3)


def tag_bits(k: int, shape: Shape) -> int:
    """How many low bits of a score give way to the number of its line or column."""
    return (max(shape.group, -(-k // shape.group) + shape.breadth // shape.group) - 1).bit_length()


def product_error(padded_columns: int, bits: int = 0) -> float:
    """Gamma: a score is within `gamma (|x| |c| + |c|^2 / 2)` of what exact arithmetic makes of the same halves.

    Tensor cores multiply halves exactly, and lose less than one part in 2^23 of the summed magnitudes for each term
    that they add (Fasi, Higham, Mikaitis and Pranesh 2021). The rest covers the tag and the float32 steps around.
    """
    return (padded_columns + 32 + (1 << bits)) * 2.0**-23


@triton.jit
def append(counter, chosen):
    """Places in a list for the chosen entries of a tile. The order of tiles varies; no result depends on it."""
    ones = chosen.to(tl.int32)
    return tl.atomic_add(counter, tl.sum(ones), sem="relaxed") + tl.cumsum(ones, 0) - 1


@triton.jit
def multiply(halves, rows, points, numbers, PADDED: tl.constexpr, DEPTH: tl.constexpr):
    """The products of some rows of halves with some points, on the tensor cores."""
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
def _fold(scores, line, lines, columns, tag_mask):
    """Take the scores of one or more whole lines into the best lines and the columns' minima."""
    if scores.shape[1] == columns.shape[1]:
        lines = _insert(lines, _tagged(tl.min(scores, 1), line, tag_mask))
        columns = tl.minimum(columns, scores)
    else:
        HALF: tl.constexpr = scores.shape[1] // 2
        first, second = scores.reshape(scores.shape[0], 2, HALF).permute(0, 2, 1).split()
        lines, columns = _fold(first, line, lines, columns, tag_mask)
        lines, columns = _fold(second, line + HALF // columns.shape[1], lines, columns, tag_mask)
    return lines, columns


@triton.jit
def _worst(slope, smallest, largest):
    return slope * tl.where(slope > 0, largest, smallest)


@triton.jit
def _rival_limit(ceiling, size, upper, norm, error, fold, rho, gamma, floor):
    """No centre that is truly as near as the winner, which has this `size`, scores above this.

    `ceiling` bounds the winner's unrounded score and `upper` its true distance, so every distance among the row, the
    winner and such a rival, rounded or not, is within `reach` of the row. Rounding a centre moves it by `rho` times
    its size at most, and its half squared distance by that times `reach`. Rounding the row moves the difference of
    two scores by `error` times the distance between the centres, which both their sizes and twice `reach` bound.
    The rival's score already lacks `fold` times its size, which is within `reach` of the row's norm.
    """
    reach = (upper + error + rho * (norm + floor)) * (1 + 2 * rho + gamma)
    smallest, largest = tl.maximum(norm * (1 - 2 * gamma) - floor - reach, 0.0), norm + floor + reach
    by_sizes = error * size + _worst(rho * reach + error - fold, smallest, largest)
    by_reach = 2 * error * reach + _worst(rho * reach - fold, smallest, largest)
    return ceiling + rho * reach * size + tl.minimum(by_sizes, by_reach)


@triton.jit
def _bits(flags):
    """Each row of flags as a mask, and how many are set."""
    places = tl.arange(0, flags.shape[1])[None, :]
    mask = tl.sum(tl.where(flags & (places < 32), 1 << (places & 31), 0), 1).to(tl.uint32).to(tl.int64)
    if flags.shape[1] > 32:
        mask |= tl.sum(tl.where(flags & (places >= 32), 1 << (places & 31), 0), 1).to(tl.int64) << 32
    return mask


@triton.jit(do_not_specialize=["n", "k", "tag_mask"])
def screen(
    halves, squares, errors, centres, biases, sizes, extremes, active, counters,
    labels, margins, line_masks, column_masks, n, k, tag_mask, gamma,
    D: tl.constexpr, PADDED: tl.constexpr, HEIGHT: tl.constexpr, BREADTH: tl.constexpr, DEPTH: tl.constexpr,
    GROUP: tl.constexpr, LINES: tl.constexpr, MODE: tl.constexpr,
):  # fmt: skip
    """Label the `active` rows, or all. A margin is the least by which the label beats all others, if it is proved;
    else it is -1, and the masks hold the lines, modulo 64, and the columns in which the nearest centre may be."""
    count = n if active is None else tl.load(counters)
    rho, floor = tl.load(extremes), size_floor(D)
    for tile in range(tl.program_id(0), tl.cdiv(count, HEIGHT), tl.num_programs(0)):
        places = tile * HEIGHT + tl.arange(0, HEIGHT)
        rows = tl.minimum(places, count - 1)
        if active is not None:
            rows = tl.load(active + rows)
        square, error = tl.load(squares + rows), tl.load(errors + rows)
        norm = tl.sqrt(square) * (1 + gamma) + floor
        fold = error + rho * norm
        slope = fold + gamma * norm

        lines = [tl.full((HEIGHT,), FAR, tl.float32)] * LINES
        columns = tl.full((HEIGHT, GROUP), FAR, tl.float32)
        if PADDED == DEPTH:
            x = tl.load(halves + rows.to(tl.int64)[:, None] * PADDED + tl.arange(0, DEPTH)[None, :])
        if MODE == 2:
            STEPS: tl.constexpr = PADDED // DEPTH
            left = halves + rows.to(tl.int64)[:, None] * PADDED + tl.arange(0, DEPTH)[None, :]
            right = centres + tl.arange(0, BREADTH)[None, :] * PADDED + tl.arange(0, DEPTH)[:, None]
            products = tl.zeros((HEIGHT, BREADTH), tl.float32)
            for step in range(tl.cdiv(k, BREADTH) * STEPS):
                first, start = step // STEPS * BREADTH, step % STEPS * DEPTH
                products = tl.dot(tl.load(left + start), tl.load(right + (first * PADDED + start)), products)
                if step % STEPS == STEPS - 1:
                    numbers = first + tl.arange(0, BREADTH)[None, :]
                    scores = products + tl.load(biases + numbers) - slope[:, None] * tl.load(sizes + numbers)
                    lines, columns = _fold(scores, first // GROUP, lines, columns, tag_mask)
                    products = tl.zeros((HEIGHT, BREADTH), tl.float32)
        else:
            for first in range(0, k, BREADTH):
                numbers = tl.multiple_of(first, BREADTH) + tl.arange(0, BREADTH)
                if PADDED == DEPTH and MODE == 0:
                    scores = tl.load(biases + numbers)[None, :] - slope[:, None] * tl.load(sizes + numbers)[None, :]
                    scores = tl.dot(
                        x, tl.load(centres + numbers[None, :] * PADDED + tl.arange(0, DEPTH)[:, None]), scores
                    )
                else:
                    if PADDED == DEPTH:
                        scores = tl.dot(x, tl.load(centres + numbers[None, :] * PADDED + tl.arange(0, DEPTH)[:, None]))
                    else:
                        scores = multiply(halves, rows, centres, numbers, PADDED, DEPTH)
                    scores -= slope[:, None] * tl.load(sizes + numbers[None, :])
                    scores += tl.load(biases + numbers[None, :])
                lines, columns = _fold(scores, first // GROUP, lines, columns, tag_mask)

        columns = _tagged(columns, tl.arange(0, GROUP)[None, :], GROUP - 1)
        column = tl.min(columns, 1)
        second = tl.min(tl.where(columns == column[:, None], float("inf"), columns), 1)
        best, second = lines[0], tl.minimum(second, lines[1])
        label = tl.minimum(_tag(best, tag_mask) * GROUP + _tag(column, GROUP - 1), k - 1)

        # No centre that scores `best` is larger than `largest`. In a near tie, the line and the column may be those
        # of two different centres, and that is all that is known of the winner's size.
        lead = norm + slope + gamma * norm + floor
        largest = (lead + tl.sqrt(tl.maximum(lead * lead + 2 * best * (1 - 2 * gamma), 0.0))) * (1 + 4 * gamma)
        size = tl.where(second - best > 2 * gamma * tl.abs(best), tl.load(sizes + label), largest)
        ceiling = best + (slope + gamma * (norm + size)) * size
        upper = (tl.sqrt(tl.maximum(2 * ceiling + square * (1 + gamma), 0.0)) + error + rho * size) * UP
        limit = _rival_limit(ceiling, size, upper, norm, error, fold, rho, gamma, floor)
        limit = tl.where((largest < CLIP) & (gamma < 0.1), limit, float("inf"))

        # A centre at distance t from the row has a size of |x| - t or more, so its score lacks that times `fold`.
        lower = tl.sqrt(tl.maximum(2 * second + square * (1 - gamma) + 2 * fold * tl.sqrt(square), 0.0)) - fold
        margin = lower * (1 - rho - gamma) - error - rho * (norm + floor) - upper
        sure, present = second > limit, places < count
        tl.store(labels + rows, label, present)
        tl.store(margins + rows, tl.where(sure, tl.maximum(margin, 0.0), -1.0), present)

        line_mask = tl.where(lines[LINES - 1] > limit, 0, -1).to(tl.int64)
        for place in tl.static_range(LINES - 1):
            line_mask |= (lines[place] <= limit).to(tl.int64) << (_tag(lines[place], tag_mask) & 63)
        tl.store(line_masks + rows, line_mask, present & ~sure)
        tl.store(column_masks + rows, _bits(columns <= limit[:, None]), present & ~sure)
