"""`leiju image`."""

from typing import Annotated, Any

from cyclopts import Parameter

from leiju.cli.arguments import MAIN, METHOD, File, K, Out, Run, merged, output_folder
from leiju.cli.terminal import Terminal
from leiju.jobs.image.options import FILES, ImageOptions, SegmentOptions
from leiju.jobs.settings import Format


def image(
    file: File,
    /,
    *,
    out: Out = None,
    k: K = None,
    format: Annotated[Format, Parameter(group=MAIN, help="The format of the palette's table.")] = "csv",
    run: Run = None,
    settings: Annotated[SegmentOptions | None, Parameter(name="*", group=METHOD)] = None,
) -> int:
    """Segment a picture or reduce its colours, and write the picture, a label mask and the palette.

    Parameters
    ----------
    file
        JPEG, PNG, TIFF, WebP, AVIF, GIF, BMP or PPM, of up to 80 million pixels; or - for standard input.
    out
        The folder to write to. By default NAME_image, after the file's name.
    k
        The number of colours, up to 256. By default 16.
    """
    given: dict[str, Any] = merged(run, settings) | {"k": k}
    with Terminal(given.get("lang")) as terminal:
        given["lang"] = terminal.lang
        ImageOptions(**given)  # Mistakes are refused before the slow imports.
        folder = output_folder(out, "image", [file], [*FILES, f"palette.{format}"])
        terminal.watch_compiler()
        from leiju.jobs.image.job import segment_image

        terminal.finish(segment_image(file, progress=terminal.progress, **given), folder, format)
    return terminal.exit_code
