import json

import numpy as np
import pytest
from sklearn.datasets import make_moons

from leiju import HDBSCAN, eps_sweep
from leiju.density.outlines import condensed_outline, sweep_outline
from leiju.plot import density

MOONS = make_moons(3000, noise=0.06, random_state=0)[0]
ODD = [np.ones((9, 2)), np.repeat([[0.0], [1], [9]], 8, axis=0), np.arange(6.0)[:, None]]


def test_the_band_spans_the_radii_with_as_many_clusters():
    sweep = eps_sweep(MOONS)
    figure = density.eps_sweep(sweep)
    band, line = figure.layout.shapes
    assert band.x0 < line.x0 == sweep.suggested < band.x1 and len(figure.data[0].x) < 500
    counts = sweep.at([np.nextafter(band.x0, 0), band.x0, np.nextafter(band.x1, 0), band.x1])[0]
    assert (counts == 2).tolist() == [False, True, True, False]
    np.testing.assert_array_equal([trace.y for trace in figure.data], sweep.at(figure.data[0].x))


@pytest.mark.parametrize("branches", [1, 5, 1000])
def test_the_outline_of_a_tree_loses_no_rows(branches):
    model = HDBSCAN(10, cluster_selection_method="leaf").fit(MOONS)
    outline = condensed_outline(model.condensed_tree_, model.selection_, branches)
    clusters, kept = outline["clusters"], [cluster for cluster in outline["clusters"] if cluster["kept"]]
    assert clusters[0]["sizes"][0] == len(MOONS) and len(kept) == min(branches, model.n_clusters_)
    assert len(kept) + outline["hidden"] == model.n_clusters_
    assert all(cluster["sizes"][0] == (model.labels_ == cluster["label"]).sum() for cluster in kept)
    assert all(cluster["sizes"][-1] == 0 and (np.diff(cluster["heights"]) <= 0).all() for cluster in clusters)


@pytest.mark.parametrize("X", [MOONS, *ODD], ids=np.shape)
def test_figures_come_from_plain_data_in_both_languages(X):
    model = HDBSCAN().fit(X)
    outlines = sweep_outline(eps_sweep(X)), condensed_outline(model.condensed_tree_, model.selection_)
    sweep, tree = json.loads(json.dumps(outlines, allow_nan=False))
    for draw, outline in (
        (density.sweep_figure, sweep),
        (density.k_distance_figure, sweep),
        (density.condensed_figure, tree),
    ):
        assert "半径" in json.dumps(draw(outline, "zh"), ensure_ascii=False, allow_nan=False)
        assert len(draw(outline, "en")["data"][-1]["x"]) > 1


def test_the_wrong_object_gets_a_message():
    with pytest.raises(ValueError, match="fit an HDBSCAN"):
        density.condensed_tree(HDBSCAN())
    with pytest.raises(TypeError, match="eps_sweep"):
        density.k_distances(MOONS)
