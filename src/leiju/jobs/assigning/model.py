"""The model of a table: how its columns were read and prepared, the rule that labels a row, and what was usual."""

import codecs
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.describe.drift import Histogram
from leiju.describe.rows import Landmarks
from leiju.features.preparation import Points, Preparation
from leiju.features.sequences import Sequences
from leiju.files.archive import Section
from leiju.files.delimited import NAMED_ENCODINGS
from leiju.files.expected import LARGEST_VALUE, Expected
from leiju.files.options import FileOptions
from leiju.files.table import MAX_COLUMNS
from leiju.jobs.assigning.rules import Floats, Fuzzy, Labelling, Labels, Rows, Rule
from leiju.jobs.assigning.steps import preparation_contents, restore_preparation
from leiju.jobs.large.options import is_large
from leiju.jobs.methods import MOST_FOUND
from leiju.jobs.model import Model
from leiju.jobs.options import AssignOptions
from leiju.notes import Language, Progress

if TYPE_CHECKING:
    from leiju.jobs.assigning.job import Assignment

_READING = ("sheet", "encoding", "separator", "header", "decimal", "missing")


class Placement(NamedTuple):
    """What the labels file says of each row."""

    labels: Labels
    confidence: Floats
    outliers: NDArray[np.bool_]
    memberships: Floats | None

    @classmethod
    def gather(cls, placed: NDArray[np.bool_], found: Labelling, confidence: Floats, far: NDArray[np.bool_]) -> Self:
        """`found` covers the `placed` rows, and the rest only those of them that are in a segment."""
        labels, sure, outliers = np.full(len(placed), -1), np.full(len(placed), np.nan), placed.copy()
        labels[placed] = found.labels
        sure[labels >= 0], outliers[labels >= 0] = confidence, far
        if found.memberships is None:
            return cls(labels, sure, outliers, None)
        memberships = np.full((len(placed), found.memberships.shape[1]), np.nan)
        memberships[placed] = found.memberships
        return cls(labels, sure, outliers, memberships)


class Segment(NamedTuple):
    """A segment's name, its size when it was fitted, and the distance beyond which a row of it is an outlier."""

    name: str
    rows: int
    limit: float


class Ordering(NamedTuple):
    """The columns that put rows into sequences, if any do."""

    order: Expected | None = None
    group: str | None = None


def placeable(columns: Sequence[Column], gaps: str, times: Column | None = None) -> NDArray[np.bool_]:
    """Mark the rows that have something to go by."""
    present = (np.logical_and if gaps == "skip" else np.logical_or).reduce([~np.isnan(c.values) for c in columns])
    return present if times is None else present & ~np.isnan(times.values)


def confidence_of(
    rule: Rule, found: Labelling, points: Points, landmarks: Landmarks, preparation: Preparation
) -> Floats:
    """Return the confidence of the rows that are in a segment: 0 on a border, and 1 far from any."""
    inside = found.labels >= 0
    labels = found.labels[inside]
    if found.memberships is None or isinstance(rule.kind, Fuzzy):
        projected = landmarks._replace(points=preparation.project(landmarks.points))
        return projected.margins(points if inside.all() else points[inside], labels)
    others, rows = found.memberships[inside], np.arange(len(labels))
    own, others[rows, labels] = others[rows, labels], 0
    return (own - others.max(axis=1)).clip(0, 1)


