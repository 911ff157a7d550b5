import numpy as np
import pytest
from naive import mixture as naive
from sklearn import mixture as peer
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import GaussianMixture
from leiju.backends.gaussians import Moments, gaussians
from leiju.backends.mixture import DenseMixtureRows

pytestmark = pytest.mark.filterwarnings("ignore:.* did not converge")
every_type = pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
FITTED = "weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_", "lower_bounds_", "n_iter_"


def groups(rows=600, columns=3, k=3, apart=2.0, seed=0):
    rng = np.random.default_rng(seed)
    labels, centres = rng.integers(k, size=rows), rng.normal(size=(k, columns)) * apart
    X = rng.normal(size=(rows, columns)) * rng.uniform(0.5, 1.5, (k, columns))[labels]
    return centres[labels] + X + 0.5 * X[:, :1], labels, centres


def started(means, kind="full", make=GaussianMixture, variance=1.0, **settings):
    k, columns = means.shape
    ones = {"full": np.tile(np.eye(columns), (k, 1, 1)), "tied": np.eye(columns), "diag": np.ones((k, columns))}
    start = {"weights_init": np.full(k, 1 / k), "precisions_init": ones.get(kind, np.ones(k)) / variance}
    return make(k, covariance_type=kind, means_init=means, **start, **settings)


def whole_covariances(model):
    (k, columns), given = model.means_.shape, model.covariances_
    if model.covariance_type in ("full", "tied"):
        return np.broadcast_to(given, (k, columns, columns))
    return given.reshape(k, -1, 1) * np.eye(columns)


@every_type
@pytest.mark.parametrize(("rows", "columns", "k"), [(31, 1, 2), (257, 2, 1), (900, 4, 9), (2100, 7, 3), (1500, 22, 5)])
def test_weighted_steps_are_the_textbooks(kind, rows, columns, k):
    X, _, means = groups(rows, columns, k)
    weights = np.random.default_rng(1).uniform(-1, 3, rows).clip(0)
    model = started(means, kind, reg_covar=0.01, max_iter=3, tol=0).fit(X, sample_weight=weights)
    state = np.full(k, 1 / k), means, np.tile(np.eye(columns), (k, 1, 1))
    for found in model.lower_bounds_:
        bound, *state = naive.step(X, weights, *state, kind, 0.01)
        assert found == pytest.approx(bound, rel=1e-11)
    for ours, expected in zip((model.weights_, model.means_, whole_covariances(model)), state, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-9, atol=1e-11)


@every_type
@pytest.mark.parametrize("start", ["given", "random", "random_from_data", "means"])
def test_it_equals_scikit_learn_from_the_same_start(kind, start):
    (X, _, means), new = groups(columns=5), groups(77, 5, seed=1)[0]
    settings = {"reg_covar": 1e-6, "random_state": 0, "n_init": 2, "tol": 1e-5, "max_iter": 30}
    if start == "random_from_data" and kind == "tied":
        pytest.skip("scikit-learn starts from the rows' uncentred squares")
    if start != "given":
        settings |= {"init_params": "random", "means_init": means} if start == "means" else {"init_params": start}
    ours, theirs = (
        (started(means, kind, make, **settings) if start == "given" else make(3, covariance_type=kind, **settings))
        for make in (GaussianMixture, peer.GaussianMixture)
    )
    np.testing.assert_array_equal(ours.fit_predict(X), theirs.fit_predict(X))
    if start == "random_from_data":  # Its first weights do not sum to 1.
        theirs.lower_bounds_[0] = ours.lower_bounds_[0]
    for name in FITTED:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7, atol=1e-10, err_msg=name)
    for name in ("predict", "predict_proba", "score_samples", "score", "bic", "aic"):
        np.testing.assert_allclose(getattr(ours, name)(new), getattr(theirs, name)(new), rtol=1e-6, atol=1e-200)


@every_type
@pytest.mark.parametrize(("unit", "offset"), [(1e-4, 0), (1e-90, 0), (1e90, 0), (1, 1.7e9)])
def test_components_six_sigma_apart_are_the_same_in_any_unit(kind, unit, offset):
    labels = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 2)) + labels[:, None] * [6, 0]
    plain, moved = (GaussianMixture(2, covariance_type=kind, random_state=0).fit(x) for x in (X, X * unit + offset))
    assert adjusted_rand_score(moved.labels_, labels) > 0.98
    np.testing.assert_array_equal(moved.labels_, plain.labels_)
    np.testing.assert_allclose(moved.covariances_ / unit**2, plain.covariances_, atol=1e-6 if offset else 1e-12)


