"""Simulated tracks with known answers, from the simulator that makes the example."""

import importlib.util
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[1] / "examples"

_spec = importlib.util.spec_from_file_location("make_tracks", EXAMPLES / "make_tracks.py")
town = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(town)

BEIJING = (39.9, 116.4)
MONDAY = np.datetime64("2024-03-04T00:00:00")


def table(diary, origin=BEIJING, spikes=0, start=MONDAY):
    """Return a diary's fixes as columns, with local times."""
    seconds, lat, lon = diary.fixes(origin, spikes)
    return {"time": start + seconds.astype("m8[s]"), "lat": lat, "lon": lon}


def commuter(days=14, **receiver):
    return town.commute(town.Diary(**receiver), days)


def take(columns, rows):
    return {name: column[rows] for name, column in columns.items()}


def fleet(**tables):
    ids = np.repeat(list(tables), [len(columns["lat"]) for columns in tables.values()])
    return {"vehicle": ids} | {
        name: np.concatenate([t[name] for t in tables.values()]) for name in ("time", "lat", "lon")
    }


def metres_off(found, spot, origin=BEIJING):
    """Return how far a found position is from a spot of the town."""
    (a, b), (c, d) = np.radians(town.degrees(origin, *spot)), np.radians([found["lat"], found["lon"]])
    return (
        2 * 6_371_000 * np.arcsin(np.sqrt(np.sin((a - c) / 2) ** 2 + np.cos(a) * np.cos(c) * np.sin((b - d) / 2) ** 2))
    )
