"""What every planned study shares: its conditions, its pattern of means, and any pilot."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.data.settings import check_keys, plain
from bayes_judgment.inference.formula import formula_columns
from bayes_judgment.planning.conditions import Conditions, Factors
from bayes_judgment.planning.pilots.source import Pilot, PilotValues
from bayes_judgment.results.report.sections import Facts


@dataclass(frozen=True)
class Sample:
    """One simulated study, ready to fit, with the truth under the names that its fit will use."""

    model: Any
    people: pd.DataFrame  # participant, the factors, and a column per parameter


@dataclass(frozen=True, kw_only=True)
class PlannedDesign(ABC):
    """A kind of study that can be simulated at any effect and sample size."""

    kind: ClassVar[str]
    formula_argument: ClassVar[str]  # of the model's constructor
    between: Factors | None = None
    pattern: Mapping[Any, float] | None = None
    taken_from_pilot: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def from_pilot(cls, fit: Any, condition: Any = None, **changes: Any) -> Self:
        """A design whose people are like those of a pilot study.

        Args:
            fit: A Bayesian or classical fit of this design's model, or the path of a saved one.
            condition: The pilot's condition to start from, such as "control" or "control, test".
                By default all of its people are used.
            **changes: Any arguments of the design. They override what the pilot gives.
        """
        check_keys(changes, cls, f"{cls.__name__}.from_pilot")
        pilot = Pilot.of(fit, cls.kind, condition)
        taken, caveats = cls._pilot_values(pilot, changes)
        arguments = taken | changes
        for name in taken.keys() & changes.keys() & {"simulation", "settings"}:
            arguments[name] = taken[name] | dict(changes[name])
        names = [name for name in taken if name not in changes]
        names += [
            key
            for name in ("simulation", "settings")
            for key in taken.get(name, {})
            if key not in changes.get(name, {})
        ]
        names = [name for name in dict.fromkeys(names) if name not in ("simulation", "settings")]
        record = {"Source": pilot.in_words(), "Taken": ", ".join(names)} | caveats
        arguments["taken_from_pilot"] = record
        return cls(**arguments)

    @staticmethod
    @abstractmethod
    def _pilot_values(pilot: Pilot, changes: Mapping[str, Any]) -> PilotValues:
        """The arguments that a pilot gives."""

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions.of(self.between, vars(self)["within"])

    @cached_property
    def multiples(self) -> np.ndarray:
        """How many times the effect each cell gets."""
        return self.conditions.multiples(self.pattern)

    @property
    @abstractmethod
    def target(self) -> str:
        """The parameter that the effect changes."""

    @property
    def has_bayes_factor(self) -> bool:
        """Whether a Bayesian fit has a Bayes factor for each contrast of the `target`."""
        return True

    @property
    def tested_by_terms(self) -> str | None:
        """The parameter in a Bayesian fit's `terms` that tests the effect, if there is one."""
        return self.target

    @abstractmethod
    def means(self, effect: float) -> np.ndarray:
        """The population mean of the `target` in each cell."""

    def linked_means(self, effect: float) -> np.ndarray:
        """The cells on the scale on which Bayes factors ask whether effects add up."""
        return self.means(effect)

    @abstractmethod
    def sample(self, effect: float, people: int, rng: np.random.Generator) -> Sample:
        """Simulate `people` in each between-person condition."""

    def check_fit(self, method: str, options: Mapping[str, Any]) -> None:  # noqa: B027
        """Refuse a way of fitting that cannot estimate the `target`."""

    def table_options(self, method: str) -> dict[str, Any]:
        """How to ask a fit for the tables that its answer rests on."""
        return {}

    def estimates(self, fit: Any) -> pd.DataFrame:
        """A fit's row for each of a `Sample`'s people."""
        return fit.participants(**self.table_options(fit.method))

    def describe(self) -> Facts:
        """What is simulated, with the defaults filled in."""
        conditions = self.conditions
        factors = {
            name: f"{', '.join(levels)} ({'within' if name in conditions.within else 'between'})"
            for name, levels in conditions.factors.items()
        }
        pattern = dict(zip(conditions.design.cell_labels, self.multiples, strict=True))
        return {
            "Factors": factors,
            "Times the effect": shown(pattern),
            "Pilot": dict(self.taken_from_pilot),
            **self._simulated(),
            "Model": shown(vars(self)["settings"]),
        }

    @abstractmethod
    def _simulated(self) -> Facts:
        """The people and their task."""

    def _model_settings(self) -> dict[str, Any]:
        """The user's, with the formula and the order of levels that the truth is stated in."""
        settings, conditions = dict(vars(self)["settings"]), self.conditions
        formula = settings.setdefault(self.formula_argument, conditions.formula)
        if formula_columns(formula) != list(conditions.factors) or "+" in formula:
            raise DataError(
                f"A plan fits {conditions.formula!r}. Leave `{self.formula_argument}` out of "
                "`settings`, and state the factors in `between` and `within`."
            )
        return settings | {"levels": dict(settings.get("levels") or {}) | conditions.factors}


def shown(settings: Mapping[str, Any]) -> dict[str, str]:
    """The settings that have a value, as text."""
    given = {name: value for name, value in plain(settings).items() if value not in (None, {})}
    return {name: f"{v:g}" if isinstance(v, float) else str(v) for name, v in given.items()}
