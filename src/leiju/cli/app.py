"""The commands and their arguments."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Group, Parameter

from leiju.cli.terminal import Terminal
from leiju.features.options import FeatureOptions
from leiju.files.options import ReadOptions
from leiju.jobs.methods import METHODS
from leiju.jobs.options import Options, RunOptions
from leiju.notes import Note

app = App(
    name="leiju",
    help="Find the groups in a table, what they mean, and how far to trust them.",
    version=lambda: version("leiju"),
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    result_action="return_value",
)
_MAIN, _FEATURES, _READING = (Group.create_ordered(name) for name in ("Main options", "Preparation", "Reading"))


@app.command
def cluster(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: Annotated[Path | None, Parameter(alias="-o", group=_MAIN)] = None,
    k: Annotated[int | None, Parameter(name="-k", group=_MAIN)] = None,
    method: Annotated[str, Parameter(group=_MAIN, help=f"One of {', '.join(['auto', *METHODS])}.")] = "auto",
    metric: Annotated[str | None, Parameter(group=_MAIN)] = None,
    init: Annotated[str | None, Parameter(group=_MAIN)] = None,
    device: Annotated[str | None, Parameter(group=_MAIN)] = None,
    outliers: Annotated[bool, Parameter(group=_MAIN)] = False,
    height: Annotated[float | None, Parameter(group=_MAIN)] = None,
    format: Annotated[Literal["csv", "xlsx", "parquet"], Parameter(group=_MAIN)] = "csv",
    run: Annotated[RunOptions | None, Parameter(name="*", group=_MAIN)] = None,
    features: Annotated[FeatureOptions | None, Parameter(name="*", group=_FEATURES)] = None,
    reading: Annotated[ReadOptions | None, Parameter(name="*", group=_READING)] = None,
) -> int:
    """Split the rows of a table into segments, and write labels.csv, summary.json and report.html.

    Parameters
    ----------
    file
        CSV or TSV (gzipped too), xlsx, xls, ods, Parquet, JSON Lines, ARFF or .npy; or - for standard input.
    out
        The folder to write to. By default NAME_segments, after the file's name.
    k
        The number of segments. By default the one with the best silhouette.
    metric
        The distance: euclidean or cosine for kmeans; also manhattan, chebyshev or correlation for medoids and trees.
    init
        How the method starts, such as random or farthest for kmeans.
    device
        cuda fits the final segments of kmeans or fuzzy on a GPU.
    outliers
        Keep far-off rows out of the segments of kmeans, and give them the cluster -1.
    height
        Cut the tree of a linkage, or of divisive, at this height instead of into k segments.
    format
        The format of the labels file.
    """
    settings = {name: value for part in (run, features, reading) if part for name, value in asdict(part).items()}
    with Terminal(settings.get("lang")) as terminal:
        settings |= {"k": k, "method": method, "metric": metric, "init": init, "device": device}
        settings |= {"outliers": outliers, "height": height, "lang": terminal.lang}
        Options(**settings)  # Mistakes are refused before the slow imports.
        from leiju.files.output import check_folder, file_names

        folder = out or Path(f"{'stdin' if file == '-' else Path(file.removesuffix('.gz')).stem}_segments")
        check_folder(folder, file_names(format), Path(file))
        terminal.watch_compiler()
        from leiju.jobs import segmentation

        result = segmentation.cluster(file, progress=terminal.progress, **settings)
        terminal.progress(Note("Writing the files", "写入文件"))
        terminal.show(result.summary, result.save(folder, format))
    return terminal.exit_code


@app.command(name="compile")
def compile_ahead() -> int:
    """Compile the numerical code now, so that no later run waits for it. Useful when building a container."""
    with Terminal(None) as terminal:
        terminal.watch_compiler()
        from leiju.jobs.warm_up import warm_up

        warm_up(terminal.progress)
        terminal.say(Note("Compiled and ready.", "编译完成。"))
    return terminal.exit_code


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    try:
        return app(sys.argv[1:] if arguments is None else arguments, exit_on_error=False, print_error=False) or 0
    except CycloptsError as error:
        terminal = Terminal(None)
        terminal.fail(Note(f"{error} See leiju --help.", f"{error} 用法见 leiju --help。"))
        return 2
