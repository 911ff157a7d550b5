"""K-modes and k-prototypes give, on partitions, the answers that they give in memory."""

import numpy as np
import pytest
from cuts import as_dask_frame, blobs
from sklearn.exceptions import ConvergenceWarning

import leiju

CODES = np.rint(blobs(1500, 6) / 3).astype(int)
WEIGHTS = np.random.default_rng(1).choice([0, 1, 4], len(CODES))


def assert_alike(ours, local):
    np.testing.assert_array_equal(np.asarray(ours.labels_), local.labels_)
    np.testing.assert_allclose(ours._centres, local._centres, rtol=1e-9)
    np.testing.assert_allclose(ours.epoch_costs_, local.epoch_costs_, rtol=1e-9)


def customers():
    frame = pytest.importorskip("pandas").DataFrame(blobs(1500, 2) + 1e3, columns=["x", "y"])
    frame.loc[::7, "x"] = np.nan
    frame["kind"] = np.array(["tea", "coffee", "milk", None])[CODES[:, 0] % 4]
    frame["late"] = np.where(np.arange(1500) > 1400, "only here", "usual")
    return frame


@pytest.mark.parametrize(("init", "weights"), [("Cao", None), ("Huang", WEIGHTS), ("random", WEIGHTS)])
def test_k_modes(cut, init, weights):
    model = leiju.KModes(4, init=init, n_init=2, random_state=0, refine=init == "Cao")
    local = leiju.KModes(**model.get_params()).fit(CODES, sample_weight=weights)
    assert_alike(model.fit(cut(CODES), sample_weight=weights), local)


@pytest.mark.parametrize("on_workers", [True, False])
def test_k_prototypes_with_gaps_and_categories_that_some_partitions_lack(request, on_workers):
    if on_workers:
        request.getfixturevalue("client")
    frame = customers()
    ours, local = (
        leiju.KPrototypes(4, n_init=2, random_state=0).fit(rows, sample_weight=WEIGHTS)
        for rows in (as_dask_frame(frame), frame)
    )
    assert_alike(ours, local)
    assert (ours.gamma_, ours.categorical_) == (pytest.approx(local.gamma_), [2, 3])
    assert ours.cluster_centroids_[:, 2:].tolist() == local.cluster_centroids_[:, 2:].tolist()
    np.testing.assert_array_equal(ours.predict(as_dask_frame(frame)).compute(), local.labels_)


def test_a_column_of_very_many_categories(cut):
    rows = np.c_[np.resize(CODES, (20_000, 6)), np.arange(20_000) % 15_000]
    assert_alike(*(leiju.KModes(3, refine=False).fit(each) for each in (cut(rows), rows)))


def test_empty_clusters_are_refilled_or_dropped(cut):
    rows = np.repeat([[0, 0], [1, 1], [2, 0]], [900, 1, 600], axis=0)
    with pytest.warns(ConvergenceWarning):
        assert_alike(*(leiju.KModes(4, init=np.zeros((4, 2), int)).fit(each) for each in (cut(rows), rows)))
