"""How many topics: few, that predict left-out texts well, and that come out the same from different starts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_CANDIDATES = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20)
_TEXTS_A_TOPIC = 5
_FOR_AGREEMENT, _FOR_BREVITY = 0.7, 0.25


class Trial(NamedTuple):
    """`gain` is the held-out log-likelihood of a text above that under one topic; `agreement` is a mean NMI."""

    count: int
    gain: float
    agreement: float


class Choice(NamedTuple):
    trials: list[Trial]
    scores: list[float]

    @property
    def best(self) -> Trial:
        return self.trials[int(np.argmax(self.scores))]


def choose_count(attempt: Callable[[int], Trial], texts: int, least: int, most: int) -> Choice:
    """Try each number of topics from `least` to `most` that so many texts can bear.

    The gain alone goes on rising as whole subjects are cut into their parts, but there are then many cuts of about
    the same worth, and the starts stop agreeing.
    """
    counts = [k for k in _CANDIDATES if least <= k <= min(most, texts / _TEXTS_A_TOPIC)] or [2]
    trials = [attempt(count) for count in counts]
    highest = max(max(trial.gain for trial in trials), 1e-3)
    scores = [gain / highest + _FOR_AGREEMENT * alike - _FOR_BREVITY * float(np.log(k)) for k, gain, alike in trials]
    return Choice(trials, scores)
