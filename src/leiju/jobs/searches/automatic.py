"""The default: let `AutoCluster` choose the method and the number of segments."""

from dataclasses import replace

import numpy as np

from leiju.centroid.kmeans import KMeans
from leiju.classify.neighbours import KNeighborsClassifier
from leiju.jobs.assigning.extraction import condensed_rule, rule_of
from leiju.jobs.assigning.rules import Labels, View
from leiju.jobs.searches.counted import count_for
from leiju.jobs.searches.search import Search, Task
from leiju.notes import Note
from leiju.selection.auto import AutoCluster

_FEWEST, _MOST, _ROWS_EACH = 3, 8, 30
"""So many segments can be acted on, if each has rows enough. Clear groups are kept whatever their number."""

_CURVE_ROWS, _REFIT_ROWS = 5_000, 1_000


def automatically(task: Task) -> Search:
    points, k, seed = task.points, task.options.k, task.options.seed
    task.progress(Note("Trying methods", "尝试各种方法"))
    most = min(max(len(points) // _ROWS_EACH, _FEWEST + 1), _MOST)
    useful = None if k or len(points) < _ROWS_EACH else (_FEWEST, most)
    model = AutoCluster(k, preferred_range=useful, categories=task.categories, random_state=seed).fit(points)
    view, estimator, found = View(model.view_.centre, model.view_.matrix), model.estimator_, model.n_clusters_
    if by_rows := isinstance(estimator, KNeighborsClassifier):
        rule = condensed_rule(view.of(points[model.sample_indices_]), model.labels_[model.sample_indices_], "euclidean")
    else:
        rule = rule_of(estimator, points)

    def refit(rows: Labels) -> Labels:
        count = min(found, len(np.unique(points[rows], axis=0)))
        if isinstance(estimator, KMeans):
            return KMeans(count, random_state=seed).fit(view.of(points[rows])).labels_
        again = AutoCluster(count, methods=[model.method_], categories=task.categories, random_state=seed)
        return again.set_params(sample_size=max(_REFIT_ROWS, 20 * count)).fit(points[rows]).labels_

    choice = count_for(task, KMeans(), points, found, _CURVE_ROWS)[1] | {
        "by": "auto",
        "sliced": model.sliced_,
        "reasons": [reason._asdict() for reason in model.reasons_],
        "candidates": [
            {"method": c.method, "k": c.n_clusters, "pieces": c.pieces, "verdict": c.evidence.verdict}
            | {"reason": c.reason._asdict()}
            for c in model.candidates_
        ],
    }
    return Search(model.method_, replace(rule, view=view), refit, choice, not by_rows, evidence=model.evidence_)
