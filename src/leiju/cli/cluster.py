"""`leiju cluster`."""

from typing import Annotated, Any

from cyclopts import Parameter

from leiju.cli.arguments import (
    MAIN,
    METHOD,
    Features,
    File,
    K,
    LabelsFormat,
    Large,
    Out,
    Reading,
    Run,
    merged,
    output_folder,
)
from leiju.cli.terminal import Terminal
from leiju.jobs.large.options import check_format
from leiju.jobs.methods import METHODS
from leiju.jobs.options import MethodOptions, Options


def cluster(
    file: File,
    /,
    *,
    out: Out = None,
    k: K = None,
    method: Annotated[str, Parameter(group=MAIN, help=f"One of {', '.join(['auto', *METHODS])}.")] = "auto",
    format: LabelsFormat = "csv",
    run: Run = None,
    settings: Annotated[MethodOptions | None, Parameter(name="*", group=METHOD)] = None,
    features: Features = None,
    reading: Reading = None,
    large: Large = None,
) -> int:
    """Split the rows of a table into segments, and write their labels, a report and a model.

    Parameters
    ----------
    file
        CSV or TSV (gzipped too), xlsx, xls, ods, Parquet, JSON Lines, ARFF or .npy; or - for standard input.
        Several Parquet files are named by their folder, or by a pattern in quotes.
    out
        The folder to write to. By default NAME_segments, after the file's name.
    k
        The number of segments. By default it is chosen from the data.
    """
    given: dict[str, Any] = merged(run, settings, features, reading, large) | {"k": k, "method": method}
    with Terminal(given.get("lang")) as terminal:
        given["lang"] = terminal.lang
        check_format(file, Options(**given), format)  # Mistakes are refused before the slow imports.
        folder = output_folder(out, "segments", [file], [f"labels.{format}", "model.leiju"])
        terminal.watch_compiler()
        from leiju.jobs import segmentation

        result = segmentation.cluster(file, progress=terminal.progress, **given)
        terminal.finish(result, folder, format, terminal.show_preparation)
    return terminal.exit_code
