"""The map of places and routes: plain lines on a grid of kilometres, since tiles would come from the network."""

import math

from leiju.notes import Language, Note, count
from leiju.plot.figures import Spec, Summary, colour, layout

_INK, _TRAIL, _ALONE = "#1f2733", "#c3cad4", "#5b6675"
_MOST_NUMBERED = 10
_SYMBOLS = {"home": "pentagon", "work": "square", None: "circle"}
ROLES = {"home": Note("Home", "住处"), "work": Note("Work", "工作地")}


def track_map(view: Summary, lang: Language) -> Spec:
    """Draw one of the maps of a summary. Routes carry their number as `meta`."""
    x, y = view["trails"]
    trail = {"color": _TRAIL, "width": 1} if view["routes"] else {"color": _ALONE, "width": 1.5}
    traces: list[Spec] = [{"type": "scatter", "mode": "lines", "x": x, "y": y, "line": trail, "hoverinfo": "skip"}]
    most = max((route["trips"] for route in view["routes"]), default=1)
    traces += [_route(route, most, lang) for route in view["routes"][::-1]]
    traces.append(_places(view["places"][_MOST_NUMBERED:], False, lang))
    span = max(high - low for low, high in view["focus"])
    long = [route for route in view["routes"] if max(max(route[axis]) - min(route[axis]) for axis in "xy") > span / 8]
    traces += [_tag(route, view) for route in long[:_MOST_NUMBERED][::-1]]
    traces.append(_places(view["places"][:_MOST_NUMBERED], True, lang))
    axes = [{"range": ends, "ticksuffix": " km", "tickfont": {"size": 10}, "nticks": 7} for ends in view["focus"]]
    return {"data": traces, "layout": layout(520, axes[0], axes[1] | {"scaleanchor": "x"}, dragmode="pan")}


def _route(route: Summary, most: int, lang: Language) -> Spec:
    number, trips = route["route"], route["trips"]
    return {
        "type": "scatter",
        "mode": "lines",
        "meta": number,
        "x": route["x"],
        "y": route["y"],
        "line": {"color": colour(number), "width": 2 + 3 * math.sqrt(trips / most)},
        "hovertext": Note(f"Route R{number}: {count(trips, 'trip')}", f"路线 R{number}：{trips:,} 次").say(lang),
        "hoverinfo": "text",
    }


def _tag(route: Summary, view: Summary) -> Spec:
    """Label a route where it lies farthest from the other routes and from the places."""
    others = [complex(place["x"], place["y"]) for place in view["places"][:_MOST_NUMBERED]]
    others += [z for other in view["routes"] if other is not route for z in _some_points(other)]
    at = max(_some_points(route), key=lambda z: min(abs(z - other) for other in others))
    return {
        "type": "scatter",
        "mode": "markers+text",
        "meta": route["route"],
        "x": [at.real],
        "y": [at.imag],
        "text": f"R{route['route']}",
        "textfont": {"color": "white", "size": 10},
        "marker": {"size": 23, "color": colour(route["route"])},
        "hoverinfo": "skip",
    }


def _some_points(route: Summary) -> list[complex]:
    return [complex(x, y) for x, y in zip(route["x"], route["y"], strict=True)][:: len(route["x"]) // 40 + 1]


def _places(places: list[Summary], numbered: bool, lang: Language) -> Spec:
    shown = places[::-1]  # The main ones lie on top.
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": [place["x"] for place in shown],
        "y": [place["y"] for place in shown],
        "text": [str(place["place"]) if numbered else "" for place in shown],
        "textfont": {"size": 11, "color": ["white" if place["role"] else _INK for place in shown]},
        "marker": {
            "size": [(26 if place["role"] else 20) if numbered else 8 for place in shown],
            "symbol": [_SYMBOLS[place["role"]] for place in shown],
            "color": [_INK if place["role"] else "white" for place in shown],
            "line": {"color": _INK, "width": 1.5},
            "opacity": 1,
        },
        "hovertext": [_about(place, lang) for place in shown],
        "hoverinfo": "text",
    }


def _about(place: Summary, lang: Language) -> str:
    role = f" · {ROLES[place['role']].say(lang)}" if place["role"] else ""
    return Note(
        f"Place {place['place']}{role}<br>{count(place['stays'], 'stay')}, {place['hours']:,} hours",
        f"地点 {place['place']}{role}<br>停留 {place['stays']:,} 次，共 {place['hours']:,} 小时",
    ).say(lang)
