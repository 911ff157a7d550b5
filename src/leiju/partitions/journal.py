"""Steps whose work builds on that of the steps before, such as assignments that keep bounds.

A part that has lost its state gets all the steps again. It then holds what it would have held anyway, down to the
rounding of its running sums, so a worker's death changes no bit of the result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from numpy.typing import NDArray

from leiju.partitions.parts import Combine, Part, Parts

_MOST_STEPS, _MOST_BYTES = 200, 2**28  # Beyond these all parts begin afresh, which bounds the cost of a replay.


class _ForgottenError(Exception):
    """A part has not seen the steps that came before those that it was sent."""


@dataclass
class _Progress:
    state: Any
    steps: int = 0
    answer: Any = None


def _follow(
    part: Part, token: str, begin: Callable[[Part], Any], step: Any, done: int, entries: list[Any], question: Any
) -> Any:
    """`entries` are the steps from number `done` on. Being asked twice does no harm."""
    progress = part.keep("journal", token, lambda: _Progress(begin(part)))
    if not part.lasting:  # Only the count of rows that moved looks back, and by one step.
        alike = not question and len(entries) > 1 and len(entries[-2]) == len(entries[-1])
        entries, done = entries[-2 if alike else -1 :], 0
    if progress.steps < done:
        raise _ForgottenError
    for entry in entries[progress.steps - done :]:
        progress.answer = step(progress.state, entry)
        progress.steps += 1
    return question(part, progress.state) if question else progress.answer


class Journal:
    """Each part's state starts as `begin(part)`, and `step(state, entry)` moves it on and gives an answer."""

    def __init__(self, parts: Parts, begin: Callable[[Part], Any], step: Callable[[Any, Any], Any]) -> None:
        self.parts, self.begin, self.step = parts, begin, step
        self.entries: list[NDArray[Any]] = []
        self.token, self.sent, self.replays = uuid4().hex, 0, 0

    def advance(self, combine: Combine, entry: NDArray[Any]) -> Any:
        """Take a step. Parts that forget at every step, as when Dask spills them, are not sent ever more to replay."""
        if len(self.entries) >= min(_MOST_STEPS, 4 + _MOST_BYTES // entry.nbytes) or self.replays > 2:
            self.entries, self.token, self.sent, self.replays = self.entries[-1:], uuid4().hex, 0, 0
        self.entries.append(entry.copy())
        return self.total(combine, None)

    def total(self, combine: Combine, question: Callable[[Part, Any], Any] | None) -> Any:
        """The combined `question(part, state)` after the latest step; or, for None, the combined answer to it."""
        done, shared = 0 if self.parts.fleeting else self.sent, (self.token, self.begin, self.step)
        try:
            answer = self.parts.total(combine, _follow, *shared, done, self.entries[done:], question)
            self.replays = 0
        except _ForgottenError:
            answer = self.parts.total(combine, _follow, *shared, 0, self.entries, question)
            self.replays += 1
        self.sent = len(self.entries)
        return answer
