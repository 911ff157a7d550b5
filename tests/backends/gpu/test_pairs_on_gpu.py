"""The silhouette and nearest neighbours on the GPU, against the CPU and brute force."""

import pickle

import numpy as np
import pytest
from naive.kmeans import squared_distances

from leiju import KNeighborsClassifier
from leiju.metrics import silhouette_samples, silhouette_score


def labelled(rows, columns, spread=3.0):
    rng = np.random.default_rng(columns)
    labels = rng.integers(5, size=rows)
    return rng.normal(size=(rows, columns)) + spread * rng.normal(size=(5, columns))[labels], labels


@pytest.mark.parametrize(
    ("columns", "spread", "metric"),
    [(2, 5, "euclidean"), (20, 1, "euclidean"), (9, 1e9, "euclidean"), (3, 1e9, "sqeuclidean"), (9, 1, "cosine")],
)
def test_silhouettes_equal_the_cpus(gpu, columns, spread, metric):
    X, labels = labelled(150, columns, spread)
    X[10:14], labels[:3], labels[3], labels[labels == 2] = X[9], -1, 7, 9
    weights = np.random.default_rng(0).choice([0, 0.5, 2], 150) * (labels != 1)
    options = {"metric": metric, "sample_weight": weights, "noise": -1}
    found = silhouette_samples(X, labels, **options, device="cuda")
    np.testing.assert_allclose(found, silhouette_samples(X, labels, **options), rtol=0, atol=1e-10)


def test_the_silhouette_takes_and_gives_tensors(gpu):
    import torch

    X, labels = torch.tensor([[0.0], [1], [10], [11]], device=gpu), torch.tensor([0, 0, 1, 1], device=gpu)
    assert silhouette_samples(X, labels, device="cuda").device == X.device
    assert silhouette_score(X, labels, device="cuda") == pytest.approx(0.899749373)
    with pytest.raises(ValueError, match='use device="cpu"'):
        silhouette_score(X, labels, metric="manhattan", device="cuda")


REFERENCES = {
    "plain": lambda: labelled(300, 20)[0].astype(np.float32),
    "wide": lambda: labelled(130, 140)[0],
    "far groups": lambda: labelled(300, 3, 1e6)[0],
    "ties": lambda: np.random.default_rng(0).integers(3, size=(300, 2)).astype(float),
    "outlier": lambda: np.r_[np.full((1, 5), 1e30), labelled(200, 5)[0]],
    "few": lambda: labelled(4, 2)[0],
}


@pytest.mark.parametrize("kind", REFERENCES)
def test_neighbours_are_exact_and_the_earliest_of_equals(gpu, kind):
    from leiju.backends.gpu.neighbours import GpuNeighbours

    references = REFERENCES[kind]()
    queries = np.r_[references[:4], references[:4] + 0.5]
    squares, numbers = GpuNeighbours(references, gpu).nearest(queries, 4)
    expected = squared_distances(references, queries).T
    np.testing.assert_array_equal(numbers, expected.argsort(axis=1, kind="stable")[:, :4])
    np.testing.assert_allclose(squares, np.sort(expected, axis=1)[:, :4], rtol=1e-13)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_classifier_agrees_with_the_cpu_and_answers_in_kind(gpu, metric):
    import torch

    (X, y), weights = labelled(60, 4, 1), np.arange(60) % 3
    given, options = torch.tensor(X, device=gpu), {"metric": metric, "weights": "distance"}
    cpu = KNeighborsClassifier(3, **options).fit(X[5:], y[5:], weights[5:])
    model = KNeighborsClassifier(3, **options, device="cuda").fit(
        given[5:], torch.tensor(y[5:], device=gpu), weights[5:]
    )
    for method in ("predict", "predict_proba"):
        found = getattr(model, method)(given[:5])
        assert found.device == given.device
        np.testing.assert_allclose(found.tolist(), getattr(cpu, method)(X[:5]), rtol=1e-10)
    assert model.score(given[:5], torch.tensor(y[:5], device=gpu)) == cpu.score(X[:5], y[:5])
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).kneighbors(X[:5]), cpu.kneighbors(X[:5]), rtol=1e-10)
    with pytest.raises(ValueError, match='use device="cpu"'):
        KNeighborsClassifier(p=1, device="cuda").fit(X, y)
