"""Draw the pictures of the guide to the ideas: `python docs/pictures/draw.py`. All the data is synthetic."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Circle
from PIL import Image
from scipy.cluster.hierarchy import dendrogram
from sklearn.datasets import make_blobs, make_moons

import leiju
from leiju.metrics import dbcv, pairwise_distances, silhouette_samples, silhouette_score
from leiju.plot.figures import colour

INK, GREY = "#1f2933", "#9aa3ad"
BLOBS, _ = make_blobs(400, centers=[[0, 0], [0, 7], [14, 1], [12, 8]], random_state=0)

plt.switch_backend("agg")
plt.rcParams.update({"font.size": 10, "axes.titlesize": 10, "axes.edgecolor": GREY, "text.color": INK})
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})


def panels(count, height):
    return plt.subplots(1, count, figsize=(8, height), dpi=150, layout="constrained")[1]


def scatter(axes, X, labels, title, size=7, alpha=0.55):
    axes.scatter(*X.T, s=size, c=[colour(label) for label in labels], alpha=alpha, linewidths=0)
    axes.set(title=title, xticks=[], yticks=[])
    axes.set_aspect("equal", "datalim")
    axes.spines[:].set(visible=True, color="#d9dee3")


def centres(axes, path):
    """Draw the last centres of `path`, and the way that they came."""
    for number, trail in enumerate(np.swapaxes(path, 0, 1)):
        axes.plot(*trail.T, color=INK, linewidth=1, marker="o", markersize=3, markerfacecolor="white")
        axes.plot(*trail[-1], marker="o", markersize=8, color=colour(number), markeredgecolor=INK, zorder=3)


def steps():
    model = leiju.KMeans(4, init=[[4, 1], [5, 4], [8, 5], [7, 9]], history=True).fit(BLOBS)
    path = np.array([step[0] for step in model.history_])
    shown = {"Start": 0, "After one step": 1, "Settled": len(path) - 1}
    for axes, (name, step) in zip(panels(3, 2.3), shown.items(), strict=True):
        labels = pairwise_distances(BLOBS, path[step]).argmin(axis=1)
        scatter(axes, BLOBS, labels, f"{name}: SSE {model.history_[step][1]:,.0f}")
        centres(axes, path[: step + 1])


def starts():
    poor = [[-2, 2], [2, -2], [1, 9], [9, 3]]
    models = {
        "A poor start": leiju.KMeans(4, init=poor, history=True),
        "k-means++": leiju.KMeans(4, refine=False, history=True, random_state=0),
        "The poor start, refined": leiju.KMeans(4, init=poor, refine="thorough", random_state=0),
    }
    for axes, (name, model) in zip(panels(3, 2.3), models.items(), strict=True):
        model.fit(BLOBS)
        scatter(axes, BLOBS, model.labels_, f"{name}: SSE {model.inertia_:,.0f}")
        centres(axes, [step[0] for step in model.history_] if model.history else [model.cluster_centers_])


def elbow():
    cloud = np.random.default_rng(0).normal(0, 4, (400, 2))
    plain, logarithmic = panels(2, 2.7)
    for X, name, ink in [(BLOBS, "Four groups", colour(0)), (cloud, "One cloud", colour(1))]:
        choice = leiju.choose_k(X, ks=range(2, 11), criteria=["elbow"], random_state=0)
        for axes in (plain, logarithmic):
            axes.plot(choice.ks, choice.sses, marker="o", markersize=4, color=ink, label=name)
            if knee := choice.votes["elbow"]:
                spot = knee, choice.sses[list(choice.ks).index(knee)]
                axes.plot(*spot, marker="o", markersize=13, fillstyle="none", color=INK)
    plain.set(title="Plain scales", xlabel="k", ylabel="SSE", ylim=0)
    plain.legend(frameon=False)
    logarithmic.set(title="Logarithmic scales", xlabel="k", xscale="log", yscale="log")
    logarithmic.minorticks_off()
    logarithmic.set_xticks(choice.ks, map(str, choice.ks))
    logarithmic.set_yticks([500, 1000, 2000, 4000, 8000], ["500", "1000", "2000", "4000", "8000"])


def tree():
    X, names = np.array([[0, 0], [1, 0], [0, 2], [6, 0], [7, 1], [6, 8]]), list("ABCDEF")
    model = leiju.AgglomerativeClustering(3, linkage="average").fit(X)
    table, labels = model.linkage_matrix_, model.labels_
    rows, merges = panels(2, 2.9)
    scatter(rows, X, labels, "Six rows, in three clusters", size=330, alpha=1)
    rows.update_datalim([[-1, -1], [8, 9]])
    for name, spot in zip(names, X, strict=True):
        rows.text(*spot, name, color="white", ha="center", va="center_baseline", weight="bold")
    owners = list(labels)
    for left, right in table[:, :2].astype(int):
        owners.append(owners[left] if owners[left] == owners[right] else -1)
    dendrogram(table, labels=names, ax=merges, leaf_font_size=10, link_color_func=lambda node: colour(owners[node]))
    for height in (4, 7.5):
        merges.axhline(height, color=INK, linestyle="--", linewidth=1)
        count = len(set(model.cut(height=height)))
        merges.text(1.01, height, f"{count} clusters", transform=merges.get_yaxis_transform(), va="center")
    merges.set(title="Their tree, and two cuts", ylabel="Height of the merge")


def points():
    turns = np.arange(1, 25)
    swirl = np.c_[np.cos(2.4 * turns), np.sin(2.4 * turns)] * (0.17 * turns**0.62)[:, None]
    X = np.vstack([swirl, swirl * [-1.25, 0.8] + [4.6, 0], [[2.1, 1.1], [2.3, -0.8], [-1.8, -1.1], [6.5, 1.2]]])
    model = leiju.DBSCAN(eps=0.65, min_samples=5).fit(X)
    inks, kinds = np.array([colour(label) for label in model.labels_]), model.point_kinds_
    counts = (pairwise_distances(X) <= model.eps).sum(axis=1)
    axes = panels(1, 3.3)
    scatter(axes, X, model.labels_, f"eps={model.eps}, min_samples={model.min_samples}", size=0)
    axes.scatter(*X[kinds == "core"].T, s=30, c=inks[kinds == "core"])
    axes.scatter(*X[kinds == "border"].T, s=30, c="white", edgecolors=inks[kinds == "border"])
    axes.scatter(*X[kinds == "noise"].T, s=30, c=INK, marker="x", linewidths=1)
    for kind, near in [("core", [0, -0.2]), ("border", [5.4, -1]), ("noise", [2.3, -0.8])]:
        row = np.where(kinds == kind, np.hypot(*(X - near).T), np.inf).argmin()
        axes.add_patch(Circle(X[row], model.eps, fill=False, linestyle="--", color=INK, linewidth=0.8))
        line = {"arrowstyle": "-", "color": GREY, "shrinkB": 4}
        axes.annotate(f"{kind}: {counts[row]} within eps", X[row], (X[row, 0], -1.85), ha="center", arrowprops=line)
    axes.update_datalim([[0, -1.9]])


def moons():
    X, _ = make_moons(300, noise=0.06, random_state=0)
    models = {"k-means": leiju.KMeans(2, random_state=0)}
    models["Single linkage"] = leiju.AgglomerativeClustering(2, linkage="single")
    *two, last = panels(3, 2.4)
    for axes, (name, model) in zip(two, models.items(), strict=True):
        labels = model.fit_predict(X)
        scores = f"silhouette {silhouette_score(X, labels):.2f}, DBCV {dbcv(X, labels):.2f}".replace("-", "−")
        scatter(axes, X, labels, f"{name}\n{scores}", size=9, alpha=0.9)
    misjudged = silhouette_samples(X, labels) < 0
    scatter(last, X, np.where(misjudged, 3, -1), "The moons' rows whose\nsilhouette is below 0", size=9, alpha=0.9)


if __name__ == "__main__":
    for draw in (steps, starts, elbow, tree, points, moons):
        draw()
        canvas = plt.gcf().canvas
        canvas.draw()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        picture = picture.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        picture.save(Path(__file__).with_name(f"{draw.__name__}.png"), optimize=True)
        plt.close()
