"""A small job that reaches the kernels of a large one."""

import numpy as np

from leiju.jobs.places.job import find_places
from leiju.notes import Progress


def warm_up_places(progress: Progress) -> None:
    """Shuttle between two streets, park anywhere along them, and lose the signal on one trip."""
    minutes = np.setdiff1d(np.arange(3000), np.arange(145, 148))
    lat = 10 + 0.05 * np.clip(0.5 + 2 * np.sin(minutes * np.pi / 50), 0, 1)
    lon = 0.001 * (minutes // 100 % 5)
    find_places({"time": 1.7e9 + 60 * minutes, "lat": lat, "lon": lon}, timezone="UTC", progress=progress)
