"""The few kinds of rule by which a saved model labels a prepared row. Every method's result is one of them.

A rule is plain values with a meaning of their own, so that it does not depend on how an estimator is written.
It sorts rows among its *parts*, such as centres or states, and `Rule.clusters` gives each part's cluster.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leiju.backends.neighbours import NeighbourIndex
from leiju.features.preparation import Points, Preparation
from leiju.features.sequences import Sequences
from leiju.files.archive import Section
from leiju.jobs.methods import METRICS, MOST_FOUND
from leiju.metrics.spaces import Space

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

_BLOCK = 2**17
_LARGEST = 1e15  # No prepared row comes near this.


class Rows(NamedTuple):
    """Prepared rows, with what some rules need beside them."""

    points: Points
    preparation: Preparation
    sequences: Sequences | None = None


class Labelling(NamedTuple):
    """Each row's part or cluster, -1 for none; and under a soft rule its share in each."""

    labels: Labels
    memberships: Floats | None = None


def nearest(references: NDArray[Any], queries: NDArray[Any], metric: str, k: int = 1) -> tuple[Floats, Labels]:
    """Return the distances to each query's k nearest references, and their numbers. Of equals the first wins."""
    space = Space(references.astype(float), metric)
    index = NeighbourIndex(space.pairs())
    blocks = (queries[start : start + _BLOCK].astype(float) for start in range(0, len(queries), _BLOCK))
    distances, numbers = zip(*(index.nearest(space.against(block), k) for block in blocks), strict=True)
    return np.concatenate(distances), np.concatenate(numbers)


@dataclass(frozen=True)
class Nearest:
    """The nearest of some points, unless it lies farther off than that point's `reach`."""

    points: NDArray[Any]
    metric: str = "euclidean"
    reach: Floats | None = None

    def __len__(self) -> int:
        return len(self.points)

    def apply(self, rows: Rows) -> Labelling:
        found = nearest(self.points, rows.points, self.metric)
        distances, parts = found[0][:, 0], found[1][:, 0]
        return Labelling(parts if self.reach is None else np.where(distances <= self.reach[parts], parts, -1))

    @classmethod
    def restore(cls, saved: Section, parts: int, width: int) -> Self:
        reach = saved.floats("reach", [parts], 0) if saved.has("reach") else None
        return cls(_points(saved, "points", parts, width), saved.text("metric", METRICS), reach)


@dataclass(frozen=True)
class Fuzzy:
    """The nearest centre, with memberships in proportion to distance ** (-2 / (m - 1))."""

    centres: Floats
    m: float

    def __len__(self) -> int:
        return len(self.centres)

    def apply(self, rows: Rows) -> Labelling:
        from leiju.backends.fuzzy import open_fuzzy_rows

        shares = open_fuzzy_rows(np.ascontiguousarray(rows.points), None, len(self)).memberships(self.centres, self.m)
        return Labelling(shares.values.argmax(axis=1), shares.values)

    @classmethod
    def restore(cls, saved: Section, parts: int, width: int) -> Self:
        return cls(_points(saved, "centres", parts, width).astype(float), saved.number("m", 1 + 1e-9, 1e3))


@dataclass(frozen=True)
class Splits:
    """From split 0, the branch of the nearer of two centres: b > 0 leads to split b, and b < 0 to part -1 - b."""

    centres: Floats
    branches: Labels

    def __len__(self) -> int:
        return len(self.branches) + 1

    def apply(self, rows: Rows) -> Labelling:
        places = np.zeros(len(rows.points), np.intp)
        for split, (first, second) in enumerate(self.centres):
            here = np.flatnonzero(places == split)
            heights = (rows.points[here] - (first + second) / 2) @ (second - first)
            places[here] = self.branches[split, (heights > 0).astype(np.intp)]
        return Labelling(-1 - places)

    @classmethod
    def restore(cls, saved: Section, parts: int, width: int) -> Self:
        branches = saved.integers("branches", [parts - 1, 2], -parts, parts - 2)
        saved.require("branches", parts > 1 and ((branches < 0) | (branches > np.arange(parts - 1)[:, None])).all())
        return cls(_points(saved, "centres", parts - 1, 2, width), branches)


