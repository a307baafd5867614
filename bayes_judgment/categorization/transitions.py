"""Who goes from which strategy to which, between two blocks or phases."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_judgment.categorization.classical.shares import ShareTests
from bayes_judgment.categorization.strategies import SYSTEMS
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import DataError, check_names
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.results.posterior import summarise

TRANSITION_CAPTIONS = {
    "transitions": "Of the people who used one kind of strategy at the start, the share who used "
    "each kind at the end, with a 95% interval. A phase stands for its last strategy.",
    "transition_effects": "Differences between those shares.",
}
#: A share is given only if at least so many people are expected to have started that way.
_FEWEST = 0.5
_BETA_DRAWS = 4000


class Stages(NamedTuple):
    """Each person's strategy in each block or phase. A classical fit has a single draw."""

    used: Mapping[str, np.ndarray]  # (draw, person) places in `systems`, or -1 for a stage not done
    order: Sequence[str]  # the stages that are compared by default
    systems: Mapping[str, str]  # by the strategies' names

    def pairs(self, start: Any, end: Any) -> list[tuple[str, str]]:
        """By default each stage with the next, and the first with the last."""
        if start is None and end is None:
            return list(dict.fromkeys([*pairwise(self.order), (self.order[0], self.order[-1])]))
        pair = (
            str(self.order[0] if start is None else start),
            str(self.order[-1] if end is None else end),
        )
        check_names(pair, self.used, "block or phase")
        if pair[0] == pair[1]:
            raise DataError(f"`start` and `end` are both {pair[0]!r}. Name two blocks or phases.")
        return [pair]

    def named(self, stage: str, by_system: bool) -> np.ndarray:
        names = self.systems.values() if by_system else self.systems
        return np.array([*names, ""])[self.used[stage]]


def in_time(names: Sequence[str], stage: np.ndarray, last_trial: Sequence[int]) -> list[str]:
    """The stages, by when people finished them on average."""
    ends = pd.Series(last_trial).groupby(stage).mean().sort_values(kind="stable")
    return [names[place] for place in ends.index]


def transition_table(
    study: CategorizationStudy,
    stages: Stages,
    start: Any,
    end: Any,
    by_system: bool,
    level: float,
    of_contrasts: bool = False,
) -> pd.DataFrame:
    """A row for each pair of stages, pair of strategies, and cell or contrast."""
    parts = []
    for where, began, arrived in _moves(stages, start, end, by_system):
        kind = _ClassicalShares if len(began) == 1 else _PosteriorShares
        shares = kind(study, began, arrived)
        table = shares.effects(level) if of_contrasts else shares.cells(level)
        parts.append(beside({name: [value] * len(table) for name, value in where.items()}, table))
    if not parts:
        raise DataError("Nobody did both of these blocks or phases.")
    return pd.concat(parts, ignore_index=True).dropna(subset="mean").reset_index(drop=True)


def _moves(
    stages: Stages, start: Any, end: Any, by_system: bool
) -> Iterator[tuple[dict[str, str], np.ndarray, np.ndarray]]:
    """Each move's names, and (draw, person) who could make it and who did."""
    kinds = [x for x in SYSTEMS if x in stages.systems.values()] if by_system else stages.systems
    for first, last in stages.pairs(start, end):
        earlier, later = stages.named(first, by_system), stages.named(last, by_system)
        for before, after in product(kinds, repeat=2):
            if (began := (earlier == before) & (later != "")).any():
                where = {"start": first, "end": last, "before": before, "after": after}
                yield where, began, began & (later == after)


class _ClassicalShares:
    def __init__(self, study: CategorizationStudy, began: np.ndarray, arrived: np.ndarray) -> None:
        outcome = np.where(began, arrived, np.nan)[0]
        self.tests = ShareTests(study.design, study.people, outcome, "")

    def cells(self, level: float) -> pd.DataFrame:
        return self.tests.cell_table(level).drop(columns="parameter")

    def effects(self, level: float) -> pd.DataFrame:
        return self.tests.effects(level)[["contrast", "mean", "low", "high", "p_value"]]


class _PosteriorShares:
    """Each draw's counts give Jeffreys's posterior for the share in the cell's population."""

    def __init__(self, study: CategorizationStudy, began: np.ndarray, arrived: np.ndarray) -> None:
        self.design = study.design
        in_cell = np.eye(len(self.design.cells))[self.design.unit_cell]
        n, count = began @ in_cell, arrived @ in_cell
        self.n, self.count = n.mean(axis=0), count.mean(axis=0)
        self.mean = self.count / np.where(self.n >= _FEWEST, self.n, np.nan)
        shape = (
            np.resize(count, (_BETA_DRAWS, len(self.n))),
            np.resize(n - count, (_BETA_DRAWS, len(self.n))),
        )
        self.draws = np.random.default_rng(0).beta(shape[0] + 0.5, shape[1] + 0.5)

    def cells(self, level: float) -> pd.DataFrame:
        table = _around(self.mean, self.draws, level).assign(n=self.n, count=self.count)
        return beside(leading(self.design.cells), table)

    def effects(self, level: float) -> pd.DataFrame:
        cells = len(self.n)
        # The shares are by cell, so covariates have no slope.
        contrasts = [each for each in self.design.contrasts if each.weights[:cells].any()]
        weights = np.array([each.weights[:cells] for each in contrasts]).reshape(-1, cells)
        mean, draws = np.where(weights, weights * self.mean, 0).sum(axis=1), self.draws @ weights.T
        table = _around(mean, draws, level).assign(p_positive=(draws > 0).mean(axis=0))
        return beside({"contrast": [each.label for each in contrasts]}, table)


def _around(mean: np.ndarray, draws: np.ndarray, level: float) -> pd.DataFrame:
    """As usual for Jeffreys's interval, it reaches an observed share of 0 or 1."""
    table = summarise(draws, level)
    return table.assign(
        mean=mean, low=np.fmin(table["low"], mean), high=np.fmax(table["high"], mean)
    )


def transitions_in_words(table: pd.DataFrame, cells: Sequence[str]) -> list[str]:
    """Who stays procedural, from a table by system whose last rows span the whole study."""
    start, end = table[["start", "end"]].iloc[-1]
    stays = table.query("start == @start and end == @end and before == after == 'procedural'")
    parts = [
        f"{row.mean:.0%} [{row.low:.0%}, {row.high:.0%}]{cells[row.Index]}"
        for row in stays.itertuples()
    ]
    sentence = (
        f"Of the people with a procedural strategy in {start}, the share who had one in {end} was "
        f"{'; '.join(parts)}."
    )
    return [sentence] if parts else []
