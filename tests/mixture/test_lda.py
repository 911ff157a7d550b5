import pickle

import numpy as np
import pytest
from naive import lda as naive
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation as Peer
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from leiju import LatentDirichletAllocation as LDA


def corpus(documents=30, words=45, seed=0):
    """Documents of three topics, with from no distinct words to nearly all."""
    rng = np.random.default_rng(seed)
    groups, lengths = np.arange(documents) % 3, np.geomspace(1, 900, documents).astype(int) - 1
    return rng.multinomial(lengths, rng.dirichlet(np.full(words, 0.5), 3)[groups]), groups


@pytest.mark.parametrize("k", [1, 3, 4, 8, 9, 13, 20])
@pytest.mark.parametrize("batch", [None, 7])
def test_topics_mixes_and_score_follow_the_definition(k, batch):
    (X, _), priors = corpus(seed=k), (0.3, 0.02)
    settings = {"learning_method": "online", "batch_size": batch} if batch else {}
    model = LDA(k, doc_topic_prior=0.3, topic_word_prior=0.02, max_iter=2, random_state=1, **settings).fit(X)
    topics = naive.fit(X, k, priors, 2, 1, batch)
    np.testing.assert_allclose(model.components_, topics, rtol=1e-8)
    np.testing.assert_allclose(model.exp_dirichlet_component_, np.exp(naive.expected_logs(topics)), rtol=1e-7)
    mixes = [naive.infer(counts, topics, 0.3, np.ones(k))[0] for counts in X]
    np.testing.assert_allclose(model.transform(X, normalize=False), mixes, rtol=1e-7)
    assert model.score(X) == pytest.approx(naive.bound(X, topics, priors), rel=1e-9)


def test_tallying_a_few_documents_at_a_time_changes_no_byte(monkeypatch):
    X, weights = corpus()[0], np.arange(1.0, 31)
    expected = LDA(3, random_state=0).fit(X, sample_weight=weights).components_
    monkeypatch.setattr("leiju.mixture.lda.inference._SHARES_A_CALL", 1000)
    np.testing.assert_array_equal(LDA(3, random_state=0).fit(X, sample_weight=weights).components_, expected)


@pytest.mark.parametrize("decay", [0, 0.01, 1])
def test_weighted_online_steps_follow_the_definition_at_any_pace(decay):
    X, weights = corpus()[0], np.arange(1.0, 31)
    model = LDA(3, learning_method="online", batch_size=2, learning_decay=decay, max_iter=3, random_state=0)
    expected = naive.fit(X, 3, (1 / 3, 1 / 3), 3, 0, 2, decay, weights)
    np.testing.assert_allclose(model.fit(X, sample_weight=weights).components_, expected, rtol=1e-7)


@pytest.mark.parametrize("settings", [{}, {"learning_method": "online", "batch_size": 8}, {"evaluate_every": 1}])
def test_the_same_seed_gives_scikit_learns_model(settings):
    X = sparse.csr_matrix(corpus()[0])
    ours, theirs = (make(3, max_iter=15, random_state=0, **settings).fit(X) for make in (LDA, Peer))
    for _ in range(2):
        np.testing.assert_allclose(ours.components_, theirs.components_, rtol=1e-4)
        np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-4)
        assert ours.perplexity(X, True) == pytest.approx(theirs.perplexity(X, True), rel=1e-5)
        assert (ours.n_iter_, ours.n_batch_iter_) == (theirs.n_iter_, theirs.n_batch_iter_)
        assert ours.bound_ == pytest.approx(theirs.bound_, rel=1e-5)
        ours.partial_fit(X[10:]), theirs.partial_fit(X[10:])


def test_a_model_can_be_put_together_from_scikit_learns_attributes():
    X, ours = corpus()[0], LDA(3)
    theirs = Peer(3, random_state=0).fit(X)
    for name in ("components_", "exp_dirichlet_component_", "doc_topic_prior_", "topic_word_prior_"):
        setattr(ours, name, getattr(theirs, name))
    assert ours.perplexity(X) == pytest.approx(theirs.perplexity(X), rel=1e-6)


