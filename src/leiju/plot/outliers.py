"""The figures of the search for outliers."""

import math

from leiju.notes import Note
from leiju.plot.figures import Spec, Summary, colour, layout, on_axis, plain

_FLAGGED, _ORDINARY = colour(3), colour(-1)


def _dots(summary: Summary, x: list[float | None], y: list[float | None]) -> Spec:
    """The flagged rows come last, and so lie on top."""
    drawn = summary["map"]
    flags = [rank <= summary["outliers"] for rank in reversed(drawn["ranks"])]
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x[::-1],
        "y": y[::-1],
        "customdata": drawn["rows"][::-1],
        "marker": {
            "color": [_FLAGGED if flag else _ORDINARY for flag in flags],
            "size": [8 if flag else 5 for flag in flags],
            "line": {"width": 0},
            "opacity": 0.8,
        },
        "hovertemplate": Note("Row %{customdata}", "第 %{customdata} 行").say(summary["lang"])
        + "<br>%{x}, %{y}<extra></extra>",
    }


def ranking(summary: Summary) -> Spec:
    """The scores by rank, and the line above which a row stands out."""
    lang, drawn = summary["lang"], summary["map"]
    line = {"type": "scatter", "mode": "lines", "x": [1, drawn["ranks"][-1]], "y": [1, 1], "hoverinfo": "skip"}
    x = {"title": {"text": Note("Rank", "排名").say(lang)}, "type": "log", "dtick": 1, "fixedrange": True}
    y: Spec = {"title": {"text": Note("Score", "异常得分").say(lang), "standoff": 8}, "fixedrange": True}
    if drawn["scores"][0] > 10:
        y |= {"type": "log", "dtick": 1, "range": [-1, 1.1 * math.log10(drawn["scores"][0])]}
    traces = [line | {"line": {"color": _FLAGGED, "dash": "dot", "width": 1}}]
    return {"data": [*traces, _dots(summary, drawn["ranks"], drawn["scores"])], "layout": layout(340, x, y)}


def spots(summary: Summary) -> Spec:
    """The rows in the two columns that are blamed most often, or along the table if there is but one."""
    drawn, axes, values = summary["map"], [], []
    along = {"title": Note("Row", "行号").say(summary["lang"]), "kind": "number", "values": drawn["rows"]}
    for turn, axis in zip((0.618, 0.755), [along, *drawn["axes"]][-2:], strict=True):
        spec: Spec = {"title": {"text": plain(axis["title"], 40), "standoff": 8}, "fixedrange": True}
        own, present = on_axis(axis, axis["values"]), sorted(v for v in axis["values"] if v is not None)
        if axis["kind"] == "text":
            own = [
                v if v is None else round(v + row * turn % 0.6 - 0.3, 2)
                for v, row in zip(own, drawn["rows"], strict=True)
            ]
            spec |= {
                "tickvals": list(range(len(axis["levels"]))),
                "ticktext": [plain(name, 14) for name in axis["levels"]],
            }
        elif axis["kind"] == "date":
            spec["type"] = "date"
        elif present and present[0] > 0 and present[-1] > 20 * present[len(present) // 2]:
            spec |= {"type": "log", "dtick": 1}
        axes.append(spec)
        values.append(own)
    return {"data": [_dots(summary, *values)], "layout": layout(340, *axes)}
