"""The states of sequences along time, as a plain Plotly specification."""

from leiju.notes import Note
from leiju.plot.figures import Spec, Summary, colour, layout, on_axis, plain


def timeline(summary: Summary) -> Spec:
    """Draw a lane for each sequence, coloured by its state at each time."""
    states, traces = summary["states"], []
    axis, lanes = states["axis"], states["lanes"]
    for cluster in summary["clusters"]:
        stays = [
            (i, *stay[:2]) for i, lane in enumerate(lanes) for stay in lane["stays"] if stay[2] == cluster["cluster"]
        ]
        starts, ends = (on_axis(axis, [stay[j] for stay in stays]) for j in (1, 2))
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": f"{cluster['cluster']} · {plain(cluster['name'])}",
                "x": [x for stay in zip(starts, ends, strict=True) for x in (*stay, None)],
                "y": [y for stay in stays for y in (stay[0], stay[0], None)],
                "line": {"color": colour(cluster["cluster"]), "width": 20 if len(lanes) > 1 else 48},
                "hovertemplate": "%{x}<extra>%{fullData.name}</extra>",
            }
        )
    title = plain(axis["title"] or Note("Step", "第几步").say(summary["lang"]))
    x = {"title": {"text": title, "standoff": 8}} | ({"type": "date"} if axis["kind"] == "date" else {})
    y = {
        "tickvals": list(range(len(lanes))),
        "ticktext": [plain(lane["name"], 16) for lane in lanes],
        "range": [len(lanes) - 0.5, -0.5],
        "ticks": "",
        "ticklabelstandoff": 4,
        "showgrid": False,
        "fixedrange": True,
    }
    return {"data": traces, "layout": layout(70 + max(28 * len(lanes), 64), x, y, hoverlabel={"namelength": -1})}