@every_type
@pytest.mark.parametrize("far", [1, 300])
def test_far_rows_neither_blur_nor_unsettle_the_near_components(kind, far):
    near = np.random.default_rng(0).normal(size=(600, 2)) + np.arange(600)[:, None] % 2 * [8, 0]
    X = np.r_[near[:far] + 1e9, near]
    model = started(np.array([[1e9, 1e9], [0, 0], [8, 0]]), kind).fit(X)
    assert adjusted_rand_score(model.labels_[far:], np.arange(600) % 2) == 1
    covariance = whole_covariances(model)[1]
    assert covariance[1, 1] == pytest.approx(1, abs=0.2)
    assert abs(covariance[0, 1]) < 0.2


@every_type
def test_a_start_far_from_the_rows_costs_no_digits(kind):
    X = groups(k=1)[0] + 1e9
    model = started(np.zeros((1, 3)), kind, max_iter=1, reg_covar=0).fit(X)
    expected = naive.constrained(np.cov((X - 1e9).T, bias=True)[None], [1], kind)
    np.testing.assert_allclose(whole_covariances(model), expected, rtol=1e-9)


@every_type
def test_a_component_that_starts_with_no_rows_gets_some(kind):
    X, labels, means = groups(apart=12)
    model = started(np.r_[means[:2], [[1e4, 0, 0]]], kind, tol=1e-6).fit(X)
    assert adjusted_rand_score(model.labels_, labels) == 1


@every_type
@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random_from_data"])
def test_repeated_constant_and_dependent_columns_never_fail_by_default(kind, start):
    X = groups()[0] * 1e7
    for rows in (np.c_[X, X[:, 0] + X[:, 1], np.full(len(X), 0.1)], X[:2].repeat(9, 0), np.zeros((5, 2))):
        model = GaussianMixture(3, covariance_type=kind, init_params=start, random_state=0).fit(rows)
        assert np.isfinite(model.score(rows)) and model.weights_.sum() == pytest.approx(1)
        assert len(set(model.labels_)) == min(3, len(np.unique(rows, axis=0)))


def test_a_singular_covariance_without_a_floor_gets_a_message():
    with pytest.raises(ValueError, match="ill-defined empirical covariance"):
        GaussianMixture(2, reg_covar=0).fit([[0, 0], [0, 0], [1, 1], [1, 1]])


@every_type
def test_weights_count_as_repeated_rows_in_the_floor_and_the_criteria_too(kind):
    X, _, means = groups()
    weights = np.random.default_rng(0).integers(4, size=len(X))
    copies = X.repeat(weights, 0)
    weighted, repeated = started(means, kind).fit(X, None, weights), started(means, kind).fit(copies)
    for name in (*FITTED, "reg_covar_"):
        np.testing.assert_allclose(getattr(weighted, name), getattr(repeated, name), rtol=1e-9, err_msg=name)
    assert weighted.bic(X, weights) == pytest.approx(repeated.bic(copies))
    assert weighted.aic(X, weights) == pytest.approx(repeated.aic(copies))
    assert weighted.score(X, None, weights) == pytest.approx(repeated.score(copies))


def test_light_rows_beside_a_very_heavy_one_keep_their_component():
    X = np.r_[[[0, 0, 0]], groups(50, k=1)[0] + 20]
    model = GaussianMixture(2, random_state=0).fit(X, sample_weight=[1e15] + [1] * 50)
    np.testing.assert_allclose(model.means_[model.labels_[1]], X[1:].mean(0))


@every_type
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_warm_starts_go_on_where_the_last_fit_stopped(kind, dtype):
    X, settings = groups()[0].astype(dtype), {"covariance_type": kind, "random_state": 0, "tol": 0}
    warm = GaussianMixture(3, warm_start=True, max_iter=2, **settings).fit(X).fit(X)
    np.testing.assert_allclose(warm.means_, GaussianMixture(3, max_iter=4, **settings).fit(X).means_, rtol=1e-12)
    with pytest.raises(ValueError, match="n_components"):
        warm.set_params(n_components=2).fit(X)


def test_float32_rows_are_fitted_in_float64_and_shown_in_float32():
    X = (groups()[0] + 1e5).astype("f4")
    narrow, wide = (GaussianMixture(3, random_state=0).fit(rows) for rows in (X, X.astype("f8")))
    assert narrow.means_.dtype == narrow.predict_proba(X).dtype == narrow.score_samples(X).dtype == np.float32
    np.testing.assert_array_equal(narrow.covariances_, wide.covariances_.astype("f4"))
    assert narrow.score(X) == wide.score(X)
    narrow.means_ += 1
    assert narrow.score(X) < wide.score(X) - 0.1


