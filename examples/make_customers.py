"""Write customers.csv: 500 invented customers of a shop, drawn from four kinds."""

import csv
from pathlib import Path

import numpy as np

# How many; then the usual age, income, orders a year, basket and share bought on discount; then the usual channel.
KINDS = [
    (180, 27, 32_000, 26, 24, 0.55, "app"),
    (140, 44, 61_000, 42, 85, 0.25, "web"),
    (110, 64, 38_000, 9, 40, 0.15, "store"),
    (70, 48, 125_000, 12, 210, 0.06, "store"),
]
HEADER = ["customer_id", "age", "gender", "income", "orders", "basket", "discount_share", "channel"]


def customers(random: np.random.Generator) -> list[list[object]]:
    return [
        [
            max(18, round(random.normal(age, 5))),
            random.choice(["female", "male"]),
            "" if random.random() < 0.02 else round(income * random.lognormal(0, 0.16) / 100) * 100,
            max(1, random.poisson(orders)),
            f"{basket * random.lognormal(0, 0.2):.2f}",
            f"{random.beta(30 * discount, 30 * (1 - discount)):.0%}",
            channel if random.random() < 0.7 else random.choice(["app", "web", "store"]),
        ]
        for size, age, income, orders, basket, discount, channel in KINDS
        for _ in range(size)
    ]


if __name__ == "__main__":
    random = np.random.default_rng(0)
    rows = customers(random)
    with Path(__file__).with_name("customers.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER)
        writer.writerows([f"C{i + 1:04}", *rows[j]] for i, j in enumerate(random.permutation(len(rows))))
