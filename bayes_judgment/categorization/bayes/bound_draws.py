"""A bound's posterior, kept as evenly weighted draws and reported in the user's units."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_judgment.categorization.bayes.catalogue import family_class
from bayes_judgment.categorization.bayes.families import BoundFamily, GuessFamily
from bayes_judgment.categorization.bayes.nodes import Nodes
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import (
    Linear,
    Strategy,
)
from bayes_judgment.categorization.strategies.base import renamed
from bayes_judgment.results.posterior import summarise

KEPT_DRAWS = 400


def even_draws(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`KEPT_DRAWS` of the values, in proportion to their weights. Sorted ones give quantiles."""
    running = np.cumsum(weight)
    targets = (np.arange(KEPT_DRAWS) + 0.5) / KEPT_DRAWS * running[-1]
    return values[np.searchsorted(running, targets)]


def bound_draws(nodes: Nodes, node: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Rows of these weighted nodes, on the most probable side or corner alone."""
    if nodes.family.has_sides:
        side = np.unique(nodes.family.side(nodes.variant[node]), return_inverse=True)[1]
        weight = weight * (side == np.bincount(side, weight).argmax())
    return nodes.rows[even_draws(node, weight)]


def padded(draws: Sequence[np.ndarray]) -> np.ndarray:
    """One array of several strategies' rows, filled out with NaN."""
    width = max(each.shape[-1] for each in draws)
    result = np.full((len(draws), *draws[0].shape[:-1], width), np.nan, np.float32)
    for own, each in zip(result, draws, strict=True):
        own[..., : each.shape[-1]] = each
    return result


class Bound(NamedTuple):
    """Posterior draws of a strategy's parameters and then its lapse rate, perhaps padded."""

    strategy: Strategy
    draws: np.ndarray
    scale: Scale

    @property
    def median(self) -> np.ndarray:
        """The strategy's parameter row. Each value is one that was drawn, so sides stay sides."""
        own = self.draws[:, : len(self.strategy.parameters)].astype(float)
        return np.sort(own, axis=0)[len(own) // 2]

    def ends(self, rows: np.ndarray) -> list[np.ndarray]:
        """The strategy's parameter rows among these padded ones; none if it has no bound."""
        if not issubclass(family_class(self.strategy), BoundFamily):
            return []
        return list(rows[:, : len(self.strategy.parameters)].astype(float))

    def path(self, ends: np.ndarray, trials: int) -> pd.DataFrame:
        """Where the bound lies on each trial, on the straight way between its `ends`."""
        columns = {}
        if own := self.ends(ends):
            rows = np.linspace(own[0], own[1], trials)
            columns = self.strategy.in_units(rows, self.scale)
            known = [name for name in self._in_units() if not name.startswith("sigma")]
            columns = {name: columns[name] for name in known if name in columns}
        return pd.DataFrame(columns, index=range(trials))

    def added_to(self, row: dict[str, Any]) -> dict[str, Any]:
        """A table's row, then the median bound in words and in numbers."""
        values = self.strategy.values(self.median, self.scale)
        drawn = self._in_units()
        for name in [*self._lapse(), *self._line]:
            values[name] = float(np.median(drawn[name])) if name in drawn else np.nan
        row = row | {"bound": self.strategy.describe(self.median, self.scale)}
        return row | renamed(values, self.strategy, row)

    def intervals(self, level: float, taken: Container[str]) -> list[dict[str, Any]]:
        """A row for each parameter, named as in a table whose other columns are `taken`."""
        drawn = renamed(self._in_units(), self.strategy, taken)
        draws = np.reshape(list(drawn.values()), (len(drawn), len(self.draws))).T
        table = summarise(draws, level, median=True).to_numpy()
        return [
            {"parameter": name, "median": median, "low": low, "high": high}
            for name, (median, low, high) in zip(drawn, table, strict=True)
        ]

    @property
    def _line(self) -> tuple[str, ...]:
        is_line = isinstance(self.strategy, Linear) and self.strategy.dimensions == 2
        return ("slope", "intercept") if is_line else ()

    def _in_units(self) -> dict[str, np.ndarray]:
        """A line that may be upright has no slope to report, nor has one known by its median."""
        rows = self.draws[:, : len(self.strategy.parameters)].astype(float)
        columns = self.strategy.in_units(rows, self.scale) | self._lapse()
        is_upright = self._line and (len(rows) == 1 or 0.025 < np.mean(rows[:, 1] > 0) < 0.975)
        return {
            name: values
            for name, values in columns.items()
            if not np.isnan(values).any() and not (is_upright and name in self._line)
        }

    def _lapse(self) -> dict[str, np.ndarray]:
        if issubclass(family_class(self.strategy), GuessFamily):
            return {}
        name = "lapse_rate" if "lapse" in self.strategy.parameters else "lapse"
        return {name: self.draws[:, len(self.strategy.parameters)].astype(float)}
