"""The methods that a job can use. Each is one entry in `METHODS`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import leiju
from leiju.notes import Note


class Method(NamedTuple):
    """`build(k, options)` returns an unfitted estimator, and `about` tells the report's reader what it does."""

    build: Callable[[int, Any], Any]
    about: Note


METHODS = {
    "kmeans": Method(
        lambda k, options: leiju.KMeans(k, random_state=options.seed),
        Note(
            "K-means was used: it puts each row with the nearest of k centres, which suits compact groups.",
            "本次使用 k-means：把每一行归入最近的中心，适合各组比较紧凑的数据。",
        ),
    ),
}
