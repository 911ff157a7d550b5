import numpy as np
import pytest
from tables import shoppers

import leiju

TABLE, _ = shoppers()
X = np.c_[TABLE["income"], TABLE["visits"]]


@pytest.fixture(scope="module")
def result():
    return leiju.cluster(TABLE, columns=["income", "visits"])


def test_two_columns_are_mapped_in_their_own_units(result):
    *segments, centres = leiju.plot.scatter(result).data
    for label, trace in enumerate(segments):
        np.testing.assert_allclose(np.c_[trace.x, trace.y], X[result.labels == label])
        assert (centres.x[label], centres.y[label]) == pytest.approx(X[result.labels == label].mean(axis=0))


def test_more_columns_are_mapped_by_principal_components():
    assert leiju.plot.scatter(leiju.cluster(TABLE)).layout.xaxis.title.text.startswith("Mainly")


def test_the_other_figures_show_the_summary(result):
    assert np.shape(leiju.plot.profile(result.summary).data[0].z) == (3, 3)
    assert sum(leiju.plot.drivers(result).data[0].x) == pytest.approx(1)
    assert list(leiju.plot.elbow(result).data[0].y) == result.summary["choice"]["sses"]


def test_the_curves_of_choose_k_can_be_drawn():
    choice = leiju.choose_k(X.astype(np.float32), ks=[2, 3, 4], random_state=0)
    assert list(leiju.plot.curves(choice).data[0].y) == choice.silhouettes.tolist()


def test_the_animation_moves_the_centres_from_the_start_to_the_result():
    rows = (X / X.std(axis=0)).astype(np.float32)
    model = leiju.KMeans(3, init=rows[[0, 3, 6]], history=True).fit(rows)
    frames = leiju.plot.steps(model, rows).frames
    for frame, centres in ((frames[0], rows[[0, 3, 6]]), (frames[-1], model.cluster_centers_)):
        np.testing.assert_allclose(np.c_[frame.data[1].x, frame.data[1].y], centres, rtol=1e-5)
    with pytest.raises(ValueError, match="history=True"):
        leiju.plot.steps(leiju.KMeans(3).fit(rows), rows)
