"""Find the codes, such as -200 and 999, that stand for a missing number."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column


def find_codes(columns: Sequence[Column]) -> list[list[float]]:
    """Return each column's codes. One that several columns use is believed in the others on less evidence."""
    tallies = [np.unique(c.present if c.kind == "number" else [], return_counts=True) for c in columns]
    found = [_codes(*tally, known=set()) for tally in tallies]
    known = {code for code, n in Counter(code for codes in found for code in codes).items() if n > 1}
    return [_codes(*tally, known=known) for tally in tallies] if known else found


def _codes(values: NDArray[np.float64], counts: NDArray[np.intp], known: set[float]) -> list[float]:
    """Examine the one to three values at each end, since codes come in sets such as 997, 998, 999."""
    codes: list[float] = []
    for step in (-1, 1):
        ends, repeats = values[::step], counts[::step]
        for size in (1, 2, 3):
            if len(ends) - size >= 3 and _are_codes(ends[:size], repeats[:size], ends[size:], known):
                codes += ends[:size].tolist()
                values, counts = ends[size:][::step], repeats[size:][::step]
                break
    return codes


def _are_codes(
    suspects: NDArray[np.float64], repeats: NDArray[np.intp], rest: NDArray[np.float64], known: set[float]
) -> bool:
    if not suspects.all():  # Zero is usually a true "none", however far it lies from the other amounts.
        return False
    gap, span = abs(suspects[-1] - rest[0]), abs(rest[-1] - rest[0])
    spacing = span / (len(rest) - 1)
    if known.issuperset(suspects.tolist()):
        return bool(gap > 3 * spacing)
    if repeats.sum() < 2:
        return False
    # The digits are compared, not the values, so that a change of unit by a power of ten changes nothing.
    digits = [f"{abs(value):.9e}".split("e")[0].replace(".", "").rstrip("0") for value in suspects]
    if all(re.fullmatch("9+[6-9]|888+|777+", text) for text in digits) and gap > span:
        return bool(len(rest) >= 10 or gap > 3 * span)
    if len(suspects) > 1:
        return False
    if suspects[0] < 0 <= rest.min():
        return bool(gap > 3 * spacing and gap > span / 20)
    return bool(gap > 3 * span and len(rest) >= 10 and repeats[0] >= 3)
