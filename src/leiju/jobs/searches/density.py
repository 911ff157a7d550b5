"""The methods that find the number of segments by themselves: DBSCAN, HDBSCAN and mean shift."""

from typing import Any

import numpy as np

from leiju.density.bandwidth import estimate_bandwidth
from leiju.density.dbscan import DBSCAN
from leiju.density.hdbscan import HDBSCAN
from leiju.density.meanshift import MeanShift
from leiju.density.outlines import condensed_outline, sweep_outline
from leiju.density.sweep import eps_sweep
from leiju.describe.stability import refitter
from leiju.jobs.assigning.extraction import rule_of
from leiju.jobs.assigning.rules import Labels
from leiju.jobs.methods import MOST_FOUND
from leiju.jobs.searches.search import Search, Task
from leiju.metrics import silhouette_score
from leiju.notes import InputError, Note

_QUANTILES = (0.3, 0.2, 0.14, 0.1, 0.07, 0.05, 0.03)
_EVERY_SEED = 10_000


def by_dbscan(task: Task) -> Search:
    points, options = task.points, task.options
    # Among many rows, a few strays often meet by chance.
    usual = max(min(5, len(points) - 1), round(len(points) ** 0.25))
    least, metric = _fitting("min-samples", options.min_samples or usual, task), options.distance
    task.progress(Note("Trying every radius", "尝试各种半径"))
    sweep = eps_sweep(points, least, metric=metric)
    given = None if options.eps in (None, "auto") else float(options.eps)  # type: ignore[arg-type]
    eps = max(sweep.suggested, 1e-9) if given is None else task.inward(given)
    suggested, found = float(task.outward(sweep.suggested)), int(sweep.at(eps)[0])
    if not 0 < found <= MOST_FOUND:
        raise _unusable(
            found,
            f"--eps {task.outward(eps):.3g}",
            Note(f"a larger radius, such as {suggested:.3g}", f"更大的半径，如 {suggested:.3g}")
            if given
            else Note("a larger --min-samples", "更大的 --min-samples"),
        )
    task.progress(Note("Fitting the segments", "正在分组"))
    model = DBSCAN(eps, min_samples=least, metric=metric).fit(points)
    kinds = model.point_kinds_
    shown = sweep._replace(eps=task.outward(sweep.eps), suggested=suggested)
    choice = {
        "by": "user" if given else "sweep",
        "eps": given or suggested,
        "suggested": suggested,
        "min_samples": least,
        **{kind: np.count_nonzero(kinds == kind) for kind in ("core", "border")},
    }
    figures = {"sweep": sweep_outline(shown, given)}
    rule, refit = rule_of(model, points), refitter(model, points)
    return Search("dbscan", rule, refit, choice, False, lambda former: figures, {"point_kind": kinds}, thinning=False)


def by_hdbscan(task: Task) -> Search:
    points, options = task.points, task.options
    size = options.min_cluster_size or max(min(5, len(points) - 1), round(len(points) ** 0.5))
    size, least = (
        _fitting("min-cluster-size", size, task),
        _fitting("min-samples", options.min_samples or min(size, 10), task),
    )

    task.progress(Note("Fitting the segments", "正在分组"))
    model = HDBSCAN(size, min_samples=least, metric=options.distance).fit(points)
    if not model.n_clusters_:
        model.set_params(allow_single_cluster=True).fit(points)
    if not 0 < model.n_clusters_ <= MOST_FOUND:
        advice = Note("a larger size", "更大的值") if model.n_clusters_ else Note("a smaller size", "更小的值")
        raise _unusable(model.n_clusters_, f"--min-cluster-size {size}", advice)

    def figures(former: Labels) -> dict[str, Any]:
        tree, numbers = (
            condensed_outline(model.condensed_tree_, model.selection_),
            {old: new for new, old in enumerate(former)},
        )
        return {
            "condensed": tree | {"clusters": [c | {"label": numbers.get(c["label"], -1)} for c in tree["clusters"]]}
        }

    choice = {"by": "user" if options.min_cluster_size else "size", "min_cluster_size": size, "min_samples": least}
    return Search("hdbscan", rule_of(model, points), refitter(model, points), choice, False, figures, thinning=False)


def by_mean_shift(task: Task) -> Search:
    points, given = task.points, task.options.bandwidth
    sample = points[task.sample(task.options.chosen_method.search_rows)]

    def score(bandwidth: float) -> float:
        labels = MeanShift(bandwidth=bandwidth).fit(sample).labels_
        sizes = np.sort(np.bincount(labels))
        # A few strays apart from everything else would have the best silhouette of all.
        splits = 1 < len(sizes) < len(sample) and sizes[-2] >= len(sample) / 50
        return silhouette_score(sample, labels) if splits else -1

    if given:
        bandwidth = task.inward(given)
    else:
        task.progress(Note("Trying bandwidths", "尝试不同的带宽"))
        widths = [estimate_bandwidth(sample, quantile=max(share, 2.001 / len(sample))) for share in _QUANTILES]
        bandwidth = max([width for width in widths if width > 0] or [1e-3], key=score)
    task.progress(Note("Fitting the segments", "正在分组"))
    seeds = points[task.sample(_EVERY_SEED)] if len(points) > _EVERY_SEED else None
    model = MeanShift(bandwidth=bandwidth, seeds=seeds).fit(points)
    if (found := len(model.cluster_centers_)) > MOST_FOUND:
        raise _unusable(found, f"--bandwidth {task.outward(bandwidth):.3g}", Note("a larger bandwidth", "更大的带宽"))
    choice = {
        "by": "user" if given else "bandwidths",
        "bandwidth": given or task.outward(bandwidth),
        "seeds": None if seeds is None else len(seeds),
    }
    return Search(
        "meanshift",
        rule_of(model, points),
        lambda rows: MeanShift(bandwidth=bandwidth).fit(points[rows]).labels_,
        choice,
    )


def _fitting(name: str, value: int, task: Task) -> int:
    if value > (rows := len(task.points)):
        raise InputError(
            f"--{name} {value} is more than the {rows:,} rows.", f"--{name} {value} 超过了总行数 {rows:,}。"
        )
    return value


def _unusable(found: int, setting: str, advice: Note) -> InputError:
    if not found:
        return InputError(
            f"With {setting} every row is noise. Try {advice.en}.", f"{setting} 使所有行都成为噪声，请尝试{advice.zh}。"
        )
    return InputError(
        f"{setting} gives {found:,} segments, and the limit is {MOST_FOUND:,}. Try {advice.en}.",
        f"{setting} 得到 {found:,} 组，超过 {MOST_FOUND:,} 组的上限，请尝试{advice.zh}。",
    )
