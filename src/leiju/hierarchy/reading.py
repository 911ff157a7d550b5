"""Reading a tree: its cuts, its merges as a frame, and how well it keeps the distances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leiju.backends.pairs import Pairs, distance_matrix, for_kernels
from leiju.hierarchy.functions import read_source
from leiju.hierarchy.table import Numbers, Table, as_table, cut, node_sizes, node_starts
from leiju.kernels.memory import read_only
from leiju.kernels.merging.cophenetic import Seams, sum_products
from leiju.kernels.merging.triangle import Triangle
from leiju.kernels.threads import spans
from leiju.kernels.tiles import WIDTH, new_panel
from leiju.metrics.spaces import Metric


def cut_tree(tree: Any, n_clusters: int | None = None, *, height: float | None = None) -> Numbers:
    """Each row's cluster in a cut of a merge table: into exactly `n_clusters`, or undoing every merge from `height` up.

    Examples
    --------
    >>> import leiju
    >>> leiju.hierarchy.cut_tree(leiju.linkage([[0], [1], [5]]), height=2)
    array([0, 0, 1])
    """
    return tree.cut(n_clusters, height=height) if hasattr(tree, "cut") else cut(as_table(tree), n_clusters, height)


def leaf_names(labels: Sequence[Any] | None, size: int) -> Any:
    """The names given for the leaves, as an array, once they are known to be enough; by default their numbers."""
    names = np.arange(size) if labels is None else np.asarray(labels, dtype=object)
    if names.shape != (size,):
        raise ValueError(f"The tree has {size} leaves, but the labels have the shape {names.shape}.")
    return names


def merge_frame(tree: Any, labels: Sequence[Any] | None = None, *, backend: Any = "pandas") -> Any:
    """A merge table as a data frame that can be read without counting rows.

    Parameters
    ----------
    tree : merge table or fitted estimator
    labels : sequence, optional
        A name for each row.
    backend : {"pandas", "polars", "pyarrow"}, default="pandas"

    Examples
    --------
    >>> import leiju
    >>> leiju.hierarchy.merge_frame(leiju.linkage([[0], [1], [5]]), ["a", "b", "c"])
       step left   right  height  size  clusters
    0     1    a       b     1.0     2         2
    1     2    c  step 1     4.0     3         1
    """
    import narwhals

    table = as_table(tree)
    steps, children = np.arange(1, len(table) + 1), table[:, :2].astype(np.intp)
    leaves = map(("row {}" if labels is None else "{}").format, leaf_names(labels, len(table) + 1).tolist())
    names = np.array([*leaves, *map("step {}".format, steps.tolist())], object)
    left, right = names[children.T].tolist()
    figures = {"height": table[:, 2].copy(), "size": table[:, 3].astype(np.intp), "clusters": steps[::-1].copy()}
    return narwhals.from_dict({"step": steps, "left": left, "right": right, **figures}, backend=backend).to_native()


def correlate(table: Table, pairs: Pairs) -> float:
    """The cophenetic correlation, given the tree's rows."""
    size, starts, children = len(table) + 1, node_starts(table), table[:, :2].astype(np.intp)
    if pairs.references.shape[0] != size:
        raise ValueError(f"The tree has {size} leaves, but there are {pairs.references.shape[0]} rows.")
    ordered = pairs.references[starts[:size].argsort()]
    counts, heights = node_sizes(table)[children].prod(axis=1), table[:, 2] / (table[:, 2].max() or 1)
    heights -= np.average(heights, weights=counts)
    seams, rows = Seams(np.zeros(size, np.intp), np.zeros(size)), for_kernels(ordered)
    seams.steps[starts[children[:, 1]]], seams.heights[starts[children[:, 1]]] = np.arange(size - 1), heights
    typical = float(distance_matrix(pairs._replace(queries=ordered[:1], references=ordered[1:])).mean()) or 1.0
    sums = np.zeros((-(-size // WIDTH), 3))
    pairs.run(
        lambda *span: sum_products(*span, pairs.distance, new_panel(rows), rows, seams, typical, sums),
        spans(size, size * pairs.cycles(), WIDTH),
    )
    plain, squares, products = sums.sum(axis=0)
    spread = (squares - plain * plain / counts.sum()) * (counts * heights * heights).sum()
    return float(np.clip(products / np.sqrt(spread), -1, 1)) if spread > 0 else float("nan")


def cophenetic_correlation(tree: Any, y: Any, metric: Metric | None = None) -> float:
    """The correlation, over all pairs of rows, between their distance and the height at which the tree joins them.

    It takes linear memory, and is NaN if either the distances or the heights are all the same.

    Parameters
    ----------
    tree : merge table or fitted estimator
    y, metric
        The rows or their condensed distances, as for `leiju.linkage`. The default is an estimator's own metric, or
        else the Euclidean.

    Examples
    --------
    >>> import leiju
    >>> X = [[0], [1], [5], [7]]
    >>> round(leiju.hierarchy.cophenetic_correlation(leiju.linkage(X, "average"), X), 3)
    0.902
    """
    params = getattr(tree, "metric_params", None) if metric is None else None
    source = read_source(y, metric or getattr(tree, "metric", "euclidean"), params)
    if isinstance(source, Triangle):
        numbers = np.arange(len(source.offsets), dtype=np.float64)[:, None]
        source = Pairs(source._replace(values=read_only(source.values)), numbers, numbers)
    return correlate(as_table(tree), source)
