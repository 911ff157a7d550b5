"""Render a summary as one page that works offline."""

import re
from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from leiju.notes import Note
from leiju.plot.figures import Spec, Summary, colour


def render(template: str, summary: Summary, charts: Mapping[str, Spec], **more: Any) -> str:
    """Fill a template that extends base.html. `charts` are Plotly specifications by the id of their place."""
    pages = Environment(loader=PackageLoader("leiju.report"), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {"percent": _percent, "thousands": "{:,}".format, "breakable": _breakable, "options": _options}
    pages.globals |= {"t": lambda en, zh: Note(en, zh).say(summary["lang"]), "colour": colour, "charts": charts}
    script = files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8") if charts else ""
    return pages.get_template(template).render(summary, plotly=Markup(script), leiju=version("leiju"), **more)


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
