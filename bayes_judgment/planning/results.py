"""A study's power and recovery, each with its simulation error."""

import os
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import bayes_judgment
from bayes_judgment.data import DataError, check_names
from bayes_judgment.planning import plots
from bayes_judgment.planning.replication import LEVEL, Plan
from bayes_judgment.results.report.sections import Alert, Facts, Item, Listing, Plot, Section
from bayes_judgment.results.report.text import as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELL = ["effect", "people"]
_STUDY = [*_CELL, "replication"]
_OUTCOMES = ["truth", "mean", "low", "high", "bf10", "p_value"]
_MOST_PLOTS = 6
_CAPTIONS = {
    "power": "Shares of the simulated studies. People are counted per condition. SE is "
    "the standard error of the simulation.",
    "terms": "The same for each term of the formula. A classical fit detects a term by its F test "
    "at p < 0.05, and a Bayesian fit by its Bayes factor.",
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
        """Each simulated study's estimate of each contrast, or the `failure` of its fit."""
        return self._labelled(self._estimates)

    @cached_property
    def _truths(self) -> dict[float, dict[str, float]]:
        effects = {record["effect"] for record in self.records}
        return {effect: self.plan.true_contrasts(effect) for effect in effects}

    @cached_property
    def _ordered(self) -> list[dict[str, Any]]:
        return sorted(self.records, key=lambda record: [record[key] for key in _STUDY])

    @cached_property
    def _estimates(self) -> pd.DataFrame:
        # Version 0.1.0 kept its one contrast in the record itself.
        rows = [
            record
            | record.get("contrasts", {}).get(label, {})
            | {"contrast": label, "truth": truth}
            for record in self._ordered
            for label, truth in self._truths[record["effect"]].items()
        ]
        table = pd.DataFrame(rows, columns=[*_STUDY, "contrast", *_OUTCOMES, "failure"])
        return table.astype(dict.fromkeys(_OUTCOMES, float))

    @cached_property
    def _is_the_effect(self) -> bool:
        """Whether there is one contrast, and its true value is the effect."""
        return all(
            len(own) == 1 and np.allclose(list(own.values()), effect)
            for effect, own in self._truths.items()
        )

    def _labelled(self, table: pd.DataFrame, *needless: str) -> pd.DataFrame:
        """A single contrast needs no label."""
        return table.drop(columns=["contrast", *needless] if self._is_the_effect else [])

    def power(self) -> pd.DataFrame:
        """The chance of each result, by effect, sample size and contrast.

        Failed fits count against right results. Wrong results are shares of the other fits, so
        that failures never make a design look better.

        `detected`: the 95% interval excludes zero, on the side of the `truth` if that is not 0.
        `conclusive`: the Bayes factor passes its threshold in favour of the truth; with no Bayes
        factor, as in classical fits, a true difference is detected. `misleading`: the same,
        against the truth.
        """
        table, conditions = self._estimates, self.plan.design.conditions
        side = np.sign(table["low"].clip(lower=0) + table["high"].clip(upper=0)).fillna(0)
        truth = tested = np.sign(table["truth"])
        claim, denied = side, pd.Series(False, table.index)
        if self.plan.uses_bayes_factor:
            linked = {x: conditions.contrasts_of(self.plan.tested_means(x)) for x in self._truths}
            rows = zip(table["effect"], table["contrast"], strict=True)
            tested = np.sign(pd.Series([linked[effect][label] for effect, label in rows]))
            is_claimed, denied = self._verdicts(table["bf10"])
            # The estimate is of the difference in the means, whichever scale is tested.
            claim = is_claimed * np.sign(table["mean"]).fillna(0)
            tested = tested.mask((tested != 0) & (truth != 0), truth)
        table = table.assign(detected=(side != 0) & ((side == truth) | (truth == 0)))
        power = _shares(table, ["contrast", "truth"], claim, denied, tested)
        return self._labelled(power, "truth")

    def terms(self) -> pd.DataFrame:
        """As `power`, for each term of the formula: a main effect or an interaction.

        `present` says whether the term is truly there. Classical fits detect it by an F test,
        with the Greenhouse-Geisser correction, and Bayesian fits by its Bayes factor.
        """
        plan = self.plan
        if not plan.tests_terms:
            raise DataError("These fits test no term beyond the contrasts. See power().")
        present = {x: plan.design.conditions.terms_in(plan.tested_means(x)) for x in self._truths}
        table = pd.DataFrame(
            {key: record.get(key) for key in [*_STUDY, "failure"]}
            | {"term": term, "present": is_present, "test": record.get("terms", {}).get(term)}
            for record in self._ordered
            for term, is_present in present[record["effect"]].items()
        ).astype({"test": float})
        claimed, denied = table["test"] < 1 - LEVEL, pd.Series(False, table.index)
        if plan.method == "bayes":
            claimed, denied = self._verdicts(table["test"])
        table["detected"] = claimed
        return _shares(table, ["term", "present"], claimed * 1, denied, table["present"] * 1)

    def _verdicts(self, bf10: pd.Series) -> tuple[pd.Series, pd.Series]:
        """Where the Bayes factor is conclusive for an effect, and where against."""
        return bf10 >= self.bayes_factor, bf10 <= 1 / self.bayes_factor

    def recovery(self) -> pd.DataFrame:
        """Bias, RMSE and interval coverage of each contrast, the conditions' means, and people."""
        first = self.plan.contrasts[0]  # the only one in version 0.1.0, which did not name it
        scores = pd.DataFrame(
            {key: record[key] for key in _CELL}
            | {"contrast": first if score["level"] == "effect" else ""}
            | score
            for record in self.records
            for score in record.get("scores", [])
        )
        if scores.empty:
            raise DataError(f"Every fit failed. The first: {self.records[0]['failure']}")
        groups = scores.groupby([*_CELL, "level", "parameter", "contrast"], sort=False)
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
        return self._labelled(pd.DataFrame(recovery).reset_index())

    def failures(self) -> pd.DataFrame:
        """The failed fits, and why each failed."""
        failed = self._estimates[[*_STUDY, "failure"]].dropna(subset="failure")
        return failed.drop_duplicates(ignore_index=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by name."""
        terms = [self.terms] * self.plan.tests_terms
        calls = [self.power, *terms, self.recovery, self.failures, self.replications]
        return {call.__name__: call() for call in calls}

    def plot(self, contrast: str | None = None) -> "Figure":
        """A contrast's power, bias, RMSE and coverage against the sample size.

        By default, the contrast that is truly the largest.
        """
        contrast = contrast or self._largest_first[0]
        check_names([contrast], self.plan.contrasts, "contrast")
        return plots.plot_plan(self.power(), self._effect_recovery(), self.plan, contrast)

    @property
    def _largest_first(self) -> list[str]:
        sizes = pd.DataFrame(self._truths).abs().max(axis=1)
        return list(sizes.sort_values(ascending=False, kind="stable").index)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from bayes_judgment.results.report.page import write_page

        figures = [
            Plot(
                "By sample size" if self._is_the_effect else contrast,
                partial(self.plot, contrast),
                "Bars are 95% intervals of the simulation's error.",
            )
            for contrast in self._largest_first[:_MOST_PLOTS]
        ]
        tables = self.tables()
        listings = [
            Listing(x, tables[x], caption) for x, caption in _CAPTIONS.items() if x in tables
        ]
        sections = [
            Section("Power", [*self._alerts(), self._definitions(), *figures]),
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
            f"{design.conditions.in_words()} ({self.plan.method})"
        )

    def _definitions(self) -> str:
        rule = f"the Bayes factor favours the truth by {self.bayes_factor:g} or more"
        words = (
            "Detected: the 95% interval excludes zero (a false alarm if the truth is 0). "
            f"Conclusive: {rule if self.plan.uses_bayes_factor else 'a true effect is detected'}. "
            "Misleading: as strong a result, against the truth."
        )
        if self.plan.tests_terms:
            is_bayes = self.plan.method == "bayes"
            test = (
                f"a Bayes factor of {self.bayes_factor:g}" if is_bayes else "an F test (p < 0.05)"
            )
            words += f" A term is detected by {test}."
        return words + " No test is corrected for the others." * (len(self.plan.contrasts) > 1)

    def _alerts(self) -> list[Item]:
        caution = self.plan.design.taken_from_pilot.get("Caution")
        alerts = [*self._failure_alerts(), *self._version_alerts()]
        return [*alerts, *([Alert(caution, is_severe=False)] if caution else [])]

    def _version_alerts(self) -> list[Item]:
        others = sum(each.get("version") != bayes_judgment.__version__ for each in self.records)
        text = (
            f"{others} of {len(self.records)} replications were made by another version of this "
            "package, whose fits may differ. To make them again, pass overwrite=True (--overwrite)."
        )
        return [Alert(text, is_severe=False)] if others else []

    def _failure_alerts(self) -> list[Item]:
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
        if self.plan.tests_terms:
            items.append(Listing("terms", self.terms()))
        if len(self.failures()) < len(self.records):
            items.append(Listing("recovery of the effect", self._effect_recovery()))
        return Section(self._title(), items)

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        from bayes_judgment.results.report.page import as_fragment

        return as_fragment(self._summary())


def _shares(
    table: pd.DataFrame, keys: list[str], claim: pd.Series, denied: pd.Series, truth: pd.Series
) -> pd.DataFrame:
    """From a row for each test, with `detected`. The last of `keys` is 0 where nothing is to find.

    `claim` is the sign of the effect that a test found, or 0, and `truth` the right one.
    """
    is_right = ((claim == truth) & (truth != 0)) | (denied & (truth == 0))
    table = table.assign(conclusive=is_right, misleading=((claim != 0) | denied) & ~is_right)
    cells = table.groupby([*_CELL, *keys], sort=False)
    shares = cells.agg(replications=("replication", "size"), failed=("failure", "count"))
    is_null = shares.index.get_level_values(keys[-1]) == 0
    for name, is_wrong in {"detected": is_null, "conclusive": False, "misleading": True}.items():
        count = shares["replications"] - shares["failed"] * is_wrong
        shares[name] = cells[name].sum() / count
        shares[f"{name}_se"] = _share_error(shares[name], count)
    return shares.reset_index()


def _share_error(share: pd.Series, count: pd.Series) -> pd.Series:
    """Agresti and Coull's standard error, which is not zero at a share of 0 or 1."""
    adjusted = (share * count + 2) / (count + 4)
    return np.sqrt(adjusted * (1 - adjusted) / (count + 4))
