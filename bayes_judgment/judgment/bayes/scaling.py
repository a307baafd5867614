"""What the priors take from the data: units of measurement, and who answered perfectly."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.variant import Variant

FLOOR_WITHOUT_STEP = 0.01  # of the judgments' SD
# Rounding alone passes twice its expected variance in under 1% of people.
_PERFECT_VARIANCE = 2.0
_MIN_SPARE_JUDGMENTS = 3
TYPICAL_S = 0.2


def tamed(study: Study) -> Floats:
    """The judgments, with wild typing slips drawn in so that they cannot set the priors' scale."""
    learned = [exemplars.criterion for exemplars in study.exemplar_sets]
    usual = np.concatenate([*learned, np.quantile(study.trial_judgment, [0.1, 0.9])])
    reach = np.ptp(usual) or np.inf
    return study.trial_judgment.clip(usual.min() - reach, usual.max() + reach)


@dataclass(frozen=True)
class Scaling:
    """Means and SDs that standardise the data, and the rule that fits everyone's judgments best."""

    centre: float
    spread: float
    cue_centre: Floats
    cue_spread: Floats
    pooled_weights: Floats  # standardised, the intercept first
    floor: float  # the noise SD that recording adds, in the user's units

    @classmethod
    def of(cls, study: Study) -> Scaling:
        judgments, cues = tamed(study), study.pattern_cues[study.trial_pattern]
        centre, spread = float(judgments.mean()), float(judgments.std())
        cue_centre, cue_spread = cues.mean(axis=0), cues.std(axis=0)
        slopes = np.linalg.lstsq((cues - cue_centre) / cue_spread, (judgments - centre) / spread)[0]
        floor = study.step / math.sqrt(12) or FLOOR_WITHOUT_STEP * spread
        return cls(centre, spread, cue_centre, cue_spread, np.append(0.0, slopes), floor)

    def judgments(self, values: Floats) -> Floats:
        return (values - self.centre) / self.spread

    def cues(self, values: Floats) -> Floats:
        """Standardised, after a column of ones."""
        return np.insert((values - self.cue_centre) / self.cue_spread, 0, 1.0, axis=-1)


def remembered(study: Study, s: float) -> Floats:
    """Each pattern's exemplar judgment under equal attention."""
    judgments, person = np.empty(len(study.pattern_unit)), ParameterValues(s=np.array(s))
    for units, patterns in study.layouts:
        judgments[patterns] = Exemplar().predict(study.stimuli(units[0]), person)
    return judgments


def only_perfect(design: Design, is_perfect: np.ndarray) -> np.ndarray:
    """The cells that have people, all of them perfect responders."""
    cells = np.arange(len(design.cells))
    return np.isin(cells, design.unit_cell) & ~np.isin(cells, design.unit_cell[~is_perfect])


@dataclass(frozen=True)
class Perfect:
    """The units that the rule, or the nearest exemplars, fit to within the recording step.

    Inside the hierarchy they would inflate its spread until others' posteriors split in two. So
    would those who give a `constant` answer, which a flat rule fits though they use no cue.
    """

    rule: np.ndarray
    memory: np.ndarray
    constant: np.ndarray

    @classmethod
    def of(cls, study: Study, variant: Variant, scaling: Scaling) -> Perfect:
        if not variant.is_built_in:
            return cls(*np.zeros((3, len(study.units)), dtype=bool))

        def by_unit(values: np.ndarray) -> Floats:
            return np.bincount(study.pattern_unit, values)

        cues, root = scaling.cues(study.pattern_cues), np.sqrt(study.pattern_count)
        nearest = remembered(study, 0.0)
        curves = np.column_stack([study.pattern_mean, remembered(study, TYPICAL_S), nearest])
        off_line, ranks = np.empty((3, len(study.units))), np.empty(len(study.units))
        for unit, rows in enumerate(map(slice, study.unit_offsets, study.unit_offsets[1:])):
            x, y = cues[rows] * root[rows, None], curves[rows] * root[rows, None]
            weights, _, ranks[unit], _ = np.linalg.lstsq(x, y)
            off_line[:, unit] = ((y - x @ weights) ** 2).sum(axis=0)

        def fits(misfit: Floats, parameters: np.ndarray | int, nonlinear: Floats) -> np.ndarray:
            spare = by_unit(study.pattern_count) - parameters
            allowed = _PERFECT_VARIANCE * scaling.floor**2 * spare
            # On a coarse scale an even blend would pass too, and passing says nothing about α.
            is_telling = (spare >= _MIN_SPARE_JUDGMENTS) & (0.5**2 * nonlinear > allowed)
            return is_telling & (by_unit(study.pattern_ss) + misfit <= allowed)

        only_trained = by_unit(np.isnan(study.pattern_trained)) == 0
        # Which exemplar is nearest to a new probe depends on attention, where that is free.
        can_recall = {"equal": True, "free": only_trained, "tied": False}[variant.attention]
        can_recall &= ~(only_trained & variant.recall) & (variant.process.name != "rule")
        can_recall &= not variant.retrieval
        off_memory = by_unit(study.pattern_count * (study.pattern_mean - nearest) ** 2)
        memory = fits(off_memory, 0, off_line[2]) & can_recall
        rule = fits(off_line[0], ranks, off_line[1])
        trials = by_unit(study.pattern_count)
        level = by_unit(study.pattern_count * study.pattern_mean) / trials
        off_level = by_unit(
            study.pattern_count * (study.pattern_mean - level[study.pattern_unit]) ** 2
        )
        never_varies = off_level + by_unit(study.pattern_ss) < (1e-6 * scaling.floor) ** 2
        constant = fits(off_level, 1, off_line[1]) | never_varies & (trials > _MIN_SPARE_JUDGMENTS)
        has_rule = ~memory & (variant.process.name != "exemplar")
        return cls(rule & ~constant & has_rule, memory, constant & has_rule)

    @property
    def either(self) -> np.ndarray:
        return self.rule | self.memory | self.constant

    @property
    def labels(self) -> list[str]:
        codes = self.rule + 2 * self.memory + 3 * self.constant
        return [("", "rule", "exemplar", "constant")[code] for code in codes]

    @property
    def classes(self) -> dict[str, np.ndarray]:
        """The members of each class that has any and counts in mean α."""
        members = {"rule": self.rule, "exemplar": self.memory}
        return {name: own for name, own in members.items() if own.any()}