@every_type
@pytest.mark.parametrize("name", ["covariances_", "precisions_cholesky_"])
def test_attributes_set_by_hand_make_a_model(kind, name):
    X = groups()[0]
    fitted, model = GaussianMixture(3, covariance_type=kind).fit(X), GaussianMixture(3, covariance_type=kind)
    with pytest.raises(NotFittedError):
        model.predict(X)
    for part in ("weights_", "means_", name):
        setattr(model, part, getattr(fitted, part).tolist())
    np.testing.assert_allclose(model.predict_proba(X), fitted.predict_proba(X), atol=1e-12)


def test_a_lower_factor_of_the_precision_serves_as_well():
    model = GaussianMixture(3).fit(X := groups()[0])
    before, model.precisions_cholesky_ = model.score(X), np.linalg.cholesky(model.precisions_)
    assert model.score(X) == pytest.approx(before, rel=1e-12)


@every_type
def test_samples_follow_the_model(kind):
    model = GaussianMixture(3, covariance_type=kind, random_state=0).fit(groups()[0])
    X, labels = model.sample(60_000)
    np.testing.assert_allclose(np.bincount(labels) / len(X), model.weights_, atol=0.01)
    for c, covariance in enumerate(whole_covariances(model)):
        np.testing.assert_allclose(X[labels == c].mean(0), model.means_[c], atol=0.06)
        np.testing.assert_allclose(np.cov(X[labels == c].T), covariance, atol=0.15)


def test_running_out_of_steps_is_reported(capsys):
    with pytest.warns(ConvergenceWarning):
        model = GaussianMixture(3, max_iter=2, tol=0, verbose=2, verbose_interval=2).fit(groups()[0])
    assert (model.converged_, model.n_iter_, len(model.lower_bounds_)) == (False, 2, 2)
    assert [line.split("\t")[0][:31] for line in capsys.readouterr().out.splitlines()] == [
        "Initialization 0",
        "  Iteration 2",
        "Initialization did not converge",
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"weights_init": [0.5, 0.6]}, "normalized"),
        ({"weights_init": [-0.5, 1.5]}, "range"),
        ({"means_init": [[0, 0, 0]]}, "shape"),
        ({"means_init": np.full((2, 3), np.nan)}, "NaN"),
        ({"precisions_init": np.ones((2, 3, 3))}, "positive-definite"),
        ({"precisions_init": np.tile(np.tri(3) + np.eye(3), (2, 1, 1))}, "symmetric"),
        ({"precisions_init": [1, 0], "covariance_type": "spherical"}, "positive"),
        ({"reg_covar": -1}, "reg_covar"),
    ],
)
def test_impossible_settings_get_a_message(settings, cause):
    with pytest.raises(ValueError, match=cause):
        GaussianMixture(2, **settings).fit(groups()[0])


@pytest.mark.parametrize(("unit", "cause"), [(1e200, "too large"), (1e-200, "too close")])
def test_values_that_cannot_be_squared_get_a_message(unit, cause):
    with pytest.raises(ValueError, match=cause):
        GaussianMixture(2).fit(groups()[0] * unit)


@pytest.mark.parametrize("kind", ["full", "tied", "diag"])
def test_one_seed_gives_the_same_bytes_on_any_threads(kind, monkeypatch):
    X, model = groups(20_000, 9, 4)[0], GaussianMixture(4, covariance_type=kind, random_state=0)
    first = model.fit(X).covariances_.tobytes()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert model.fit(X).covariances_.tobytes() == first


@pytest.mark.parametrize("crossed", [True, False])
def test_the_sums_of_blocks_add_up(crossed):
    X, _, means = groups(columns=6)
    model = gaussians(np.full(3, 1 / 3), means, np.ones((3, 6, 1)))
    whole, *blocks = (DenseMixtureRows(x, None, 3).expect(model, means, crossed) for x in (X, X[:99], X[99:]))
    assert whole.log_likelihood == pytest.approx(sum(block.log_likelihood for block in blocks))
    for name in Moments._fields:
        total = sum(getattr(block.moments, name) for block in blocks)
        np.testing.assert_allclose(getattr(whole.moments, name), total, atol=1e-10)


@parametrize_with_checks([GaussianMixture(), GaussianMixture(covariance_type="diag")])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", ["full", "tied", "diag"])
@pytest.mark.parametrize("unit", [30, 1e9])
def test_the_unit_of_one_column_does_not_hide_the_others(kind, unit):
    labels = np.arange(900) % 3
    X = np.random.default_rng(0).normal(8 * np.array([[0, 0], [1, 0], [0, 1]])[labels]) * [unit, 1]
    assert adjusted_rand_score(GaussianMixture(3, covariance_type=kind, random_state=0).fit_predict(X), labels) == 1
