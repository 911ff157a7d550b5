"""The report on new rows that were labelled with a saved model."""

from leiju.notes import Note, count
from leiju.plot.figures import Summary
from leiju.report.page import render
from leiju.report.wording import unlabelled

_MOST_CHANGES = 6


def headline(summary: Summary) -> list[str]:
    """Say whether the rows have drifted, and how."""
    rows, before, lang = summary["rows"], summary["model_rows"], summary["lang"]
    labelled, changes = sum(cluster["size"] for cluster in summary["clusters"]), summary["drift"]["changes"]
    done = Note(f"Labelled {count(labelled, 'row')}", f"已为 {labelled:,} 行分组")
    if labelled < rows:
        done = Note(f"Labelled {labelled:,} of {count(rows, 'row')}", f"已为 {rows:,} 行中的 {labelled:,} 行分组")
    verdict, advice = {
        "none": (
            Note("No drift was found.", "未发现数据漂移。"),
            Note(
                f"They are like the {before:,} rows that the model was fitted on.",
                f"它们与建模所用的 {before:,} 行相似。",
            ),
        ),
        "too few": (
            Note("That is too few to tell whether the data has drifted.", "行数太少，无法判断数据是否漂移。"),
            Note(f"The model was fitted on {before:,} rows.", f"建模时使用了 {before:,} 行。"),
        ),
        "drifted": (
            Note("They have drifted from the rows that the model was fitted on.", "与建模时相比，数据已发生漂移。"),
            Note(
                "If no change of unit or export explains this, the segments may be out of date: cluster afresh.",
                "如果不是单位或导出方式变了，原有的分组可能已经过时，建议重新聚类。",
            ),
        ),
    }[summary["drift"]["verdict"]]
    notes = unlabelled(summary)
    if far := summary["outliers"] - summary["set_aside"]:
        notes.append(
            Note(
                f"Far from the rest of their segment, and flagged: {count(far, 'row')}.",
                f"有 {far:,} 行远离所在的组，已标出。",
            )
        )
    if (more := len(changes) - _MOST_CHANGES) > 0:
        notes.insert(0, Note(f"The report lists {count(more, 'more change')}.", f"另有 {more} 项变化，见报告。"))
    opening = [Note(f"{done.en}. {verdict.en}", f"{done.zh}。{verdict.zh}"), advice]
    return [
        *(note.say(lang) for note in opening),
        *(change["text"] for change in changes[:_MOST_CHANGES]),
        *(note.say(lang) for note in notes),
    ]


def assignment_page(summary: Summary) -> str:
    return render("assign.html", summary, {}, remarks=[note.say(summary["lang"]) for note in unlabelled(summary)])
