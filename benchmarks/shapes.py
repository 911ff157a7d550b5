"""Made-up tables for judging `AutoCluster`: groups of many shapes, and single clouds that hold none."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Rows = NDArray[np.float64]
Labelled = tuple[Rows, NDArray[np.intp]]
"""Rows, and the group of each; -1 is noise."""


def _stack(groups: list[Rows]) -> Labelled:
    return np.vstack(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def _turn(random: Generator, columns: int) -> Rows:
    return np.linalg.qr(random.normal(size=(columns, columns)))[0]


def _sizes(random: Generator, rows: int, groups: int, evenness: float = 8) -> NDArray[np.intp]:
    return np.maximum(random.dirichlet(np.full(groups, evenness)) * rows, 15).astype(np.intp)


def _centres(random: Generator, radii: Rows, columns: int, apart: float) -> Rows:
    """Each centre lies `apart` mean radii from an earlier one, and no nearer to any."""
    centres = [np.zeros(columns)]
    while len(centres) < len(radii):
        least, host = apart * (radii[: len(centres)] + radii[len(centres)]) / 2, random.integers(len(centres))
        centre = centres[host] + _turn(random, columns)[0] * least[host] * random.uniform(1, 1.3)
        if (np.linalg.norm(centres - centre, axis=1) >= least).all():
            centres.append(centre)
    return np.array(centres)


def blobs(
    random: Generator,
    rows: int,
    columns: int,
    groups: int = 0,
    *,
    apart: float = 6,
    evenness: float = 8,
    spreads: float = 1,
    draw: Callable[[tuple[int, int]], Rows] | None = None,
) -> Labelled:
    """Round groups, whose spreads differ by up to the factor `spreads`."""
    groups = groups or int(random.integers(2, min(9, rows // 25 + 1)))
    radii, draw = spreads ** random.random(groups), draw or random.standard_normal
    parts = zip(_centres(random, radii, columns, apart), radii, _sizes(random, rows, groups, evenness), strict=True)
    return _stack([centre + radius * draw((size, columns)) for centre, radius, size in parts])


def _sheared(random: Generator, rows: int, columns: int) -> Labelled:
    X, labels = blobs(random, rows, columns, apart=7)
    return X @ _turn(random, columns) * np.geomspace(1, 6, columns) @ _turn(random, columns), labels


def _ellipses(random: Generator, rows: int, columns: int) -> Labelled:
    def draw(shape: tuple[int, int]) -> Rows:
        return random.normal(size=shape) * np.geomspace(0.3, 1.8, columns) @ _turn(random, columns)

    return blobs(random, rows, columns, draw=draw)


def _curve(random: Generator, size: int, path: Callable[[Rows], NDArray[np.complex128]], blur: float) -> Rows:
    points = path(random.random(size))
    return np.c_[points.real, points.imag] + blur * random.normal(size=(size, 2))


def _rings(random: Generator, rows: int, _: int) -> Labelled:
    radii, blur = np.arange(random.integers(2, 4)) + random.choice([0.1, 1]), random.uniform(0.04, 0.12)
    sizes = (rows * (radii + 1) / (radii + 1).sum()).astype(int)
    return _stack(
        [_curve(random, n, lambda t, r=r: r * np.exp(2j * np.pi * t), blur) for r, n in zip(radii, sizes, strict=True)]
    )


def moons(random: Generator, rows: int, _: int = 2) -> Labelled:
    """Two half circles that hook into each other."""
    blur, paths = random.uniform(0.04, 0.11), (lambda t: 1j ** (2 * t), lambda t: 1 + 0.5j - 1j ** (2 * t))
    return _stack([_curve(random, size, path, blur) for size, path in zip(_sizes(random, rows, 2), paths, strict=True)])


def _spirals(random: Generator, rows: int, _: int) -> Labelled:
    arms, turns = int(random.integers(2, 4)), random.uniform(0.8, 1.5)

    def arm(number: int) -> Rows:
        def path(t: Rows) -> NDArray[np.complex128]:
            return (0.25 + t**0.7) * np.exp(2j * np.pi * (turns * t**0.7 + number / arms))

        return _curve(random, rows // arms, path, 0.015)

    return _stack([arm(number) for number in range(arms)])


def _waves(random: Generator, rows: int, _: int) -> Labelled:
    height, count = random.uniform(0, 1), int(random.integers(2, 5))
    paths = [lambda t, i=i: 8 * t + 1j * (1.3 * i + height * np.sin(9 * t)) for i in range(count)]
    return _stack([_curve(random, rows // count, path, 0.1) for path in paths])


def _medley(random: Generator, rows: int, _: int) -> Labelled:
    """A ring round a blob, a bar, and two blobs that touch."""
    part = rows // 8
    ring = _curve(random, 3 * part, lambda t: 3 * np.exp(2j * np.pi * t), 0.15)
    bar = random.random((2 * part, 2)) * [12, 0.8] + [-3, -5.5]
    spots = [centre + 0.5 * random.normal(size=(part, 2)) for centre in ([0, 0], [6, 1.2], [6.5, -1.2])]
    return _stack([ring, bar, *spots])


Maker = Callable[[Generator, int, int], Labelled]


def _with_noise(make: Maker) -> Maker:
    def noisy(random: Generator, rows: int, columns: int) -> Labelled:
        X, labels = make(random, rows, columns)
        noise = random.uniform(X.min(axis=0), X.max(axis=0), (int(rows * random.uniform(0.05, 0.2)), X.shape[1]))
        return np.vstack([X, noise]), np.r_[labels, np.full(len(noise), -1)]

    return noisy


def _irrelevant(random: Generator, rows: int, columns: int) -> Labelled:
    X, labels = blobs(random, rows, 2, apart=7)
    return np.c_[X / X.std(axis=0), random.normal(size=(len(X), columns))], labels


def _embedded(random: Generator, rows: int, columns: int) -> Labelled:
    X, labels = (moons, _rings)[random.integers(2)](random, rows, 2)
    return np.c_[X, 0.04 * random.normal(size=(len(X), columns))] @ _turn(random, columns + 2), labels


def _rounded(random: Generator, rows: int, columns: int) -> Labelled:
    X, labels = blobs(random, rows, columns)
    return (X / 1.3).round(), labels


def _flagged(random: Generator, rows: int, columns: int) -> Labelled:
    """Standardised groups, beside a 0/1 column and a one-hot category that have nothing to do with them."""
    X, labels = blobs(random, rows, columns)
    X = np.c_[X, random.integers(2, size=len(X)), np.eye(3)[random.integers(3, size=len(X))]]
    return X / X.std(axis=0), labels


def _answers(random: Generator, rows: int, columns: int) -> Labelled:
    """Kinds of people who answer yes or no."""
    kinds = random.choice([0.1, 0.9], (random.integers(2, 5), columns + 12))
    labels = random.integers(len(kinds), size=rows)
    return (random.random((rows, columns + 12)) < kinds[labels]) * 1.0, labels


GROUPS: dict[str, Maker] = {
    "round": blobs,
    "few rows": lambda r, n, d: blobs(r, int(r.integers(60, 120)), d, apart=7),
    "overlapping": lambda r, n, d: blobs(r, n, d, apart=3.5),
    "unequal sizes": lambda r, n, d: blobs(r, n, d, evenness=0.7, apart=7),
    "unequal spreads": lambda r, n, d: blobs(r, n, d, spreads=5),
    "many small": lambda r, n, d: blobs(r, n, d, min(n // 25, 60), apart=7, evenness=30),
    "heavy tails": lambda r, n, d: blobs(r, n, d, apart=8, draw=lambda shape: r.standard_t(3, shape)),
    "skewed": lambda r, n, d: blobs(r, n, d, draw=lambda shape: r.exponential(size=shape) - 1),
    "boxes": lambda r, n, d: blobs(r, n, d, apart=5, draw=lambda shape: r.uniform(-1.7, 1.7, shape)),
    "sheared": _sheared,
    "ellipses": _ellipses,
    "rings": lambda r, n, d: _rings(r, max(n, 500), d),
    "moons": moons,
    "spirals": lambda r, n, d: _spirals(r, max(n, 500), d),
    "waves": lambda r, n, d: _waves(r, max(n, 500), d),
    "medley": lambda r, n, d: _medley(r, max(n, 500), d),
    "noisy blobs": _with_noise(blobs),
    "noisy curves": _with_noise(lambda r, n, d: (moons, _rings, _waves)[r.integers(3)](r, max(n, 600), d)),
    "irrelevant columns": _irrelevant,
    "embedded curves": lambda r, n, d: _embedded(r, max(n, 500), d),
    "rounded": _rounded,
    "with 0/1 columns": _flagged,
    "yes or no": _answers,
}

CLOUDS: dict[str, Callable[[Generator, int, int], Rows]] = {
    "uniform": lambda r, n, d: r.random((n, d)),
    "Gaussian": lambda r, n, d: r.normal(size=(n, d)),
    "correlated": lambda r, n, d: r.normal(size=(n, d)) @ r.normal(size=(d, d)),
    "log-normal": lambda r, n, d: np.exp(0.8 * r.normal(size=(n, d)) + 0.6 * r.normal(size=(n, 1))),
    "exponential": lambda r, n, d: r.exponential(size=(n, d)),
    "skewed and correlated": lambda r, n, d: r.gamma(2, size=(n, d)) @ r.normal(size=(d, d)),
    "uniform and correlated": lambda r, n, d: r.random((n, d)) @ r.normal(size=(d, d)),
    "heavy tails": lambda r, n, d: r.normal(size=(n, d)) / np.sqrt(r.chisquare(4, (n, 1))),
    "ratings": lambda r, n, d: np.round(3 + 0.8 * r.normal(size=(n, 1)) + 0.8 * r.normal(size=(n, d))).clip(1, 5),
    "with 0/1 columns": lambda r, n, d: np.c_[
        r.normal(size=(n, d)), 2 * r.integers(2, size=n), 2 * np.eye(3)[r.integers(3, size=n)]
    ],
}

_ROWS = (200, 400, 1000, 300, 2000, 600, 5000)
_COLUMNS = (2, 5, 2, 10, 3, 20, 2, 50)


def cases(kinds: dict[str, Callable[..., object]], each: int, seed: int) -> Iterator[tuple[str, object]]:
    """So many tables of every kind, which go through the numbers of rows and of columns."""
    for number, (kind, make) in enumerate(kinds.items()):
        for case in range(each):
            rows, columns = _ROWS[(number + case) % len(_ROWS)], _COLUMNS[(3 * number + case) % len(_COLUMNS)]
            yield kind, make(np.random.default_rng([seed, number, case]), rows, columns)
