"""A saved tree of topics, which files new texts."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from leiju.features.text.terms import EMPHASIS
from leiju.features.text.vectors import WordVectors
from leiju.files.archive import Section
from leiju.jobs.model import Model
from leiju.jobs.outcome import Outcome
from leiju.jobs.text.options import MOST_LEVELS, MOST_TOPICS
from leiju.jobs.text.sorters import SORTERS
from leiju.jobs.text.tree import Topic
from leiju.notes import Language, Progress

Basis = Literal["terms", "embed", "vectors", "word_vectors"]


@dataclass(eq=False)
class TextModel(Model):
    """All that labels a text. `embed` only records the sentence model's name: the file never has anything loaded."""

    kind: ClassVar[str] = "text"

    root: Topic
    method: str
    basis: Basis
    vocabulary: list[str]
    width: int
    embed: str | None
    word_vectors: WordVectors | None
    columns: list[str]
    tree: bool
    lang: Language
    rows: int

    def assign(self, table: Any, *, progress: Progress | None = None, **options: Any) -> Outcome:
        """File new texts. The options are `column`, `lines`, `embed`, `vectors`, `lang` and those of reading."""
        from leiju.jobs.text.job import assign_texts

        return assign_texts(self, table, progress or (lambda note: None), options)

    def contents(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in self.__dataclass_fields__ if name != "kind"}
        return plain | {"root": _contents(self.root), "word_vectors": self.word_vectors and self.word_vectors._asdict()}

    @classmethod
    def restore(cls, saved: Section) -> Self:
        method, basis = saved.text("method", list(SORTERS)), saved.text("basis", Basis.__args__)  # type: ignore[attr-defined]
        saved.require("basis", (basis == "terms") == (method != "kmeans"))
        vocabulary, width = saved.texts("vocabulary"), saved.integer("width", 0, 10**6)
        saved.require(
            "vocabulary", len(set(vocabulary)) == len(vocabulary) and all(t[:1] in EMPHASIS for t in vocabulary)
        )
        word_vectors = None
        if basis == "word_vectors":
            words = (section := saved.section("word_vectors")).texts("words")
            section.require("words", words and len(set(words)) == len(words))
            word_vectors = WordVectors(words, section.floats("vectors", (len(words), width), -2, 2))
        root = _restore(saved.section("root"), method, len(vocabulary), width, 0)
        saved.require("root", root.children and 0 < sum(child.size for child in root.children) <= saved.integer("rows"))
        root.number_all()
        embed = saved.text("embed") if basis == "embed" else None
        rest = saved.texts("columns"), saved.flag("tree"), saved.text("lang", ("en", "zh")), saved.integer("rows", 1)
        return cls(root, method, basis, vocabulary, width, embed, word_vectors, *rest)


def _contents(topic: Topic) -> dict[str, Any]:
    plain = {name: getattr(topic, name) for name in ("column", "name", "keywords", "size", "columns")}
    return plain | {
        "sorter": topic.sorter and topic.sorter.contents(),
        "children": list(map(_contents, topic.children)),
    }


def _restore(saved: Section, method: str, terms: int, width: int, level: int) -> Topic:
    topic = Topic(saved.integer("column"), saved.text("name"), saved.texts("keywords"), saved.integer("size"))
    if saved.has("sorter"):
        saved.require("sorter", level < MOST_LEVELS)
        topic.columns = saved.integer("columns", 1, MOST_TOPICS)
        topic.sorter = SORTERS[method].restore(saved.section("sorter"), topic.columns, terms, width)
        topic.children = [_restore(child, method, terms, width, level + 1) for child in saved.sections("children")]
        columns = {child.column for child in topic.children}
        saved.require("children", 1 < len(columns) == len(topic.children) and max(columns) < topic.columns)
    return topic
