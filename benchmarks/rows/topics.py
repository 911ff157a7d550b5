"""Latent Dirichlet allocation."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]

_HELD_OUT = 600


def _counts(source: str, documents: int) -> tuple[Any, Any]:
    """Word counts to learn from, and others that are held out."""
    import pandas as pd
    import rjieba
    from sklearn.feature_extraction.text import CountVectorizer

    if source == "news":  # Thirds of articles.
        articles = pd.read_csv(data.FOLDER / "text" / "bbc_news.csv")["text"]
        texts = pd.Series([" ".join(part) for text in articles for part in np.array_split(text.split(), 3)])
        counter = CountVectorizer(stop_words="english", min_df=2)
    else:
        texts = pd.read_csv(data.FOLDER / "text" / "online_shopping_10_cats.csv")["review"].dropna()
        counter = CountVectorizer(analyzer=rjieba.cut, min_df=2)
    X = counter.fit_transform(texts.sample(documents + _HELD_OUT, random_state=1))
    return X[:documents], X[documents:]


def _completion(topics: Any, held_out: Any) -> float:
    """The log likelihood a word of half of each held-out document, given the topic shares fitted to its other half."""
    topics, seen = topics / topics.sum(axis=1, keepdims=True), held_out.tocoo(copy=True)
    seen.data = np.random.default_rng(0).binomial(seen.data, 0.5)
    unseen, shares = (held_out - seen).tocoo(), np.ones((held_out.shape[0], len(topics)))
    for _ in range(30):
        ratios = seen.data / (shares[seen.row] * topics.T[seen.col]).sum(axis=1)
        shares = shares * (sparse.csr_array((ratios, (seen.row, seen.col)), seen.shape) @ topics.T) + 1 / len(topics)
        shares /= shares.sum(axis=1, keepdims=True)
    return float(unseen.data @ np.log((shares[unseen.row] * topics.T[unseen.col]).sum(axis=1)) / unseen.data.sum())


def _ours(X: Any, _: Any, k: int, **settings: Any) -> Call:
    from leiju import LatentDirichletAllocation

    return lambda: LatentDirichletAllocation(k, random_state=0, **settings).fit(X).components_


def _scikit(X: Any, _: Any, k: int, **settings: Any) -> Call:
    from sklearn.decomposition import LatentDirichletAllocation

    return lambda: LatentDirichletAllocation(k, random_state=0, **settings).fit(X).components_


def _collapsed(X: Any, held_out: Any, k: int) -> Call:
    """The fewest passes that reach the held-out likelihood of ten batch passes."""
    goal = _completion(_ours(X, None, k)(), held_out)
    fits = (_ours(X, None, k, learning_method="collapsed", max_iter=passes) for passes in range(1, 100))
    return next(fit for fit in fits if _completion(fit(), held_out) >= goal)


def _tomotopy(X: Any, held_out: Any, k: int, ours: Callable[..., Call] = _ours) -> Call:
    """Gibbs sampling, for the fewest sweeps that reach our held-out likelihood."""
    import tomotopy

    warnings.filterwarnings("ignore", "The training result may differ")
    documents = [[str(word) for word in row.indices.repeat(row.data)] for row in X if row.nnz]

    def trained(sweeps: int) -> Any:
        model = tomotopy.LDAModel(k=k, alpha=1 / k, eta=1 / k, seed=0)
        for words in documents:
            model.add_doc(words)
        model.train(sweeps, workers=0)
        return model

    def topics_of(model: Any) -> Any:
        topics = np.full((k, X.shape[1]), 1 / k)
        topics[:, list(map(int, model.used_vocabs))] = [model.get_topic_word_dist(topic, False) for topic in range(k)]
        return topics

    goal, model, sweeps = _completion(ours(X, held_out, k)(), held_out), trained(10), 10
    while _completion(topics_of(model), held_out) < goal and sweeps < 500:
        model.train(2, workers=0)
        sweeps += 2
    return lambda: topics_of(trained(sweeps))


def _as_likely(ours: Any, theirs: Any, _: Any, held_out: Any, __: int) -> bool | str:
    ours, theirs = _completion(ours, held_out), _completion(theirs, held_out)
    return ours > theirs - 0.03 and f"held-out {theirs:.3f}, ours {ours:.3f}"


def _case(source: str, documents: int = 6000, k: int = 20) -> Callable[[], tuple[Any, ...]]:
    return lambda: (*_counts(source, documents), k)


_SAME = {"leiju": _ours, "scikit-learn": _scikit}
_ONLINE = {name: partial(fit, learning_method="online") for name, fit in _SAME.items()}
_GIBBS = {"leiju": _ours, "tomotopy": _tomotopy}
_COLLAPSED = {"leiju": _collapsed, "tomotopy": partial(_tomotopy, ours=_collapsed)}
_row = partial(Row, agree=_as_likely)

ROWS = [
    _row("LDA, 6k news texts, 20 topics, 10 passes", _case("news"), _SAME, 10),
    _row("LDA, 6k Chinese reviews, 20 topics, online", _case("reviews"), _ONLINE, 10),
    _row("LDA, 200 news texts, 5 topics", _case("news", 200, 5), _SAME),
    _row("LDA, 6k news texts, 20 topics, batch, at equal likelihood", _case("news"), _GIBBS, 2),
    _row("LDA, 6k news texts, 20 topics, collapsed, at equal likelihood", _case("news"), _COLLAPSED, 2),
    _row("LDA, 6k Chinese reviews, 20 topics, collapsed, at equal likelihood", _case("reviews"), _COLLAPSED, 2),
]
