"""The reasons of `AutoCluster`, worded for a reader of the report."""

from leiju.notes import Language, Note
from leiju.plot.figures import Summary
from leiju.selection.reasons import SENTENCES

METHOD_NAMES = {
    "kmeans": Note("k-means", "k-means"),
    "gmm": Note("a Gaussian mixture", "高斯混合模型"),
    "ward": Note("Ward's tree", "Ward 层次聚类"),
    "genie": Note("Genie's tree", "Genie 层次聚类"),
    "density": Note("density peaks", "密度峰"),
}

WORDS = {
    "sampled": Note(
        "The choice rests on a random {sample:,} of the {rows:,} rows; all were then given a segment.",
        "以上选择基于从 {rows:,} 行中随机抽取的 {sample:,} 行，随后为所有行分组。",
    ),
    "categories": Note(
        "A category counts as evidence only as far as other columns go along with it.",
        "类别列只有得到其他列的印证，才算作分组的依据。",
    ),
    "noise_columns": Note(
        "Columns that show no groups and go with no other column were left out: {columns}.",
        "有 {columns} 列既看不出分组，也与其他列无关，未参与分组。",
    ),
    "hidden": Note(
        "The segments show only in {directions} of the directions in which the rows vary, so the others were left out.",
        "各组只在 {directions} 个方向上显现，其余方向未参与分组。",
    ),
    "given": Note("You asked for {k} segments, so only the method was chosen.", "您指定了 {k} 组，因此只选择方法。"),
    "valleys": Note(
        "Valleys, where few rows lie, mark {supported} of the {borders} borders between neighbouring segments. "
        "Rows are {depth:.0%} scarcer on the borders than in the segments.",
        "相邻各组的 {borders} 条边界中，有 {supported} 条位于行数稀少的低谷；边界处的行比组内稀疏 {depth:.0%}。",
    ),
    "merged": Note(
        "It began with {pieces} pieces, which were joined into {k} wherever no valley parted them.",
        "起初分出 {pieces} 块，其间没有低谷的予以合并，最后得到 {k} 组。",
    ),
    "overlap": Note(
        "No valley parts the segments, but {k} overlapping clouds fit the rows better than one, even a skewed one.",
        "各组之间没有低谷，但用 {k} 团互相重叠的点来解释数据，比只用一团（即使是偏斜的）更好。",
    ),
    "one_cloud": Note(
        "No border is emptier than chance allows: one cloud explains the rows as well.",
        "没有哪条边界比偶然情况下更稀疏：把数据看作一个整体同样说得通。",
    ),
    "sliced": Note(
        "The {k} segments are slices made by k-means, not natural groups.",
        "这 {k} 组是用 k-means 切分出来的，并非天然的分组。",
    ),
    "too_coarse": Note(
        "Valleys part only {groups} groups, the largest with {share:.0%} of the rows, which is too coarse to act on.",
        "低谷只能分出 {groups} 组，最大的一组占 {share:.0%}，过于笼统，不便使用。",
    ),
    "blurred": Note(
        "The {groups} groups that valleys part run into each other, so compact slices are of more use.",
        "低谷分出的 {groups} 组彼此交错，不如切成紧凑的几组实用。",
    ),
    "limited": Note("The weakest borders were given up, to leave {k} segments.", "放弃了最弱的几条边界，保留 {k} 组。"),
    "few_distinct": Note(
        "There are only {k} different rows, so each is a segment.", "只有 {k} 种不同的行，因此每种自成一组。"
    ),
    "chosen": Note("Chosen.", "已选用。"),
    "same": Note("It found the same segments.", "得到的分组相同。"),
    "no_valley": Note("No valley parts its segments.", "各组之间没有低谷。"),
    "unsupported": Note(
        "Only {supported} of its {borders} borders run through a valley.",
        "{borders} 条边界中只有 {supported} 条位于低谷。",
    ),
    "coarser": Note("It leaves together some groups that a valley parts.", "有些被低谷隔开的组没有分开。"),
    "weaker": Note("Its borders are less sure.", "边界不如选用的方法可靠。"),
    "outside_range": Note(
        "Its segments are too few, too many or too uneven to act on.", "组数过少、过多或大小悬殊，不便使用。"
    ),
}


def word(reason: Summary) -> Note:
    words = WORDS.get(reason["code"]) or Note(*[SENTENCES[reason["code"]]] * 2)
    return Note(words.en.format(**reason["figures"]), words.zh.format(**reason["figures"]))


def method_name(method: str, lang: Language) -> str:
    return METHOD_NAMES.get(method, Note(method, method)).say(lang)


def automatic_reasons(summary: Summary) -> list[list[Note]]:
    choice = summary["choice"]
    en, zh = (method_name(summary["method"], lang) for lang in ("en", "zh"))
    opening = Note(
        f"Several methods proposed segments, and each was tested for whether its borders run through thinly settled "
        f"ground. The result comes from {en}.",
        f"多种方法各自提出分组方案，再逐一检验其边界是否经过数据稀疏的地带。最终结果来自：{zh}。",
    )
    return [[opening, *map(word, choice["reasons"])]]
