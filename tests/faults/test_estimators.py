"""The kinds of fault that users of clustering libraries report, held against every estimator."""

import warnings

import numpy as np
import pytest
from faults.subjects import CENTRES, ESTIMATORS, assert_same_partition, blobs, figures_of, labels_of, peak_memory
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

import leiju


def test_every_public_estimator_is_a_subject():
    public = [getattr(leiju, name) for name in leiju.__all__ if name[0].isupper()]
    subjects = [make() for make in ESTIMATORS.values()]
    assert all(issubclass(kind, BaseEstimator) for kind in public)
    assert [kind for kind in public if not any(isinstance(subject, kind) for subject in subjects)] == []


@pytest.mark.parametrize(
    ("unit", "offset", "dtype"),
    [
        (1, 1.7e9, "f8"),
        (1, 1e5, "f4"),
        (1e-4, 0, "f8"),
        (1e-30, 0, "f4"),
        (1e30, 0, "f4"),
        (1e100, 0, "f8"),
    ],
)
def test_offset_and_scale_change_nothing(make, unit, offset, dtype):
    X, groups = blobs()
    X, model = (X * unit + offset).astype(dtype), make(unit)
    labels = labels_of(model, X, groups)
    assert_same_partition(labels, groups)
    np.testing.assert_array_equal(model.predict(X), labels)


def test_predict_agrees_with_fit_where_groups_overlap(make):
    X, groups = blobs()
    X[:, :3] += np.random.default_rng(1).gamma(2, 4, (len(X), 3)) * (np.arange(len(X)) % 3 == 0)[:, None]
    model = make()
    labels = labels_of(model, X, groups)
    np.testing.assert_array_equal(model.predict(X), labels)


def test_long_sums_of_float32_rows_are_made_in_float64(make):
    X, groups = blobs(700)
    narrow = X.astype(np.float32)
    first, second = make(), make()
    np.testing.assert_array_equal(labels_of(first, narrow, groups), labels_of(second, narrow.astype(float), groups))
    for figure, exact in zip(figures_of(first), figures_of(second), strict=True):
        np.testing.assert_allclose(figure, exact, rtol=1e-9, atol=1e-12)


def test_row_order_does_not_decide_ties(make):
    rng = np.random.default_rng(0)
    X, order = 2.0 * rng.integers(12, size=(120, 2)), rng.permutation(120)
    assert_same_partition(labels_of(make(), X, None)[order], labels_of(make(), X[order], None))


def test_row_order_does_not_change_clear_groups(make):
    X, groups = blobs()
    order = np.argsort(X[:, 1])
    assert_same_partition(labels_of(make(), X[order], groups[order]), groups[order])


def test_three_distinct_rows_give_three_clusters(make):
    groups = np.repeat(np.arange(3), [90, 20, 10])
    model = make()
    assert_same_partition(labels_of(model, CENTRES[groups] * [1.01, 1.01, 1.01, 1], groups), groups)
    assert all(np.isfinite(figure).all() for figure in figures_of(model))


def test_memory_is_linear(make):
    X, groups = blobs(2000)
    labels_of(model := make(), X, groups)  # Compiling takes memory too.
    with peak_memory() as peak:
        model.fit(X, groups).predict(X)
    assert peak[0] < len(X) ** 2  # Half of a triangle of float32.


