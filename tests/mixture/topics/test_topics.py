import numpy as np
import pytest
from naive.topics import one_pass
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import normalize

from leiju.mixture.topics.corpus import Corpus
from leiju.mixture.topics.count import Choice, Trial, choose_count
from leiju.mixture.topics.multinomial import fit_mixture
from leiju.mixture.topics.ridge import cross_predict, fit_ridge
from leiju.mixture.topics.search import Search, agreement


def planted(sizes, own=0.6, seed=0):
    """Documents that draw a share of their 20 terms from their topic's 40, and the rest from 200 common ones."""
    generator = np.random.default_rng(seed)
    topics = generator.permutation(np.repeat(np.arange(len(sizes)), sizes))
    shape = len(topics), 20
    specific = 200 + 40 * topics[:, None] + generator.integers(40, size=shape)
    terms = np.where(generator.random(shape) < own, specific, generator.integers(200, size=shape))
    X = normalize([np.bincount(row, minlength=200 + 40 * len(sizes)) for row in terms]).astype(np.float32)
    return Corpus(sparse.csr_array(X), generator.integers(1, 3, len(X)).astype(float)), topics


@pytest.mark.parametrize("count", [1, 3, 8, 19])
def test_a_pass_is_the_textbook_one(count):
    corpus, _ = planted([20, 15, 10])
    start = np.random.default_rng(1).dirichlet(np.full(count, 0.3), corpus.count).astype(np.float32)
    start[-5:] = 0
    shares, likelihood = one_pass(corpus.matrix.toarray().astype(float), corpus.weights, start, 7)
    found = fit_mixture(corpus, start, 1, 7.0)
    np.testing.assert_allclose(found.shares, shares, atol=1e-4)
    assert found.likelihood == pytest.approx(likelihood, rel=1e-5)


@pytest.mark.parametrize("count", [2, 11])
def test_the_regression_is_scikit_learns(count):
    corpus, _ = planted([30, 30])
    targets = np.random.default_rng(0).normal(size=(60, count)).astype(np.float32)
    peer = Ridge(0.5, fit_intercept=False).fit(corpus.matrix.toarray(), targets, sample_weight=corpus.weights)
    np.testing.assert_allclose(fit_ridge(corpus, targets, 0.5, 100), peer.coef_.T, atol=1e-4)


def test_a_cross_prediction_ignores_the_rows_own_target():
    corpus, _ = planted([30, 30])
    targets = np.random.default_rng(0).normal(size=(60, 2)).astype(np.float32)
    changed = targets.copy()
    changed[7] += 100
    before, after = (cross_predict(corpus, one, 0.5, 5) for one in (targets, changed))
    assert (before[7] == after[7]).all() and (before[8] != after[8]).all()


def test_agreement_is_the_mean_nmi():
    a, b, c = np.random.default_rng(0).integers(4, size=(3, 50))
    pairs = [normalized_mutual_info_score(*pair) for pair in ((a, b), (a, c), (b, c))]
    assert agreement([a, b, c]) == pytest.approx(np.mean(pairs))


@pytest.mark.parametrize("sizes", [[100, 100], [90, 80, 70, 60, 50], [50] * 9])
def test_planted_topics_are_counted_and_found(sizes):
    corpus, topics = planted(sizes)
    search = Search(corpus, 0)
    count, (choice,) = search.choose(0 * topics, 14)
    assert count == len(sizes) and choice.best.verdict == "clear"
    assert adjusted_rand_score(topics, search.best(count).labels) > 0.98


def test_two_small_unrelated_subjects_are_not_left_in_one_topic():
    corpus, topics = planted([300, 300, 300, 70, 60])
    search = Search(corpus, 0)
    count, (choice,) = search.choose(0 * topics, 4)
    assert (choice.best.topics, count) == (4, 5)
    assert adjusted_rand_score(topics, search.best(count).labels) > 0.98


def test_noise_has_no_topics():
    corpus, _ = planted([400], own=0)
    assert Search(corpus, 0).trial(4).verdict == "none"


def test_the_count_stops_at_the_bend_though_the_gain_rises_on():
    def attempt(count):
        return Trial(count, np.log(min(count, 6)) + 0.3 * np.log(max(count / 6, 1)), 0.8)

    assert choose_count(attempt, 10_000, 20).best.topics == 6


@pytest.mark.parametrize(
    ("scores", "count"), [([1.2, 1.1, 1.18, 1.0, 1.17], 4), ([1.2, 1.18, 1, 1, 1], 2), ([1, 1.1, 1.1, 1.1, 1.2], 6)]
)
def test_of_counts_that_score_alike_the_middle_one_is_taken(scores, count):
    assert Choice([Trial(k, 1, 1) for k in range(2, 7)], scores).best.topics == count
