"""The share of the ANSUR II women fitted, beside k-means centres: python -m benchmarks.sizes ansur2_female.csv."""

import sys

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.model_selection import KFold

import leiju
from leiju.jobs.sizes.search import fitted_share

COLUMNS, TOLERANCES = ["chestcircumference", "waistcircumference", "stature"], np.array([40.0, 50, 50])


def by_k_means(k: int, known: np.ndarray, new: np.ndarray) -> float:
    return fitted_share(new, KMeans(k, n_init=5, random_state=0).fit(known).cluster_centers_, TOLERANCES)


def main() -> None:
    people = pd.read_csv(sys.argv[1], encoding="latin-1")[COLUMNS].astype(float)
    X, folds = people.to_numpy(), KFold(5, shuffle=True, random_state=0)
    print("| Sizes | leiju | k-means | leiju, held out | k-means, held out |\n" + "|---" * 5 + "|")
    for row in leiju.size_chart(people, columns=COLUMNS, tolerance=TOLERANCES, k=3).summary["coverage"][2:]:
        k = row["k"]
        held_out = np.mean([by_k_means(k, X[known], X[new]) for known, new in folds.split(X)])
        print(f"| {k} | {row['fitted']:.1%} | {by_k_means(k, X, X):.1%} | {row['held_out']:.1%} | {held_out:.1%} |")


if __name__ == "__main__":
    main()
