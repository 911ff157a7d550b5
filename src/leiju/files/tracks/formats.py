"""GPX and PLT files as tables of latitude, longitude and time."""

import io
import re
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
    """Collects points as the parser meets them; a tree of the whole file would take ten times the memory."""

    def __init__(self, parser: expat.XMLParserType) -> None:
        self.parser, self.track = parser, 0
        self.points: dict[str, list[list[str | int]]] = {"trkpt": [], "rtept": [], "wpt": []}
        self.point: list[str | int] | None = None
        parser.buffer_text, parser.StartElementHandler = True, self.start

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, parser = tag.rpartition(":")[2] if ":" in tag else tag, self.parser
        if tag in self.points:
            self.point = [
                attributes.get("lat", ""),
                attributes.get("lon", ""),
                "",
                self.track,
                parser.CurrentLineNumber,
            ]
            self.points[tag].append(self.point)
        elif tag == "time" and self.point and not self.point[2]:
            parser.CharacterDataHandler, parser.EndElementHandler = self.text, self.end
        elif tag in ("trk", "rte", "metadata"):
            self.point, self.track = None, self.track + 1

    def text(self, text: str) -> None:
        if self.point:
            self.point[2] = f"{self.point[2]}{text}".strip()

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
    logged = gpx.points["wpt"] if all(point[2] for point in gpx.points["wpt"]) else []
    points = gpx.points["trkpt"] or gpx.points["rtept"] or logged
    if not points:
        raise InputError("The GPX file holds no track.", "GPX 文件中没有轨迹。")
    columns = [np.array([point[j] for point in points], TEXT if j < 3 else np.intp) for j in range(5)]
    return Table(GPX_COLUMNS, columns[:4], columns[4])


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
