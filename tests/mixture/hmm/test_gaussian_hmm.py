import os
import pickle
import signal
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hmmlearn import hmm as peer
from hmmlearn.base import ConvergenceMonitor
from naive import hmm as naive
from naive.mixture import log_densities
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score

from leiju import GaussianHMM
from leiju.backends.sequences import Sequences

every_type = pytest.mark.parametrize("kind", ["diag", "full", "tied", "spherical"])
LEFT_TO_RIGHT = np.array([[0.9, 0.1, 0], [0, 0.9, 0.1], [0, 0, 1]])


def by_hand(k=3, columns=2, kind="diag", make=GaussianHMM, apart=1.5, stay=0.8, **settings):
    rng, model = np.random.default_rng(k), make(k, kind, **{"init_params": "", "covars_prior": 0.01} | settings)
    model.startprob_ = rng.dirichlet(np.ones(k))
    model.transmat_ = stay * np.eye(k) + (1 - stay) * rng.dirichlet(np.ones(k), k)
    model.means_, variances = rng.normal(size=(k, columns)) * apart, rng.uniform(0.5, 1.5, (k, columns))
    full = variances[:, :, None] * np.eye(columns) + 0.3
    model.covars_ = {"diag": variances, "full": full, "tied": full[0], "spherical": variances[:, 0]}[kind]
    return model


def two_states(count=600):
    states = np.arange(count) // 30 % 2
    return np.random.default_rng(0).normal(size=(count, 1)) + 6 * states[:, None], states


def assert_a_step_is_the_textbooks(model, X, lengths):
    seen = ~np.isnan(X[:, 0])
    logs = log_densities(np.nan_to_num(X), model.means_, model.covars_) * seen[:, None]
    total, posteriors, starts, moves = naive.forward_backward(model.startprob_, model.transmat_, logs, lengths)
    assert model.score(X, lengths) == pytest.approx(total, rel=1e-11)
    np.testing.assert_allclose(model.predict_proba(X, lengths), posteriors, atol=1e-7)
    model.set_params(n_iter=1).fit(X, lengths)
    np.testing.assert_allclose(model.startprob_, starts / starts.sum(), atol=1e-7)
    np.testing.assert_allclose(model.transmat_, moves / moves.sum(1, keepdims=True), atol=1e-7)
    np.testing.assert_allclose(model.means_, [np.average(X[seen], 0, own[seen]) for own in posteriors.T], atol=1e-6)


@pytest.fixture(params=["scaled", "logarithms"])
def either_pass(request, monkeypatch):
    if request.param == "logarithms":
        monkeypatch.setattr(Sequences, "_widen", lambda _: None)


@pytest.mark.parametrize("lengths", [[2], [7, 1, 1, 30], [257], [5000], [3, 900, 1, 64, 65, 2000], [5] * 300])
@pytest.mark.parametrize(("k", "columns"), [(1, 1), (3, 2), (9, 5)])
@pytest.mark.parametrize("gaps", [False, True])
def test_a_step_is_the_textbooks(either_pass, lengths, k, columns, gaps):
    X = by_hand(k, columns).sample(sum(lengths), 0)[0]
    if gaps:
        X[::7] = X[100:190] = np.nan
    assert_a_step_is_the_textbooks(by_hand(k, columns, apart=1), X, lengths)


@pytest.mark.parametrize("stay", [0.97, 0.9999, 1])
def test_a_chain_that_forgets_slowly_or_never_is_not_cut_short(stay):
    X = by_hand(apart=0.1).sample(9000, 0)[0]
    model = by_hand(apart=0.05, stay=stay)
    model.covars_ = np.ones((3, 2))
    assert_a_step_is_the_textbooks(model, X, [9000])


@pytest.mark.parametrize("transitions", [np.eye(3), LEFT_TO_RIGHT], ids=["no moves", "left to right"])
def test_a_path_that_falls_far_behind_can_still_win(transitions):
    model = by_hand(columns=1)
    model.transmat_, model.means_, model.covars_ = transitions, np.array([[0.0], [10], [20]]), np.ones((3, 1))
    X = (
        np.random.default_rng(0).normal(size=(700, 1))
        + np.repeat([20, 0, 20, 0, 10, 20], [40, 400, 40, 20, 100, 100])[:, None]
    )
    assert (model.predict(X)[:400] < 2).all()
    assert model.score(X[:480]) == pytest.approx(
        naive.forward_backward(
            model.startprob_, transitions, log_densities(X[:480], model.means_, model.covars_), [480]
        )[0]
    )
    assert_a_step_is_the_textbooks(model, X, [500, 100, 100])
    assert not model.transmat_[transitions == 0].any()


