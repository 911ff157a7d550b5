"""The silhouette on Dask equals the one in memory."""

import numpy as np
import pytest
from cuts import as_dask, blobs

from leiju.metrics import silhouette_samples, silhouette_score

da = pytest.importorskip("dask.array")
X = blobs(900)
LABELS = np.r_[np.digitize(X[:-1, 0], [-4, -1, 0, 3]) - 1, 7]  # With noise, and a cluster of one.
WEIGHTS = np.random.default_rng(1).choice([0, 0.5, 1, 4], len(X))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("options", [{}, {"noise": -1, "sample_weight": WEIGHTS}])
def test_each_row_gets_its_local_value(metric, options):
    widths = silhouette_samples(as_dask(X), LABELS, metric=metric, **options)
    assert widths.chunks == as_dask(X).chunks[:1]
    np.testing.assert_allclose(widths.compute(), silhouette_samples(X, LABELS, metric=metric, **options), atol=1e-10)


def test_on_workers_with_lazy_labels_of_text_and_many_clusters(client, monkeypatch):
    monkeypatch.setattr("leiju.metrics.partitioned._MOST_SUMS", 1000)
    names, options = LABELS.astype(str).astype(object), {"noise": "-1", "sample_weight": WEIGHTS}
    score = silhouette_score(as_dask(X), da.from_array(names, chunks=250), **options)
    assert score == pytest.approx(silhouette_score(X, names, **options), rel=1e-10)


def test_a_sample_is_the_local_one(cut):
    ours, local = (silhouette_score(rows, LABELS, sample_size=200, random_state=0) for rows in (cut(X), X))
    assert ours == pytest.approx(local)


@pytest.mark.parametrize(("labels", "message"), [(0 * LABELS, "Number of labels is 1"), (LABELS[1:], "900 rows")])
def test_labels_without_a_silhouette_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        silhouette_score(as_dask(X), labels)
