"""Render a summary as one page that works offline."""

import re
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from leiju.notes import Note
from leiju.plot import figures, trees
from leiju.report.wording import steadiness


def render(summary: figures.Summary) -> str:
    lang = summary["lang"]
    pages = Environment(loader=PackageLoader("leiju.report"), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {"percent": _percent, "thousands": "{:,}".format, "breakable": _breakable, "options": _options}
    charts = {
        "map": figures.scatter(summary),
        "profile": figures.profile(summary),
        "drivers": figures.drivers(summary),
        "silhouettes": figures.curve(summary, "silhouettes"),
        "sses": figures.curve(summary, "sses"),
    }
    if summary["tree"]:
        charts["tree"] = trees.dendrogram(summary["tree"], lang)
    charts["map"]["layout"]["showlegend"] = False  # The page has its own, which wraps on a phone.
    return pages.get_template("cluster.html").render(
        summary,
        t=lambda en, zh: Note(en, zh).say(lang),
        steadiness=lambda value: steadiness(value).say(lang),
        colour=figures.colour,
        charts=charts,
        plotly=Markup(files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")),
    )


def _breakable(name: str) -> Markup:
    """Let a name such as NumWeb_visits wrap between its words."""
    return Markup("<wbr>").join(re.split("(?<=_)|(?<=[a-z])(?=[A-Z])", name))


def _options(text: str) -> Markup:
    """Set the names of options apart, and keep each on one line."""
    parts = re.split("(--[a-z-]+)", text)
    return Markup().join(Markup("<code>{}</code>").format(part) if i % 2 else part for i, part in enumerate(parts))


def _percent(share: float) -> str:
    """Round, but never to a false "none" or "all"."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
