"""From body measurements to a size chart."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.files.sources import read_table
from leiju.files.table import TEXT
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.settings import language_of
from leiju.jobs.sizes.choice import Choice, choose, size_names
from leiju.jobs.sizes.measurements import Measurements, read_measurements
from leiju.jobs.sizes.options import SizeOptions
from leiju.jobs.sizes.result import SizeChart
from leiju.jobs.sizes.search import SAMPLE, Chart, Floats, charts, fitted_share, nearest
from leiju.notes import Language, Note, Progress, count

_DRAWN = 2000


def size_chart(table: Any, *, progress: Progress | None = None, **options: Any) -> SizeChart:
    """Find the garment sizes that fit the most people.

    A size fits a person if every measurement is within its tolerance of the size's centre.

    Parameters
    ----------
    table : path, data frame, mapping of columns, list of records or array
        One row a person, in any format that `leiju.cluster` reads.
    progress : callable, optional
        Called as each stage begins, with a note whose `en` and `zh` describe it.
    columns : list of str
        The measurements. Sizes are put in order by the first.
    tolerance : float or list of float
        For each measurement, or for all, how far a person may be from a centre, either way.
    k : int, optional
        The number of sizes, up to 100. By default sizes are added while each fits a further 2% of new people.
    **options
        Any other option of the command `leiju sizes`: `target`, `step`, `keep_odd`, `lang`, `seed`, `sheet` and so on.

    Returns
    -------
    SizeChart
        With `centres`, `names`, `labels`, `nearest`, `fitted`, `held_out`, `summary` and `save(folder)`.

    Raises
    ------
    ValueError
        If the table cannot be read or the options do not suit it. The message names the cause.

    Examples
    --------
    >>> import leiju
    >>> chart = leiju.size_chart({"chest": [84, 86, 92, 96, 98, 104, 117]}, columns="chest", tolerance=4, k=2)
    >>> chart.names, chart.centres.tolist(), chart.labels.tolist()
    (['S', 'L'], [[88.0], [100.0]], [0, 0, 0, 1, 1, 1, -1])
    """
    settings, tell = SizeOptions.from_python(options), progress or (lambda note: None)
    tell(Note("Reading the table", "读取表格"))
    cells = read_table(table, settings)
    measured, lang = read_measurements(cells, settings), settings.lang or language_of(cells.names)
    complete = np.isfinite(measured.people).all(axis=1)
    people, tolerances = measured.people[complete], measured.tolerances

    def announced() -> Iterator[Chart]:
        for k, chart in enumerate(charts(people, tolerances, measured.steps, settings.seed), 1):
            tell(Note(f"Searching for sizes ({k})", f"搜索尺码（{k}）"))
            yield chart

    choice = choose(announced(), len(np.unique(np.rint(people[:SAMPLE] / measured.steps), axis=0)), settings)
    centres, held_out = choice.tried[choice.k - 1]
    closest, misfit = nearest(measured.people, centres, tolerances)
    labels = np.where(complete & (misfit <= 1), closest, -1)
    path = os.fspath(table) if isinstance(table, str | os.PathLike) else None
    drawn = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(complete))[:_DRAWN])
    summary = {
        "source": Path(path).name if path and path != "-" else None,
        "lang": lang,
        "rows": len(labels),
        "k": choice.k,
        "method": "coverage",
        "headline": None,
        "measured": len(people),
        "fitted": np.mean(labels[complete] >= 0),
        "held_out": held_out,
        "unfitted": np.sum(labels[complete] < 0),
        "columns_used": [column.name for column in measured.columns],
        "columns": _columns(measured, centres[closest], complete & (labels < 0), lang),
        "clusters": _sizes(measured, centres, labels[complete], closest[complete]),
        "coverage": [
            {"k": k, "fitted": fitted_share(people, chart.centres, tolerances), "held_out": chart.held_out}
            for k, chart in enumerate(choice.tried, 1)
        ],
        "sampled": SAMPLE if len(people) > SAMPLE else None,
        "reading": [note.say(lang) for note in cells.notes],
        "seed": settings.seed,
        "command": settings.command("sizes", "leiju.size_chart", [path] if path else []),
        "map": {"rows": cells.lines[drawn], "clusters": labels[drawn], "values": measured.people[drawn].T},
    }
    summary = as_plain(summary)
    summary["headline"] = [note.say(lang) for note in [*_headline(summary, choice), *measured.warnings]]
    notes = _misfit_notes(measured, centres[closest], labels, lang)
    return SizeChart(labels, closest, centres, notes, cells, summary=summary, sources=paths_among(table))


def _excess(measured: Measurements, centres: Floats) -> Floats:
    """Return how far each measurement is beyond the range of the person's nearest size."""
    offsets = measured.people - centres
    excess = offsets - offsets.clip(-measured.tolerances, measured.tolerances)
    return np.where(np.abs(excess) > 1e-9 * measured.tolerances, excess, 0)


