"""From texts to named topics, and from new texts to their places among those."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from leiju.features.text.terms import count_terms
from leiju.features.text.vectors import WordVectors
from leiju.jobs.settings import flag
from leiju.jobs.text.labelling import IN_MEMORY, labelled
from leiju.jobs.text.model import Basis, TextModel
from leiju.jobs.text.options import FilingOptions, TextOptions
from leiju.jobs.text.result import TextResult
from leiju.jobs.text.sorters import SORTERS, Features
from leiju.jobs.text.source import read_source, vectors_of
from leiju.jobs.text.tree import Grower
from leiju.kernels.blas import one_blas_thread
from leiju.notes import InputError, Progress


def cluster_text(texts: Any, *, progress: Progress | None = None, **options: Any) -> TextResult:
    """Group comments or articles by what they are about, and name the groups. Chinese, English, or both.

    Parameters
    ----------
    texts : list of str, table or path
        A path may lead to a table, a file of one text a line, or a folder of documents.
    progress : callable, optional
        Called as each stage begins, with a note whose `en` and `zh` describe it.
    column : str or list of str, optional
        Where a table has its texts. By default in the column with the most words.
    k : int, optional
        The number of topics. By default it is chosen, from 2 to 20.
    tree : bool, default=False
        Also split each topic into sub-topics, down to `depth` levels (2 unless given).
    method : {"auto", "lda"}, default="auto"
    embed : str, optional
        The name or folder of a sentence-transformers model to compare the texts by.
    vectors : array of shape (n, d) or path of a .npy file, optional
        A vector for each row to compare the texts by.
    word_vectors : mapping from word to vector, or path, optional
        Word vectors to compare the texts by. A file is in the text format of word2vec or GloVe.
    **options
        Any other option of the command `leiju text`, with underscores for hyphens: `lang`, `seed`, `encoding`...

    Returns
    -------
    TextResult
        With `labels`, `names`, `keywords`, `paths`, `summary`, `model` and `save(folder)`.

    Raises
    ------
    ValueError
        If the texts cannot be read or grouped. The message names the cause.

    Examples
    --------
    >>> import leiju
    >>> texts = ["送餐太慢了", "送餐太慢，等了很久", "送餐实在太慢", "味道不好吃", "菜不好吃，味道差", ""]
    >>> result = leiju.cluster_text(texts, k=2)
    >>> result.labels.tolist()
    [0, 0, 0, 1, 1, -1]
    >>> result.names[0]
    '送餐太慢'
    """
    settings, tell = TextOptions.from_python(_as_typed(options)), progress or (lambda note: None)
    read = read_source(texts, settings, tell)
    if len(read.distinct.texts) < 3:
        raise InputError(
            f"Grouping needs at least 3 different texts with words in them, not {len(read.distinct.texts)}.",
            f"分组至少需要 3 条含有文字的不同文本，现在只有 {len(read.distinct.texts)} 条。",
        )
    given = options.get("word_vectors")
    word_vectors = None if given is None else WordVectors.read(given, read.words)
    vectors = vectors_of(read, settings.embed, options.get("vectors"), word_vectors, tell)
    ways: list[Basis] = ["embed", "vectors", "word_vectors"]
    basis: Basis = next((way for way in ways if getattr(settings, way) is not None), "terms")
    method = "lda" if settings.method == "lda" else "mixture" if vectors is None else "kmeans"
    with _repeatable():
        counts, vocabulary = count_terms(read.words)
        features = Features(counts, vectors)
        grower = Grower(features, read.distinct.copies, read.weights, SORTERS[method], settings.seed, tell)
        grown = grower.grow(settings.k, settings.levels)
        model = TextModel(
            root=grown.root,
            method=method,
            basis=basis,
            vocabulary=vocabulary,
            width=0 if vectors is None else vectors.shape[1],
            embed=settings.embed,
            word_vectors=word_vectors,
            columns=read.texts.columns,
            tree=settings.levels > 1,
            lang=settings.lang or ("zh" if read.chinese_share >= 0.5 else "en"),
            rows=int(read.distinct.copies.sum()),
        )
        return labelled(model, read, features, settings, grown, tell)


def assign_texts(model: TextModel, source: Any, tell: Progress, options: Mapping[str, Any]) -> TextResult:
    """File new texts into a model's topics."""
    settings = FilingOptions.from_python(_as_typed(options))
    for way in ("embed", "vectors"):
        if getattr(settings, way) is not None and model.basis != way:
            raise InputError(f"{flag(way)} does not apply to this model.", f"{flag(way)} 不适用于该模型。")
        if getattr(settings, way) is None and model.basis == way:
            used = f"{flag(way)} {model.embed or ''}".strip()
            raise InputError(
                f"The model was fitted with {used}. Give {flag(way)} for the new texts too.",
                f"该模型是用 {used} 拟合的，请为新文本同样指定 {flag(way)}。",
            )
    read = read_source(source, settings, tell, model.columns)
    vectors = vectors_of(read, settings.embed, options.get("vectors"), model.word_vectors, tell)
    if vectors is not None and vectors.shape[1] != model.width:
        raise InputError(
            f"The vectors have {vectors.shape[1]} numbers each, but the model's have {model.width}.",
            f"向量的维数为 {vectors.shape[1]}，而模型的是 {model.width}。",
        )
    with _repeatable():
        return labelled(
            model, read, Features(count_terms(read.words, model.vocabulary)[0], vectors), settings, None, tell
        )


def _as_typed(options: Mapping[str, Any]) -> dict[str, Any]:
    """Stand in for vectors that are in memory, which the settings only need to know of."""
    held = [name for name in ("vectors", "word_vectors") if not isinstance(options.get(name), str | os.PathLike | None)]
    return dict(options) | dict.fromkeys(held, IN_MEMORY)


@contextmanager
def _repeatable() -> Iterator[None]:
    """The last bits of BLAS depend on its number of threads. That a start has too few distinct rows is no news."""
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield
