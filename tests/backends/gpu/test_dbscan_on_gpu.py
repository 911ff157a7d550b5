"""DBSCAN on the GPU, against the CPU."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from leiju import DBSCAN


def groups(rows, columns, spread=2.0):
    rng = np.random.default_rng(columns)
    return rng.normal(size=(rows, columns)) + spread * rng.normal(size=(4, columns))[rng.integers(4, size=rows)]


ROWS = {
    "plain": lambda: groups(200, 20).astype(np.float32),
    "wide": lambda: groups(70, 140),
    "far groups": lambda: groups(100, 3, 1e6),
    "ties": lambda: np.random.default_rng(0).integers(14, size=(150, 2)).astype(float),
    "wild rows": lambda: np.r_[1e30 * np.arange(1, 8)[:, None] * np.ones(5), groups(90, 5)],
    "chain": lambda: np.random.default_rng(0).permutation(np.r_[:60, 62:130])[:, None] + 1.7e9,
}


def assert_as_on_the_cpu(X, weights=None, **options):
    cpu, model = (DBSCAN(**options, device=device).fit(X, sample_weight=weights) for device in ("cpu", "cuda"))
    np.testing.assert_array_equal(model.core_sample_indices_, cpu.core_sample_indices_)
    np.testing.assert_array_equal(model.labels_, cpu.labels_)
    return model


@pytest.mark.parametrize("kind", ROWS)
def test_clusters_equal_the_cpus_with_pairs_too_close_for_halves_to_call(gpu, kind, monkeypatch):
    monkeypatch.setattr("leiju.backends.gpu.radius.FIRST_LOOK", 50)
    X = ROWS[kind]()
    eps = np.quantile(np.sort(cdist(X, X), axis=1)[:, 4], 0.5, method="lower")
    for factor in (1,) if kind in ("ties", "chain") else (1 - 1e-9, 1 + 1e-9):
        assert assert_as_on_the_cpu(X, eps=eps * factor).labels_.max() >= 0


@pytest.mark.parametrize("least", [0, -1])
def test_weights_count_as_on_the_cpu(gpu, least):
    assert_as_on_the_cpu(ROWS["ties"](), np.random.default_rng(0).integers(least, 5, 150) / 2, eps=2, min_samples=9)


@pytest.mark.parametrize("eps", [1e-300, 1e300])
def test_all_noise_and_all_core(gpu, eps):
    assert_as_on_the_cpu(groups(30, 4), eps=eps)


def test_tensors_come_back_and_predict_agrees_with_fit(gpu):
    import torch

    X = groups(60, 6)
    given, expected = torch.tensor(X, device=gpu), DBSCAN(0.05, metric="cosine").fit(X)
    model = DBSCAN(0.05, metric="cosine", device="cuda").fit(given)
    for labels in (model.labels_, model.predict(given), pickle.loads(pickle.dumps(model)).predict(given)):
        assert labels.device == given.device and labels.tolist() == expected.labels_.tolist()
    assert model.point_kinds_.tolist() == expected.point_kinds_.tolist()


def test_what_the_gpu_lacks_gets_a_message(gpu):
    X = groups(9, 2)
    for given, metric in [(X, "manhattan"), (cdist(X, X), "precomputed"), (sparse.csr_array(X), "euclidean")]:
        with pytest.raises((TypeError, ValueError), match='use device="cpu"'):
            DBSCAN(metric=metric, device="cuda").fit(given)
