"""Figures for the density methods: plain specifications drawn from outlines, and the notebook's calls for them."""

from typing import TYPE_CHECKING, Any

from leiju.notes import Language, Note
from leiju.plot.figures import Spec, Summary, colour, layout
from leiju.plot.notebook import as_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_GREY, _INK, _BAND = "#9aa3af", "#1f2733", "rgba(30,148,112,0.14)"
_RADIUS = Note("Radius, eps", "半径 eps")
_DASHES = {"type": "line", "line": {"color": _INK, "width": 1, "dash": "dash"}}


def _title(note: Note, lang: Language, **font: str) -> Spec:
    return {"title": {"text": note.say(lang), "standoff": 8, "font": font}}


def _log_axis(values: list[float]) -> Spec:
    """Plotly's own choice labels ticks with bare digits."""
    return {"type": "log", "tickformat": ".3~g", "dtick": "D2" if max(values) < 3000 * min(values) else None}


def _steps(x: list[Any], y: list[Any], ink: str, hover: str, shape: str = "hv") -> Spec:
    line = {"color": ink, "shape": shape, "width": 2}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": line,
        "hovertemplate": hover + "<extra></extra>",
    }


def sweep_figure(sweep: Summary, lang: Language) -> Spec:
    """Clusters and noise against the radius. The band is the range with as many clusters as at the marked radius."""
    radii, marked, (low, high) = sweep["eps"], sweep["marked"], sweep["steady"]
    clusters, noise, most = Note("Clusters", "组数"), Note("Noise", "噪声占比"), max(sweep["n_clusters"])
    traces = [
        _steps(radii, sweep["n_clusters"], colour(0), clusters.say(lang) + ": %{y:,}"),
        _steps(radii, sweep["noise_share"], colour(1), noise.say(lang) + ": %{y:.1%}") | {"yaxis": "y2"},
    ]
    tall = {"yref": "paper", "y0": 0, "y1": 1}
    shapes = [
        {"type": "rect", "x0": low, "x1": high, "fillcolor": _BAND, "line": {"width": 0}, "layer": "below"} | tall
    ]
    shapes += [_DASHES | tall | {"x0": marked, "x1": marked}] if marked else []
    x = _title(_RADIUS, lang) | _log_axis(radii) | {"hoverformat": ".4~g"}
    scale = (
        _log_axis([1, most]) | {"tickformat": ","} if most > 20 else {"rangemode": "tozero", "dtick": 1 + most // 11}
    )
    shares = {"overlaying": "y", "side": "right", "range": [0, 1.02], "tickformat": ".0%", "dtick": 0.25}
    right = _title(noise, lang, color=colour(1)) | shares | {"showgrid": False, "zeroline": False, "automargin": True}
    left = _title(clusters, lang, color=colour(0)) | scale
    return {"data": traces, "layout": layout(340, x, left, yaxis2=right, shapes=shapes, hovermode="x unified")}


def k_distance_figure(sweep: Summary, lang: Language) -> Spec:
    """The rows' core distances in rising order, with a line at the marked radius."""
    k, marked, stop = sweep["min_samples"], sweep["marked"], sweep["core_share"].index(max(sweep["core_share"])) + 1
    hover = Note("%{x:.1%} of rows are core at eps = %{y:.4~g}", "eps = %{y:.4~g} 时，%{x:.1%} 的行是核心点").say(lang)
    start = [0, sweep["core_at_zero"]] if sweep["core_at_zero"] else []
    trace = _steps(start + sweep["core_share"][:stop], [0] * len(start) + sweep["eps"][:stop], colour(0), hover, "vh")
    x = _title(Note("Share of rows, densest first", "行的累计占比（从最密处起）"), lang) | {"tickformat": ".0%"}
    y = _title(Note(f"Radius that holds {k} rows", f"容纳 {k} 行所需的半径"), lang) | {"rangemode": "tozero"}
    line = _DASHES | {"xref": "paper", "x0": 0, "x1": 1, "y0": marked, "y1": marked}
    return {"data": [trace], "layout": layout(340, x | {"range": [0, 1.01]}, y, shapes=[line])}


def _middles(clusters: list[Summary]) -> list[float]:
    """Children stand side by side under their parent, each with a little room to spare."""
    spare, needs = clusters[0]["sizes"][0] / 5 / len(clusters), [0.0] * len(clusters)
    slots = needs.copy()
    for place in range(len(clusters) - 1, 0, -1):
        slots[place] = max(needs[place], clusters[place]["sizes"][0] + spare)
        needs[clusters[place]["parent"]] += slots[place]
    middles, edges = [0.0], [-needs[0] / 2]
    for place, cluster in enumerate(clusters[1:], 1):
        middles.append(edges[cluster["parent"]] + slots[place] / 2)
        edges[cluster["parent"]] += slots[place]
        edges.append(middles[place] - needs[place] / 2)
    return middles


def _icicle(cluster: Summary, middle: float, lang: Language) -> Spec:
    heights, sizes, label = cluster["heights"], cluster["sizes"], cluster["label"]
    side = [(size / 2, y) for size, *ends in zip(sizes, heights, heights[1:], strict=False) for y in ends]
    ink, born = _GREY if label < 0 else colour(label), heights[0]
    rows = Note(f"{sizes[0]:,.0f} rows at {born:.4g}", f"半径 {born:.4g} 处有 {sizes[0]:,.0f} 行").say(lang)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [middle - x for x, _ in side] + [middle + x for x, _ in side[::-1]],
        "y": [y for _, y in side + side[::-1]],
        "fill": "toself",
        "fillcolor": ink,
        "line": {"color": ink, "width": 1},
        "opacity": 1 if cluster["kept"] else 0.55,
        "text": rows if label < 0 else f"{label} · {rows}",
        "hoveron": "fills",
        "hoverinfo": "text",
    }


