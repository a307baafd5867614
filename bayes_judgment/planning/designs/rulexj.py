"""Planned judgment studies, with an effect on α."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bayes_judgment.data import DataError, Source, as_list, check_names, read_table
from bayes_judgment.data.settings import check_numbers, named_parameters
from bayes_judgment.judgment.simulation import simulate_judgments
from bayes_judgment.judgment.tasks import Task, paper_task
from bayes_judgment.planning.conditions import Factors
from bayes_judgment.planning.designs.base import PlannedDesign, Sample, shown
from bayes_judgment.planning.pilots.judges import judges_of
from bayes_judgment.planning.pilots.source import Pilot, PilotValues
from bayes_judgment.results.report.sections import Facts

_BY_CONDITION = ("s", "weights", "sigma", "recall")
_NEAREST_TO_END = 1e-9  # keeps the probit finite


@dataclass(frozen=True)
class RulExJDesign(PlannedDesign):
    """A judgment study in which the effect is added to the mean α.

    Args:
        alpha: The mean α without the effect: one number, or one for each condition.
        within: Within-person factors and their levels. True gives everyone both a control and a
            treatment condition.
        probes, exemplars, cues, criterion: Your own stimuli, as tables or files, and their
            columns. By default, the test phase of Bröder, Gräf & Kieslich (2017).
        simulation: Further arguments of `simulate_judgments`, such as `sigma` or `repeats`.
        settings: Further arguments of `RulExJ`, such as `priors`.
        between: Between-person factors, as in ``{"load": ["none", "low", "high"]}``. With no
            factor at all, there is a control and a treatment group.
        pattern: How many times the effect each condition gets, as in ``{"low": 0.5, "high": 1}``.
            Others get none. Of two conditions, the second gets it by default.
    """

    kind = "rulexj"
    formula_argument = "alpha"
    alpha: float | Mapping[Any, float] = 0.5
    within: Factors | bool = False
    probes: Source | None = None
    exemplars: Source | None = None
    cues: Sequence[str] = ()
    criterion: str = "criterion"
    simulation: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_names(self.simulation, _simulation_defaults(), "`simulation` setting")
        self.means(0.0)
        stimuli = [self.probes is not None, self.exemplars is not None, bool(self.cues)]
        if any(stimuli) and not all(stimuli):
            raise DataError("Your own stimuli need all of `probes`, `exemplars` and `cues`.")
        # Read now, so that workers need no files and a changed file counts as another design.
        for name, more in {"probes": [], "exemplars": [self.criterion]}.items():
            if self.cues:
                columns = [*as_list(self.cues), *more]
                table = read_table(getattr(self, name), columns)
                numbers = pd.DataFrame({column: table.numbers(column) for column in columns})
                object.__setattr__(self, name, numbers)

    @staticmethod
    def _pilot_values(pilot: Pilot, changes: Mapping[str, Any]) -> PilotValues:
        return judges_of(pilot, is_within=bool(changes.get("within")))

    @property
    def target(self) -> str:
        return "alpha"

    def means(self, effect: float) -> np.ndarray:
        baseline = self.conditions.by_cell("alpha", self.alpha)
        for each in baseline:
            check_numbers(alpha=each)
        means = (baseline + effect * self.multiples).astype(float)
        if (outside := (means < 0) | (means > 1)).any():
            alpha = baseline[outside.argmax()]
            raise DataError(f"α = {alpha:g} with an effect of {effect:g} leaves 0 to 1.")
        if (process := self.simulation.get("process")) in ("rule", "exemplar"):
            if effect:
                raise DataError(
                    f"The process {process!r} fixes α, so the only possible effect is 0."
                )
            return np.full(len(means), float(process == "rule"))
        return means

    def linked_means(self, effect: float) -> np.ndarray:
        return ndtri(self.means(effect).clip(_NEAREST_TO_END, 1 - _NEAREST_TO_END))

    def sample(self, effect: float, people: int, rng: np.random.Generator) -> Sample:
        conditions, simulation = self.conditions, dict(self.simulation)
        for name in _BY_CONDITION:
            if isinstance(value := simulation.get(name), Mapping):
                values = conditions.by_cell(name, value)
                simulation[name] = dict(zip(conditions.cells, values, strict=True))
        study = simulate_judgments(
            self._task(),
            people=people,
            between=conditions.between,
            within=conditions.within,
            alpha=dict(zip(conditions.cells, self.means(effect), strict=True)),
            random_seed=rng,
            **simulation,
        )
        return Sample(study.model(**self._model_settings()), study.truth)

    def _simulated(self) -> Facts:
        task = self._task()
        used = _simulation_defaults() | dict(self.simulation)
        used["sigma"] = task.typical_noise() if used["sigma"] is None else used["sigma"]
        used["step"] = task.typical_step() if used["step"] == "auto" else used["step"]
        if used["weights"] is None:
            used["weights"] = task.typical_rule().round(3)
        if not self.conditions.within:
            del used["alpha_within_spread"]
        source = "your own" if self.cues else "Bröder, Gräf & Kieslich (2017)"
        return {
            "Mean alpha without the effect": self.alpha,
            "Stimuli": f"{len(task.probes)} probes and {len(task.arrays()[2])} exemplars with "
            f"{len(task.cues)} cues: {source}",
            "Simulation": shown(used),
        }

    def _task(self) -> Task:
        if not self.cues:
            return paper_task()
        return Task(self.probes, self.exemplars, as_list(self.cues), self.criterion)


def _simulation_defaults() -> dict[str, Any]:
    taken = {"task", "people", "between", "within", "alpha", "random_seed"}
    parameters = named_parameters(simulate_judgments)
    return {name: each.default for name, each in parameters.items() if name not in taken}