def _columns(measured: Measurements, centres: Floats, unfitted: NDArray[np.bool_], lang: Language) -> list[Any]:
    excess = _excess(measured, centres)[unfitted]
    return [
        {
            "name": column.name,
            "unit": measured.units[j],
            "tolerance": measured.tolerances[j],
            "step": measured.steps[j],
            "gaps": np.isnan(measured.people[:, j]).sum(),
            "below": np.sum(excess[:, j] < 0),
            "above": np.sum(excess[:, j] > 0),
            "notes": [
                note.say(lang).replace(" (--category)", "").replace("（--category）", "") for note in column.notes
            ],
        }
        for j, column in enumerate(measured.columns)
    ]


def _sizes(measured: Measurements, centres: Floats, labels: NDArray[np.intp], closest: NDArray[np.intp]) -> list[Any]:
    sizes = []
    for i, (label, centre) in enumerate(zip(size_names(len(centres)), centres, strict=True)):
        low, high = ([float(f"{end:.13g}") for end in centre + side * measured.tolerances] for side in (-1, 1))
        values = ", ".join(f"{c.name} {c.show_exactly(x)}" for c, x in zip(measured.columns, centre, strict=True))
        figures = {"size": np.sum(labels == i), "share": np.mean(labels == i), "nearest": np.sum(closest == i)}
        sizes.append({"cluster": i, "label": label, "name": f"{label}: {values}", **figures})
        sizes[-1] |= {"centre": centre, "low": low, "high": high}
    return sizes


def _misfit_notes(measured: Measurements, centres: Floats, labels: NDArray[np.intp], lang: Language) -> Any:
    """Say of each person without a size what is missing, and what is out of the nearest size's range."""
    notes, excess = np.full(len(labels), "", TEXT), _excess(measured, centres)
    missing, odd = Note("missing", "缺失").say(lang), Note("is implausible", "数值可疑").say(lang)
    for j, column in enumerate(measured.columns):
        rows = np.flatnonzero(excess[:, j])
        notes[rows] += np.array([f"{column.name} {amount:+.4g}; " for amount in excess[rows, j].tolist()], TEXT)
        notes[np.isnan(column.values)] += f"{column.name} {missing}; "
        notes[measured.odd[:, j]] += f"{column.name} {odd}; "
    return np.strings.rstrip(notes, "; ")


def _headline(summary: dict[str, Any], choice: Choice) -> list[Note]:
    k, people, fitted, held_out, unfitted = (
        summary[key] for key in ("k", "measured", "fitted", "held_out", "unfitted")
    )
    share = "100%" if fitted == 1 else f"{min(fitted, 0.999):.1%}"
    expected = (
        Note("over 99%", "超过 99%") if 0.99 < held_out < 1 else Note(f"about {held_out:.0%}", f"约 {held_out:.0%}")
    )
    first, last = (summary["clusters"][i]["label"] for i in (0, -1))
    notes = [
        Note(
            f"{count(k, 'size')} {'fits' if k == 1 else 'fit'} {share} of the {people:,} people.",
            f"{k} 个尺码可覆盖 {people:,} 人中的 {share}。",
        ),
        Note(f"They run from {first} to {last}.", f"尺码从 {first} 到 {last}。")
        if k > 1
        else Note("One size.", "均码。"),
        Note(
            f"Expect {expected.en} among new people: that is the share fitted when held out of the search.",
            f"对新顾客预计可覆盖{expected.zh}，这是未参与搜索的人得到的比例。",
        ),
        *([choice.reason] if choice.reason else []),
    ]
    if unfitted:
        notes.append(
            Note(
                f"No size fits {unfitted:,}; the labels give their nearest.",
                f"有 {unfitted:,} 人没有合身的尺码，标签文件给出了最接近的尺码。",
            )
        )
    if lacking := summary["rows"] - people:
        notes.append(
            Note(
                f"Not counted, for lack of a measurement: {count(lacking, 'row')}.",
                f"另有 {lacking:,} 行测量不全，未计入比例。",
            )
        )
    return notes
