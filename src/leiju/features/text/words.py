"""Cut texts into words, and keep them as one stream of numbers."""

import re
import unicodedata
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
import rjieba
from numpy.typing import NDArray
from Stemmer import Stemmer

from leiju.features.text.cleaning import HAN, fold_letters
from leiju.features.text.lexicon import IS_HAN, Part, part_of, ungraded

_LETTER = f"(?:[^\\W_{HAN}]|[\u0300-\u036f\u0900-\u0963\u0e31-\u0e4e])"  # With the marks that are no letters to re.
# Between Chinese words a space stands for a comma, so there it is a piece, as punctuation is.
_PIECES = re.compile(
    rf"[{HAN}]{{1,500}}|[$£€¥]?\d{{1,30}}(?:[.,:-]\d{{1,30}}){{0,9}}%?(?!{_LETTER})|{_LETTER}{{1,40}}(?:['’][A-Za-z]{{1,2}}\b)?"
    rf"|(?<=[{HAN}]) |\n|(?!(?<=[A-Za-z])-[A-Za-z])[^\w\s]"
)
# A wire report opens with its place and agency, which say nothing of its subject.
_DATELINE = re.compile(r"\b(?:[A-Z]{2,}[ ,.]+){0,3}\((?:Reuters|AP|AFP)\)")
# The dictionary has some whole statements as words, and they would then not count as said of their subject.
_FUSED = frozenset(
    subject + verdict for subject in ("速度", "态度", "质量", "效果", "效率") for verdict in "快慢好差高低"
) | {"价格便宜"}
_REMEMBERED = 6  # Longer runs of Chinese seldom come again.


class Senses(NamedTuple):
    """The words that carry meaning, by their `places` in the stream.

    A word that is denied, as in 不太好吃 or "not very good", `opens` at its negation, and any other at its own place.
    One that `follows` has only numbers and words of degree and negation between it and the one before, but a
    number straight after a noun begins something new.
    """

    places: NDArray[np.intp]
    opens: NDArray[np.intp]
    follows: NDArray[np.bool_]

    @property
    def denied(self) -> NDArray[np.bool_]:
        return self.opens < self.places


@dataclass(frozen=True)
class Words:
    """`stream` numbers the words of all texts in turn, with a break after each text; the rest is by those numbers."""

    stream: NDArray[np.int32]
    owners: NDArray[np.int32]
    """The text that each place in the stream belongs to."""
    count: int
    spellings: list[str]
    folded: list[str]
    stems: list[str]
    parts: NDArray[np.int8]
    chinese: NDArray[np.bool_]

    @cached_property
    def senses(self) -> Senses:
        parts = self.parts[self.stream]
        solid = np.flatnonzero((parts < Part.NUMBER) | (parts > Part.NEGATION))
        negations = np.append(np.flatnonzero(parts == Part.NEGATION), len(parts))
        meant = np.flatnonzero(parts[solid] >= Part.VAGUE)
        places, before = solid[meant], np.append(-1, solid)[meant]
        opens = np.minimum(negations[np.searchsorted(negations, before)], places)
        counted = np.isin(before + 1, np.flatnonzero(parts == Part.NUMBER)) & (parts[before] == Part.THING)
        return Senses(places, opens, (parts[before] >= Part.VAGUE) & ~counted)

    def spell(self, numbers: Sequence[int]) -> str:
        """Write some words in a row, with spaces only where neither neighbour is Chinese."""
        gaps = ["" if self.chinese[a] or self.chinese[b] else " " for a, b in pairwise(numbers)]
        return "".join(self.spellings[n] + gap for n, gap in zip(numbers, [*gaps, ""], strict=True))


class _Cutter(dict[str, list[int]]):
    """The numbers of the words in a piece of text."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def __missing__(self, piece: str) -> list[int]:
        words, chinese = [piece], IS_HAN(piece)
        if chinese:
            words = rjieba.cut(folded := fold_letters(piece))
            if not _FUSED.isdisjoint(words):
                words = [part for word in words for part in ((word[:2], word[2:]) if word in _FUSED else (word,))]
            if folded != piece:
                ends = accumulate(map(len, words))
                words = [piece[end - len(word) : end] for word, end in zip(words, ends, strict=True)]
        found = [self.numbers.setdefault(word, len(self.numbers)) for word in words]
        if not chinese or len(piece) <= _REMEMBERED:
            self[piece] = found
        return found


def cut_words(texts: Sequence[str]) -> Words:
    """Cut cleaned texts. Chinese is cut in simplified characters, whichever it is written in."""
    cutter, stream, ends = _Cutter(), array("i"), [0]
    for text in texts:
        text = unicodedata.normalize("NFKC", text)
        pieces = _PIECES.findall((_DATELINE.sub("\n", text) if "(" in text else text) + "\n")
        stream.extend(chain.from_iterable(map(cutter.__getitem__, pieces)))
        ends.append(len(stream))
    spellings = list(cutter.numbers)
    folded = [fold_letters(word) for word in spellings]
    return Words(
        stream=np.array(stream, np.int32),
        owners=np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(ends)),
        count=len(texts),
        spellings=spellings,
        folded=folded,
        stems=Stemmer("english", 0).stemWords(list(map(ungraded, folded))),
        parts=np.array([part_of(word) for word in folded], np.int8),
        chinese=np.array([bool(IS_HAN(word)) for word in folded], bool),
    )
