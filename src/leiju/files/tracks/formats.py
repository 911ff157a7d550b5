"""GPX and PLT files as tables of latitude, longitude and time."""

import io
import re
from typing import Any
from xml.parsers import expat

import numpy as np

from leiju.files.delimited import open_text
from leiju.files.kinds import SERIAL_1970
from leiju.files.table import TEXT, Table
from leiju.notes import InputError

GPX_COLUMNS = ["latitude", "longitude", "time", "GPX track"]
PLT_COLUMNS = ["latitude", "longitude", "PLT time"]

_PLT_HEADER = 6


def _head(data: bytes) -> bytes:
    return data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()


def is_gpx(data: bytes) -> bool:
    return _head(data).startswith(b"<") and re.search(rb"<(\w+:)?gpx[\s>]", _head(data)) is not None


def is_plt(data: bytes) -> bool:
    return _head(data).startswith((b"geolife trajectory", b"oziexplorer track"))


class _Gpx:
    """Collects points as the parser meets them, five cells each; a tree of the file would take far more memory."""

    def __init__(self, parser: expat.XMLParserType) -> None:
        self.parser, self.track = parser, 0
        self.points: dict[str, list[Any]] = {"trkpt": [], "rtept": [], "wpt": []}
        self.open: list[Any] = []
        parser.buffer_text, parser.StartElementHandler = True, self.start

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag in self.points:
            self.open = self.points[tag]
            self.open += (
                attributes.get("lat", ""),
                attributes.get("lon", ""),
                self.track,
                self.parser.CurrentLineNumber,
                "",
            )
        elif tag == "time" and self.open and not self.open[-1]:
            self.parser.CharacterDataHandler, self.parser.EndElementHandler = self.text, self.end
        elif tag in ("trk", "rte", "metadata"):
            self.open, self.track = [], self.track + 1

    def text(self, text: str) -> None:
        if self.open:
            self.open[-1] += text.strip("\t\r\n")

    def end(self, tag: str) -> None:
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None


def read_gpx(data: bytes, encoding: str | None) -> Table:
    """Read the track points; failing those, the points of planned routes, or waypoints that all have times."""
    parser = expat.ParserCreate("utf-8")
    gpx = _Gpx(parser)
    try:
        parser.Parse(open_text(data, encoding)[0].read().lstrip().encode(), True)
    except (expat.ExpatError, UnicodeError) as error:
        raise InputError(
            f"The GPX file is damaged or cut short: {error}.", f"GPX 文件已损坏或不完整：{error}。"
        ) from None
    logged = gpx.points["wpt"] if all(gpx.points["wpt"][4::5]) else []
    points = gpx.points["trkpt"] or gpx.points["rtept"] or logged
    if not points:
        raise InputError("The GPX file holds no track.", "GPX 文件中没有轨迹。")
    lat, lon, tracks, lines, times = (np.array(points[j::5], np.intp if j in (2, 3) else TEXT) for j in range(5))
    return Table(GPX_COLUMNS, [lat, lon, times, tracks], lines)


def read_plt(data: bytes) -> Table:
    """Read OziExplorer's format, which GeoLife uses. Its fifth field counts days in UTC as a spreadsheet does."""
    text = (data.decode("utf-16", "replace") if b"\0" in data[:8] else data.decode("latin-1")).strip("\x1a \t\r\n")
    if len(lines := io.StringIO(text, newline=None).readlines()[_PLT_HEADER:]) == 0:
        raise InputError("The PLT file holds no fixes.", "PLT 文件中没有定位点。")
    numbers = [number for number, line in enumerate(lines) if not line.isspace()]
    try:
        lat, lon, days = np.loadtxt([lines[i] for i in numbers], delimiter=",", usecols=(0, 1, 4), ndmin=2).T
    except ValueError as error:
        raise InputError(
            f"The PLT file is damaged or cut short, counting rows from its first fix: {error}",
            f"PLT 文件已损坏或不完整（行号从第一个定位点算起）：{error}",
        ) from None
    seconds = np.where(days > 0, np.round((days - SERIAL_1970) * 86_400, 2), np.nan)
    return Table(PLT_COLUMNS, [lat, lon, seconds], np.array(numbers) + _PLT_HEADER + 1)
