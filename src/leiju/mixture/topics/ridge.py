"""Ridge regression from documents to topics, by coordinate descent on the dual."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.documents import descend
from leiju.kernels.threads import parallel_map
from leiju.mixture.topics.corpus import BLOCK, Corpus, padded

_FOLDS = 10


def fit_ridge(
    corpus: Corpus, targets: NDArray[np.float32], penalty: float, passes: int, rows: NDArray[np.intp] | None = None
) -> NDArray[np.float32]:
    """Return the coefficients by (term, topic) that predict the targets of some rows, by default all."""
    rows = np.arange(corpus.count) if rows is None else rows
    wide, generator = padded(targets), np.random.default_rng(0)
    duals, table = np.zeros_like(wide), padded(np.zeros((corpus.matrix.shape[1], targets.shape[1]), np.float32))
    for _ in range(passes):
        for block in np.array_split(generator.permutation(rows), 1 + len(rows) // BLOCK):
            descend(block, corpus.documents, wide, penalty, duals, table)
    return table[:, : targets.shape[1]]


def cross_predict(corpus: Corpus, targets: NDArray[np.float32], penalty: float, passes: int) -> NDArray[np.float32]:
    """Predict each row's targets from a regression that has not seen it."""
    rows, predicted = np.arange(corpus.count), np.empty_like(targets)

    def predict(fold: int) -> None:
        table = fit_ridge(corpus, targets, penalty, passes, rows[rows % _FOLDS != fold])
        predicted[fold::_FOLDS] = corpus.matrix[fold::_FOLDS] @ table

    parallel_map(predict, range(min(_FOLDS, corpus.count)))
    return predicted
