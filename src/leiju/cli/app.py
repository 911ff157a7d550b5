"""The list of commands. Each has a file of its own."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from leiju.cli.assign import assign
from leiju.cli.cluster import cluster
from leiju.cli.compile import compile_ahead
from leiju.cli.image import image
from leiju.cli.outliers import outliers
from leiju.cli.places import places
from leiju.cli.sizes import sizes
from leiju.cli.terminal import Terminal
from leiju.cli.text import text
from leiju.notes import Note

app = App(
    name="leiju",
    help="Find the groups in a table, what they mean, and how far to trust them.",
    version=lambda: version("leiju"),
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    result_action="return_value",
)
app.command(cluster)
app.command(assign)
app.command(text)
app.command(places)
app.command(sizes)
app.command(outliers)
app.command(image)
app.command(compile_ahead, name="compile")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    if arguments is None:
        # The process is ours. Searching the libraries' objects for cycles would take a good part of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        return app(sys.argv[1:] if arguments is None else arguments, exit_on_error=False, print_error=False) or 0
    except CycloptsError as error:
        terminal = Terminal(None)
        terminal.fail(Note(f"{error} See leiju --help.", f"{error} 用法见 leiju --help。"))
        return 2