@pytest.mark.parametrize("k", [1, 3, 8, 11])
def test_collapsed_sweeps_follow_the_definition(k):
    X, weights = np.c_[corpus(12, 20)[0] / 2, np.zeros(12)], np.geomspace(0.1, 9, 12)
    model = LDA(k, doc_topic_prior=0.3, topic_word_prior=0.02, learning_method="collapsed", max_iter=1, random_state=1)
    expected = naive.fit_collapsed(X, k, (0.3, 0.02), 5, 1, weights)
    np.testing.assert_allclose(model.fit(X, sample_weight=weights).components_, expected, rtol=1e-4)


def test_collapsed_parts_find_the_topics_and_lose_no_word():
    X, groups = corpus(3000, 300)
    model = LDA(3, learning_method="collapsed", random_state=0).fit(X)
    np.testing.assert_allclose(model.components_.sum(axis=0) - 1, X.sum(axis=0), rtol=1e-6, atol=1e-6)
    assert adjusted_rand_score(model.predict(X[2000:]), groups[2000:]) == 1


@pytest.mark.parametrize("method", ["batch", "online", "collapsed"])
def test_documents_without_words_get_the_prior(method):
    model = LDA(4, learning_method=method, random_state=0).fit(np.zeros((3, 5)))
    np.testing.assert_allclose(model.transform(np.zeros((1, 5))), 0.25)


def test_copies_of_a_document_have_its_perplexity():
    X = corpus()[0]
    model = LDA(3, random_state=0).fit(X)
    assert [model.perplexity(X[[20] * n]) for n in (10, 100)] == pytest.approx([model.perplexity(X[[20]])] * 2)


def test_a_short_document_among_many_topics_is_still_placed():
    model = LDA(200, max_iter=0, random_state=0).fit(np.ones((1, 400)))
    model.components_ = np.full((200, 400), 0.005) + 50 * np.eye(200).repeat(2, axis=1)
    assert model.predict(np.eye(400)[[15, 398]] * 0.05).tolist() == [7, 199]


def test_the_score_is_true_under_tiny_priors_and_for_unseen_words():
    X = np.c_[corpus()[0], np.zeros(30)]
    model = LDA(3, doc_topic_prior=1e-3, topic_word_prior=1e-3, random_state=0).fit(X)
    before, X[-1, -1] = model.score(X), 1
    assert before - model.score(X) == pytest.approx(1000, rel=0.05)


def test_weights_count_as_repeated_or_absent_documents():
    (X, groups), weights = corpus(), np.tile([0, 1, 2, 3, 1], 6)
    weighted = LDA(3, max_iter=60, random_state=2).fit(X, sample_weight=weights)
    repeated = LDA(3, max_iter=60, random_state=2).fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(weighted.components_, repeated.components_, rtol=0.02)
    assert weighted.bound_ == pytest.approx(repeated.bound_, rel=1e-4)
    assert adjusted_rand_score(weighted.predict(X[15:]), groups[15:]) == 1


@pytest.mark.parametrize("method", ["batch", "collapsed"])
def test_the_thread_count_changes_no_bit(monkeypatch, method):
    X, results = sparse.csr_array(corpus(3000, 300)[0]), []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(LDA(17, learning_method=method, max_iter=2, random_state=0).fit(X).components_.tobytes())
    assert results[0] == results[1]


def test_unsorted_and_repeated_entries_add_up_and_stay_untouched():
    X = sparse.csr_array(([2, 1, 3, 4, 1], [2, 0, 2, 1, 0], [0, 3, 5]))
    before = pickle.dumps((X.data, X.indices, np.random.get_state()))
    LDA(2).fit(X)
    np.testing.assert_allclose(*(LDA(2, random_state=0).fit(given).components_ for given in (X, X.toarray())))
    assert pickle.dumps((X.data, X.indices, np.random.get_state())) == before


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinity"), (-1, "Negative"), (1e20, "count")])
def test_impossible_counts_get_a_message_and_leave_the_model_alone(value, cause):
    X = corpus()[0].astype(float)
    model = LDA(3, random_state=0).fit(X)
    before, X[3, 4] = model.components_.copy(), value
    for call in (model.fit, model.partial_fit, model.transform, model.perplexity):
        with pytest.raises(ValueError, match=cause):
            call(X)
    np.testing.assert_array_equal(model.components_, before)


def test_estimator_checks():
    reason = "each copy of a document draws a start of its own"
    exempt = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    check_estimator(LDA(3, max_iter=3), expected_failed_checks=exempt)
