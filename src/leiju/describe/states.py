"""The states of sequences along time."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.notes import shorten

Labels = NDArray[np.intp]

_SEQUENCES, _STEPS = 20, 12_000


def along_time(
    labels: Labels, order: Labels, lengths: Labels, times: Column | None, groups: Column | None
) -> dict[str, Any]:
    """Return the stays of the longest sequences, each state's mean stay in rows, and how often it leads to each other.

    `order` holds the rows one sequence after another. A long sequence is drawn from evenly spaced steps.
    """
    k, path, ends = labels.max() + 1, labels[order], np.append(0, lengths.cumsum())
    moves = np.zeros((k + 1, k + 1))
    within = np.ones(len(path) - 1, bool)
    within[ends[1:-1] - 1] = False
    np.add.at(moves, (path[:-1][within], path[1:][within]), 1)
    steps = np.bincount(path[path >= 0], minlength=k)
    shown, lanes = np.sort(np.argsort(-lengths, kind="stable")[:_SEQUENCES]), []
    for sequence in shown:
        rows, stride = order[ends[sequence] : ends[sequence + 1]], lengths[sequence] * max(len(shown), 6) // _STEPS + 1
        when = np.arange(1.0, len(rows) + 1) if times is None else times.values[rows]
        states, when = labels[rows][::stride], when[::stride]
        when = np.append(when, when[-1] + (np.median(np.diff(when)) if len(when) > 1 else 1))
        cuts = [0, *np.flatnonzero(np.diff(states)) + 1, len(states)]
        stays = [[when[start], when[stop], states[start]] for start, stop in pairwise(cuts)]
        lanes.append(
            {"name": shorten(groups.show(groups.values[rows[0]])) if groups else "", "stays": stays, "every": stride}
        )
    return {
        "axis": {"title": times and times.name, "kind": times.kind if times else "number"},
        "sequences": len(lengths),
        "lanes": lanes,
        "stays": steps / (steps - moves.diagonal()[:k]),
        "transitions": moves[:k, :k] / moves[:k].sum(axis=1, keepdims=True).clip(1),
    }
