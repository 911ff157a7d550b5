"""The invented comments in examples/, and the kind of remark that each was made from."""

import csv
import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = {"en": EXAMPLES / "comments.csv", "zh": EXAMPLES / "comments_zh.csv"}


def comments(lang):
    """Return the comments that are not empty, and their kinds."""
    kinds = runpy.run_path(str(EXAMPLES / "make_comments.py"))["ENGLISH" if lang == "en" else "CHINESE"]
    kind_of = {clause.lower(): kind for kind, (*_, clauses) in kinds.items() for clause in clauses.split("|")}
    with FILES[lang].open(encoding="utf-8") as file:
        texts = [row[-1] for row in list(csv.reader(file))[1:] if row[-1]]
    return texts, [kind_of[text.lower().replace("，", ",").split(",")[0]] for text in texts]
