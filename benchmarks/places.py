"""Time `leiju places` on ten million fixes, from starting the command to the last file written.

`python -m benchmarks.places [--fixes N] [--keep FOLDER] [commuters] [taxis]`
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np

from examples.make_tracks import Diary, commute

Track = tuple[np.ndarray, np.ndarray, np.ndarray]

_MONDAY = 1_709_510_400


def commuters() -> Iterator[Track]:
    """A month each, with a fix every 2 s on the road and every 2 min when parked."""
    for seed in range(10**6):
        diary = commute(Diary(moving=2, parked=120, seed=seed), 31)
        yield diary.fixes((39.9 + 0.01 * (seed % 16), 116.3 + 0.013 * (seed // 16)), spikes=0.001)


def taxis() -> Iterator[Track]:
    """A week each, between stands and kerbs all over one city, whose stops therefore run into each other."""
    stands = np.random.default_rng(0).normal(0, 5000, (40, 2))
    for seed in range(10**6):
        diary = Diary(moving=15, parked=60, seed=seed)
        for hour in np.arange(7 * 24)[np.arange(7 * 24) % 24 >= 7]:
            x, y = diary.random.choice(stands) if hour % 2 else diary.random.normal(0, 5000, 2)
            diary.drive(0, hour, [(x, diary.spot[1]), (x, y)])
        yield diary.fixes((39.9, 116.4), spikes=0.001)


def write(tracks: Iterator[Track], fixes: int, path: Path, order: str) -> None:
    parts, total = [], 0
    while total < fixes:
        track = next(tracks)
        parts.append((np.full(len(track[0]), len(parts)), *track))
        total += len(track[0])
    columns = {
        name: np.concatenate(cells)[:fixes] for name, cells in zip("vsab", zip(*parts, strict=True), strict=True)
    }
    duckdb.execute("SET enable_progress_bar = false").register("fixes", columns).sql(
        f"SELECT 'car ' || v AS vehicle, make_timestamp((s + {_MONDAY})::BIGINT * 1000000) AS time, "
        f"round(a, 6) AS lat, round(b, 6) AS lon, round(s % 50, 1) AS speed FROM fixes ORDER BY {order}"
    ).write_csv(str(path))


FLEETS = {"commuters": (commuters, "v, s"), "taxis": (taxis, "s, v")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleets", nargs="*", default=list(FLEETS))
    parser.add_argument("--fixes", type=int, default=10_000_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the files between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in given.fleets:
            tracks, order = FLEETS[name]
            if not (path := Path(given.keep or folder, f"{name}_{given.fixes}.csv")).exists():
                write(tracks(), given.fixes, path, order)
            command = [
                sys.executable,
                "-m",
                "leiju",
                "places",
                path,
                "--timezone",
                "Asia/Shanghai",
                "-o",
                f"{folder}/out",
            ]
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
            print(f"{name}: {path.stat().st_size / 1e6:.0f} MB in {seconds:.1f} s; peak so far {peak:.1f} GiB")


if __name__ == "__main__":
    main()
