"""From a figure's plain description to a Plotly figure. Plotly is slow to import, so it loads only here."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def as_figure(spec: dict[str, Any]) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(spec).update_layout(template="none")
