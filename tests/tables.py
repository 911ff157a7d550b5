"""Small made-up tables for the tests of the command's side."""

import csv
import io

import numpy as np

from leiju.features.options import FeatureOptions
from leiju.features.preparation import fit_preparation
from leiju.features.roles import assign_roles
from leiju.files.kinds import read_columns
from leiju.files.options import ReadOptions
from leiju.files.sources import read_table


def shoppers(n=120, seed=0):
    """Return a mapping of columns in which income and visits hold three groups, and each row's group."""
    random = np.random.default_rng(seed)
    groups = np.arange(n) % 3
    table = {
        "id": [f"C{i:04}" for i in range(n)],
        "gender": random.choice(["female", "male"], n).tolist(),
        "income": (np.array([20_000, 50_000, 80_000])[groups] + random.normal(0, 3_000, n)).round(2),
        "visits": (np.array([30, 8, 32])[groups] + random.normal(0, 2, n)).round(1),
    }
    return table, groups


def as_rows(table):
    return [list(table), *([str(cell) for cell in row] for row in zip(*table.values(), strict=True))]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **({"lineterminator": "\n"} | dialect)).writerows(rows)
    return text.getvalue()


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def columns_of(source, **options):
    options = ReadOptions(**options)
    return {column.name: column for column in read_columns(read_table(source, options), options)}


def roles_of(source, **options):
    return {
        role.column.name: role for role in assign_roles(list(columns_of(source).values()), FeatureOptions(**options))
    }


def prepared(source, **options):
    """Return the fitted preparation and the points."""
    used = [role for role in roles_of(source, **options).values() if role.used]
    preparation = fit_preparation(used, FeatureOptions(**options))
    return preparation, preparation.project(preparation.encode([role.column.values for role in used]))


def drives(n=900, seed=0):
    """Return the shuffled log of three vans whose speeds overlap between three lasting states, and each row's state."""
    random = np.random.default_rng(seed)
    states = np.resize(np.concatenate([random.permutation(3) for _ in range(n // 75 + 1)]).repeat(25), n)
    table = {
        "van": np.array(list("abc"))[np.arange(n) * 3 // n],
        "time": (np.datetime64("2026-03-01T08:00") + np.arange(n) % (n // 3)).astype(str),
        "speed": (20 + 12 * states + random.normal(0, 5, n)).round(1),
    }
    order = random.permutation(n)
    return {name: column[order] for name, column in table.items()}, states[order]
