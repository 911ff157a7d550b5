"""Each figure as a plain Plotly specification, drawn from a job's summary alone."""

import html
import math
import re
from collections.abc import Mapping
from typing import Any

from leiju.notes import Note, shorten

Summary = Mapping[str, Any]
Spec = dict[str, Any]

# Neighbours differ in lightness as well as hue, and all stand out on white.
_COLOURS = [
    "#2563a8",
    "#e07b1a",
    "#1e9470",
    "#c23b56",
    "#7d57b5",
    "#1c9fc4",
    "#8c5a32",
    "#cf5fb0",
    "#7c8c1e",
    "#5b6675",
]
_SYMBOLS = ["circle", "square", "triangle-up"]
_INK, _GRID = "#1f2733", "#e8ebf0"
_AXES: dict[str, Spec] = {"log": {"type": "log", "dtick": "D2"}, "date": {"type": "date"}, "strip": {"dtick": 1}}
_NOISE = "#aab1bc"
MOST_SHOWN = 50
"""How many segments have a card, a disc on the map and a column in the heat map."""
_MOST_BARS, _MOST_PROFILES = 12, 24


def colour(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)] if cluster >= 0 else _NOISE


def plain(text: str, most: int = 80) -> str:
    """Make text safe for Plotly, which reads tags in any label and formulas between dollar signs."""
    return html.escape(shorten(text, most), quote=False).replace("$", "&#36;")


def layout(height: int, x: Spec, y: Spec, **more: Any) -> Spec:
    axis = {"gridcolor": _GRID, "zeroline": False, "automargin": True}
    return {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": _INK},
        "hovermode": "closest",
        "showlegend": False,
        "xaxis": axis | x,
        "yaxis": axis | y,
    } | more


def centre_marks(x: list[Any], y: list[Any]) -> Spec:
    """Return a trace of numbered discs."""
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": y,
        "text": [str(i) for i in range(len(x))],
        "textfont": {"color": "white", "size": 12},
        "marker": {"size": 22, "color": [colour(i) for i in range(len(x))], "line": {"color": _INK, "width": 1.5}},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def scatter(summary: Summary) -> Spec:
    chart, lang, names = summary["map"], summary["lang"], [plain(c["name"]) for c in summary["clusters"]]
    x, y = ({key: on_axis(axis, axis[key]) for key in ("values", "centres")} for axis in chart["axes"])
    labels, border, few = chart["clusters"], set(chart["border"]), len(chart["rows"]) < 600
    groups = {cluster: f"{cluster} · {name}" for cluster, name in enumerate(names[:MOST_SHOWN])}
    groups |= {MOST_SHOWN: Note("Smaller segments", "较小的组").say(lang)} if len(names) > MOST_SHOWN else {}
    groups |= {-1: Note("Noise", "噪声").say(lang)} if -1 in labels else {}
    traces: list[Spec] = []
    for cluster, name in groups.items():
        members = [i for i, label in enumerate(labels) if min(label, MOST_SHOWN) == cluster]
        symbol = _SYMBOLS[cluster // len(_COLOURS) % len(_SYMBOLS)] if 0 <= cluster < MOST_SHOWN else "circle"
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": [x["values"][i] for i in members],
                "y": [y["values"][i] for i in members],
                "customdata": [chart["rows"][i] for i in members],
                "hovertemplate": Note("Row %{customdata}", "第 %{customdata} 行").say(lang)
                + "<br>%{x}, %{y}<extra>%{fullData.name}</extra>",
                "marker": {
                    "color": [colour(labels[i]) for i in members] if cluster == MOST_SHOWN else colour(cluster),
                    "symbol": [symbol + "-open" * (i in border) for i in members] if border else symbol,
                    "size": (8 if few else 5) - 2 * (cluster < 0),
                    "opacity": 0.7 if few or cluster < 0 else 0.5,
                },
                "zorder": -1 if cluster < 0 else 0,
            }
        )
    traces.append(centre_marks(x["centres"][:MOST_SHOWN], y["centres"][:MOST_SHOWN]) | {"showlegend": False})
    axes = [
        {"title": {"text": plain(axis["title"]), "standoff": 8}, "hoverformat": ""} | _AXES.get(axis["kind"], {})
        for axis in chart["axes"]
    ]
    if chart["axes"][1]["kind"] == "latitude":  # A degree of longitude shrinks toward the poles.
        middle = (min(chart["axes"][1]["values"]) + max(chart["axes"][1]["values"])) / 2
        axes[1] |= {"scaleanchor": "x", "scaleratio": 1 / max(math.cos(math.radians(middle)), 0.2)}
    return {"data": traces, "layout": layout(440, *axes, showlegend=True, hoverlabel={"namelength": -1})}


