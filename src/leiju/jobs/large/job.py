"""`leiju cluster` and `leiju assign` on tables that are read block by block."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.files.large import LargeTable, open_large
from leiju.files.options import FileOptions
from leiju.files.table import Cells, Table
from leiju.jobs.assigning.job import Assignment, assign
from leiju.jobs.assigning.model import TableModel
from leiju.jobs.assigning.rules import Markov
from leiju.jobs.large.labelling import Labels, LargeAssignment, LargeResult, label_all
from leiju.jobs.large.readers import Readers, open_readers
from leiju.jobs.large.refitting import Refit
from leiju.jobs.options import AssignOptions, Options
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.result import Result
from leiju.jobs.settings import flag
from leiju.notes import InputError, Note, Progress, count
from leiju.report import assignment, wording

SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 4_000_000
_NEED_ALL_ROWS = ("eps", "min_samples", "min_cluster_size", "order", "group", "device")


def _picked(table: LargeTable, rows: NDArray[np.intp], span: slice) -> list[Cells]:
    own = rows[slice(*rows.searchsorted([span.start, span.stop]))]
    return table.read(span, table.names, picks=own) if len(own) else []


def _sample(readers: Readers, seed: int, tell: Progress) -> Table:
    """Return rows drawn evenly at random, with their numbers in the whole table; or all, if they are few."""
    tell(Note("Reading the table", "读取表格"))
    table = readers.table
    size = min(table.rows, SAMPLE_ROWS, _SAMPLE_CELLS // len(table.names))
    rows = np.sort(np.random.default_rng(seed).choice(table.rows, size, replace=False))
    blocks = filter(None, readers.each(partial(_picked, table, rows), readers.spans()))
    cells, files = [np.concatenate(column) for column in zip(*blocks, strict=True)], len(table.files)
    note = Note(f"Read in blocks from {count(files, 'file')}.", f"分块读取了 {files:,} 个文件。")
    return Table(table.names, cells, rows + 1, [note, *table.notes])


def _for_all_rows(summary: dict[str, Any], rows: int, labels: Labels, sample: dict[str, Any]) -> dict[str, Any]:
    """Return the sample's summary with the counts of all rows."""
    placed = int(labels.sizes.sum()) + labels.set_aside
    total = placed if "noise_share" in summary else rows
    clusters = [
        c | {"size": size, "share": size / total} for c, size in zip(summary["clusters"], labels.sizes, strict=True)
    ]
    counts = {"rows": rows, "clusters": clusters, "outliers": labels.outliers, "set_aside": labels.set_aside}
    counts |= {"noise_share": labels.set_aside / placed} if "noise_share" in summary else {}
    return summary | as_plain(counts | {"sample": {"rows": summary["rows"]} | sample})


def _provenance(rows: int, refitted: bool) -> Note:
    if refitted:
        return Note(
            f"The segments were fitted to all rows, and their sizes count all. The method, the number of segments, "
            f"the verdict, the descriptions and the figures come from a random sample of {rows:,} rows.",
            f"各组由全部数据拟合，各组的行数也按全部数据统计。"
            f"方法、组数、结论、各组的描述和图表来自随机抽取的 {rows:,} 行。",
        )
    return Note(
        f"The segments were found, judged and described on a random sample of {rows:,} rows. "
        "Every row was then labelled by them, and their sizes count all.",
        f"各组的划分、检验和描述来自随机抽取的 {rows:,} 行；随后据此为每一行分组，各组的行数按全部数据统计。",
    )


def _refuse_unsampled(options: Options) -> None:
    asked = [flag(name) for name in _NEED_ALL_ROWS if getattr(options, name) not in (None, "auto")]
    if asked := asked + ["--method hmm"] * (options.method == "hmm"):
        raise InputError(
            f"{asked[0]} does not apply to a table this large, whose segments are sought in a sample. "
            "Leave it out, or use fewer rows.",
            f"这么大的表格只在样本中寻找分组，不能使用 {asked[0]}。请去掉该选项，或减少行数。",
        )


def cluster_large(source: Any, options: Options, tell: Progress, segment: Callable[..., Result]) -> Result:
    """`segment` does the job on a table in memory."""
    if (table := open_large(source)).rows > SAMPLE_ROWS:
        _refuse_unsampled(options)
    with open_readers(table, options) as readers:
        sample = _sample(readers, options.seed, tell)
        if len(sample.lines) == table.rows:
            return replace(segment(sample, source, options, tell), sources=table.files)
        _refuse_unsampled(options)
        found = segment(sample, source, options, tell, refit := Refit(readers))
        reading = AssignOptions(
            **{name: value for name, value in asdict(options).items() if hasattr(FileOptions, name)}
        )
        labels = label_all(readers, found.model, reading, found.memberships is not None, tell)
    exact = ["rows", "sizes", "outliers", *["centres"] * (refit.steps is not None)]
    summary = _for_all_rows(found.summary, table.rows, labels, {"from_all_rows": exact, "steps": refit.steps})
    said = _provenance(len(sample.lines), refit.steps is not None).say(summary["lang"])
    summary["headline"] = [*wording.headline(summary), said]
    rest: dict[str, Any] = {"sources": table.files, "_source": table, "_spans": readers.spans(8)}
    return LargeResult(*labels.placement, sample, found.model, summary=summary, **rest)


def assign_large(model: TableModel, source: Any, tell: Progress, given: Mapping[str, Any]) -> Assignment:
    options, table = AssignOptions.from_python(given), open_large(source)
    paths = [model.path, str(source)] if model.path else []
    own = {"source": Path(source).name, "command": options.command("assign", "model.assign", paths)}
    if isinstance(model.rule.kind, Markov) and table.rows > min(SAMPLE_ROWS, _SAMPLE_CELLS // len(table.names)):
        raise InputError(
            "The rows of a model of sequences cannot be labelled in blocks. Use fewer rows at a time.",
            "序列模型不能分块标注，请每次使用较少的行。",
        )
    with open_readers(table, options) as readers:
        sample, sources = _sample(readers, 0, tell), [*table.files, *paths_among(model.path)]
        found = assign(model, sample, tell, given)
        if len(sample.lines) == table.rows:
            return replace(found, summary=found.summary | own, sources=sources)
        labels = label_all(readers, model, options, found.memberships is not None, tell)
    summary = _for_all_rows(found.summary | own, table.rows, labels, {"from_all_rows": ["rows", "sizes", "outliers"]})
    said = Note(
        f"Every row was labelled. The check for drift and the columns' figures come from a random sample of "
        f"{len(sample.lines):,} rows.",
        f"每一行都已分组。漂移检查和各列的统计来自随机抽取的 {len(sample.lines):,} 行。",
    )
    summary["headline"] = [*assignment.headline(summary), said.say(summary["lang"])]
    rest: dict[str, Any] = {"sources": sources, "_source": table, "_spans": readers.spans(8)}
    return LargeAssignment(*labels.placement, sample, summary=summary, **rest)
