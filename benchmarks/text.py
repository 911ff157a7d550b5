"""How well `leiju text` finds known classes: python -m benchmarks.text FOLDER [--seeds 101 102 103] [--peer].

FOLDER holds online_shopping_10_cats.csv, thucnews_dev.txt and bbc_news.csv. Each seed draws a sample and seeds the
fit. The settings were tuned on seeds below 10. Miscellaneous texts are scored as one more group.
"""

import argparse
import csv
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

import leiju

Rows = list[tuple[str, str]]
Draw = Callable[[Rows, np.random.Generator], Rows]


def read(path: Path, text: str, label: str) -> Rows:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [(row[text], row[label]) for row in csv.DictReader(file)]


def some(count: int) -> Draw:
    return lambda rows, generator: [rows[i] for i in generator.permutation(len(rows))[:count]]


def balanced(count: int) -> Draw:
    def draw(rows: Rows, generator: np.random.Generator) -> Rows:
        classes = sorted({label for _, label in rows})
        return [row for own in classes for row in some(count)([row for row in rows if row[1] == own], generator)]

    return draw


def opening(article: str) -> str:
    """The title and the first sentence."""
    title, body = article.strip().split("\n", 1)
    return title + "\n" + re.split(r"(?<=[.?!])\s", body.strip())[0]


def data_sets(folder: Path) -> dict[str, tuple[Rows, Draw]]:
    shopping = read(folder / "online_shopping_10_cats.csv", "review", "cat")
    bbc = read(folder / "bbc_news.csv", "text", "category")
    lines = (folder / "thucnews_dev.txt").read_text("utf-8").splitlines()
    return {
        "Shopping reviews, 400 of each category": (shopping, balanced(400)),
        "Shopping reviews, 5,000 at random": (shopping, some(5000)),
        "THUCNews headlines, 5,000": ([(line[:-2], line[-1]) for line in lines], some(5000)),
        "BBC articles": (bbc, some(len(bbc))),
        "BBC titles with their first sentence": ([(opening(text), label) for text, label in bbc], some(len(bbc))),
        "BBC titles alone": ([(text.split("\n")[0], label) for text, label in bbc], some(len(bbc))),
    }


def peer_labels(texts: list[str], k: int, seed: int) -> np.ndarray:
    """scikit-learn's recipe for text: TF-IDF, SVD and k-means, with characters and their pairs for Chinese."""
    terms = (
        {"stop_words": "english"}
        if sum(map(str.isascii, texts)) > len(texts) / 2
        else {"analyzer": "char", "ngram_range": (1, 2)}
    )
    matrix = TfidfVectorizer(sublinear_tf=True, min_df=2, **terms).fit_transform(texts)
    points = normalize(TruncatedSVD(100, random_state=seed).fit_transform(matrix))
    return KMeans(k, n_init=10, random_state=seed).fit_predict(points)


def measure(rows: Rows, seed: int, peer: bool) -> list[float]:
    texts, classes = map(list, zip(*rows, strict=True))
    k = len(set(classes))
    given, chosen = leiju.cluster_text(texts, k=k, seed=seed), leiju.cluster_text(texts, seed=seed)
    lda = leiju.cluster_text(texts, k=k, seed=seed, method="lda")
    found = [given.labels, chosen.labels, lda.labels, *([peer_labels(texts, k, seed)] if peer else [])]
    return [k, chosen.k, *(normalized_mutual_info_score(classes, labels) for labels in found)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--only", default="", help="a pattern that the names of the sets must contain")
    parser.add_argument("--peer", action="store_true", help="also run scikit-learn")
    arguments = parser.parse_args()
    heads = ["Set", "Classes", "Topics chosen", "NMI with `-k`", "NMI without", "LDA with `-k`"]
    heads += ["scikit-learn"] * arguments.peer
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for name, (rows, draw) in data_sets(arguments.folder).items():
        if re.search(arguments.only, name):
            runs = [measure(draw(rows, np.random.default_rng(seed)), seed, arguments.peer) for seed in arguments.seeds]
            classes, counts, *scores = zip(*runs, strict=True)
            cells = [name, str(classes[0]), ", ".join(map(str, counts)), *(f"{np.mean(one):.3f}" for one in scores)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
