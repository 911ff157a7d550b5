"""What estimators say when the rows cannot make as many clusters as were asked for."""

import warnings

from sklearn.exceptions import ConvergenceWarning


def check_enough_rows(rows: int, k: int) -> None:
    """Raise a ValueError if there are fewer rows than clusters."""
    if rows < k:
        raise ValueError(f"n_samples={rows} should be >= n_clusters={k}.")


def warn_if_empty(k: int, empty: int, stacklevel: int) -> None:
    """Warn, from `stacklevel` as the caller counts it, if some of the k clusters are empty."""
    if empty:
        warnings.warn(
            f"Number of distinct clusters ({k - empty}) found smaller than n_clusters ({k}). "
            "Possibly due to duplicate points in X.",
            ConvergenceWarning,
            stacklevel=stacklevel + 2,  # This function, and the guard around `fit`.
        )
