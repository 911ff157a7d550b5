"""The report's figures as Plotly figures, for notebooks, and one that plays k-means step by step.

Each takes the result of `leiju.cluster`, or the contents of a `summary.json`, unless it says otherwise.

Examples
--------
>>> import leiju
>>> result = leiju.cluster({"x": [1, 2, 4, 31, 33, 34], "y": [5, 3, 4, 20, 24, 21]})
>>> len(leiju.plot.scatter(result).data)  # Two segments, and their centres.
3
"""

from typing import TYPE_CHECKING, Any

from leiju.plot import figures
from leiju.plot.choice import compare, criteria, silhouette
from leiju.plot.density import condensed_tree, eps_sweep, k_distances
from leiju.plot.notebook import as_figure
from leiju.plot.states import states_in_time

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

__all__ = [
    "compare",
    "condensed_tree",
    "criteria",
    "curves",
    "dendrogram",
    "drivers",
    "elbow",
    "eps_sweep",
    "k_distances",
    "profile",
    "scatter",
    "silhouette",
    "states_in_time",
    "steps",
]


def scatter(result: Any) -> "Figure":
    """Draw the map of the rows, with the centres; by principal components above two columns."""
    return as_figure(figures.scatter(_summary(result)))


def profile(result: Any) -> "Figure":
    """Draw a heat map of how each segment differs from the whole table, labelled in the original units."""
    return as_figure(figures.profile(_summary(result)))


def drivers(result: Any) -> "Figure":
    """Draw each column's share of the differences between the segments."""
    return as_figure(figures.drivers(_summary(result)))


def curves(result: Any) -> "Figure":
    """Draw the silhouette against k. Also takes the result of `leiju.choose_k`."""
    return as_figure(figures.curve(_summary(result), "silhouettes"))


def elbow(result: Any) -> "Figure":
    """Draw the sum of squared errors against k. Also takes the result of `leiju.choose_k`."""
    return as_figure(figures.curve(_summary(result), "sses"))


def steps(model: Any, X: Any) -> "Figure":
    """Play k-means step by step, as the centres move and the rows change colour.

    Parameters
    ----------
    model : KMeans
        Fitted with `history=True`.
    X : array or data frame of shape (n, d)
        The rows that it was fitted on. At most 2,000 are drawn, by principal components above two columns.

    Examples
    --------
    >>> import leiju
    >>> X = [[0, 0], [0, 1], [9, 0], [9, 1]]
    >>> model = leiju.KMeans(2, init=[[0, 0], [1, 1]], history=True).fit(X)
    >>> len(leiju.plot.steps(model, X).frames) == len(model.history_)
    True
    """
    from leiju.plot.animation import animate

    return as_figure(animate(model, X))


def dendrogram(
    tree: Any, labels: Any = None, *, n_clusters: int | None = None, height: float | None = None, leaves: int = 60
) -> "Figure":
    """Draw a tree of clusters, with a line at the cut and a colour for each cluster.

    Parameters
    ----------
    tree : fitted estimator, merge table, or the result of `leiju.cluster` with a hierarchical method
    labels : sequence, optional
        A name for each row.
    n_clusters, height : optional
        Where to cut. By default an estimator's own cut, and none for a merge table.
    leaves : int, default=60
        The most branches to draw. Below the last merges, each is folded into the number of its rows.

    Examples
    --------
    >>> import leiju
    >>> figure = leiju.plot.dendrogram(leiju.linkage([[0], [1], [5]]), ["a", "b", "c"], n_clusters=2)
    >>> figure.layout.xaxis.ticktext, figure.layout.shapes[0].y0
    (('c', 'a', 'b'), 2.5)
    """
    from leiju.hierarchy.outline import outline_of
    from leiju.plot import trees

    summary = _summary(tree)
    if not isinstance(summary, dict):
        return as_figure(trees.dendrogram(outline_of(tree, leaves, labels, n_clusters, height), "en"))
    if not summary.get("tree") or labels is not None or (n_clusters, height, leaves) != (None, None, 60):
        raise ValueError("A result has a dendrogram only if its method is hierarchical, and only as in its report.")
    return as_figure(trees.dendrogram(summary["tree"], summary["lang"]))


def _summary(result: Any) -> figures.Summary:
    if hasattr(result, "silhouettes"):
        choice = {name: getattr(result, name).tolist() for name in ("ks", "silhouettes", "sses")}
        return {"lang": "en", "k": result.k, "choice": choice}
    return getattr(result, "summary", result)
