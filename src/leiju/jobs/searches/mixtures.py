"""The methods whose segments are Gaussian: mixtures, and hidden Markov models."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

import leiju
from leiju.centroid.kmeans import KMeans
from leiju.features.sequences import Sequences
from leiju.jobs.assigning.extraction import rule_of
from leiju.jobs.assigning.rules import Floats, Labels, View
from leiju.jobs.searches.counted import count_for
from leiju.jobs.searches.search import Search, Task
from leiju.notes import InputError, Note

_FEW_VALUES, _SPIKE = 7, 0.1
_ROWS_A_COLUMN = 40
_MOST_STATES, _STRETCHES, _ENOUGH = 8, 30, 0.95
_STEPS, _STEPS_A_STATE = 20_000, 12


def by_mixture(task: Task) -> Search:
    view, points = _in_floors(task)
    shape, seed = _covariance(task), task.options.seed
    estimator = leiju.GaussianMixture(covariance_type=shape, reg_covar=1.0, random_state=seed)
    k, choice = count_for(task, estimator, points, task.options.k, task.options.chosen_method.search_rows)

    def fitted(rows: Floats) -> Any:
        return leiju.GaussianMixture(**estimator.get_params() | {"n_components": min(k, len(rows))}).fit(rows)

    task.progress(Note(f"Fitting {k} segments", f"正在分成 {k} 组"))
    rule = replace(rule_of(fitted(points), points), view=view)
    return Search("gmm", rule, lambda rows: fitted(points[rows]).predict(points[rows]), choice | {"covariance": shape})


def by_states(task: Task) -> Search:
    if len(task.points) < (fewest := _STEPS_A_STATE * (task.options.k or 2)):
        raise InputError(
            f"--method hmm needs {_STEPS_A_STATE} rows for each state, and so at least {fewest:,}.",
            f"--method hmm 要求每个状态有 {_STEPS_A_STATE} 行，因此至少需要 {fewest:,} 行。",
        )
    view, points = _in_floors(task)
    sequences, shape = task.sequences or Sequences.single(len(points)), _covariance(task)
    generator = np.random.default_rng(task.options.seed)

    def fitted(k: int, part: Sequences) -> Any:
        steps = len(part.order)
        floor = steps if shape == "tied" else steps / k  # What this adds to the sums of squares adds 1 to a variance.
        prior = floor * np.eye(points.shape[1]) if shape in ("full", "tied") else floor
        settings: dict[str, Any] = {
            "covariance_type": shape,
            "min_covar": 1.0,
            "covars_prior": prior,
            "random_state": task.options.seed,
        }
        chain = leiju.GaussianHMM(k, n_iter=200, tol=1e-4 * steps, init_params="stc", **settings)
        # The model's own start would count every feature alike, whatever its weight.
        chain.means_ = view.of(KMeans(k, random_state=task.options.seed).fit(task.points[part.order]).cluster_centers_)
        return chain.fit(points[part.order], part.lengths)

    task.progress(Note("Trying numbers of states", "尝试不同的状态数"))
    part = sequences.stretches(_STRETCHES, _STEPS / len(points), generator)
    most = min(_MOST_STATES, len(part.order) // (2 * _STEPS_A_STATE), len(np.unique(points[part.order], axis=0)))
    ks = np.arange(1, max(most, 2) + 1)
    bics = np.array([fitted(k, part).bic(points[part.order], part.lengths) for k in ks.tolist()])
    # On a long real record every further state fits a little better, so nearly the best is enough.
    gains = bics[0] - bics[1:]
    best = int(ks[1:][np.argmax(gains >= min(_ENOUGH * gains.max(), gains.max()))])
    k = task.options.k or best

    def refit(rows: Labels) -> Labels:
        """Scattered rows would lose their neighbours, so the states are fitted to random stretches."""
        chain, states = (
            fitted(k, sequences.stretches(_STRETCHES, min(2 / 3, _STEPS / len(points)), generator)),
            np.empty(len(points), np.intp),
        )
        states[sequences.order] = chain.predict(points[sequences.order], sequences.lengths)
        return states[rows]

    task.progress(Note(f"Fitting {k} states", f"正在拟合 {k} 个状态"))
    chain = fitted(k, sequences)
    choice = {
        "lasting": _order_tells(chain, points[part.order], part.lengths),
        "by": "user" if task.options.k else "bic",
        "best": best,
        "sample": len(part.order) if len(part.order) < len(points) else None,
        "ks": ks,
        "bics": bics,
        "covariance": shape,
    }
    return Search("hmm", replace(rule_of(chain, points), view=view), refit, choice)


def _order_tells(chain: Any, steps: Floats, lengths: Labels) -> bool:
    """Tell whether the transitions pay for themselves by the BIC, against states drawn afresh at each step."""
    forgetful, k = copy.copy(chain), chain.n_components
    forgetful.transmat_ = np.tile(chain.predict_proba(steps, lengths).mean(axis=0), (k, 1))
    return bool(2 * (chain.score(steps, lengths) - forgetful.score(steps, lengths)) > k * (k - 1) * np.log(len(steps)))


def _covariance(task: Task) -> str:
    rows, width = task.points.shape
    return task.options.covariance or ("full" if rows >= _ROWS_A_COLUMN * width else "diag")


def _in_floors(task: Task) -> tuple[View, Floats]:
    """Measure each feature in units of the least spread that a segment may have in it.

    The likelihood has no limit where rows share a value, so the segments would otherwise be those of some category, or
    of the zeros in a column. Under a floor of half a step, a split along one such column costs more than it gains.
    """
    sample = task.points[task.sample(5_000)].astype(float)
    floors = np.full(sample.shape[1], np.sqrt(sample.var(axis=0).mean()) / 1_000 or 1)
    for j, column in enumerate([] if task.preparation.on_globe else sample.T):
        values, counts = np.unique(column, return_counts=True)
        if 1 < len(values) <= min(_FEW_VALUES, len(column) / 4):
            floors[j] = np.abs(np.subtract(*values[np.argsort(-counts, kind="stable")[:2]])) / 2
        else:
            floors[j] = max(floors[j], column.std() / (5 if counts.max() > max(_SPIKE * len(column), 1) else 30))
    view = View(sample.mean(axis=0), np.diag(1 / floors))
    return view, (task.points - view.centre) / floors
