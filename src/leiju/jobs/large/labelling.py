"""Label all rows of a large table with a model, and keep the answers on disk."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.files.large import LargeTable
from leiju.files.large_output import write_labels
from leiju.files.output import Writer
from leiju.files.table import Cells, Table
from leiju.jobs.assigning.job import Assignment, place_matched
from leiju.jobs.assigning.matching import match, places_of
from leiju.jobs.assigning.model import Placement, TableModel
from leiju.jobs.large.readers import Readers, for_blocks
from leiju.jobs.model import MODEL_FILE
from leiju.jobs.options import AssignOptions
from leiju.jobs.result import Labelled, Result, added_columns
from leiju.jobs.settings import Format
from leiju.kernels.blas import one_blas_thread
from leiju.notes import InputError, Note, Progress
from leiju.partitions.blocks import collect, visiting


def _record(k: int) -> np.dtype[Any]:
    return np.dtype([("label", np.int32), ("confidence", np.float64), ("outlier", np.bool_), ("shares", np.float64, k)])


def _place(table: LargeTable, names: dict[str, str], model: TableModel, options: AssignOptions, span: slice) -> Any:
    """`names` leads from the model's name of a column to the table's."""
    numeric = [names[column.name] for column in model.columns if column.kind == "number" and column.name in names]
    block = Table(list(names), table.read(span, list(names.values()), numeric), np.arange(span.start, span.stop) + 1)
    with one_blas_thread():  # As in fitting, so that the last bits are the same, on a worker too.
        labels, confidence, outliers, shares = place_matched(model, match(model, block, options))
    records = np.zeros(len(labels), _record(0 if shares is None else shares.shape[1]))
    records["label"], records["confidence"], records["outlier"] = labels, confidence, outliers
    records["shares"] = np.nan if shares is None else shares
    return records


class Labels(NamedTuple):
    """Every row's answers, in arrays that are mapped from a scratch file if they are large; and their counts."""

    placement: Placement
    sizes: NDArray[np.intp]
    outliers: int
    set_aside: int


def label_all(readers: Readers, model: TableModel, options: AssignOptions, soft: bool, tell: Progress) -> Labels:
    table, k, sample = readers.table, len(model.segments), Table(readers.table.names, [], np.empty(0, np.intp))
    places = places_of(model.header, sample)
    names = {name: table.names[places[name]] for name in model.columns_used if name in places}
    spans, counts = readers.spans(2 * model.preparation.blocks[-1].stop + k), np.zeros((2, k + 1), np.intp)

    def counted(blocks: Iterable[Any]) -> Iterator[Any]:
        for done, block in enumerate(blocks, 1):
            tell(Note(f"Labelling all rows ({done}/{len(spans)})", f"为全部数据分组（{done}/{len(spans)}）"))
            counts[0] += np.bincount(block["label"] + 1, minlength=k + 1)
            counts[1] += np.bincount(block["label"][block["outlier"]] + 1, minlength=k + 1)
            if block.dtype != _record(k * soft):  # No row of the block could be placed.
                block = np.full(len(block), np.array((-1, np.nan, False, [np.nan] * k), _record(k)))
            yield block

    task = partial(_place, table, names, replace(model, header=list(names), columns=for_blocks(model.columns)), options)
    try:
        blocks = counted(readers.each(task, spans))
        records = collect(blocks, (table.rows,), _record(k * soft), readers.memory // 8, None)
    except OSError as error:
        raise InputError(str(error), f"空间不足：{error}") from None
    placement = Placement(
        records["label"], records["confidence"], records["outlier"], records["shares"] if soft else None
    )
    return Labels(placement, counts[0, 1:], int(counts[1].sum()), int(counts[1, 0]))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class _InBlocks(Labelled):
    """Its `_table` is only the sample. The labels file is written from the source, which must not have changed."""

    _source: LargeTable
    _spans: list[slice]

    def _added(self, rows: slice) -> Mapping[str, Cells]:
        shares = None if self.memberships is None else self.memberships[rows]
        with visiting(labels := self.labels[rows]):
            columns = added_columns(self.names, labels, self.confidence[rows], self.outliers[rows], shares)
            return {name: np.array(cells) for name, cells in columns.items()}

    def _files(self, format: Format) -> Mapping[str, Writer]:
        write = partial(write_labels, self._source, self._added, self._spans, format)
        return {f"labels.{format}": write, **self._other_files()}

    def _other_files(self) -> Mapping[str, Writer]:
        return {}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LargeResult(_InBlocks, Result):
    """A `Result` whose arrays have an entry for every row of a large table."""

    def _other_files(self) -> Mapping[str, Writer]:
        return {MODEL_FILE: self.model.write}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LargeAssignment(_InBlocks, Assignment):
    """An `Assignment` whose arrays have an entry for every row of a large table."""
