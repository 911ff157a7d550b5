"""Strip what is not prose from texts, and fold those that say the same."""

import functools
import html
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from opencc import OpenCC

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"

# Feeds often lose the ampersand of an entity, or put a space in its place.
_BROKEN_ENTITY = re.compile(r" ?(?<!&)(?<!&amp;)(#\d{2,5};|(?<![A-Za-z])(?:quot|amp|nbsp|hellip|[lr][sd]quo);)")
_HIDDEN = re.compile(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)|<!(?:--[^<>]*--|doctype[^<>]*)>")
_BLOCK_TAG = re.compile(
    r"(?i)</?(?:br|p|div|li|t[rdh]|title|h[1-6])\b[^<>]{0,500}>|\\r\\n|\\n|[\r\x0b\x0c\x85\u2028\u2029]"
)
_TAG = re.compile(r"""</?[A-Za-z][A-Za-z0-9]{0,9}(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>""")
_LINK = re.compile(r"(?ai)(?:https?://|\bwww\.)[!#-;=?-~]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]+)+")
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
)
_NO_ANSWER = {"nan", "null", "none", "n/a", "na", "#n/a"}


class Distinct(NamedTuple):
    """Cleaned texts without repeats. `of_row` gives each row's place among them, or -1 if it has no words."""

    texts: list[str]
    copies: NDArray[np.intp]
    of_row: NDArray[np.intp]


def clean(text: str) -> str:
    """Return a text as it would be read: without markup, links, addresses, or runs of white space."""
    if ";" in text:
        text = re.sub(r"&#\d{8,};?", "", text)
        text = html.unescape(html.unescape(_BROKEN_ENTITY.sub(r"&\1", text)))  # Some exports escape twice.
    text = _BLOCK_TAG.sub("\n", _HIDDEN.sub(" ", text) if "</" in text else text)
    if "<" in text:
        text = _TAG.sub("", text)
    if "." in text or "://" in text:
        text = _LINK.sub(" ", text)
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).split("\n"))
    return "\n".join(filter(None, lines))


class _Folding(dict[int, str]):
    """One character for one, so that a word found in folded text has the same place in the original."""

    @functools.cached_property
    def simplifier(self) -> OpenCC:
        return OpenCC("t2s")

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        folded = self.simplifier.convert(letter) if re.match(f"[{HAN}]", letter) else letter.lower()
        self[code] = folded if len(folded) == 1 else letter
        return self[code]


_FOLDING = _Folding({ord("’"): "'"})


def fold_letters(text: str) -> str:
    """Turn capitals into small letters, and traditional characters into simplified ones."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def distinct_texts(cells: Sequence[str]) -> Distinct:
    """Clean each cell, and merge those that differ only in case, width, script or spacing.

    The result is sorted, so that nothing later depends on the order of the rows.
    """
    keys: dict[str, str] = {}
    shown: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        text = clean(cell)
        key = " ".join(fold_letters(unicodedata.normalize("NFKC", text)).split())
        if key not in _NO_ANSWER and re.search(r"[^\W\d_]", key):
            keys[cell], shown[key] = key, min(shown.get(key, text), text)
    places = {key: place for place, key in enumerate(sorted(shown))}
    of_row = np.array([places[keys[cell]] if cell in keys else -1 for cell in cells], np.intp)
    return Distinct([shown[key] for key in places], np.bincount(of_row[of_row >= 0]), of_row)
