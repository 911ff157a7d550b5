"""The settings that say which column of a table of fixes is which."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """Whatever is left unset is worked out from the names and the cells.

    Parameters
    ----------
    lat : str
        The column of latitudes, in degrees.
    lon : str
        The column of longitudes, in degrees.
    time : str
        The column of times, or a date column and a time column with a comma between.
    id : str
        The column that tells the vehicles apart; or file or folder, for one vehicle in each; or none.
    """

    lat: str | None = None
    lon: str | None = None
    time: str | None = None
    id: str | None = None
