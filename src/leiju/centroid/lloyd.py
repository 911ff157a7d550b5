"""The one driver for every method that alternates assignment and update (Lloyd 1982)."""

from itertools import count
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from leiju.backends.interface import Assigner, Resident, Tally

StopReason = Literal["labels", "tol", "sse", "max_iter"]


class Step(NamedTuple):
    """The centres that one step assigned the rows to, and the SSE about them."""

    centres: NDArray[Any]
    sse: float


class StopRule(NamedTuple):
    """Stop when no row moves, or at the first of these limits. A tolerance of zero is never met."""

    max_iter: int
    tol: float = 0.0
    """On the centres' summed squared shift, as a share of the rows' variance."""
    sse_tol: float = 0.0
    """On one step's fall in the SSE, as a share of the SSE."""


class Fit(NamedTuple):
    """Centres that the rows were last assigned to, the tally of that, and how the run went."""

    centres: Resident
    tally: Tally
    steps: int
    reason: StopReason


def assign_all(rows: Assigner, centres: Resident) -> tuple[Resident, Tally]:
    """Assign, and move the centres of empty clusters onto far rows until none is empty or no row is left to take."""
    tally = rows.assign(centres)
    moved = tally.moved
    while tally.empty and (refilled := rows.refill()) is not None:
        centres, tally = refilled, rows.assign(refilled)
        tally = tally._replace(moved=(moved := moved + tally.moved))
    return centres, tally


def lloyd(rows: Assigner, centres: Resident, stop: StopRule, history: list[Step] | None = None) -> Fit:
    """Alternate assignment and update until `stop` is met. The rows end up assigned to the centres returned."""
    reason: StopReason | None = None
    previous = least_shift = 0.0
    for step in count(1):
        centres, tally = assign_all(rows, centres)
        if history is not None:
            history.append(Step(rows.fetch(centres), tally.cost))
        if reason:
            return Fit(centres, tally, step - 1, reason)
        if step == 1:
            least_shift = stop.tol and stop.tol * rows.variance()
        elif not tally.moved:
            return Fit(centres, tally, step, "labels")
        elif stop.sse_tol and previous - tally.cost <= stop.sse_tol * previous:
            return Fit(centres, tally, step, "sse")
        if stop.tol and tally.shift <= least_shift:
            reason = "tol"
        elif step >= stop.max_iter:
            reason = "max_iter"
        centres, previous = tally.centres, tally.cost
    raise AssertionError("unreachable")
