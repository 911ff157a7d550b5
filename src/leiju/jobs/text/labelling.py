"""Label texts by a model, and sum up what they show."""

import os
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from leiju.columns import Column
from leiju.describe.drift import Comparison
from leiju.describe.topics.breakdown import breakdown
from leiju.files.documents import Texts
from leiju.files.kinds import read_columns
from leiju.files.options import ReadOptions
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.text.findings import Findings
from leiju.jobs.text.model import TextModel
from leiju.jobs.text.options import FilingOptions
from leiju.jobs.text.result import TextResult
from leiju.jobs.text.sorters import Features
from leiju.jobs.text.source import Source
from leiju.jobs.text.tree import Grown, file_texts
from leiju.notes import Note, Progress
from leiju.report.topics import headline, method_notes

IN_MEMORY = "..."
_ADDED = {"cluster", "cluster_name", "confidence", "topic", "path"}


def labelled(
    model: TextModel, read: Source, features: Features, settings: FilingOptions, grown: Grown | None, tell: Progress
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
            "command": command.replace(repr(IN_MEMORY), IN_MEMORY),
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
            "chosen": choice and choice.best.topics,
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
