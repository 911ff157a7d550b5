"""Find the segments, and test how far they can be trusted."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from leiju.describe.stability import SHAKY, stability
from leiju.jobs.assigning.rules import Labelling, Labels, Rows
from leiju.jobs.searches.search import Search, Task
from leiju.metrics import silhouette_score
from leiju.notes import InputError, Note
from leiju.selection.evidence import Evidence, Verdict, judge

_SCORED_ROWS = 20_000
_SEARCHES = {
    "auto": ("automatic", "automatically"),
    "dbscan": ("density", "by_dbscan"),
    "hdbscan": ("density", "by_hdbscan"),
    "meanshift": ("density", "by_mean_shift"),
    "gmm": ("mixtures", "by_mixture"),
    "hmm": ("mixtures", "by_states"),
}


@dataclass(frozen=True)
class Fit:
    """Segments numbered from the largest down, with -1 for noise, and the evidence about them.

    `former` gives each segment's number in the search. The scores leave the noise out.
    """

    search: Search
    found: Labelling
    former: Labels
    silhouette: float | None
    evidence: Evidence
    verdict: Verdict
    stability: list[float | None]


def fit_segments(task: Task) -> Fit:
    _check_rows(task)
    module, function = _SEARCHES.get(task.options.method, ("counted", "by_count"))  # Only that family is loaded.
    search: Search = getattr(import_module(f"leiju.jobs.searches.{module}"), function)(task)
    # The labels come from the rule that is saved, so that the saved model gives them again.
    rule, found, former = search.rule.by_size(search.rule.apply(Rows(task.points, task.preparation, task.sequences)))
    labels = found.labels

    task.progress(Note("Testing whether the segments are real", "检验分组是否真实存在"))
    evidence = search.evidence or judge(task.points, labels, categories=task.categories, random_state=task.options.seed)
    task.progress(Note("Testing their stability", "检验各组的稳定性"))
    effort: dict[str, Any] = (
        {} if search.thinning else {"most": None, "rounds": 10 if len(labels) <= _SCORED_ROWS else 3}
    )
    overlaps = stability(labels, search.refit, np.random.default_rng(task.options.seed), **effort)
    tested = [overlap for overlap in overlaps if overlap is not None]
    shaky = evidence.verdict == "clear" and tested and np.mean(np.less(tested, SHAKY)) >= 0.5
    verdict = "weak" if shaky or (evidence.verdict == "none" and search.choice.get("lasting")) else evidence.verdict
    return Fit(replace(search, rule=rule), found, former, _silhouette(task, labels), evidence, verdict, overlaps)


def _silhouette(task: Task, labels: Labels) -> float | None:
    rows = task.sample(_SCORED_ROWS)
    rows = rows[labels[rows] >= 0]
    if not 1 < len(np.unique(labels[rows])) < len(rows):
        return None
    return float(silhouette_score(task.points[rows], labels[rows], metric=task.options.distance))


def _check_rows(task: Task) -> None:
    if task.points.shape[1] < (fewest := {"cosine": 2, "correlation": 3}.get(metric := task.options.distance, 1)):
        raise InputError(
            f"--metric {metric} needs at least {fewest} columns or components.",
            f"--metric {metric} 至少需要 {fewest} 列或 {fewest} 个主成分。",
        )
    seen, k = set(), task.options.k or 2
    for row in task.points:
        seen.add((row + 0).tobytes())
        if len(seen) >= k:
            return
    raise InputError(
        f"{k} segments cannot be made from {len(seen):,} different rows.",
        f"只有 {len(seen):,} 行互不相同，无法分成 {k} 组。",
    )
