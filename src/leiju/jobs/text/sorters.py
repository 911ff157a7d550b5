"""The three ways to sort texts into topics. Each is fitted on one branch of the tree, and can be saved."""

from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from leiju.features.text.terms import WHOLE_WORDS, Counts, Weighting
from leiju.features.text.vectors import Vectors
from leiju.files.archive import Section
from leiju.mixture.lda.estimator import LatentDirichletAllocation
from leiju.mixture.topics.corpus import Corpus
from leiju.mixture.topics.count import Choice, Trial, choose_count
from leiju.mixture.topics.multinomial import Mixture, fit_mixture, likelihood_of
from leiju.mixture.topics.rule import Rule, fit_rule, floor_under
from leiju.mixture.topics.search import Search, agreement, by_direction
from leiju.notes import InputError

Scores = tuple[NDArray[np.float64], NDArray[np.bool_]]
"""By (text, topic), how well each suits each; and whether a text fits any topic at all."""

_SEARCH_ENTRIES, _SEARCH_TEXTS = 1_200_000, 2_000
_LARGE = 3_000_000
_STRAY_COSINE = 0.4  # Of the median.
_LDA_PASSES = 10


class Features(NamedTuple):
    """Distinct texts as counts of terms, and as vectors if there are any."""

    counts: Counts
    vectors: Vectors | None

    def take(self, rows: NDArray[np.intp]) -> Self:
        return self._replace(
            counts=self.counts.take(rows), vectors=None if self.vectors is None else self.vectors[rows]
        )


class Branch:
    """The texts of one branch, shuffled, and what is worked out about them once for every number of topics."""

    def __init__(self, features: Features, weights: NDArray[np.float64], seed: int) -> None:
        self.features, self.weights, self.seed = features, weights, seed
        self.weighting = Weighting.fit(features.counts)
        matrix = self.weighting.apply(features.counts)
        self.worded = np.flatnonzero(np.diff(matrix.indptr))
        self.corpus = Corpus(matrix[self.worded], weights[self.worded])
        vectors = features.vectors
        self.usable = self.worded if vectors is None else np.flatnonzero(vectors.any(axis=1))
        self.searched = self.corpus.rows_within(_SEARCH_ENTRIES, _SEARCH_TEXTS)

    @cached_property
    def search(self) -> Search:
        return Search(self.corpus.head(self.searched), self.seed)

    @cached_property
    def middle(self) -> NDArray[np.float64]:
        """The mean vector. Embeddings share a direction, which says nothing about any one text."""
        return np.average(np.asarray(self.features.vectors)[self.usable], 0, self.weights[self.usable])

    @cached_property
    def languages(self) -> NDArray[np.intp]:
        """Of the texts that are searched, 1 for those in the rarer of Chinese and other scripts, if they are many."""
        matrix, _, kinds = self.features.counts
        chinese = (matrix @ (1.0 * (kinds == "c") - (kinds == "s")) > 0)[self.worded[: self.searched]]
        rarer = chinese != (chinese.mean() > 0.5)
        return rarer * np.intp(rarer.sum() >= max(25, 0.05 * len(rarer)))

    def choose(self, most: int) -> tuple[int, list[Choice]]:
        """Return the number of topics, and how it was chosen: for each language apart, the commoner first."""
        if self.features.vectors is not None:
            choice = choose_count(self.trial, self.searched, most)
            return choice.best.topics, [choice]
        return self.search.choose(self.languages, most)

    def mixture(self, count: int) -> Mixture:
        """Return the best mixture of the texts that are searched, carried on to all of them."""
        best, others = self.search.best(count), self.corpus.count - self.searched
        return (
            fit_mixture(self.corpus, np.pad(best.shares, [(0, others), (0, 0)]), 15, best.evidence) if others else best
        )

    def trial(self, count: int) -> Trial:
        """Rate a number of topics. Groups of vectors too are rated by how well they predict the words."""
        if self.features.vectors is None:
            return self.search.trial(count)
        corpus, rows = self.corpus.head(self.searched), self.worded[: self.searched]
        points = self.features.vectors[rows] - self.middle
        runs = [by_direction(points, corpus.weights, count, self.seed + start) for start in range(5)]
        best = min(runs, key=lambda run: run.inertia_).labels_.astype(np.intp)
        gain = 0.0
        for language in np.unique(self.languages):  # Merely to part the languages gains nothing.
            own = np.flatnonzero(self.languages == language)
            part, labels = corpus.take(own), np.unique(best[own], return_inverse=True)[1]
            gain += (likelihood_of(part, labels) - likelihood_of(part, 0 * labels)) * len(own) / len(best)
        alike = agreement([run.labels_ for run in runs])
        return Trial(count, gain, alike)


class Sorter(Protocol):
    @classmethod
    def fit(cls, branch: Branch, topics: int) -> Self: ...

    def scores(self, features: Features) -> Scores: ...

    def contents(self) -> dict[str, Any]: ...

    @classmethod
    def restore(cls, saved: Section, topics: int, terms: int, width: int) -> Self:
        """`terms` is the size of the vocabulary, and `width` the length of a vector."""


