"""Planned DBM studies, with an effect on how many people use a strategy."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.simulation import Stage
from bayes_judgment.categorization.stimulus_pool import StimulusPool
from bayes_judgment.data import DataError, check_names, listing
from bayes_judgment.data.settings import check_numbers
from bayes_judgment.planning.designs.base import Sample
from bayes_judgment.planning.designs.categorization import CategorizationDesign, stage_in_words
from bayes_judgment.planning.pilots.learners import strategy_users_of
from bayes_judgment.planning.pilots.source import Pilot, PilotValues
from bayes_judgment.results.report.sections import Facts

_SUM_TOLERANCE = 0.011  # so that thirds can be written as 0.33
_SMALLEST_SHARE = 1e-9  # keeps the logarithm finite


@dataclass(frozen=True)
class DBMDesign(CategorizationDesign):
    """A categorization study in which the effect is added to the share of one strategy's users.

    Args:
        frequencies: Each strategy's share of people without the effect, or such shares for each
            condition. By default 0.4 use the GLC, 0.4 use 1DX, and 0.2 guess. With more than two
            categories, `mdc` and `partial_x` take the first two places.
        strategy: The one whose share changes; by default `glc` or `mdc`. The others make room
            in proportion to their shares.
        stages: How strategies are used, as `Stage` objects or their arguments. A person gets any
            one of those for their strategy, and by default its noise-free bound.
        trials: In each person's block, or in each level of `within`.
        categories, lapse, missed: As in `simulate_categorization`.
        between, within, pattern: As in `RulExJDesign`.
        stability: With `within`, the share of people who keep their strategy from phase to phase,
            as far as the frequencies allow. The others choose afresh.
        settings: Further arguments of `DBM`, such as `strategies`.
    """

    kind = "dbm"
    formula_argument = "by"
    trials: int = 100
    _: KW_ONLY
    frequencies: Mapping[Any, Any] | None = None
    strategy: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.taken_from_pilot:
            names = [stage.name for stage in self.stages]
            check_names(names, self._baseline, "strategy in `stages` but not in `frequencies`:")
        elif unseen := set(self._baseline) - {stage.name for stage in self.stages}:
            raise DataError(f"Nobody in the pilot ends with {listing(sorted(unseen))}.")
        if any(stage.first_trial != 1 for stage in self.stages):
            raise DataError("In DBM a strategy lasts the whole block, so leave `first_trial` out.")
        self.means(0.0)

    @staticmethod
    def _pilot_values(pilot: Pilot, changes: Mapping[str, Any]) -> PilotValues:
        return strategy_users_of(pilot, changes)

    @property
    def target(self) -> str:
        return self.strategy or ("glc" if len(self._labels) == 2 else "mdc")

    @property
    def has_bayes_factor(self) -> bool:
        return False

    @property
    def tested_by_terms(self) -> str:
        return "frequency"

    @cached_property
    def _baseline(self) -> pd.DataFrame:
        """(cell, strategy), with the target first."""
        rule, last = ("1dx", "glc") if len(self._labels) == 2 else ("partial_x", "mdc")
        given = self.frequencies or {last: 0.4, rule: 0.4, "guess": 0.2}
        if not isinstance(given, Mapping):
            raise DataError("`frequencies` maps strategies to shares, as in {'glc': 0.4, ...}.")
        cells = [given] * len(self.conditions.cells)
        if all(isinstance(each, Mapping) for each in given.values()):
            cells = self.conditions.by_cell("frequencies", given)
        for shares in cells:
            for share in shares.values():
                check_numbers(frequencies=share)
            if min(shares.values(), default=0) < 0 or (
                abs(sum(shares.values()) - 1) > _SUM_TOLERANCE
            ):
                raise DataError(f"`frequencies` must be shares that sum to 1; got {shares}.")
        table = pd.DataFrame(list(map(dict, cells)), dtype=float)
        names = [self.target, *sorted(table.columns.drop(self.target, errors="ignore"))]
        return table.div(table.sum(axis=1), axis=0).reindex(columns=names).fillna(0.0)

    def _shares(self, effect: float) -> np.ndarray:
        baseline = self._baseline.to_numpy()
        before, others = baseline[:, 0], baseline[:, 1:].sum(axis=1)
        after = (before + effect * self.multiples).round(12)
        if (outside := (after < 0) | (after > 1)).any():
            raise DataError(
                f"A share of {before[outside.argmax()]:g} for {self.target} with an effect of "
                f"{effect:g} leaves 0 to 1."
            )
        if ((others == 0) & (after < 1)).any():
            raise DataError(f"`frequencies` needs a strategy for those who leave {self.target}.")
        room = (1 - after) / np.where(others, others, 1)
        return np.column_stack([after, baseline[:, 1:] * room[:, None]])

    def means(self, effect: float) -> np.ndarray:
        return self._shares(effect)[:, 0]

    def linked_means(self, effect: float) -> np.ndarray:
        shares = self._shares(effect)
        logs = np.log(shares[:, shares.any(axis=0)].clip(_SMALLEST_SHARE))
        return logs - logs.mean(axis=1, keepdims=True)

    def _phase(self, cell: int, effect: float, rng: np.random.Generator) -> list[Stage]:
        edges = self._shares(effect)[cell].cumsum()[:-1]
        name = self._baseline.columns[edges.searchsorted(rng.random(), "right")]
        ways = self._ways(name)
        return [replace(ways[int(rng.integers(len(ways)))], first_trial=1)]

    def _ways(self, name: str) -> Sequence[Stage]:
        return [stage for stage in self.stages if stage.name == name] or [Stage(name)]

    def _truth(self, stages: list[Stage]) -> dict[str, float]:
        return {self.target: float(stages[0].name == self.target)}

    def sample(self, effect: float, people: int, rng: np.random.Generator) -> Sample:
        if "block" in self.settings:
            raise DataError("A plan has one block in each phase. For several, use `within`.")
        sample = super().sample(effect, people, rng)
        check_names([self.target], [x.name for x in sample.model.strategies_for("mle")], "strategy")
        own = [stage.name for stage in self.stages]
        if unknown := set(self._baseline) - {*own, *sample.model.known_strategies}:
            raise DataError(f"`frequencies` names {listing(unknown)}, which is no strategy.")
        return sample

    def estimates(self, fit: Any) -> pd.DataFrame:
        table = fit.participants()
        uses = table[f"p_{self.target}"] if fit.method == "bayes" else table["model"] == self.target
        return table.assign(**{self.target: uses})

    def _simulated(self) -> Facts:
        cells = zip(self.conditions.design.cell_labels, self._baseline.iloc, strict=True)
        shares = {cell: ", ".join(f"{k} {v:.3g}" for k, v in own.items()) for cell, own in cells}
        users = {name: _users_in_words(self._ways(name)) for name in self._baseline}
        used = [way for name in self._baseline for way in self._ways(name)]
        return {"Shares without the effect": shares, "Users": users} | self._task_in_words(used)


def _users_in_words(ways: Sequence[Stage]) -> str:
    if not any(isinstance(way.categories, StimulusPool) for way in ways):
        return "; or ".join(map(stage_in_words, ways))
    lapses = [np.mean(way.lapse) for way in ways if way.lapse is not None]
    rate = f", whose median lapse rate is {np.median(lapses):.2g}" if lapses else ""
    return f"like any of {len(ways)} in the pilot{rate}"
