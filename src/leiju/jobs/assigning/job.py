"""Label new rows with a saved model, and say whether they have drifted."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from leiju.describe.drift import FEWEST_ROWS, Change, Comparison, Histogram
from leiju.features.sequences import Sequences
from leiju.files.expected import Reading, unseen_note
from leiju.jobs.assigning.matching import Matched, match
from leiju.jobs.assigning.model import Placement, TableModel
from leiju.jobs.assigning.rules import Markov
from leiju.jobs.options import AssignOptions
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.result import Labelled
from leiju.kernels.blas import one_blas_thread
from leiju.notes import Language, Note, Progress, shorten
from leiju.report.assignment import assignment_page, headline


@dataclass(frozen=True, repr=False, eq=False)
class Assignment(Labelled):
    """New rows in a model's segments, with `labels`, `confidence`, `outliers` and `memberships` as in a `Result`."""

    @property
    def drifted(self) -> bool:
        """Whether the rows differ from those that the model was fitted on. `summary["drift"]` says how."""
        return self.summary["drift"]["verdict"] == "drifted"

    def page(self) -> str:
        return assignment_page(self.summary)

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self.summary["headline"][2:]])


def place_matched(model: TableModel, matched: Matched) -> Placement:
    """A column that was left out must not leave every row unplaced."""
    gaps = "estimate" if matched.ignored and model.gaps == "skip" and not model.preparation.on_globe else model.gaps
    return replace(model, gaps=gaps).place([r.column for r in matched.readings], matched.times, matched.groups)


def assign(model: TableModel, source: Any, tell: Progress, given: Mapping[str, Any]) -> Assignment:
    options = AssignOptions.from_python(given)
    lang = options.lang or model.lang
    tell(Note("Reading the table", "读取表格"))
    matched = match(model, source, options)
    tell(Note("Labelling the rows", "为各行分组"))
    with one_blas_thread():  # As in fitting, so that the last bits are the same.
        placement = place_matched(model, matched)
    labels, rows = placement.labels, len(placement.labels)
    sizes = np.bincount(labels[labels >= 0], minlength=len(model.segments))
    changes = _changes(model, matched, placement, sizes)
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    summary = as_plain(
        {
            "leiju": version("leiju"),
            "source": (path and path != "-" and Path(path).name) or None,
            "lang": lang,
            "rows": rows,
            "k": len(sizes),
            "method": model.method,
            "headline": None,
            "columns_used": [name for name in model.columns_used if name not in matched.ignored],
            "model_rows": model.rows,
            "clusters": [
                {"cluster": i, "name": name, "size": size, "share": size / rows, "share_before": before / model.rows}
                for i, ((name, before, _), size) in enumerate(zip(model.segments, sizes, strict=True))
            ],
            "outliers": placement.outliers.sum(),
            "outliers_before": model.outliers,
            "set_aside": np.sum(placement.outliers & (labels < 0)),
            "drift": {
                "verdict": "drifted" if changes else "too few" if rows < FEWEST_ROWS else "none",
                "changes": [
                    {"what": what, "column": column, "share": share, "text": note.say(lang)}
                    for what, column, share, note in changes
                ],
            },
            "reading": [note.say(lang) for note in matched.table.notes],
            "columns": [
                _column(reading, usual, model.rows, lang)
                for reading, usual in zip(matched.readings, model.histograms, strict=True)
            ],
            "command": options.command("assign", "model.assign", [model.path, path] if model.path and path else []),
        }
    )
    summary["headline"] = headline(summary)
    return Assignment(*placement, matched.table, summary=summary, sources=paths_among(source, model.path))


def _changes(model: TableModel, matched: Matched, placement: Placement, sizes: Any) -> list[Change]:
    """Return how the rows differ: first as a whole, then by column from the largest change down."""
    labels, worth = placement.labels, 1.0
    if isinstance(model.rule.kind, Markov):  # Steps in one state are one observation of where the chain is.
        path = labels[Sequences.among(np.ones(len(labels), bool), matched.times, matched.groups).order]
        worth = (np.count_nonzero(np.diff(path)) + 1) / len(path) / 2
    comparison = Comparison(model.rows, len(labels), len(model.columns), worth)
    by_column = [
        change
        for (column, unseen), usual in zip(matched.readings, model.histograms, strict=True)
        if column.name not in matched.ignored
        for change in comparison.column(usual, column, unseen)
    ]
    return [
        *comparison.outliers(model.outliers, int(placement.outliers.sum())),
        *comparison.segments(np.array([segment.rows for segment in model.segments]), sizes, model.names),
        *sorted(by_column, key=lambda change: -round(change.share, 6)),
    ]


def _column(reading: Reading, usual: Histogram, before: int, lang: Language) -> dict[str, Any]:
    """Set a column's median, or the share of its once commonest level, beside the model's."""
    column, unseen = reading
    now = Histogram.of(column, usual.edges)
    if column.kind == "text":
        shown = [f"{h.counts[0] / sum(h.counts):.0%}" if any(h.counts) else "–" for h in (usual, now)]
    else:
        shown = [column.show(np.nan if h.median is None else h.median) for h in (usual, now)]
    return {
        "name": column.name,
        "level": shorten(column.levels[0]) if column.levels else None,
        "before": shown[0],
        "now": shown[1],
        "gaps_before": before - sum(usual.counts),
        "gaps": len(column.values) - sum(now.counts),
        "unseen": unseen.total(),
        "notes": [note.say(lang) for note in [*column.notes, *([unseen_note(unseen)] if unseen else [])]],
    }
