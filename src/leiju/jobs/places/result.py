"""What `leiju.find_places` returns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from leiju.files.output import WRITERS, Writer
from leiju.files.table import Table
from leiju.jobs.outcome import Outcome
from leiju.jobs.places.tables import Columns
from leiju.jobs.settings import Format
from leiju.report.places import places_page


@dataclass(frozen=True, repr=False, eq=False)
class PlacesResult(Outcome):
    """The places and routes of some vehicles. In Jupyter it shows itself as the report.

    Attributes
    ----------
    people : list of dict
        For each vehicle its `id`, and its `home` and `work` as `{"lat": ..., "lon": ...}`, or None if unclear.
    tables : dict
        "people", "places", "routes", "origin_destination", "stays" and "trips". Each maps the names of its columns
        to arrays, so `pandas.DataFrame` takes it as it is.
    shapes : dict
        "places" and "routes", as GeoJSON.
    summary : dict
        All that the report shows, as in `summary.json`.
    """

    tables: dict[str, Columns]
    shapes: dict[str, dict[str, Any]]

    @property
    def people(self) -> list[dict[str, Any]]:
        return self.summary["people"]

    def page(self) -> str:
        return places_page(self.summary)

    def _files(self, format: Format) -> Mapping[str, Writer]:
        files: dict[str, Writer] = {}
        for name, columns in self.tables.items():
            cells = list(columns.values())
            files[f"{name}.{format}"] = partial(WRITERS[format], Table(list(columns), cells, np.arange(len(cells[0]))))
        return files | {f"{name}.geojson": partial(_write_json, shapes) for name, shapes in self.shapes.items()}

    def __repr__(self) -> str:
        return "\n".join(self.summary["headline"])


def _write_json(content: object, path: Path) -> None:
    path.write_bytes(json.dumps(content, ensure_ascii=False).encode(errors="replace"))
