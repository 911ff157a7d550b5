"""`leiju cluster`."""

from typing import Annotated

from cyclopts import Parameter

from leiju.cli.arguments import MAIN, Features, File, K, LabelsFormat, Out, Reading, Run, merged, output_folder
from leiju.cli.terminal import Terminal
from leiju.jobs.methods import METHODS
from leiju.jobs.options import Options


def cluster(
    file: File,
    /,
    *,
    out: Out = None,
    k: K = None,
    method: Annotated[str, Parameter(group=MAIN, help=f"One of {', '.join(['auto', *METHODS])}.")] = "auto",
    metric: Annotated[str | None, Parameter(group=MAIN)] = None,
    init: Annotated[str | None, Parameter(group=MAIN)] = None,
    device: Annotated[str | None, Parameter(group=MAIN)] = None,
    outliers: Annotated[bool, Parameter(group=MAIN)] = False,
    height: Annotated[float | None, Parameter(group=MAIN)] = None,
    format: LabelsFormat = "csv",
    run: Run = None,
    features: Features = None,
    reading: Reading = None,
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
    """
    settings = merged(run, features, reading)
    with Terminal(settings.get("lang")) as terminal:
        settings |= {"k": k, "method": method, "metric": metric, "init": init, "device": device}
        settings |= {"outliers": outliers, "height": height, "lang": terminal.lang}
        Options(**settings)  # Mistakes are refused before the slow imports.
        folder = output_folder(out, "segments", [file], [f"labels.{format}"])
        terminal.watch_compiler()
        from leiju.jobs import segmentation

        result = segmentation.cluster(file, progress=terminal.progress, **settings)
        terminal.finish(result, folder, format, terminal.show_preparation)
    return terminal.exit_code
