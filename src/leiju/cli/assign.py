"""`leiju assign`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from leiju.cli.arguments import MAIN, READING, File, LabelsFormat, Large, Out, merged, output_folder
from leiju.cli.terminal import Terminal
from leiju.files.options import FileOptions
from leiju.jobs.large.options import LargeOptions, check_format
from leiju.notes import InputError, Language

_TEXTS = Group.create_ordered("For a model of texts")


@dataclass(frozen=True, kw_only=True)
class TextSettings:
    """What only a model of texts takes.

    Parameters
    ----------
    column : str
        The column that holds the texts.
    lines : bool
        Read the file as one text a line.
    embed : str
        The same as when the model was fitted, if it was fitted with this.
    vectors : str
        The vectors of the new texts, if the model was fitted on your own.
    """

    column: str | None = None
    lines: bool = False
    embed: str | None = None
    vectors: str | None = None


def assign(
    model: str,
    file: File,
    /,
    *,
    out: Out = None,
    ignore: Annotated[str | None, Parameter(group=MAIN)] = None,
    format: LabelsFormat = "csv",
    lang: Annotated[Language | None, Parameter(group=MAIN)] = None,
    text: Annotated[TextSettings | None, Parameter(name="*", group=_TEXTS)] = None,
    reading: Annotated[FileOptions | None, Parameter(name="*", group=READING)] = None,
    large: Large = None,
) -> int:
    """Label new rows with a saved model, and say whether they have drifted.

    Parameters
    ----------
    model
        A model.leiju that leiju cluster or leiju text wrote, or its folder.
    file
        The new rows, in any format that those commands read; or - for standard input.
    out
        The folder to write to. By default NAME_assigned, after the file's name.
    ignore
        For a model of a table: columns to do without, between commas.
    lang
        The language of the report. By default the model's.
    """
    with Terminal(lang) as terminal:
        folder = output_folder(out, "assigned", [file], [f"labels.{format}"])
        from leiju.jobs.model import load

        terminal.watch_compiler()
        loaded = load(Path(model))
        settings = merged(reading, text, large) | {"ignore": ignore, "lang": terminal.lang}
        given = {name: value for name, value in settings.items() if value}
        if unfit := given.keys() & (merged(text).keys() if loaded.kind == "table" else {"ignore", *merged(large)}):
            raise InputError(f"--{min(unfit)} does not apply to this model.", f"--{min(unfit)} 不适用于该模型。")
        if loaded.kind == "table":
            check_format(file, large or LargeOptions(), format)
        result = loaded.assign(file, progress=terminal.progress, **given)
        terminal.finish(result, folder, format, terminal.show_columns if loaded.kind == "table" else None)
    return terminal.exit_code
