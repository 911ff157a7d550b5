"""The top of a tree as plain data, for drawing."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from leiju.hierarchy.reading import leaf_names
from leiju.hierarchy.table import Numbers, Table, as_table, cut_nodes, label_nodes, node_sizes, node_starts, peaks


def _cut_line(table: Table, tops: Numbers) -> float | None:
    """Midway between the highest merge kept and the lowest undone, if there is such a gap."""
    heights, undone = peaks(table), tops[len(table) + 1 :] < 0
    low, high = heights.max(where=~undone, initial=0), heights.min(where=undone, initial=np.inf)
    return float(low + high) / 2 if low < high < np.inf else None


def outline(
    table: Table, nodes: Numbers, most_leaves: int, labels: Sequence[Any] | None = None, height: float | None = None
) -> dict[str, Any]:
    """The last merges, which join at most `most_leaves` branches, and the cluster of each: its place among `nodes`.

    A branch is a row with its name, or a subtree with its size. `height` is the cut's, if it was made by height.
    """
    size, sizes, clusters = len(table) + 1, node_sizes(table), label_nodes(table, nodes)
    first, names = size - min(most_leaves, size), leaf_names(labels, size)
    children = table[first:, :2].astype(np.intp)
    tips = children[children < size + first]
    tips = tips[node_starts(table)[tips].argsort()].tolist()
    spots = {node: (float(place), 0.0) for place, node in enumerate(tips)}
    links = []
    for node, (left, right) in enumerate(children.tolist(), size + first):
        (x0, y0), (x1, y1), top = spots[left], spots[right], float(table[node - size, 2])
        spots[node], ends = ((x0 + x1) / 2, top), [int(clusters[left]), int(clusters[right])]
        links.append({"x": [x0, x1], "from": [y0, y1], "height": top, "size": int(sizes[node]), "clusters": ends})
    return {
        "leaves": [{"name": str(names[tip]) if tip < size else None, "size": int(sizes[tip])} for tip in tips],
        "links": links,
        "cut": _cut_line(table, clusters) if height is None else float(height),
    }


def outline_of(
    tree: Any, most_leaves: int, labels: Sequence[Any] | None, n_clusters: int | None, height: float | None
) -> dict[str, Any]:
    """The outline of a caller's estimator or merge table. With no cut given, an estimator has its own."""
    table = as_table(tree)
    if not isinstance(most_leaves, Integral) or most_leaves < 2:
        raise ValueError(f"leaves must be a whole number from 2, not {most_leaves!r}.")
    if n_clusters is None and height is None:
        n_clusters, height = getattr(tree, "n_clusters", 1), getattr(tree, "distance_threshold", None)
    return outline(table, cut_nodes(table, n_clusters, height), most_leaves, labels, height)
