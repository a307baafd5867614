"""Planned iDBM studies, with an effect on when a strategy is taken up or how fast it sharpens."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.simulation import Stage
from bayes_judgment.data import DataError, check_names
from bayes_judgment.planning.designs.base import Sample
from bayes_judgment.planning.designs.categorization import (
    CategorizationDesign,
    as_stages,
    first_trial,
    stage_in_words,
)
from bayes_judgment.planning.designs.learning_effects import (
    DelayOfLastStage,
    DelayOfLearners,
    FasterSharpening,
    LearningEffect,
)
from bayes_judgment.planning.pilots.learners import learners_of
from bayes_judgment.planning.pilots.source import Pilot, PilotValues
from bayes_judgment.results.report.sections import Facts


@dataclass(frozen=True)
class IDBMDesign(CategorizationDesign):
    """A categorization study in which the effect delays a switch, or speeds up sharpening.

    Args:
        stages: Everyone's strategies without the effect, as `Stage` objects or their arguments. By
            default: guessing, 1DX from a trial between 60 and 140, and the GLC from one between
            200 and 350. With more than two categories, `partial_x` and `mdc` take their places.
        trials: In each session, or in each level of `within`, where the stages begin anew.
        categories, lapse, missed: As in `simulate_categorization`.
        settings: Further arguments of `IDBM`, such as `strategies`.
        between, within, pattern: As in `RulExJDesign`.
        stability: With `within`, the share of people who are as quick or slow in every phase.
        outcome: With "kept_from", the effect delays the last stage by so many trials. With
            "sharpening", it is added to that stage's halvings of noise per 100 trials, and the
            default is one GLC whose σ falls from 70 towards 3, with a half-time of 30 to 60.
        learners: In place of `stages`, several lists of stages with fixed first trials. Each
            person follows any one of them, and need not end in `strategy`.
        strategy: With `learners`, the one that is delayed; by default `glc` or `mdc`.
    """

    kind = "idbm"
    formula_argument = "switching"
    _: KW_ONLY
    outcome: str = "kept_from"
    learners: Sequence[Sequence[Any]] = ()
    strategy: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_names([self.outcome], ["kept_from", "sharpening"], "`outcome`")
        object.__setattr__(self, "learners", tuple(map(as_stages, self.learners)))
        if self.learners and (self.stages or self._is_about_sharpening):
            raise DataError(
                "`learners`, which a pilot gives, are for a delay and take the place of `stages`. "
                "For an effect on sharpening, state `stages` instead."
            )
        if self.strategy and not self.learners:
            raise DataError("`strategy` goes with `learners`. Of `stages`, the last is affected.")
        if not self.stages and not self.learners:
            rule, last = ("1dx" if len(self._labels) == 2 else "partial_x"), self._procedural
            stages = [Stage("biased_guess"), Stage(rule, (60, 140)), Stage(last, (200, 350))]
            if self._is_about_sharpening:
                stages = [Stage(last, 1, {"sigma": 70}, towards={"sigma": 3}, half_time=(30, 60))]
            object.__setattr__(self, "stages", stages)
        self._effect.check()
        self.conditions.multiples(self.pattern)

    @staticmethod
    def _pilot_values(pilot: Pilot, changes: Mapping[str, Any]) -> PilotValues:
        return learners_of(pilot, changes)

    @property
    def _is_about_sharpening(self) -> bool:
        return self.outcome == "sharpening"

    @property
    def _some_stages(self) -> Sequence[Stage]:
        return self.stages or [stage for stages in self.learners for stage in stages]

    @property
    def _procedural(self) -> str:
        return "glc" if len(self._labels) == 2 else "mdc"

    @property
    def _effect(self) -> LearningEffect:
        if self.learners:
            return DelayOfLearners(self.learners, self.strategy or self._procedural, self.trials)
        kind = FasterSharpening if self._is_about_sharpening else DelayOfLastStage
        return kind(self.stages, self.trials)

    @property
    def target(self) -> str:
        return self._effect.target

    @property
    def has_bayes_factor(self) -> bool:
        # The others are about rates of switching, and not about an outcome.
        return self._is_about_sharpening

    @property
    def tested_by_terms(self) -> str | None:
        return self.target if self._is_about_sharpening else None

    def means(self, effect: float) -> np.ndarray:
        return np.array([self._effect.mean(effect * multiple) for multiple in self.multiples])

    def linked_means(self, effect: float) -> np.ndarray:
        return np.log(self.means(effect))  # the model's effects multiply the speed

    def _phase(self, cell: int, effect: float, rng: np.random.Generator) -> list[Stage]:
        stages = self._effect.person(effect * self.multiples[cell], rng)
        return [stage for stage in stages if first_trial(stage) <= self.trials]

    def _truth(self, stages: list[Stage]) -> dict[str, float]:
        known = {self.target: self._effect.of_person(stages)}
        # Whether a phase begins with a switch depends on the phase before it.
        return known if self.conditions.within else known | {"switches": len(stages) - 1}

    def sample(self, effect: float, people: int, rng: np.random.Generator) -> Sample:
        sample = super().sample(effect, people, rng)
        if not self._is_about_sharpening:
            compared = [each.name for each in sample.model.strategies_for("bayes")]
            name = self.target.removeprefix("kept_from_")
            check_names([name], compared, "strategy among those in `settings`:")
        return sample

    def _model_settings(self) -> dict[str, Any]:
        changes = {"changes": list(self.conditions.within)} if self.conditions.within else {}
        return changes | super()._model_settings()

    def check_fit(self, method: str, options: Mapping[str, Any]) -> None:
        if self._is_about_sharpening and (method != "bayes" or not options.get("drift", True)):
            raise DataError('Only method="bayes", with drift, estimates sharpening.')

    def table_options(self, method: str) -> dict[str, Any]:
        return {"confirmed": True} if method == "mle" else {}

    def estimates(self, fit: Any) -> pd.DataFrame:
        table = fit.phases if self.conditions.within else fit.participants
        return table(**self.table_options(fit.method))

    def _simulated(self) -> Facts:
        facts: Facts = {"Stages without the effect": list(map(stage_in_words, self.stages))}
        if self.learners:
            facts = {"Learners without the effect": list(map(_learner_in_words, self.learners))}
        return facts | self._task_in_words(self._some_stages)


def _learner_in_words(stages: Sequence[Stage]) -> str:
    lapses = ["" if not stage.lapse else f" (lapse {stage.lapse})" for stage in stages]
    pairs = zip(stages, lapses, strict=True)
    return ", ".join(f"{stage.name} from {stage.first_trial}{lapse}" for stage, lapse in pairs)
