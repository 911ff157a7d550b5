"""Texts as dense vectors: from a sentence model, from word vectors, or as the caller gives them."""

import gzip
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leiju.features.text.cleaning import Distinct, fold_letters
from leiju.features.text.lexicon import Part
from leiju.features.text.terms import tally
from leiju.features.text.words import Words
from leiju.notes import InputError, shorten

Vectors = NDArray[np.float32]

_SMOOTHING = 1e-3  # A word of this frequency counts half as much as a rare one (Arora, Liang and Ma 2017).
_MOST_SPARE = 50_000


def embed(texts: Sequence[str], model: str) -> Vectors:
    """Encode texts with a sentence-transformers model, given by its name on a hub or by its folder."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(
            "--embed needs sentence-transformers: pip install 'leiju[embed]'.",
            "--embed 需要 sentence-transformers：pip install 'leiju[embed]'。",
        ) from None
    try:
        encoder = SentenceTransformer(model)
    except (OSError, ValueError) as error:
        cause = shorten(str(error), 200)
        raise InputError(f'Cannot load the model "{model}": {cause}', f'无法加载模型 "{model}"：{cause}') from None
    return _unit(encoder.encode(list(texts), show_progress_bar=False))


def own_vectors(given: Any, distinct: Distinct) -> Vectors:
    """Take an array or a .npy file with a vector for each row. Rows with the same text get their mean direction."""
    try:
        loaded = np.load(Path(given).expanduser()) if isinstance(given, str | os.PathLike) else given
        vectors = np.asarray(loaded, np.float64)
    except (OSError, ValueError, TypeError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "not an array of numbers"
        raise InputError(
            f"--vectors takes a .npy file or an array ({cause}).", f"--vectors 需要 .npy 文件或数组（{cause}）。"
        ) from None
    rows, used = len(distinct.of_row), np.flatnonzero(distinct.of_row >= 0)
    if vectors.ndim != 2 or len(vectors) != rows or vectors.shape[1] < 2:
        raise InputError(
            f"--vectors needs one vector for each of the {rows:,} rows, but its shape is {vectors.shape}.",
            f"--vectors 需要为 {rows:,} 行各提供一个向量，但其形状为 {vectors.shape}。",
        )
    if len(bad := used[~np.isfinite(vectors[used]).all(axis=1)]):
        raise InputError(f"Vector {bad[0] + 1} holds NaN or infinity.", f"第 {bad[0] + 1} 个向量含有 NaN 或无穷大。")
    return _unit(
        tally(distinct.of_row[used], np.arange(len(used)), (len(distinct.texts), len(used))) @ _unit(vectors[used])
    )


def _unit(vectors: NDArray[Any]) -> Vectors:
    scaled = vectors / np.abs(vectors).max(axis=1, keepdims=True).clip(np.finfo(vectors.dtype).tiny)
    return (scaled / np.linalg.norm(scaled, axis=1, keepdims=True).clip(1)).astype(np.float32)


class WordVectors(NamedTuple):
    """Vectors of folded words, each already scaled by how rare the word is."""

    words: list[str]
    vectors: Vectors

    @classmethod
    def read(cls, given: Any, words: Words) -> Self:
        """Keep the vectors of the words in use, and of the first others, which new texts are likeliest to bring."""
        shares = dict.fromkeys(words.folded, 0.0)
        for word, uses in zip(words.folded, np.bincount(words.stream).tolist(), strict=True):
            shares[word] += uses / len(words.stream)
        found: dict[str, Any] = {}
        try:
            for line, (name, values) in enumerate(given.items() if isinstance(given, Mapping) else _entries(given)):
                if (word := fold_letters(name)) not in found and (word in shares or line < _MOST_SPARE):
                    found[word] = np.array(values.split() if isinstance(values, str) else values, np.float32)
            vectors = np.array(list(found.values()), np.float32)
            if vectors.ndim != 2 or vectors.shape[1] < 2 or not np.isfinite(vectors).all():
                raise ValueError("too few numbers, or not finite")
        except (OSError, EOFError, ValueError, TypeError) as error:
            cause = shorten(str(getattr(error, "strerror", None) or error), 60)
            raise InputError(
                f"--word-vectors takes UTF-8 text with a word and equally many numbers on each line ({cause}).",
                f"--word-vectors 需要 UTF-8 文本，每行一个词及个数相同的数字（{cause}）。",
            ) from None
        if not found.keys() & shares.keys():
            raise InputError("--word-vectors has none of the texts' words.", "--word-vectors 中没有文本里的任何词。")
        weights = np.array([_SMOOTHING / (_SMOOTHING + shares.get(word, 0)) for word in found], np.float32)
        return cls(list(found), _unit(vectors) * weights[:, None])

    def of_texts(self, words: Words) -> Vectors:
        """Return the direction of the sum of each text's words that carry meaning; zero if none has a vector."""
        numbers = {word: number for number, word in enumerate(self.words)}
        rows = np.where(words.parts >= Part.NEGATION, [numbers.get(word, -1) for word in words.folded], -1)
        found = rows[words.stream]
        return _unit(tally(words.owners[found >= 0], found[found >= 0], (words.count, len(numbers))) @ self.vectors)


def _entries(path: str | os.PathLike[str]) -> Iterator[tuple[str, str]]:
    """Read the text format of word2vec, GloVe and fastText, with or without its first line of two counts."""
    opener: Any = gzip.open if os.fspath(path).endswith(".gz") else open
    with opener(Path(path).expanduser(), "rt", encoding="utf-8-sig") as file:
        for line in file:
            word, _, values = line.rstrip().replace("\t", " ").partition(" ")
            if values and not (word.isdecimal() and values.isdecimal()):
                yield word, values
