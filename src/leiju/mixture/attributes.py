"""Between a `Mixture` and the parameters and attributes that `GaussianMixture` has in common with scikit-learn's."""

from typing import Any, NamedTuple

import numpy as np

from leiju.backends.interface import Floats
from leiju.kernels.gaussians.estimates import multiply_factors
from leiju.mixture.covariances import Estimate, factors_of, is_positive_definite, shape_of, stacked, unstacked
from leiju.mixture.steps import Mixture, MixtureSteps

_LARGEST32 = float(np.finfo(np.float32).max)


class Given(NamedTuple):
    """The parts of a start that the caller gave."""

    weights: Floats | None
    means: Floats | None
    covariances: Floats | None
    factors: Floats | None

    def whole(self) -> Mixture | None:
        """The start, if no part is missing."""
        return None if any(part is None for part in self) else Mixture._make(self)

    def laid_over(self, steps: MixtureSteps, drawn: Estimate) -> Mixture:
        """The start, with the missing parts taken from one that was drawn."""
        if self.factors is None:
            start = steps.maximise(None, drawn)
        else:
            start = Mixture(drawn.counts / steps.total, drawn.means, self.factors, self.factors)
        return Mixture._make(other if part is None else part for part, other in zip(self, start, strict=True))


def _read(values: Any, shape: tuple[int, ...], name: str) -> Floats:
    array = np.array(values, np.float64, order="C")
    if array.shape != shape:
        raise ValueError(f"The parameter '{name}' should have the shape of {shape}, but got {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"The parameter '{name}' contains NaN or infinity.")
    return array


def _read_weights(values: Any, k: int) -> Floats:
    weights = _read(values, (k,), "weights")
    if weights.min() < 0 or weights.max() > 1:
        raise ValueError(
            "The parameter 'weights' should be in the range [0, 1], "
            f"but got max value {weights.max():.5f}, min value {weights.min():.5f}"
        )
    if abs(weights.sum() - 1) > 1e-6:
        raise ValueError(f"The parameter 'weights' should be normalized, but got sum(weights) = {weights.sum():.5f}")
    return weights


def _read_stack(values: Any, kind: str, k: int, columns: int, name: str) -> Floats:
    stack = stacked(_read(values, shape_of(kind, k, columns), f"{kind} {name}"), kind, columns)
    if not is_positive_definite(stack):
        demand = "symmetric, positive-definite" if kind in ("full", "tied") else "positive"
        raise ValueError(f"'{kind} {name}' should be {demand}")
    return stack


def _gram(stack: Floats) -> Floats:
    """F' F for each F."""
    if stack.shape[2] == 1:
        return stack**2
    products = np.empty(stack.shape)
    multiply_factors(stack, products)
    return products


def read_given(model: Any, columns: int) -> Given:
    """Check `weights_init`, `means_init` and `precisions_init`."""
    k, covariances, factors = model.n_components, None, None
    weights = None if model.weights_init is None else _read_weights(model.weights_init, k)
    means = None if model.means_init is None else _read(model.means_init, (k, columns), "means")
    if model.precisions_init is not None:
        precisions = _read_stack(model.precisions_init, model.covariance_type, k, columns, "precision")
        covariances = _gram(factors_of(precisions))
        factors = factors_of(covariances)
    return Given(weights, means, covariances, factors)


def _shown(mixture: Mixture, kind: str) -> dict[str, Floats]:
    """The attributes that define the densities."""
    upper = mixture.factors.mT if kind in ("full", "tied") else mixture.factors
    return {"weights_": mixture.weights, "means_": mixture.means, "precisions_cholesky_": unstacked(upper, kind)}


def fitted_attributes(mixture: Mixture, kind: str, dtype: Any) -> dict[str, Any]:
    """The attributes, in float32 if the rows were and it can hold them; `_exact` then keeps all digits."""
    shown = _shown(mixture, kind)
    shown["covariances_"] = unstacked(mixture.covariances, kind)
    shown["precisions_"] = unstacked(_gram(mixture.factors), kind)
    narrow = dtype == np.float32 and max(shown["covariances_"].max(), shown["precisions_"].max()) < _LARGEST32
    with np.errstate(under="ignore"):
        copies = {
            name: values.astype(np.float32 if narrow else np.float64, order="C") for name, values in shown.items()
        }
    return copies | {"_exact": mixture if narrow else None}


def _is_rounded(shown: Any, exact: Floats) -> bool:
    return getattr(shown, "dtype", None) == np.float32 and np.array_equal(shown, exact.astype(np.float32))


def current_mixture(model: Any, columns: int, k: int | None = None) -> Mixture:
    """What the attributes say now: they may have been set by hand. If k is given, they must have so many components."""
    kind, state, k = model.covariance_type, vars(model), k or len(model.means_)
    if np.shape(model.means_) != (k, columns):
        raise ValueError(f"means_ has the shape {np.shape(model.means_)}, but X and n_components need {(k, columns)}.")
    exact = state.get("_exact")
    if exact is not None and all(_is_rounded(state.get(name), part) for name, part in _shown(exact, kind).items()):
        return exact
    weights, means = _read(model.weights_, (k,), "weights_"), _read(model.means_, (k, columns), "means_")
    if "precisions_cholesky_" not in state:
        covariances = _read_stack(model.covariances_, kind, k, columns, "covariance")
        return Mixture(weights, means, covariances, factors_of(covariances))
    upper = _read(model.precisions_cholesky_, shape_of(kind, k, columns), "precisions_cholesky_")
    factors = stacked(upper.mT if kind in ("full", "tied") else upper, kind, columns)
    if factors.shape[2] > 1 and factors[:, ~np.tri(columns, dtype=bool)].any():  # Any square root of the precision.
        factors = factors_of(_gram(factors_of(factors.mT @ factors)))
    covariances = stacked(np.asarray(model.covariances_), kind, columns) if "covariances_" in state else factors
    return Mixture(weights, means, covariances, factors)
