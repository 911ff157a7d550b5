"""Choose the colours on a sample of the pixels, then give every pixel the nearest."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leiju.backends.local.nearest import find_nearest
from leiju.files.pictures import Bytes, Picture
from leiju.jobs.image.means import colour_means
from leiju.jobs.image.options import MOST_COLOURS, ImageOptions
from leiju.kernels.colours import COLOUR_COLUMNS, RGB_WEIGHT, TABLE, Floats, add_errors, write_points
from leiju.kernels.memory import read_only
from leiju.kernels.points import Points
from leiju.kernels.threads import parallel_map
from leiju.notes import InputError

SAMPLES = {"kmeans": 2**17, "meanshift": 2**14}
CLEAR = 255
"""The label of a wholly transparent pixel."""

_COLOURS, _BANDWIDTH = 16, 12
_BLOCK = 2**16
_LEAST_PEAK = 0.001
_NEARBY = np.array(sorted(product((-1, 0, 1), repeat=3), key=np.linalg.norm))  # type: ignore[arg-type, type-var]
_ONES = read_only(np.empty(0))


class Painting(NamedTuple):
    """The segments, largest first. `delta_e` is the mean error in CIELAB, and `rmse` that of a channel in RGB."""

    labels: Bytes
    palette: Bytes
    sizes: NDArray[np.intp]
    delta_e: float
    rmse: float
    sampled: int | None


def paint(picture: Picture, options: ImageOptions) -> Painting:
    shown = None if picture.alpha is None or picture.alpha.all() else np.flatnonzero(picture.alpha)
    most, k = MOST_COLOURS - (shown is not None), options.k or _COLOURS
    if k > most:
        raise InputError(
            f"A picture with transparent parts can have at most {most} colours.",
            f"含透明区域的图片最多只能有 {most} 种颜色。",
        )
    count, size = picture.pixels[..., 0].size if shown is None else len(shown), SAMPLES[options.method]
    if options.method == "kmeans" and not options.position and (few := _few_colours(picture, shown, k)) is not None:
        return _fill(picture, few, _as_points(few), 0, None)
    places = _spread(count, size, options.seed)
    places = places if shown is None else shown[places]
    points = _points_at(picture, places, options.position)
    weights = np.ones(len(places)) if picture.alpha is None else picture.alpha.ravel()[places] / 255
    if options.method == "kmeans":
        centres = colour_means(points, weights, k)
    else:
        centres = _peaks(points, weights, options.bandwidth or _BANDWIDTH, most)
    palette = _nearest_colours(centres[:, :COLOUR_COLUMNS])
    centres[:, :COLOUR_COLUMNS] = _as_points(palette)
    return _fill(picture, palette, centres, options.position, size if count > size else None)


def _few_colours(picture: Picture, shown: NDArray[np.intp] | None, k: int) -> Bytes | None:
    """Return the picture's own colours if there are at most k, since a sample could miss one."""
    pixels = picture.pixels.reshape(1, -1, 3)
    for step in (101, 1):
        part = pixels[:, ::step] if shown is None else pixels[:, shown[::step]]
        if (found := Image.fromarray(part).getcolors(k)) is None:
            return None
    return np.array(sorted(colour for _, colour in found or ()), np.uint8)


def _spread(count: int, size: int, seed: int) -> NDArray[np.intp]:
    """Draw one number from each of `size` equal stretches of range(count)."""
    if count <= size:
        return np.arange(count)
    ends = np.arange(size + 1) * count // size
    return np.random.default_rng(seed).integers(ends[:-1], ends[1:])


def _as_points(colours: Bytes, columns: int = COLOUR_COLUMNS) -> Floats:
    points = np.empty((len(colours), columns), np.float32)
    write_points(read_only(np.ascontiguousarray(colours)), TABLE, points)
    return points


def _points_at(picture: Picture, places: NDArray[np.intp] | slice, position: float) -> Floats:
    points = _as_points(picture.pixels.reshape(-1, 3)[places], COLOUR_COLUMNS + 2 * bool(position))
    if position:
        numbers = np.arange(len(points)) + places.start if isinstance(places, slice) else places
        height, width = picture.pixels.shape[:2]
        rows, scale = numbers // width, 100 * position / max(height, width)
        points[:, -2], points[:, -1] = rows * scale, (numbers - rows * width) * scale
    return points


def _peaks(points: Floats, weights: NDArray[np.float64], bandwidth: float, most: int) -> Floats:
    """Return the peaks that draw at least a thousandth of the pixels."""
    from leiju.density.meanshift import MeanShift

    model = MeanShift(bandwidth=bandwidth, seeds=points[:: len(points) // 2000 + 1]).fit(points, sample_weight=weights)
    shares = np.bincount(model.labels_, weights) / weights.sum()
    kept = np.argsort(-shares, kind="stable")[: np.clip((shares >= _LEAST_PEAK).sum(), 1, most)]
    return model.cluster_centers_[kept].astype(np.float32)


def _nearest_colours(centres: Floats) -> Bytes:
    """A mean of colours is no colour in both spaces at once. Walk to the 8-bit colour that is nearest to it."""
    colours, rows = np.rint(centres[:, 3:] / RGB_WEIGHT).clip(0, 255), np.arange(len(centres))
    while True:
        nearby = (colours[:, None] + _NEARBY).clip(0, 255).astype(np.uint8)
        points = _as_points(nearby.reshape(-1, 3)).reshape(len(centres), len(_NEARBY), -1)
        best = np.square(points - centres[:, None]).sum(axis=2).argmin(axis=1)
        colours = nearby[rows, best]
        if not best.any():
            return colours


def _fill(picture: Picture, palette: Bytes, centres: Floats, position: float, sampled: int | None) -> Painting:
    k, labels = len(palette), np.empty(picture.pixels[..., 0].size, np.uint8)
    exact, colours = centres.astype(float), _as_points(np.vstack([palette, palette[:1]]))
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(labels), _BLOCK)]

    def label(block: slice) -> NDArray[np.float64]:
        points, totals = _points_at(picture, block, position), np.zeros((k + 1, 3))
        nearest = find_nearest(Points(read_only(points), _ONES, _ONES), exact)
        if picture.alpha is not None:
            nearest[picture.alpha.ravel()[block] == 0] = k
        add_errors(points, nearest, colours, totals)
        labels[block] = nearest
        return totals[:k]

    sizes, lab, rgb = np.sum(parallel_map(label, blocks), axis=0).T
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    numbers = np.full(256, CLEAR, np.uint8)
    numbers[order] = range(len(order))
    mask = np.asarray(Image.fromarray(labels.reshape(picture.pixels.shape[:2])).point(numbers.tolist()))
    errors = lab.sum() / sizes.sum(), np.sqrt(rgb.sum() / sizes.sum() / 3)
    return Painting(mask, palette[order], sizes[order].astype(np.intp), *errors, sampled)
