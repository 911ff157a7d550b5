import numpy as np
import pytest
from naive import curves as naive
from scipy.spatial.distance import squareform

from leiju.metrics.curves import curve_distances

METRICS = ["frechet", "hausdorff", "directed_hausdorff"]


def walks(count, width=2, seed=0, longest=14):
    random = np.random.default_rng(seed)
    return [random.integers(-2, 3, (random.integers(1, longest), width)).cumsum(axis=0) / 3 for _ in range(count)]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("rows", "columns", "width"), [(1, None, 2), (16, None, 1), (35, None, 3), (19, 2, 2), (3, 21, 3)]
)
def test_distances_are_the_definition_s_with_or_without_a_limit(metric, rows, columns, width):
    X, Y = walks(rows, width), columns and walks(columns, width, seed=1)
    expected = np.array([[getattr(naive, metric)(a, b) for b in Y or X] for a in X])
    for limit in (np.inf, np.median(expected), 0):
        assert curve_distances(X, Y, metric, limit=limit) == pytest.approx(np.minimum(expected, limit), abs=1e-12)


@pytest.mark.parametrize(("metric", "theirs"), [("frechet", "discret_frechet"), ("hausdorff", "hausdorff")])
def test_distances_agree_with_traj_dist(metric, theirs):
    peer = pytest.importorskip("traj_dist_rs")
    random = np.random.default_rng(0)
    X = [random.normal(size=(random.integers(2, 150), 2)).cumsum(axis=0) for _ in range(60)]
    assert curve_distances(X, metric=metric) == pytest.approx(squareform(peer.pdist(X, getattr(peer.Metric, theirs)())))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 3), (0, 1e-200), (0, 1e200)])
def test_offset_and_scale_change_nothing_and_the_curves_stay_untouched(metric, offset, scale):
    X = walks(9)
    moved = [offset + scale * curve for curve in X]
    copies = [curve.copy() for curve in moved]
    assert curve_distances(moved, metric=metric) / scale == pytest.approx(curve_distances(X, metric=metric), abs=1e-9)
    assert all(map(np.array_equal, moved, copies))


@pytest.mark.parametrize("metric", METRICS)
def test_the_thread_count_changes_no_byte(metric, monkeypatch):
    X = walks(200, longest=60)
    together = curve_distances(X, metric=metric)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert curve_distances(X, metric=metric).tobytes() == together.tobytes()


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([], {}, "at least one curve"),
        ([[[0, 0]], [[0, 0, 0]]], {}, "one d from 1 to 3"),
        ([np.empty((0, 2))], {}, "shape"),
        ([[[0, 0]], [[np.nan, 1]]], {}, "Curve 1 contains NaN"),
        ([[[0, 0]]], {"metric": "dtw"}, "not 'dtw'"),
        ([[[0, 0]]], {"limit": -1}, "limit"),
    ],
)
def test_misuse_gets_a_message(X, options, message):
    with pytest.raises(ValueError, match=message):
        curve_distances(X, **options)