@pytest.mark.having("max_iter")
def test_reported_figures_are_those_of_the_result_even_if_the_fit_is_cut_short(make):
    X, model = np.random.default_rng(0).integers(9, size=(300, 4)).astype(float), make().set_params(max_iter=1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = labels_of(model, X, None)
    np.testing.assert_array_equal(model.predict(X), labels)
    assert not getattr(model, "converged_", False)
    if hasattr(model, "inertia_"):
        offsets = (X - model.cluster_centers_[labels])[labels >= 0]
        costs = (offsets**2).sum(1) ** (0.5 if isinstance(model, leiju.KMedoids) else 1)
        if isinstance(model, leiju.KModes):
            costs = offsets != 0
        elif isinstance(model, leiju.KPrototypes):
            costs = (offsets[:, :-1] ** 2).sum(1) + model.gamma_ * (offsets[:, -1] != 0)
        assert model.inertia_ == pytest.approx(costs.sum())


def test_a_parameter_out_of_range_gets_a_message_that_names_it(make):
    X, groups = blobs()
    any_sign = {"n_jobs", "evaluate_every", "means_prior"} | ({"tol"} if hasattr(make(), "monitor_") else set())
    for name, value in make().get_params().items():
        wrongs = [object()] * (name != "device") + ["nonsense"] * isinstance(value, str)
        if type(value) in (int, float) and name not in any_sign:
            wrongs += [-3, np.nan]
        for wrong in wrongs:
            with pytest.raises((ValueError, TypeError), match=name):
                make().set_params(**{name: wrong}).fit(X, groups)


@pytest.mark.having("metric")
@pytest.mark.parametrize(("unit", "cause"), [(1, "degrees"), (np.pi / 180, "longitude")])
def test_misused_haversine_gets_a_message(make, unit, cause):
    X, groups = blobs()
    with pytest.raises(ValueError, match=cause):
        make().set_params(metric="haversine").fit((X[:, :2] / 10 + [100, 60]) * unit, groups)


@pytest.mark.having("metric")
def test_gaps_and_mixed_cells_are_clustered_under_gower(make):
    groups, model = blobs()[1], make(0.1).set_params(metric="gower")
    X = np.array([["x", 1, None], [1, "x", "y"], ["y", "z", 1]], object)[groups]
    labels = labels_of(model, X, groups)
    assert_same_partition(labels, groups)
    np.testing.assert_array_equal(model.predict(X), labels)


def test_weights_count_as_repeated_or_absent_rows(make):
    X, groups = blobs()
    X[:4], weights = 1e4 + 1e3 * X[:4], np.r_[np.zeros(4, int), np.random.default_rng(0).integers(4, size=len(X) - 4)]
    weighted, repeated = make(), make()
    labels = labels_of(weighted, X, groups, sample_weight=weights)
    assert_same_partition(labels.repeat(weights), labels_of(repeated, X.repeat(weights, 0), groups.repeat(weights)))
    if hasattr(weighted, "inertia_"):
        assert weighted.inertia_ == pytest.approx(repeated.inertia_, rel=1e-3)


@pytest.mark.parametrize("weights", [[-1] + [1] * 149, [0] * 150, [np.nan] * 150, [1, 2]])
def test_impossible_weights_get_a_message(make, weights):
    with pytest.raises(ValueError, match="eight"):
        make().fit(*blobs(), sample_weight=weights)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_bad_values_get_a_message(make, value, cause):
    X, groups = blobs()
    model, bad = make().fit(X, groups), X.copy()
    bad[77, 1] = value
    for call in (model.predict, lambda rows: make().fit(rows, groups)):
        with pytest.raises(ValueError, match=cause):
            call(bad)


def test_no_rows_get_a_message(make):
    X, groups = blobs()
    with pytest.raises(ValueError, match=r"0 sample|no rows"):
        make().fit(X[:0], groups[:0])


def test_wrong_columns_get_a_message(make):
    X, groups = blobs()
    with pytest.raises(ValueError, match="3 features"):
        make().fit(X, groups).predict(X[:, :3])


@pytest.mark.parametrize("form", ["f8", "f4", "f2", ">f8", "Fortran", "strided"])
@pytest.mark.parametrize("writeable", [True, False])
def test_the_callers_arrays_stay_untouched(make, form, writeable):
    X, groups = blobs()
    X = (
        {"Fortran": np.asfortranarray(X), "strided": X.repeat(2, axis=1)[:, ::2]}.get(form)
        if form[-1] > "9"
        else X.astype(form)
    )
    weights = np.full(len(X), 2.0)
    X.flags.writeable = weights.flags.writeable = writeable
    before = X.copy()
    given = {"sample_weight": weights} if has_fit_parameter(make(), "sample_weight") else {}
    assert_same_partition(labels_of(make(), X, groups, **given), groups)
    np.testing.assert_array_equal(X, before)
    assert (weights == 2).all() and X.flags.writeable == weights.flags.writeable == writeable


def test_changing_the_rows_afterwards_changes_nothing(make):
    (X, groups), model = blobs(), make()
    labels = labels_of(model, X, groups)
    X[:] = 0
    np.testing.assert_array_equal(model.predict(blobs()[0]), labels)


def test_a_fit_that_fails_on_its_weights_leaves_the_model_as_it_was(make):
    (X, groups), model = blobs(), make()
    labels = labels_of(model, X, groups)
    with pytest.raises(ValueError, match="eight"):
        model.fit(np.c_[X, X], groups, sample_weight=X[:, 0] * np.nan)
    np.testing.assert_array_equal(model.predict(X), labels)


def test_masked_cells_are_bad_values(make):
    X, groups = blobs()
    with pytest.raises(ValueError, match="NaN"):
        make().fit(np.ma.masked_equal(X, X[7, 0]), groups)
