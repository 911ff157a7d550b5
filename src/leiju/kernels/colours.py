"""Pixels as points: CIELAB under D65, then sRGB, then perhaps the position."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]

COLOUR_COLUMNS = 6
LAB_WEIGHT, RGB_WEIGHT = 0.65, 0.3125
"""A palette that is best in CIELAB alone can be poor in RGB. With these, a distance is still roughly a ΔE."""

_STEPS = 2**14
_LEVELS, _LIGHTS = np.arange(256) / 255, np.arange(_STEPS + 2) / _STEPS
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4) * _STEPS
_CURVE = np.where(_LIGHTS > (6 / 29) ** 3, np.cbrt(_LIGHTS), _LIGHTS * 841 / 108 + 4 / 29)
TABLE = np.concatenate([_LINEAR, _CURVE * LAB_WEIGHT])
"""The light of each 8-bit level, then CIELAB's response to light."""


@inline
def _response(table: NDArray[np.float64], light: float) -> float:
    step = np.uint32(light)
    below = table[256 + step]
    return below + (light - step) * (table[257 + step] - below)


@kernel
def write_points(pixels: Bytes, table: NDArray[np.float64], points: Floats) -> None:
    """Fill the colour columns of `points` from the first three bytes of each pixel."""
    for i in range(len(pixels)):
        red, green, blue = table[pixels[i, 0]], table[pixels[i, 1]], table[pixels[i, 2]]
        x = _response(table, 0.433950 * red + 0.376210 * green + 0.189840 * blue)
        y = _response(table, 0.212673 * red + 0.715152 * green + 0.072175 * blue)
        z = _response(table, 0.017757 * red + 0.109468 * green + 0.872775 * blue)
        points[i, 0], points[i, 1], points[i, 2] = 116 * y - 16 * LAB_WEIGHT, 500 * (x - y), 200 * (y - z)
        for channel in range(3):
            points[i, 3 + channel] = RGB_WEIGHT * pixels[i, channel]


@kernel
def add_errors(points: Floats, labels: NDArray[np.int32], palette: Floats, totals: NDArray[np.float64]) -> None:
    """To the row of each label, add 1, the distance from its palette colour in CIELAB, and the squared one in RGB."""
    for i in range(len(labels)):
        label, lab, rgb = labels[i], 0.0, 0.0
        for channel in range(3):
            lab += (points[i, channel] - palette[label, channel]) ** 2
            rgb += (points[i, 3 + channel] - palette[label, 3 + channel]) ** 2
        totals[label, 0] += 1
        totals[label, 1] += np.sqrt(lab) * (1 / LAB_WEIGHT)
        totals[label, 2] += rgb * (1 / RGB_WEIGHT**2)
