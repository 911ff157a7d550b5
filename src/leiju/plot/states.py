"""The states of sequences along time, as a plain Plotly specification."""

from typing import TYPE_CHECKING, Any

from leiju.notes import Note
from leiju.plot.figures import Spec, Summary, colour, layout, on_axis, plain
from leiju.plot.notebook import as_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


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
                # Plotly would simplify away every stay that is under a few pixels long.
                "line": {"color": colour(cluster["cluster"]), "width": 20 if len(lanes) > 1 else 48, "simplify": False},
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


def states_in_time(result: Any) -> "Figure":
    """Draw the states of each sequence along time, for a result of `leiju.cluster` with `method="hmm"`.

    Examples
    --------
    >>> import leiju
    >>> result = leiju.cluster({"speed": [0, 1, 2] * 8 + [50, 52, 55] * 8}, method="hmm", k=2)
    >>> len(states_in_time(result).data)
    2
    """
    if "states" not in (summary := getattr(result, "summary", result)):
        raise ValueError('Only a result of method="hmm" has states along time.')
    return as_figure(timeline(summary)).update_layout(showlegend=True)
