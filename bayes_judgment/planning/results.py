"""A study's power and recovery, each with its simulation error."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.planning import plots
from bayes_judgment.planning.replication import Plan
from bayes_judgment.results.report.sections import Alert, Facts, Item, Listing, Plot, Section
from bayes_judgment.results.report.text import as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELL = ["effect", "people"]
_OUTCOMES = ["truth", "mean", "low", "high", "bf10", "p_value"]
_CAPTIONS = {
    "power": "Shares of the simulated studies. People are counted per condition. SE is "
    "the standard error of the simulation.",
    "recovery": "Estimates against the truth, in the fits that did not fail. Coverage is the "
    "share of 95% intervals that hold the truth, and the last column the share that had an "
    "estimate.",
    "failures": "Fits that raised an error, did not converge, or could not estimate the effect.",
}


@dataclass(frozen=True, repr=False)
class PlanResults:
    """What `run` returns."""

    plan: Plan
    records: list[dict[str, Any]]
    bayes_factor: float

    def replications(self) -> pd.DataFrame:
        """Each simulated study's estimate of the effect, or the `failure` of its fit."""
        table = pd.DataFrame(self.records, columns=[*_CELL, "replication", *_OUTCOMES, "failure"])
        table = table.astype(dict.fromkeys(_OUTCOMES, float))
        return table.sort_values([*_CELL, "replication"], ignore_index=True)

    def power(self) -> pd.DataFrame:
        """The chance of each result, by effect and sample size.

        Failed fits count against right results. Wrong results are shares of the other fits, so
        that failures never make a design look better.

        `detected`: the 95% interval excludes zero, on the effect's side if there is one.
        `conclusive`: the Bayes factor passes its threshold in favour of the truth; with no Bayes
        factor, as for iDBM and classical fits, a true effect is detected. `misleading`: the same,
        against the truth.
        """
        table = self.replications()
        side = np.sign(table["low"].clip(lower=0) + table["high"].clip(upper=0)).fillna(0)
        truth = np.sign(table["truth"].round(12))
        claimed, denied = side != 0, pd.Series(False, table.index)
        if self.plan.uses_bayes_factor:
            claimed = table["bf10"] >= self.bayes_factor
            denied = table["bf10"] <= 1 / self.bayes_factor
        is_right = (claimed & (np.sign(table["mean"]) == truth) & (truth != 0)) | (
            denied & (truth == 0)
        )
        outcomes = {
            "detected": (side != 0) & ((side == truth) | (truth == 0)),
            "conclusive": is_right,
            "misleading": (claimed | denied) & ~is_right,
        }
        cells = table.assign(**outcomes).groupby(_CELL)
        power = cells.agg(replications=("replication", "size"), failed=("failure", "count"))
        is_null = power.index.get_level_values("effect") == 0
        for name in outcomes:
            is_wrong = is_null if name == "detected" else name == "misleading"
            count = power["replications"] - power["failed"] * is_wrong
            power[name] = cells[name].sum() / count
            power[f"{name}_se"] = _share_error(power[name], count)
        return power.reset_index()

    def recovery(self) -> pd.DataFrame:
        """Bias, RMSE and interval coverage of the effect, the conditions' means, and people."""
        scores = pd.DataFrame(
            {key: record[key] for key in _CELL} | score
            for record in self.records
            for score in record.get("scores", [])
        )
        if scores.empty:
            raise DataError(f"Every fit failed. The first: {self.records[0]['failure']}")
        groups = scores.groupby([*_CELL, "level", "parameter"], sort=False)
        means, errors = groups.mean(), groups.sem()
        rmse = np.sqrt(means["squared_error"])
        # One data set's intervals are not independent, so the spread between data sets counts too.
        if_independent = _share_error(means["covered"], groups["intervals"].sum())
        between = errors["covered"].where(means["intervals"] > 1)
        recovery = {
            "fits": groups.size(),
            "bias": means["error"],
            "bias_se": errors["error"],
            "rmse": rmse,
            "rmse_se": (errors["squared_error"] / (2 * rmse)).mask(rmse == 0, 0.0),
            "coverage": means["covered"],
            "coverage_se": np.fmax(if_independent, between),
            "estimated": means["estimated"],
        }
        return pd.DataFrame(recovery).reset_index()

    def failures(self) -> pd.DataFrame:
        """The failed fits, and why each failed."""
        failed = self.replications().dropna(subset="failure")
        return failed.drop(columns=_OUTCOMES).reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by name."""
        calls = [self.power, self.recovery, self.failures, self.replications]
        return {call.__name__: call() for call in calls}

    def plot(self) -> "Figure":
        """Power, and the effect's bias, RMSE and coverage, against the sample size."""
        return plots.plot_plan(self.power(), self._effect_recovery(), self.plan)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from bayes_judgment.results.report.page import write_page

        plot = Plot(
            "By sample size", self.plot, "Bars are 95% intervals of the simulation's error."
        )
        tables = self.tables()
        listings = [Listing(name, tables[name], caption) for name, caption in _CAPTIONS.items()]
        sections = [
            Section("Power", [*self._alerts(), self._definitions(), plot]),
            Section("Tables", listings),
            Section("Design", [self._design()]),
        ]
        return write_page(Path(path), self._title(), sections)

    def _design(self) -> Facts:
        from bayes_judgment.results.storage import software_in_words

        plan = self.plan
        facts = plan.design.describe() | {
            "Options of the fit": {name: str(value) for name, value in plan.options.items()},
            "Seed": plan.random_seed,
            "Software": software_in_words(),
        }
        return {name: value for name, value in facts.items() if value != {}}

    def _effect_recovery(self) -> pd.DataFrame:
        table = self.recovery()
        return table[table["level"] == "effect"].drop(columns=["level", "parameter", "estimated"])

    def _title(self) -> str:
        design = self.plan.design
        return (
            f"Simulated studies of an effect on {design.target}, "
            f"{design.describe()['Conditions']} ({self.plan.method})"
        )

    def _definitions(self) -> str:
        rule = f"the Bayes factor favours the truth by {self.bayes_factor:g} or more"
        return (
            "Detected: the 95% interval excludes zero (a false alarm if the effect is 0). "
            f"Conclusive: {rule if self.plan.uses_bayes_factor else 'a true effect is detected'}. "
            "Misleading: as strong a result, against the truth."
        )

    def _alerts(self) -> list[Item]:
        failed = self.failures()["failure"]
        if failed.empty:
            return []
        return [
            Alert(
                f"{len(failed)} of {len(self.records)} fits failed. They count as inconclusive, "
                "and are left out of false alarms, misleading results and the recovery table. "
                f"Most often: {failed.mode()[0]}"
            )
        ]

    def _summary(self) -> Section:
        items = [*self._alerts(), self._definitions(), Listing("power", self.power())]
        if len(self.failures()) < len(self.records):
            items.append(Listing("recovery of the effect", self._effect_recovery()))
        return Section(self._title(), items)

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        from bayes_judgment.results.report.page import as_fragment

        return as_fragment(self._summary())


def _share_error(share: pd.Series, count: pd.Series) -> pd.Series:
    """Agresti and Coull's standard error, which is not zero at a share of 0 or 1."""
    adjusted = (share * count + 2) / (count + 4)
    return np.sqrt(adjusted * (1 - adjusted) / (count + 4))
