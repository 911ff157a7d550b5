"""The same kinds of fault, held against every score."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from faults.subjects import CENTRES, SCORES, blobs, peak_memory

from leiju import metrics


def test_every_public_score_is_a_subject():
    assert set(metrics.__all__) - set(SCORES) == {"pairwise_distances", "curve_distances"}


@pytest.mark.parametrize(("unit", "offset"), [(1, 1.7e9), (1e-4, 0), (1e-100, 0), (1e100, 0)])
def test_offset_and_scale_change_nothing(score, unit, offset):
    X, groups = blobs()
    X = X + 1.7e9 - 1.7e9  # These values are held exactly at that offset.
    assert score(X * unit + offset, groups) == pytest.approx(score(X, groups), rel=1e-8)


def test_long_sums_of_float32_rows_are_made_in_float64(score):
    X, groups = blobs(1000)
    X = (X + 1e4).astype(np.float32)
    assert score(X, groups) == pytest.approx(score(X.astype(float), groups), rel=1e-11)


def test_copies_and_lone_rows_give_a_finite_figure(score):
    X, groups = blobs()
    X[groups == 0], groups[7] = CENTRES[0], 3
    assert np.isfinite(score(X, groups))


def test_row_order_and_the_names_of_clusters_change_nothing(score):
    X, groups = blobs()
    X, order = X.round(), np.random.default_rng(0).permutation(len(X))
    assert score(X[order], np.array(list("cab"))[groups[order]]) == pytest.approx(score(X, groups), rel=1e-12)


def test_weights_count_as_repeated_or_absent_rows(score):
    X, groups = blobs()
    X[:4], weights = 1e4 + 1e3 * X[:4], np.r_[np.zeros(4, int), np.random.default_rng(0).integers(4, size=len(X) - 4)]
    repeated = score(X.repeat(weights, 0), groups.repeat(weights))
    assert score(X, groups, sample_weight=weights) == pytest.approx(repeated, rel=1e-10)


def test_memory_is_linear(score):
    X, groups = blobs(2000)
    score(X, groups)
    with peak_memory() as peak:
        score(X, groups)
    assert peak[0] < len(X) ** 2 / 4


def test_noise_is_left_out_on_request(score):
    X, groups = blobs()
    noisy = score(np.r_[X, 100 * X[:9]], np.r_[groups, [-1] * 9], noise=-1)
    # DBCV's paper counts each row of noise as a score of 0.
    assert noisy == pytest.approx(score(X, groups) * (150 / 159 if score is metrics.dbcv else 1))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda X, labels: (X[:0], labels[:0], None), "0 sample"),
        (lambda X, labels: (X, labels[1:], None), "inconsistent"),
        (lambda X, labels: (np.where(X > 30, np.nan, X), labels, None), "NaN"),
        (lambda X, labels: (np.where(X > 30, np.inf, X), labels, None), "infinity"),
        (lambda X, labels: (np.ma.masked_greater(X, 30), labels, None), "NaN"),
        (lambda X, labels: (X, np.where(labels, labels, np.nan), None), "NaN"),
        (lambda X, labels: (X, labels, labels - 1), "eight"),
        (lambda X, labels: (X, labels, labels * 0), "eight"),
        (lambda X, labels: (X, labels, labels[1:]), "eight"),
    ],
)
def test_misuse_gets_a_message(score, spoil, cause):
    X, labels, weights = spoil(*blobs())
    with pytest.raises(ValueError, match=cause):
        score(X, labels, sample_weight=weights)


def test_under_a_metric_degrees_are_refused_and_gaps_and_mixed_cells_are_scored(score):
    X, groups = blobs()
    with pytest.raises(ValueError, match="degrees"):
        score(X[:, :2], groups, metric="haversine")
    table = np.c_[np.array([["x", 1, None], [1, "x", "y"], ["y", "z", 1]], object)[groups], X[:, 0]]
    assert score(table, groups, metric="gower") > 0.8


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f8"])
def test_the_callers_things_stay_untouched(score, dtype):
    X, groups = blobs()
    given = X.astype(dtype), groups, np.full(len(X), 2.0)
    before = pickle.dumps((given, np.random.get_state()))
    figure = score(*given[:2], sample_weight=given[2])
    assert pickle.dumps((given, np.random.get_state())) == before
    for array in given:
        array.flags.writeable = False
    assert score(*given[:2], sample_weight=given[2]) == figure


def test_the_bytes_are_the_same_on_any_threads_and_on_several_at_once(score, monkeypatch):
    X, groups = blobs(1500)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda _: score(X, groups), range(2)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert together == [score(X, groups)] * 2
