"""Time the GPU back end's other methods through their public calls, and bring docs/gpu.md up to date."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from benchmarks.gpu import Work, best_time, rewrite
from benchmarks.table import duration
from leiju import DBSCAN, FuzzyCMeans, KMeans, KNeighborsClassifier
from leiju.metrics import silhouette_score

Race = tuple[str, dict[str, Callable[[], Any]]]
"""The work, and a call for each contestant, ours first. Each returns a number, by which the answers are compared."""


def _silhouette(X: Tensor, labels: Tensor) -> Tensor:
    members = torch.nn.functional.one_hot(labels.long()).float()
    sums, sizes = torch.cat([torch.cdist(part, X) @ members for part in X.split(2048)]), members.sum(dim=0)
    own = (sums * members).sum(dim=1) / (sizes[labels] - 1)
    other = (sums / sizes).masked_fill(members > 0, torch.inf).amin(dim=1)
    return ((other - own) / own.maximum(other)).mean()


def _fuzzy(X: Tensor, centres: Tensor, steps: int) -> Tensor:
    for _ in range(steps):
        shares = torch.cdist(X, centres).square_().clamp_(min=1e-20).reciprocal_()
        pulls = shares.div_(shares.sum(dim=1, keepdim=True)).square_()
        centres = pulls.T @ X / pulls.sum(dim=0)[:, None]
    return centres


def _neighbours(queries: Tensor, X: Tensor, k: int) -> Tensor:
    return torch.cat([torch.cdist(part, X).topk(k, largest=False).values for part in queries.split(1024)])


def _flashlib_neighbours(queries: Tensor, X: Tensor, k: int) -> Tensor:
    from flashlib import flash_knn

    return flash_knn(queries, X, k)[0].sqrt()


def _clustered_share(X: Tensor, eps: float, min_samples: int) -> Tensor:
    """DBSCAN's first and last steps. PyTorch is spared the joining of the core rows."""
    core = torch.cat([(torch.cdist(part, X) <= eps).sum(dim=1) >= min_samples for part in X.split(2048)])
    cores, others = X[core], X[~core].split(2048)
    return (len(cores) + sum((torch.cdist(part, cores) <= eps).any(dim=1).sum() for part in others)) / len(X)


def _flashlib_clustered_share(X: Tensor, eps: float, min_samples: int) -> Tensor:
    from flashlib import flash_dbscan

    return (flash_dbscan(X, eps=eps, min_samples=min_samples) >= 0).float().mean()


def races() -> Iterator[Race]:
    """Each is made only when its turn comes."""
    X = Work(10**6, 128, 256).data()
    yield "`KMeans(256)` with defaults, 1M x 128", {"leiju": lambda: KMeans(256, random_state=0).fit(X).inertia_}

    model, queries = KNeighborsClassifier(10).fit(X[20_000:], torch.zeros(len(X) - 20_000, dtype=int)), X[:20_000]
    calls = {
        "leiju": lambda: model.kneighbors(queries)[0].mean(),
        "flashlib": lambda: _flashlib_neighbours(queries, X[20_000:], 10).mean(),
        "PyTorch": lambda: _neighbours(queries, X[20_000:], 10).mean(),
    }
    yield "10 nearest of 980k x 128, 20k queries", calls

    for columns in (16, 128):
        X = Work(200_000, columns, 80).data()
        labels = KMeans(20, random_state=0, refine=False).fit(X).labels_
        calls = {
            "leiju": lambda X=X, labels=labels: silhouette_score(X, labels),
            "PyTorch": lambda X=X, labels=labels: _silhouette(X, labels),
        }
        yield f"Silhouette 200k x {columns}, k=20", calls

    X = Work(500_000, 64, 80).data()
    eps = float(_neighbours(X[:1024], X, 10)[:, -1].quantile(0.85))
    calls = {
        "leiju": lambda: (DBSCAN(eps, min_samples=10).fit_predict(X) >= 0).float().mean(),
        "flashlib": lambda: _flashlib_clustered_share(X, eps, 10),
        "PyTorch, without joining": lambda: _clustered_share(X, eps, 10),
    }
    yield "DBSCAN 500k x 64", calls

    X = Work(4 * 10**6, 8, 48).data()
    calls = {
        "leiju": lambda: FuzzyCMeans(12, init=X[:12], max_iter=30, tol=0).fit(X).cluster_centers_.norm(),
        "PyTorch": lambda: _fuzzy(X, X[:12], 30).norm(),
    }
    yield "Fuzzy c-means 4M x 8, c=12, 30 steps", calls


def main() -> None:
    """The peers work in float32, so their answers need agree with ours only to three digits."""
    table = "| Work | leiju | Peers, in float32 |\n|---|--:|---|\n"
    for name, calls in races():
        for call in calls.values():
            call()
        (seconds, answer), *theirs = map(best_time, calls.values())
        peers = [
            f"{peer} {duration(taken)}" + " (answers differ)" * (abs(float(found) / float(answer) - 1) > 1e-3)
            for peer, (taken, found) in zip(list(calls)[1:], theirs, strict=True)
        ]
        print(line := f"| {name} | {duration(seconds)} | {', '.join(peers)} |", flush=True)
        table += f"{line}\n"
    rewrite("other results", f"{table}\nLast run on an {torch.cuda.get_device_name()}.\n")


if __name__ == "__main__":
    main()
