"""The sentences that say what was found, and why."""

from leiju.describe.stability import SHAKY, STEADY
from leiju.notes import Note, count
from leiju.plot.figures import Summary


def headline(summary: Summary) -> list[str]:
    """Give the verdict and the segments in a few plain sentences."""
    k, rows, clusters, lang = summary["k"], summary["rows"], summary["clusters"], summary["lang"]
    verdict = {
        "clear": Note(f"The {rows:,} rows fall into {k} clear segments.", f"{rows:,} 行数据可以清楚地分成 {k} 组。"),
        "weak": Note(
            f"The {rows:,} rows form {k} segments that overlap: take them as tendencies, not as separate kinds.",
            f"{rows:,} 行数据大致分成 {k} 组，但各组之间有重叠，宜看作倾向，而不是截然不同的类别。",
        ),
        "none": Note(
            f"No natural groups were found among the {rows:,} rows. The {k} segments are slices of one cloud: "
            "they may be handy, but other cuts would do as well.",
            f"{rows:,} 行数据中没有发现天然的分组。这 {k} 组只是对一个整体的切分，可供参考，换一种切法也同样合理。",
        ),
    }[summary["verdict"]]
    first, leaders = clusters[0], [row["column"] for row in summary["drivers"][:3] if row["share"] >= 0.02]
    sentences = [
        verdict,
        Note(
            f"The largest, with {first['share']:.0%} of the rows, is “{first['name']}”.",
            f"最大的一组是“{first['name']}”，占 {first['share']:.0%}。",
        ),
    ]
    if leaders:
        sentences.append(
            Note(f"They differ most in {_series(leaders)}.", f"各组的差别主要在于：{'、'.join(leaders)}。")
        )
    if shaky := [str(c["cluster"]) for c in clusters if (c["stability"] or 0) < SHAKY]:
        sentences.append(
            Note(
                f"Segment{'s' * (len(shaky) > 1)} {_series(shaky)} may not appear in another sample.",
                f"第 {'、'.join(shaky)} 组不稳定，换一批数据未必还会出现。",
            )
        )
    if aside := summary["set_aside"]:
        sentences.append(
            Note(f"Set aside as outliers: {count(aside, 'row')}.", f"另有 {aside:,} 行属于异常值，未计入任何一组。")
        )
    if left := rows - aside - sum(c["size"] for c in clusters):
        sentences.append(
            Note(
                f"{count(left, 'row')} could not be placed, for lack of values.",
                f"另有 {left:,} 行因缺少数据而未分组。",
            )
        )
    return [sentence.say(lang) for sentence in sentences]


def reasons(summary: Summary, method: Note) -> list[str]:
    """Explain the method, the number of segments and the verdict."""
    choice, evidence, k = summary["choice"], summary["evidence"], summary["k"]
    low, high, best = choice["ks"][0], choice["ks"][-1], choice["best"]
    tried = Note(
        f"Of {low} to {high} segments, {best} have the highest silhouette",
        f"从 {low} 组到 {high} 组逐一尝试，分成 {best} 组时轮廓系数最高",
    )
    but = {
        "silhouette": Note(".", "。"),
        "user": Note(f"; you asked for {k}.", f"；您指定的组数是 {k}。"),
        "strays": Note(
            f", but a segment there is only a few outliers, so {k} were taken.",
            f"，但其中有的组只是个别异常值，因此取 {k} 组。",
        ),
        "clearer": Note(
            f", but {k} stand more clearly apart, so {k} were taken.",
            f"，但分成 {k} 组时界限更分明，因此取 {k} 组。",
        ),
        "slicing": Note(
            f", but they are not natural groups, so {k} were taken: the best of the small numbers.",
            f"，但那并不是天然的分组，因此在较小的组数中取最优的 {k} 组。",
        ),
    }[choice["by"]]
    parts = [Note(tried.en + but.en, tried.zh + but.zh)]
    if (score := choice["silhouette"]) is not None:
        parts.append(
            Note(
                f"The silhouette says how much nearer rows are to their own segment than to the next, from -1 to 1: "
                f"here it is {score:.2f}.",
                f"轮廓系数衡量每一行离本组比离邻组近多少，取值在 -1 到 1 之间，本次为 {score:.2f}。",
            )
        )
    if sample := choice["sample"]:
        parts.append(
            Note(
                f"The silhouettes rest on a random {sample:,} rows; the segments were then fitted to all rows.",
                f"轮廓系数基于随机抽取的 {sample:,} 行，最终的分组使用全部数据。",
            )
        )
    share, reference, rows = evidence["share"], evidence["reference_share"], evidence["rows"]
    ending = {
        "clear": Note("So the segments stand well apart.", "可见各组之间界限分明。"),
        "weak": Note(
            "That is more than chance, but no firm division.",
            "这并非偶然，但界限还不够分明。",
        ),
        "none": Note("The difference is too small to count.", "两者的差别不足以说明存在分组。"),
    }[summary["verdict"]]
    test = Note(
        f"In a test on {rows:,} rows, {share:.0%} lay near a border between segments, against {reference:.0%} in "
        f"simulated tables with like columns and correlations but no groups. {ending.en}",
        f"对 {rows:,} 行做检验：{share:.0%} 的行靠近组间边界；而在各列分布和相关性相仿、但没有分组的模拟数据中，"
        f"这一比例为 {reference:.0%}。{ending.zh}",
    )
    if evidence["measure"] == "scatter":
        test = Note(
            f"In a test on {rows:,} rows, the segments left {share:.0%} of the variation unexplained, against "
            f"{reference:.0%} when each column was shuffled. {ending.en}",
            f"对 {rows:,} 行做检验：分组后仍有 {share:.0%} 的差异未被解释；把各列分别打乱后，"
            f"这一比例为 {reference:.0%}。{ending.zh}",
        )
    lang = summary["lang"]
    paragraphs = [
        method.say(lang),
        ("" if lang == "zh" else " ").join(part.say(lang) for part in parts),
        test.say(lang),
    ]
    if pca := summary["components"]:
        note = Note(f"The rows were clustered on {count(pca, 'principal component')}.", f"聚类基于 {pca} 个主成分。")
        paragraphs.append(note.say(lang))
    return paragraphs


def steadiness(stability: float | None) -> Note:
    if stability is None:
        return Note("too small to test", "太小，无法检验")
    if stability >= STEADY:
        return Note("stable", "稳定")
    return Note("fairly stable", "较稳定") if stability >= SHAKY else Note("unstable", "不稳定")


def _series(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
