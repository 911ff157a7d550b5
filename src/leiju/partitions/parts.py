"""Rows in partitions, and questions to them.

A *question* is a module-level function of one `Part` and some arguments. Its answer depends on nothing else. What a
part keeps between questions only saves time, and may vanish at any moment, as when a worker dies.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

DEFAULT_MEMORY = 2**30

Answer = TypeVar("Answer")
Floats = NDArray[np.float64]
Jobs = dict[int, tuple[Any, ...]]
"""The arguments of a question, by the number of each part that is asked, rising."""
Combine = Callable[[list[Any]], Any]
"""Makes one answer of several, as if their parts had been one."""


class Part:
    """One partition, which is never empty. `first` is the number of its first row among all."""

    def __init__(self, number: int, first: int, X: Any, weights: Floats | None = None, lasting: bool = True) -> None:
        self.number, self.first, self.X, self.weights = number, first, X, weights
        self.lasting = lasting
        """False if it will be dropped after this question, so that preparing for others is wasted."""
        self._kept: dict[str, tuple[Hashable, Any]] = {}

    def keep(self, slot: str, token: Hashable, make: Callable[[], Answer]) -> Answer:
        """What `make` gave for this token, if the slot still holds it. A slot holds one thing, which bounds memory."""
        if slot not in self._kept or self._kept[slot][0] != token:
            self._kept.pop(slot, None)
            self._kept[slot] = token, make()
        return self._kept[slot][1]

    def all_weights(self) -> Floats:
        return np.ones(self.X.shape[0]) if self.weights is None else self.weights

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}


class Source:
    """Partitions that have not been read."""

    example: Any
    """One made-up row, in the type of a partition."""
    names: list[str] | None = None
    """The columns' names, if they have any that `example` cannot carry."""

    def open(self, prepare: Callable[[Any], Any]) -> "Parts":
        """Make the partitions ready for many questions, each as `prepare` returns it."""
        raise NotImplementedError

    def rowwise(self, function: Callable[[Any], NDArray[Any]], example: NDArray[Any]) -> Any:
        """The results for all partitions as one array, whose rows are like those of `example`.

        That is a lazy Dask array for Dask input; and otherwise NumPy's, mapped from a scratch file if it is large.
        """
        raise NotImplementedError

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("Streamed rows cannot be read as one array.")


class Rowwise(NamedTuple):
    """A result for each row that has not been worked out. `function` takes a partition, prepared or not."""

    source: Source
    function: Callable[[Any], NDArray[Any]]
    example: NDArray[Any]

    def result(self) -> Any:
        return self.source.rowwise(self.function, self.example)


class Mass(NamedTuple):
    """The weights in brief."""

    total: float
    least: float
    greatest: float
    present: int
    """How many are positive. Only those can be the least."""


def _mass(part: Part) -> Mass:
    weights = part.all_weights()
    least = float(weights.min(where=weights > 0, initial=np.inf))
    return Mass(float(weights.sum()), least, float(weights.max()), int(np.count_nonzero(weights)))


class Parts(ABC):
    """Partitions that are ready for questions. Empty ones have a number and a size, and are never asked."""

    dtype: Any = None
    """The type of the prepared rows, if they are an array."""
    fleeting = False
    """Whether some parts are not `lasting`."""

    def __init__(self, source: Source, sizes: Any, has_weights: bool = False) -> None:
        self.source, self.sizes, self.has_weights = source, np.array(sizes, np.intp), has_weights
        self.starts = np.append(0, self.sizes.cumsum())
        self.shape: tuple[int, int] = int(self.starts[-1]), source.example.shape[1]
        self.numbers: list[int] = np.flatnonzero(self.sizes).tolist()

    @abstractmethod
    def run(self, question: Callable[..., Any], jobs: Jobs, combine: Combine | None = None) -> list[Any]:
        """The answers in order. With `combine`, some may have been made one, always in the same way."""

    def weighted(self, weights: Any, check: Callable[[Any], Floats]) -> "Parts":
        """The same rows with weights, from any array of their number. `check` converts one partition's."""
        raise NotImplementedError

    def ask(self, question: Callable[..., Answer], *args: Any) -> list[Answer]:
        """The answer of each part, in the order of `numbers`."""
        return self.run(question, dict.fromkeys(self.numbers, args))

    def total(self, combine: Callable[[list[Answer]], Answer], question: Callable[..., Answer], *args: Any) -> Answer:
        """The answer of all rows together."""
        return combine(self.run(question, dict.fromkeys(self.numbers, args), combine))

    def pick(self, question: Callable[..., NDArray[Any]], rows: NDArray[np.intp], *args: Any) -> NDArray[Any]:
        """Put `question(part, its rows, *args)` to the parts that hold some rows, and join the answers row by row."""
        order = np.argsort(rows, kind="stable")
        cuts = rows[order].searchsorted(self.starts)
        jobs: Jobs = {
            number: (rows[order[cuts[number] : cuts[number + 1]]] - self.starts[number], *args)
            for number in np.flatnonzero(np.diff(cuts)).tolist()
        }
        return np.concatenate(self.run(question, jobs))[order.argsort()]

    @cached_property
    def mass(self) -> Mass:
        if not self.has_weights:
            return Mass(float(self.shape[0]), 1.0, 1.0, self.shape[0])
        totals, least, greatest, present = zip(*self.ask(_mass), strict=True)
        return Mass(sum(totals), min(least), max(greatest), sum(present))

    def __len__(self) -> int:
        return self.shape[0]


Change = Callable[[Part], tuple[Any, Floats | None]]


def _through(part: Part, view: tuple[str, str, Change], first: int, question: Callable[..., Any], *args: Any) -> Any:
    slot, token, change = view
    changed = part.keep(slot, token, lambda: Part(part.number, first, *change(part), part.lasting))
    changed.first = first
    return question(changed, *args)


def _size(part: Part) -> int:
    return part.X.shape[0]


class View(Parts):
    """Parts whose rows and weights are `change(part)`. If that `selects` rows, they are counted anew."""

    def __init__(self, base: Parts, slot: str, change: Change, selects: bool = False) -> None:
        self.base, self.view, self.dtype, self.fleeting = base, (slot, uuid4().hex, change), base.dtype, base.fleeting
        sizes = base.sizes.copy()
        if selects:
            sizes[base.numbers] = base.ask(_through, self.view, 0, _size)
        super().__init__(base.source, sizes, base.has_weights)

    def run(self, question: Callable[..., Any], jobs: Jobs, combine: Combine | None = None) -> list[Any]:
        jobs = {number: (self.view, int(self.starts[number]), question, *args) for number, args in jobs.items()}
        return self.base.run(_through, jobs, combine)


def added(answers: list[Any]) -> Any:
    """A `Combine` for numbers and arrays, and for lists and named tuples of them at any depth."""
    first = answers[0]
    if not isinstance(first, tuple | list):
        return sum(answers[1:], first)
    fields = [added(list(field)) for field in zip(*answers, strict=True)]
    return type(first)(*fields) if hasattr(first, "_fields") else fields
