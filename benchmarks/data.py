"""Inputs for the races. Made-up ones are seeded; real ones lie in `shared/data` beside the checkout, if at all."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

FOLDER = Path(__file__).parents[2] / "shared" / "data"

_SPECTRUM = 48


def labelled_groups(
    rows: int, columns: int, groups: int, dtype: DTypeLike = np.float64, seed: int = 0
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Overlapping Gaussian groups of unequal size and spread, in random order, and the group of each row.

    Above 16 columns they lie in up to 48 dimensions of decaying variance, turned at random, with noise in every column.
    """
    random = np.random.default_rng(seed)
    inner = min(columns, _SPECTRUM)
    labels = random.choice(groups, rows, p=random.dirichlet(np.full(groups, 3.0)))
    # Centres spread wider where there is less room, so that neighbours overlap about as much in any dimension.
    centres = random.normal(size=(groups, inner)) * max(1.5, groups ** (1 / inner))
    X = centres[labels] + random.normal(size=(rows, inner)) * random.uniform(0.5, 1.5, groups)[labels, None]
    if columns > 16:
        turn = np.linalg.qr(random.normal(size=(columns, inner)))[0].T
        X = (X / np.sqrt(np.arange(1, inner + 1))) @ turn
        X += random.standard_normal(X.shape, np.float32) * (0.7 / np.sqrt(columns))
    return np.ascontiguousarray(X, dtype), labels


def gaussians(rows: int, columns: int, groups: int, dtype: DTypeLike = np.float64, seed: int = 0) -> NDArray[Any]:
    """The rows of `labelled_groups`."""
    return labelled_groups(rows, columns, groups, dtype, seed)[0]


def uniform(rows: int, columns: int, dtype: DTypeLike = np.float64, seed: int = 0) -> NDArray[Any]:
    """Noise in the unit cube, with no clusters at all."""
    return np.random.default_rng(seed).random((rows, columns)).astype(dtype)


def duplicates(rows: int, columns: int, groups: int, dtype: DTypeLike = np.float64, seed: int = 0) -> NDArray[Any]:
    """Gaussian groups with only one row in a hundred distinct."""
    distinct = gaussians(max(rows // 100, groups), columns, groups, dtype, seed)
    return distinct[np.random.default_rng(seed).integers(len(distinct), size=rows)]


def in_order(X: NDArray[Any]) -> NDArray[Any]:
    """The rows sorted by their first column."""
    return X[np.argsort(X[:, 0], kind="stable")]


_REAL: dict[str, tuple[str, dict[str, Any], slice, int | None]] = {
    "letter": ("letter.csv", {}, np.s_[1:], 0),
    "skin": ("skin_segmentation.tsv", {"sep": "\t", "header": None}, np.s_[:-1], -1),
    "mnist": ("mnist_5k.csv.gz", {"header": None}, np.s_[:-1], -1),
    "birch3": ("birch3.csv", {"header": None}, np.s_[:], None),
    "earthquakes": ("earthquakes-23k.csv", {"usecols": ["Latitude", "Longitude"]}, np.s_[:], None),
}


def real(name: str, dtype: DTypeLike = np.float64) -> tuple[NDArray[Any], NDArray[np.intp] | None]:
    """The features of "letter", "skin", "mnist", "birch3" or "earthquakes", and the classes if it has any."""
    import pandas as pd

    file, options, features, classes = _REAL[name]
    frame = pd.read_csv(FOLDER / "large" / file, **options)
    labels = None if classes is None else pd.factorize(frame.iloc[:, classes])[0]
    return np.ascontiguousarray(frame.iloc[:, features], dtype), labels


def news() -> tuple[Any, NDArray[np.intp]]:
    """The BBC news articles as sparse TF-IDF rows, and their categories."""
    import pandas as pd
    from sklearn.feature_extraction.text import TfidfVectorizer

    frame = pd.read_csv(FOLDER / "text" / "bbc_news.csv")
    return TfidfVectorizer(stop_words="english").fit_transform(frame["text"]), pd.factorize(frame["category"])[0]
