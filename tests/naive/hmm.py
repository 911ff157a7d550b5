"""Hidden Markov models by the textbook, in logarithms. `logs` holds each step's log likelihood under each state."""

import numpy as np


def _log(values):
    with np.errstate(divide="ignore"):
        return np.log(values)


def forward_backward(start, transitions, logs, lengths):
    """The log likelihood, the posteriors, and the expected numbers of starts and of transitions."""
    start, transitions, add = _log(start), _log(transitions), np.logaddexp.reduce
    total, posteriors, starts, moves = 0, [], 0, np.zeros_like(transitions)
    for steps in np.split(logs, np.cumsum(lengths)[:-1]):
        forward, backward = np.zeros((2, *steps.shape))
        forward[0] = start + steps[0]
        for t in range(1, len(steps)):
            forward[t] = add(forward[t - 1, :, None] + transitions, 0) + steps[t]
            backward[-t - 1] = add(transitions + steps[-t] + backward[-t], 1)
        likelihood = add(forward[-1])
        posteriors.append(np.exp(forward + backward - likelihood))
        moves += np.exp(forward[:-1, :, None] + transitions + (steps + backward)[1:, None] - likelihood).sum(0)
        total, starts = total + likelihood, starts + posteriors[-1][0]
    return total, np.concatenate(posteriors), starts, moves


def path_log_probability(start, transitions, logs, states):
    return (
        _log(start[states[0]]) + _log(transitions[states[:-1], states[1:]]).sum() + logs[range(len(logs)), states].sum()
    )
