"""Questions answered on Dask workers: one task a worker, whatever the number of partitions.

The partitions of one worker form a *bundle*, which is an ordinary Dask result. If its worker dies, Dask makes it again
elsewhere from the graph of the input; and when the fit ends, or the client goes, it is freed with all that it kept.
"""

import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from uuid import uuid4

import numpy as np
from dask.sizeof import sizeof
from distributed import get_worker

from leiju.partitions.blocks import row_bytes
from leiju.partitions.graphs import Graph, count_rows, cut_like
from leiju.partitions.parts import Combine, Floats, Jobs, Part, Parts

_UNEVEN = 1.1  # A worker may keep this many times its share of the rows, rather than send some away.
_MOST_BYTES_APART = 2**23


class _Bundle:
    def __init__(self, parts: list[Part]) -> None:
        self.parts = {part.number: part for part in parts}

    def __sizeof__(self) -> int:
        """The scheduler goes by this, and so sends the tasks to the rows."""
        return sum(sizeof(part.X) for part in self.parts.values())


def _on_threads(task: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    """A worker has only this task to run, so it may use all of the worker's threads."""
    threads = min(get_worker().state.nthreads, len(items))
    if threads < 2:
        return list(map(task, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(task, items))


def _bundle(places: list[tuple[int, int]], prepare: Callable[[Any], Any], *blocks: Any) -> _Bundle:
    return _Bundle([Part(*place, X) for place, X in zip(places, _on_threads(prepare, list(blocks)), strict=True)])


def _weighted(bundle: _Bundle, check: Callable[[Any], Floats], *weights: Any) -> _Bundle:
    pairs = zip(bundle.parts.values(), weights, strict=True)
    return _Bundle([Part(part.number, part.first, part.X, check(own)) for part, own in pairs])


def _answer(bundle: _Bundle, message: bytes) -> dict[int, Any] | Exception:
    """An error is returned, since some are mere signals, and the others are for the caller rather than for the log.

    While all parts' answers are small they travel apart, and no bit of their total depends on where the parts lie.
    """
    question, jobs, combine, count = pickle.loads(message)
    try:
        answers = _on_threads(lambda number: question(bundle.parts[number], *jobs[number]), list(jobs))
    except Exception as error:
        return error
    if combine and len(answers) > 1 and len(pickle.dumps(answers[0], 5)) * count > _MOST_BYTES_APART:
        return {min(jobs): combine(answers)}
    return dict(zip(jobs, answers, strict=True))


class WorkerParts(Parts):
    """`bundles` has a future for each list of parts in `members`."""

    def __init__(self, source: Graph, client: Any, members: list[list[int]], bundles: list[Any]) -> None:
        super().__init__(source, source.sizes)
        self.graph, self.client, self.members, self.bundles = source, client, members, bundles

    def weighted(self, weights: Any, check: Callable[[Any], Floats]) -> "WorkerParts":
        blocks = self.client.compute(cut_like(weights, self.sizes.tolist()))
        bundles = [
            self.client.submit(_weighted, bundle, check, *[blocks[number] for number in numbers], key=_key("rows"))
            for numbers, bundle in zip(self.members, self.bundles, strict=True)
        ]
        parts = WorkerParts(self.graph, self.client, self.members, bundles)
        parts.dtype, parts.has_weights = self.dtype, True
        return parts

    def run(self, question: Callable[..., Any], jobs: Jobs, combine: Combine | None = None) -> list[Any]:
        shares = [{number: jobs[number] for number in numbers if number in jobs} for numbers in self.members]
        asked = [bundle for bundle, own in zip(self.bundles, shares, strict=True) if own]
        messages = [pickle.dumps((question, own, combine, len(jobs)), 5) for own in shares if own]
        replies = self.client.gather(self.client.map(_answer, asked, messages, key=[_key("step") for _ in asked]))
        answers: dict[int, Any] = {}
        for reply in replies:
            if isinstance(reply, Exception):
                try:
                    raise reply
                finally:
                    del reply, replies  # Or a cycle through the traceback would keep the rows on the workers.
            answers |= reply
        return [answers[number] for number in sorted(answers)]


def _key(name: str) -> tuple[str, int]:
    """Each task is a group of its own. Dask deals out the tasks of a large group with no regard to their inputs."""
    return f"leiju-{name}-{uuid4().hex}", 0


def _share_out(sizes: list[int], holders: list[tuple[str, ...]], threads: dict[str, int]) -> dict[str, list[int]]:
    """Parts stay where they are, unless that leaves a worker with far more rows a thread than the others."""
    fair, loads, spare = sum(sizes) / sum(threads.values()), dict.fromkeys(threads, 0), []
    members: dict[str, list[int]] = {worker: [] for worker in threads}

    def place(number: int, worker: str) -> None:
        members[worker].append(number)
        loads[worker] += sizes[number]

    for number in np.argsort(sizes, kind="stable")[::-1][: np.count_nonzero(sizes)].tolist():
        home = min((worker for worker in holders[number] if worker in threads), key=loads.__getitem__, default=None)
        if home and (not loads[home] or loads[home] + sizes[number] <= _UNEVEN * fair * threads[home]):
            place(number, home)
        else:
            spare.append(number)
    for number in spare:
        place(number, min(threads, key=lambda worker: (loads[worker] + sizes[number]) / threads[worker]))
    return {worker: sorted(numbers) for worker, numbers in members.items() if numbers}


def _check_room(source: Graph, client: Any) -> None:
    """Rows that cannot fit would kill one worker after another."""
    limits = [worker["memory_limit"] for worker in client.scheduler_info(n_workers=-1)["workers"].values()]
    needed = sum(source.sizes) * row_bytes(source.example)
    if limits and all(limits) and needed > sum(limits):
        raise MemoryError(
            f"The rows take {needed / 1e9:.1f} GB and must stay in the workers' memory, which is "
            f"{sum(limits) / 1e9:.1f} GB in all. Add workers, or read the files with leiju.stream."
        )


def deal_out(source: Graph, prepare: Callable[[Any], Any], client: Any) -> WorkerParts:
    """Compute the partitions, and bundle them by worker."""
    _check_room(source, client)
    blocks = client.compute(source.blocks, optimize_graph=False)
    source.sizes = client.gather(client.map(count_rows, blocks, pure=False))
    known, starts = client.who_has(blocks), np.append(0, np.cumsum(source.sizes)).tolist()
    while not (threads := client.nthreads()):
        client.wait_for_workers(1)
    members = _share_out(source.sizes, [known.get(block.key, ()) for block in blocks], threads)
    bundles = [
        client.submit(
            _bundle,
            [(number, starts[number]) for number in numbers],
            prepare,
            *[blocks[number] for number in numbers],
            key=_key("rows"),
            workers=[worker],
            allow_other_workers=True,
        )
        for worker, numbers in members.items()
    ]
    return WorkerParts(source, client, list(members.values()), bundles)
