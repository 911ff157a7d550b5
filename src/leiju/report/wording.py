"""The sentences that say what was found, and why."""

from leiju.describe.stability import SHAKY, STEADY
from leiju.notes import Note, count
from leiju.plot.figures import Summary

_MOST_NAMED = 6


def headline(summary: Summary) -> list[str]:
    """Give the verdict and the segments in a few plain sentences."""
    k, rows, clusters, lang = summary["k"], summary["rows"], summary["clusters"], summary["lang"]
    verdict = {
        "clear": Note(f"The {rows:,} rows fall into {k} clear segments.", f"{rows:,} 行数据可以清楚地分成 {k} 组。"),
        "weak": Note(
            f"The {rows:,} rows form {k} segments that are not all well apart: "
            "take them as tendencies, not as separate kinds.",
            f"{rows:,} 行数据大致分成 {k} 组，但界限不都分明，宜看作倾向，而不是截然不同的类别。",
        ),
        "none": Note(
            f"No natural groups were found among the {rows:,} rows. The {k} segments are slices of one cloud: "
            "they may be handy, but other cuts would do as well.",
            f"{rows:,} 行数据中没有发现天然的分组。这 {k} 组只是对一个整体的切分，可供参考，换一种切法也同样合理。",
        ),
    }[summary["verdict"]]
    if k == 1:
        verdict = Note(
            f"The {rows:,} rows form one body: no separate groups were found.",
            f"{rows:,} 行数据连成一片，没有发现彼此分开的组。",
        )
        advice = Note(
            "The settings below may part it; --method kmeans will slice it.",
            "可调整下述参数再试，或用 --method kmeans 切分。",
        )
        return [sentence.say(lang) for sentence in [verdict, advice, *unlabelled(summary)]]
    first, leaders = clusters[0], [row["column"] for row in summary["drivers"][:3] if row["share"] >= 0.02]
    sentences = [
        verdict,
        Note(
            f"The largest, with {first['share']:.0%} of the rows, is “{first['name']}”.",
            f"最大的一组是“{first['name']}”，占 {first['share']:.0%}。",
        ),
    ]
    if leaders and not summary["places"]:
        sentences.append(
            Note(f"They differ most in {_series(leaders)}.", f"各组的差别主要在于：{'、'.join(leaders)}。")
        )
    if (
        summary["verdict"] == "none"
        and summary["choice"]["by"] != "auto"
        and summary["method"] not in ("kmodes", "hmm")
    ):
        en = "Another method may find groups: with no method or settings given, several are tried."
        sentences.append(Note(en, "换一种方法也许能找到分组：不指定方法及其参数时，会自动尝试多种方法。"))
    if (asked := summary["choice"]["asked"] or k) > k:
        en = f"You asked for {asked}, but only {k} won any rows."
        sentences.append(Note(en, f"您指定了 {asked} 组，但只有 {k} 组分到了数据。"))
    shaky = [str(c["cluster"]) for c in clusters if (c["stability"] or 0) < SHAKY]
    if len(shaky) > _MOST_NAMED:
        en = f"{len(shaky)} of the segments are unstable, or too small to test, and may not appear in another sample."
        sentences.append(Note(en, f"其中 {len(shaky)} 组不稳定或小得无法检验，换一批数据未必还会出现。"))
    elif shaky:
        sentences.append(
            Note(
                f"Segment{'s' * (len(shaky) > 1)} {_series(shaky)} may not appear in another sample.",
                f"第 {'、'.join(shaky)} 组不稳定，换一批数据未必还会出现。",
            )
        )
    return [sentence.say(lang) for sentence in sentences + unlabelled(summary)]


def unlabelled(summary: Summary) -> list[Note]:
    """Account for the rows that are in no segment."""
    rows, aside, notes = summary["rows"], summary["set_aside"], []
    if aside:
        share = f"{aside / rows:.1%}" if aside < rows / 10 else f"{aside / rows:.0%}"
        notes.append(
            Note(
                f"In no segment, as noise or outliers: {count(aside, 'row')} ({share}), with the cluster -1.",
                f"另有 {aside:,} 行（{share}）属于噪声或异常值，未计入任何一组，组号记为 -1。",
            )
        )
    if left := rows - aside - sum(c["size"] for c in summary["clusters"]):
        en, zh = (
            f"{count(left, 'row')} could not be placed, for lack of values.",
            f"另有 {left:,} 行因缺少数据而未分组。",
        )
        notes.append(Note(en, zh))
    return notes


def steadiness(stability: float | None) -> Note:
    if stability is None:
        return Note("too small to test", "太小，无法检验")
    if stability >= STEADY:
        return Note("stable", "稳定")
    return Note("fairly stable", "较稳定") if stability >= SHAKY else Note("unstable", "不稳定")


def _series(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
