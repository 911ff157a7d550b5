"""Made-up tables for judging `AutoCluster`: groups of many shapes, and single clouds that hold none."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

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


def _patches(random: Generator, rows: int, _: int, even: bool = False) -> Labelled:
    """Evenly filled discs, arcs, bars and corners of different densities, with narrow gaps between them."""
    side = int((5 * rows) ** 0.5)
    grid = np.stack(np.meshgrid(*[np.arange(side)] * 2), axis=-1).reshape(-1, 2)
    X = (grid + random.uniform(-0.35, 0.35, grid.shape)) / side if even else random.random((side**2, 2))
    labels, gap = np.full(len(X), -1), (2.2 if even else 3) / side
    for _ in range(200):
        x, y = ((X - random.uniform(0.15, 0.85, 2)) @ _turn(random, 2) / random.uniform(0.12, 0.3)).T
        radius, width = np.hypot(x, y), random.uniform(0.35, 0.6)
        inside = (
            radius < 0.7,
            (radius < 1.2) & (radius > 1.2 - width) & (y > -0.3),
            (abs(x) < 1.3) & (abs(y) < width / 2),
            (np.maximum(abs(x), abs(y)) < 0.9) & (np.maximum(x, y) > 0.9 - width),
        )[random.integers(4)]
        if inside.sum() >= 30 and (labels.max() < 0 or cdist(X[inside], X[labels >= 0]).min() > gap):
            labels[inside] = labels.max() + 1
        if np.mean(labels >= 0) > 0.25 and labels.max() > 0:
            break
    return X[labels >= 0], labels[labels >= 0]


def _dotted(random: Generator, rows: int, _: int) -> Labelled:
    """Few, evenly spaced rows along nested curves."""
    count, arc, twist = int(random.integers(2, 4)), random.uniform(0.5, 1), random.choice([0, 1])
    steps = np.linspace(0, 1, min(max(rows // 4, 60), 120), endpoint=False)
    paths = [
        (0.4 + 2 * steps) * np.exp(2j * np.pi * (steps + i / count))
        if twist
        else (1 + 0.6 * i) * 1j ** (4 * arc * steps)
        for i in range(count)
    ]
    return _stack([np.c_[path.real, path.imag] + 0.02 * random.normal(size=(len(path), 2)) for path in paths])


def _thick_and_thin(random: Generator, rows: int, _: int) -> Labelled:
    """Two crescents, one far denser than the other."""
    paths = lambda t: 1j ** (2 * t), lambda t: 1 + 0.4j - 1j ** (2 * t)
    return _stack([_curve(random, rows // 5, paths[0], 0.1), _curve(random, 4 * rows // 5, paths[1], 0.07)])


def _touching(random: Generator, rows: int, _: int) -> Labelled:
    """Two crescents, so blurred that they touch."""
    paths, blur = (lambda t: 1j ** (2 * t), lambda t: 1 + 0.5j - 1j ** (2 * t)), random.uniform(0.12, 0.15)
    return _stack([_curve(random, max(rows // 2, 250), path, blur) for path in paths])


def _embraced(random: Generator, rows: int, _: int) -> Labelled:
    """One or two blobs that reach to an arc around them."""
    centres, span = ([[0, 0.1]], [[-0.4, 0], [0.4, 0]])[random.integers(2)], random.uniform(0.5, 0.9)
    arc = _curve(random, rows // 3, lambda t: 1j * np.exp(2j * np.pi * span * (t - 0.5)), 0.06)
    size, spread = 2 * rows // 3 // len(centres), (0.26, 0.17)[len(centres) - 1]
    return _stack([arc, *(centre + spread * random.normal(size=(size, 2)) for centre in centres)])


def _bridged(random: Generator, rows: int, columns: int) -> Labelled:
    X, labels = blobs(random, rows, min(columns, 3), apart=8)
    means = np.array([X[labels == group].mean(axis=0) for group in range(labels.max() + 1)])
    bridge = means[0] + random.random((rows // 15, 1)) * (means[1] - means[0])
    return np.vstack([X, bridge + 0.15 * random.normal(size=bridge.shape)]), np.r_[labels, np.full(len(bridge), -1)]


def _crossing(random: Generator, rows: int, columns: int) -> Labelled:
    """Long Gaussians that meet or cross."""
    columns, spreads = min(columns, 4), np.array([3, 0.4, 0.4, 0.4])
    turns = [_turn(random, columns) for _ in range(random.integers(2, 4))]
    draws = [random.normal(size=(rows // len(turns), columns)) * spreads[:columns] @ turn for turn in turns]
    return _stack([draw + 1.5 * random.normal(size=columns) for draw in draws])


def _stripes(random: Generator, rows: int, columns: int) -> Labelled:
    """Long, parallel Gaussians."""
    count, columns = int(random.integers(2, 6)), min(columns, 5)
    spreads, step = np.r_[1, np.full(columns - 1, random.uniform(8, 25))], 7 * np.eye(columns)[0]
    X, labels = _stack([random.normal(size=(rows // count, columns)) * spreads + i * step for i in range(count)])
    return X @ _turn(random, columns), labels


def _core_and_halo(random: Generator, rows: int, columns: int) -> Labelled:
    """A tight group at the edge of a wide one."""
    columns = min(columns, 5)
    wide, tight = random.normal(size=(2, rows // 2, columns))
    return _stack([wide, 0.2 * tight + random.uniform(0.5, 2) * np.eye(columns)[0]])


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
    "patches": lambda r, n, d: _patches(r, min(n, 2000), d),
    "even patches": lambda r, n, d: _patches(r, min(n, 2000), d, even=True),
    "noisy patches": _with_noise(lambda r, n, d: _patches(r, 2000, d)),
    "dotted curves": _dotted,
    "thick and thin": _thick_and_thin,
    "embraced": _embraced,
    "bridged": _bridged,
    "crossing": _crossing,
    "stripes": _stripes,
    "core and halo": _core_and_halo,
    "touching curves": _touching,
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