@pytest.mark.parametrize("value", [50, 1e4, 1e60])
def test_an_outlier_neither_underflows_nor_swamps_the_other_steps(either_pass, value):
    X, model = two_states()[0], by_hand(2, 1, implementation="scaling")
    before, path = model.predict_proba(X), model.predict(X)
    X[40] = value
    total, posteriors = model.score_samples(X)
    assert np.isfinite(total)
    np.testing.assert_allclose(posteriors.sum(1), 1)
    np.testing.assert_allclose(posteriors[100:], before[100:], atol=1e-12)
    np.testing.assert_array_equal(model.predict(X)[100:], path[100:])
    assert np.isfinite(model.fit(X).score(X))


@every_type
@pytest.mark.parametrize("params", ["stmc", "tm", "s"])
@pytest.mark.parametrize("priors", [{}, {"startprob_prior": 2, "transmat_prior": 1 + np.eye(3), "covars_weight": 5}])
def test_it_equals_hmmlearn_from_the_same_start(kind, params, priors):
    X, lengths = by_hand(kind=kind, apart=2).sample(900, 0)[0], [1, 299, 600]
    priors = priors and priors | {"means_prior": np.array([1, -1]), "means_weight": 3.0}
    ours, theirs = (
        by_hand(3, 2, kind, make, params=params, n_iter=40, **priors).fit(X, lengths)
        for make in (GaussianHMM, peer.GaussianHMM)
    )
    for name in ("startprob_", "transmat_", "means_", "_covars_"):
        np.testing.assert_allclose(
            getattr(ours, name).T, getattr(theirs, name).T * np.ones(getattr(ours, name).T.shape), atol=1e-8
        )
    np.testing.assert_allclose(ours.monitor_.history, theirs.monitor_.history, rtol=1e-10)
    for name in ("score", "predict", "predict_proba", "aic", "bic"):
        np.testing.assert_allclose(getattr(ours, name)(X, lengths), getattr(theirs, name)(X, lengths), atol=1e-7)
    for algorithm in ("viterbi", "map"):
        (figure, states), expected = (model.decode(X, lengths, algorithm) for model in (ours, theirs))
        assert figure == pytest.approx(expected[0]) and (states == expected[1]).all()
    np.testing.assert_allclose(ours.get_stationary_distribution(), theirs.get_stationary_distribution())


@pytest.mark.parametrize("k", [11, 260])
def test_the_likeliest_path_has_the_probability_that_is_reported(k):
    model = by_hand(k, 3)
    X, truth = model.sample(300, 0)
    (figure, states), logs = model.decode(X), log_densities(X, model.means_, model.covars_)
    assert figure == pytest.approx(naive.path_log_probability(model.startprob_, model.transmat_, logs, states))
    assert figure > naive.path_log_probability(model.startprob_, model.transmat_, logs, truth)


def test_covariances_can_be_learnt_about_fixed_means():
    X, model = two_states()[0], by_hand(1, 1, params="c", covars_prior=0)
    assert model.fit(X).covars_[0, 0, 0] == pytest.approx(np.square(X - model.means_).mean())


@every_type
@pytest.mark.parametrize(("unit", "offset"), [(1e-4, 0), (1e-90, 0), (1e90, 0), (1, 1.7e9)])
def test_states_six_sigma_apart_are_the_same_in_any_unit(kind, unit, offset):
    X, states = two_states()
    X = np.c_[X, np.random.default_rng(1).normal(size=len(X))]
    plain, moved = (GaussianHMM(2, kind, random_state=0).fit(x) for x in (X, X * unit + offset))
    assert adjusted_rand_score(moved.predict(X * unit + offset), states) > 0.99
    np.testing.assert_allclose(np.sort(moved.covars_, None) / unit**2, np.sort(plain.covars_, None), atol=1e-5)


@every_type
@pytest.mark.parametrize("seed", range(3))
def test_a_state_that_is_never_left_still_has_transitions(kind, seed):
    X = np.r_[np.random.default_rng(seed).normal(size=30), 50][:, None]
    model = GaussianHMM(2, kind, random_state=seed).fit(X)
    np.testing.assert_allclose(model.transmat_.sum(1), 1)
    assert adjusted_rand_score(model.predict(X), X[:, 0] == 50) == 1


