"""Gather what the segments are like into the plain data of `summary.json`."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.describe.chart import chart, chart_rows
from leiju.describe.names import name_places, name_segments
from leiju.describe.profiles import Profile, profile, traits, variance_between
from leiju.describe.rows import Landmarks, centres_of, members_of, outlier_limits, typical_rows
from leiju.describe.rules import find_rule
from leiju.features.globe import in_degrees
from leiju.features.preparation import Points, Preparation
from leiju.jobs.assigning.model import confidence_of
from leiju.jobs.assigning.rules import nearest
from leiju.jobs.fitting import Fit
from leiju.notes import Language, shorten
from leiju.plot.figures import MOST_SHOWN

_TRAITS, _OTHER_TRAITS, _TYPICAL_COLUMNS, _RULE_COLUMNS, _UNUSUAL = 5, 2, 3, 10, 10


class Findings:
    """The descriptions of one fit. `lines` are the source's row numbers, and `others` the columns not clustered on.

    Noise counts in none of them but the map and the unusual rows, and the arrays kept here leave it out.
    """

    def __init__(
        self,
        fit: Fit,
        preparation: Preparation,
        features: Points,
        used: Sequence[Column],
        others: Sequence[Column],
        lines: NDArray[np.intp],
        lang: Language,
    ) -> None:
        self._all, everyone = (used, features, lines), features
        inside = slice(None) if fit.found.labels.min() >= 0 else fit.found.labels >= 0
        used, others = ([column.take(inside) for column in group] for group in (used, others))
        labels, features = fit.found.labels[inside], features[inside]
        self.fit, self.preparation, self.used, self.lines, self.lang = fit, preparation, used, lines[inside], lang
        self.labels, self.members = labels, members_of(labels)
        self.weights = {step.name: step.weight for step in preparation.steps}
        self.centres = centres_of(features, labels)
        self.drivers = self._drivers()
        self.profiles = profile([*used, *others], labels)
        if preparation.on_globe:  # A mean of longitudes across the date line would lie on the far side of the Earth.
            places = in_degrees(self.centres)
            self.profiles[:2] = [replace(p, means=at, medians=at) for p, at in zip(self.profiles, places, strict=False)]
            self.names = name_places(*places, lang)
        else:
            self.names = name_segments(self.profiles, np.bincount(labels) / len(labels), self.weights, lang)
        self.landmarks = Landmarks.of(features, labels, fit.search.compact)
        self.confidence = confidence_of(
            fit.search.rule, fit.found, preparation.project(everyone), self.landmarks, preparation
        )
        # Outliers are sought before extreme values are pulled in.
        self.unfenced = preparation.encode([column.values for column in used], fenced=False)
        self.complete = ~np.logical_or.reduce([np.isnan(column.values) for column in used])
        self.distances = self.landmarks.distances(self.unfenced, labels)
        self.limits = outlier_limits(self.distances, labels)
        self.outlier = self.distances > self.limits[labels]

    def clusters(self) -> list[dict[str, Any]]:
        """Describe every segment; the largest in full."""
        numbers = [p for p in self.profiles if p.column.kind == "number"]
        return [
            {
                "cluster": segment,
                "name": self.names[segment],
                "size": len(members),
                "share": len(members) / len(self.fit.found.labels),
                "stability": self.fit.stability[segment],
                "confidence": self.confidence[members].mean(),
                "means": {p.column.name: p.means[segment] for p in numbers},
            }
            | (self._card(segment) if segment < MOST_SHOWN else {})
            for segment, members in enumerate(self.members)
        ]

    def _card(self, segment: int) -> dict[str, Any]:
        own = sorted(
            traits(self.profiles, segment),
            key=lambda trait: -round(abs(trait.effects[segment]) * self.weights.get(trait.column.name, 1), 6),
        )
        used = [trait for trait in own if trait.column.name in self.weights]
        others = [
            trait for trait in own if trait.column.name not in self.weights and abs(trait.effects[segment]) >= 0.3
        ]
        # A middling segment has no marked trait, and is picked out by the columns that part the others.
        leaders = {row["column"] for row in self.drivers[: _RULE_COLUMNS // 2]}
        telling = leaders | {trait.column.name for trait in used[:_RULE_COLUMNS]}
        columns = [column for column in self._all[0] if column.name in telling]
        rule = find_rule(columns, self.fit.found.labels == segment, self.lang)
        return {
            "traits": [
                self._about(trait)
                | {
                    "shown": trait.show(trait.means[segment]),
                    "overall": trait.show(trait.overall),
                    "direction": trait.direction(segment),
                }
                for trait in used[:_TRAITS] + others[:_OTHER_TRAITS]
            ],
            "rule": rule and asdict(rule),
            "typical": [
                {
                    "row": self.lines[row],
                    "cells": {
                        t.column.name: shorten(t.column.show(t.column.values[row])) for t in used[:_TYPICAL_COLUMNS]
                    },
                }
                for row in typical_rows(self.distances, self.complete, self.members[segment])
            ],
        }

    def _about(self, trait: Profile) -> dict[str, Any]:
        level = trait.level and shorten(trait.level, 80)
        return {"column": trait.column.name, "level": level, "used": trait.column.name in self.weights}

    def profile(self) -> list[dict[str, Any]]:
        """Return every profile; of a two-way category only one side, since the other is its mirror image."""
        return [
            self._about(p)
            | {
                "overall": p.overall,
                "means": p.means[:MOST_SHOWN],
                "shown": [p.show(mean) for mean in p.means[:MOST_SHOWN]],
                "effects": p.effects[:MOST_SHOWN],
            }
            for p in self.profiles
            if len(p.column.levels) != 2 or p.level == p.column.levels[1]
        ]

    def _drivers(self) -> list[dict[str, Any]]:
        parts = variance_between(self.centres, np.bincount(self.labels))
        shares = {c.name: parts[block].sum() for c, block in zip(self.used, self.preparation.blocks, strict=True)}
        return [{"column": name, "share": shares[name]} for name in sorted(shares, key=lambda n: -round(shares[n], 6))]

    def unusual(self) -> list[dict[str, Any]]:
        """Return the farthest outliers, beginning with those that were set aside, each beside its nearest segment."""
        used, _, lines = self._all
        found = []
        if len(noise := np.flatnonzero(self.fit.found.labels < 0)):
            columns = [column.take(noise) for column in used]
            features = self.preparation.encode([column.values for column in columns], fenced=False)
            distances, landmarks = (part[:, 0] for part in nearest(self.landmarks.points, features, "euclidean"))
            found = [
                self._unusual(columns, features, row, self.landmarks.segments[landmarks[row]])
                | {"row": lines[noise[row]]}
                for row in np.argsort(-distances, kind="stable")[:_UNUSUAL]
            ]
        rows = np.flatnonzero(self.outlier)
        strangeness = self.distances[rows] / self.limits[self.labels[rows]]
        return found + [
            self._unusual(self.used, self.unfenced, row, self.labels[row]) | {"row": self.lines[row]}
            for row in rows[np.argsort(-strangeness, kind="stable")[: _UNUSUAL - len(found)]]
        ]

    def _unusual(self, columns: Sequence[Column], features: Points, row: int, segment: int) -> dict[str, Any]:
        offsets = np.add.reduceat(
            (features[row] - self.centres[segment]) ** 2, [b.start for b in self.preparation.blocks]
        )
        column = columns[int(np.argmax(offsets * [not np.isnan(column.values[row]) for column in columns]))]
        usual = max((p for p in self.profiles if p.column.name == column.name), key=lambda p: p.means[segment])
        return {
            "cluster": segment,
            "column": column.name,
            "value": shorten(column.show(column.values[row]), 20),
            "usual": shorten(str(usual.level) if usual.medians is None else column.show(usual.medians[segment]), 20),
        }

    def map(self, seed: int) -> dict[str, Any]:
        (used, features, lines), labels = self._all, self.fit.found.labels
        rows = chart_rows(labels, np.random.default_rng(seed))
        anchors = []
        if not self.fit.search.compact:  # The mean of a curved segment may lie in another.
            drawn = [rows[labels[rows] == segment] for segment in range(len(self.centres))]
            anchors = [
                own[np.square(features[own] - centre).sum(axis=1).argmin()]
                for own, centre in zip(drawn, self.centres, strict=True)
            ]
        axes = chart(used, self.preparation, features, self.centres, labels, rows, self.lang)
        for axis in axes if anchors else ():
            axis["centres"] = [axis["values"][place] for place in rows.searchsorted(anchors)]
        kinds = self.fit.search.columns.get("point_kind")
        border = rows[:0] if kinds is None else np.flatnonzero(kinds[rows] == "border")
        return {"rows": lines[rows], "clusters": labels[rows], "border": border, "axes": axes}