class TermSorter(NamedTuple):
    """A linear rule over TF-IDF, learnt from a mixture of multinomials."""

    weighting: Weighting
    rule: Rule

    @classmethod
    def fit(cls, branch: Branch, topics: int) -> Self:
        corpus, mixture = branch.corpus, branch.mixture(topics)
        return cls(branch.weighting, fit_rule(corpus, mixture, rounds=1 if corpus.matrix.nnz > _LARGE else 3))

    def scores(self, features: Features) -> Scores:
        return self.rule.scores(self.weighting.apply(features.counts))

    def contents(self) -> dict[str, Any]:
        return self.weighting._asdict() | self.rule._asdict()

    @classmethod
    def restore(cls, saved: Section, topics: int, terms: int, width: int) -> Self:
        columns = _columns(saved, terms)
        weighting = Weighting(columns, saved.floats("weights", columns.shape, 0, 100), saved.number("rare", 0, 100))
        coefficients = saved.floats("coefficients", (len(columns), topics), -1e6, 1e6)
        return cls(weighting, Rule(coefficients, saved.floats("priors", (topics,), 0, 1), saved.number("floor", 0, 10)))


class VectorSorter(NamedTuple):
    """The nearest direction from the mean vector. A text with no cosine of at least `floor` fits no topic."""

    middle: NDArray[np.float64]
    centres: NDArray[np.float64]
    floor: float

    @classmethod
    def fit(cls, branch: Branch, topics: int) -> Self:
        points = np.asarray(branch.features.vectors)[branch.usable] - branch.middle
        model = by_direction(points, branch.weights[branch.usable], topics, branch.seed, starts=4)
        sorter = cls(branch.middle, normalize(model.cluster_centers_), 0)
        nearest = sorter.scores(branch.features)[0][branch.usable].max(axis=1)
        return sorter._replace(floor=floor_under(nearest, _STRAY_COSINE))

    def scores(self, features: Features) -> Scores:
        vectors = np.asarray(features.vectors)
        offsets = vectors - self.middle
        cosines = offsets @ self.centres.T / np.linalg.norm(offsets, axis=1, keepdims=True).clip(1e-12)
        return cosines, vectors.any(axis=1) & (cosines.max(axis=1) >= self.floor)

    def contents(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def restore(cls, saved: Section, topics: int, terms: int, width: int) -> Self:
        middle, centres = saved.floats("middle", (width,), -2, 2), saved.floats("centres", (topics, width), -2, 2)
        return cls(middle, centres, saved.number("floor", 0, 1))


class LdaSorter(NamedTuple):
    """Latent Dirichlet allocation over whole words. A text's scores are its shares in the topics.

    It starts from the mixture's topics: from random ones it settles on worse, by its own perplexity too.
    """

    columns: NDArray[np.intp]
    components: NDArray[np.float64]

    @classmethod
    def fit(cls, branch: Branch, topics: int) -> Self:
        counts = branch.features.counts
        columns = np.flatnonzero(np.isin(counts.kinds, list(WHOLE_WORDS)) & (counts.frequencies() > 1))
        if not len(columns):
            raise InputError(
                "No two texts share a whole word, which LDA needs.", "没有两条文本含有相同的词，无法使用 LDA。"
            )
        matrix, weights = counts.matrix[branch.worded][:, columns].astype(np.float64), branch.corpus.weights
        # With no decay, an online step over all the texts is a batch step; and it can go on from given topics.
        model = LatentDirichletAllocation(
            topics, learning_decay=0, batch_size=len(weights), total_samples=weights.sum(), random_state=branch.seed
        ).partial_fit(matrix, sample_weight=weights)
        model.components_ = (branch.mixture(topics).shares.T * weights) @ matrix + model.topic_word_prior_
        for _ in range(_LDA_PASSES):
            model.partial_fit(matrix, sample_weight=weights)
        return cls(columns, np.ascontiguousarray(model.components_))

    def scores(self, features: Features) -> Scores:
        matrix, model = features.counts.matrix[:, self.columns], LatentDirichletAllocation(len(self.components))
        model.components_, model.n_features_in_ = self.components, len(self.columns)
        model.doc_topic_prior_ = model.topic_word_prior_ = 1 / len(self.components)
        return np.asarray(model.transform(matrix.astype(np.float64)), np.float64), np.diff(matrix.indptr) > 0

    def contents(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def restore(cls, saved: Section, topics: int, terms: int, width: int) -> Self:
        columns = _columns(saved, terms)
        return cls(columns, saved.floats("components", (topics, len(columns)), 1e-9, 1e15))


def _columns(saved: Section, terms: int) -> NDArray[np.intp]:
    columns = saved.integers("columns", (None,), 0, terms - 1)
    saved.require("columns", len(columns) and (np.diff(columns) > 0).all())
    return columns


SORTERS: dict[str, type[Sorter]] = {"mixture": TermSorter, "kmeans": VectorSorter, "lda": LdaSorter}
