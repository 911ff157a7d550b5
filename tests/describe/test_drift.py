from collections import Counter

import numpy as np
import pytest

from leiju.columns import Column
from leiju.describe.drift import Comparison, Histogram


def table(random, n):
    gappy = np.where(random.random(n) < 0.1, np.nan, random.normal(size=n))
    return [
        Column("normal", "number", random.normal(size=n)),
        Column("skewed", "number", random.lognormal(size=n) * (random.random(n) < 0.6)),
        Column("count", "number", random.poisson(2, n).astype(float)),
        Column("gappy", "number", gappy),
        Column("kind", "text", random.choice(6, n, p=[0.4, 0.3, 0.15, 0.1, 0.04, 0.01]).astype(float), list("abcdef")),
    ]


def changes(old, new):
    comparison = Comparison(len(old[0].values), len(new[0].values), len(old))
    return [found for a, b in zip(old, new, strict=True) for found in comparison.column(Histogram.of(a), b, Counter())]


@pytest.mark.parametrize(("before", "rows"), [(40, 1), (200, 10), (200, 200), (60, 5000), (5000, 60)])
def test_rows_from_the_same_source_seldom_raise_an_alarm(before, rows):
    random = np.random.default_rng(0)
    assert sum(bool(changes(table(random, before), table(random, rows))) for _ in range(200)) <= 2


def test_a_change_too_small_to_matter_is_none_however_many_rows_show_it():
    random = np.random.default_rng(0)
    old, new = table(random, 200_000), table(random, 200_000)
    new[0].values[:] += 0.1
    assert not changes(old, new)


@pytest.mark.parametrize(
    ("j", "change", "what"),
    [
        (0, lambda x: x + 0.7, "values"),
        (0, lambda x: x * 2, "values"),
        (1, lambda x: x * 10, "values"),
        (3, lambda x: np.where(x > 0.5, np.nan, x), "gaps"),
        (4, lambda x: np.where(x == 1, 0, x), "mix"),
    ],
)
def test_a_shift_a_spread_gaps_and_a_new_mix_are_found_in_their_column(j, change, what):
    random = np.random.default_rng(0)
    old, new = table(random, 1000), table(random, 300)
    new[j].values[:] = change(new[j].values)
    found = changes(old, new)
    assert (found[0].what, {each.column for each in found}) == (what, {new[j].name})


def test_the_figures_in_the_sentence_are_true():
    old = [Column("age", "number", np.arange(1000.0) % 100)]
    (found,) = changes(old, [Column("age", "number", np.arange(1000.0) % 49 + 51)])
    assert (
        found.note.en == "age: 100% of the values are above 50, against 49% before; the median went from 49.5 to 74.5."
    )
