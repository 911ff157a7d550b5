"""`leiju sizes`."""

from typing import Annotated, Any

from cyclopts import Parameter

from leiju.cli.arguments import MAIN, READING, File, K, Out, Run, merged, output_folder
from leiju.cli.terminal import Terminal
from leiju.files.options import FileOptions
from leiju.jobs.settings import Format
from leiju.jobs.sizes.options import ChartOptions, SizeOptions


def sizes(
    file: File,
    /,
    *,
    chart: Annotated[ChartOptions | None, Parameter(name="*", group=MAIN)] = None,
    out: Out = None,
    k: K = None,
    format: Annotated[Format, Parameter(group=MAIN, help="The format of the tables.")] = "csv",
    run: Run = None,
    reading: Annotated[FileOptions | None, Parameter(name="*", group=READING)] = None,
) -> int:
    """Find the garment sizes that fit the most people, and write the size chart and each person's size.

    Parameters
    ----------
    file
        A table with one row a person, such as CSV or xlsx; or - for standard input.
    out
        The folder to write to. By default NAME_sizes, after the file's name.
    k
        The number of sizes, up to 100. By default sizes are added while each fits a further 2% of new people.
    """
    given: dict[str, Any] = merged(chart, run, reading) | {"k": k}
    with Terminal(given.get("lang")) as terminal:
        given["lang"] = terminal.lang
        SizeOptions(**given)  # Mistakes are refused before the slow imports.
        folder = output_folder(out, "sizes", [file], [f"labels.{format}", f"sizes.{format}"])
        terminal.watch_compiler()
        from leiju.jobs.sizes.job import size_chart

        terminal.finish(size_chart(file, progress=terminal.progress, **given), folder, format, terminal.show_columns)
    return terminal.exit_code
