"""The phrases of up to three words that texts share, and the commonest way to write each."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.features.text.lexicon import Part
from leiju.features.text.terms import tally
from leiju.features.text.words import Words

Numbers = NDArray[np.intp]

_LONGEST = 3
_SPELLINGS_COMPARED = 200


class _Uses(NamedTuple):
    """Each use of a phrase, with the places of its first and last word in the stream."""

    phrases: Numbers
    firsts: Numbers
    lasts: Numbers


class Phrases:
    """A phrase is a run of senses, whatever words of degree stand between: 送餐很慢 and 送餐非常慢 are one.

    A denied word is a sense of its own, so 不好吃 never counts towards 好吃.

    Attributes
    ----------
    members : ndarray of shape (phrases, 3)
        The senses of each phrase, then -1. Those that differ in the last bit are a word and its denial.
    holders : sparse array of shape (texts, phrases)
        Ones where a text holds a phrase.
    fluency : ndarray of shape (phrases,)
        How well each reads as a name, with 1 for a plain noun.
    verdicts : ndarray of bool, of shape (phrases,)
        Whether each ends in what something is like, or in what was not done.
    counted : ndarray of bool, of shape (phrases,)
        Whether each opens with a unit, such as 小时, that means little without its number.
    """

    def __init__(self, words: Words) -> None:
        self.words, senses = words, words.senses
        numbers = words.stream[senses.places]
        self.stems, stems = np.unique(np.array(words.stems, np.dtypes.StringDType()), return_inverse=True)
        units = 2 * stems[numbers] + senses.denied
        members: list[Numbers] = []
        uses = []
        starts, prefixes = np.arange(len(units)), np.zeros(len(units), np.intp)
        for length in range(1, _LONGEST + 1):
            lasts = starts + length - 1
            keys = prefixes * (2 * len(self.stems)) + units[lasts]
            _, examples, found, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
            kept = (counts > 1) | (length == 1)
            runs = starts[examples[kept], None] + np.arange(length)
            renumbered = np.cumsum(kept) - 1 + sum(len(shorter) for shorter in members)
            members.append(np.pad(runs, [(0, 0), (0, _LONGEST - length)], constant_values=-1))
            used = kept[found]
            uses.append((renumbered[found[used]], senses.opens[starts[used]], senses.places[lasts[used]]))
            longer = used & np.append(senses.follows, False)[lasts + 1]
            starts, prefixes = starts[longer], found[longer]

        runs, joined = np.vstack(members), [np.concatenate(part) for part in zip(*uses, strict=True)]
        order = np.argsort(joined[0], kind="stable")
        self._uses = _Uses(*(part[order] for part in joined))
        self.members = np.where(runs >= 0, np.append(units, -1)[runs], -1)
        self.holders = tally(words.owners[self._uses.lasts], self._uses.phrases, (words.count, len(runs)))
        self.holders.data[:] = 1
        self.is_word = self.members[:, 1] < 0
        closing = self._mostly(words.parts[words.stream[self._uses.lasts + 1]] <= Part.DEGREE, 0.5)
        self.fluency, self.verdicts = _fluency(words, np.append(numbers, 0)[runs], self.members, closing)
        chinese = words.chinese[words.stream[self._uses.firsts]]
        self.counted = self._mostly(chinese & self._after_number(self._uses.firsts), 0.7)

    def _mostly(self, holds: NDArray[np.bool_], share: float) -> NDArray[np.bool_]:
        """Tell for each phrase whether something holds of more than a share of its uses."""
        return np.bincount(self._uses.phrases, holds - share, len(self.members)) > 0

    def spell(self, phrase: int, among: NDArray[np.bool_], *, counted: bool = False) -> str:
        """Write a phrase as some texts most often do. If `counted`, a unit keeps its number, as in 两个小时."""
        span = slice(*np.searchsorted(self._uses.phrases, [phrase, phrase + 1]))
        firsts, lasts = self._uses.firsts[span], self._uses.lasts[span]
        own = np.flatnonzero(among[self.words.owners[lasts]])
        sample = own[:: len(own) // _SPELLINGS_COMPARED + 1]
        words, firsts, lasts = self.words, firsts[sample], lasts[sample]
        if counted and self.counted[phrase]:
            for _ in range(3):
                firsts = firsts - self._after_number(firsts)
        forms = Counter(words.spell(words.stream[a : b + 1].tolist()) for a, b in zip(firsts, lasts, strict=True))
        best = min(forms, key=lambda form: (-forms[form], len(form), form))
        return best.lower() if 4 * forms[best.lower()] >= forms[best] else best  # Unless a name, it opened a sentence.

    def _after_number(self, places: Numbers) -> NDArray[np.bool_]:
        return self.words.parts[self.words.stream[places - 1]] == Part.NUMBER

    def senses_of(self, phrase: int) -> list[tuple[str, bool]]:
        """Return the stems of a phrase, each with whether it is denied."""
        return [(str(self.stems[unit // 2]), bool(unit % 2)) for unit in self.members[phrase].tolist() if unit >= 0]


def _fluency(
    words: Words, numbers: NDArray[Any], members: NDArray[Any], closing: NDArray[np.bool_]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Longer phrases are rarer, so they need a start. Most goes to a statement: a subject, then what it is like."""
    present = members >= 0
    lengths, denied = present.sum(axis=1), present & (members % 2 == 1)
    parts = np.where(present, words.parts[numbers], 0)
    sizes = np.array([len(word) for word in words.stems])[numbers] * present
    letters = (sizes + denied).sum(axis=1)
    last = np.arange(len(members)), lengths - 1
    undone = denied[last] & ((parts[last] == Part.ACTION) | ((parts[last] == Part.VAGUE) & (sizes[last] == 1)))
    verdict = (parts[last] == Part.QUALITY) | undone
    subject = np.isin(parts[:, 0], [Part.THING, Part.ACTION]) & ~denied[:, 0]
    early = (denied | (parts == Part.QUALITY))[:, :-1] & present[:, 1:]
    alone = np.select([parts[:, 0] >= Part.QUALITY, parts[:, 0] == Part.ACTION, denied[:, 0]], [1.0, 0.7, 0.3], 0.05)
    together = np.select(
        [
            (members[:, 0] == members[:, 1]) | ((members[:, 1] == members[:, 2]) & present[:, 2]),
            (parts < Part.ACTION).all(axis=1) & ~denied.any(axis=1),
            subject & verdict & closing & ~early.any(axis=1),
            ((parts[last] == Part.VAGUE) & ~undone) | (verdict & ~closing),
            early.any(axis=1) & (lengths > 2),  # Two remarks that lack a comma.
        ],
        [0.0, 0.1, 5.0, 0.5, 0.5],
        2.0,
    )
    return np.where(lengths == 1, alone, together) * np.where((letters == 1) & ~(verdict & closing), 0.25, 1), verdict
