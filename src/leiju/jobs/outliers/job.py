"""From a table to its unusual rows."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from leiju.columns import Column, find_columns
from leiju.features.codes import find_codes
from leiju.features.options import FeatureOptions
from leiju.features.roles import Role, assign_roles
from leiju.features.steps import NumberStep, Step, Vector
from leiju.files.kinds import read_columns
from leiju.files.sources import read_table
from leiju.files.table import TEXT, Table
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.outliers.neighbours import Rows
from leiju.jobs.outliers.options import OutlierOptions
from leiju.jobs.outliers.reasons import Reason, explain
from leiju.jobs.outliers.result import ADDED_COLUMNS, Outliers
from leiju.jobs.outliers.score import scored
from leiju.jobs.outliers.views import SAMPLE, survey
from leiju.jobs.settings import language_of
from leiju.kernels.blas import one_blas_thread
from leiju.notes import InputError, Language, Note, Progress, count

FEWEST_ROWS = 10

_EXPLAINED, _SHOWN, _PRINTED, _DRAWN = 100, 50, 5, 2000
_FEWEST_VALUES = 50
_COMMON_CODE, _CODE_SAMPLE = 0.06, 100_000


def find_outliers(table: Any, *, progress: Progress | None = None, **options: Any) -> Outliers:
    """Rank the rows of a table by how unusual they are, flag those that stand out, and say why.

    Parameters
    ----------
    table : path, data frame, mapping of columns, list of records or array
        In any format that `leiju.cluster` reads. Categories, dates and gaps are welcome.
    progress : callable, optional
        Called as each stage begins, with a note whose `en` and `zh` describe it.
    columns, ignore : list of str, optional
        The columns to judge by, or to leave out. Identifiers, constants and free text are left out unasked.
    top : int, optional
        Flag this many rows. By default only those that stand out from all the rest are flagged, which may be none.
    **options
        Any other option of the command `leiju outliers`: `lang`, `seed`, `keep_codes`, `sheet` and so on.

    Returns
    -------
    Outliers
        With `scores`, `ranks`, `outliers`, `reasons`, `summary` and `save(folder)`.

    Raises
    ------
    ValueError
        If the table cannot be read, or has fewer than 10 rows. The message names the cause.

    Examples
    --------
    >>> import leiju
    >>> result = leiju.find_outliers({"age": [31, 45, 27, 38, 52, 41, 350, 29, 36, 47, 33, 40]})
    >>> result.reasons[result.outliers].tolist()
    ['age is 350 (usually 27 to 52)']
    """
    settings, tell = OutlierOptions.from_python(options), progress or (lambda note: None)
    tell(Note("Reading the table", "读取表格"))
    cells = read_table(table, settings)
    _check_rows(len(cells.lines))
    roles, lang = _roles(cells, settings), settings.lang or language_of(cells.names)
    whole = [role.column for role in roles if role.used]
    kept = np.flatnonzero(np.any([~np.isnan(column.values) for column in whole], axis=0))
    _check_rows(len(kept))
    columns = whole if len(kept) == len(cells.lines) else [column.take(kept) for column in whole]

    tell(Note("Scoring the rows", "为各行评分"))
    # The last bits of a matrix product would otherwise depend on the number of threads.
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        found = survey(columns, settings.seed)
        scores = np.zeros(len(cells.lines))
        scores[kept] = scored(found)
        order = np.argsort(-scores[kept], kind="stable")
        flagged = min(settings.top or int(np.sum(scores > 1)), len(kept))
        reasons = explain(
            found, columns, order[: max(flagged, _EXPLAINED)], found.sample[scores[kept[found.sample]] <= 1]
        )

    order = np.concatenate([kept[order], np.setdiff1d(np.arange(len(scores)), kept, assume_unique=True)])
    ranks, texts = np.empty(len(order), np.intp), np.full(len(order), "", TEXT)
    ranks[order] = np.arange(1, len(order) + 1)
    texts[order[: len(reasons)]] = [Note("; ", "；").say(lang).join(r.note.say(lang) for r in own) for own in reasons]
    path = os.fspath(table) if isinstance(table, str | os.PathLike) else None
    steps = {step.name: step for step in found.points.preparation.steps}
    blamed = Counter(own[0].column for own in reasons[: flagged or _SHOWN])
    summary = {
        "source": Path(path).name if path and path != "-" else None,
        "lang": lang,
        "rows": len(scores),
        "outliers": flagged,
        "standing_out": np.sum(scores > 1),
        "empty": len(scores) - len(kept),
        "headline": None,
        "columns_used": list(steps),
        "unusual": [
            {"row": cells.lines[row], "score": scores[row], "outlier": i < flagged, "reasons": _plain(reasons[i], lang)}
            for i, row in enumerate(order[: min(len(kept), int(np.clip(flagged + 5, 10, _SHOWN)))])
        ],
        "columns": [_treatment(role, steps.get(role.column.name), blamed if flagged else {}, lang) for role in roles],
        "sampled": SAMPLE if len(kept) > SAMPLE else None,
        "reading": [note.say(lang) for note in cells.notes],
        "seed": settings.seed,
        "command": settings.command("outliers", "leiju.find_outliers", [path] if path else []),
        "map": _drawn(whole, blamed, order[: len(kept)], scores, cells.lines),
    }
    summary = as_plain(summary)
    summary["headline"] = [
        note.say(lang) for note in _headline(summary, settings.top, texts[order[:_PRINTED]].tolist())
    ]
    return Outliers(scores, ranks, ranks <= flagged, texts, cells, summary=summary, sources=paths_among(table))


def _check_rows(rows: int) -> None:
    if rows < FEWEST_ROWS:
        raise InputError(
            f"It takes at least {FEWEST_ROWS} rows with values to tell what is usual, and the table has {rows}.",
            f"至少需要 {FEWEST_ROWS} 行数据才能判断什么是正常的，而表格只有 {rows} 行。",
        )


def _roles(table: Table, options: OutlierOptions) -> list[Role]:
    """Give each column its part. A code such as 999 is just what is sought, unless it is common in some column."""
    columns, numbers = read_columns(table, options), find_columns(options.number, table.names)
    earlier = Note("Left out: added by an earlier run (--columns).", "未使用：此前运行时添加的列（--columns）。")
    aside = (
        dict.fromkeys(ADDED_COLUMNS, earlier) if set(ADDED_COLUMNS) <= set(table.names) and not options.columns else {}
    )
    features = FeatureOptions(columns=options.columns, ignore=options.ignore, keep_codes=True)
    fewest = max(_FEWEST_VALUES, len(table.lines) / 10)
    plain = assign_roles(columns, features, numbers, aside, fewest)  # type: ignore[arg-type]
    if options.keep_codes:
        return plain
    some = [column.take(slice(None, None, len(table.lines) // _CODE_SAMPLE + 1)) for column in columns]
    codes = zip(some, find_codes(some), strict=True)
    common = {code for column, own in codes for code in own if np.mean(column.values == code) > _COMMON_CODE}
    if not common:
        return plain
    blanked = assign_roles(columns, replace(features, keep_codes=False), numbers, aside, fewest)  # type: ignore[arg-type]
    return [one if common & set(one.codes) else other for one, other in zip(blanked, plain, strict=True)]


def _plain(reasons: list[Reason], lang: Language) -> list[dict[str, Any]]:
    return [dict(zip(Reason._fields[:-1], own[:-1], strict=True)) | {"text": own.note.say(lang)} for own in reasons]


def _treatment(role: Role, step: Step | None, blamed: dict[str, int], lang: Language) -> dict[str, Any]:
    notes = list(role.notes)
    if isinstance(step, NumberStep) and step.knee is not None:
        notes.append(Note("Long tail: judged on a log scale.", "长尾分布，按对数尺度判断。"))
    return {
        "name": role.column.name,
        "kind": role.column.kind,
        "used": role.used,
        "gaps": np.isnan(role.column.values).sum(),
        "weight": float(role.used),
        "main_reason_for": blamed.get(role.column.name, 0),
        "notes": [note.say(lang) for note in notes],
    }


def _drawn(
    columns: Sequence[Column], blamed: Counter[str], order: Rows, scores: Vector, lines: NDArray[np.intp]
) -> Any:
    """Return the top rows and an even choice of the rest, with their values in the two columns most often blamed."""
    spaced = np.geomspace(1, len(order), _DRAWN // 4), np.linspace(1, len(order), _DRAWN)
    ranks = np.unique(np.concatenate([np.arange(1, min(len(order), 200) + 1), *spaced]).astype(np.intp))
    rows = order[ranks - 1]
    shown = sorted(columns, key=lambda column: (column.kind == "text", -blamed[column.name]))[:2]
    axes = [{"title": c.name, "kind": c.kind, "levels": list(c.levels), "values": c.values[rows]} for c in shown]
    return {"ranks": ranks, "rows": lines[rows], "scores": scores[rows].round(3), "axes": axes}


def _headline(summary: dict[str, Any], top: int | None, reasons: list[str]) -> list[Note]:
    rows, flagged, far = summary["rows"], summary["outliers"], summary["standing_out"]
    if top:
        first = Note(
            f"Flagged the {count(flagged, 'most unusual row')} of {rows:,}, as asked. Unasked it would be {far:,}.",
            f"已按要求标出 {rows:,} 行中最不寻常的 {flagged:,} 行；自动判断会标出 {far:,} 行。",
        )
    elif flagged:
        en = f"{flagged:,} of the {rows:,} rows {'stands' if flagged == 1 else 'stand'} out from the rest."
        first = Note(en, f"{rows:,} 行中有 {flagged:,} 行明显异常。")
    else:
        first = Note(f"None of the {rows:,} rows stands out from the rest.", f"{rows:,} 行中没有明显异常的行。")
    listed = zip(summary["unusual"][:flagged], reasons, strict=False)
    return [first, *(Note(f"  Row {row['row']}: {why}", f"  第 {row['row']} 行：{why}") for row, why in listed)]
