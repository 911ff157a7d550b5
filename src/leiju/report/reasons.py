"""Why this method, why so many segments, and why that verdict, in plain words."""

from leiju.notes import Note, count
from leiju.plot.figures import Summary
from leiju.report.automatic import automatic_reasons

_CRITERIA = {
    "silhouette": Note("silhouette", "轮廓系数"),
    "elbow": Note("elbow", "肘部法"),
    "calinski_harabasz": Note("Calinski-Harabasz", "CH 指数"),
    "davies_bouldin": Note("Davies-Bouldin", "DB 指数"),
    "bic": Note("BIC", "BIC"),
}


def reasons(summary: Summary, method: Note | None) -> list[str]:
    """Return the paragraphs. `method` describes the one that was asked for, if one was."""
    choice, lang = summary["choice"], summary["lang"]
    if method is None:
        paragraphs = [*automatic_reasons(summary), _scores(summary) + _for_comparison(choice)]
    else:
        settings = {"dbscan": _radius, "hdbscan": _size, "meanshift": _bandwidth, "hmm": _states}
        paragraphs = [[method, *_shapes(choice)], settings.get(summary["method"], _count)(summary) + _scores(summary)]
        paragraphs.append([_evidence(summary)])
    if summary["verdict"] != summary["evidence"]["verdict"] == "none":
        en = "Yet the states are no accident: a row's state tells much about the next row's."
        paragraphs[-1].append(Note(en, "不过这些状态并非偶然：由一行的状态可以较好地推知下一行的状态。"))
    elif summary["verdict"] != summary["evidence"]["verdict"]:
        en = "The borders are clear, but half the segments or more did not come back in other samples of the rows."
        paragraphs.append([Note(en, "边界虽然分明，但换一批行重新聚类时，半数以上的组不再出现。")])
    if pca := summary["components"]:
        note = Note(f"The rows were clustered on {count(pca, 'principal component')}.", f"聚类基于 {pca} 个主成分。")
        paragraphs.append([note])
    return [("" if lang == "zh" else " ").join(note.say(lang) for note in notes) for notes in paragraphs if notes]


def _shapes(choice: Summary) -> list[Note]:
    if "m" in choice:
        return [Note(f"The fuzzifier is {choice['m']:g} (--m).", f"模糊指数为 {choice['m']:g}（--m）。")]
    if shape := choice.get("covariance"):
        return [
            Note(
                f"The covariances are of the kind “{shape}” (--covariance).", f"协方差类型为 {shape}（--covariance）。"
            )
        ]
    return []


def _count(summary: Summary) -> list[Note]:
    choice, k = summary["choice"], summary["choice"]["asked"] or summary["k"]
    low, high, best = choice["ks"][0], choice["ks"][-1], choice["best"]
    but = {
        "votes": Note(".", "。"),
        "user": Note(f"; you asked for {k}.", f"；您指定的组数是 {k}。"),
        "strays": Note(
            f", but they only set a few outliers apart, so {k} were taken.",
            f"，但那只是分出了个别异常值，因此取 {k} 组。",
        ),
    }[choice["by"]]
    tried = Note(
        f"Of {low} to {high} segments, {best} get the most votes", f"从 {low} 组到 {high} 组逐一尝试，{best} 组得票最多"
    )
    notes = [Note(tried.en + but.en, tried.zh + but.zh), _votes(choice)]
    if sample := choice["sample"]:
        en = f"That trial rests on a random {sample:,} rows; the segments were then fitted to all rows."
        notes.append(Note(en, f"这一比较基于随机抽取的 {sample:,} 行，最终的分组使用全部数据。"))
    return notes


def _votes(choice: Summary) -> Note:
    votes = [(_CRITERIA.get(name, Note(name, name)), vote) for name, vote in choice["votes"].items()]
    en = ", ".join(f"{name.en} {vote or 'none'}" for name, vote in votes)
    zh = "，".join(
        f"{name.zh}{' ' * name.zh[-1].isascii()}{f'选 {vote} 组' if vote else '弃权'}" for name, vote in votes
    )
    return Note(f"The votes: {en}.", f"各项指标中，{zh}。")


def _for_comparison(choice: Summary) -> list[Note]:
    rows = Note(f", on a random {n:,} rows", f"（随机抽取 {n:,} 行）") if (n := choice["sample"]) else Note("", "")
    return [
        Note(
            f"For comparison, the curves show k-means at each number of segments{rows.en}.",
            f"作为对照，下面的曲线是 k-means 在不同组数下的表现{rows.zh}。",
        ),
        _votes(choice),
    ]


def _length(value: float, summary: Summary) -> str:
    return f"{float(f'{value:.3g}'):,g}" + " km" * summary["places"]


