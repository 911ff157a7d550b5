"""A priority queue of slots: their keys are an array's second half, and entry i is the lesser of 2i and 2i + 1."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load_one, store
from leiju.kernels.vectors import splat

Tournament = NDArray[np.float64]

UNKNOWN = -1.0
"""A lower bound on any key."""


@kernel
def _play(size: int, tournament: Tournament) -> None:
    half = len(tournament) // 2
    for at in range(half + size, 2 * half):
        tournament[at] = np.inf
    for at in range(half - 1, -1, -1):
        tournament[at] = min(tournament[2 * at], tournament[2 * at + 1]) if at else np.inf


def new_tournament(size: int, keys: float | Tournament = UNKNOWN) -> Tournament:
    """The slots are padded to a power of two, so that they lie in order under the root."""
    tournament = np.empty(2 << (size - 1).bit_length())
    keys_of(tournament, size)[:] = keys
    _play(size, tournament)
    return tournament


def keys_of(tournament: Tournament, size: int) -> Tournament:
    """The slots' keys, as a view."""
    return tournament[len(tournament) // 2 :][:size]


@inline
def key_of(tournament: Tournament, slot: int) -> float:
    return load_one(tournament, (len(tournament) >> 1) + slot)


@inline
def enter(tournament: Tournament, slot: int, key: float) -> None:
    """Change a slot's key."""
    at = (len(tournament) >> 1) + slot
    while at and load_one(tournament, at) != key:
        store(tournament, at, splat(key, 1))
        key, at = min(key, load_one(tournament, at ^ 1)), at >> 1


@inline
def winner(tournament: Tournament) -> int:
    """The first slot with the least key."""
    at, size = 1, len(tournament) >> 1
    while at < size:
        at = 2 * at + (load_one(tournament, 2 * at + 1) < load_one(tournament, 2 * at))
    return at - size
