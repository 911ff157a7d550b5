"""From GPS fixes to places, routes, homes and workplaces."""

import os
from pathlib import Path
from typing import Any

from leiju.features.tracks.cleaning import Dropped, Tracks, clean, without_times
from leiju.features.tracks.earth import to_points
from leiju.features.tracks.places import NEAR
from leiju.features.tracks.zones import find_zone
from leiju.files.tracks.formats import GPX_COLUMNS, PLT_COLUMNS
from leiju.files.tracks.sources import Recording, read_recording
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.places import tables
from leiju.jobs.places.clock import Clock, instants_of, local_shifts
from leiju.jobs.places.maps import places_geojson, routes_geojson
from leiju.jobs.places.options import PlaceOptions
from leiju.jobs.places.orientation import right_way_round
from leiju.jobs.places.result import PlacesResult
from leiju.jobs.places.summary import findings
from leiju.jobs.places.survey import survey
from leiju.jobs.places.vehicles import name_vehicles, refuse_mixtures
from leiju.jobs.settings import language_of
from leiju.notes import Note, Progress, count
from leiju.report.places import headline


def find_places(tracks: Any, *, progress: Progress | None = None, **options: Any) -> PlacesResult:
    """Find where vehicles stop, which routes they repeat, and where they likely live and work.

    Parameters
    ----------
    tracks : path, list of paths, data frame or mapping of columns
        A path is a table such as CSV, a GPX or PLT file, or a folder of them.
    progress : callable, optional
        Called as each stage begins, with a note whose `en` and `zh` describe it.
    timezone : str, optional
        Where the vehicles are, such as "Asia/Shanghai". Times that carry no zone need it before a home is named.
    input_timezone : str, optional
        The zone in which times that carry none were recorded, often "UTC". By default `timezone`.
    **options
        Any other option of the command `leiju places`, with underscores for hyphens: `radius`, `min_stay`, `lat`,
        `lon`, `time`, `id`, `lang` and so on.

    Returns
    -------
    PlacesResult
        With `people`, `tables`, `shapes`, `summary` and `save(folder)`.

    Raises
    ------
    ValueError
        If the tracks cannot be read. The message names the cause.

    Examples
    --------
    >>> import leiju
    >>> hours = [(day, hour) for day in range(4, 18) for hour in range(24)]
    >>> fixes = {
    ...     "time": [f"2024-03-{day:02} {hour:02}:00" for day, hour in hours],
    ...     "lat": [48.9 if 9 <= hour < 18 and day % 7 not in (2, 3) else 48.8 for day, hour in hours],
    ...     "lon": [2.3] * len(hours),
    ... }
    >>> person = leiju.find_places(fixes, timezone="Europe/Paris").people[0]
    >>> person["home"], person["work"]
    ({'lat': 48.8, 'lon': 2.3}, {'lat': 48.9, 'lon': 2.3})
    """
    settings, tell = PlaceOptions.from_python(options), progress or (lambda note: None)
    listed = isinstance(tracks, list | tuple) and tracks and all(isinstance(x, str | os.PathLike) for x in tracks)
    sources = list(tracks) if listed else [tracks]
    for name in filter(None, (settings.timezone, settings.input_timezone)):
        find_zone(name)  # A mistake is refused before the long read.
    tell(Note("Reading the tracks", "读取轨迹"))
    recording = read_recording(sources, settings, settings)
    tell(Note("Dropping the spikes", "剔除漂移点"))
    cleaned, dropped, names, clock = _prepare(recording, settings)
    remarks, lang = recording.remarks, settings.lang or language_of(recording.columns)
    inputs = paths_among(*recording.paths)
    del recording

    found = survey(cleaned, names, clock, settings, tell)
    tell(Note("Describing the places and routes", "整理地点和路线"))
    made = {
        "people": tables.people_table(found),
        "places": tables.places_table(found),
        "routes": tables.routes_table(found),
        "origin_destination": tables.flows_table(found),
        "stays": tables.stays_table(found),
        "trips": tables.trips_table(found),
    }
    paths = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
    repeats, spikes = int(dropped.repeats.sum()), int(dropped.spikes.sum())
    cleaning = Note(
        f"Dropped {count(spikes, 'spike')} and {count(repeats, 'repeat')} of a time.",
        f"剔除了 {spikes:,} 个漂移点和 {repeats:,} 个时间重复的点。",
    )
    summary = {
        "lang": lang,
        "source": Path(paths[0]).absolute().name + (f" +{len(paths) - 1}" if paths[1:] else "") if paths else None,
        "command": settings.command("places", "leiju.find_places", paths),
        "headline": [],
        "warnings": [note.say(lang) for note in remarks.warnings],
        "reading": [note.say(lang) for note in (*remarks.notes, cleaning)],
        "clock": {"basis": clock.basis, "name": clock.name.say(lang)},
        "rules": {name: getattr(settings, name) for name in ("radius", "min_stay", "min_trips", "distance")},
        "dropped": {"spikes": spikes, "repeats": repeats},
    } | as_plain(findings(found, made, NEAR * settings.radius))
    summary["headline"] = headline(summary)
    shapes = {"places": places_geojson(made["places"]), "routes": routes_geojson(found, made["routes"])}
    return PlacesResult(made, shapes, summary=summary, sources=inputs)


def _prepare(recording: Recording, settings: PlaceOptions) -> tuple[Tracks, Dropped, list[str], Clock]:
    fixes, remarks = recording.fixes, recording.remarks
    local, written = (find_zone(name) if name else None for name in (settings.timezone, settings.input_timezone))
    fixed_order = GPX_COLUMNS[-1] in recording.columns or PLT_COLUMNS[-1] in recording.columns
    if not fixed_order and not (settings.lat and settings.lon):
        fixes = right_way_round(fixes, local, remarks)
    points, instants = to_points(fixes.lat, fixes.lon), instants_of(fixes, local, written, remarks)
    owners, names = name_vehicles(recording, points, instants, settings.id)
    shifts, clock = local_shifts(fixes, instants, points, owners, local, remarks)
    if clock.basis == "no_times":
        tracks, dropped = without_times(points, owners, fixes.files * (fixes.tracks.max() + 1) + fixes.tracks)
    else:
        tracks, dropped = clean(points, instants, shifts, owners)
    refuse_mixtures(tracks, dropped, names, recording.columns)
    return tracks, dropped, names, clock
