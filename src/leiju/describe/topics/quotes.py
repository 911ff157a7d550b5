"""Typical texts of a group, cut to a length that can be read at a glance."""

import re
from collections.abc import Sequence

import numpy as np

from leiju.describe.topics.names import Wording
from leiju.describe.topics.phrases import Numbers, Phrases
from leiju.features.text.cleaning import fold_letters

_QUOTES, _CANDIDATES = 3, 60
_LONGEST = 240  # In bytes: 80 Chinese characters.
_ENOUGH_WORDS = 6
_SENTENCE = re.compile(r"(?<=[。！？；\n])|(?<=[.!?])\s")


def typical_texts(phrases: Phrases, group: Numbers, wording: Wording) -> list[int]:
    """Choose texts dense in the group's words, each as unlike those before as may be."""
    holders = phrases.holders[group]
    words = holders @ phrases.is_word
    closeness = (holders @ np.sqrt(wording.marks)) / np.maximum(words, _ENOUGH_WORDS) ** 0.75
    closeness *= np.where(holders[:, wording.named].sum(axis=1) > 0, 1, 0.7)
    order = np.argsort(-closeness, kind="stable")[:_CANDIDATES]
    shared = (holders[order] @ holders[order].T).toarray()
    sizes = np.sqrt(shared.diagonal().clip(1))
    worth, chosen = closeness[order] + 1e-9, []
    for _ in range(min(_QUOTES, len(order))):
        chosen.append(best := int(worth.argmax()))
        worth = worth * (1 - shared[best] / sizes / sizes[best]).clip(0)
        worth[chosen] = -1
    return group[order[chosen]].tolist()


def excerpt(text: str, keywords: Sequence[str] = ()) -> str:
    """Quote a short text whole, an article from its title, and any other from its sentence richest in keywords."""
    start = 0
    if len(text.encode()) > _LONGEST and not 0 < text.find("\n") < 100:
        sentences, folded = _SENTENCE.split(text), [fold_letters(word) for word in keywords]
        start = text.find(max(sentences, key=lambda one: sum(word in fold_letters(one) for word in folded)))
    rest = text[start:].replace("\n", " / ")
    kept = rest.encode()[:_LONGEST].decode(errors="ignore")
    if len(kept) < len(rest):
        kept = re.sub(r" [A-Za-z]{0,20}$", "", kept) + "…"
    return ("…" if start else "") + kept
