"""What the settings of every job have in common. Nothing heavy is imported here."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal, Self, get_args, get_origin

from leiju.notes import InputError, Language

Format = Literal["csv", "xlsx", "parquet"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a job is asked to do. Each job extends this."""

    lang: Language | None = None

    @classmethod
    def from_python(cls, given: Mapping[str, Any]) -> Self:
        """Take lists, mappings and numbers where the command takes text."""
        textual = {field.name for field in fields(cls) if field.type == str | None}
        if unknown := set(given) - {field.name for field in fields(cls)}:
            raise TypeError(f"There is no option {min(unknown)!r}.")
        plain = dict(given)
        for name, value in given.items():
            if name in textual and value is not None:
                plain[name] = _as_typed(value)
            elif hasattr(value, "item"):  # One of NumPy's numbers.
                plain[name] = value.item()
        return cls(**plain)

    def __post_init__(self) -> None:
        for field in fields(self):
            literals = [kind for kind in (field.type, *get_args(field.type)) if get_origin(kind) is Literal]
            if literals and float not in get_args(field.type) and getattr(self, field.name) != field.default:
                check_choice(field.name, getattr(self, field.name), get_args(literals[0]))

    def command(self, job: str, function: str, paths: Sequence[str]) -> str:
        """Write the command that repeats a run with these settings, or without `paths` the call of the function."""
        given = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}
        if not paths:
            return f"{function}(table{''.join(f', {name}={value!r}' for name, value in given.items())})"
        words = ["leiju", job, *(_quote(f"./{path}" if re.match("-.", path) else path) for path in paths)]
        for name, value in given.items():
            text = str(value)
            words.append(
                flag(name) + ("" if value is True else f"{'=' if text.startswith('-') else ' '}{_quote(text)}")
            )
        return " ".join(words)


@dataclass(frozen=True, kw_only=True)
class RunOptions(Settings):
    """The settings of a job that makes random choices.

    Parameters
    ----------
    lang : {"en", "zh"}
        The language of the report. By default Chinese if the input is.
    seed : int
        Fixes every random choice.
    """

    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**32):
            raise InputError(
                "--seed must be a whole number from 0 to 2^32 - 1.", "--seed 必须是 0 到 2^32 - 1 之间的整数。"
            )


def flag(name: str) -> str:
    """Spell an option as the command does."""
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"


def check_choice(name: str, value: object, allowed: Sequence[str]) -> None:
    if value not in allowed:
        words = ", ".join(allowed)
        raise InputError(f"{flag(name)} must be one of {words}.", f"{flag(name)} 只能是 {words} 之一。")


def language_of(names: Sequence[str]) -> Language:
    """Choose the report's language by the names of the columns."""
    chinese = sum(bool(re.search("[\u4e00-\u9fff]", name)) for name in names)
    return "zh" if chinese >= len(names) / 3 and not re.search("[\u3040-\u30ff]", "".join(names)) else "en"


def _as_typed(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={weight}" for name, weight in value.items())
    return ",".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)


def _quote(word: str) -> str:
    """Chinese needs no quotes, and Windows would not understand them."""
    return word if re.fullmatch(r"[\w,./=:-]+", word) else shlex.quote(word)
