"""Group the visits into places."""

import numpy as np

from leiju.centroid.kmeans import KMeans
from leiju.classify.neighbours import KNeighborsClassifier
from leiju.density.dbscan import DBSCAN
from leiju.features.tracks.earth import group_means
from leiju.features.tracks.visits import Visits
from leiju.hierarchy.estimator import AgglomerativeClustering
from leiju.kernels.tracks import Floats, Indices

NEAR = 3
"""Within so many radii of a place, a vehicle has not left it."""

_MOST_LINKED = 4000


def find_places(visits: Visits, radius: float, least_ends: int, seed: int) -> tuple[Indices, Floats]:
    """Return each visit's place, or -1, and the places' centres, from the one with the most time spent.

    Every stay has a place. A loose end joins a place nearby, or makes one with enough other loose ends.
    """
    labels, stays = np.full(len(visits.first), -1), visits.is_stay
    seconds, centres = np.where(stays, visits.end - visits.start, 0), np.empty((0, 3))
    if stays.any():
        labels[stays] = _group(visits.centres[stays], 2 * radius, seed)
        centres = group_means(visits.centres[stays], labels[stays], seconds[stays])
        if not stays.all():
            search = KNeighborsClassifier(1).fit(centres, np.zeros(len(centres), int))
            ways, nearest = search.kneighbors(visits.centres[~stays])
            labels[~stays] = np.where(ways[:, 0] <= NEAR * radius, nearest[:, 0], -1)
    if len(loose := np.flatnonzero(labels < 0)):
        groups = _group(visits.centres[loose], 2 * radius, seed)
        enough = np.bincount(groups) >= least_ends
        labels[loose] = np.where(enough, len(centres) + np.cumsum(enough) - 1, -1)[groups]
        centres = np.vstack([centres, group_means(visits.centres[loose], groups, np.ones(len(loose)))[enough]])
    counts, totals = (np.bincount(labels + 1, weights, len(centres) + 1)[1:] for weights in (None, seconds))
    order = np.lexsort((-counts, -totals))
    return np.append(np.argsort(order), -1)[labels], centres[order]


def _group(points: Floats, height: float, seed: int) -> Indices:
    """Average linkage, cut at `height`. Unlike density alone, it does not chain the stops along a street.

    No merge below the height joins two of DBSCAN's groups at that radius, so each is linked by itself.
    """
    points = points - points[0]
    owners = np.unique(np.round(points / (height / 20)), axis=0, return_inverse=True)[1]
    spots = group_means(points, owners, np.ones(len(points)))  # A depot's countless stays become a few spots.
    labels = DBSCAN(height, min_samples=1).fit(spots).labels_.astype(np.intp)
    count, pending = labels.max() + 1, np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
    while pending:
        members = pending.pop()
        if len(members) > _MOST_LINKED:
            halves = KMeans(2, random_state=seed).fit(spots[members]).labels_
            pending += [members[halves == 0], members[halves == 1]]
        elif len(members) > 1 and np.linalg.norm(np.ptp(spots[members], axis=0)) > height:
            parts = AgglomerativeClustering(None, linkage="average", distance_threshold=height).fit(spots[members])
            labels[members], count = count + parts.labels_, count + parts.n_clusters_
        else:
            labels[members], count = count, count + 1
    return np.unique(labels, return_inverse=True)[1][owners]
