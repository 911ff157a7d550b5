"""The report of the clustering job."""

from leiju.plot import figures, trees
from leiju.report.page import render
from leiju.report.wording import steadiness


def cluster_page(summary: figures.Summary) -> str:
    lang = summary["lang"]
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
    return render("cluster.html", summary, charts, steadiness=lambda value: steadiness(value).say(lang))
