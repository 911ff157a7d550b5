import numpy as np
import pytest
from tables import roles_of

from leiju.notes import InputError

N = 200
RANDOM = np.random.default_rng(0)
AMOUNTS = RANDOM.uniform(20, 90, N).round(1)


def role(name, values, **options):
    return roles_of({"amount": AMOUNTS, name: values}, **options)[name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("CustomerID", RANDOM.integers(10**6, size=N)),
        ("会员编号", RANDOM.integers(10**6, size=N)),
        ("手机号", RANDOM.integers(13 * 10**9, 19 * 10**9, N)),
        ("contact", RANDOM.integers(13 * 10**9, 19 * 10**9, N)),
        ("n", np.arange(N) + 1001),
        ("n", RANDOM.permutation(N)),
        ("n", np.sort(RANDOM.choice(250, N, replace=False))),
        ("name", [f"person {i}" for i in range(N)]),
        ("same", [3] * N),
        ("empty", [None] * N),
        ("sparse", np.where(np.arange(N) < 150, np.nan, AMOUNTS)),
    ],
)
def test_columns_that_say_nothing_about_a_row_are_left_out(name, values):
    found = role(name, values)
    assert not found.used
    assert found.notes[-1].en.startswith("Left out")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("paid", RANDOM.integers(10**5, size=N)),
        ("income", np.sort(RANDOM.choice(10**5, N, replace=False))),
        ("number of orders", RANDOM.integers(90, size=N)),
        ("phone calls", RANDOM.integers(90, size=N)),
        ("电话费", RANDOM.integers(300, size=N)),
        ("age", np.sort(RANDOM.integers(18, 80, N))),
    ],
)
def test_measurements_that_resemble_identifiers_are_used(name, values):
    found = role(name, values)
    assert (found.used, found.column.kind) == (True, "number")


@pytest.mark.parametrize("name", ["store_id", "类别"])
def test_a_few_numbers_named_as_codes_are_a_category(name):
    assert role(name, RANDOM.choice([101, 205, 999, 340], N)).column.levels[0] in ("101", "205", "999", "340")


def test_a_named_column_is_used_and_the_others_still_describe():
    roles = roles_of({"amount": AMOUNTS, "Row ID": np.arange(N)}, columns="row id")
    assert [(r.used, r.describes) for r in roles.values()] == [(False, True), (True, True)]


def test_a_doubt_matters_only_for_a_column_in_use():
    dates = ["01/02/2026", "03/04/2026"] * (N // 2)
    assert not role("day", dates, ignore="day").used
    with pytest.raises(InputError, match="--dates"):
        role("day", dates)


def test_mistaken_choices_are_explained():
    with pytest.raises(InputError, match='Did you mean "amount"'):
        role("x", AMOUNTS, columns="amuont")
    with pytest.raises(InputError, match=r"No column can be used.\n  amount: Left out by --ignore"):
        role("x", [1] * N, ignore="amount")


def test_a_name_may_hold_a_comma():
    assert role("spend, net", AMOUNTS, columns="spend, net，amount").used


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        (AMOUNTS, [999]),
        (AMOUNTS, [-200]),
        (AMOUNTS * 20, [-200]),
        (AMOUNTS - 50, [-9999]),
        (AMOUNTS, [999, 998, -99]),
        (AMOUNTS * 2.54, [999 * 2.54]),
        (RANDOM.integers(1, 6, N), [99]),
    ],
)
def test_a_repeated_far_off_code_is_a_gap(rest, codes):
    values = np.concatenate([np.repeat(codes, 6), rest[6 * len(codes) :]])
    found = role("x", values)
    assert sorted(found.codes) == sorted(codes)
    assert np.isnan(found.column.values).sum() == 6 * len(codes)
    assert not role("x", values, keep_codes=True).codes


@pytest.mark.parametrize(
    "values",
    [
        np.where(np.arange(N) < 80, 0, AMOUNTS + 5000),
        np.where(np.arange(N) < 1, 9999, AMOUNTS),
        np.where(np.arange(N) < 5, 99, AMOUNTS),
        np.where(np.arange(N) < 40, AMOUNTS + 900, AMOUNTS),
        RANDOM.choice([99, 199, 399, 999], N),
        RANDOM.integers(-1, 9, N),
    ],
)
def test_real_values_are_not_taken_for_codes(values):
    assert not role("x", values).codes
