"""Race the GPU back end against flashlib, flash-kmeans and plain PyTorch, and bring docs/gpu.md up to date.

Each contestant has a process of its own. They compile side by side, and are then timed one at a time.
"""

import argparse
import multiprocessing
import os
import re
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from benchmarks.gpu_contestants import CONTESTANTS, OURS, UNRANKED
from benchmarks.table import duration

PAGE = Path(__file__).parents[1] / "docs" / "gpu.md"
STEPS = 25
_CHECKED_ROWS = 200_000


class Work(NamedTuple):
    """Lloyd's algorithm on float32 rows that are already on the card, from the first k of them."""

    rows: int
    columns: int
    k: int
    noise: bool = False

    def __str__(self) -> str:
        return f"{self.rows // 10**6}M x {self.columns}, k={self.k}" + ", uniform noise" * self.noise

    def data(self) -> Tensor:
        """`benchmarks.data.gaussians` with k / 4 groups, or its `uniform`, but drawn on the card."""
        torch.manual_seed(0)
        (n, d, k, noise), inner = self, min(self.columns, 48)
        with torch.device("cuda"):
            if noise:
                return torch.rand(n, d)
            labels = torch.rand(3, k // 4).log().sum(dim=0).neg().multinomial(n, replacement=True)
            centres = torch.randn(k // 4, inner) * max(1.5, (k // 4) ** (1 / inner))
            X = centres[labels] + torch.randn(n, inner) * (torch.rand(k // 4) + 0.5)[labels, None]
            if d <= 16:
                return X
            turn = torch.linalg.qr(torch.randn(d, inner, device="cpu")).Q.T.cuda()
            return torch.randn(n, d).mul_(0.7 / d**0.5).addmm_(X / torch.arange(1, inner + 1).sqrt(), turn)


SHAPES = [(10**7, 16, 256), (10**6, 128, 1024), (10**6, 768, 4096)]
WORKS = [Work(*shape, noise) for noise in (False, True) for shape in SHAPES]


class Result(NamedTuple):
    """A contestant's time for all steps, and how good its answers are."""

    seconds: float
    steps: int
    wrong: float
    """The share of rows that one assignment gives to a centre that is not the nearest in float64."""
    sse: float
    """Of some rows, about the final centres."""


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """The least of up to five runs, as many as start within 0.7 s, and the answer."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.7:
        torch.cuda.synchronize()
        start, answer = time.perf_counter(), call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times), answer


def _nearest(X: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    found = [torch.cdist(part.double(), centres.double()).min(dim=1) for part in X[:_CHECKED_ROWS].split(20_000)]
    return torch.cat([each.values for each in found]), torch.cat([each.indices for each in found])


def _measure(name: str, work: Work, *, rehearsal: bool = False) -> Result | None:
    X = work.data()
    start, contestant = X[: work.k].clone(), CONTESTANTS[name]
    given = X.to(contestant.dtype), start.to(contestant.dtype)
    labels = contestant.label(*given)
    if rehearsal:
        contestant.fit(*given, STEPS if name == OURS else 1)
        return None
    seconds, (centres, steps) = best_time(lambda: contestant.fit(*given, STEPS))
    wrong = (labels[:_CHECKED_ROWS] != _nearest(X, start)[1]).double().mean()
    return Result(seconds, steps, float(wrong), float(_nearest(X, centres)[0].square().sum()))


def _serve(name: str, pipe: Connection) -> None:
    os.environ.update(CONTESTANTS[name].environment)
    while request := pipe.recv():
        try:
            answer = _measure(name, request[0], rehearsal=request[1])
        except Exception as error:
            answer = f"failed: {type(error).__name__}: {str(error).splitlines()[0][:60] if str(error) else ''}"
        torch.cuda.empty_cache()
        pipe.send(answer)


def race(works: list[Work], names: list[str]) -> dict[Work, dict[str, Result | str]]:
    """Every contestant's result at every work, or why there is none."""
    context, pipes, results = multiprocessing.get_context("fork"), {}, {}
    for name in names:
        pipes[name], theirs = context.Pipe()
        context.Process(target=_serve, args=(name, theirs), daemon=True).start()
    for work in works:
        results[work] = {}
        entered = {name: pipe for name, pipe in pipes.items() if not (work.noise and CONTESTANTS[name].slow)}
        for pipe in entered.values():
            pipe.send((work, True))
        failures = {name: pipe.recv() for name, pipe in entered.items()}
        for name, pipe in entered.items():
            if not failures[name]:
                pipe.send((work, False))
            results[work][name] = failures[name] or pipe.recv()
            print(f"{work}: {name}: {results[work][name]}", flush=True)
    for pipe in pipes.values():
        pipe.send(None)
    return results


def peaks() -> tuple[float, float]:
    """The card's half-precision operations a second in a large product, and its bytes a second in a large copy."""
    left, right = torch.randn(2, 8192, 8192, dtype=torch.half, device="cuda")
    source, target = torch.rand(2, 1 << 28, device="cuda")
    product = best_time(lambda: [left @ right for _ in range(10)])[0]
    copy = best_time(lambda: [target.copy_(source) for _ in range(10)])[0]
    return 20 * 8192**3 / product, 20 * source.nbytes / copy


def _cell(result: Result | str | None, ours: Result) -> str:
    if not isinstance(result, Result):
        return result or ""
    remarks = [f"{result.wrong:.3%} wrong"] * (result.wrong > 0) + [f"{result.steps} steps"] * (result.steps != STEPS)
    remarks += [f"SSE {result.sse / ours.sse - 1:+.1%}"] * (abs(result.sse / ours.sse - 1) > 2e-3)
    return duration(result.seconds) + (f" ({', '.join(remarks)})" if remarks else "")


def report(results: dict[Work, dict[str, Result | str]], names: list[str]) -> str:
    """The table, with a column for each work."""
    (operations, bandwidth), ours = peaks(), {work: found[OURS] for work, found in results.items()}
    lines = [["", *map(str, results)], ["---", *["--:"] * len(results)]]
    lines += [[name, *(_cell(found.get(name), ours[work]) for work, found in results.items())] for name in names]
    ratios, shares = ["**Against the fastest peer**"], ["Share of the peak"]
    for work, found in results.items():
        step = ours[work].seconds / ours[work].steps
        peers = [each for name, each in found.items() if name not in (OURS, *UNRANKED) and isinstance(each, Result)]
        ratios.append(f"**{min(each.seconds / each.steps for each in peers) / step:.1f}x**" if peers else "")
        shares.append(f"{2 * work.rows * work.columns * work.k / step / operations:.0%}")
    return "".join(f"| {' | '.join(line)} |\n" for line in (*lines, ratios, shares)) + (
        f"\nLast run on an {torch.cuda.get_device_name()} with PyTorch {torch.__version__}. Its measured peaks: "
        f"{operations / 1e12:.0f} TFLOP/s in half precision, and {bandwidth / 1e12:.1f} TB/s.\n"
    )


def rewrite(marker: str, text: str) -> None:
    """Replace the part of the page between two comments."""
    block = rf"(?s)(?<=<!-- {marker} -->\n).*?(?=<!-- end of {marker} -->)"
    PAGE.write_text(re.sub(block, lambda _: text, PAGE.read_text(encoding="utf-8")), encoding="utf-8")


def main() -> None:
    """Exit with an error if a label of ours was wrong."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--only", nargs="*", choices=CONTESTANTS, help="these peers alone; the page is left as it is")
    only = parser.parse_args().only
    names = [name for name in CONTESTANTS if only is None or name in (OURS, *only)]
    results = race(WORKS, names)
    if not all(isinstance(found[OURS], Result) and not found[OURS].wrong for found in results.values()):
        raise SystemExit("leiju failed, or gave a wrong label.")
    print(table := report(results, names))
    if only is None:
        rewrite("results", table)


if __name__ == "__main__":
    main()
