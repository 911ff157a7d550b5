"""The texts of a job, read, cleaned and cut into words, and their vectors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.features.text.cleaning import Distinct, distinct_texts
from leiju.features.text.lexicon import Part
from leiju.features.text.vectors import Vectors, WordVectors, embed, own_vectors
from leiju.features.text.words import Words, cut_words
from leiju.files.documents import Texts, read_texts
from leiju.jobs.text.options import FilingOptions
from leiju.notes import InputError, Note, Progress


@dataclass(frozen=True)
class Source:
    source: Any
    texts: Texts
    distinct: Distinct
    words: Words

    @property
    def weights(self) -> NDArray[np.float64]:
        """Copies count for ever less, or one stock phrase pasted a thousand times would take a topic for itself."""
        return 1 + np.log(self.distinct.copies)

    @property
    def chinese_share(self) -> float:
        """The share of the texts whose words are mostly Chinese."""
        words = self.words
        leaning = np.where(words.chinese, 1, -1 * (words.parts >= Part.DEGREE))[words.stream]
        return float(np.mean(np.bincount(words.owners, leaning) > 0))

    def by_row(self, values: NDArray[Any], filler: float) -> NDArray[Any]:
        return np.concatenate([values, np.full((1, *values.shape[1:]), filler, values.dtype)])[self.distinct.of_row]


def read_source(source: Any, settings: FilingOptions, tell: Progress, usual: list[str] | None = None) -> Source:
    tell(Note("Reading the texts", "读取文本"))
    texts = read_texts(source, settings, settings.column, settings.lines, usual or ())
    tell(Note("Cutting the texts into words", "分词"))
    if not (distinct := distinct_texts(texts.cells)).texts:
        raise InputError(
            "No text has any words. Numbers, emoji, punctuation and links do not count as words.",
            "没有任何一条文本含有文字。数字、表情、标点和链接不算文字。",
        )
    return Source(source, texts, distinct, cut_words(distinct.texts))


def vectors_of(read: Source, name: str | None, own: Any, by_word: WordVectors | None, tell: Progress) -> Vectors | None:
    if name is not None:
        tell(Note("Embedding the texts", "计算文本向量"))
        return embed(read.distinct.texts, name)
    if own is not None:
        return own_vectors(own, read.distinct)
    return by_word.of_texts(read.words) if by_word else None
