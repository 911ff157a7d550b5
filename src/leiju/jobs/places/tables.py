"""The findings as tables, each a mapping of columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leiju.features.tracks.earth import to_degrees
from leiju.features.tracks.habits import on_weekdays, usual_hours
from leiju.files.table import TEXT, Cells
from leiju.jobs.places.survey import Survey
from leiju.kernels.tracks import Floats, Indices

Columns = dict[str, Cells]

_ROUTE = {"route": int, "origin": int, "destination": int, "trips": int, "vehicles": int, "km": float, "minutes": float}
_ROUTE |= {"trips_out": int, "trips_back": int, "weekday_share": float}


def people_table(found: Survey) -> Columns:
    n, tracks, trips = len(found.names), found.tracks, found.trips
    table = {
        "id": np.array(found.names, TEXT),
        "fixes": np.bincount(tracks.owners, np.diff(tracks.starts)).astype(np.intp),
        "days": np.array(found.days),
        "stays": np.bincount(found.stays.owners, minlength=n),
        "trips": np.bincount(trips.owners, minlength=n),
        "km": np.round(np.bincount(trips.owners, trips.metres, n) / 1000, 1),
    }
    for role, unit, claims in zip(
        ("home", "work"), ("nights", "weekdays"), zip(*found.claims, strict=True), strict=True
    ):
        centres = np.array([claim.centre if claim.verdict == "clear" else [np.nan] * 3 for claim in claims])
        table[f"{role}_verdict"] = np.array([claim.verdict for claim in claims], TEXT)
        table[f"{role}_place"] = np.array([claim.place if claim.verdict == "clear" else -1 for claim in claims])
        table[f"{role}_lat"], table[f"{role}_lon"] = to_degrees(centres)
        table[f"{role}_{unit}"] = np.array([claim.days for claim in claims])
        table[f"known_{unit}"] = np.array([claim.known for claim in claims])
    return table


def places_table(found: Survey) -> Columns:
    n, stays, trips = len(found.centres), found.stays, found.trips
    lat, lon = to_degrees(found.centres)
    ends = np.concatenate([stays.places, trips.origins, trips.destinations]) + 1
    callers = np.unique(ends * len(found.names) + np.concatenate([stays.owners, trips.owners, trips.owners]))
    lengths, groups = stays.ends - stays.starts, _grouped(stays.places, n)
    arrive, leave = stays.starts + stays.start_shifts, stays.ends + stays.end_shifts
    table = {
        "place": np.arange(n),
        "lat": lat,
        "lon": lon,
        "stays": np.bincount(stays.places, minlength=n),
        "hours": np.round(np.bincount(stays.places, lengths, n) / 3600, 1),
        "usual_minutes": _medians(lengths, groups) // 60,
        "usual_arrival": np.array([_usually(arrive[rows]) for rows in groups], TEXT),
        "usual_departure": np.array([_usually(leave[rows]) for rows in groups], TEXT),
        "vehicles": np.bincount(callers // len(found.names), minlength=n + 1)[1:],
    }
    for role, claims in zip(("home_of", "work_of"), zip(*found.claims, strict=True), strict=True):
        holders: list[list[str]] = [[] for _ in range(n)]
        for name, claim in zip(found.names, claims, strict=True):
            if claim.verdict == "clear":
                holders[claim.place].append(name)
        table[role] = np.array(["; ".join(names) for names in holders], TEXT)
    return table


def routes_table(found: Survey) -> Columns:
    """A route runs "out" from the place with the lower number, which is the one with more time spent."""
    trips, rows = found.trips, []
    leaves = trips.leaves + trips.leave_shifts
    for number, (members, typical) in enumerate(found.routes):
        origin, destination = sorted((trips.origins[typical], trips.destinations[typical]))
        out, back = members[trips.origins[members] == origin], members[trips.origins[members] != origin]
        rows.append(
            {
                "route": number,
                "origin": origin,
                "destination": destination,
                "trips": len(members),
                "vehicles": len(np.unique(trips.owners[members])),
                "km": round(np.median(trips.metres[members]) / 1000, 2),
                "minutes": np.round(np.median(trips.arrives[members] - trips.leaves[members]) / 60),
                "trips_out": len(out),
                "trips_back": len(back),
                "weekday_share": round(on_weekdays(leaves[members] // 86_400).mean(), 2)
                if found.tracks.timed
                else None,
                "usual_out": _usually(leaves[out]),
                "usual_back": _usually(leaves[back]),
            }
        )
    kinds: dict[str, Any] = _ROUTE | {"usual_out": TEXT, "usual_back": TEXT}
    return {name: np.array([row[name] for row in rows], kind) for name, kind in kinds.items()}


def flows_table(found: Survey) -> Columns:
    """One row for each origin and destination with a trip between them, from the busiest."""
    trips, n = found.trips, max(len(found.centres), 1)
    known = (trips.origins >= 0) & (trips.destinations >= 0)
    pairs, numbers, counts = np.unique(
        (trips.origins * n + trips.destinations)[known], return_inverse=True, return_counts=True
    )
    groups = _grouped(numbers, len(pairs))
    table = {
        "origin": pairs // n,
        "destination": pairs % n,
        "trips": counts,
        "km": np.round(_medians(trips.metres[known], groups) / 1000, 2),
        "minutes": np.round(_medians((trips.arrives - trips.leaves)[known], groups) / 60),
    }
    for end in ("origin", "destination"):
        table[f"{end}_lat"], table[f"{end}_lon"] = to_degrees(found.centres[table[end]])
    order = np.argsort(-counts, kind="stable")
    return {name: column[order] for name, column in table.items()}


def stays_table(found: Survey) -> Columns:
    stays = found.stays
    lat, lon = to_degrees(stays.centres)
    return {
        "id": np.array(found.names, TEXT)[stays.owners],
        "place": stays.places,
        "start": _written(stays.starts + stays.start_shifts),
        "end": _written(stays.ends + stays.end_shifts),
        "minutes": np.round((stays.ends - stays.starts) / 60, 1),
        "lat": lat,
        "lon": lon,
    }


def trips_table(found: Survey) -> Columns:
    trips = found.trips
    return {
        "id": np.array(found.names, TEXT)[trips.owners],
        "origin": trips.origins,
        "destination": trips.destinations,
        "route": found.route_of,
        "start": _written(trips.leaves + trips.leave_shifts),
        "end": _written(trips.arrives + trips.arrive_shifts),
        "minutes": np.round((trips.arrives - trips.leaves) / 60, 1),
        "km": np.round(trips.metres / 1000, 2),
        "recorded_share": np.round(trips.seen, 2),
    }


def records(table: Columns, most: int | None = None) -> list[dict[str, Any]]:
    """Return the first rows of a table, with None for NaN."""
    columns = ([None if cell != cell else cell for cell in cells[:most].tolist()] for cells in table.values())
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]


def _grouped(labels: Indices, n: int) -> list[Indices]:
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels, minlength=n).cumsum())[:n]


def _medians(values: Floats, groups: Sequence[Indices]) -> Floats:
    ordered = [np.sort(values[rows]) for rows in groups]
    return np.array([(v[len(v) // 2] + v[(len(v) - 1) // 2]) / 2 if len(v) else np.nan for v in ordered])


def _usually(local: Floats) -> str:
    span = usual_hours(local)
    return "" if span is None else "–".join(dict.fromkeys("{:02}:{:02}".format(*divmod(m, 60)) for m in span))


def _written(local: Floats) -> Cells:
    text = np.strings.replace(np.nan_to_num(local).astype("datetime64[s]").astype(TEXT), "T", " ")
    return np.where(np.isnan(local), "", text)
