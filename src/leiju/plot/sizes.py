"""The figures of a size chart."""

from leiju.notes import Note
from leiju.plot.figures import Spec, Summary, colour, layout, plain


def coverage(summary: Summary) -> Spec:
    """The share of people fitted against the number of sizes."""
    lang, ks = summary["lang"], [row["k"] for row in summary["coverage"]]
    names = {"fitted": Note("These people", "现有样本"), "held_out": Note("People held out", "未参与搜索的人")}
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name.say(lang),
            "x": ks,
            "y": [row[key] for row in summary["coverage"]],
            "line": {"color": colour(i), "dash": "dot" if i else "solid"},
            "marker": {"size": [13 if k == summary["k"] else 6 for k in ks], "opacity": 1},
            "cliponaxis": False,
            "hovertemplate": "%{x}: %{y:.1%}<extra></extra>",
        }
        for i, (key, name) in enumerate(names.items())
    ]
    x = {
        "title": {"text": Note("Number of sizes", "尺码个数").say(lang)},
        "dtick": 1 + len(ks) // 15,
        "fixedrange": True,
    }
    y = {
        "title": {"text": Note("Fitted", "覆盖率").say(lang)},
        "tickformat": ".0%",
        "range": [0, 1],
        "fixedrange": True,
    }
    return {"data": traces, "layout": layout(340, x, y, showlegend=True, legend={"orientation": "h", "y": 1.12})}


def people(summary: Summary, view: int) -> Spec:
    """The people and each size's range, in the first measurement and another. A lone measurement gets a strip."""
    drawn, sizes, names = summary["map"], summary["clusters"], summary["columns_used"]
    j, alone = view + 1, len(names) == 1
    bands = [(-0.45, 0, 0.45) if alone else (size["low"][j], size["centre"][j], size["high"][j]) for size in sizes]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": drawn["values"][0],
        "y": [row * 0.618 % 0.8 - 0.4 for row in drawn["rows"]] if alone else drawn["values"][j],
        "marker": {"color": [colour(label) for label in drawn["clusters"]], "size": 4, "opacity": 0.55},
        "customdata": drawn["rows"],
        "hovertemplate": Note("Row %{customdata}", "第 %{customdata} 行").say(summary["lang"]) + "<extra></extra>",
    }
    boxes, tags = [], []
    for size, (low, centre, high) in zip(sizes, bands, strict=True):
        ink, corners = colour(size["cluster"]), {"x0": size["low"][0], "x1": size["high"][0], "y0": low, "y1": high}
        boxes.append({"type": "rect", **corners, "line": {"color": ink, "width": 1.5}})
        tag = {"text": size["label"], "showarrow": False, "bgcolor": ink, "font": {"color": "white", "size": 11}}
        tags.append({"x": size["centre"][0], "y": centre, **tag})
    x = {"title": {"text": plain(names[0], 40)}, "fixedrange": True}
    y = {"visible": False} if alone else {"title": {"text": plain(names[j], 40), "standoff": 8}}
    return {
        "data": [dots],
        "layout": layout(200 if alone else 400, x, y | {"fixedrange": True}, shapes=boxes, annotations=tags),
    }
