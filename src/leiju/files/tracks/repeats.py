"""Read thousands of small files of one plain layout without working that layout out for each."""

import re
from typing import NamedTuple

import numpy as np

from leiju.files.table import TEXT, Table

_LARGEST = 2**22  # Beyond this size the search for a layout is a small part of the reading.


class Layout(NamedTuple):
    """Unquoted UTF-8 rows of even width, under this `header` line or none."""

    header: str | None
    separator: str
    names: list[str]

    def read(self, data: bytes) -> Table | None:
        """Return the table, or None if the file is laid out in any other way."""
        if len(data) > _LARGEST or b'"' in data or b"\0" in data:
            return None
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").rstrip("\n")
        lines, skip, width = text.split("\n"), int(self.header is not None), len(self.names)
        begins = lines[0] == self.header if skip else re.search(r"\d[.,]\d", lines[0])
        even = {line.count(self.separator) for line in lines} == {width - 1}
        if not (begins and even and lines[skip:]) or "\ufffd" in text or "\r" in text or self.header in lines[1:]:
            return None
        cells = self.separator.join(lines[skip:]).split(self.separator)
        columns = [np.array(cells[j::width], TEXT) for j in range(width)]
        return Table(self.names, columns, np.arange(skip, len(lines)) + 1)


def learn_layout(data: bytes, table: Table) -> Layout | None:
    """Return a layout that gives for this file just what the full reader gave."""
    first = data[:10_000].decode("utf-8-sig", "replace").partition("\n")[0].rstrip("\r")
    for separator in ",;\t|":
        layout = Layout(first if table.lines[0] > 1 else None, separator, table.names)
        if separator in first and (plain := layout.read(data)) and all(map(np.array_equal, plain.cells, table.cells)):
            return layout
    return None
