"""The size of a pairwise tile."""

from leiju.kernels.target import LANES64, REGISTERS

WIDTH = LANES64 * REGISTERS // 8
"""Queries to a tile. Their totals against four references fill half of the registers."""

DEPTH = 32
"""References to a tile, which then leaves most of the first-level cache to the panel."""
