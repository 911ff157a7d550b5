"""Sending rows from worker to worker, as a Dask graph."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from dask import delayed
from numpy.typing import NDArray

Parcel = dict[str, NDArray[Any]]
"""Arrays of one length. The one under "to" says where each row is to go."""

_MOST_WAYS = 32


def select(parcel: Parcel, rows: NDArray[np.intp]) -> Parcel:
    return {name: values.take(rows, axis=0) for name, values in parcel.items()}


def _split(parcel: Parcel, unit: int, ways: int) -> list[Parcel]:
    digits = (parcel["to"] // unit % ways).astype(np.uint8)
    order = digits.argsort(kind="stable")
    return [select(parcel, rows) for rows in np.split(order, np.bincount(digits, minlength=ways).cumsum()[:-1])]


def _join(*parcels: Parcel) -> Parcel:
    return {name: np.concatenate([parcel[name] for parcel in parcels]) for name in parcels[0]}


def shuffle(parcels: Sequence[Any], count: int) -> list[Any]:
    """From delayed parcels to one for each of `count` receivers. The rows keep the order of their senders.

    Each round settles one digit of the address, so the tasks grow as n log n rather than as senders times receivers.
    """
    rounds = max(math.ceil(math.log(max(len(parcels), count), _MOST_WAYS)), 1)
    ways = next(ways for ways in range(1, _MOST_WAYS + 2) if ways**rounds >= max(len(parcels), count))
    nodes = dict(enumerate(parcels))
    for unit in (ways**power for power in range(rounds)):
        arrivals: dict[int, list[Any]] = {}
        for node, parcel in sorted(nodes.items()):
            pieces = delayed(_split)(parcel, unit, ways)
            for digit in range(ways):
                if node % unit + digit * unit < count:  # Otherwise no address ends in these digits.
                    arrivals.setdefault(node + (digit - node // unit % ways) * unit, []).append(pieces[digit])
        nodes = {node: delayed(_join)(*pieces) for node, pieces in arrivals.items()}
    return [nodes[node] for node in range(count)]