@dataclass(repr=False, eq=False)
class TableModel(Model):
    """What `leiju.cluster` has learnt. `assign` labels new rows with it.

    Attributes
    ----------
    method : str
    names : list of str
        The name of each segment.
    columns_used : list of str
        The columns that new rows need.
    """

    kind = "table"

    method: str
    lang: Language
    reading: FileOptions
    header: list[str]
    columns: list[Expected]
    ordering: Ordering
    gaps: str
    preparation: Preparation
    rule: Rule
    segments: list[Segment]
    landmarks: Landmarks
    rows: int
    outliers: int
    histograms: list[Histogram]

    @property
    def names(self) -> list[str]:
        return [segment.name for segment in self.segments]

    @property
    def columns_used(self) -> list[str]:
        return [column.name for column in self.columns]

    def assign(self, table: Any, *, progress: Progress | None = None, **options: Any) -> "Assignment":
        """Give each row of a table its segment, and say whether the rows are like those that the model was fitted on.

        Parameters
        ----------
        table : path, data frame, mapping of columns, list of records or array
            Its columns are found by name, in any order.
        progress : callable, optional
        ignore : list of str, optional
            Columns of the model to do without, because the table lacks them or they cannot be trusted.
        **options
            `lang`, and the options for reading a file: `sheet`, `header`, `decimal`, `dates` and so on.

        Returns
        -------
        Assignment
            With `labels`, `confidence`, `outliers`, `drifted`, `summary` and `save(folder)`.
        """
        from leiju.jobs.assigning.job import assign

        if is_large(table, AssignOptions.from_python(options)):
            from leiju.jobs.large.job import assign_large

            return assign_large(self, table, progress or (lambda note: None), options)
        return assign(self, table, progress or (lambda note: None), options)

    def place(self, columns: Sequence[Column], times: Column | None, groups: Column | None) -> Placement:
        placed = placeable(columns, self.gaps, times)
        if not placed.any():
            return Placement.gather(placed, Labelling(np.empty(0, np.intp)), np.empty(0), np.empty(0, bool))
        values = [column.values[placed] for column in columns]
        points = self.preparation.project(self.preparation.encode(values))
        found = self.rule.apply(
            Rows(points, self.preparation, Sequences.among(placed, times, groups) if times or groups else None)
        )
        confidence = confidence_of(self.rule, found, points, self.landmarks, self.preparation)
        inside = found.labels >= 0
        labels, unfenced = found.labels[inside], self.preparation.encode([v[inside] for v in values], fenced=False)
        limits = np.array([segment.limit for segment in self.segments])
        return Placement.gather(placed, found, confidence, self.landmarks.distances(unfenced, labels) > limits[labels])

    def contents(self) -> dict[str, Any]:
        order, group = self.ordering
        return {
            "method": self.method,
            "lang": self.lang,
            "reading": {name: getattr(self.reading, name) for name in (*_READING, "keep_totals")},
            "header": self.header,
            "columns": [asdict(column) for column in self.columns],
            "order": order and asdict(order),
            "group": group,
            "gaps": self.gaps,
            "preparation": preparation_contents(self.preparation),
            "rule": self.rule.contents(),
            "segments": [segment._asdict() for segment in self.segments],
            "landmarks": self.landmarks._asdict(),
            "rows": self.rows,
            "outliers": self.outliers,
            "histograms": [histogram._asdict() for histogram in self.histograms],
        }

    @classmethod
    def restore(cls, saved: Section) -> Self:
        rows, header = saved.integer("rows", 1, 2**53), saved.texts("header")
        columns = [Expected.restore(part) for part in saved.sections("columns")]
        order = Expected.restore(saved.section("order")) if saved.has("order") else None
        group = saved.text("group") if saved.has("group") else None
        saved.require("order", not order or (order.kind != "text" and not order.levels))
        names = [column.name for column in columns] + [
            name for name in (order and order.name, group) if name is not None
        ]
        saved.require("header", len(set(header)) == len(header) <= MAX_COLUMNS)
        saved.require("columns", len(set(names)) == len(names) and set(names) <= set(header))
        preparation = restore_preparation(saved.section("preparation"), columns)
        segments = [
            Segment(part.text("name"), part.integer("rows", 1, rows), part.number("limit", 0))
            for part in saved.sections("segments")
        ]
        saved.require("segments", 0 < len(segments) <= MOST_FOUND)
        histograms = zip(saved.sections("histograms", len(columns)), columns, strict=True)
        return cls(
            saved.text("method"),
            saved.text("lang", ("en", "zh")),
            _reading(saved.section("reading")),
            header,
            columns,
            Ordering(order, group),
            saved.text("gaps", ("estimate", "mean", "skip")),
            preparation,
            Rule.restore(saved.section("rule"), preparation, len(segments)),
            segments,
            _landmarks(saved.section("landmarks"), preparation.blocks[-1].stop, len(segments)),
            rows,
            saved.integer("outliers", 0, rows),
            [_histogram(part, column, rows) for part, column in histograms],
        )

    def __repr__(self) -> str:
        lines = [f"{i:>3} {segment.rows:>9,}  {segment.name}" for i, segment in enumerate(self.segments)]
        return "\n".join([f"A {self.method} model of {', '.join(self.columns_used)}", *lines])


def remembered(options: FileOptions) -> FileOptions:
    """Return the reading options that a model keeps, to try them on the next file."""
    encoding = options.encoding and codecs.lookup(options.encoding).name
    kept: dict[str, Any] = {name: getattr(options, name) for name in _READING} | {
        "encoding": encoding if encoding in NAMED_ENCODINGS else None
    }
    return FileOptions(**kept, keep_totals=bool(options.keep_totals))


def _reading(saved: Section) -> FileOptions:
    given = {name: saved.text(name) for name in _READING if saved.has(name)}
    saved.require("decimal", given.get("decimal") in (None, "point", "comma"))
    saved.require("encoding", given.get("encoding", "utf-8") in NAMED_ENCODINGS)
    return FileOptions(**given, keep_totals=saved.flag("keep_totals"))


def _landmarks(saved: Section, width: int, k: int) -> Landmarks:
    segments = saved.integers("segments", [None], 0, k - 1)
    saved.require("segments", len(np.unique(segments)) == k and len(segments) <= MOST_FOUND)
    return Landmarks(saved.floats("points", [len(segments), width], -1e15, 1e15).astype(float), segments)


def _histogram(saved: Section, column: Expected, rows: int) -> Histogram:
    low, high = {"date": (-1e6, 1e7), "time": (-1e3, 1e3)}.get(column.kind, (-LARGEST_VALUE, LARGEST_VALUE))
    edges = saved.numbers("edges", 0 if column.levels else None, low, high)
    counts = saved.numbers("counts", len(column.levels) or len(edges) + 1, 0, rows)
    saved.require("edges", edges == sorted(set(edges)))
    saved.require("counts", sum(counts) <= rows)
    median = saved.number("median", low, high) if saved.has("median") else None
    return Histogram(edges, [int(n) for n in counts], median)
