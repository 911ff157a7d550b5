"""`leiju places`."""

from typing import Annotated

from cyclopts import Parameter

from leiju.cli.arguments import MAIN, METHOD, READING, Out, Run, merged, output_folder
from leiju.cli.terminal import Terminal
from leiju.files.options import FileOptions
from leiju.files.tracks.options import ColumnOptions
from leiju.jobs.places.options import MAPS, TABLES, ClockOptions, PlaceOptions, RuleOptions
from leiju.jobs.settings import Format
from leiju.notes import InputError


def places(
    *files: str,
    out: Out = None,
    clock: Annotated[ClockOptions | None, Parameter(name="*", group=MAIN)] = None,
    format: Annotated[Format, Parameter(group=MAIN, help="The format of the tables.")] = "csv",
    run: Run = None,
    rules: Annotated[RuleOptions | None, Parameter(name="*", group=METHOD)] = None,
    columns: Annotated[ColumnOptions | None, Parameter(name="*", group=READING)] = None,
    reading: Annotated[FileOptions | None, Parameter(name="*", group=READING)] = None,
) -> int:
    """Find where vehicles stop, the routes they repeat, and their likely homes and workplaces, from GPS tracks.

    Parameters
    ----------
    files
        Tables such as CSV, GPX files, GeoLife PLT files, or folders of them; or - for standard input.
    out
        The folder to write to. By default NAME_places, after the first file's name.
    """
    settings = merged(clock, run, rules, columns, reading)
    with Terminal(settings.get("lang")) as terminal:
        settings["lang"] = terminal.lang
        PlaceOptions(**settings)  # Mistakes are refused before the slow imports.
        if not files:
            raise InputError("Give at least one file or folder of tracks.", "请至少指定一个轨迹文件或文件夹。")
        folder = output_folder(out, "places", list(files), [*(f"{name}.{format}" for name in TABLES), *MAPS])
        terminal.watch_compiler()
        from leiju.jobs.places.job import find_places

        terminal.finish(find_places(files, progress=terminal.progress, **settings), folder, format)
    return terminal.exit_code
