"""How much each column counts when the user has not said."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leiju.columns import find_columns
from leiju.notes import InputError

_COPY = 0.9998
_LEAST, _MOST = 0.2, 0.7


def automatic_weights(
    covariance: NDArray[np.float64], blocks: Sequence[slice], discrete: NDArray[np.bool_], rows: int
) -> NDArray[np.float64]:
    """Weigh the columns whose features, in `blocks`, have the given covariance.

    Two things would otherwise decide the clusters by accident. A quantity that is recorded twice votes twice, so a
    measurement is discounted by how nearly another repeats it. And a column of a few levels splits any table
    perfectly, whether or not the split means anything, so beside measurements it keeps only the share of its variance
    that it has in common with other columns.
    """
    explained = _explained(covariance, blocks, rows)
    copies = (explained > _COPY) & (explained.T > _COPY) | np.eye(len(blocks), dtype=bool)
    votes = copies.sum(axis=1).astype(float)
    if discrete.all():
        return votes**-0.5
    explained[copies] = 0
    weights = (votes + explained[:, ~discrete].max(axis=1) ** 2) ** -0.5
    weights /= np.sqrt(np.mean((weights**2 * votes)[~discrete]))
    # One related category may be a mere recoding (city and region), so among categories it takes two.
    relatives = np.sort(np.pad(explained[:, discrete], ((0, 0), (2, 0))), axis=1)[:, -2]
    shared = np.maximum(explained[~discrete].max(axis=0), relatives)
    return np.where(discrete, np.sqrt(shared).clip(_LEAST, _MOST) / np.sqrt(votes), weights)


def _explained(covariance: NDArray[np.float64], blocks: Sequence[slice], rows: int) -> NDArray[np.float64]:
    """Return, at [a, b], the share of the variance of column a that column b accounts for, beyond chance."""
    starts = [block.start for block in blocks]
    totals = np.maximum(np.add.reduceat(np.diag(covariance), starts), 1e-12)
    explained = np.empty((len(blocks), len(blocks)))
    for b, block in enumerate(blocks):
        cross = covariance[:, block]
        fitted = (cross @ np.linalg.pinv(cross[block], rcond=1e-6, hermitian=True) * cross).sum(axis=1)
        chance = min(max(block.stop - block.start - 1, 1) / rows, 0.9)
        explained[:, b] = (np.add.reduceat(fitted, starts) / totals - chance) / (1 - chance)
    return explained.clip(0, 1)


def given_weights(option: str | None, names: Sequence[str]) -> dict[str, float]:
    """Read the option, such as "Income=2,Age=0.5"."""
    if option == "equal":
        return dict.fromkeys(names, 1.0)
    weights: dict[str, float] = {}
    for name, text in re.findall("([^=]+)(?:=([^,，]*)[,，]?)?", option or ""):
        try:
            weight = float(text)
        except ValueError:
            weight = math.nan
        if not 1e-6 <= weight <= 1e6:
            raise InputError(
                '--weights takes positive numbers, as in Income=2,Age=0.5, or "equal".',
                "--weights 的写法如 收入=2,年龄=0.5（权重须为正数），或 equal。",
            )
        weights |= dict.fromkeys(find_columns(name, names), weight)
    return weights
