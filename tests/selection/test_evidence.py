import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles, make_moons

from leiju import DBSCAN, KMeans
from leiju.selection.evidence import judge

X, LABELS = make_blobs(450, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)


def test_true_groups_of_any_shape_are_clear():
    for rows, labels in (X, LABELS), make_circles(400, noise=0.05, factor=0.4, random_state=0):
        assert judge(rows, labels).verdict == "clear"


def test_true_groups_cut_into_pieces_are_weak():
    found = judge(X, KMeans(7, random_state=0).fit_predict(X))
    assert (found.verdict, found.borders) == ("weak", 6) and 2 <= found.supported <= 4


@pytest.mark.parametrize("k", [2, 5, 15])
@pytest.mark.parametrize("columns", [1, 2, 20])
def test_slices_of_a_cloud_are_none(k, columns):
    cloud = np.random.default_rng(k).random((500, columns))
    assert judge(cloud, KMeans(k, random_state=0).fit_predict(cloud)).verdict == "none"


def test_the_halves_of_a_ring_are_none_although_they_pile_up_on_an_axis():
    rows, labels = make_circles(3000, noise=0.03, random_state=0)
    assert judge(rows[labels == 0], rows[labels == 0, 0] > 0).verdict == "none"


def test_calling_the_border_noise_does_not_make_a_valley():
    cloud = np.random.default_rng(0).random((600, 2))
    assert judge(cloud, np.array([0, -1, 1])[np.digitize(cloud[:, 0], [0.4, 0.6])]).verdict == "none"


def test_strays_do_not_hide_a_valley():
    rows = np.r_[make_moons(500, noise=0.07, random_state=0)[0], np.random.default_rng(0).uniform(-1.5, 2.5, (25, 2))]
    rows /= rows.std(axis=0)
    assert judge(rows, DBSCAN("auto").fit_predict(rows)).verdict == "clear"


def test_a_split_on_one_category_is_none():
    random = np.random.default_rng(0)
    levels = random.integers(3, size=400)
    assert judge(np.c_[random.normal(size=(400, 2)), 5 * np.eye(3)[levels]], levels).verdict == "none"


@pytest.mark.parametrize("labels", [LABELS * 0, LABELS * 0 - 1, np.arange(450) == 0])
def test_fewer_than_two_clusters_are_none(labels):
    assert judge(X, labels).verdict == "none"
