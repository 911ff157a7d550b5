"""Write bodies.csv: the measurements of 600 invented people, with a few gaps and one height in metres."""

import csv
from pathlib import Path

import numpy as np

if __name__ == "__main__":
    build, length, chest, waist = np.random.default_rng(0).normal(size=(4, 600))
    columns = [
        92 * np.exp(0.065 * build + 0.012 * length + 0.025 * chest),
        77 * np.exp(0.095 * build + 0.01 * length + 0.04 * waist),
        165 + 6 * length + build,
    ]
    rows = [[f"P{i + 1:03}", *(f"{value:.1f}" for value in row)] for i, row in enumerate(zip(*columns, strict=True))]
    rows[40][2], rows[222][1], rows[301][3] = "", "", "1.68"
    with Path(__file__).with_name("bodies.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([["person", "chest", "waist", "height"], *rows])
