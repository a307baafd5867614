"""Tests on a yes-or-no outcome, such as whether a person's best model is the GLC."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri

from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.inference.formula import Design

_TESTED = ["mean", "low", "high", "p_value"]


class MeanShareTests(ClassicalTests):
    """Tests on each person's own share, as a number."""

    def _estimate(self, weights: np.ndarray, level: float) -> dict[str, float]:
        found = super()._estimate(weights, level)
        # Everyone alike is no certainty.
        return found | {"low": np.nan, "high": np.nan} if np.isnan(found["t"]) else found


class ShareTests(MeanShareTests):
    """Wilson's interval for a cell; Newcombe's, with Fisher's exact test, for two cells.

    Two cells with the same people get Bonett and Price's interval, and McNemar's exact test.
    These hold at shares of 0 and 1. Other contrasts, and `terms`, treat the outcome as a number.
    """

    def __init__(
        self,
        design: Design,
        units: pd.DataFrame,
        outcome: np.ndarray,
        name: str,
        person: np.ndarray | None = None,
    ) -> None:
        super().__init__(design, units, outcome, person, name)
        self._outcome = outcome
        self._by_person = np.full((len(outcome), len(design.cells)), np.nan)
        self._by_person[np.arange(len(outcome)) if person is None else person, design.unit_cell] = (
            outcome
        )

    @cached_property
    def _counts(self) -> tuple[np.ndarray, np.ndarray]:
        """How many people say yes, and how many there are, in each cell."""
        known = np.isfinite(self._outcome)
        cell, cells = self.design.unit_cell[known], len(self.design.cell_matrix)
        yes = np.bincount(cell, self._outcome[known], cells).astype(int)
        return yes, np.bincount(cell, minlength=cells)

    def _wilson(self, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        yes, n = self._counts[0], np.where(self._counts[1], self._counts[1], np.nan)
        z = ndtri((1 + level) / 2)
        middle, margin = yes + z * z / 2, z * np.sqrt(yes * (n - yes) / n + z * z / 4)
        low, high = np.round([middle - margin, middle + margin] / (n + z * z), 14) + 0.0
        return yes / n, low, high

    def cell_table(self, level: float) -> pd.DataFrame:
        """Each cell's share of people, and their `count` out of `n`."""
        table = super().cell_table(level).drop(columns="sd").assign(n=self._counts[1])
        table["mean"], table["low"], table["high"] = self._wilson(level)
        return table.assign(count=pd.array(self._counts[0], dtype="Int64"))

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        from scipy.stats import fisher_exact

        table = super().effects(level)
        yes, n = self._counts
        share, low, high = self._wilson(level)
        for row, contrast in enumerate(self.design.contrasts):
            pair = np.flatnonzero(contrast.weights)
            if self.design.covariates or len(pair) != 2 or not n[pair].all():
                continue
            minus, plus = pair[np.argsort(contrast.weights[pair])]
            mean, changes = share[plus] - share[minus], np.diff(self._by_person[:, [minus, plus]])
            table.loc[row, ["t", "df", "d"]] = np.nan
            if np.isfinite(changes).any():
                table.loc[row, _TESTED] = _paired(changes[np.isfinite(changes)], level)
                continue
            table.loc[row, _TESTED] = [
                mean,
                mean - np.hypot(share[plus] - low[plus], high[minus] - share[minus]),
                mean + np.hypot(high[plus] - share[plus], share[minus] - low[minus]),
                fisher_exact([yes[pair], n[pair] - yes[pair]]).pvalue,
            ]
        return table


def share_tests(
    design: Design, units: pd.DataFrame, outcome: np.ndarray, name: str, person: np.ndarray | None
) -> ClassicalTests:
    """Where a person has several values in a cell, or a share, they are tested as numbers."""
    is_yes_or_no = np.isin(outcome[np.isfinite(outcome)], [0, 1]).all()
    owners = np.arange(len(outcome)) if person is None else person
    if is_yes_or_no and np.unique([owners, design.unit_cell], axis=1).shape[1] == len(outcome):
        return ShareTests(design, units, outcome, name, person)
    return MeanShareTests(design, units, outcome, person, name)


def _paired(changes: np.ndarray, level: float) -> list[float]:
    """The mean of changes that are -1, 0 or 1, its interval, and the p value."""
    up, down, n = (changes > 0).sum(), (changes < 0).sum(), len(changes) + 2
    middle = (up - down) / n
    margin = ndtri((1 + level) / 2) * np.sqrt(((up + down + 2) / n - middle**2) / n)
    p_value = min(2 * bdtr(min(up, down), up + down, 0.5), 1.0)
    return [changes.mean(), max(middle - margin, -1), min(middle + margin, 1), p_value]
