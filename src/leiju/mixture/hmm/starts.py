"""Where a hidden Markov model starts. Its likelihood has many poor summits, so several guesses race on a sample."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from leiju.backends.interface import Floats
from leiju.backends.local.dense import DenseRows
from leiju.centroid.seeding import plusplus
from leiju.mixture.em import Climb, climb
from leiju.mixture.hmm.guesses import Labels, rough_clusters, smoothed, softened
from leiju.mixture.hmm.steps import BaumWelch, Emitter, Model, Observations, merged

_STRETCH = 256
_FEWEST, _MOST, _ODD = 32, 240, 16  # A sample has a quarter of the stretches, within these limits, and some odd ones.
_ROUNDS = (12, 3), (24, 1), (48, 1)  # So many steps for each guess, and so many guesses go on.
_SETTLED = 1e-5  # A gain in log likelihood, for each step observed.
_SWAPS, _SPLITS = 4, 6  # The most states that are moved, and the most places that are tried for each.
_FEWEST_FOR_SWAPS = 1000  # In fewer steps, a swap would mostly fit their noise.


def sample_of(data: Observations, random: np.random.RandomState) -> Observations:
    """All steps if they are few. Otherwise stretches at even distances; and, for the sake of rare states, stretches
    whose means lie far apart."""
    firsts = np.arange(0, len(data.values), _STRETCH)
    if (count := min(max(len(firsts) // 4, _FEWEST), _MOST)) + _ODD >= len(firsts):
        return data
    sizes = np.diff(firsts, append=len(data.values))
    means = np.add.reduceat(data.values, firsts).reshape(len(firsts), -1) / sizes[:, None]
    means = (means - means[0]) / np.maximum(means.std(0), 1e-300)
    chosen = np.zeros(len(firsts), np.bool_)
    chosen[np.arange(count) * len(firsts) // count] = chosen[plusplus(DenseRows(means), _ODD, random)] = True
    rows, fresh = np.flatnonzero(chosen.repeat(sizes)), np.zeros(len(data.values) + 1, np.bool_)
    fresh[data.lengths.cumsum()] = fresh[firsts[1:][~chosen[:-1]]] = fresh[0] = True
    missing = None if data.missing is None else data.missing[rows]
    if missing is not None and len(rows) - missing.sum() < _FEWEST_FOR_SWAPS:
        return data
    return Observations(data.values[rows], np.diff(np.flatnonzero(fresh[rows]), append=len(rows)), missing)


class _Race:
    """Guesses the parts named in `codes`, and refines those of them that are to be learnt."""

    def __init__(self, steps: BaumWelch, given: Model, codes: str, random: np.random.RandomState) -> None:
        self.steps, self.emitter, self.given, self.codes, self.random = steps, steps.emitter, given, codes, random
        self.k = given.chain.shape[1]

    def model(self, labels: Labels | None) -> Model:
        k, counts = self.k, np.ones((self.k + 1, self.k))
        if labels is not None:
            counts[:k] = np.bincount(labels[:-1] * k + labels[1:], minlength=k * k).reshape(k, k)
        emissions = self.emitter.guess(labels, self.given.emissions, self.codes, self.random)
        return Model(merged(softened(counts), self.given.chain, self.codes), emissions)

    def best(self, labellings: Iterable[Labels], least_gain: float, *rivals: Climb) -> Climb:
        """The likeliest after a few steps go on for more."""
        runs = [*rivals, *(Climb(self.model(labels), [], False) for labels in labellings)]
        for count, kept in _ROUNDS:
            ran = (
                run if run.converged else climb(self.steps, run.parameters, count, lambda gain: gain < least_gain)
                for run in runs
            )
            runs = sorted(ran, key=lambda run: -run.bounds[-1])[:kept]
        return runs[0]

    def swaps(self, model: Model, features: Floats) -> Iterator[Labels]:
        """Labels in which the state that would be missed least has taken half of another, for each of the largest."""
        sequences, source = self.emitter.sequences, self.emitter.source(model.emissions)
        chains = [softened(model.chain) * (np.arange(self.k) != state) for state in range(self.k)]
        paths = (sequences.likeliest_states(chain / chain.sum(1, keepdims=True), source) for chain in chains)
        spare, (_, states) = max(enumerate(paths), key=lambda found: found[1][0])
        labels = self.emitter.data.observed(states).astype(np.int32)
        sizes = np.bincount(labels)
        for state in np.argsort(-sizes, kind="stable")[: min(_SPLITS, np.count_nonzero(sizes > 1))]:
            swapped, own = labels.copy(), np.flatnonzero(labels == state)
            swapped[own[rough_clusters(smoothed(features[own], 3), 2, self.random) == 1]] = spare
            yield swapped


def find_start(
    open_emitter: Callable[[Observations], Emitter],
    learner: BaumWelch,
    given: Model,
    codes: str,
    random: np.random.RandomState,
    refine: bool,
) -> Model:
    """Guess the parts named in `codes`; the others stay as given. Unless asked to `refine`, take the first guess."""
    if not set(codes) & set("me") or given.chain.shape[1] == 1:
        return _Race(learner, given, codes, random).model(None)
    data = learner.emitter.data
    emitter = learner.emitter if (sample := sample_of(data, random)) is data else open_emitter(sample)
    # The start is left out: a sample's stretches begin anywhere, and one sequence would settle it for good.
    learnt = "".join(code for code in codes if code in learner.params and code != "s")
    race, features = _Race(BaumWelch(emitter, learner.extra, learnt), given, codes, random), emitter.features(random)
    labellings = list(islice(emitter.labellings(features, random), None if refine else 1))
    if len(labellings) == 1:
        return race.model(labellings[0])
    best = race.best(labellings, least_gain := _SETTLED * len(features))
    for _ in range(_SWAPS if len(features) >= _FEWEST_FOR_SWAPS else 0):
        before, best = best, race.best(race.swaps(best.parameters, features), least_gain, best._replace(converged=True))
        if best.bounds[-1] < before.bounds[-1] + 1 + 100 * least_gain:
            break
    # What the race has ruled out may yet happen in all rows, so nothing that was guessed stays at zero.
    (chain, emissions), slack = best.parameters, 0.01 / len(features)
    chain = merged((1 - slack) * chain + slack / race.k, given.chain, codes)
    return Model(chain, emitter.opened(emissions, slack))
