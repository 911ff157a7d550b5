import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from leiju import KMeans


@pytest.mark.parametrize("each", [10, 400])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_every_group_gets_a_seed(each, form):
    random, truth = np.random.default_rng(0), np.arange(30).repeat(each)
    X = random.uniform(-50, 50, (30, 5))[truth] + random.normal(size=(len(truth), 5))
    model = KMeans(30, init="hierarchical", n_init=1, max_iter=1, refine=False, random_state=0).fit(form(X))
    assert adjusted_rand_score(model.labels_, truth) == 1


def test_rows_without_weight_get_no_seed():
    model = KMeans(2, init="hierarchical").fit([[0], [1], [8], [9], [500]], sample_weight=[1, 1, 1, 1, 0])
    assert sorted(model.cluster_centers_.ravel()) == [0.5, 8.5]


def test_as_many_clusters_as_rows():
    assert KMeans(3, init="hierarchical").fit([[0], [1], [8]]).inertia_ == 0
