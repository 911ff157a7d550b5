"""The settings of the text job, shared by the function and the command. Nothing heavy is imported here."""

from dataclasses import dataclass
from typing import Literal

from leiju.files.options import FileOptions, ReadOptions
from leiju.jobs.settings import RunOptions, flag
from leiju.notes import InputError

MOST_TOPICS, MOST_LEVELS = 200, 4


@dataclass(frozen=True, kw_only=True)
class FilingOptions(FileOptions, RunOptions):
    """The settings of `TextModel.assign`."""

    column: str | None = None
    lines: bool = False
    embed: str | None = None
    vectors: str | None = None


@dataclass(frozen=True, kw_only=True)
class TextOptions(FilingOptions, ReadOptions):
    """Every setting of `leiju.cluster_text`."""

    k: int | None = None
    tree: bool = False
    depth: int | None = None
    method: Literal["auto", "lda"] = "auto"
    word_vectors: str | None = None

    @property
    def levels(self) -> int:
        return self.depth or (2 if self.tree else 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, most in (("k", MOST_TOPICS), ("depth", MOST_LEVELS)):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and 2 <= value <= most):
                raise InputError(
                    f"{flag(name)} must be a whole number from 2 to {most}.",
                    f"{flag(name)} 必须是 2 到 {most} 之间的整数。",
                )
        ways = [flag(name) for name in ("embed", "vectors", "word_vectors") if getattr(self, name) is not None]
        if len(ways := ways + ["--method lda"] * (self.method == "lda")) > 1:
            raise InputError(
                f"{ways[0]} and {ways[1]} cannot be used together.", f"{ways[0]} 与 {ways[1]} 不能同时使用。"
            )
