"""From texts to named topics, and from new texts to their places among those."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from leiju.columns import Column
from leiju.describe.drift import Comparison
from leiju.describe.topics.breakdown import breakdown
from leiju.features.text.cleaning import Distinct, distinct_texts
from leiju.features.text.lexicon import Part
from leiju.features.text.terms import count_terms
from leiju.features.text.vectors import Vectors, WordVectors, embed, own_vectors
from leiju.features.text.words import Words, cut_words
from leiju.files.documents import Texts, read_texts
from leiju.files.kinds import read_columns
from leiju.files.options import ReadOptions
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.settings import flag
from leiju.jobs.text.findings import Findings
from leiju.jobs.text.model import Basis, TextModel
from leiju.jobs.text.options import FilingOptions, TextOptions
from leiju.jobs.text.result import TextResult
from leiju.jobs.text.sorters import SORTERS, Features
from leiju.jobs.text.tree import Grower, Grown, file_texts
from leiju.notes import InputError, Note, Progress
from leiju.report.topics import headline, method_notes

_IN_MEMORY = "..."
_ADDED = {"cluster", "cluster_name", "confidence", "topic", "path"}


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
    read = _read(texts, settings, tell)
    if len(read.distinct.texts) < 3:
        raise InputError(
            f"Grouping needs at least 3 different texts with words in them, not {len(read.distinct.texts)}.",
            f"分组至少需要 3 条含有文字的不同文本，现在只有 {len(read.distinct.texts)} 条。",
        )
    given = options.get("word_vectors")
    word_vectors = None if given is None else WordVectors.read(given, read.words)
    vectors = _vectors(read, settings.embed, options.get("vectors"), word_vectors, tell)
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
        return _result(model, read, features, settings, grown, tell)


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
    read = _read(source, settings, tell, model.columns)
    if not read.distinct.texts:
        raise InputError("No row has any words.", "没有任何一行含有文字。")
    vectors = _vectors(read, settings.embed, options.get("vectors"), model.word_vectors, tell)
    if vectors is not None and vectors.shape[1] != model.width:
        raise InputError(
            f"The vectors have {vectors.shape[1]} numbers each, but the model's have {model.width}.",
            f"向量的维数为 {vectors.shape[1]}，而模型的是 {model.width}。",
        )
    with _repeatable():
        return _result(
            model, read, Features(count_terms(read.words, model.vocabulary)[0], vectors), settings, None, tell
        )


@dataclass(frozen=True)
class _Read:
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


def _as_typed(options: Mapping[str, Any]) -> dict[str, Any]:
    """Stand in for vectors that are in memory, which the settings only need to know of."""
    held = [name for name in ("vectors", "word_vectors") if not isinstance(options.get(name), str | os.PathLike | None)]
    return dict(options) | dict.fromkeys(held, _IN_MEMORY)


@contextmanager
def _repeatable() -> Iterator[None]:
    """The last bits of BLAS depend on its number of threads. That a start has too few distinct rows is no news."""
    with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


def _read(source: Any, settings: FilingOptions, tell: Progress, usual: list[str] | None = None) -> _Read:
    tell(Note("Reading the texts", "读取文本"))
    texts = read_texts(source, settings, settings.column, settings.lines, usual or ())
    tell(Note("Cutting the texts into words", "分词"))
    distinct = distinct_texts(texts.cells)
    return _Read(source, texts, distinct, cut_words(distinct.texts))


def _vectors(read: _Read, name: str | None, own: Any, by_word: WordVectors | None, tell: Progress) -> Vectors | None:
    if name is not None:
        tell(Note("Embedding the texts", "计算文本向量"))
        return embed(read.distinct.texts, name)
    if own is not None:
        return own_vectors(own, read.distinct)
    return by_word.of_texts(read.words) if by_word else None


def _result(
    model: TextModel, read: _Read, features: Features, settings: FilingOptions, grown: Grown | None, tell: Progress
) -> TextResult:
    """Label the texts by the model, as any later ones will be, and describe them."""
    tell(Note("Describing the topics", "描述各主题"))
    filed, count = file_texts(model.root, features), len(model.root.children)
    labels, deepest = np.full((2, len(read.distinct.texts)), -1)
    for number, members in filed.members.items():  # Parents come first.
        deepest[members] = number
        labels[members] = number if number < count else labels[members]
    ranked = np.sort(filed.scores, axis=1)
    confidence = np.where(labels >= 0, (ranked[:, -1] - ranked[:, -2]).clip(0, 1), np.nan)
    findings = Findings(read.distinct, read.words, read.weights, filed)
    by_row, empty, lang = read.by_row(labels, -1), read.distinct.of_row < 0, settings.lang or model.lang
    path = os.fspath(read.source) if isinstance(read.source, str | os.PathLike) else None
    before = None if grown else model.rows
    if grown:
        command = settings.command("text", "leiju.cluster_text", [path] if path else [])
    else:
        command = settings.command("assign", "model.assign", [model.path, path] if model.path and path else [])
    summary = as_plain(
        {
            "leiju": version("leiju"),
            "source": (path and path != "-" and Path(path).name) or None,
            "lang": lang,
            "rows": len(by_row),
            "k": count,
            "method": model.method,
            "verdict": grown and grown.trial and grown.trial.verdict,
            "headline": None,
            "columns_used": read.texts.columns,
            "clusters": findings.below(model.root, before),
            "miscellaneous": findings.miscellaneous(labels),
            "empty": empty.sum(),
            "distinct": len(labels),
            "chinese_share": read.chinese_share,
            "breakdown": breakdown(_other_columns(read.texts, settings), by_row, count),
            "basis": model.basis,
            "tree": model.tree,
            "model_rows": before,
            "model_miscellaneous": before and 1 - sum(child.size for child in model.root.children) / before,
            **_evidence(grown, getattr(settings, "k", None)),
            "reading": [note.say(lang) for note in read.texts.table.notes],
            "seed": settings.seed,
            "command": command.replace(repr(_IN_MEMORY), _IN_MEMORY),
        }
    )
    summary["drift"] = None if grown else _drift(model, summary)
    summary |= {"headline": headline(summary), "reasons": method_notes(summary)}
    memberships = read.by_row(filed.scores, np.nan) if model.method == "lda" else None
    per_row = by_row, empty, read.by_row(deepest, -1), read.by_row(confidence, np.nan), memberships
    sources = paths_among(read.source, model.path, settings.vectors, getattr(settings, "word_vectors", None))
    return TextResult(*per_row, model, read.texts.table, summary=summary, sources=sources)


def _drift(model: TextModel, summary: Mapping[str, Any]) -> list[str]:
    """Say whether more of the new texts fit no topic, and whether the topics' shares have moved."""
    old = np.array([topic.size for topic in model.root.children])
    new = np.array([cluster["size"] for cluster in summary["clusters"]])
    comparison = Comparison(model.rows, summary["rows"] - summary["empty"], 0)
    changes = [
        *comparison.outliers(model.rows - old.sum(), summary["miscellaneous"]["size"]),
        *comparison.segments(old, new, [topic.name for topic in model.root.children]),
    ]
    return [change.note.say(summary["lang"]) for change in changes]


def _evidence(grown: Grown | None, asked: int | None) -> dict[str, Any]:
    choices = grown.choices if grown else []
    choice = choices[0] if len(choices) == 1 else None
    trials = zip(choice.trials, choice.scores, strict=True) if choice else ()
    return {
        "choice": {
            "asked": asked,
            "by_language": len(choices) > 1,
            "agreement": grown and grown.trial and grown.trial.agreement,
            "sample": grown and grown.searched,
            "trials": [
                {"k": k, "gain": gain, "agreement": alike, "score": score} for (k, gain, alike), score in trials
            ],
        }
    }


def _other_columns(texts: Texts, settings: FilingOptions) -> list[Column]:
    """Type the columns beside the texts, but for those that an earlier run added."""
    table = texts.table
    skipped = {*texts.columns, *(_ADDED if "cluster_name" in table.names else ())}
    kept = [j for j, name in enumerate(table.names) if name not in skipped]
    given: dict[str, Any] = {name: getattr(settings, name, None) for name in ReadOptions.__dataclass_fields__}
    reading = ReadOptions(**given)
    return read_columns(
        replace(table, names=[table.names[j] for j in kept], cells=[table.cells[j] for j in kept]), reading
    )
