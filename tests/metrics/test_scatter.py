import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics as peer

from leiju.metrics import calinski_harabasz_score, davies_bouldin_score

random = np.random.default_rng(0)
LABELS = random.integers(5, size=300)
X = (random.normal(size=(300, 4)) + LABELS[:, None]).round(2)

pytestmark = pytest.mark.parametrize("score", [calinski_harabasz_score, davies_bouldin_score])


@pytest.mark.parametrize("names", [np.arange(5), np.array([-1, 7, 3, 900, 0]), np.array(list("abcde"))])
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, np.ndarray.tolist, sparse.csr_array])
def test_it_agrees_with_scikit_learn(score, names, form):
    assert score(form(X), names[LABELS]) == pytest.approx(getattr(peer, score.__name__)(X, LABELS), rel=1e-10)


@pytest.mark.parametrize("rows", [np.ones((6, 2)), [[0], [0], [0], [1], [1], [1]], [[0], [2], [1], [1], [-5], [7]]])
def test_clusters_without_spread_or_distance_score_as_in_scikit_learn(score, rows):
    assert score(rows, [0, 0, 0, 1, 1, 1]) == getattr(peer, score.__name__)(rows, [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(("unit", "offset"), [(1, 1.7e9), (1e-12, 0), (1e100, 0)])
def test_offset_and_scale_change_nothing(score, unit, offset):
    assert score(X * unit + offset, LABELS) == pytest.approx(score(X, LABELS), rel=1e-6)


def test_long_float32_sums_are_exact_on_any_threads(score, monkeypatch):
    labels = np.arange(400_000) % 2
    rows = (np.resize([0.1, 0.1, -0.1, -0.1], len(labels)) + labels)[:, None].astype(np.float32)
    found = score(rows, labels)
    assert found == pytest.approx(getattr(peer, score.__name__)(rows.astype(float), labels), rel=1e-9)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert score(rows, labels) == found


def test_weights_count_as_repeated_or_absent_rows(score):
    weights = np.random.default_rng(1).integers(3, size=300) * (LABELS != 2)
    expected = score(X.repeat(weights, axis=0), LABELS.repeat(weights))
    assert score(X, LABELS, sample_weight=weights) == pytest.approx(expected)


def test_noise_is_left_out_if_it_is_named(score):
    assert score(X, LABELS - 1, noise=-1) == pytest.approx(score(X[LABELS > 0], LABELS[LABELS > 0]))


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        (X, LABELS * 0, "Number of labels is 1"),
        (X, np.arange(300), "Number of labels is 300"),
        (X, LABELS[1:], "inconsistent"),
        (np.where(X[7, 1] == X, np.nan, X), LABELS, "NaN"),
        (X * 1e200, LABELS, "too large"),
    ],
)
def test_misuse_names_its_cause(score, rows, labels, cause):
    with pytest.raises(ValueError, match=cause):
        score(rows, labels)
