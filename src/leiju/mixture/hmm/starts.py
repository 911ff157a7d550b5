"""Where a hidden Markov model starts. Its likelihood has many poor summits, so several guesses race on a sample."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from leiju.backends.interface import Floats
from leiju.backends.local.dense import DenseRows
from leiju.centroid.runs import default_run
from leiju.mixture.em import climb
from leiju.mixture.hmm.steps import BaumWelch, Emitter, Model, Observations, merged

Labels = NDArray[np.int32]

_STRETCHES, _STRETCH = 256, 256
_ROUNDS = (12, 3), (24, 1), (48, 1)  # So many steps for each guess, and so many guesses go on.
_SETTLED = 1e-5  # A gain in log likelihood, for each step observed.
_DOUBT = 0.05  # A guess from labels gives this share of each probability to an even spread.


def sample_of(data: Observations) -> Observations:
    """All steps if they are few; otherwise stretches at even distances, each a sequence or more of its own."""
    count = len(data.values)
    if count <= _STRETCHES * _STRETCH:
        return data
    firsts = np.arange(_STRETCHES) * (count - _STRETCH) // (_STRETCHES - 1)
    rows, fresh = (firsts[:, None] + np.arange(_STRETCH)).ravel(), np.zeros(count + 1, np.bool_)
    fresh[data.lengths.cumsum()] = fresh[firsts] = True
    missing = None if data.missing is None else data.missing[rows]
    if missing is not None and 100 * missing.sum() > 99 * len(rows):
        return data
    return Observations(data.values[rows], np.diff(np.flatnonzero(fresh[rows]), append=len(rows)), missing)


def clusters(features: Floats, k: int, random: np.random.RandomState, weights: Floats | None = None) -> Labels:
    """The labels of a default `KMeans`."""
    return default_run(DenseRows(np.ascontiguousarray(features), weights), min(k, len(features)), random).labels


def smoothed(features: Floats, width: int) -> Floats:
    """The mean over neighbouring steps, in which lasting states stand out from the noise."""
    return uniform_filter1d(features, width, axis=0)


def stages(data: Observations, k: int) -> Labels:
    """Each sequence in k equal pieces, as a left-to-right model would go through it."""
    places = np.arange(len(data.values)) - (data.lengths.cumsum() - data.lengths).repeat(data.lengths)
    return data.observed(places * k // data.lengths.repeat(data.lengths)).astype(np.int32)


def softened(counts: Floats) -> Floats:
    """Rows of probabilities without zeros, which EM could never leave."""
    counts = counts + 1e-9
    return (1 - _DOUBT) * counts / counts.sum(1, keepdims=True) + _DOUBT / counts.shape[1]


def _chain_of(labels: Labels | None, k: int) -> Floats:
    counts = np.ones((k + 1, k))
    if labels is not None:
        counts[:k] = np.bincount(labels[:-1] * k + labels[1:], minlength=k * k).reshape(k, k)
    return softened(counts)


def find_start(
    open_emitter: Callable[[Observations], Emitter],
    given: Model,
    codes: str,
    learner: BaumWelch,
    random: np.random.RandomState,
) -> Model:
    """Guess the parts named in `codes`; the others stay as given. The race refines those that are to be learnt."""
    data = learner.emitter.data
    k, sample = given.chain.shape[1], sample_of(data)
    emitter = learner.emitter if sample is data else open_emitter(sample)
    models = [
        Model(merged(_chain_of(labels, k), given.chain, codes), emissions)
        for emissions, labels in emitter.guesses(given.emissions, codes, random)
    ]
    if len(models) == 1:
        return models[0]
    # The start is left out: a sample's stretches begin anywhere, and one sequence would settle it for good.
    steps = BaumWelch(emitter, learner.extra, "".join(code for code in codes if code in learner.params and code != "s"))
    least_gain = _SETTLED * len(sample.observed(sample.values))
    runs = [climb(steps, model, 0, bool) for model in models]
    for count, kept in _ROUNDS:
        runs = [run if run.converged else climb(steps, run.parameters, count, least_gain.__gt__) for run in runs]
        runs = sorted(runs, key=lambda run: -run.bounds[-1])[:kept]
    best = runs[0].parameters
    return best if sample is data else _opened(best, given, codes, emitter)


def _opened(best: Model, given: Model, codes: str, emitter: Emitter) -> Model:
    """What the sample never showed may yet happen in all rows, so nothing that was guessed stays at zero."""
    slack = 1 / len(emitter.data.values)
    chain = (1 - slack) * best.chain + slack / best.chain.shape[1]
    return Model(merged(chain, given.chain, codes), emitter.opened(best.emissions, slack))