def condensed_figure(tree: Summary, lang: Language) -> Spec:
    """Each cluster hangs from its parent, as wide as the rows that it still has at each radius."""
    clusters, hidden = tree["clusters"], tree["hidden"]
    middles = _middles(clusters)
    placed = list(zip(clusters, middles, strict=True))
    bars = {
        "type": "scatter",
        "mode": "lines",
        "x": [x for cluster, middle in placed[1:] for x in (middles[cluster["parent"]], middle, None)],
        "y": [y for cluster in clusters[1:] for y in (cluster["heights"][0], cluster["heights"][0], None)],
        "line": {"color": _GREY, "width": 1},
        "hoverinfo": "skip",
    }
    named: list[tuple[Summary, float]] = []
    for cluster, middle in sorted(placed, key=lambda pair: -pair[0]["sizes"][0]):
        if cluster["kept"] and all(abs(middle - other) > clusters[0]["sizes"][0] / 30 for _, other in named):
            named.append((cluster, middle))
    note = Note("Width is the number of rows; kept clusters have colours", "宽度表示行数；选中的组以彩色显示").say(lang)
    more = Note(f". {hidden:,} smaller ones are not drawn", f"。另有 {hidden:,} 个较小的组未画出").say(lang)
    ticks = {"tickvals": [middle for _, middle in named], "ticktext": [str(cluster["label"]) for cluster, _ in named]}
    x = {"title": {"text": note + more * bool(hidden), "standoff": 8}, "showgrid": False, "ticks": "", "tickangle": 0}
    y = _title(_RADIUS, lang) | _log_axis([height for cluster in clusters for height in cluster["heights"]])
    return {"data": [bars, *(_icicle(*pair, lang) for pair in placed)], "layout": layout(420, x | ticks, y)}


def _outline(sweep: Any, eps: float | None) -> Summary:
    from leiju.density.outlines import sweep_outline

    if not hasattr(sweep, "core_share"):
        raise TypeError(f"Pass the result of leiju.eps_sweep(X), not a {type(sweep).__name__}.")
    return sweep_outline(sweep, eps)


def eps_sweep(sweep: Any, eps: float | None = None) -> "Figure":
    """Draw DBSCAN's number of clusters and share of noise against the radius.

    Parameters
    ----------
    sweep : EpsSweep
        From `leiju.eps_sweep`.
    eps : float, optional
        A radius to mark, with a band over the range that gives as many clusters. By default the suggested one.

    Examples
    --------
    >>> import leiju
    >>> sweep = leiju.eps_sweep([[0], [1], [2], [10], [12], [14]], min_samples=3)
    >>> band = leiju.plot.eps_sweep(sweep, eps=3).layout.shapes[0]
    >>> band.x0, band.x1
    (2.0, 8.0)
    """
    return as_figure(sweep_figure(_outline(sweep, eps), "en"))


def k_distances(sweep: Any, eps: float | None = None) -> "Figure":
    """Draw the radius at which each row becomes a core point, in rising order. Arguments are as for `eps_sweep`.

    Examples
    --------
    >>> import leiju
    >>> leiju.plot.k_distances(leiju.eps_sweep([[0], [1], [2], [10], [12], [14]], min_samples=3)).data[0].y[-1]
    4.0
    """
    return as_figure(k_distance_figure(_outline(sweep, eps), "en"))


def condensed_tree(model: Any, branches: int = 40) -> "Figure":
    """Draw how the clusters of a fitted `HDBSCAN` split and thin out as the radius shrinks.

    Parameters
    ----------
    model : HDBSCAN
    branches : int, default=40
        The most branches to draw. Smaller ones count as rows that fall away.

    Examples
    --------
    >>> import leiju
    >>> model = leiju.HDBSCAN(3).fit([[0], [1], [2], [3], [4], [20], [24], [28], [32]])
    >>> leiju.plot.condensed_tree(model).layout.xaxis.ticktext
    ('0', '1')
    """
    from leiju.density.outlines import condensed_outline

    if not hasattr(model, "condensed_tree_"):
        raise ValueError(f"This {type(model).__name__} has no condensed tree: fit an HDBSCAN first.")
    return as_figure(condensed_figure(condensed_outline(model.condensed_tree_, model.selection_, branches), "en"))