def on_axis(axis: Summary, values: list[float | None]) -> list[float | None]:
    """Plotly counts dates in milliseconds."""
    return [value and value * 86_400_000 for value in values] if axis["kind"] == "date" else values


def profile(summary: Summary) -> Spec:
    rows = sorted(summary["profile"], key=lambda row: (not row["used"], -max(map(abs, row["effects"]))))
    others = [row for row in rows if not row["used"]][: _MOST_PROFILES // 4]
    rows = [row for row in rows if row["used"]][: _MOST_PROFILES - len(others)] + others
    names = [row["column"] if row["level"] is None else f"{row['column']}: {row['level']}" for row in rows]
    trace = {
        "type": "heatmap",
        "z": [row["effects"] for row in rows],
        "text": [[re.sub(r"(?<=^\d{4})-| ", "<br>", plain(text), count=1) for text in row["shown"]] for row in rows],
        "hovertext": [
            [f"{plain(name)}<br>{plain(text)}" for text in row["shown"]] for name, row in zip(names, rows, strict=True)
        ],
        "hoverinfo": "text",
        "texttemplate": "%{text}",
        "textfont": {"size": 11, "color": _INK},
        "colorscale": [[0, "#6fa3d8"], [0.5, "#f7f7f7"], [1, "#ec8f5e"]],
        "zmin": -1.5,
        "zmax": 1.5,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    word = Note("Segment", "组").say(summary["lang"])
    x = {"side": "top", "dtick": 1, "title": {"text": word, "standoff": 4}, "showgrid": False, "fixedrange": True}
    labels = [_tick(row["column"], row["level"]) + " *" * (not row["used"]) for row in rows]
    return {"data": [trace], "layout": layout(60 + 32 * max(len(rows), 2), x | {"ticks": ""}, _ticks(labels))}


def drivers(summary: Summary) -> Spec:
    rows = summary["drivers"][:_MOST_BARS]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [row["share"] for row in rows],
        "y": list(range(len(rows))),
        "text": [f"{row['share']:.0%}" for row in rows],
        "textposition": "outside",
        "hovertext": [plain(row["column"]) for row in rows],
        "hoverinfo": "text",
        "marker": {"color": "#5b6675"},
    }
    x = {"visible": False, "fixedrange": True, "range": [0, 1.25 * rows[0]["share"]]}
    return {"data": [trace], "layout": layout(24 + 30 * len(rows), x, _ticks([_tick(row["column"]) for row in rows]))}


def _tick(name: str, level: str | None = None) -> str:
    """Fit a label into two short lines, so that a phone has room for the figure."""
    if level is not None:
        return f"{plain(name, 20)}<br>= {plain(level, 18)}"
    cut = max(name.rfind(mark, 6, 20) for mark in " _") + 1 or 20
    return plain(name) if len(name) <= 20 else f"{plain(name[:cut])}<br>{plain(name[cut:], 20)}"


def _ticks(labels: list[str]) -> Spec:
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.5],
        "tickfont": {"size": 11},
        "ticklabelstandoff": 4,
        "ticks": "",
        "showgrid": False,
        "fixedrange": True,
    }


def curve(summary: Summary, measure: str) -> Spec:
    if measure not in summary["choice"]:
        raise ValueError(f"The method {summary['method']} has no curve of {measure} against k.")
    ks, chosen = summary["choice"]["ks"], summary["k"]
    titles = {
        "silhouettes": Note("Silhouette (higher is better)", "轮廓系数（越高越好）"),
        "sses": Note("Sum of squared errors", "误差平方和"),
        "bics": Note("BIC (lower is better)", "BIC（越低越好）"),
    }
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": ks,
        "y": summary["choice"][measure],
        "line": {"color": "#5b6675"},
        "marker": {
            "size": [13 if k == chosen else 6 for k in ks],
            "color": ["#e07b1a" if k == chosen else "#5b6675" for k in ks],
            "opacity": 1,
        },
        "hovertemplate": "k = %{x}: %{y:.3~r}<extra></extra>",
    }
    word = Note("Number of segments, k", "组数 k").say(summary["lang"])
    x = {"title": {"text": word}, "dtick": 1 + len(ks) // 12, "fixedrange": True}
    y = {"title": {"text": titles[measure].say(summary["lang"]), "standoff": 8}, "fixedrange": True}
    return {"data": [trace], "layout": layout(260, x, y)}
