"""The metrics under which rows have a mean, and the way from their prepared rows back to the caller's columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.balls import Floats, Windows
from leiju.inputs import as_weights
from leiju.kernels.distances import SQUARES
from leiju.kernels.search.keys import key_limit
from leiju.kernels.search.shortlist import finish_keys
from leiju.metrics.spaces import Metric, Space, canonical

_PLAIN = ("euclidean", "sqeuclidean")
_STRETCHED = ("seuclidean", "mahalanobis", "minkowski")
_SPHERICAL = ("cosine", "correlation", "haversine")


class Geometry:
    """Dense rows under a metric that is Euclidean once they are prepared: stretched, or put on the unit sphere."""

    def __init__(
        self, X: NDArray[Any], metric: Metric, params: dict[str, Any] | None, sample_weight: Any = None
    ) -> None:
        self.X, self.weights, name = X, as_weights(sample_weight, len(X)), canonical(metric)
        known = name in (*_PLAIN, *_STRETCHED, *_SPHERICAL)
        space = Space(X, metric, params, weights=self.weights) if known else None
        if space is None or not isinstance(space.pairs().distance, SQUARES):
            raise ValueError(
                f"Mean shift moves to means, which are not the centres of the metric {metric!r}. Use one of: "
                f"{', '.join((*_PLAIN, *_STRETCHED[:2], *_SPHERICAL))}. DBSCAN and HDBSCAN take every metric."
            )
        self.space, self.distance, self.rows = space, space.pairs().distance, space.rows.astype(np.float64, copy=False)
        self.spherical = name in _SPHERICAL
        self.stretched = name in _STRETCHED and (name != "minkowski" or "w" in (params or {}))

    def limit(self, radius: float) -> float:
        """The greatest key within a radius."""
        return key_limit(self.distance, float(radius))

    def distances(self, keys: Floats) -> Floats:
        """Turn keys into distances, in place."""
        finish_keys(0, len(keys), self.distance, keys[:, None])
        return keys

    def prepared(self, points: Any) -> Floats:
        """Points in the caller's columns, as prepared rows."""
        return self.space.against(points).queries.astype(np.float64)

    def means(self, sums: Floats, weights: Floats, before: Floats) -> Floats:
        """Means from sums. On the sphere, rows that cancel out have none, and the point stays where it was `before`."""
        sizes = (np.linalg.norm(sums, axis=1) if self.spherical else weights)[:, None]
        return np.divide(sums, sizes, out=before.copy(), where=sizes > 0)

    def restored(self, means: Floats, centres: Floats, windows: Windows, limit: float) -> NDArray[Any]:
        """In the caller's columns and float type, the means of the windows around some centres."""
        if self.stretched:
            sums, weights = windows.sums(centres, limit, self.X.astype(np.float64, copy=False))
            points = sums / weights[:, None]
        elif self.space.metric == "haversine":
            x, y, z = means.T
            points = np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        else:
            points = means[:, :-1] if self.spherical else means * getattr(self.distance, "unit", 1)
        return np.ascontiguousarray(points, self.X.dtype)
