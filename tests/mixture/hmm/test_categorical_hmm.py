import numpy as np
import pandas as pd
import pytest
from hmmlearn import hmm as peer
from naive import hmm as naive

from leiju import CategoricalHMM
from leiju.backends.sequences import Sequences


def by_hand(k=3, symbols=5, make=CategoricalHMM, stay=0.8, sharp=1.0, **settings):
    rng, model = np.random.default_rng(k), make(k, init_params="", n_features=symbols, **settings)
    model.startprob_ = rng.dirichlet(np.ones(k))
    model.transmat_ = stay * np.eye(k) + (1 - stay) * rng.dirichlet(np.ones(k) / 2, k)
    model.emissionprob_ = rng.dirichlet(np.ones(symbols) / sharp, k)
    return model


@pytest.mark.parametrize(("k", "symbols"), [(1, 2), (3, 5), (10, 40)])
@pytest.mark.parametrize("settings", [{}, {"params": "e"}, {"params": "st"}, {"emissionprob_prior": 2.5}])
def test_it_equals_hmmlearn_from_the_same_start(k, symbols, settings):
    X, lengths = by_hand(k, symbols, stay=0.5).sample(6000, 0)[0], [1, 999, 5000]
    ours, theirs = (
        by_hand(k, symbols, make, implementation="scaling", **settings).fit(X, lengths)
        for make in (CategoricalHMM, peer.CategoricalHMM)
    )
    for name in ("startprob_", "transmat_", "emissionprob_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-10)
    for name in ("score", "predict_proba", "aic", "bic"):
        np.testing.assert_allclose(getattr(ours, name)(X, lengths), getattr(theirs, name)(X, lengths), atol=1e-8)
    assert ours.decode(X, lengths)[0] == pytest.approx(theirs.decode(X, lengths)[0], rel=1e-12)


@pytest.mark.parametrize("currstate", [None, 1])
def test_one_seed_draws_what_hmmlearn_draws(currstate):
    ours, theirs = (by_hand(make=make).sample(200, 3, currstate) for make in (CategoricalHMM, peer.CategoricalHMM))
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_equally_likely_paths_are_chosen_as_hmmlearn_chooses():
    X, models = (
        np.random.default_rng(0).integers(2, size=(300, 1)),
        [by_hand(2, 2, make) for make in (CategoricalHMM, peer.CategoricalHMM)],
    )
    for model in models:
        model.startprob_, model.transmat_, model.emissionprob_ = [0.5, 0.5], *[[[0.75, 0.25], [0.25, 0.75]]] * 2
    np.testing.assert_array_equal(*(model.predict(X, [100] * 3) for model in models))


@pytest.mark.parametrize("logarithms", [False, True])
@pytest.mark.parametrize("form", [lambda x: x, np.ma.masked_invalid, lambda x: pd.Series(x).astype("Int64")])
def test_missing_steps_move_the_chain_and_count_for_no_symbol(logarithms, form, monkeypatch):
    if logarithms:
        monkeypatch.setattr(Sequences, "_widen", lambda _: None)
    model = by_hand(n_iter=1)
    symbols, seen = model.sample(700, 0)[0][:, 0], np.arange(700) % 9 > 2
    logs = np.log(model.emissionprob_.T)[symbols] * seen[:, None]
    total, posteriors, _, _ = naive.forward_backward(model.startprob_, model.transmat_, logs, [300, 400])
    counts = posteriors[seen].T @ np.eye(5)[symbols[seen]]
    assert model.fit(form(np.where(seen, symbols, np.nan)), [300, 400]).monitor_.history == pytest.approx([total])
    np.testing.assert_allclose(model.emissionprob_, counts / counts.sum(1, keepdims=True))


@pytest.mark.parametrize("method", ["score", "predict", "predict_proba"])
@pytest.mark.parametrize("symbol", [1, 7])
def test_a_symbol_that_the_model_never_saw_is_named(method, symbol):
    model = CategoricalHMM(2, random_state=0).fit([[0], [2], [2], [0]] * 20)
    with pytest.raises(ValueError, match=f"symbol {symbol}, which the model never saw"):
        getattr(model, method)([[0], [symbol]])


def test_a_sequence_that_cannot_happen_scores_minus_infinity_and_has_no_states():
    model = by_hand(2, 2)
    model.transmat_ = model.emissionprob_ = np.eye(2)
    assert model.score([[0], [1]]) == -np.inf
    assert model.predict([[0], [1]], [1, 1]).tolist() == [0, 1]
    for call in (model.predict, model.predict_proba, model.fit):
        with pytest.raises(ValueError, match="cannot happen"):
            call([[0], [1]])


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[0], [-1]], "nonnegative"),
        ([[0], [0.5]], "integers"),
        ([[0], [np.inf]], "infinity"),
        ([["a"], ["b"]], "Number them"),
        ([[0], [10**15]], "Number the symbols"),
        ([[0, 1], [1, 0]], "one column"),
        ([], "one column"),
        ([[np.nan]], "Every step"),
    ],
)
def test_what_is_no_symbol_gets_a_message(X, cause):
    with pytest.raises(ValueError, match=cause):
        CategoricalHMM(2).fit(X)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("k", "symbols", "stay"), [(2, 6, 0.95), (5, 30, 0.95), (3, 12, 0)])
def test_a_default_fit_is_as_likely_as_the_truth(k, symbols, stay, seed):
    truth = by_hand(k, symbols, stay=stay, sharp=3)
    X = truth.sample(3000, seed)[0]
    assert CategoricalHMM(k, random_state=seed).fit(X).score(X) > truth.score(X)


def test_a_symbol_that_the_sample_misses_is_still_learnt():
    X = by_hand(2).sample(90_000, 0)[0]
    X[300] = 5
    assert CategoricalHMM(2, random_state=0).fit(X).emissionprob_[:, 5].max() > 0


@pytest.mark.parametrize("X", [[[0]], [[0], [1]], [[3]] * 2000])
def test_more_states_than_the_symbols_show_still_make_a_model(X):
    model = CategoricalHMM(3, random_state=0).fit(X)
    assert model.score(X) == pytest.approx(0, abs=0.1)


def test_each_fit_counts_its_own_symbols_unless_their_number_is_given():
    few, many = [[0], [1]] * 20, [[0], [4]] * 20
    model = CategoricalHMM(2, random_state=0).fit(few)
    assert (model.n_features, model.get_params()["n_features"], model.fit(many).n_features) == (2, None, 5)
    with pytest.raises(ValueError, match="n_features is 2"):
        CategoricalHMM(2, n_features=2).fit(many)
