"""The report of the clustering job."""

from leiju.plot import density, figures, states, trees
from leiju.report.automatic import method_name, word
from leiju.report.page import render
from leiju.report.wording import steadiness


def cluster_page(summary: figures.Summary) -> str:
    lang, charts = summary["lang"], {"map": figures.scatter(summary)}
    charts["map"]["layout"]["showlegend"] = False  # The page has its own, which wraps on a phone.
    if summary["k"] > 1 and (not summary["places"] or len(summary["profile"]) > 2):
        charts["profile"] = figures.profile(summary)
    if summary["k"] > 1 and len(summary["drivers"]) > 1 and not summary["places"]:
        charts["drivers"] = figures.drivers(summary)
    curves = {
        name: figures.curve(summary, name)
        for name in ("silhouettes", "sses", "bics")
        if any(summary["choice"].get(name, ()))
    }
    if sweep := summary.get("sweep"):
        curves |= {"sweep": density.sweep_figure(sweep, lang), "distances": density.k_distance_figure(sweep, lang)}
    if summary["tree"]:
        charts["tree"] = trees.dendrogram(summary["tree"], lang)
    if "condensed" in summary:
        charts["condensed"] = density.condensed_figure(summary["condensed"], lang)
    if "states" in summary:
        charts["timeline"] = states.timeline(summary)
    return render(
        "cluster.html",
        summary,
        charts | curves,
        curves=list(curves),
        shown=summary["clusters"][: figures.MOST_SHOWN],
        steadiness=lambda value: steadiness(value).say(lang),
        method_name=lambda method: method_name(method, lang),
        word=lambda reason: word(reason).say(lang),
    )
