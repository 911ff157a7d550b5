import numpy as np
import pytest
from tables import columns_of

from leiju.describe.chart import chart_rows
from leiju.describe.names import name_segments
from leiju.describe.profiles import profile
from leiju.describe.rules import find_rule
from leiju.describe.stability import stability

RANDOM = np.random.default_rng(0)


def names(table, labels, lang="en"):
    profiles = profile(list(columns_of(table).values()), labels)
    return name_segments(profiles, np.bincount(labels) / len(labels), dict.fromkeys(table, 1.0), lang)


def test_names_say_what_sets_a_segment_apart_in_either_language():
    labels = np.repeat([0, 1], [90, 10])
    income, noise = 50 * labels + RANDOM.random(100), np.arange(100) % 5
    assert names({"net_income": income, "noise": noise}, labels) == ["low net income", "high net income"]
    table = {"收入": income, "城市": np.where(labels, "上海", "成都")}
    assert names(table, labels, "zh") == ["收入低、城市：成都", "收入高、城市：上海"]


def test_many_segments_along_one_column_get_distinct_names():
    labels = np.repeat(np.arange(7), 10)
    found = names({"x": 10.0 * labels}, labels)
    assert len(set(found)) == 7
    assert "60" in found[6]


def test_a_rule_finds_a_box_and_reports_its_true_accuracy():
    x, y, noise = RANDOM.integers(100, size=(3, 3000))
    city = RANDOM.choice(["Lyon", "Oslo"], 3000)
    box = (x >= 40) & (y < 60) & (city == "Oslo")
    inside = box ^ (RANDOM.random(3000) < 0.02)
    rule = find_rule(list(columns_of({"x": x, "y": y, "noise": noise, "city": city}).values()), inside, "en")
    assert sorted(rule.text.split(" and ")) == ["city = Oslo", "x ≥ 40", "y < 60"]
    assert (rule.precision, rule.recall) == pytest.approx((inside[box].mean(), box[inside].mean()))


def test_stability_is_the_overlap_with_the_best_match():
    labels = np.repeat([0, 1, 2, 3], [300, 300, 300, 1])
    merged = np.array([2, 0, 0, 1])[labels]
    found = stability(labels, lambda rows: merged[rows], np.random.default_rng(0))
    assert found == pytest.approx([1, 0.5, 0.5, None], abs=0.02)


def test_the_map_of_a_large_table_is_a_sample_that_keeps_small_segments():
    labels = np.repeat([0, 1], [1_000_000, 20])
    sizes = np.bincount(labels[chart_rows(labels, RANDOM)])
    assert sizes[0] <= 4_000
    assert sizes[1] == 20
