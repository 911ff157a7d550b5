"""How well `AutoCluster` chooses: `python -m benchmarks.accuracy [public] [shapes] [clouds]`. It prints Markdown."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score

from benchmarks import data, shapes
from leiju import AutoCluster, choose_k

Labels = NDArray[np.intp]

_ASIDE, _DRAW = 14, 6
"""So many of the public sets, drawn with this seed, were kept aside while the method was developed."""


def agreement(truths: list[Labels], labels: Labels) -> float:
    """The adjusted Rand index against the best of some labellings, with their noise, -1, left out."""
    return max(adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]) for truth in truths)


def public_sets() -> Iterator[tuple[str, bool, NDArray[np.float64], list[Labels]]]:
    """The name of each set, whether it was kept aside, its rows and its labellings. The uci sets are standardised."""
    folder = data.FOLDER / "benchmarks"
    paths = [path for path in folder.glob("*/*.data.gz") if "birch" not in path.name]
    if not paths:
        raise SystemExit(f"The public sets are not in {folder}.")
    names = sorted(f"{path.parent.name}/{path.name.split('.')[0]}" for path in paths)
    aside = {names[number] for number in np.random.default_rng(_DRAW).permutation(len(names))[:_ASIDE]}
    for name in names:
        X = np.loadtxt(folder / f"{name}.data.gz")
        if name.startswith("uci"):
            X = (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
        yield name, name in aside, X, [np.loadtxt(path, np.intp) - 1 for path in sorted(folder.glob(f"{name}.labels*"))]


def _scores(X: NDArray[np.float64], truths: list[Labels], seed: int) -> tuple[AutoCluster, list[float]]:
    model = AutoCluster(random_state=seed).fit(X)
    plain = choose_k(X, criteria=["silhouette"], random_state=seed).estimator
    return model, [agreement(truths, labels) for labels in (model.labels_, plain.labels_)]


def _row(*cells: Any) -> None:
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def _head(*names: str) -> None:
    print()
    _row(*names)
    print("|---" * len(names) + "|")


def public(seed: int, _: int) -> None:
    """Each public set, then the means."""
    groups = defaultdict(list)
    _head("Set", "Kept aside", "True k", "k", "Method", "Verdict", "ARI", "k-means by silhouette")
    for name, aside, X, truths in public_sets():
        model, scores = _scores(X, truths, seed)
        ks = ", ".join(map(str, sorted({truth.max() + 1 for truth in truths})))
        _row(name, "yes" * aside, ks, model.n_clusters_, model.method_, model.verdict_, *scores)
        for group in "All", "Kept aside" if aside else "Developed on", "uci" if name.startswith("uci") else "Not uci":
            groups[group].append(scores)
    _head("Sets", "Number", "Mean ARI", "k-means by silhouette")
    for group, found in sorted(groups.items()):
        _row(group, len(found), *np.mean(found, axis=0))


def made_up(seed: int, each: int) -> None:
    """The mean for each kind of made-up groups."""
    kinds = defaultdict(list)
    for kind, (X, truth) in shapes.cases(shapes.GROUPS, each, seed):
        kinds[kind].append(_scores(X, [truth], seed)[1])
    _head("Groups", "Mean ARI", "k-means by silhouette")
    for kind, found in [*kinds.items(), ("All", list(chain(*kinds.values())))]:
        _row(kind, *np.mean(found, axis=0))


def clouds(seed: int, each: int) -> None:
    """The verdicts on each kind of single cloud."""
    kinds = defaultdict(list)
    for kind, X in shapes.cases(shapes.CLOUDS, 4 * each, seed):
        kinds[kind].append(AutoCluster(random_state=seed).fit(X).verdict_)
    _head("Cloud", "none", "weak", "clear")
    for kind, found in [*kinds.items(), ("All", list(chain(*kinds.values())))]:
        _row(kind, *map(found.count, ("none", "weak", "clear")))


PARTS: dict[str, Callable[[int, int], None]] = {"public": public, "shapes": made_up, "clouds": clouds}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="public, shapes or clouds; by default all")
    parser.add_argument("--seed", type=int, default=100, help="for the made-up tables and the fits")
    parser.add_argument("--each", type=int, default=5, help="tables of each kind of groups; four times as many clouds")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.seed, arguments.each)
