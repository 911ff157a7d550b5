"""The dendrogram as a plain Plotly specification, drawn from the outline of a tree."""

from collections import defaultdict

from leiju.notes import Language, Note
from leiju.plot.figures import Spec, Summary, colour, layout, plain

_ABOVE_THE_CUT = "#9aa3af"
_MOST_LABELS = 150


def _branches(tree: Summary) -> list[Spec]:
    """A trace for each colour. A cluster's colour runs up its stem, as far as the bar that is above the cut."""
    paths: dict[str, list[tuple[float | None, float | None]]] = defaultdict(list)
    for link in tree["links"]:
        top, (left, right) = link["height"], link["clusters"]
        for x, y, cluster in zip(link["x"], link["from"], link["clusters"], strict=True):
            paths[_ABOVE_THE_CUT if cluster < 0 else colour(cluster)] += [(x, y), (x, top), (None, None)]
        bar = [(x, top) for x in link["x"]]
        paths[colour(left) if left == right >= 0 else _ABOVE_THE_CUT] += [*bar, (None, None)]
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "x": [x for x, _ in points],
            "y": [y for _, y in points],
            "line": {"color": ink, "width": 1.5},
            "hoverinfo": "skip",
        }
        for ink, points in paths.items()
    ]


def dendrogram(tree: Summary, lang: Language) -> Spec:
    leaves, links = tree["leaves"], tree["links"]
    merges = {
        "type": "scatter",
        "mode": "markers",
        "x": [sum(link["x"]) / 2 for link in links],
        "y": [link["height"] for link in links],
        "customdata": [link["size"] for link in links],
        "marker": {"opacity": 0, "color": _ABOVE_THE_CUT},
        "hovertemplate": Note("%{customdata:,} rows join at %{y:.4~r}", "%{customdata:,} 行在高度 %{y:.4~r} 合并").say(
            lang
        )
        + "<extra></extra>",
    }
    names = [f"({leaf['size']:,})" if leaf["name"] is None else plain(leaf["name"], 24) for leaf in leaves]
    folded = Note("In brackets: the rows in a branch", "括号内为该分支的行数").say(lang)
    x = {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "showticklabels": len(names) <= _MOST_LABELS,
        "tickangle": -90,
        "tickfont": {"size": 11 if len(names) <= 50 else 8},
        "range": [-1, len(names)],
        "ticks": "",
        "showgrid": False,
        "title": {"text": folded if any(leaf["name"] is None for leaf in leaves) else "", "standoff": 8},
    }
    y = {"title": {"text": Note("Height", "合并高度").say(lang), "standoff": 8}, "rangemode": "tozero"}
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": {"color": "#1f2733", "width": 1, "dash": "dash"}}
    shapes = [] if tree["cut"] is None else [line | {"y0": tree["cut"], "y1": tree["cut"]}]
    return {"data": [*_branches(tree), merges], "layout": layout(400, x, y, shapes=shapes)}
