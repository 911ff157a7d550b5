"""What the jobs say to people, in English and Chinese."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

Language = Literal["en", "zh"]


@dataclass(frozen=True)
class Note:
    """One plain-text remark in both languages. Whoever shows it must escape it: it may quote cells."""

    en: str
    zh: str

    def say(self, lang: Language) -> str:
        return self.zh if lang == "zh" else self.en


class InputError(ValueError):
    """A table or an option that cannot be used, with the cause and the remedy."""

    def __init__(self, en: str, zh: str) -> None:
        super().__init__(en, zh)
        self.note = Note(en, zh)

    def __str__(self) -> str:
        return self.note.en


Progress = Callable[[Note], None]
"""Told of each stage of a job as it begins."""


def shorten(text: str, most: int = 40) -> str:
    """Put text on one line of at most `most` characters."""
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def listing(items: Iterable[object], most: int = 5) -> str:
    """Quote the first few items for a message."""
    words = [f'"{shorten(str(item))}"' for item in items]
    return ", ".join(words[:most]) + (", …" if len(words) > most else "")


def count(n: int, noun: str) -> str:
    """Write "1 row" or "2,000 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
