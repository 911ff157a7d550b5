"""How many sizes to make, and what to call them."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from leiju.jobs.sizes.options import MOST_SIZES, SizeOptions
from leiju.jobs.sizes.search import Chart
from leiju.notes import InputError, Note, count

_WORTH = 0.02
_FEWEST_TRIED, _MOST_UNASKED, _BEYOND = 12, 30, 3
_MOST_LETTERED = 15


class Choice(NamedTuple):
    """`tried` holds the charts of 1, 2, 3 and more sizes."""

    k: int
    tried: list[Chart]
    reason: Note | None


def choose(charts: Iterator[Chart], distinct: int, options: SizeOptions) -> Choice:
    """Draw on as many charts as the options need. There can be no more sizes than `distinct` people."""
    if options.k and options.k > distinct:
        raise InputError(
            f"-k is {options.k}, but the people have only {count(distinct, 'different set')} of measurements, "
            "to the nearest step.",
            f"-k 为 {options.k}，但按步长取整后只有 {distinct:,} 组不同的测量值。",
        )
    charts = islice(charts, min(distinct, MOST_SIZES if options.k or options.target else _MOST_UNASKED))
    tried = list(islice(charts, max(_FEWEST_TRIED, (options.k or 0) + _BEYOND - 1)))
    if options.k:
        return Choice(options.k, tried, None)
    if options.target:
        return _reach(options.target, tried, charts)
    worth = min(_WORTH, max(tried[0].held_out / 4, 0.001))
    while (k := _worthwhile(tried, worth)) > len(tried) - _BEYOND and (chart := next(charts, None)):
        tried.append(chart)
    share = f"{worth * 100:.2g}%"
    if k == _MOST_UNASKED:
        en, zh = (
            f"More sizes would still help, but at most {k} are chosen unasked",
            f"更多尺码仍有帮助，但自动选择最多 {k} 个",
        )
    else:
        en, zh = (
            f"Further sizes would each fit under {share} more of new people",
            f"再增加尺码，平均每个只能多覆盖不到 {share} 的新顾客",
        )
    return Choice(k, tried, Note(f"{en} (-k, --target).", f"{zh}（-k、--target）。"))


def _worthwhile(tried: list[Chart], worth: float) -> int:
    return int(np.argmax([chart.held_out - worth * k for k, chart in enumerate(tried)])) + 1


def _reach(target: float, tried: list[Chart], charts: Iterator[Chart]) -> Choice:
    while max(chart.held_out for chart in tried) < target and (chart := next(charts, None)):
        tried.append(chart)
    shares, wanted = np.array([chart.held_out for chart in tried]), f"{target * 100:.4g}%"
    if shares.max() >= target:
        reason = Note(
            f"These are the fewest sizes that fit {wanted} of new people.",
            f"这是覆盖 {wanted} 新顾客所需的最少尺码数。",
        )
    else:
        reason = Note(
            f"No chart of up to {len(tried)} sizes fits {wanted} of new people; this one comes nearest. "
            "Widen the tolerances, or measure more people.",
            f"{len(tried)} 个尺码以内都无法覆盖 {wanted} 的新顾客，这是最接近的方案。请放宽容差，或增加测量人数。",
        )
    return Choice(int(shares.clip(max=target).argmax()) + 1, tried, reason)


def size_names(k: int) -> list[str]:
    """Name sizes from the smallest: by letters around M, or by numbers when there are too many for that."""
    if k > _MOST_LETTERED:
        return [f"No. {i + 1}" for i in range(k)]
    if k == 2:
        return ["S", "L"]
    extras = ["", "X", "XX", *(f"{n}X" for n in range(3, k))]
    return [*(f"{extra}S" for extra in extras[: (k - 1) // 2][::-1]), "M", *(f"{extra}L" for extra in extras[: k // 2])]
