"""Count the terms that texts are compared by. A term is a letter for its kind, then its text."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.features.text.lexicon import Part
from leiju.features.text.words import Words

# How much each kind of term counts. Nouns tell the subject; pieces of words link texts that share no whole word.
EMPHASIS = {
    "n": 1.2,  # A Chinese noun
    "v": 0.3,  # Any other Chinese word with a meaning
    "s": 1.0,  # The stem of a word in another script
    "!": 0.7,  # A word that is denied
    "c": 0.7,  # A Chinese character
    "b": 0.8,  # Two characters in a row
    "p": 0.5,  # Two stems in a row
    "g": 0.3,  # Five letters in a row
    "#": 0.7,  # The shape of a number, such as 00.0%, or the mark of a title
}
WHOLE_WORDS = "nvs!"
MOST_TERMS = 2**18

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\uac00-\ud7af]").search  # Thai, kana and Hangul


class Counts(NamedTuple):
    """How often each text holds each term of a vocabulary. `strays` sums the squared values of its other terms."""

    matrix: sparse.csr_array
    strays: NDArray[np.float64]
    kinds: NDArray[np.str_]

    def take(self, rows: NDArray[np.intp]) -> Self:
        return self._replace(matrix=self.matrix[rows], strays=self.strays[rows])

    def values(self) -> sparse.csr_array:
        """Return the counts with repeats damped, and each term under the emphasis of its kind."""
        emphasis = np.zeros(len(self.kinds), np.float32)
        for kind, weight in EMPHASIS.items():
            emphasis[self.kinds == kind] = weight
        counts = self.matrix
        values = (1 + np.log(counts.data)) * emphasis[counts.indices]
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)

    def frequencies(self) -> NDArray[np.intp]:
        """Return the number of texts that hold each term."""
        return np.bincount(self.matrix.indices, minlength=len(self.kinds))


def count_terms(words: Words, vocabulary: Sequence[str] | None = None) -> tuple[Counts, list[str]]:
    """Count the terms of a vocabulary, and return it too. By default it has those that two or more texts share."""
    numbers = {term: number for number, term in enumerate(vocabulary or ())}
    matrix = _count_all(words, lambda term: numbers.setdefault(term, len(numbers)))
    terms = list(numbers)
    matrix.resize(words.count, len(terms))
    everything = Counts(matrix, np.zeros(words.count), np.array([term[0] for term in terms], "U1"))
    kept = np.arange(len(terms)) < len(vocabulary or ())
    if vocabulary is None:
        frequencies = everything.frequencies()
        kept[np.argsort(-frequencies, kind="stable")[:MOST_TERMS]] = True
        kept &= frequencies > 1
    strays = everything.values()[:, ~kept].astype(np.float64).power(2).sum(axis=1)
    return Counts(matrix[:, kept], strays, everything.kinds[kept]), [terms[i] for i in np.flatnonzero(kept)]


def _count_all(words: Words, number: Callable[[str], int]) -> sparse.csr_array:
    """Spell each term once for each distinct word or pair that has it, not once for each use."""
    stream, senses = words.stream, words.senses
    inside = [[number(term) for term in _terms_inside(words, word)] for word in range(len(words.parts))]

    def spelt(keys: NDArray[Any], spell: Callable[[int], str]) -> NDArray[np.int32]:
        distinct, inverse = np.unique(keys, return_inverse=True)
        return np.array([number(spell(key)) for key in distinct.tolist()], np.int32)[inverse]

    firsts, lasts = (np.array([ord(word[end]) for word in words.folded], np.int64) for end in (0, -1))
    seams = np.flatnonzero(words.chinese[stream[:-1]] & words.chinese[stream[1:]])
    across = spelt(lasts[stream[seams]] << 32 | firsts[stream[seams + 1]], lambda k: f"b{chr(k >> 32)}{chr(k % 2**32)}")

    meant = stream[senses.places].astype(np.int64)
    denied = spelt(meant[senses.denied], lambda word: f"!{words.stems[word]}")
    seconds = np.flatnonzero(senses.follows & ~words.chinese[meant] & ~words.chinese[np.roll(meant, 1)])
    pairs = spelt(
        meant[seconds - 1] << 32 | meant[seconds], lambda k: f"p{words.stems[k >> 32]} {words.stems[k % 2**32]}"
    )

    places = np.concatenate([seams, senses.places[senses.denied], senses.places[seconds]])
    between, within = np.concatenate([across, denied, pairs]), np.array([t for ts in inside for t in ts], np.int32)
    width = max(between.max(initial=0), within.max(initial=0)) + 1
    holders = np.repeat(np.arange(len(inside), dtype=np.int32), [len(terms) for terms in inside])
    uses = tally(words.owners, stream, (words.count, len(inside)))
    matrix = uses @ tally(holders, within, (len(inside), width)) + tally(
        words.owners[places], between, (words.count, width)
    )
    matrix.sort_indices()
    return matrix


def tally(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> sparse.csr_array:
    """Count how often each pair of a row and a column comes."""
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), columns.astype(np.int32))), shape)


def _terms_inside(words: Words, number: int) -> Iterator[str]:
    word, part = words.folded[number], words.parts[number]
    if words.chinese[number]:
        yield from (f"c{letter}" for letter in word)
        yield from _runs("b", word, 2)
        if part >= Part.VAGUE:
            yield ("n" if part == Part.THING else "v") + word
    elif part == Part.NUMBER or word == "《":
        yield "#" + re.sub(r"\d", "0", word)
    elif part >= Part.VAGUE:
        yield f"s{words.stems[number]}"
        yield from _runs("b", word, 2) if _UNSPACED(word) else _runs("g", f"<{word}>", 5)


def _runs(kind: str, text: str, length: int) -> Iterator[str]:
    return (kind + text[start : start + length] for start in range(len(text) - length + 1))


class Weighting(NamedTuple):
    """TF-IDF within one set of texts. Terms outside `columns` have the weight `rare`, but only towards the length."""

    columns: NDArray[np.intp]
    weights: NDArray[np.float64]
    rare: float

    @classmethod
    def fit(cls, counts: Counts) -> Self:
        frequencies, texts = counts.frequencies(), counts.matrix.shape[0]
        columns = np.flatnonzero(frequencies > 1)
        return cls(columns, np.log((texts + 1) / frequencies[columns]), float(np.log(texts + 1)))

    def apply(self, counts: Counts) -> sparse.csr_array:
        """Return rows of at most unit length. One falls short by as much of it as is in unknown terms."""
        values, weights = counts.values(), np.full(len(counts.kinds), self.rare, np.float32)
        weights[self.columns] = self.weights
        values.data *= weights[values.indices]
        lengths = np.sqrt(values.power(2).sum(axis=1) + self.rare**2 * counts.strays).astype(np.float32)
        values.data /= np.repeat(lengths.clip(1e-30), np.diff(values.indptr))
        return values if len(self.columns) == len(weights) else values[:, self.columns]
