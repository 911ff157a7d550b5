import json

import numpy as np
import pytest
from sklearn.datasets import make_blobs

import leiju
from leiju.describe.choices import comparison_outline, criteria_outline
from leiju.plot.choice import compare, criteria, silhouette

X, LABELS = make_blobs(150, centers=[[0, 0, 0], [9, 0, 0], [0, 9, 0]], random_state=0)


def titles(figure):
    return [note.text for note in figure.layout.annotations]


def test_each_criterion_has_its_curve_and_the_votes_are_counted():
    choice = leiju.choose_k(X, ks=range(1, 7), random_state=0)
    figure = criteria(choice)
    assert list(figure.data[0].y) == [None, *choice.silhouettes[1:]]
    assert list(figure.data[-1].y) == [list(choice.votes.values()).count(k) for k in range(1, 7)]
    assert "k = 3" in titles(figure)[-1] and "推荐" in titles(criteria(choice, "zh"))[-1]
    json.dumps(criteria_outline(choice), allow_nan=False)


def test_the_silhouette_plot_leaves_noise_out_and_says_so():
    labels = np.where(np.arange(150) < 15, -1, LABELS)
    figure = silhouette(X, labels, metric="manhattan")
    assert len(figure.data) == 3 and "10.0% noise" in figure.layout.xaxis.title.text
    expected = leiju.metrics.silhouette_score(X, labels, metric="manhattan", noise=-1)
    assert figure.layout.shapes[0].x0 == pytest.approx(expected)


def test_the_candidates_stand_side_by_side_with_the_winner_first():
    model = leiju.AutoCluster(sample_size=100, random_state=0).fit(X)
    figure = compare(model, X)
    assert [len(trace.x) for trace in figure.data] == [100] * len(model.candidates_)
    assert ["chosen" in title for title in titles(figure)] == [True] + [False] * (len(figure.data) - 1)
    json.dumps(comparison_outline(model, X), allow_nan=False)
    with pytest.raises(ValueError, match="fitted to"):
        compare(model, X[:100])


def test_one_group_has_one_colour_in_every_panel_and_names_stay_text():
    figure = compare({"<i>a": LABELS, "b": (LABELS + 1) % 3, "c": LABELS * 0}, X)
    assert figure.data[0].marker.color == figure.data[1].marker.color
    assert "&lt;i&gt;a" in titles(figure)[0] and "clear" in titles(figure)[1] and "no groups" in titles(figure)[2]