@every_type
def test_repeated_rows_and_dependent_columns_never_fail_by_default(kind):
    states = np.repeat(np.arange(3), [90, 20, 10])
    X = np.c_[10.1 * states, 1e9 * states, np.ones(120)]
    assert adjusted_rand_score(GaussianHMM(3, kind, random_state=0).fit(X).predict(X), states) == 1
    for rows in (X, np.zeros((9, 2)), two_states()[0] * [1e9, 3e9]):
        assert np.isfinite(GaussianHMM(4, kind, random_state=0).fit(rows).score(rows))


def test_a_state_that_is_never_visited_stays_as_it_was():
    X, model = two_states()[0], by_hand(columns=1)
    model.means_ = [[0], [6], [1e4]]
    assert model.fit(X).means_[2] == 1e4
    np.testing.assert_allclose(model.transmat_.sum(1), 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("difference", ["level", "level under noise", "variance", "one column of a large unit"])
def test_a_default_fit_is_as_likely_as_the_truth(difference, seed):
    truth = by_hand(4, 2, apart={"level": 5, "variance": 0}.get(difference, 1), stay=0.95)
    if difference == "variance":
        truth.covars_ = 6.0 ** np.arange(4)[:, None] * np.ones(2)
    if "unit" in difference:
        truth.means_, truth.covars_ = np.arange(4)[:, None] * [3, 0], np.ones((4, 1)) * [1, 1e8]
    X = truth.sample(3000, seed)[0]
    assert GaussianHMM(4, random_state=seed).fit(X).score(X) > truth.score(X)


def test_a_long_sequence_with_gaps_is_guessed_from_a_sample_and_fitted_on_all():
    truth = by_hand(apart=3)
    X = truth.sample(80_000, 0)[0]
    X[::5] = np.nan
    assert GaussianHMM(3, random_state=0).fit(X).score(X) > truth.score(X)


def test_only_the_parts_that_are_named_are_guessed():
    X, model = two_states()[0], GaussianHMM(3, init_params="mc", params="mc", random_state=0)
    model.startprob_, model.transmat_ = [1, 0, 0], LEFT_TO_RIGHT
    assert (model.fit(X).transmat_ == LEFT_TO_RIGHT).all() and model.startprob_.tolist() == [1, 0, 0]
    model = GaussianHMM(2, init_params="stc", n_iter=0, min_covar=5)
    model.means_ = [[1], [2]]
    assert model.fit(X).means_.tolist() == [[1], [2]]
    np.testing.assert_allclose(model.covars_, X.var() + 5)


def test_running_out_of_steps_is_not_converging(capsys):
    X = two_states()[0]
    monitor = GaussianHMM(2, n_iter=1, verbose=True).fit(X).monitor_
    assert (monitor.converged, monitor.iter, len(capsys.readouterr().err.splitlines())) == (False, 1, 1)
    assert GaussianHMM(2, n_iter=99).fit(X).monitor_.converged


def test_the_callers_own_monitor_decides_when_to_stop():
    model = by_hand(2, 1, n_iter=50)
    model.monitor_ = ConvergenceMonitor(-1, 7, False)
    assert model.fit(two_states()[0]).monitor_.iter == 7


@every_type
def test_samples_follow_the_model_and_covars_can_be_set_as_they_are_read(kind):
    model = by_hand(kind=kind)
    model.covars_ = covariances = model.covars_
    X, states = model.sample(90_000, 0, currstate=2)
    assert states[0] == 2 and covariances.shape == (3, 2, 2)
    np.testing.assert_allclose(np.bincount(states) / len(X), model.get_stationary_distribution(), atol=0.02)
    for state in range(3):
        np.testing.assert_allclose(X[states == state].mean(0), model.means_[state], atol=0.05)
        np.testing.assert_allclose(np.cov(X[states == state].T), covariances[state], atol=0.08)


@pytest.mark.parametrize(
    ("transitions", "shares"), [([[0, 1], [1, 0]], [0.5, 0.5]), (np.eye(2), [0.3, 0.7]), ([[0.5, 0.5], [0, 1]], [0, 1])]
)
def test_periodic_and_split_chains_have_long_run_shares(transitions, shares):
    model = GaussianHMM(2)
    model.startprob_, model.transmat_ = [0.3, 0.7], transitions
    np.testing.assert_allclose(model.get_stationary_distribution(), shares, atol=1e-12)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model, X: model.fit(X, [10, 10]), "sums to 20"),
        (lambda model, X: model.fit(X, [70, -10]), "not negative"),
        (lambda model, X: model.fit(X[:0]), "0 sample"),
        (lambda model, X: model.fit(X * np.nan), "Every step"),
        (lambda model, X: model.predict(X * [1, np.nan]), "some columns only"),
        (lambda model, X: model.predict(X * np.inf), "infinity"),
        (lambda model, X: model.predict(X * 1e200), "too far"),
        (lambda model, X: model.score(X * 1e200), "too far"),
        (lambda model, X: model.predict(X[:, :1]), "1 features"),
        (lambda model, X: model.decode(X, algorithm="best"), "Unknown decoder"),
        (lambda model, X: model.sample(3, currstate=3), "currstate"),
        (lambda model, X: model.set_params(params="ste").fit(X), "'e'"),
        (lambda model, X: model.set_params(transmat_prior=[1, 2]).fit(X), "transmat_prior"),
        (lambda model, X: model.set_params(covars_prior=0).fit(X * 0), "not positive definite"),
        (lambda model, X: setattr(model, "covars_", -np.ones((3, 2))), "positive"),
        (lambda model, X: setattr(model, "covars_", np.ones((2, 2))), "shape"),
        (lambda model, X: setattr(model, "transmat_", np.ones((3, 3))) or model.score(X), "sum to 1"),
        (lambda model, X: setattr(model, "startprob_", [2, -1, 0]) or model.score(X), "negative"),
        (lambda model, X: clone(model).fit(X[:2]), "too few"),
    ],
)
def test_misuse_gets_a_message(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(by_hand(), by_hand().sample(60, 0)[0])


def test_a_model_without_parameters_says_which_are_missing():
    model = GaussianHMM()
    model.startprob_, model.transmat_ = [1], [[1]]
    with pytest.raises(NotFittedError, match="means_ and covars_"):
        model.predict([[0]])


def test_a_fit_that_fails_leaves_the_model_as_it_was():
    X, model = two_states()[0], GaussianHMM(2)
    before = model.fit(X).score(X)
    with pytest.raises(ValueError, match="lengths"):
        model.fit(np.c_[X, X], [3])
    assert model.score(X) == pickle.loads(pickle.dumps(model)).score(X) == before


@pytest.mark.parametrize("form", [np.float32, np.asfortranarray, pd.DataFrame, np.ma.masked_invalid, np.ndarray.tolist])
def test_any_form_of_input_serves_and_stays_untouched(form):
    X = by_hand().sample(300, 0)[0].astype("f4").astype("f8")
    X[5] = np.nan
    X.flags.writeable, given = False, form(X)
    generator, expected = pickle.dumps(np.random.get_state()), by_hand().fit(X).means_
    np.testing.assert_array_equal(by_hand().fit(given, [0, 300]).means_, expected)
    GaussianHMM(2).fit(given).sample(3)
    np.testing.assert_array_equal(np.asarray(given), X)
    assert pickle.dumps(np.random.get_state()) == generator


def fitted_bytes(_=None):
    return GaussianHMM(3, random_state=0).fit(by_hand().sample(30_000, 0)[0]).transmat_.tobytes()


def test_one_seed_gives_the_same_bytes_on_any_threads_and_on_several_at_once(monkeypatch):
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(fitted_bytes, range(2)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert together == [fitted_bytes()] * 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_can_fit():
    expected = fitted_bytes()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        same = False
        try:
            signal.alarm(60)
            same = fitted_bytes() == expected
        finally:
            os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("level", [-9, 9])
def test_a_state_that_comes_once_in_a_long_sequence_is_found(level):
    X, states = two_states(100_000)
    X, states[50_300:50_500] = X + 12 * states[:, None], 2
    X[50_300:50_500] = level + two_states(200)[0] % 1
    assert adjusted_rand_score(GaussianHMM(3, random_state=0).fit(X).predict(X), states) > 0.9999


def test_a_column_that_drifts_does_not_hide_the_states():
    rng = np.random.default_rng(0)
    states = rng.integers(3, size=40).repeat(25)
    X = np.c_[rng.normal(8 * np.eye(3)[states, :2]), np.arange(len(states))]
    assert adjusted_rand_score(GaussianHMM(3, random_state=0).fit(X).predict(X), states) == 1


def test_a_fitted_model_can_be_fitted_again_with_other_settings():
    X = two_states()[0]
    model = GaussianHMM(3, random_state=0).fit(X, len(X)).set_params(n_components=2, covariance_type="full")
    np.testing.assert_array_equal(model.fit(X).covars_, GaussianHMM(2, "full", random_state=0).fit(X).covars_)
    with pytest.raises(ValueError, match="missing"):
        model.bic(X * np.nan)


def test_the_monitor_can_be_read_before_a_fit():
    monitor = GaussianHMM(n_iter=7).monitor_
    assert (monitor.n_iter, monitor.iter, monitor.converged) == (7, 0, False)
