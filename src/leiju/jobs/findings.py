"""Gather what the segments are like into the plain data of `summary.json`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from leiju.columns import Column
from leiju.describe.chart import chart, chart_rows
from leiju.describe.names import name_segments
from leiju.describe.profiles import Profile, profile, traits, variance_between
from leiju.describe.rows import place_rows
from leiju.describe.rules import find_rule
from leiju.features.preparation import Points, Preparation
from leiju.jobs.fitting import Fit
from leiju.notes import Language, shorten
from leiju.selection.verdict import centres_of, margins

_TRAITS, _OTHER_TRAITS, _TYPICAL_COLUMNS, _RULE_COLUMNS, _UNUSUAL = 5, 2, 3, 10, 10


class Findings:
    """The descriptions of one fit. `lines` are the source's row numbers, and `others` the columns not clustered on."""

    def __init__(
        self,
        fit: Fit,
        preparation: Preparation,
        used: Sequence[Column],
        others: Sequence[Column],
        lines: NDArray[np.intp],
        lang: Language,
    ) -> None:
        self._aside = [column.take(~fit.inside) for column in used], lines[~fit.inside]
        if not fit.inside.all():
            used, others = ([column.take(fit.inside) for column in group] for group in (used, others))
            lines = lines[fit.inside]
        self.fit, self.preparation, self.used, self.lines, self.lang = fit, preparation, used, lines, lang
        self.weights = {step.name: step.weight for step in preparation.steps}
        self.centres = centres_of(fit.features, fit.labels)
        self.profiles = profile([*used, *others], fit.labels)
        self.names = name_segments(self.profiles, np.bincount(fit.labels) / len(lines), self.weights, lang)
        self.confidence = margins(preparation.project(fit.features), fit.labels, preparation.project(self.centres))
        # Outliers are sought before extreme values are pulled in.
        self.unfenced = preparation.encode([column.values for column in used], fenced=False)
        complete = ~np.logical_or.reduce([np.isnan(column.values) for column in used])
        self.typical, self.strangeness = place_rows(self.unfenced, self.centres, fit.labels, complete)
        self.outlier = self.strangeness > 1

    def clusters(self) -> list[dict[str, Any]]:
        return [self._cluster(segment) for segment in range(len(self.names))]

    def _cluster(self, segment: int) -> dict[str, Any]:
        inside = self.fit.labels == segment
        own = sorted(
            traits(self.profiles, segment),
            key=lambda trait: -round(abs(trait.effects[segment]) * self.weights.get(trait.column.name, 1), 6),
        )
        used = [trait for trait in own if trait.column.name in self.weights]
        others = [
            trait for trait in own if trait.column.name not in self.weights and abs(trait.effects[segment]) >= 0.3
        ]
        # A middling segment has no marked trait, and is picked out by the columns that part the others.
        leaders = {row["column"] for row in self.drivers()[: _RULE_COLUMNS // 2]}
        telling = leaders | {trait.column.name for trait in used[:_RULE_COLUMNS]}
        rule = find_rule([column for column in self.used if column.name in telling], inside, self.lang)
        numbers = [p for p in self.profiles if p.column.kind == "number"]
        return {
            "cluster": segment,
            "name": self.names[segment],
            "size": int(inside.sum()),
            "share": float(inside.mean()),
            "stability": self.fit.stability[segment],
            "confidence": float(self.confidence[inside].mean()),
            "means": {p.column.name: p.means[segment] for p in numbers},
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
                for row in self.typical[segment]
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
                "means": p.means,
                "shown": [p.show(mean) for mean in p.means],
                "effects": p.effects,
            }
            for p in self.profiles
            if len(p.column.levels) != 2 or p.level == p.column.levels[1]
        ]

    def drivers(self) -> list[dict[str, Any]]:
        parts = variance_between(self.centres, np.bincount(self.fit.labels))
        shares = {c.name: parts[block].sum() for c, block in zip(self.used, self.preparation.blocks, strict=True)}
        return [{"column": name, "share": shares[name]} for name in sorted(shares, key=lambda n: -round(shares[n], 6))]

    def unusual(self) -> list[dict[str, Any]]:
        """Return the farthest outliers, beginning with those that were set aside, each beside its nearest segment."""
        columns, lines = self._aside
        features = self.preparation.encode([column.values for column in columns], fenced=False)
        distances = cdist(features, self.centres)
        found = [
            self._unusual(columns, features, row, distances[row].argmin()) | {"row": lines[row]}
            for row in np.argsort(-distances.min(axis=1), kind="stable")[:_UNUSUAL]
        ]
        rows = np.flatnonzero(self.outlier)
        return found + [
            self._unusual(self.used, self.unfenced, row, self.fit.labels[row]) | {"row": self.lines[row]}
            for row in rows[np.argsort(-self.strangeness[rows], kind="stable")[: _UNUSUAL - len(found)]]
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
        labels = self.fit.labels
        rows = chart_rows(labels, np.random.default_rng(seed))
        axes = chart(self.used, self.preparation, self.fit.features, self.centres, labels, rows, self.lang)
        return {"rows": self.lines[rows], "clusters": labels[rows], "axes": axes}
