"""Collapsed inference for LDA, which escapes the poor optima where plain variational Bayes stops."""

from itertools import pairwise
from typing import Any

import numpy as np

from leiju.backends import room
from leiju.kernels.collapsed_topics import Counts, sweep_counts
from leiju.kernels.memory import aligned
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.threads import parallel_map, run_spans, spans
from leiju.mixture.lda.inference import Batch, Floats

_MOST_PARTS, _LEAST_PART = 16, 20_000


class CollapsedTopics:
    """Each count's shares of the topics, starting wholly in one drawn at random.

    The documents are cut into fixed parts. Each is swept against a copy of the words' counts, and the changes are then
    added up (Newman et al. 2009), so the answer is the same on any threads.
    """

    def __init__(
        self, batch: Batch, shape: tuple[int, int], priors: tuple[float, float], random: np.random.RandomState
    ) -> None:
        (starts, words, counts), (k, vocabulary), width = batch.documents, shape, padded(shape[0], CHUNK)
        self.batch, self.shape, self.prior = batch, shape, priors[1]
        topics, owners = random.randint(k, size=len(counts)), np.arange(len(starts) - 1).repeat(np.diff(starts))
        if not room.fits(needed := 4 * len(counts) * width):
            raise MemoryError(
                f"The collapsed method needs {needed / 1e9:,.1f} GB here. 'batch' and 'online' need little."
            )
        self.shares = aligned((len(counts), width), np.float32)
        self.shares.ravel()[np.arange(len(counts)) * width + topics] = 1

        def tally(rows: Any, size: int, values: Floats, prior: float) -> Floats:
            sums = np.bincount(rows * np.intp(width) + topics, values, size * width).reshape(size, width)
            return np.add(sums, prior, out=aligned(sums.shape, np.float64, np.empty))

        weighted = batch.by_count()
        by_word, totals = tally(words, len(batch.words), weighted, priors[1]), np.full(width, np.inf)
        totals[:k] = np.bincount(topics, weighted, k) + priors[1] * vocabulary
        self.counts = Counts(by_word, tally(owners, len(starts) - 1, counts, priors[0]), totals)
        affordable = 2 * max(len(counts) // (32 * len(batch.words) + 1), 1)  # Each part's copy must be added up.
        parts = min(affordable, _MOST_PARTS, len(counts) // _LEAST_PART + 1)
        self.parts = list(pairwise([*starts.searchsorted(np.arange(parts) * len(counts) // parts), len(starts) - 1]))
        self.copies = aligned((parts, *by_word.shape), np.float64, np.empty)

    def sweep(self, times: int) -> None:
        """Renew every count's shares so many times."""
        (by_word, by_document, totals), k = self.counts, self.shape[0]

        def work(part: int) -> Floats:
            self.copies[part] = by_word
            counts, rows = Counts(self.copies[part], by_document, totals.copy()), aligned((3, len(totals)), np.float64)
            sweep_counts(*self.parts[part], self.batch.documents, self.batch.weights, self.shares, counts, rows)
            self.copies[part] -= by_word
            return counts.totals[:k] - totals[:k]

        def add_up(start: int, stop: int) -> None:
            for change in self.copies:
                by_word[start:stop] += change[start:stop]

        for _ in range(times):
            totals[:k] += sum(parallel_map(work, range(len(self.parts))))
            run_spans(add_up, spans(len(by_word), len(self.parts) * len(totals)))

    def parameters(self) -> Floats:
        """By (topic, word)."""
        parameters = np.full(self.shape, self.prior)
        parameters[:, self.batch.words] = np.maximum(self.counts.by_word.T[: self.shape[0]], self.prior)
        return parameters
