"""K-means, a frame for each step."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from leiju.features.preparation import principal_axes
from leiju.inputs import as_matrix
from leiju.plot.figures import Spec, centre_marks, colour, layout, plain

_POINTS = 2_000


def animate(model: Any, X: Any) -> Spec:
    if not getattr(model, "history_", None):
        raise ValueError("The model has no history_: fit it with history=True.")
    rows = as_matrix(X)
    rows = rows[:: (len(rows) - 1) // _POINTS + 1].astype(np.float64)
    width = model.cluster_centers_.shape[1]
    if rows.shape[1] != width:
        raise ValueError(f"X has {rows.shape[1]} columns, but the model was fitted on {width}.")
    if model.metric == "cosine":
        rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-300)
    if width > 2:
        plane, titles = principal_axes(rows)[0][:, :2], ["Principal component 1", "Principal component 2"]
    else:
        plane, titles = np.eye(width, 2), [*map(str, getattr(X, "columns", ["x", "y"])), ""][:2]
    points, paths = rows @ plane, [step.centres @ plane for step in model.history_]

    frames: list[Spec] = []
    for i, (step, centres) in enumerate(zip(model.history_, paths, strict=True)):
        colours = [colour(label) for label in cdist(rows, step.centres).argmin(axis=1)]
        dots = {"type": "scatter", "mode": "markers", "marker": {"color": colours, "size": 5, "opacity": 0.6}}
        title = {"text": f"Step {i}: SSE {step.sse:,.6g}"}
        frames.append({"name": str(i), "data": [dots, centre_marks(*centres.T.tolist())], "layout": {"title": title}})

    def play(names: list[str] | None, duration: int) -> list[Any]:
        timing = {"frame": {"duration": duration, "redraw": True}, "transition": {"duration": duration // 2}}
        return [names, timing | {"mode": "immediate"}]

    # The axes are fixed, or they would jump as the centres move.
    everything = np.vstack([points, *paths])
    low, high = everything.min(axis=0), everything.max(axis=0)
    pad = 0.05 * np.where(high > low, high - low, 1)
    x, y = ({"title": {"text": plain(titles[j])}, "range": [low[j] - pad[j], high[j] + pad[j]]} for j in (0, 1))
    stops = [{"label": f["name"], "method": "animate", "args": play([f["name"]], 0)} for f in frames]
    button = {"label": "Play", "method": "animate", "args": play(None, 700)}
    dots, marks = frames[0]["data"]
    return {
        "data": [dots | {"x": points[:, 0], "y": points[:, 1], "hoverinfo": "skip"}, marks],
        "frames": frames,
        "layout": layout(
            540,
            x,
            y,
            title=frames[0]["layout"]["title"],
            margin={"l": 10, "r": 10, "t": 50, "b": 10},
            sliders=[{"steps": stops, "x": 0.12, "len": 0.88, "pad": {"t": 65}, "currentvalue": {"visible": False}}],
            updatemenus=[{"type": "buttons", "buttons": [button], "x": 0.1, "y": 0, "pad": {"t": 65}}],
        ),
    }
