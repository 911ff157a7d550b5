"""How many topics: few, that predict left-out texts well, and that come out the same from different starts."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

_CANDIDATES = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20)
_TEXTS_A_TOPIC = 5
_FOR_BEND, _FOR_AGREEMENT, _FOR_BREVITY = 0.7, 0.7, 0.15
_NOISE = 0.06  # About how far a score moves from seed to seed.
_REACH = 0.3  # Slopes are taken this far either way in the logarithm of the count.


class Trial(NamedTuple):
    """`gain` is the held-out log-likelihood of a text above that under one topic; `agreement` is a mean NMI."""

    topics: int
    gain: float
    agreement: float

    @property
    def verdict(self) -> Literal["clear", "weak", "none"]:
        """Texts with no topics among them gain nothing from being split, or are split anew by every start."""
        return "none" if self.gain < 0.1 or self.agreement < 0.3 else "weak" if self.agreement < 0.65 else "clear"


class Choice(NamedTuple):
    trials: list[Trial]
    scores: list[float]

    @property
    def best(self) -> Trial:
        """The middle one of the trials that score too much alike to tell apart; of two, the higher scoring."""
        tied = np.flatnonzero(np.array(self.scores) >= max(self.scores) - _NOISE)
        middle = tied[(len(tied) - 1) // 2], tied[len(tied) // 2]
        return self.trials[max(middle, key=self.scores.__getitem__)]


def choose_count(attempt: Callable[[int], Trial], texts: int, most: int) -> Choice:
    """Try each number of topics up to `most` that so many texts can bear.

    The gain rises in step with the logarithm of the count while whole subjects are being parted. It may go on rising
    as those are cut into their parts, but the curve bends there, and the starts stop agreeing, since many cuts are of
    about the same worth.
    """
    counts = [k for k in _CANDIDATES if k <= min(most, texts / _TEXTS_A_TOPIC)] or [2]
    trials = [attempt(count) for count in counts]
    x, gains = np.log([1, *counts]), np.array([0, *(trial.gain for trial in trials)])
    gains /= max(gains.max(), 1e-3)
    bends = (2 * gains - np.interp(x - _REACH, x, gains) - np.interp(x + _REACH, x, gains)) / _REACH
    bends[-1] = 0  # Nothing is known beyond it.
    agreements = np.array([trial.agreement for trial in trials])
    return Choice(trials, ((gains + _FOR_BEND * bends - _FOR_BREVITY * x)[1:] + _FOR_AGREEMENT * agreements).tolist())
