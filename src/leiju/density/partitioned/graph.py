"""DBSCAN as a Dask graph. Rows pass between workers; the client sees only sizes and the regions' boxes."""

from operator import getitem
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask import delayed

from leiju.backends.partitioned.matrix import as_signed_weights, checked_example
from leiju.density.partitioned import tasks
from leiju.density.partitioned.regions import Regions, Ruler, cut_up
from leiju.partitions.estimators import check_columns
from leiju.partitions.graphs import Graph, as_array, cut_like, opaque
from leiju.partitions.kinds import refusal
from leiju.partitions.parts import Source
from leiju.partitions.shuffle import shuffle

_SAMPLED_A_REGION = 500
_HARMLESS_BYTES = 2**28
_LABELS = np.zeros(1, np.intp)


def _blocks(source: Graph) -> list[Any]:
    return source.mapped(tasks.checked, checked_example(source))


def _to_regions(blocks: list[Any], weights: list[Any] | None, ruler: Ruler, regions: Regions, halo: bool) -> list[Any]:
    pairs, shared = zip(blocks, weights or [None] * len(blocks), strict=True), (opaque(ruler), opaque(regions), halo)
    parcels = [delayed(tasks.addressed)(number, *pair, *shared) for number, pair in enumerate(pairs)]
    return shuffle(parcels, len(regions.lows))


def _field(parcels: list[Any], name: str, sizes: list[int], example: Any) -> Any:
    return as_array([delayed(tasks.in_order)(parcel, name) for parcel in parcels], sizes, example)


class SpreadHubs(NamedTuple):
    """What labels new rows: each region's hubs, which stay on the workers."""

    ruler: Ruler
    regions: Regions
    hubs: list[Any]

    def lazy_labels(self, source: Source) -> Any:
        if not isinstance(source, Graph):
            return source.rowwise(self.labels, _LABELS)
        arrived, ruler = _to_regions(_blocks(source), None, self.ruler, self.regions, False), opaque(self.ruler)
        answers = [delayed(tasks.label_queries)(*pair, ruler) for pair in zip(arrived, self.hubs, strict=True)]
        return _field(shuffle(answers, len(source.blocks)), "labels", source.sizes, _LABELS)

    def labels(self, X: Any) -> Any:
        """For rows in this process's memory, which go to the hubs."""
        return self.lazy_labels(Graph(da.from_array(X, chunks=-1))).compute()


class Clustering(NamedTuple):
    """All arrays are Dask's, in the chunks of X."""

    labels: Any
    core: Any
    core_numbers: Any
    core_rows: Any
    hubs: SpreadHubs


def _regions(blocks: list[Any], sizes: list[int], ruler: Ruler, row_bytes: int) -> Regions:
    count = -(-sum(sizes) // max(sizes))
    share, shared = min(_SAMPLED_A_REGION * count / sum(sizes), 1), opaque(ruler)
    samples = [delayed(tasks.sample_of)(block, shared, share, seed) for seed, block in enumerate(blocks)]
    regions = delayed(cut_up)(count, ruler.reach, *samples).compute()
    rows = regions.fullest * sum(sizes)
    if regions.fullest > 0.5 and rows > max(4 * max(sizes), _HARMLESS_BYTES / row_bytes):
        raise refusal(
            f"DBSCAN would put {regions.fullest:.0%} of the rows on one worker, as eps is too large beside their "
            "extent in every column. So it"
        )
    return regions


def fit_on_dask(estimator: Any, X: Any, sample_weight: Any, ruler: Ruler) -> Clustering:
    """Cluster a Dask collection, and leave the results in the workers' memory."""
    check_columns(estimator, source := Graph(X), reset=True)
    example, lazy = checked_example(source), _blocks(source)
    ruler.space(example)  # A mistake in the metric needs no worker to find it.
    blocks = list(dask.persist(*lazy))
    source.sizes = sizes = list(dask.compute(*map(delayed(len), blocks)))
    if not sum(sizes):
        raise ValueError("Found array with 0 sample(s) while a minimum of 1 is required.")
    weights = None if sample_weight is None else list(map(delayed(as_signed_weights), cut_like(sample_weight, sizes)))
    if weights and not any(dask.compute(*map(delayed(np.any), weights))):
        raise ValueError("All sample weights are zero: at least one row needs a positive weight.")

    regions = _regions(blocks, sizes, ruler, example.nbytes)
    arrived, shared = _to_regions(blocks, weights, ruler, regions, True), (opaque(ruler), opaque(regions))
    pieces = [delayed(tasks.cluster_region)(*each, *shared, estimator.min_samples) for each in enumerate(arrived)]
    merged = delayed(tasks.merge)(*map(delayed(tasks.seams_of), pieces))
    settled = [(piece, merged[number]) for number, piece in enumerate(pieces)]
    returned = shuffle([delayed(tasks.final_rows)(*pair) for pair in settled], len(blocks))
    fields = [[delayed(tasks.in_order)(parcel, name) for parcel in returned] for name in ("labels", "core")]
    labels, core, hubs = dask.persist(*fields, [delayed(tasks.final_hubs)(*pair) for pair in settled])

    counts, starts = dask.compute(*map(delayed(np.count_nonzero), core)), np.cumsum([0, *sizes]).tolist()
    numbers = [delayed(np.flatnonzero)(flags) + start for flags, start in zip(core, starts, strict=False)]
    return Clustering(
        as_array(labels, sizes, _LABELS),
        as_array(core, sizes, np.zeros(1, np.bool_)),
        as_array(numbers, list(map(int, counts)), _LABELS),
        as_array(list(map(delayed(getitem), lazy, core)), list(map(int, counts)), example),
        SpreadHubs(ruler, regions, hubs),
    )
