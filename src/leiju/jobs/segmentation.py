"""The main job: from a table to named segments."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from leiju.columns import find_columns
from leiju.features.options import FeatureOptions
from leiju.features.preparation import Preparation, explain, fit_preparation
from leiju.features.roles import Role, as_labels, assign_roles
from leiju.files.kinds import read_columns
from leiju.files.sources import read_table
from leiju.files.table import Table
from leiju.jobs.findings import Findings
from leiju.jobs.fitting import Fit, fit_segments
from leiju.jobs.options import Options
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.result import ADDED_COLUMNS, Result, is_added
from leiju.jobs.settings import language_of
from leiju.notes import InputError, Language, Note, Progress
from leiju.report.wording import headline, reasons


def cluster(table: Any, *, progress: Progress | None = None, **options: Any) -> Result:
    """Find the groups in a table, name them, and say how far they can be trusted.

    Parameters
    ----------
    table : path, data frame, mapping of columns, list of records or array
        A file may be CSV or TSV (gzipped too), xlsx, xls, ods, Parquet, JSON Lines, ARFF or .npy.
    progress : callable, optional
        Called as each stage begins, with a note whose `en` and `zh` describe it.
    k : int, optional
        The number of segments. By default the one with the best silhouette.
    columns, ignore : list of str, optional
        The columns to cluster on, or to leave out. Identifiers, constants and free text are left out unasked.
    **options
        Any other option of the command `leiju cluster`, with underscores for hyphens: `lang`, `seed`, `method`,
        `weights`, `scale`, `pca`, `sheet`, `header` and so on.

    Returns
    -------
    Result
        With `labels`, `names`, `k`, `verdict`, `summary` and `save(folder)`.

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
    tell(Note("Reading the table", "读取表格"))
    cells = read_table(table, settings)
    settings = replace(settings, lang=settings.lang or language_of(cells.names))
    tell(Note("Preparing the columns", "整理各列"))
    roles = _roles(cells, settings)
    settings = settings.suited_to(only_categories=all(role.column.kind == "text" for role in roles if role.used))
    placed = _placeable(roles, settings)
    kept = [replace(role, column=role.column.take(placed)) for role in roles] if not placed.all() else roles
    used = [role for role in kept if role.used]

    # The matrix products here are small, and their last bits would otherwise depend on the number of threads.
    # A sample with fewer distinct rows than k is no news to the user.
    with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        columns = [role.column for role in used]
        equal = settings.chosen_method.takes == "categories"  # Such a method counts every mismatch alike.
        preparation = fit_preparation(used, FeatureOptions(weights="equal") if equal else settings)
        fit = fit_segments(columns, cells.lines[placed], preparation, settings, tell)
        tell(Note("Describing the segments", "描述各组"))
        others = [role.column for role in kept if role.describes and not role.used]
        findings = Findings(fit, preparation, columns, others, cells.lines[placed], settings.lang or "en")
        path = os.fspath(table) if isinstance(table, str | os.PathLike) else None
        summary = _summary(path, cells, roles, settings, fit, findings)

    aside = np.flatnonzero(placed)[~fit.inside]
    placed[aside] = False

    def spread(values: NDArray[Any], filler: float) -> NDArray[Any]:
        full = np.full((len(placed), *values.shape[1:]), filler, values.dtype)
        full[placed] = values
        return full

    outliers = spread(findings.outlier, False)
    outliers[aside] = True
    per_row = spread(fit.labels, -1), spread(findings.confidence, np.nan), outliers
    memberships = None if fit.memberships is None else spread(fit.memberships, np.nan)
    return Result(*per_row, memberships, preparation, cells, summary=summary, sources=paths_among(table))


def _roles(table: Table, options: Options) -> list[Role]:
    if len(table.lines) < 3:
        raise InputError("Clustering needs at least 3 data rows.", "聚类至少需要 3 行数据。")
    if set(ADDED_COLUMNS) <= set(table.names) and not options.columns:  # The labels file of an earlier run.
        options = replace(options, ignore=",".join([options.ignore or "", *filter(is_added, table.names)]))
    roles = assign_roles(read_columns(table, options), options, find_columns(options.number, table.names))
    return (
        [as_labels(role) if role.used else role for role in roles]
        if options.chosen_method.takes == "categories"
        else roles
    )


def _placeable(roles: Sequence[Role], options: Options) -> NDArray[np.bool_]:
    """Mark the rows that have something to cluster on."""
    present = [~np.isnan(role.column.values) for role in roles if role.used]
    placed = (np.logical_and if options.gaps == "skip" else np.logical_or).reduce(present)
    if placed.sum() < 3:
        raise InputError("Fewer than 3 rows have values in the columns in use.", "在所用的列中，有数据的行不足 3 行。")
    return placed


def _summary(
    path: str | None, table: Table, roles: Sequence[Role], options: Options, fit: Fit, findings: Findings
) -> dict[str, Any]:
    choice, lang, preparation = fit.choice, findings.lang, findings.preparation
    summary = as_plain(
        {
            "leiju": version("leiju"),
            "source": (path and path != "-" and Path(path).name) or None,
            "lang": lang,
            "rows": len(table.lines),
            "k": len(findings.names),
            "method": options.method_name,
            "verdict": fit.verdict.verdict,
            "headline": None,
            "columns_used": [step.name for step in preparation.steps],
            "clusters": findings.clusters(),
            "drivers": findings.drivers(),
            "profile": findings.profile(),
            "reasons": None,
            "choice": {
                "by": fit.chosen_by,
                "best": choice.k,
                "silhouette": fit.silhouette,
                "sample": None if choice.sample is None else len(choice.sample),
                "ks": choice.ks,
                "silhouettes": choice.silhouettes,
                "sses": choice.sses,
            },
            "evidence": {
                "rows": fit.rows_tested,
                "measure": fit.verdict.measure,
                "share": fit.verdict.share,
                "reference_share": fit.verdict.reference_share,
            },
            "tree": fit.tree,
            "outliers": findings.outlier.sum() + np.sum(~fit.inside),
            "set_aside": np.sum(~fit.inside),
            "unusual": findings.unusual(),
            "reading": [note.say(lang) for note in table.notes],
            "columns": [_treatment(role, preparation, options, lang) for role in roles],
            "components": None if preparation.components is None else preparation.components.shape[1],
            "seed": options.seed,
            "command": options.command("cluster", "leiju.cluster", [path] if path else []),
            "map": findings.map(options.seed),
        }
    )
    return summary | {"headline": headline(summary), "reasons": reasons(summary, options.chosen_method.about)}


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
