"""The page and the wording of the text job."""

from leiju.notes import Note, count
from leiju.plot.figures import Summary
from leiju.report.page import render

MISCELLANEOUS = Note("miscellaneous", "其他")

_METHODS = {
    "terms": Note(
        "Texts are compared by their words and parts of words. A mixture of multinomials finds the topics, and a "
        "linear rule learnt from it gives the labels.",
        "按字、词比较文本。先用多项分布混合模型找出主题，再由据此学得的线性规则给出标签。",
    ),
    "lda": Note(
        "Latent Dirichlet allocation, started from a mixture of multinomials, shares each text among the topics. "
        "The largest share is its label.",
        "以多项分布混合模型为起点，用 LDA 主题模型把每条文本分摊到各主题，占比最大的主题即为标签。",
    ),
    "embed": Note(
        "Texts are compared by a sentence model (--embed), and grouped by k-means on their directions.",
        "用句向量模型（--embed）比较文本，并按向量方向做 k-means 聚类。",
    ),
    "vectors": Note(
        "Texts are grouped by k-means on the directions of the vectors given (--vectors).",
        "按所给向量（--vectors）的方向做 k-means 聚类。",
    ),
    "word_vectors": Note(
        "Each text is the sum of its word vectors (--word-vectors), with common words counting less, and k-means "
        "groups those.",
        "每条文本取其词向量（--word-vectors）之和，常见词权重较低，再做 k-means 聚类。",
    ),
}
_DOUBTS = {
    "weak": Note(
        "The borders between these topics are loose: another --seed will move many texts.",
        "主题之间的界限较模糊：换一个 --seed，不少文本的归属会改变。",
    ),
    "none": Note(
        "These are hardly topics: the texts share too few words, and every start groups them differently.",
        "没有明显的主题：文本间共同的用词太少，每个起点得到的分组都不同。",
    ),
}


def topics_page(summary: Summary) -> str:
    return render("text.html", summary, {}, other=MISCELLANEOUS.say(summary["lang"]))


def headline(summary: Summary) -> list[str]:
    """Return what was found, the largest topic, and then whatever the reader should know."""
    k, empty, strays = summary["k"], summary["empty"], summary["miscellaneous"]
    texts, largest = summary["rows"] - empty, max(summary["clusters"], key=lambda cluster: cluster["size"])
    below = sum(len(cluster["children"]) for cluster in summary["clusters"])
    more = Note(f" and {below} sub-topics", f"、{below} 个子主题") if below else Note("", "")
    verb = Note("fall into", "分为") if summary["model_rows"] is None else Note("were filed under", "归入")
    notes = [
        Note(
            f"{count(texts, 'text')} {verb.en if texts > 1 else 'was filed under'} {count(k, 'topic')}{more.en}.",
            f"{texts:,} 条文本{verb.zh} {k} 个主题{more.zh}。",
        ),
        Note(
            f'The largest, with {largest["share"]:.0%}, is "{largest["name"]}".',
            f"最大的是“{largest['name']}”，占 {largest['share']:.0%}。",
        ),
    ]
    if strays["size"]:
        size, share = strays["size"], strays["share"]
        notes.append(
            Note(
                f"Miscellaneous, fitting no topic: {count(size, 'text')} ({share:.1%}).",
                f"{size:,} 条（{share:.1%}）不属于任何主题，归为“其他”。",
            )
        )
    if empty:
        notes.append(Note(f"Unassigned, having no words: {count(empty, 'row')}.", f"{empty:,} 行没有文字，未分组。"))
    return [note.say(summary["lang"]) for note in notes + _cautions(summary)] + (summary["drift"] or [])


def _cautions(summary: Summary) -> list[Note]:
    notes, asked = [], summary["choice"]["asked"]
    if asked and summary["k"] < asked:
        notes.append(Note(f"The texts do not fill {asked} topics.", f"这些文本不足以分出 {asked} 个主题。"))
    if summary["verdict"] in _DOUBTS:
        notes.append(_DOUBTS[summary["verdict"]])
    if summary["basis"] == "terms" and 0.1 < summary["chinese_share"] < 0.9:
        notes.append(
            Note(
                "Texts in different languages share no words, so they fall into different topics. "
                "A multilingual model (--embed) joins them.",
                "不同语言的文本没有共同用词，会分到不同的主题；用多语言模型（--embed）可将它们合在一起。",
            )
        )
    return notes


def method_notes(summary: Summary) -> list[str]:
    """Say how the topics came about."""
    choice, copies = summary["choice"], summary["rows"] - summary["empty"] - summary["distinct"]
    notes = [_METHODS["lda" if summary["method"] == "lda" else summary["basis"]]]
    if summary["model_rows"]:
        rows = summary["model_rows"]
        notes.append(Note(f"The topics were found in {rows:,} earlier texts.", f"主题来自此前的 {rows:,} 条文本。"))
    elif copies:
        notes.append(
            Note(
                f"Repeats ({copies:,}) count in full in every size and share, and for less in finding the topics.",
                f"有 {copies:,} 条重复文本：条数和占比中如实计入，寻找主题时权重递减。",
            )
        )
    if choice["by_language"]:
        notes.append(
            Note("The number of topics was chosen for each language apart (-k).", "主题数按语言分别选定（-k）。")
        )
    if choice["trials"]:
        low, high = choice["trials"][0]["k"], choice["trials"][-1]["k"]
        notes.append(
            Note(
                f"Of {low} to {high} topics, the number chosen best combines telling the texts apart, a bend in that "
                "gain, coming out the same from different starts, and being few. "
                "Of numbers that score alike, the middle one is taken. Use -k for another.",
                f"在 {low} 到 {high} 个主题中，所选数目最能兼顾区分度及其拐点、不同起点下的一致性和简洁。"
                "得分相近时取居中的一个。可用 -k 另行指定。",
            )
        )
        if (more := summary["k"] - choice["chosen"]) > 0:
            notes.append(
                Note(
                    f"Topics that joined two unrelated subjects were then split, which made {more} more.",
                    f"其中 {more} 个主题混合了两类无关的内容，已再拆开。",
                )
            )
    if choice["sample"] and (not choice["asked"] or summary["basis"] == "terms"):
        sample = choice["sample"]
        notes.append(
            Note(
                f"Starts were compared on a sample of {sample:,} texts; the final fit used them all.",
                f"各起点在 {sample:,} 条文本的样本上比较，最终拟合使用了全部文本。",
            )
        )
    return [note.say(summary["lang"]) for note in notes]
