"""The most rows that k boxes on a grid can cover, by integer programming."""

from itertools import product

import numpy as np
from scipy.optimize import LinearConstraint, milp


def most_covered(rows, tolerances, steps, k):
    lines = [np.arange(np.floor(x.min() / s), np.ceil(x.max() / s) + 1) * s for x, s in zip(rows.T, steps, strict=True)]
    covers = np.unique([(np.abs(rows - centre) <= tolerances).all(axis=1) for centre in product(*lines)], axis=0)
    is_box = np.r_[np.ones(len(covers)), np.zeros(len(rows))]
    needs_a_box = LinearConstraint(np.c_[covers.T, -np.eye(len(rows))], lb=0)
    best = milp(
        is_box - 1, integrality=is_box, bounds=(0, 1), constraints=[needs_a_box, LinearConstraint(is_box, ub=k)]
    )
    return round(-best.fun)