@dataclass(frozen=True)
class Prototypes:
    """The centre of least cost: the squared differences in numbers, plus `mismatch` for each category that differs.

    A centre has one value a column, as `Preparation.cells` gives them.
    """

    centres: Floats
    mismatch: float

    def __len__(self) -> int:
        return len(self.centres)

    def apply(self, rows: Rows) -> Labelling:
        categorical, parts = rows.preparation.categorical, np.empty(len(rows.points), np.intp)
        for start in range(0, len(parts), 2**13):
            cells = rows.preparation.cells(rows.points[start : start + 2**13])
            numbers, levels = cells[:, ~categorical], cells[:, categorical]
            costs = [
                np.square(numbers - centre[~categorical]).sum(axis=1)
                + self.mismatch * np.count_nonzero(levels != centre[categorical], axis=1)
                for centre in self.centres
            ]
            parts[start : start + 2**13] = np.argmin(costs, axis=0)
        return Labelling(parts)

    @classmethod
    def restore(cls, saved: Section, parts: int, width: int) -> Self:
        return cls(_points(saved, "centres", parts, width), saved.number("mismatch", 0))


@dataclass(frozen=True)
class Gaussians:
    """The component of a Gaussian mixture that is most probable for the row."""

    weights: Floats
    means: Floats
    covariances: Floats

    def __len__(self) -> int:
        return len(self.means)

    def apply(self, rows: Rows) -> Labelling:
        from leiju.mixture.gaussian import GaussianMixture

        mixture: Any = GaussianMixture(len(self), covariance_type="full" if self.covariances.ndim == 3 else "diag")
        mixture.weights_, mixture.means_, mixture.covariances_ = self.weights, self.means, self.covariances
        mixture.precisions_cholesky_ = _precision_factors(self.covariances)
        shares = mixture.predict_proba(rows.points.astype(float))
        return Labelling(shares.argmax(axis=1), shares)

    @classmethod
    def restore(cls, saved: Section, parts: int, width: int) -> Self:
        return cls(_probabilities(saved, "weights", parts), *_gaussians(saved, parts, width))


@dataclass(frozen=True)
class Markov:
    """The states on the most probable path through each sequence, under a Markov chain of Gaussians."""

    start: Floats
    transitions: Floats
    means: Floats
    covariances: Floats

    def __len__(self) -> int:
        return len(self.means)

    def apply(self, rows: Rows) -> Labelling:
        from leiju.mixture.hmm.gaussian import GaussianHMM

        chain: Any = GaussianHMM(len(self), covariance_type="full" if self.covariances.ndim == 3 else "diag")
        chain.startprob_, chain.transmat_, chain.means_ = self.start, self.transitions, self.means
        chain.covars_ = self.covariances
        order, lengths = rows.sequences or Sequences.single(len(rows.points))
        steps, back = rows.points[order].astype(float), np.argsort(order)
        return Labelling(chain.predict(steps, lengths)[back].astype(np.intp), chain.predict_proba(steps, lengths)[back])

    @classmethod
    def restore(cls, saved: Section, parts: int, width: int) -> Self:
        start, transitions = _probabilities(saved, "start", parts), _probabilities(saved, "transitions", parts, parts)
        return cls(start, transitions, *_gaussians(saved, parts, width))


Kind = Nearest | Fuzzy | Splits | Prototypes | Gaussians | Markov
KINDS: dict[str, type[Kind]] = {
    "nearest": Nearest,
    "fuzzy": Fuzzy,
    "splits": Splits,
    "prototypes": Prototypes,
    "gaussians": Gaussians,
    "markov": Markov,
}


