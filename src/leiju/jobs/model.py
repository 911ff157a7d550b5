"""Saved models: what they all can do, and how one is opened."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

from leiju.files.archive import Section, read_archive, write_archive
from leiju.files.output import MODEL_FILE
from leiju.jobs.outcome import Outcome
from leiju.notes import Progress


class Model(ABC):
    """What a job has learnt. `kind` names it in the file, and `path` is the file that it was loaded from."""

    kind: ClassVar[str]
    path: str | None = None

    @abstractmethod
    def assign(self, table: Any, *, progress: Progress | None = None, **options: Any) -> Outcome:
        """Label new rows. The options are those of `leiju assign`."""

    @abstractmethod
    def contents(self) -> dict[str, Any]:
        """Return the model as plain values and arrays."""

    @classmethod
    @abstractmethod
    def restore(cls, saved: Section) -> Self:
        """Rebuild a model from its contents, checking that they fit together."""

    def write(self, path: Path) -> None:
        write_archive(path, self.kind, self.contents())


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model, to label new rows with it. No code in the file is ever run.

    Parameters
    ----------
    path : path
        A `model.leiju`, or the folder that holds one.

    Returns
    -------
    Model
        With `assign(table)`, which returns the labels and says whether the rows have drifted.

    Raises
    ------
    ValueError
        If the file is damaged, too large, or from a later version of the format.

    Examples
    --------
    >>> import leiju, tempfile
    >>> result = leiju.cluster({"income": [21, 25, 22, 24, 80, 86, 83], "visits": [9, 7, 8, 9, 1, 3, 2]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = result.save(folder)
    ...     model = leiju.load(folder)
    >>> model.assign({"visits": [2, 8], "income": [84, 23]}).labels.tolist()
    [1, 0]
    """
    file = os.path.join(path, MODEL_FILE) if Path(path).expanduser().is_dir() else os.fspath(path)
    saved = read_archive(file)
    model: Model
    if saved.text("kind", ("table", "text")) == "text":
        from leiju.jobs.text.model import TextModel

        model = TextModel.restore(saved)
    else:
        from leiju.jobs.assigning.model import TableModel

        model = TableModel.restore(saved)
    model.path = file
    return model
