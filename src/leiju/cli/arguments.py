"""The arguments that the commands share."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from leiju.features.options import FeatureOptions
from leiju.files.options import ReadOptions
from leiju.jobs.large.options import LargeOptions, is_pattern
from leiju.jobs.settings import Format, RunOptions

MAIN, METHOD, FEATURES, READING = (
    Group.create_ordered(name) for name in ("Main options", "Settings of the method", "Preparation", "Reading")
)

File = Annotated[str, Parameter(allow_leading_hyphen=True)]
Out = Annotated[Path | None, Parameter(alias="-o", group=MAIN)]
K = Annotated[int | None, Parameter(name="-k", group=MAIN)]
LabelsFormat = Annotated[Format, Parameter(group=MAIN, help="The format of the labels file.")]
Run = Annotated[RunOptions | None, Parameter(name="*", group=MAIN)]
Features = Annotated[FeatureOptions | None, Parameter(name="*", group=FEATURES)]
Large = Annotated[LargeOptions | None, Parameter(name="*", group=Group.create_ordered("Large files"))]
Reading = Annotated[ReadOptions | None, Parameter(name="*", group=READING)]


def merged(*groups: Any) -> dict[str, Any]:
    """Flatten the groups of options that were given into keywords."""
    return {name: value for group in groups if group for name, value in asdict(group).items()}


def output_folder(out: Path | None, suffix: str, inputs: list[str], names: list[str]) -> Path:
    """Return `out`, or NAME_`suffix` after the first input. Refuse it now if the job could not write `names` there."""
    from leiju.files.output import check_folder

    source = Path(os.path.abspath(inputs[0].removesuffix(".gz")))
    while inputs[0] != "-" and is_pattern(source) and is_pattern(inputs[0]):
        source = source.parent
    folder = out or Path(f"{'stdin' if inputs[0] == '-' else source.stem}_{suffix}")
    check_folder(folder, [*names, "summary.json", "report.html"], [Path(path) for path in inputs])
    return folder
