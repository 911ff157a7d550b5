"""The ordinary rows as a few Gaussian crowds, fitted so that the unusual ones do not shape them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.features.preparation import principal_axes
from leiju.features.steps import Vector
from leiju.jobs.outliers.scales import Matrix, Texture
from leiju.mixture.gaussian import GaussianMixture

Flags = NDArray[np.bool_]

DAMPING = 0.8

_COUNTS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20)
_MOST_AXES = 16
_MOST_CELLS = 2**23
_SMALLEST, _LARGEST_ODD = 0.03, 0.06


class Crowd(NamedTuple):
    """A Gaussian. `cost` is the part of minus its weighted log density that is the same everywhere."""

    centre: Vector
    precision: Matrix
    cost: float
    texture: Texture
    coded_precision: Matrix

    def offsets(self, values: Matrix, gaps: Flags) -> Matrix:
        """Return rows less the centre, with each gap moved to where the rest of its row suggests."""
        offsets = values - self.centre
        for _ in range(8):  # Each sweep shortens the row's distance.
            for j in np.flatnonzero(gaps.any(axis=0)):
                offsets[gaps[:, j], j] -= offsets[gaps[:, j]] @ self.precision[j] / self.precision[j, j]
        return offsets

    def squares(self, offsets: Matrix) -> Vector:
        """Return squared Mahalanobis distances, with the part of each category damped.

        To a Gaussian, a level that one row in thirty has is five deviations out.
        """
        squares, levels = np.einsum("ij,ij->i", offsets @ self.precision, offsets), offsets[:, self.texture.coded]
        if levels.size:
            parts = np.add.reduceat(levels @ self.coded_precision * levels, self.texture.starts, axis=1).clip(0)
            squares -= (parts - np.minimum(parts, parts**DAMPING)).sum(axis=1)
        return squares.clip(0)


def fit_crowds(values: Matrix, central: Flags, texture: Texture, seed: int) -> tuple[list[Crowd], Flags]:
    """Return the crowds and the rows within them. They start from the `central` rows, parted by BIC."""
    labels = _partition(values[central], texture, seed)
    sizes = np.bincount(labels)
    kept = np.flatnonzero(sizes >= min(max(_SMALLEST * len(labels), 8), sizes.max()))
    crowds = [_crowd(values[central][labels == label], texture, len(values)) for label in kept]
    least = max(_LARGEST_ODD * len(values), 12)
    crowds = [
        own for own, size in zip(crowds, sizes[kept], strict=True) if size >= least or _adjoins(own, crowds)
    ] or crowds
    crowds, inside = _refine(crowds, values, central, texture)
    # What was left out may hold most of a group too large to be called unusual.
    rest = np.flatnonzero(~inside)
    labels = _partition(values[rest], texture, seed)
    for label in np.flatnonzero(np.bincount(labels) >= least / 2):
        part, more = values[rest[labels == label]], inside.copy()
        if np.linalg.norm(part.mean(axis=0) - values[inside].mean(axis=0)) < np.sqrt(part.var(axis=0).sum()):
            continue  # Scattered all round.
        more[rest[labels == label]] = True
        trial, more = _refine([*crowds, _crowd(part, texture, len(values))], values, more, texture)
        if len(trial) > len(crowds) and np.sum(place(trial, values[more])[0] == len(crowds)) >= least:
            crowds, inside = trial, more
    return crowds, inside


def _adjoins(crowd: Crowd, crowds: list[Crowd]) -> bool:
    """Tell whether a crowd is a piece of a larger shape, and neither an island nor a tight knot at its edge."""
    reach = (np.sqrt(len(crowd.centre)) + 4) ** 2
    steps = [(other, (crowd.centre - other.centre)[None]) for other in crowds if other is not crowd]
    return any(other.squares(step)[0] < reach and crowd.squares(step)[0] < 3 * reach for other, step in steps)


def _refine(crowds: list[Crowd], values: Matrix, inside: Flags, texture: Texture) -> tuple[list[Crowd], Flags]:
    """Let every row that lies within a crowd's own spread shape it, and no other."""
    for _ in range(3):
        homes, squares = place(crowds, values)
        members = [np.flatnonzero(homes == home) for home in range(len(crowds))]
        members = [rows[_within(squares[rows], inside[rows])] for rows in members if inside[rows].sum() > 2]
        if members:
            crowds = [_crowd(values[rows], texture, len(values)) for rows in members]
            inside = np.isin(np.arange(len(values)), np.concatenate(members))
    return crowds, inside


def place(crowds: list[Crowd], values: Matrix) -> tuple[NDArray[np.intp], Vector]:
    """Return the likeliest crowd of each row, and its squared Mahalanobis distance from it."""
    squares = np.array([crowd.squares(values - crowd.centre) for crowd in crowds])
    homes = (squares / 2 + [[crowd.cost] for crowd in crowds]).argmin(axis=0)
    return homes, squares[homes, np.arange(len(homes))]


def _within(squares: Vector, inside: Flags) -> Flags:
    middle, upper = np.quantile(np.sqrt(squares[inside]), [0.5, 0.8])
    return np.sqrt(squares) <= upper + 2.5 * (upper - middle)


def _partition(values: Matrix, texture: Texture, seed: int) -> NDArray[np.intp]:
    if len(values) < 50:
        return np.zeros(len(values), np.intp)
    blurred = values + np.where(texture.coded, 0.4, np.minimum(1.6 * texture.grain, 0.5)) * np.random.default_rng(
        seed
    ).standard_normal(values.shape)
    if values.shape[1] > _MOST_AXES:
        blurred = blurred @ principal_axes(blurred)[0][:, :_MOST_AXES]
    best, labels = np.inf, np.zeros(len(values), np.intp)
    most = min(len(values) // 25, _MOST_CELLS // values.shape[1] ** 2)
    for shape in ("full", "diag"):
        own, failures = np.inf, 0
        for count in (count for count in _COUNTS if count <= most):
            model = GaussianMixture(count, covariance_type=shape, max_iter=40, reg_covar=1e-4, random_state=seed)
            bic = model.fit(blurred).bic(blurred)
            if bic < best:
                best, labels = bic, model.labels_
            own, failures = min(own, bic), failures + 1 if bic >= own else 0
            if failures == 2:
                break
    return labels


def _crowd(values: Matrix, texture: Texture, total: int) -> Crowd:
    """Shrink the correlations and the variances as far as they may be chance (Schäfer and Strimmer 2005)."""
    count, centre = len(values), values.mean(axis=0)
    variances = values.var(axis=0) + texture.grain**2
    z = (values - centre) / np.sqrt(variances)
    correlations = z.T @ z / count
    noise = ((z * z).T @ (z * z) / count - correlations**2) / count
    np.fill_diagonal(noise, 0)
    np.fill_diagonal(correlations, 0)
    correlations *= 1 - np.clip(noise.sum() / ((correlations**2).sum() or 1), 1e-4, 1)
    np.fill_diagonal(correlations, 1)
    spreads = np.sqrt(variances + np.median(variances) * 2 / count**1.5)
    covariance = correlations * spreads * spreads[:, None]
    coded = covariance[np.ix_(texture.coded, texture.coded)]
    # A pure crowd is no denser for being thin in the levels that it lacks.
    cost = (np.linalg.slogdet(covariance)[1] - DAMPING * np.linalg.slogdet(coded)[1]) / 2 - np.log(count / total)
    return Crowd(centre, np.linalg.inv(covariance), cost, texture, np.linalg.inv(coded))
