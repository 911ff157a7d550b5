"""Write orders.csv: 600 invented orders, of which five are odd, each in its own way."""

import csv
from pathlib import Path

import numpy as np

# The usual price, and the weight of one in kilograms.
PRODUCTS = {"tea": (8, 0.25), "kettle": (40, 1.4), "table": (220, 18)}


def order(random: np.random.Generator) -> dict[str, object]:
    product = random.choice(list(PRODUCTS), p=[0.5, 0.3, 0.2])
    (price, weight), items = PRODUCTS[product], round(1 + random.lognormal(1.3, 0.6))
    return {
        "product": product,
        "items": items,
        "total": round(items * price * random.lognormal(0, 0.08), 2),
        "weight_kg": round(items * weight * random.lognormal(0, 0.05), 2),
        "delivery_days": "" if random.random() < 0.03 else 1 + random.poisson(3),
        "payment": random.choice(["card", "wallet", "transfer"], p=[0.6, 0.3, 0.1]),
    }


if __name__ == "__main__":
    random = np.random.default_rng(0)
    rows = [{"order_id": f"A{i + 1:04}"} | order(random) for i in range(600)]
    rows[57] |= {"product": "kettle", "items": 4, "total": 16240, "weight_kg": 5.6}  # A lost decimal point.
    rows[140] |= {"product": "tea", "items": 6, "total": 47.1, "weight_kg": 1500}  # Grams.
    rows[263] |= {"delivery_days": 45}
    rows[388] |= {"product": "table", "items": 5, "total": 41.5, "weight_kg": 91.2}  # Tables at the price of tea.
    rows[512] |= {"product": "tea", "items": 7, "total": 1530.4, "weight_kg": 127}  # The wrong product.
    with Path(__file__).with_name("orders.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
