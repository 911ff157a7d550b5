"""What the density figures draw, as plain data that is small for any number of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.density.condensed import CondensedTree, Selection
from leiju.density.sweep import EpsSweep

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_STEPS, _STEPS_A_BRANCH = 400, 40
_HEADROOM = 4
"""Figures end at this many times the last radius that matters, so that a far outlier does not squeeze all the rest."""


def sweep_outline(sweep: EpsSweep, eps: float | None = None) -> dict[str, Any]:
    """The sweep at some hundreds of radii, a radius to mark, and the range around it with as many clusters."""
    marked = sweep.suggested if eps is None else eps
    count, step = sweep.at(marked)[0], sweep.eps.searchsorted(marked, "right")
    others = sweep.n_clusters != count
    low = sweep.eps[1:step][others[: step - 1]].max(initial=0)
    high = sweep.eps[step:][others[step:]].min(initial=np.inf)
    known = np.append(sweep.eps[1:], marked or sweep.eps[-1] or 1)
    first = min(known[min(int(sweep.core_share.searchsorted(0.01)), len(known) // 2)], known[-1]) / 1.2
    bulk = sweep.eps[min(int(sweep.core_share.searchsorted(0.99)), len(sweep.eps) - 1)]
    bulk = max(bulk, known[-1], known[:-1][sweep.n_clusters[:-1] > 1].max(initial=0))
    last = min(known.max(), _HEADROOM * bulk) * 1.2
    inner = sweep.eps[1:] if len(sweep.eps) <= _STEPS else np.geomspace(first, last, _STEPS)
    radii = np.unique(np.append(inner, [first, last, marked, low, high]).clip(first, last))
    steps = sweep.eps.searchsorted(radii, "right") - 1
    return {
        "eps": radii.tolist(),
        **{name: getattr(sweep, name)[steps].tolist() for name in ("n_clusters", "noise_share", "core_share")},
        "marked": float(marked),
        "steady": [float(max(low, first)), float(min(high, last))],
        "core_at_zero": float(sweep.core_share[0]),
        "min_samples": int(sweep.min_samples),
    }


def _stems(tree: CondensedTree, selection: Selection, branches: int) -> tuple[Numbers, Floats]:
    """The drawn cluster that each is part of, and the height at which it is folded into that, or 0.

    The largest side branches are drawn. Between them, the largest child of each cluster carries on its parent's stem.
    """
    parents, order = tree.parents, np.lexsort((-tree.sizes, tree.parents))
    heir = np.zeros(len(parents), bool)
    heir[order[np.flatnonzero(np.diff(parents[order], prepend=-2))]] = True
    drawn, aside = np.zeros(len(parents), bool), np.flatnonzero(~heir)
    drawn[aside[np.argsort(-tree.sizes[aside], kind="stable")[: branches - 1]]] = True
    forks = np.bincount(parents[drawn], minlength=len(parents)) > 0
    drawn |= heir & (forks[parents] | (selection.labels != selection.labels[parents]))
    stems, folds = list(range(len(parents))), [0.0] * len(parents)
    for cluster, parent in enumerate(parents[1:].tolist(), 1):
        if folds[parent] or not drawn[cluster]:
            stems[cluster], folds[cluster] = (
                stems[parent],
                folds[parent] or (0 if heir[cluster] else tree.births[cluster]),
            )
    return np.array(stems), np.array(folds)


def _profile(top: float, heights: Floats, weights: Floats) -> tuple[list[float], list[float]]:
    """Falling heights, and the weight left just below each."""
    levels, places = np.unique(heights, return_inverse=True)
    left = np.append(0, np.bincount(places, weights).cumsum())
    kept = np.unique(np.append(left[1:].searchsorted(np.linspace(0, left[-1], _STEPS_A_BRANCH)), len(levels) - 1))[::-1]
    return [top, *levels[kept].tolist()], [float(left[-1]), *left[kept].tolist()]


def condensed_outline(tree: CondensedTree, selection: Selection, branches: int = 40) -> dict[str, Any]:
    """The largest branches, parents first. Each has its parent's place in the list, its label, and its profile."""
    if branches < 1:
        raise ValueError(f"branches must be at least 1, not {branches!r}.")
    stems, folds = _stems(tree, selection, branches)
    drawn, places = np.unique(stems, return_inverse=True)
    parents = np.append(-1, places[tree.parents[drawn[1:]]])
    heights = np.append(np.maximum(folds[tree.homes], tree.exits), tree.births[drawn[1:]])
    known = np.append(heights, tree.peaks)
    known = known[(known > 0) & (known < np.inf)]
    low, high = (known.min(), known.max()) if len(known) else (0.5, 1.0)
    high = 1.1 * min(high, _HEADROOM * max(tree.deaths[0], low) if len(drawn) > 1 else high)
    owners, weights = np.append(places[tree.homes], parents[1:]), np.append(tree.points.weights, tree.sizes[drawn[1:]])
    clusters = []
    for place, cluster in enumerate(drawn):
        own = owners == place
        levels, sizes = _profile(float(min(tree.births[cluster], high)), heights[own].clip(low, high), weights[own])
        label, kept = int(selection.labels[cluster]), bool(cluster in selection.clusters)
        clusters.append(
            {"parent": int(parents[place]), "label": label, "kept": kept, "heights": levels, "sizes": sizes}
        )
    return {"clusters": clusters, "hidden": len(selection.clusters) - sum(1 for c in clusters if c["kept"])}
