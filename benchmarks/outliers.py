"""ROC AUC of `leiju outliers` beside Isolation Forest's: python -m benchmarks.outliers [FOLDER] [--seed 101].

FOLDER is that of the public data sets. The settings were tuned on seed 0.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

import leiju
from benchmarks.planted import GENERATORS, PLANTERS, Random, plant

FILES = ["customers/CC_GENERAL.csv", "customers/penguins.csv", "customers/Mall_Customers.csv", "large/letter.csv"]


def tables(random: Random, folder: Path | None) -> Iterator[tuple[str, str, np.ndarray]]:
    for name, generate in GENERATORS.items():
        for width in (2, random.integers(3, 7), random.integers(8, 16), random.integers(20, 60)):
            yield "synthetic", name, generate(random, random.choice([200, 1000, 2000, 5000]), width)
    for name in ("iris", "wine", "breast_cancer", "diabetes"):
        yield "real", name, getattr(datasets, f"load_{name}")().data
    for name in FILES if folder else []:
        frame = pd.read_csv(folder / name).select_dtypes("number").dropna(axis=1, how="all").dropna()
        yield "real", name, random.permutation(frame.filter(regex="^(?!.*ID$)").to_numpy(float))[:5000]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=101)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    random, results, alarms = np.random.default_rng(arguments.seed), defaultdict(list), defaultdict(list)
    for family, _, X in tables(random, arguments.folder):
        alarms[family].append(leiju.find_outliers(X).outliers.mean())
        for kind in PLANTERS:
            rows, planted = plant(random, X, kind)
            ours, theirs = leiju.find_outliers(rows), -IsolationForest(random_state=0).fit(rows).score_samples(rows)
            aucs = roc_auc_score(planted, ours.scores), roc_auc_score(planted, theirs)
            results[family, kind].append((*aucs, ours.outliers[planted].mean()))
    print("| Tables | Planted | leiju | Isolation Forest | Behind by over 0.005 | Worst gap | Planted rows flagged |")
    print("|---" * 7 + "|")
    for (family, kind), figures in results.items():
        ours, theirs, flagged = np.array(figures).T
        behind, worst = f"{np.sum(ours < theirs - 0.005)} of {len(ours)}", np.min(ours - theirs)
        means = f"{ours.mean():.4f} | {theirs.mean():.4f}"
        print(f"| {family} | {kind} | {means} | {behind} | {worst:+.3f} | {flagged.mean():.0%} |")
    for family, shares in alarms.items():
        print(
            f"Nothing planted, {family}: no flag in {np.sum(np.equal(shares, 0))} of {len(shares)} tables; "
            f"{np.mean(shares):.3%} of rows on average, {np.max(shares):.2%} at most."
        )


if __name__ == "__main__":
    main()
