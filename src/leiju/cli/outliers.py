"""`leiju outliers`."""

from typing import Annotated

from cyclopts import Parameter

from leiju.cli.arguments import MAIN, File, Out, Reading, Run, merged, output_folder
from leiju.cli.terminal import Terminal
from leiju.jobs.outliers.options import OutlierOptions, ScoreOptions
from leiju.jobs.settings import Format


def outliers(
    file: File,
    /,
    *,
    out: Out = None,
    settings: Annotated[ScoreOptions | None, Parameter(name="*", group=MAIN)] = None,
    format: Annotated[Format, Parameter(group=MAIN, help="The format of the tables.")] = "csv",
    run: Run = None,
    reading: Reading = None,
) -> int:
    """Rank the rows of a table by how unusual they are, flag those that stand out, and say why.

    Parameters
    ----------
    file
        A table such as CSV, xlsx or Parquet; or - for standard input.
    out
        The folder to write to. By default NAME_outliers, after the file's name.
    """
    given = merged(settings, run, reading)
    with Terminal(given.get("lang")) as terminal:
        given["lang"] = terminal.lang
        OutlierOptions(**given)  # Mistakes are refused before the slow imports.
        folder = output_folder(out, "outliers", [file], [f"labels.{format}", f"outliers.{format}"])
        terminal.watch_compiler()
        from leiju.jobs.outliers.job import find_outliers

        terminal.finish(find_outliers(file, progress=terminal.progress, **given), folder, format, terminal.show_columns)
    return terminal.exit_code
