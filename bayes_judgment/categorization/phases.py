"""Columns of the formula that change within people, such as a phase, a block or a day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import Trials
from bayes_judgment.inference.formula import Design


@dataclass(frozen=True, eq=False)
class Phases:
    """A phase is a combination of the within-person columns, and a unit is a person in a phase."""

    levels: pd.DataFrame  # a row for each phase
    of_trials: list[np.ndarray]  # for each person, each trial's phase
    between: list[np.ndarray]  # likewise, the unanswered trials that lie outside every phase
    person: np.ndarray  # of each unit
    phase: np.ndarray
    units: pd.DataFrame  # `participant` and all the formula's columns
    design: Design  # of the whole formula, with a row for each unit

    @classmethod
    def of(
        cls,
        trials: Trials,
        within: Mapping[str, Any],
        people: pd.DataFrame,
        formula: str,
        covariates: Sequence[str],
    ) -> "Phases":
        """`within` has a value for each row of `trials`. Missed trials follow the one before."""
        table = pd.DataFrame(
            {
                name: own if name in covariates else _in_order(own, trials.position)
                for name, own in within.items()
            }
        )
        of_row = table.groupby(list(table), observed=True).ngroup().to_numpy()
        levels = table.iloc[np.unique(of_row, return_index=True)[1]].reset_index(drop=True)
        of_trials, between = [], []
        for rows, length in zip(trials.slices(), trials.lengths, strict=True):
            own, places = np.append(of_row[rows], -1), trials.position[rows]
            latest = np.searchsorted(places, np.arange(length), "right") - 1
            of_trials.append(own[latest.clip(0)])
            between.append(own[latest] != own[np.searchsorted(places, np.arange(length))])
        person, phase = np.unique([trials.person, of_row], axis=1)
        units = _joined(people.iloc[person], levels.iloc[phase])
        design = Design(formula, units, covariates)
        return cls(levels, of_trials, between, person, phase, units, design)

    @cached_property
    def names(self) -> list[str]:
        """Such as ``test``, or ``test, 2`` for two columns."""
        cells = self.levels.astype(object).map(lambda x: x if isinstance(x, str) else f"{x:g}")
        return [", ".join(row) for row in cells.to_numpy()]

    def trials_in(self, person: int, phase: int) -> np.ndarray:
        """A mask, from the phase's first response to its last."""
        return (self.of_trials[person] == phase) & ~self.between[person]

    def rows(self, people: pd.DataFrame) -> np.ndarray:
        """(person, phase, coefficient): the design rows that these people have, or would have."""
        person, phase = np.indices((len(people), len(self.levels))).reshape(2, -1)
        units = _joined(people.iloc[person], self.levels.iloc[phase])
        return self.design.encode(units).reshape(len(people), len(self.levels), -1)

    def unfolded(self, by_cell: np.ndarray) -> tuple[np.ndarray, tuple[str, list[str]]]:
        """Values (..., cell) as (..., within-person cell, between-person cell).

        Also the label and the ticks of a plot's axis over the first of those.
        """
        cells = self.design.cells
        within = [name for name in cells if name in self.levels]
        codes = cells.apply(lambda column: pd.factorize(column)[0])
        order = codes.sort_values([*within, *cells.columns.drop(within)]).index
        ticks = [", ".join(row) for row in product(*(self.design.factors[x] for x in within))]
        shape = *by_cell.shape[:-1], len(ticks), -1
        return by_cell[..., order].reshape(shape), (", ".join(within), ticks)

    def between_formula(self) -> str:
        """The terms that differ between people only."""
        terms = [
            ":".join(f"`{name}`" for name in names)
            for names in self.design.term_columns.values()
            if not set(names) & set(self.levels)
        ]
        return " + ".join(terms) or "1"


def changes_within_people(trials: Trials, column: str, is_number: bool) -> bool:
    """It must change for most people. For a few, it is more likely a slip of the pen."""
    values = trials.table.numbers(column) if is_number else trials.table.labels(column)
    return bool((pd.Series(values).groupby(trials.person).nunique() > 1).mean() > 0.5)


def _in_order(values: Any, position: np.ndarray) -> pd.Categorical:
    """The levels as stated, or else by number, or else by their mean place in the sessions."""
    if isinstance(values, pd.Categorical):
        return values
    labels = np.asarray(values).astype(str)
    levels = pd.Series(position).groupby(labels).mean().sort_values(kind="stable").index.to_numpy()
    numbers = pd.to_numeric(levels, errors="coerce")
    order = levels if np.isnan(numbers).any() else levels[np.argsort(numbers, kind="stable")]
    return pd.Categorical(labels, order, ordered=True)


def _joined(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([left.reset_index(drop=True), right.reset_index(drop=True)], axis=1)
