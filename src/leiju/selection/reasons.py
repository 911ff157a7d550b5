"""Why `AutoCluster` chose as it did: codes and figures, to be worded in any language."""

from typing import Any, NamedTuple

SENTENCES = {
    # About the choice.
    "sampled": "The choice rests on a sample of {sample:,} of the {rows:,} rows.",
    "categories": "{columns} columns are categories, which count only as far as other columns go along with them.",
    "noise_columns": "{columns} of the columns have no valley and go with no other, so they were left out.",
    "hidden": "The clusters show only along {directions} of the directions, so the others were left out.",
    "given": "The number of clusters, {k}, was given; only the method was chosen.",
    "valleys": "{supported} of the {borders} borders between the {k} clusters hold. Rows are {depth:.0%} scarcer there "
    "than in the clusters ({sigmas:.1f} sigmas).",
    "merged": "The {pieces} pieces that {method} proposed were merged into {k}, wherever no valley parted them.",
    "overlap": "The {k} clusters overlap, but a mixture of Gaussians fits them better than one cloud does, "
    "even a skewed one (by {gain:.0f} in the BIC).",
    "one_cloud": "No border is emptier than chance allows: one cloud explains the rows as well.",
    "sliced": "The {k} clusters are slices made by k-means, not natural groups.",
    "too_coarse": "Valleys part only {groups} groups, the largest with {share:.0%} of the rows: too few to be of use.",
    "blurred": "The {groups} groups that valleys part run into each other, and compact slices are of more use.",
    "limited": "The weakest borders were given up, to leave {k} clusters.",
    "few_distinct": "There are only {k} different rows, so each is a cluster.",
    # About one candidate.
    "chosen": "It was chosen.",
    "same": "It found the same clusters.",
    "no_valley": "No valley parts its clusters.",
    "unsupported": "Only {supported} of its {borders} borders hold.",
    "coarser": "Its {k} clusters leave together some groups that a valley parts.",
    "weaker": "Its borders are less sure, or cut through more neighbours.",
    "outside_range": "Its {k} clusters are too few, many, uneven or blurred for the range that was asked for.",
}
"""The English for each code. The names in braces are the keys of the figures."""


class Reason(NamedTuple):
    """A code of `SENTENCES`, and the figures that go with it. `str` gives the English sentence."""

    code: str
    figures: dict[str, Any]

    def __str__(self) -> str:
        return SENTENCES[self.code].format(**self.figures)


def because(code: str, **figures: Any) -> Reason:
    """A reason, from keywords."""
    return Reason(code, figures)
