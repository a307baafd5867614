"""What planned DBM and iDBM studies share: groups of people, and phases that follow each other."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import LETTERS
from bayes_judgment.categorization.simulation import (
    Stage,
    Varying,
    simulate_categorization,
    structure_of,
)
from bayes_judgment.categorization.structures import Categories
from bayes_judgment.data import DataError
from bayes_judgment.data.settings import check_keys, check_numbers
from bayes_judgment.loading import model_class
from bayes_judgment.planning.conditions import Factors
from bayes_judgment.planning.designs.base import PlannedDesign, Sample, shown
from bayes_judgment.results.report.sections import Facts
from bayes_judgment.results.report.text import lines_of


@dataclass(frozen=True)
class CategorizationDesign(PlannedDesign):
    """Everyone does `trials` in each phase, which is a cell of the within-person factors."""

    stages: Sequence[Any] = ()
    trials: int = 600
    categories: Categories = "ii"
    lapse: Varying | Mapping[Any, Varying] = 0.2
    missed: float = 0.0
    settings: Mapping[str, Any] = field(default_factory=dict)
    within: Factors | bool = field(default=False, kw_only=True)
    stability: float = field(default=0.5, kw_only=True)

    def __post_init__(self) -> None:
        check_numbers(trials=self.trials, stability=self.stability)
        if self.trials != int(self.trials):
            raise DataError(f"`trials` takes a whole number, not {self.trials!r}.")
        if not 0 <= self.stability <= 1:
            raise DataError(f"`stability` is a share from 0 to 1, not {self.stability!r}.")
        object.__setattr__(self, "trials", int(self.trials))
        object.__setattr__(self, "stages", as_stages(self.stages))

    @abstractmethod
    def _phase(self, cell: int, effect: float, rng: np.random.Generator) -> list[Stage]:
        """One person's stages in a cell, each with a fixed first trial within the phase."""

    @abstractmethod
    def _truth(self, stages: list[Stage]) -> dict[str, float]:
        """The outcomes of someone with that `_phase`."""

    @property
    def _some_stages(self) -> Sequence[Stage]:
        return self.stages

    @property
    def _labels(self) -> list[str]:
        own = [stage.categories for stage in self._some_stages if stage.categories]
        return list(LETTERS[: len(structure_of([*own, self.categories][0]))])

    def sample(self, effect: float, people: int, rng: np.random.Generator) -> Sample:
        self.means(effect)  # refuses an effect that cannot be
        conditions, outcomes = self.conditions, list[dict[str, float]]()
        phases, lapses = len(conditions.phases), conditions.by_cell("lapse", self.lapse)

        def session(first_cell: int, _: int, rng: np.random.Generator) -> list[Stage]:
            joined = []
            for phase, own in enumerate(self._phase_generators(rng)):
                stages = self._phase(first_cell + phase, effect, own)
                outcomes.append(self._truth(stages))
                lapse = lapses[first_cell + phase]
                for stage in stages:
                    if stage.lapse is None and lapse != lapses[first_cell]:
                        stage = replace(stage, lapse=lapse)
                    first = first_trial(stage) + phase * self.trials
                    joined.append(replace(stage, first_trial=first))
            return joined

        firsts = {str(group): group * phases for group in range(len(conditions.groups))}
        data, _ = simulate_categorization(
            {group: partial(session, cell) for group, cell in firsts.items()},
            participants=people,
            trials=self.trials * phases,
            categories=self.categories,
            lapse={group: lapses[cell] for group, cell in firsts.items()},
            missed=self.missed,
            random_seed=rng,
        )
        cell = data.pop("condition").map(firsts) + (data["trial"] - 1) // self.trials
        levels = np.array(conditions.cells)[cell].T
        data = data.assign(**dict(zip(conditions.factors, levels, strict=True)))
        columns = {name: name for name in ("participant", "trial", "response", "category")}
        settings = {"dimensions": ["x", "y"], "labels": self._labels} | self._model_settings()
        units = data[["participant", *conditions.factors]].drop_duplicates(ignore_index=True)
        model = model_class(self.kind)(data, **columns | settings)
        return Sample(model, units.join(pd.DataFrame(outcomes)))

    def _phase_generators(self, rng: np.random.Generator) -> list[np.random.Generator]:
        """A stable person gets the same random numbers in every phase."""
        if (phases := len(self.conditions.phases)) == 1:
            return [rng]
        seeds = rng.integers(2**63, size=1 if rng.random() < self.stability else phases)
        return [np.random.default_rng(seed) for seed in np.resize(seeds, phases)]

    def _task_in_words(self, stages: Sequence[Stage]) -> Facts:
        names = ["trials", "missed", *["stability"] * bool(self.conditions.within)]
        # A setting that every stage overrides is not used.
        for name in ("categories", "lapse"):
            if any(getattr(stage, name) is None for stage in stages):
                names.append(name)
        return {"Simulation": shown({name: getattr(self, name) for name in names})}


def as_stages(given: Any) -> list[Stage]:
    """From `Stage` objects or their arguments."""
    if not isinstance(given, list | tuple) or not all(
        isinstance(each, Stage | Mapping) for each in given
    ):
        raise DataError(f"Stages go in a list, as in [{{'strategy': 'glc'}}]; got {given!r}.")
    for stage in given:
        if not isinstance(stage, Stage):
            check_keys(stage, Stage, "a stage")
    return [each if isinstance(each, Stage) else Stage(**each) for each in given]


def first_trial(stage: Stage) -> int:
    """Of a stage whose first trial has been drawn."""
    return round(float(np.mean(stage.first_trial)))


def stage_in_words(stage: Stage) -> str:
    given = vars(stage) | {"strategy": stage.name}
    if not stage.towards:
        del given["half_time"]
    return ", ".join(lines_of(shown(given)))
