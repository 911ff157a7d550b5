"""Write the version 1 models in `models/` from made-up rows, with the labels that they gave to other rows.

Those files stand for models that users have kept. Add to them; never write them again.
"""

import json
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from tables import drives, shoppers

import leiju


def shop(n, seed):
    table, groups = shoppers(n, seed)
    random = np.random.default_rng(seed)
    table["spend"] = random.lognormal(3 + groups, 0.8).round(2)
    table["joined"] = (np.datetime64("2024-01-01") + 200 * groups + random.integers(150, size=n)).astype(str)
    table["member"] = (random.random(n) < 0.1 + 0.4 * groups).astype(int)
    table["visits"][3::20], table["income"][4] = np.nan, 900_000
    return table


def towns(n, seed):
    places = np.array([[-17, 180], [64, -22]])[np.arange(n) % 2] + np.random.default_rng(seed).normal(0, 0.1, (n, 2))
    return {"lat": places[:, 0].round(4), "lon": ((places[:, 1] + 180) % 360 - 180).round(4)}


MODELS = {
    "nearest-centres": (shop, {"method": "kmeans", "k": 3, "outliers": True, "pca": 3}),
    "nearest-rows": (shop, {"method": "average", "k": 3, "metric": "cosine"}),
    "nearest-places": (towns, {"eps": 8}),
    "fuzzy": (shop, {"method": "fuzzy", "k": 3}),
    "splits": (shop, {"method": "bisecting", "k": 5}),
    "prototypes": (shop, {"method": "kprototypes", "k": 3}),
    "gaussians": (shop, {"covariance": "full", "k": 4}),
    "markov": (lambda n, seed: drives(3 * n, seed)[0], {"order": "time", "group": "van", "k": 3}),
}

if __name__ == "__main__":
    for name, (make, options) in MODELS.items():
        if not (path := Path(__file__).parent / "models" / f"{name}.leiju").exists():
            model, rows = leiju.cluster(make(120, 0), **options).model, make(30, 1)
            model.write(path)
            result = model.assign(rows)
            found = {key: getattr(result, key) for key in ("labels", "confidence", "outliers", "memberships")}
            lists = [{k: np.asarray(v).tolist() for k, v in part.items() if v is not None} for part in (rows, found)]
            path.with_suffix(".json").write_text(
                json.dumps({"rows": lists[0], "names": result.names, **lists[1]}) + "\n"
            )
