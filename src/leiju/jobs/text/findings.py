"""Describe a tree of topics and the texts in it, as plain data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.describe.topics.names import name_groups
from leiju.describe.topics.phrases import Phrases
from leiju.describe.topics.quotes import excerpt, typical_texts
from leiju.features.text.cleaning import Distinct
from leiju.features.text.words import Words
from leiju.jobs.text.tree import Filed, Topic
from leiju.notes import shorten


class Findings:
    """What some texts show of each topic. Shares are of the rows that have words."""

    def __init__(self, distinct: Distinct, words: Words, weights: NDArray[np.float64], filed: Filed) -> None:
        self.distinct, self.weights, self.members = distinct, weights, filed.members
        self.phrases, self.rows = Phrases(words), max(distinct.copies.sum(), 1)

    def below(self, topic: Topic, before: int | None, taken: tuple[int, ...] = ()) -> list[dict[str, Any]]:
        """Describe a topic's children, and name them unless they were fitted `before`, on that many other rows."""
        groups = [self.members[child.number] for child in topic.children]
        found = iter(name_groups(self.phrases, [group for group in groups if len(group)], self.weights, taken))
        described = []
        for child, group in zip(topic.children, groups, strict=True):
            wording = next(found) if len(group) else None
            quotes = typical_texts(self.phrases, group, wording) if wording else []
            if wording and before is None:
                child.name = wording.name or shorten(self.distinct.texts[quotes[0]], 20)
                child.keywords = wording.keywords
            size = self.distinct.copies[group].sum()
            described.append(
                {
                    "cluster": child.number,
                    "name": child.name,
                    "size": size,
                    "share": size / self.rows,
                    "share_before": before and child.size / before,
                    "keywords": child.keywords,
                    "quotes": [self._quote(text, child.keywords) for text in quotes],
                    "children": self.below(child, before, (*taken, *(wording.named if wording else ()))),
                }
            )
        return described

    def miscellaneous(self, labels: NDArray[np.intp]) -> dict[str, Any]:
        """Quote the texts that fit no topic: the most repeated, and among those an even spread."""
        strays, copies = np.flatnonzero(labels < 0), self.distinct.copies
        shuffled = np.random.default_rng(0).permutation(strays)
        quoted = shuffled[np.argsort(-copies[shuffled], kind="stable")[:3]]
        size = copies[strays].sum()
        return {"size": size, "share": size / self.rows, "quotes": [self._quote(text, []) for text in quoted]}

    def _quote(self, text: int, keywords: list[str]) -> dict[str, Any]:
        return {"text": excerpt(self.distinct.texts[text], keywords), "copies": self.distinct.copies[text]}