def _radius(summary: Summary) -> list[Note]:
    choice, k = summary["choice"], summary["k"]
    eps, suggested, least = (*(_length(choice[key], summary) for key in ("eps", "suggested")), choice["min_samples"])
    low, high = (_length(end, summary) for end in summary["sweep"]["steady"])
    how = Note("was chosen from the data", "根据数据自动选定")
    if choice["by"] == "user":
        how = Note(f"is yours; {suggested} would have been chosen", f"由您指定，自动选择的结果是 {suggested}")
    core, border, noise = choice["core"], choice["border"], summary["set_aside"]
    return [
        Note(f"The radius, {eps} (--eps), {how.en}.", f"半径 {eps}（--eps）{how.zh}。"),
        Note(
            f"Any radius from {low} to {high} gives {count(k, 'segment')}.",
            f"半径在 {low} 到 {high} 之间时都得到 {k} 组。",
        ),
        Note(
            f"A core row has at least {least} rows within the radius (--min-samples), and a border row lies within it "
            f"of a core row. Core: {core:,}; border: {border:,}; noise: {noise:,}.",
            f"半径内至少有 {least} 行（--min-samples）的是核心点，落在某个核心点半径内的是边界点。"
            f"核心点 {core:,} 行，边界点 {border:,} 行，噪声 {noise:,} 行。",
        ),
    ]


def _size(summary: Summary) -> list[Note]:
    size, least = summary["choice"]["min_cluster_size"], summary["choice"]["min_samples"]
    return [
        Note(
            f"A segment must have {size:,} rows (--min-cluster-size), and a row's density is judged by its nearest "
            f"{least} (--min-samples). Smaller values give more segments.",
            f"每组至少 {size:,} 行（--min-cluster-size），每一行的密度按最近的 {least} 行计算（--min-samples）。"
            "取值越小，分出的组越多。",
        )
    ]


def _bandwidth(summary: Summary) -> list[Note]:
    choice = summary["choice"]
    width = _length(choice["bandwidth"], summary)
    how = (
        Note("is yours", "由您指定")
        if choice["by"] == "user"
        else Note("had the best silhouette of those tried", "在尝试过的取值中轮廓系数最高")
    )
    notes = [
        Note(
            f"The bandwidth, {width} (--bandwidth), {how.en}. A smaller one finds more peaks.",
            f"带宽 {width}（--bandwidth）{how.zh}。带宽越小，峰越多。",
        )
    ]
    if seeds := choice["seeds"]:
        notes.append(
            Note(f"The peaks were sought from a random {seeds:,} rows.", f"从随机抽取的 {seeds:,} 行出发寻找各个峰。")
        )
    return notes


def _states(summary: Summary) -> list[Note]:
    choice, k = summary["choice"], summary["choice"]["asked"]
    most, best = choice["ks"][-1], choice["best"]
    asked = Note(f"; you asked for {k}.", f"；您指定的状态数是 {k}。") if choice["by"] == "user" else Note(".", "。")
    notes = [
        Note(
            f"Of up to {most} states, {best} are the fewest that fit nearly as well as any, by the BIC{asked.en}",
            f"按 BIC 比较最多 {most} 个状态，{best} 个状态已接近最佳{asked.zh}",
        )
    ]
    if sample := choice["sample"]:
        notes.append(
            Note(
                f"That trial rests on random stretches of {sample:,} rows in all.",
                f"这一比较基于随机抽取的若干段，共 {sample:,} 行。",
            )
        )
    if not summary["states"]["axis"]["title"]:
        notes.append(
            Note("The rows were taken in the order of the file (--order).", "各行按文件中的顺序排列（--order）。")
        )
    return notes


def _scores(summary: Summary) -> list[Note]:
    if (score := summary["choice"]["silhouette"]) is None:
        return []
    share = summary["noise_share"]
    noise = Note(f", without the {share:.1%} that are noise", f"（不含 {share:.1%} 的噪声）") if share else Note("", "")
    return [
        Note(
            "The silhouette says how much nearer rows are to their own segment than to the next, from -1 to 1: "
            f"here it is {score:.2f}{noise.en}.",
            f"轮廓系数衡量每一行离本组比离邻组近多少，取值在 -1 到 1 之间，本次为 {score:.2f}{noise.zh}。",
        )
    ]


def _evidence(summary: Summary) -> Note:
    evidence = summary["evidence"]
    rows = evidence["rows"]
    if summary["k"] == 1:
        return Note("One segment has no border to test.", "只有一组，没有可检验的边界。")
    if evidence["verdict"] == "none":
        return Note(
            f"In a test on {rows:,} rows, no border between segments was emptier than chance allows.",
            f"对 {rows:,} 行做检验：各组之间的边界并不比偶然情况下更稀疏。",
        )
    supported, borders, depth = evidence["supported"], evidence["borders"], evidence["depth"]
    return Note(
        f"In a test on {rows:,} rows, {supported} of {count(borders, 'border')} between neighbouring segments ran "
        f"through a valley. Rows are {depth:.0%} scarcer on the borders than in the segments.",
        f"对 {rows:,} 行做检验：相邻各组的 {borders} 条边界中有 {supported} 条位于低谷，"
        f"边界处的行比组内稀疏 {depth:.0%}。",
    )