class View(NamedTuple):
    """The rule works on (point - centre) @ matrix."""

    centre: Floats
    matrix: Floats

    def of(self, points: Points) -> Floats:
        return (points - self.centre) @ self.matrix


@dataclass(frozen=True)
class Rule:
    """A kind of rule, and the cluster of each of its parts; -1 for a part that is noise or that won no row."""

    kind: Kind
    clusters: Labels
    view: View | None = None

    def apply(self, rows: Rows) -> Labelling:
        if self.view:
            rows = rows._replace(points=self.view.of(rows.points))
        parts, shares = self.kind.apply(rows)
        if shares is not None:
            shares = shares @ (self.clusters[:, None] == np.arange(self.clusters.max() + 1))
        return Labelling(np.append(self.clusters, -1)[parts], shares)

    def by_size(self, found: Labelling) -> tuple["Rule", Labelling, Labels]:
        """Number the clusters from the largest down. Return the rule and its result thus, and the former numbers."""
        present, first, sizes = np.unique(found.labels[found.labels >= 0], return_index=True, return_counts=True)
        former, numbers = present[np.lexsort((first, -sizes))], np.full(self.clusters.max() + 2, -1)
        numbers[former] = np.arange(len(former))
        memberships = None if found.memberships is None else found.memberships[:, former]
        return replace(self, clusters=numbers[self.clusters]), Labelling(numbers[found.labels], memberships), former

    def contents(self) -> dict[str, Any]:
        name = next(name for name, kind in KINDS.items() if isinstance(self.kind, kind))
        values = {field.name: getattr(self.kind, field.name) for field in fields(self.kind)}
        clusters = self.clusters.astype(np.int32)
        return {"kind": name, "view": self.view and self.view._asdict(), "clusters": clusters, **values}

    @classmethod
    def restore(cls, saved: Section, preparation: Preparation, k: int) -> Self:
        kind, width, view = KINDS[saved.text("kind", list(KINDS))], preparation.width, None
        clusters = saved.integers("clusters", [None], -1, k - 1)
        saved.require("clusters", k - 1 in clusters and (kind is Nearest or len(clusters) <= MOST_FOUND))
        if saved.has("view"):
            part = saved.section("view")
            view = View(_points(part, "centre", width), _points(part, "matrix", width, None))
            width = view.matrix.shape[1]
            saved.require("view", 0 < width <= preparation.width)
        if kind is Prototypes:
            saved.require("kind", view is None and preparation.components is None and not preparation.on_globe)
            width = len(preparation.steps)
        return cls(kind.restore(saved, len(clusters), width), clusters, view)


def _points(saved: Section, name: str, *shape: int | None) -> NDArray[Any]:
    return saved.floats(name, shape, -_LARGEST, _LARGEST)


def _probabilities(saved: Section, name: str, *shape: int) -> Floats:
    values = saved.floats(name, shape, 0, 1 + 1e-9).astype(float)
    saved.require(name, np.allclose(values.sum(axis=-1), 1, rtol=0, atol=1e-6))
    return values


def _gaussians(saved: Section, parts: int, width: int) -> tuple[Floats, Floats]:
    """Return the means, and the covariances as whole matrices or as their diagonals."""
    shape = [parts, width, width][: 3 if saved.rank("covariances") == 3 else 2]
    covariances = saved.floats("covariances", shape, -(_LARGEST**2), _LARGEST**2).astype(float)
    try:
        with np.errstate(all="ignore"):
            sound = np.abs(_precision_factors(covariances)).max() < _LARGEST
    except np.linalg.LinAlgError:
        sound = False
    saved.require("covariances", sound and (len(shape) == 2 or np.allclose(covariances, covariances.mT)))
    return _points(saved, "means", parts, width).astype(float), covariances


def _precision_factors(covariances: Floats) -> Floats:
    if covariances.ndim == 2:
        return covariances**-0.5
    return np.triu(np.linalg.inv(np.linalg.cholesky(covariances)).mT)
