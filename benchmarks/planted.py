"""Tables of ordinary rows, and the ways of planting outliers in them."""

from collections.abc import Callable

import numpy as np
from sklearn import datasets
from sklearn.mixture import GaussianMixture

Random = np.random.Generator


def _groups(random: Random, rows: int, width: int, noise: Callable[..., np.ndarray], slanted: bool) -> np.ndarray:
    count = random.integers(2, 7)
    labels = random.choice(count, rows, p=random.dirichlet(np.full(count, 6)))
    X = noise(size=(rows, width))
    for label in range(count):
        turn = np.linalg.qr(random.normal(size=(width, width)))[0] * random.uniform(0.3, 1.5, (width, 1))
        shape = (turn if slanted else np.eye(width)) * random.uniform(0.4, 1.6)
        X[labels == label] = X[labels == label] @ shape + random.uniform(-8, 8, width)
    return X


def _factors(random: Random, rows: int, width: int) -> np.ndarray:
    rank = max(1, width // 4)
    return random.normal(size=(rows, rank)) @ random.normal(size=(rank, width)) + 0.4 * random.normal(
        size=(rows, width)
    )


def _padded(random: Random, X: np.ndarray, width: int) -> np.ndarray:
    return np.hstack([X, random.normal(size=(len(X), width - X.shape[1]))])


def _moons(random: Random, rows: int, width: int) -> np.ndarray:
    X = datasets.make_moons(rows, noise=0.07, random_state=random.integers(2**31))[0]
    return X @ random.normal(size=(2, width)) + 0.03 * random.normal(size=(rows, width))


def _lopsided(random: Random, rows: int, width: int) -> np.ndarray:
    labels = random.choice(3, rows, p=[0.65, 0.26, 0.09])
    spreads = random.permutation([0.3, 1, 2])
    return random.normal(size=(rows, width)) * spreads[labels, None] + random.uniform(-12, 12, (3, width))[labels]


GENERATORS: dict[str, Callable[[Random, int, int], np.ndarray]] = {
    "normal": lambda r, n, d: r.normal(size=(n, d)),
    "blobs": lambda r, n, d: datasets.make_blobs(n, d, centers=r.integers(2, 9), random_state=r.integers(2**31))[0],
    "unequal": lambda r, n, d: _groups(r, n, d, r.normal, False),
    "lopsided": _lopsided,
    "slanted": lambda r, n, d: _groups(r, n, d, r.normal, True),
    "heavy": lambda r, n, d: _groups(r, n, d, lambda size: r.standard_t(4, size), True),
    "factors": _factors,
    "skewed": lambda r, n, d: np.exp(_factors(r, n, d) / np.sqrt(max(1, d // 4))),
    "uniform": lambda r, n, d: r.random((n, d)),
    "moons": _moons,
    "padded": lambda r, n, d: _padded(r, _groups(r, n, max(2, d // 4), r.normal, True), d),
    "counts": lambda r, n, d: r.poisson(r.uniform(1, 12, (3, d))[r.integers(3, size=n)]).astype(float),
}


def scattered(random: Random, X: np.ndarray, count: int) -> np.ndarray:
    """Anywhere in a box a little larger than the table's."""
    margin = np.ptp(X, axis=0) * random.choice([0, 0.1, 0.3])
    return random.uniform(X.min(axis=0) - margin, X.max(axis=0) + margin, (count, X.shape[1]))


def local(random: Random, X: np.ndarray, count: int) -> np.ndarray:
    """About one of the table's groups, but with five times its variance, or on a shell around it."""
    spread, seed, some = X.std(axis=0) + 1e-9, random.integers(2**31), X[:2000]
    fits = [GaussianMixture(k, reg_covar=1e-4, max_iter=20, random_state=seed).fit(some / spread) for k in (1, 3, 6)]
    model = min(fits, key=lambda fit: fit.bic(some / spread))
    homes = random.choice(model.n_components, count, p=model.weights_)
    steps = random.normal(size=(count, X.shape[1], 1)) * np.sqrt(5)
    if random.random() < 0.5:
        steps *= (np.sqrt(X.shape[1]) + random.uniform(2, 4, (count, 1, 1))) / np.linalg.norm(steps, axis=1)[:, None]
    return (model.means_[homes] + (np.linalg.cholesky(model.covariances_)[homes] @ steps)[..., 0]) * spread


def group(random: Random, X: np.ndarray, count: int) -> np.ndarray:
    """One to three tight groups, each at the emptiest of a few places."""
    spread, centres = X.std(axis=0) + 1e-9, []
    for _ in range(random.integers(1, 4)):
        places = scattered(random, X, 6)
        room = np.linalg.norm((places[:, None] - X[:2000]) / spread, axis=2).min(axis=1)
        centres.append(places[room.argmax()])
    tightness = random.choice([0.01, 0.05, 0.2])
    return random.choice(centres, count) + tightness * spread * random.normal(size=(count, X.shape[1]))


def cell(random: Random, X: np.ndarray, count: int) -> np.ndarray:
    """An ordinary row with one value 4 to 8 deviations off."""
    rows, columns = random.choice(X, count), random.integers(X.shape[1], size=count)
    rows[range(count), columns] += X.std(axis=0)[columns] * random.uniform(4, 8, count) * random.choice([-1, 1], count)
    return rows


def shuffled(random: Random, X: np.ndarray, count: int) -> np.ndarray:
    """Ordinary values that come from different rows."""
    return np.column_stack([random.choice(column, count) for column in X.T])


PLANTERS = {planter.__name__: planter for planter in (scattered, local, group, cell, shuffled)}


def plant(random: Random, X: np.ndarray, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Add 1%, 2% or 5% of outliers. Return the rows in random order, and which were added."""
    count = max(5, round(len(X) * random.choice([0.01, 0.02, 0.05])))
    order = random.permutation(len(X) + count)
    return np.vstack([X, PLANTERS[kind](random, X, count)])[order], order >= len(X)
