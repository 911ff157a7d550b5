import json
from dataclasses import asdict

import numpy as np
import pytest
from tables import prepared

from leiju.notes import InputError

N = 600
RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, N))
SKEWED = RANDOM.lognormal(3, 1.2, N)


def weights(table, **options):
    return {step.name: step.weight for step in prepared(table, **options)[0].steps}


def test_numbers_are_standardised():
    points = prepared({"a": 1000 * A + 5, "b": B / 50}, keep_tails=True)[1]
    np.testing.assert_allclose(points, np.c_[(A - A.mean()) / A.std(), (B - B.mean()) / B.std()], atol=1e-5)


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (2.54, 0), (1.8, 32), (1, 1.7e9)])
def test_a_change_of_unit_changes_nothing(factor, offset):
    table = {"a": A, "skewed": SKEWED, "rating": np.digitize(A + B, [-1, 0, 1]), "flag": 1.0 * (B > 1)}
    table["a"] = np.where(B > 2, np.nan, A)
    changed = {name: values * factor + offset for name, values in table.items()}
    np.testing.assert_allclose(prepared(changed)[1], prepared(table)[1], atol=1e-4)


def test_a_long_tail_is_tamed_but_a_small_far_group_is_not():
    z = prepared({"x": SKEWED})[1][:, 0]
    assert abs(np.mean(z**3)) < 1
    assert prepared({"x": SKEWED}, keep_tails=True)[0].steps[0].knee is None
    assert prepared({"x": A + 20 * (np.arange(N) < 50)})[0].steps[0].knee is None


def test_one_wild_value_does_not_flatten_its_column():
    z = prepared({"x": np.append(A[:-1], 1e9)})[1][:, 0]
    assert z[-1] == pytest.approx(4)
    assert z[:-1].std() == pytest.approx(1, abs=0.05)


def test_a_gap_is_estimated_from_the_rest_of_its_row():
    twin = A + 0.1 * B
    table = {"a": A, "twin": np.where(np.arange(N) < 60, np.nan, twin)}
    np.testing.assert_allclose(prepared(table)[1][:60, 1], twin[:60], atol=0.45)
    assert not prepared(table, gaps="mean")[1][:60, 1].any()


def test_a_category_counts_as_far_as_it_goes_along_with_other_columns():
    found = weights({"a": A, "b": B, "coin": RANDOM.choice(["x", "y"], N), "band": np.where(A > 0, "high", "low")})
    assert found == pytest.approx({"a": 1, "b": 1, "coin": 0.2, "band": 0.7}, abs=0.01)


def test_a_rare_flag_makes_no_outliers():
    assert np.abs(prepared({"a": A, "flag": 1 * (np.arange(N) < 3)})[1][:, 1:]).max() < 0.5


def test_copies_of_a_column_share_one_vote():
    found = weights({"a": A, "a in feet": 3.28 * A, "a again": A + 1, "b": B})
    assert sum(found[name] ** 2 for name in found if name != "b") == pytest.approx(found["b"] ** 2, rel=0.01)


def test_weights_scales_and_components_can_be_set():
    table = {"a": 10 * A, "b, c": B, "d": A + B / 100}
    assert set(weights(table, weights="equal").values()) == {1}
    assert weights(table, weights="B, C=2,d=0.5")["b, c"] == 2
    spreads = prepared(table, scale="none")[1].std(axis=0)
    assert spreads[0] / spreads[1] == pytest.approx(10 * A.std() / B.std(), rel=1e-4)
    ranges = np.ptp(prepared(table, scale="range")[1], axis=0)
    np.testing.assert_allclose(ranges, ranges[0], rtol=1e-4)
    assert [prepared(table, pca=pca)[1].shape[1] for pca in (1, 0.99)] == [1, 2]


@pytest.mark.parametrize("options", [{"weights": "a=-1"}, {"weights": "a"}, {"pca": 3}, {"pca": 1.5}])
def test_impossible_settings_are_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))} takes"):
        prepared({"a": A, "b": B}, **options)


def test_the_fitted_preparation_is_plain_data():
    preparation = prepared({"x": SKEWED, "band": np.where(A > 0, "high", "low")}, pca=2)[0]
    stored = json.loads(json.dumps(asdict(preparation), default=np.ndarray.tolist))
    assert [step["name"] for step in stored["steps"]] == ["x", "band"]
