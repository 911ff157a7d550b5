import numpy as np
import pytest

import leiju
from leiju.selection.verdict import centres_of, margins

CLOUDS = {
    "uniform": lambda r, n, d: r.random((n, d)),
    "gaussian": lambda r, n, d: r.normal(size=(n, d)),
    "correlated": lambda r, n, d: r.normal(size=(n, d)) @ r.normal(size=(d, d)),
    "skewed": lambda r, n, d: np.exp(0.8 * r.normal(size=(n, d)) + 0.6 * r.normal(size=(n, 1))),
    "ratings": lambda r, n, d: np.round(3 + 0.8 * r.normal(size=(n, 1)) + 0.8 * r.normal(size=(n, d))).clip(1, 5),
    "categories": lambda r, n, d: r.choice(list("abc"), (n, d)),
    "mixed": lambda r, n, d: dict(enumerate(r.normal(size=(d, n)))) | {"gender": r.choice(["f", "m"], n)},
}


@pytest.mark.parametrize("width", [2, 12])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_one_cloud_has_no_clusters(cloud, width):
    result = leiju.cluster(CLOUDS[cloud](np.random.default_rng(width), 300, width))
    assert result.verdict == "none"
    assert result.k <= 6


@pytest.mark.parametrize(("rows", "width"), [(18, 2), (300, 1), (300, 2), (300, 30)])
def test_groups_that_lie_apart_are_clear(rows, width):
    centres = 12 * np.array([np.zeros(width), np.ones(width), np.resize([-1, 2], width)])
    result = leiju.cluster(centres[np.arange(rows) % 3] + np.random.default_rng(0).normal(size=(rows, width)))
    assert (result.verdict, result.k) == ("clear", 3)


def test_groups_that_overlap_are_weak():
    X = np.random.default_rng(0).normal(size=(2000, 2)) + 2.2 * (np.arange(2000) % 2)[:, None]
    assert leiju.cluster(X).verdict == "weak"


def test_kinds_of_answers_are_found_among_categories():
    random = np.random.default_rng(0)
    yes = random.random((300, 10)) < np.where(np.arange(300) % 2, 0.9, 0.1)[:, None]
    result = leiju.cluster(np.where(yes, "y", "n"))
    assert (result.verdict, result.k) == ("clear", 2)


def test_a_margin_runs_from_the_border_to_the_centre():
    points, labels = np.array([[-6.0], [-4], [-2], [0], [4], [8]]), np.array([0, 0, 0, 1, 1, 1])
    assert margins(points, labels, centres_of(points, labels)).tolist() == [1, 1, 0.5, 0, 1, 1]
