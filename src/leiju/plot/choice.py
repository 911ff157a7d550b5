"""Figures about a choice: plain specifications drawn from outlines, and the notebook's calls for them."""

from collections import Counter
from itertools import count
from typing import TYPE_CHECKING, Any

from leiju.notes import Language, Note
from leiju.plot.figures import Spec, Summary, colour, layout, plain
from leiju.plot.notebook import as_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_LINE, _MARK, _INK = "#5b6675", "#e07b1a", "#1f2733"
_DASHES = {"type": "line", "line": {"color": _INK, "width": 1, "dash": "dash"}}
_HIGH, _LOW = Note("highest", "取最高"), Note("lowest", "取最低")
_CRITERIA = {
    "silhouette": (Note("Silhouette", "轮廓系数"), _HIGH),
    "elbow": (Note("SSE", "误差平方和"), Note("knee", "拐点")),
    "penalty": (Note("SSE + c·k", "误差平方和 + c·k"), _LOW),
    "calinski_harabasz": (Note("Calinski-Harabasz", "CH 指数"), _HIGH),
    "davies_bouldin": (Note("Davies-Bouldin", "DB 指数"), _LOW),
    "gap": (Note("Gap", "Gap 统计量"), Note("first near the top", "最早接近最高")),
    "bic": (Note("BIC", "BIC"), _LOW),
}
_VERDICTS = {"clear": Note("clear", "清晰"), "weak": Note("weak", "较弱"), "none": Note("no groups", "无自然分组")}
_SYMBOLS = ["circle", "square", "triangle-up"]


