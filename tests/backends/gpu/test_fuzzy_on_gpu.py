"""Fuzzy c-means on the GPU, against the textbook."""

import numpy as np
import pytest
from naive import fuzzy as naive
from naive.kmeans import squared_distances

from leiju import FuzzyCMeans
from leiju.backends.dispatch import read_matrix
from leiju.backends.interface import NotFiniteError


def open_rows(X, weights=None):
    return read_matrix(X, "cuda", None, reset=True).fuzzy_rows(weights)


@pytest.mark.parametrize(("columns", "k", "m", "offset"), [(3, 5, 2, 1e9), (70, 3, 1.05, 0), (2, 70, 3.5, 0)])
def test_pulls_and_memberships_follow_the_textbook(gpu, monkeypatch, columns, k, m, offset):
    monkeypatch.setattr("leiju.backends.gpu.fuzzy.WINDOW_VALUES", 48 * max(k, columns))
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(80, columns)) + offset, rng.choice([0, 0.5, 2], 80)
    centres = rng.normal(size=(k, columns)) + offset
    centres[:2] = X[0]
    rows, expected = open_rows(X, weights), naive.memberships(X, centres, m)
    values, squares = rows.memberships(centres, m)
    np.testing.assert_allclose(values, expected, rtol=1e-11, strict=True)
    assert squares == pytest.approx(weights @ (expected**2).sum(axis=1), rel=1e-11)
    pull, pulls = rows.pull(centres, m), expected**m * weights[:, None]
    np.testing.assert_allclose(pull.offsets, np.einsum("nk,nkd->kd", pulls, X[:, None] - centres), atol=1e-11)
    np.testing.assert_allclose(pull.weights, pulls.sum(axis=0), rtol=1e-11)
    np.testing.assert_allclose(pull.scatters, (pulls * squared_distances(X, centres)).sum(axis=0), rtol=1e-11)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
def test_bad_values_are_noticed(gpu, bad):
    rows = open_rows(np.array([[0.0], [1], [bad]]))
    for call in (rows.pull, rows.memberships):
        with pytest.raises(NotFiniteError):
            call(np.array([[0.0], [2]]), 2)


def test_the_estimator_agrees_with_the_cpu_and_answers_in_kind(gpu):
    import torch

    X = np.random.default_rng(0).normal(size=(40, 3)) + 6 * (np.arange(40) % 2)[:, None]
    given, options = torch.tensor(X, device=gpu), {"init": "k-means++", "random_state": 0}
    cpu, model = FuzzyCMeans(2, **options).fit(X), FuzzyCMeans(2, **options, device="cuda").fit(given)
    assert model.membership_.device == model.labels_.device == model.predict_proba(given).device == given.device
    assert (model.n_iter_, model.labels_.tolist()) == (cpu.n_iter_, cpu.labels_.tolist())
    np.testing.assert_allclose(model.predict_proba(X), cpu.membership_, rtol=1e-9, strict=True)
    assert model.score(given) == pytest.approx(-cpu.objective_, rel=1e-11)
