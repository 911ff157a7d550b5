"""The one driver for every model that is fitted by expectation and maximisation (Dempster, Laird and Rubin 1977)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol


class Steps(Protocol):
    """A kind of model, and the back end that holds its rows."""

    def expect(self, parameters: Any) -> tuple[float, Any]:
        """The log likelihood, on the scale of the tolerance, and the sufficient statistics."""

    def maximise(self, parameters: Any, statistics: Any) -> Any:
        """The next parameters. The given ones stay as they are."""


class Climb(NamedTuple):
    """A run."""

    parameters: Any
    bounds: list[float]
    """The log likelihood before each update."""
    converged: bool


def climb(
    steps: Steps,
    parameters: Any,
    max_iter: int,
    settled: Callable[[float], bool],
    report: Callable[[int, float, float], None] | None = None,
    previous: float = -math.inf,
) -> Climb:
    """Alternate the steps until the gain in log likelihood is `settled`. `report` gets each step, bound and gain."""
    bounds: list[float] = []
    while len(bounds) < max_iter:
        bound, statistics = steps.expect(parameters)
        parameters = steps.maximise(parameters, statistics)
        bounds.append(bound)
        if report:
            report(len(bounds), bound, bound - previous)
        if settled(bound - previous):
            return Climb(parameters, bounds, True)
        previous = bound
    return Climb(parameters, bounds, False)
