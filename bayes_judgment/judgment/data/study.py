"""A checked judgment study, as plain arrays."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.cues import CueCoding
from bayes_judgment.judgment.data.exemplars import ExemplarSet
from bayes_judgment.judgment.distances import Metric, distance_units
from bayes_judgment.judgment.processes.base import Stimuli

Ints = NDArray[np.int64]


def describe_unit(units: pd.DataFrame, within: list[str], unit: int) -> str:
    """A unit's name for messages, such as "participant '7' in block = 2"."""
    cell = ", ".join(f"{column} = {units[column].iloc[unit]}" for column in within)
    return f"participant {units['participant'].iloc[unit]!r}" + (f" in {cell}" if cell else "")


def recording_step(judgments: Floats) -> float:
    """The largest step of which all differences are multiples, or 0 if there is none.

    A stray decimal or two among hundreds of judgments does not change it.
    """
    values, counts = np.unique(judgments, return_counts=True)
    usual = Counter(float(f"{gap:.9g}") for gap in np.diff(values))
    for gap in sorted((gap for gap, _ in usual.most_common(5)), reverse=True):
        position = (values - values[counts.argmax()]) / gap
        is_on_step = np.abs(position - np.round(position)) < 1e-4
        if counts[is_on_step].sum() >= 0.99 * len(judgments) and gap > 1e-6 * np.ptp(values):
            return gap
    above = np.unique(judgments) - judgments.min()
    gaps = np.diff(above)
    gaps = gaps[gaps > 1e-9 * above[-1]]
    for parts in range(1, 101 if len(gaps) else 0):
        rungs = np.round(above[-1] * parts / gaps.min())
        position = above / above[-1] * rungs
        if rungs < 1e6 and np.abs(position - np.round(position)).max() < 1e-4:
            return float(f"{above[-1] / rungs:.12g}")
    return 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Trials, patterns and units. Nothing depends on the order of the user's rows.

    A *unit* is a person in one within-person cell; units are sorted by person. A *pattern* is one
    distinct probe of one unit; patterns are sorted by unit. Trials are those with a judgment,
    sorted by pattern and judgment. Cues and judgments are in the user's units.
    """

    coding: CueCoding
    ids: list[str]
    units: pd.DataFrame  # `participant`, then every formula's columns
    unit_person: Ints  # places in `ids`
    unit_set: Ints  # places in `exemplar_sets`
    within: list[str]  # formula columns that vary inside a person
    designs: dict[str, Design]  # for "alpha", "s", "weights" and "sigma"; one row per unit
    exemplar_sets: list[ExemplarSet]
    exemplars_by: list[str]  # the columns on which exemplars were matched to units
    probes: Floats  # the study's distinct probes, (probe, cue)
    pattern_unit: Ints
    pattern_probe: Ints  # places in `probes`
    trial_pattern: Ints
    trial_judgment: Floats
    trial_criterion: Floats  # NaN where the data give none
    metric: Metric = Metric()
    known_step: float | None = None  # for a part of a study: the whole one's `step`

    @property
    def cues(self) -> list[str]:
        """The cues' names."""
        return self.coding.names

    @cached_property
    def shares_cells(self) -> bool:
        """Whether people have within-person cells in common, unlike with a rating per session."""
        cells = len(self.units[self.within].drop_duplicates()) if self.within else np.inf
        return bool(cells <= 4 * np.bincount(self.unit_person).max())

    @cached_property
    def trial_unit(self) -> Ints:
        """Each trial's unit."""
        return self.pattern_unit[self.trial_pattern]

    @cached_property
    def unit_offsets(self) -> Ints:
        """Unit u has the patterns from `unit_offsets[u]` up to `unit_offsets[u + 1]`."""
        return np.searchsorted(self.pattern_unit, np.arange(len(self.units) + 1))

    @cached_property
    def pattern_offsets(self) -> Ints:
        """Pattern p has the trials from `pattern_offsets[p]` up to `pattern_offsets[p + 1]`."""
        return np.concatenate([[0], np.cumsum(self.pattern_count)])

    @cached_property
    def pattern_cues(self) -> Floats:
        """Shaped (pattern, cue)."""
        return self.probes[self.pattern_probe]

    @cached_property
    def pattern_count(self) -> Ints:
        """How often each pattern was judged."""
        return np.bincount(self.trial_pattern)

    @cached_property
    def pattern_mean(self) -> Floats:
        """Each pattern's mean judgment."""
        return np.bincount(self.trial_pattern, self.trial_judgment) / self.pattern_count

    @cached_property
    def pattern_ss(self) -> Floats:
        """The sum of squares of each pattern's judgments around their mean."""
        deviations = self.trial_judgment - self.pattern_mean[self.trial_pattern]
        return np.bincount(self.trial_pattern, deviations**2).astype(float)

    @cached_property
    def pattern_trained(self) -> Floats:
        """The criterion value of a pattern that is one of its unit's exemplars, otherwise NaN."""
        values = np.empty(len(self.pattern_unit))
        for units, patterns in self.layouts:
            values[patterns] = self.stimuli(units[0]).trained_value
        return values

    @cached_property
    def layouts(self) -> list[tuple[Ints, Ints]]:
        """Groups of units with the same probes and exemplars, and their (unit, probe) patterns."""
        groups: dict[tuple[int, bytes], list[int]] = {}
        for unit, probes in enumerate(np.split(self.pattern_probe, self.unit_offsets[1:-1])):
            groups.setdefault((self.unit_set[unit], probes.tobytes()), []).append(unit)
        sizes = np.diff(self.unit_offsets)
        return [
            (np.array(units), self.unit_offsets[units][:, None] + np.arange(sizes[units[0]]))
            for units in groups.values()
        ]

    @cached_property
    def distinct_stimuli(self) -> Floats:
        """The probes and the exemplars, shaped (stimulus, cue)."""
        return np.unique(np.vstack([self.probes, *(e.cues for e in self.exemplar_sets)]), axis=0)

    @cached_property
    def cue_unit(self) -> Floats:
        """Per cue, the difference that counts as one step of distance."""
        return distance_units(self.distinct_stimuli, self.metric)

    @cached_property
    def step(self) -> float:
        """The step in which judgments were recorded, or 0 if they show none."""
        return recording_step(self.trial_judgment) if self.known_step is None else self.known_step

    @cached_property
    def differing_stimuli(self) -> list[str]:
        """Which of "exemplars" and "probes" differ between the cells of α's formula."""
        cell = self.designs["alpha"].unit_cell
        seen = {
            "exemplars": pd.Series(self.unit_set).groupby(cell),
            "probes": pd.Series(self.pattern_probe).groupby(cell[self.pattern_unit]),
        }
        return [
            name
            for name, cells in seen.items()
            if len({frozenset(members) for _, members in cells}) > 1
        ]

    def stimuli(self, unit: int, probes: Floats | None = None) -> Stimuli:
        """A unit's exemplars, with the probes that it judged or with others."""
        if probes is None:
            probes = self.pattern_cues[self.unit_offsets[unit] : self.unit_offsets[unit + 1]]
        learned = self.exemplar_sets[self.unit_set[unit]]
        return Stimuli.of(
            probes, learned.cues, learned.criterion, self.cue_unit, self.metric.is_euclidean
        )

    def unit_name(self, unit: int) -> str:
        """A unit's name for messages."""
        return describe_unit(self.units, self.within, unit)
