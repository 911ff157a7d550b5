"""The tree of topics: grow it from texts, and file texts into it. Plain groups are a tree of one level."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.jobs.text.sorters import Branch, Features, Sorter
from leiju.mixture.topics.count import Choice, Trial, choose_count
from leiju.notes import InputError, Note, Progress

Rows = NDArray[np.intp]

_MOST_TOPICS, _MOST_SUBTOPICS = 20, 6
_FEWEST_TO_SPLIT = 40


@dataclass
class Topic:
    """A node. Its `sorter`, if it is split, has one column of scores for each child, at the child's `column`."""

    column: int = 0
    name: str = ""
    keywords: list[str] = field(default_factory=list)
    size: int = 0
    number: int = -1
    sorter: Sorter | None = None
    columns: int = 0
    children: list["Topic"] = field(default_factory=list)

    def walk(self) -> Iterator["Topic"]:
        """Yield this topic, then those below it, level by level."""
        topics = [self]
        for topic in topics:
            topics += topic.children
            yield topic

    def number_all(self) -> None:
        """Number the topics below a root, so that the first level's numbers are the clusters."""
        for number, topic in enumerate(self.walk(), -1):
            topic.number = number


class Filed(NamedTuple):
    """The texts in each topic, by its number; and by (text, topic of the first level), the scores."""

    members: dict[int, Rows]
    scores: NDArray[np.float64]


class Grown(NamedTuple):
    root: Topic
    choices: list[Choice]
    trial: Trial | None
    """How well the first level holds, if that can be told."""
    searched: int | None
    """The size of the sample that the starts were compared on, if they were not on all texts."""


def file_texts(root: Topic, features: Features) -> Filed:
    """Send each text down the tree. It stops where it fits none of the children."""
    members, first = {root.number: np.arange(features.counts.matrix.shape[0])}, np.empty(0)
    for topic in root.walk():
        if topic.sorter:
            rows = members[topic.number]
            if not len(rows):
                members |= {child.number: rows for child in topic.children}
                continue
            scores, fits = topic.sorter.scores(features if topic is root else features.take(rows))
            scores = scores[:, [child.column for child in topic.children]]
            labels = np.where(fits, scores.argmax(axis=1), -1)
            members |= {child.number: rows[labels == i] for i, child in enumerate(topic.children)}
            first = scores if topic is root else first
    return Filed(members, first)


class Grower(NamedTuple):
    features: Features
    copies: Rows
    weights: NDArray[np.float64]
    sorter: type[Sorter]
    seed: int
    tell: Progress

    def grow(self, count: int | None, levels: int) -> Grown:
        root, rows = Topic(), np.random.default_rng(self.seed).permutation(len(self.copies))
        branch, choices = self._branch(rows), list[Choice]()
        _check_enough(branch, count)
        if count is None:
            self.tell(Note("Choosing the number of topics", "选择主题数"))
            count, choices = branch.choose(_MOST_TOPICS)
        self.tell(Note("Finding the topics", "寻找主题"))
        trial = choices[0].best if choices else branch.trial(count) if branch.searched >= count else None
        if len(waiting := self._split(root, branch, rows, count)) < 2:
            raise InputError(
                "The texts are too few or too much alike to make two topics.", "文本太少或过于相似，分不出两个主题。"
            )
        searched = branch.searched if branch.searched < branch.corpus.count else None
        del branch
        for _ in range(levels - 1):
            self.tell(Note("Finding the sub-topics", "寻找子主题"))
            waiting = [part for topic, rows in waiting for part in self._split_further(topic, rows)]
        root.number_all()
        return Grown(root, choices, trial, searched)

    def _branch(self, rows: Rows) -> Branch:
        return Branch(self.features.take(rows), self.weights[rows], self.seed)

    def _split(self, topic: Topic, branch: Branch, rows: Rows, count: int) -> list[tuple[Topic, Rows]]:
        """Give a topic its children, largest first, and return each with its texts."""
        topic.sorter, topic.columns = self.sorter.fit(branch, count), count
        scores, fits = topic.sorter.scores(branch.features)
        labels = np.where(fits, scores.argmax(axis=1), -1)
        sizes = np.bincount(labels[fits], self.copies[rows[fits]], count)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        topic.children = [Topic(int(column), size=int(sizes[column])) for column in order]
        return [(child, rows[labels == child.column]) for child in topic.children]

    def _split_further(self, topic: Topic, rows: Rows) -> list[tuple[Topic, Rows]]:
        if len(rows) < _FEWEST_TO_SPLIT or (branch := self._branch(rows)).corpus.count < _FEWEST_TO_SPLIT:
            return []
        most = min(_MOST_SUBTOPICS, 2 * branch.corpus.count // _FEWEST_TO_SPLIT)
        best = choose_count(branch.trial, branch.corpus.count, most).best
        if best.verdict != "none" and len(parts := self._split(topic, branch, rows, best.topics)) > 1:
            return parts
        topic.sorter, topic.children = None, []
        return []


def _check_enough(branch: Branch, count: int | None) -> None:
    usable = len(branch.usable)
    if usable < 3 or (count is None and branch.corpus.count < 3):
        given = usable >= 3
        raise InputError(
            "Fewer than 3 of the texts share a word with another, "
            + ("so give -k." if given else "so they have no topics."),
            "与其他文本有共同用词的文本不足 3 条，" + ("请用 -k 指定组数。" if given else "无法归纳主题。"),
        )
    if count and count > usable:
        raise InputError(
            f"-k is {count}, but only {usable:,} different texts have something in common with another.",
            f"-k 为 {count}，但与其他文本有共同点的不同文本只有 {usable:,} 条。",
        )
