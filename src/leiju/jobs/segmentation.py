"""The main job: from a table to named segments."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from leiju.describe.drift import Histogram
from leiju.describe.states import along_time
from leiju.features.options import FeatureOptions
from leiju.features.preparation import Preparation, explain, fit_preparation
from leiju.features.roles import Role
from leiju.features.sequences import Sequences
from leiju.features.steps import AngleStep
from leiju.files.expected import Expected
from leiju.files.sources import read_table
from leiju.files.table import TEXT, Table
from leiju.jobs.assigning.model import Ordering, Placement, Segment, TableModel, placeable, remembered
from leiju.jobs.columns import Cast, cast
from leiju.jobs.findings import Findings
from leiju.jobs.fitting import Fit, fit_segments
from leiju.jobs.large.options import is_large
from leiju.jobs.methods import METHODS
from leiju.jobs.options import Options
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.result import Result
from leiju.jobs.searches.search import Task
from leiju.jobs.settings import language_of
from leiju.kernels.blas import one_blas_thread
from leiju.notes import InputError, Language, Note, Progress
from leiju.report.reasons import reasons
from leiju.report.wording import headline


def cluster(table: Any, *, progress: Progress | None = None, **options: Any) -> Result:
    """Find the groups in a table, name them, and say how far they can be trusted.

    Parameters
    ----------
    table : path, data frame, mapping of columns, list of records or array
        A file may be CSV or TSV (gzipped too), xlsx, xls, ods, Parquet, JSON Lines, ARFF or .npy. Parquet files,
        named by a folder or a pattern, and large Parquet and .npy files are read in blocks.
    progress : callable, optional
        Called as each stage begins, with a note whose `en` and `zh` describe it.
    k : int, optional
        The number of segments. By default it is chosen from the data, and so is the method.
    columns, ignore : list of str, optional
        The columns to cluster on, or to leave out. Identifiers, constants and free text are left out unasked.
    **options
        Any other option of the command `leiju cluster`, with underscores for hyphens: `lang`, `seed`, `method`,
        `weights`, `scale`, `pca`, `sheet`, `header` and so on.

    Returns
    -------
    Result
        With `labels`, `names`, `k`, `verdict`, `summary`, `model` and `save(folder)`.

    Raises
    ------
    ValueError
        If the table cannot be read or clustered. The message names the cause.

    Examples
    --------
    >>> import leiju
    >>> result = leiju.cluster({"income": [21, 25, 22, 24, 80, 86, 83], "visits": [9, 7, 8, 9, 1, 3, 2]})
    >>> result.labels.tolist()
    [0, 0, 0, 0, 1, 1, 1]
    >>> result.names
    ['low income, high visits', 'high income, low visits']
    """
    settings, tell = Options.from_python(options), progress or (lambda note: None)
    if is_large(table, settings):
        from leiju.jobs.large.job import cluster_large

        return cluster_large(table, settings, tell, segment)
    tell(Note("Reading the table", "读取表格"))
    return segment(read_table(table, settings), table, settings, tell)


def segment(
    cells: Table, table: Any, settings: Options, tell: Progress, widen: Callable[[Fit, Task, Cast], Fit] | None = None
) -> Result:
    """Do the job on the cells that were read from `table`. If they are a sample, `widen` carries their fit on."""
    settings = replace(settings, lang=settings.lang or language_of(cells.names))
    tell(Note("Preparing the columns", "整理各列"))
    parts = cast(cells, settings)
    asked, settings, lang = settings, parts.options, settings.lang or "en"
    placed = placeable([role.column for role in parts.used], _gaps(parts), parts.times)
    if placed.sum() < 3:
        raise InputError("Fewer than 3 rows have values in the columns in use.", "在所用的列中，有数据的行不足 3 行。")
    kept = slice(None) if placed.all() else placed
    used = [replace(role, column=role.column.take(kept)) for role in parts.used]
    columns, lines = [role.column for role in used], cells.lines[kept]
    sequences = Sequences.among(placed, parts.times, parts.groups) if settings.method == "hmm" else None

    # The matrix products here are small, and their last bits would otherwise depend on the number of threads.
    # A sample with fewer distinct rows than k is no news to the user.
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        preparation = _prepare(used, parts)
        features = preparation.encode([column.values for column in columns])
        task = Task(preparation.project(features), preparation, sequences, lines, settings, tell)
        fit = widen(fit_segments(task), task, parts) if widen else fit_segments(task)
        tell(Note("Describing the segments", "描述各组"))
        others = [role.column.take(kept) for role in parts.roles if role.describes and not role.used]
        findings = Findings(fit, preparation, features, columns, others, lines, lang)
        figures = {"tree": None} | fit.search.figures(fit.former)
        if sequences:
            ordering = (column and column.take(kept) for column in (parts.times, parts.groups))
            figures["states"] = along_time(fit.found.labels, *sequences, *ordering)
        path = os.fspath(table) if isinstance(table, str | os.PathLike) else None
        summary = _summary(path, cells, parts._replace(options=asked), fit, findings, figures)

    placement = Placement.gather(placed, fit.found, findings.confidence, findings.outlier)
    more = {name: np.full(len(placed), "", TEXT) for name in fit.search.columns}
    for name, values in fit.search.columns.items():
        more[name][placed] = values
    model = _model(cells, parts, fit, findings, summary)
    return Result(*placement, cells, model, summary=summary, sources=paths_among(table), _more=more)


def _gaps(parts: Cast) -> str:
    """Half of a place is no place."""
    return "skip" if parts.on_globe else parts.options.gaps


def _prepare(used: list[Role], parts: Cast) -> Preparation:
    if parts.on_globe:
        return Preparation([AngleStep(used[0].column.name, "latitude"), AngleStep(used[1].column.name, "longitude")])
    equal = parts.options.chosen_method.takes == "categories"  # Such a method counts every mismatch alike.
    return fit_preparation(used, FeatureOptions(weights="equal") if equal else parts.options)


def _model(table: Table, parts: Cast, fit: Fit, findings: Findings, summary: dict[str, Any]) -> TableModel:
    times, groups, clusters = parts.times, parts.groups, summary["clusters"]
    return TableModel(
        method=fit.search.method,
        lang=findings.lang,
        reading=remembered(parts.options),
        header=table.names,
        columns=parts.expected,
        ordering=Ordering(Expected.of(times, times, []) if times else None, groups.name if groups else None),
        gaps=_gaps(parts),
        preparation=findings.preparation,
        rule=fit.search.rule,
        segments=[Segment(c["name"], c["size"], limit) for c, limit in zip(clusters, findings.limits, strict=True)],
        landmarks=findings.landmarks,
        rows=summary["rows"],
        outliers=summary["outliers"],
        histograms=[Histogram.of(role.column) for role in parts.used],
    )


def _summary(
    path: str | None, table: Table, parts: Cast, fit: Fit, findings: Findings, figures: dict[str, Any]
) -> dict[str, Any]:
    options, lang, preparation = parts.options, findings.lang, findings.preparation
    noise, explained = np.count_nonzero(fit.found.labels < 0), replace(options, gaps=_gaps(parts))  # type: ignore[arg-type]
    summary = as_plain(
        {
            "leiju": version("leiju"),
            "source": (path and path != "-" and Path(path).name) or None,
            "lang": lang,
            "rows": len(table.lines),
            "k": len(findings.names),
            "method": fit.search.method,
            "verdict": fit.verdict,
            "headline": None,
            "columns_used": [step.name for step in preparation.steps],
            "clusters": findings.clusters(),
            "drivers": findings.drivers,
            "profile": findings.profile(),
            "reasons": None,
            "choice": fit.search.choice | {"asked": options.k, "silhouette": fit.silhouette},
            "evidence": fit.evidence._asdict(),
            **figures,
            "outliers": findings.outlier.sum() + noise,
            "set_aside": noise,
            "noise_share": noise / len(fit.found.labels),
            "unusual": findings.unusual(),
            "reading": [note.say(lang) for note in table.notes],
            "columns": [_treatment(role, preparation, explained, lang) for role in parts.roles],
            "components": None if preparation.components is None else preparation.width,
            "places": parts.on_globe,
            "seed": options.seed,
            "command": options.command("cluster", "leiju.cluster", [path] if path else []),
            "map": findings.map(options.seed),
        }
    )
    about = None if fit.search.choice["by"] == "auto" else METHODS[fit.search.method].about
    return summary | {"headline": headline(summary), "reasons": reasons(summary, about)}


def _treatment(role: Role, preparation: Preparation, options: Options, lang: Language) -> dict[str, Any]:
    step = next((step for step in preparation.steps if step.name == role.column.name), None)
    notes = role.notes + (explain(step, role.column, options) if step else [])
    return {
        "name": role.column.name,
        "kind": role.column.kind,
        "used": role.used,
        "gaps": np.isnan(role.column.values).sum(),
        "weight": step and step.weight,
        "notes": [note.say(lang) for note in notes],
    }
