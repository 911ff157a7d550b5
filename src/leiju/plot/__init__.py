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

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

__all__ = ["curves", "drivers", "elbow", "profile", "scatter", "steps"]


def scatter(result: Any) -> "Figure":
    """Draw the map of the rows, with the centres; by principal components above two columns."""
    return _figure(figures.scatter(_summary(result)))


def profile(result: Any) -> "Figure":
    """Draw a heat map of how each segment differs from the whole table, labelled in the original units."""
    return _figure(figures.profile(_summary(result)))


def drivers(result: Any) -> "Figure":
    """Draw each column's share of the differences between the segments."""
    return _figure(figures.drivers(_summary(result)))


def curves(result: Any) -> "Figure":
    """Draw the silhouette against k. Also takes the result of `leiju.choose_k`."""
    return _figure(figures.curve(_summary(result), "silhouettes"))


def elbow(result: Any) -> "Figure":
    """Draw the sum of squared errors against k. Also takes the result of `leiju.choose_k`."""
    return _figure(figures.curve(_summary(result), "sses"))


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

    return _figure(animate(model, X))


def _summary(result: Any) -> figures.Summary:
    if hasattr(result, "silhouettes"):
        choice = {name: getattr(result, name).tolist() for name in ("ks", "silhouettes", "sses")}
        return {"lang": "en", "k": result.k, "choice": choice}
    return getattr(result, "summary", result)


def _figure(spec: figures.Spec) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(spec).update_layout(template="none")
