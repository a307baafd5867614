"""Studies that compare a control with a treatment condition, and their simulation."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import LETTERS
from bayes_judgment.categorization.simulation import Stage, Varying, simulate_categorization
from bayes_judgment.categorization.structures import Categories, CategoryStructure
from bayes_judgment.data import DataError, Source, as_list, check_names, read_table
from bayes_judgment.data.settings import (
    check_flags,
    check_keys,
    check_numbers,
    name_of,
    named_parameters,
    plain,
)
from bayes_judgment.judgment.simulation import simulate_judgments
from bayes_judgment.judgment.tasks import Task, paper_task
from bayes_judgment.loading import model_class
from bayes_judgment.results.report.sections import Facts
from bayes_judgment.results.report.text import lines_of

CONTROL, TREATMENT = "control", "treatment"


@dataclass(frozen=True)
class Sample:
    """One simulated study, ready to fit, with the truth under the names that its fit will use."""

    model: Any
    people: pd.DataFrame  # participant, condition, and a column per parameter
    means: dict[str, float]  # the population mean of the design's `target` in each condition


class PlannedDesign(ABC):
    """A kind of study that can be simulated at any effect and sample size."""

    kind: ClassVar[str]
    #: Whether a Bayesian fit has a Bayes factor for the `target` itself.
    has_bayes_factor: ClassVar[bool] = True

    @property
    @abstractmethod
    def target(self) -> str:
        """The parameter that the effect changes."""

    @abstractmethod
    def sample(self, effect: float, people: int, rng: np.random.Generator) -> Sample:
        """Simulate `people` in each condition."""

    @abstractmethod
    def describe(self) -> Facts:
        """What is simulated, with the defaults filled in."""

    def table_options(self, method: str) -> dict[str, Any]:
        """How to ask a fit for the tables that its answer rests on."""
        return {}


@dataclass(frozen=True)
class RulExJDesign(PlannedDesign):
    """A judgment study in which the treatment adds the effect to the mean α.

    Args:
        alpha: The control condition's mean α.
        within: Whether everyone takes part in both conditions.
        probes, exemplars, cues, criterion: Your own stimuli, as tables or files, and their
            columns. By default, the test phase of Bröder, Gräf & Kieslich (2017).
        simulation: Further arguments of `simulate_judgments`, such as `sigma` or `repeats`.
        settings: Further arguments of `RulExJ`, such as `priors`.
    """

    kind = "rulexj"
    alpha: float = 0.5
    within: bool = False
    probes: Source | None = None
    exemplars: Source | None = None
    cues: Sequence[str] = ()
    criterion: str = "criterion"
    simulation: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_names(self.simulation, _simulation_defaults(), "`simulation` setting")
        check_numbers(alpha=self.alpha)
        check_flags(within=self.within)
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

    @property
    def target(self) -> str:
        return "alpha"

    def sample(self, effect: float, people: int, rng: np.random.Generator) -> Sample:
        means = {CONTROL: self.alpha, TREATMENT: self.alpha + effect}
        if not all(0 <= mean <= 1 for mean in means.values()):
            raise DataError(f"α = {self.alpha:g} with an effect of {effect:g} leaves 0 to 1.")
        if effect and (process := self.simulation.get("process")) in ("rule", "exemplar"):
            raise DataError(f"The process {process!r} fixes α, so the only possible effect is 0.")
        factor: dict[str, Any] = {
            "within" if self.within else "between": {"condition": list(means)}
        }
        study = simulate_judgments(
            self._task(), people=people, alpha=means, random_seed=rng, **factor, **self.simulation
        )
        # A simulation can override α, as process="rule" does.
        means = dict(zip(study.population["condition"], study.population["alpha"], strict=True))
        return Sample(study.model(**self.settings), study.truth, means)

    def describe(self) -> Facts:
        task = self._task()
        used = _simulation_defaults() | dict(self.simulation)
        used["sigma"] = task.typical_noise() if used["sigma"] is None else used["sigma"]
        used["step"] = task.typical_step() if used["step"] == "auto" else used["step"]
        if used["weights"] is None:
            used["weights"] = task.typical_rule().round(3)
        if not self.within:
            del used["alpha_within_spread"]
        source = "your own" if self.cues else "Bröder, Gräf & Kieslich (2017)"
        return {
            "Conditions": "within people" if self.within else "between people",
            "Control's mean alpha": self.alpha,
            "Stimuli": f"{len(task.probes)} probes and {len(task.arrays()[2])} exemplars with "
            f"{len(task.cues)} cues: {source}",
            "Simulation": _shown(used),
            "Model": _shown(self.settings),
        }

    def _task(self) -> Task:
        if not self.cues:
            return paper_task()
        return Task(self.probes, self.exemplars, as_list(self.cues), self.criterion)


@dataclass(frozen=True)
class IDBMDesign(PlannedDesign):
    """A categorization study in which the treatment delays the last switch by the effect.

    Args:
        stages: The control condition's strategies, as `Stage` objects or their arguments. By
            default: guessing, 1DX from a trial between 60 and 140, and the GLC from one between
            200 and 350. With more than two categories, `partial_x` and `mdc` take their places.
        trials, categories, lapse, missed: As in `simulate_categorization`.
        settings: Further arguments of `IDBM`, such as `strategies`.
    """

    kind = "idbm"
    has_bayes_factor = False  # the fit's are about rates of switching, and not about an outcome
    stages: Sequence[Any] = ()
    trials: int = 600
    categories: Categories = "ii"
    lapse: Varying | Mapping[str, Varying] = 0.2
    missed: float = 0.0
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_numbers(trials=self.trials)
        for stage in self.stages:
            if not isinstance(stage, Stage):
                check_keys(stage, Stage, "a stage")
        stages = [each if isinstance(each, Stage) else Stage(**each) for each in self.stages]
        if not stages:
            rule, last = ("1dx", "glc") if len(self._labels) == 2 else ("partial_x", "mdc")
            stages = [Stage("biased_guess"), Stage(rule, (60, 140)), Stage(last, (200, 350))]
        object.__setattr__(self, "stages", stages)
        if len(stages) < 2 or _strategy(stages[-1]) == _strategy(stages[-2]):
            raise DataError("The last of the `stages` must be a switch to another strategy.")

    @property
    def _labels(self) -> list[str]:
        return list(LETTERS[: len(CategoryStructure.of(self.categories))])

    @property
    def target(self) -> str:
        return f"kept_from_{_strategy(self.stages[-1])}"

    def sample(self, effect: float, people: int, rng: np.random.Generator) -> Sample:
        *earlier, last = self.stages
        starts = {
            CONTROL: np.resize(last.first_trial, 2),
            TREATMENT: np.resize(last.first_trial, 2) + effect,
        }
        earliest, latest = np.min(list(starts.values())), np.max(list(starts.values()))
        if earliest <= np.max(earlier[-1].first_trial) or latest > self.trials:
            raise DataError(
                f"With an effect of {effect:g}, the last stage starts between trials {earliest:g} "
                f"and {latest:g}. It must start after the stage before it, and by {self.trials}."
            )
        data, truth = simulate_categorization(
            {
                name: [*earlier, replace(last, first_trial=span.tolist())]
                for name, span in starts.items()
            },
            participants=people,
            trials=self.trials,
            categories=self.categories,
            lapse=self.lapse,
            missed=self.missed,
            random_seed=rng,
        )
        columns = {name: name for name in ("participant", "trial", "response", "category")}
        settings = {"dimensions": ["x", "y"], "labels": self._labels, "switching": "condition"}
        model = model_class(self.kind)(data, **columns | settings | dict(self.settings))
        ends = truth.drop_duplicates("participant", keep="last")
        known = {self.target: ends["first_trial"], "switches": len(earlier)}
        means = {name: float(span.mean()) for name, span in starts.items()}
        return Sample(model, ends[["participant", "condition"]].assign(**known), means)

    def table_options(self, method: str) -> dict[str, Any]:
        return {"confirmed": True} if method == "mle" else {}

    def describe(self) -> Facts:
        stages = [vars(stage) | {"strategy": _strategy(stage)} for stage in self.stages]
        names = ("trials", "categories", "lapse", "missed")
        return {
            "Conditions": "between people",
            "Control's stages": [", ".join(lines_of(_shown(stage))) for stage in stages],
            "Simulation": _shown({name: getattr(self, name) for name in names}),
            "Model": _shown(self.settings),
        }


def _simulation_defaults() -> dict[str, Any]:
    taken = {"task", "people", "between", "within", "alpha", "random_seed"}
    parameters = named_parameters(simulate_judgments)
    return {name: each.default for name, each in parameters.items() if name not in taken}


def _shown(settings: Mapping[str, Any]) -> dict[str, str]:
    """The settings that have a value, as text."""
    given = {name: value for name, value in plain(settings).items() if value not in (None, {})}
    return {name: f"{v:g}" if isinstance(v, float) else str(v) for name, v in given.items()}


def _strategy(stage: Stage) -> str:
    return stage.strategy if isinstance(stage.strategy, str) else name_of(stage.strategy)


DESIGNS: dict[str, type[PlannedDesign]] = {each.kind: each for each in (RulExJDesign, IDBMDesign)}
