"""The topic model's estimator."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, check_non_negative

from leiju.inputs import QuickChecksMixin, all_or_nothing, as_matrix, as_random, as_weights, check_finite
from leiju.kernels.topics import Rule
from leiju.mixture.lda.collapsed import CollapsedTopics
from leiju.mixture.lda.inference import Batch, Floats, Topics, batch_of, divergences, document_bound, infer

_LEAST_PRIOR = 1e-30  # What a prior of zero stands for: a Dirichlet parameter must be positive.
_MOST_COUNT = 1e15
_SWEEPS_A_PASS = 5


class LatentDirichletAllocation(QuickChecksMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Topics in a matrix of word counts, by variational Bayes (Blei, Ng and Jordan 2003; Hoffman et al. 2010).

    A drop-in for scikit-learn's: the same seed gives the same topics.

    Parameters
    ----------
    n_components : int, default=10
        The number of topics.
    doc_topic_prior, topic_word_prior : float, default=1 / n_components
        Lower values give each document fewer topics, and each topic fewer words.
    learning_method : {"batch", "online", "collapsed"}, default="batch"
        Whether `fit` moves the topics after all documents, or after every `batch_size` of them. "collapsed" (Asuncion
        et al. 2009) finds better topics in the same time, with 4 bytes for each topic and count that is not zero.
    learning_decay, learning_offset : float, default=0.7 and 10.0
        Online step t moves the topics by `(learning_offset + t) ** -learning_decay` of the way.
    max_iter : int, default=10
        Passes over the documents. A collapsed pass is five sweeps, which cost about as much as one batch pass.
    batch_size : int, default=128
    evaluate_every : int, default=-1
        If positive, measure the perplexity after so many passes, and stop once it changes by less than `perp_tol`.
    total_samples : float, default=1e6
        For `partial_fit`, the number of documents in the whole corpus.
    perp_tol : float, default=0.1
    mean_change_tol, max_doc_update_iter : float and int, default=1e-3 and 100
        A document's updates stop when its parameters change by less than this on average, or after so many.
    n_jobs : int, optional
        It cannot change the answer, and all allowed threads are used.
    verbose : int, default=0
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        How often each topic is taken to have given each word, plus the prior.
    exp_dirichlet_component_ : array of the same shape
        exp E[log beta].
    bound_ : float
        The perplexity of the training documents.
    n_iter_, n_batch_iter_ : int
        The passes made, and one more than the number of updates of the topics.
    doc_topic_prior_, topic_word_prior_, random_state_

    Examples
    --------
    >>> counts = [[9, 8, 0, 0], [7, 9, 0, 1], [0, 0, 8, 9], [1, 0, 9, 7]]
    >>> LatentDirichletAllocation(2, random_state=0).fit(counts).predict(counts)
    array([0, 0, 1, 1])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **{name: [Interval(Integral, 1, None, closed="left")] for name in ("n_components", "batch_size")},
        **{name: [Interval(Integral, 0, None, closed="left")] for name in ("max_iter", "max_doc_update_iter")},
        **{name: [Interval(Real, 0, None, closed="left"), None] for name in ("doc_topic_prior", "topic_word_prior")},
        **{name: [Interval(Real, 0, None, closed="left")] for name in ("perp_tol", "mean_change_tol")},
        "learning_method": [StrOptions({"batch", "online", "collapsed"})],
        "learning_decay": [Interval(Real, 0, 1, closed="both")],
        "learning_offset": [Interval(Real, 1, None, closed="left")],
        "evaluate_every": [Integral],
        "total_samples": [Interval(Real, 0, None, closed="neither")],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: float | None = None,
        topic_word_prior: float | None = None,
        learning_method: str = "batch",
        learning_decay: float = 0.7,
        learning_offset: float = 10.0,
        max_iter: int = 10,
        batch_size: int = 128,
        evaluate_every: int = -1,
        total_samples: float = 1e6,
        perp_tol: float = 0.1,
        mean_change_tol: float = 1e-3,
        max_doc_update_iter: int = 100,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.learning_method = learning_method
        self.learning_decay = learning_decay
        self.learning_offset = learning_offset
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.evaluate_every = evaluate_every
        self.total_samples = total_samples
        self.perp_tol = perp_tol
        self.mean_change_tol = mean_change_tol
        self.max_doc_update_iter = max_doc_update_iter
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn topics from counts, a document a row. A weight counts as so many copies; `y` is ignored."""
        self._validate_params()
        X, weights = self._counts(X, sample_weight, reset=True)
        whole, perplexity = batch_of(X, weights), np.inf
        self._start()
        topics, make_pass = self._learner(X, whole)
        self._corpus_words = whole.word_count()
        while self.n_iter_ < self.max_iter:
            make_pass()
            measured, before = self.evaluate_every > 0 and (self.n_iter_ + 1) % self.evaluate_every == 0, perplexity
            if measured:
                perplexity = self._perplexity(whole, topics.parameters())
            if self.verbose:
                remark = f", perplexity: {perplexity:.4f}" if measured else ""
                print(f"iteration: {self.n_iter_ + 1} of max_iter: {self.max_iter}{remark}")
            if measured and abs(before - perplexity) < self.perp_tol:
                break
            self.n_iter_ += 1
        self.components_ = topics.parameters().astype(X.dtype, copy=False)
        self.bound_ = self._perplexity(whole, self._parameters())
        return self

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Make one online pass over some documents of a corpus of `total_samples`."""
        self._validate_params()
        first = not hasattr(self, "components_")
        X, weights = self._counts(X, sample_weight, reset=first)
        if first:
            self._start()
        topics = Topics(self._near_ones((self.n_components, X.shape[1])) if first else self.components_)
        batches = self._batches(X, weights)
        self._learn(topics, batches, self.total_samples)
        self._corpus_words = sum(batch.word_count() for batch in batches) * self.total_samples / weights.sum()
        self.components_ = topics.parameters().astype((X if first else self.components_).dtype, copy=False)
        return self

    def transform(self, X: Any, *, normalize: bool = True) -> NDArray[np.floating]:
        """Each document's share of each topic; or, if not normalised, its expected words of each plus the prior."""
        batch = batch_of(*self._counts(X))
        affinities = Topics(self.components_, batch.words).affinities(batch.words)
        mixes = infer(batch, affinities, self._rule()).mixes
        return (mixes / mixes.sum(axis=1, keepdims=True) if normalize else mixes).astype(self.components_.dtype)

    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, normalize: bool = True
    ) -> NDArray[np.floating]:
        """`fit`, then `transform`."""
        return self.fit(X, y, sample_weight).transform(X, normalize=normalize)

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Each document's largest topic."""
        return np.asarray(self.transform(X)).argmax(axis=1)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """A lower bound on the log likelihood. X bears the topics' own cost in proportion to its number of words."""
        return self._bound(batch_of(*self._counts(X, sample_weight)), self._parameters())

    def perplexity(self, X: Any, sub_sampling: bool = False) -> float:
        """exp(-score / words). With `sub_sampling`, X is taken as a sample of `total_samples` documents."""
        batch = batch_of(*self._counts(X))
        share = len(batch.weights) / self.total_samples if sub_sampling else None
        return self._perplexity(batch, self._parameters(), share)

    @property
    def exp_dirichlet_component_(self) -> NDArray[np.floating]:
        k, words = self.components_.shape
        return Topics(self.components_).affinities(np.arange(words)).T[:k].astype(self.components_.dtype, order="C")

    @exp_dirichlet_component_.setter
    def exp_dirichlet_component_(self, _: Any) -> None:
        """Programs that put a model together by hand set this beside `components_`, from which it follows."""

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _counts(self, X: Any, sample_weight: Any = None, *, reset: bool = False) -> tuple[Any, Floats]:
        if not reset:
            check_is_fitted(self, "components_")
        if sparse.issparse(X) and X.format == "csr" and X.dtype.kind in "iub":  # SciPy's `astype` would sort them.
            X = sparse.csr_array((X.data.astype(np.float64), X.indices, X.indptr), X.shape)
        X = as_matrix(X, self, reset=reset, accept_sparse="raw")
        if not reset and self.components_.shape[1:] != X.shape[1:]:
            raise ValueError(f"X has {X.shape[1]} features, but components_ is {self.components_.shape}.")
        X = X if sparse.issparse(X) else sparse.csr_array(X)
        if X.nnz and not 0 <= X.data.min() <= X.data.max() <= _MOST_COUNT:
            check_finite(X)
            check_non_negative(X, type(self).__name__)
            raise ValueError(f"X holds a count above {_MOST_COUNT:g}. It should hold how often each word occurs.")
        weights = as_weights(sample_weight, X.shape[0])
        if weights is None:
            return X, np.ones(X.shape[0])
        return (X, weights.copy()) if weights.all() else (X[weights > 0], weights[weights > 0])

    def _batches(self, X: Any, weights: Floats) -> list[Batch]:
        return [batch_of(X, weights, first, self.batch_size) for first in range(0, len(weights), self.batch_size)]

    def _start(self) -> None:
        self.random_state_, self.n_iter_, self.n_batch_iter_ = as_random(self.random_state), 0, 1
        self.doc_topic_prior_, self.topic_word_prior_ = (
            1 / self.n_components if prior is None else prior for prior in (self.doc_topic_prior, self.topic_word_prior)
        )

    def _learner(self, X: Any, whole: Batch) -> tuple[Topics | CollapsedTopics, Callable[[], None]]:
        """Topics to start from, and the call that takes them through one pass."""
        shape = self.n_components, X.shape[1]
        if self.learning_method == "collapsed":
            collapsed = CollapsedTopics(whole, shape, self._priors(), self.random_state_)
            return collapsed, lambda: collapsed.sweep(_SWEEPS_A_PASS)
        topics, online = Topics(self._near_ones(shape)), self.learning_method == "online"
        batches = self._batches(X, whole.weights) if online else [whole]
        return topics, lambda: self._learn(topics, batches, whole.weights.sum() if online else None)

    def _priors(self) -> tuple[float, float]:
        return max(float(self.doc_topic_prior_), _LEAST_PRIOR), max(float(self.topic_word_prior_), _LEAST_PRIOR)

    def _near_ones(self, shape: tuple[int, int]) -> Floats:
        return self.random_state_.gamma(100.0, 0.01, shape)

    def _rule(self, topics: int = 0) -> Rule:
        prior, tolerance = max(float(self.doc_topic_prior_), _LEAST_PRIOR), float(self.mean_change_tol)
        return Rule(topics or len(self.components_), prior, tolerance, int(self.max_doc_update_iter))

    def _learn(self, topics: Topics, batches: list[Batch], corpus: float | None) -> None:
        """A step for each batch: online ones if the size of the corpus is given."""
        rule, prior = self._rule(topics.count), self._priors()[1]
        for batch in batches:
            pace = float((self.learning_offset + self.n_batch_iter_) ** -self.learning_decay) if corpus else 1.0
            copies = corpus / batch.weights.sum() if corpus else 1.0
            topics.learn(batch, self._near_ones, rule, prior, pace, copies)
            self.n_batch_iter_ += 1

    def _parameters(self) -> Floats:
        return np.ascontiguousarray(self.components_, np.float64)

    def _bound(self, batch: Batch, parameters: Floats, share: float | None = None) -> float:
        if share is None:
            corpus = vars(self).get("_corpus_words") or parameters.sum() - parameters.size * self.topic_word_prior_
            share = batch.word_count() / corpus if corpus > 0 else 0.0
        cost = divergences(parameters, self._priors()[1]).sum()
        return document_bound(batch, parameters, self._rule(len(parameters))) - share * float(cost)

    def _perplexity(self, batch: Batch, parameters: Floats, share: float | None = None) -> float:
        words = batch.word_count()
        with np.errstate(over="ignore"):
            return float(np.exp(-self._bound(batch, parameters, share) / words)) if words else np.nan
