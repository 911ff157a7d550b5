"""DBSCAN on Dask gives the labels that it gives in memory."""

import numpy as np
import pytest
from cuts import as_dask, as_dask_frame, as_stream, blobs

import leiju

da = pytest.importorskip("dask.array")
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.random((3000, 2))
CASES = {
    "near percolation": (NOISE, {"eps": 0.021}),
    "a grid, with ties and copies": (RANDOM.integers(60, size=(3000, 2)) + 1.7e9, {"eps": 1, "min_samples": 6}),
    "float32": (blobs(3000, 3).astype(np.float32), {"eps": 0.4}),
    "one long chain": (RANDOM.permutation(3000)[:, None] * 1.0, {"eps": 1, "min_samples": 3}),
    "all noise": (NOISE, {"eps": 1e-6}),
    "every row a cluster": (NOISE, {"eps": 0.005, "min_samples": 1}),
    "eps spans all": (NOISE, {"eps": 2}),
    "manhattan": (NOISE, {"eps": 0.025, "metric": "manhattan"}),
    "sqeuclidean": (NOISE, {"eps": 0.0004, "metric": "sqeuclidean"}),
    "across the date line": (NOISE * [1, 6.28] - [0.5, 3.14], {"eps": 0.05, "metric": "haversine"}),
    "cosine": (blobs(3000, 3), {"eps": 0.0005, "metric": "cosine"}),
}


def assert_alike(ours, local):
    names = "labels_", "core_sample_indices_", "components_", "point_kinds_"
    for found, name in zip(da.compute(*(getattr(ours, name) for name in names)), names, strict=True):
        np.testing.assert_array_equal(found, getattr(local, name))


@pytest.mark.parametrize("case", CASES)
def test_labels_equal_the_local_ones(case):
    X, settings = CASES[case]
    ours, local = (leiju.DBSCAN(**settings).fit(rows) for rows in (da.from_array(X, chunks=(333, -1)), X))
    assert_alike(ours, local)
    new = X[::3] + settings["eps"] * 1e-3
    np.testing.assert_array_equal(ours.predict(new), local.predict(new))


@pytest.mark.parametrize("choices", [[0, 1, 2.5], [-1, 1, 3]])
def test_on_workers_with_weights_and_empty_partitions(client, choices):
    weights = np.random.default_rng(1).choice(choices, len(NOISE))
    ours = leiju.DBSCAN(0.021).fit(as_dask(NOISE), sample_weight=da.from_array(weights, chunks=700))
    assert_alike(ours, local := leiju.DBSCAN(0.021).fit(NOISE, sample_weight=weights))
    new = NOISE[::-1] ** 2
    np.testing.assert_array_equal(ours.predict(as_dask(new)).compute(), local.predict(new))


def test_a_data_frame_and_a_later_fit_in_memory():
    frame = pytest.importorskip("pandas").DataFrame(NOISE, columns=["x", "y"])
    model = leiju.DBSCAN(0.021).fit(as_dask_frame(frame))
    labels = model.predict(as_dask_frame(frame)).compute()
    np.testing.assert_array_equal(model.fit(frame).labels_, labels)
    np.testing.assert_array_equal(model.fit(NOISE).predict(as_stream(NOISE)), labels)


@pytest.mark.parametrize(("senders", "receivers"), [(1, 1), (40, 3), (2, 35), (34, 37)])
def test_a_shuffle_delivers_every_row_in_order(senders, receivers):
    from leiju.partitions.shuffle import shuffle

    to = np.random.default_rng(0).integers(receivers, size=(senders, 50))
    parcels = [{"to": own, "names": 50 * i + np.arange(50)} for i, own in enumerate(to)]
    for receiver, parcel in enumerate(da.compute(*shuffle(parcels, receivers), scheduler="sync")):
        np.testing.assert_array_equal(parcel["names"], np.flatnonzero(to == receiver))


def test_rows_that_cannot_be_spread_are_not_piled_on_one_worker(monkeypatch):
    monkeypatch.setattr("leiju.density.partitioned.graph._HARMLESS_BYTES", 0)
    with pytest.raises(TypeError, match="100% of the rows on one worker"):
        leiju.DBSCAN(2).fit(da.from_array(NOISE, chunks=(300, -1)))


def test_one_weight_for_all_rows():
    ours, local = (leiju.DBSCAN(0.021).fit(rows, sample_weight=2.0) for rows in (as_dask(NOISE), NOISE))
    assert_alike(ours, local)