def _grid(titles: list[str], across: int, height: int, x: Spec, y: Spec) -> Spec:
    """Lay out a panel `height` tall for each title. The axes of panel i have the suffix `_suffix(i)`."""
    across = min(across, len(titles))
    down, base = -(-len(titles) // across), layout(0, x | {"automargin": False}, y | {"automargin": False})
    grid, notes = base | {"height": height * down + 20, "margin": {"l": 10, "r": 10, "t": 10, "b": 10}}, []
    left, below = (0.16, 26 / height) if y.get("showticklabels", True) else (0.03, 8 / height)
    for i, title in enumerate(titles):
        (row, column), n = divmod(i, across), _suffix(i)
        sideways = [(column + left) / across, (column + 0.97) / across]
        upright = [1 - (row + 1 - below) / down, 1 - (row + 42 / height) / down]
        grid[f"xaxis{n}"] = base["xaxis"] | {"domain": sideways, "anchor": f"y{n}"}
        grid[f"yaxis{n}"] = base["yaxis"] | {"domain": upright, "anchor": f"x{n}"}
        place = {"xref": f"x{n} domain", "yref": f"y{n} domain", "x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom"}
        notes.append({"text": title, "showarrow": False, "align": "left"} | place)
    return grid | {"annotations": notes}


def _suffix(panel: int) -> str:
    return str(panel + 1) if panel else ""


def _on(panel: int) -> Spec:
    return {"type": "scatter", "xaxis": f"x{_suffix(panel)}", "yaxis": f"y{_suffix(panel)}"}


def criteria_figure(choice: Summary, lang: Language, across: int = 3) -> Spec:
    """Each criterion against k, with its vote marked and a line at the recommendation; and last, the votes."""
    ks, votes, titles, traces = choice["ks"], choice["votes"], [], []
    for panel, (name, scores) in enumerate(choice["scores"].items()):
        (title, rule), vote = _CRITERIA[name], votes[name]
        outcome = (
            Note("no knee", "没有拐点") if vote is None else Note(f"{rule.en}: k = {vote}", f"{rule.zh}：k = {vote}")
        )
        outcome = Note("one cluster does better", "不分组更好") if vote == 1 else outcome
        titles.append(f"<b>{title.say(lang)}</b><br>{outcome.say(lang)}")
        marker = {
            "size": [11 if k == vote else 4 for k in ks],
            "color": [_MARK if k == vote else _LINE for k in ks],
            "opacity": 1,
            "line": {"width": 0},
        }
        curve = {
            "mode": "lines+markers",
            "x": ks,
            "y": scores,
            "line": {"color": _LINE, "width": 1.5},
            "marker": marker,
        }
        traces.append(_on(panel) | curve | {"hovertemplate": "k = %{x}: %{y:.4~r}<extra></extra>"})
    k, voters = choice["k"], [[name for name, vote in votes.items() if vote == k] for k in ks]
    titles.append(Note(f"<b>Votes</b><br>recommended: k = {k}", f"<b>票数</b><br>推荐：k = {k}").say(lang))
    bars = {"type": "bar", "x": ks, "y": [len(names) for names in voters], "hoverinfo": "text"}
    bars["hovertext"] = [", ".join(_CRITERIA[name][0].say(lang) for name in names) for names in voters]
    traces.append(_on(len(traces)) | bars | {"marker": {"color": [_MARK if each == k else _LINE for each in ks]}})
    grid = _grid(titles, across, 210, {"fixedrange": True, "nticks": 8}, {"fixedrange": True, "nticks": 5})
    grid[f"yaxis{len(traces)}"] |= {"dtick": 1}
    lines = [{"xref": f"x{n}", "yref": f"y{n} domain"} for n in map(_suffix, range(len(traces) - 1))]
    return {
        "data": traces,
        "layout": grid | {"shapes": [_DASHES | at | {"x0": k, "x1": k, "y0": 0, "y1": 1} for at in lines]},
    }


def silhouette_figure(outline: Summary, lang: Language) -> Spec:
    """A blade for each cluster, as thick as the cluster is large, and a line at the mean of all rows."""
    clusters, traces, ticks = outline["clusters"], [], []
    top, space = 0.0, sum(cluster["size"] for cluster in clusters) / max(40, 4 * len(clusters))
    for number, cluster in enumerate(clusters):
        widths, size, label = cluster["widths"], cluster["size"], cluster["label"]
        edges = [top + size * step / len(widths) for step in range(len(widths) + 1)]
        ink = colour(label if isinstance(label, int) and label >= 0 else number)
        about = Note(f"{size:,} rows, mean {cluster['mean']:.2f}", f"{size:,} 行，平均 {cluster['mean']:.2f}").say(lang)
        blade = {"x": [0, *(w for w in widths for _ in range(2)), 0], "y": [edge for edge in edges for _ in range(2)]}
        style = {"type": "scatter", "mode": "none", "fill": "toself", "fillcolor": ink, "hoverinfo": "text"}
        traces.append(blade | style | {"text": f"{plain(str(label))}: {about}"})
        ticks.append(top + size / 2)
        top += size + space
    mean, noise = outline["mean"], outline["noise"]
    title = Note(f"Silhouette; the line is the mean, {mean:.2f}", f"轮廓系数；虚线为平均值 {mean:.2f}").say(lang)
    title += Note(f" ({noise:.1%} noise left out)", f"（不含 {noise:.1%} 的噪声）").say(lang) * bool(noise)
    x = {"title": {"text": title}, "range": [min(0, *(c["widths"][-1] for c in clusters)) - 0.03, 1], "zeroline": True}
    names = [plain(str(cluster["label"]), 20) for cluster in clusters]
    y = {"tickvals": ticks, "ticktext": names, "range": [top, -space], "showgrid": False}
    line = _DASHES | {"x0": mean, "x1": mean, "yref": "paper", "y0": 0, "y1": 1}
    return {"data": traces, "layout": layout(min(300 + 16 * len(clusters), 1000), x, y, shapes=[line])}


def comparison_figure(outline: Summary, lang: Language, across: int = 3) -> Spec:
    """The same rows in a panel for each candidate, coloured by its clusters."""
    titles, traces, reference = [], [], outline["panels"][0]["labels"]
    for number, panel in enumerate(outline["panels"]):
        head = f"<b>{plain(panel['method'], 24)}</b>, k = {panel['k']}"
        if (pieces := panel.get("pieces", 0)) > panel["k"]:
            head += Note(f", merged from {pieces}", f"，由 {pieces} 块合并").say(lang)
        head += Note(" (chosen)", "（选用）").say(lang) * panel["chosen"]
        figures = [_VERDICTS[panel["verdict"]].say(lang)]
        for key, word in ("score", Note("score", "得分")), ("silhouette", Note("silhouette", "轮廓系数")):
            figures += [] if panel.get(key) is None else [f"{word.say(lang)} {panel[key]:.2f}"]
        titles.append(f"{head}<br>{' · '.join(figures)}")
        inks = _matched(panel["labels"], reference)
        marker = {
            "color": [colour(inks[label]) for label in panel["labels"]],
            "symbol": [_SYMBOLS[max(inks[label], 0) // 10 % len(_SYMBOLS)] for label in panel["labels"]],
            "size": 6 if len(reference) < 500 else 4,
            "opacity": 0.75,
        }
        dots = {"mode": "markers", "x": outline["x"], "y": outline["y"], "marker": marker, "text": panel["labels"]}
        traces.append(_on(number) | dots | {"hovertemplate": "%{text}<extra></extra>"})
    bare = {"showticklabels": False, "showgrid": False, "ticks": "", "showline": True, "mirror": True}
    bare["linecolor"] = "#d5dae1"
    return {"data": traces, "layout": _grid(titles, across, 300, bare, bare)}


def _matched(labels: list[int], reference: list[int]) -> dict[int, int]:
    """Give each cluster the colour of the reference cluster that it shares most rows with, if that is still free."""
    inks = {-1: -1}
    for (label, other), _ in Counter(zip(labels, reference, strict=True)).most_common():
        if label not in inks and other not in inks.values():
            inks[label] = other
    free = (ink for ink in count() if ink not in inks.values())
    return inks | {label: next(free) for label in sorted(set(labels) - set(inks))}


def criteria(choice: Any, lang: Language = "en") -> "Figure":
    """Draw each criterion of `leiju.choose_k` against k, with its vote and the recommendation.

    Examples
    --------
    >>> import leiju
    >>> choice = leiju.choose_k([[0], [1], [2], [10], [11], [12]], criteria=["silhouette", "elbow"])
    >>> len(criteria(choice).data)  # Two curves, and the votes.
    3
    """
    from leiju.describe.choices import criteria_outline

    if not hasattr(choice, "votes"):
        raise TypeError(f"Give the result of leiju.choose_k, not a {type(choice).__name__}.")
    return as_figure(criteria_figure(criteria_outline(choice), lang))


def silhouette(X: Any, labels: Any, *, noise: Any = -1, lang: Language = "en", **settings: Any) -> "Figure":
    """Draw every row's silhouette, sorted within its cluster.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d)
    labels : array of shape (n,), or fitted estimator
    noise : label, default=-1
        Rows with this label are left out, and their share is stated.
    lang : {"en", "zh"}, default="en"
    **settings
        `metric`, its parameters and `device`, as for `leiju.metrics.silhouette_samples`.

    Examples
    --------
    >>> silhouette([[0], [1], [10], [11]], ["a", "a", "b", "b"]).layout.yaxis.ticktext
    ('a', 'b')
    """
    from sklearn.utils import column_or_1d

    from leiju.backends.devices import on_host
    from leiju.describe.choices import silhouette_outline
    from leiju.metrics.silhouette import silhouette_samples

    if "sample_weight" in settings:
        raise TypeError("The silhouette plot draws each row once, so it takes no sample_weight.")
    labels = column_or_1d(on_host(getattr(labels, "labels_", labels)))
    widths = on_host(silhouette_samples(X, labels, noise=noise, **settings))
    names = labels.astype(str) if labels.dtype == object else labels
    return as_figure(silhouette_figure(silhouette_outline(widths, names), lang))


def compare(candidates: Any, X: Any, lang: Language = "en") -> "Figure":
    """Draw several clusterings of the same rows side by side, with their verdicts and scores.

    Parameters
    ----------
    candidates : fitted AutoCluster, or mapping of names to labels or fitted estimators
    X : array or data frame of shape (n, d)
        The rows that were clustered. At most 1,500 are drawn, by principal components above two columns. A mapping's
        silhouettes rest on at most 10,000.
    lang : {"en", "zh"}, default="en"

    Examples
    --------
    >>> import leiju
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(300, noise=0.05, random_state=0)
    >>> len(compare(leiju.AutoCluster(random_state=0).fit(X), X).data)
    5
    """
    from leiju.describe.choices import comparison_outline

    return as_figure(comparison_figure(comparison_outline(candidates, X), lang))
