"""The results of the hierarchical Bayesian fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, as_list, check_names
from bayes_judgment.inference.bayes.bayes_factors import rescaled_bayes_factors
from bayes_judgment.inference.bayes.posterior import (
    BayesFit,
    conditions_table,
    effects_table,
    summarise,
)
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.inference.formula import Design
from bayes_judgment.report.sections import Plot
from bayes_judgment.rulexj.bayes import draws, plots, wording
from bayes_judgment.rulexj.bayes.scaling import only_perfect
from bayes_judgment.rulexj.fit import RulExJFit
from bayes_judgment.rulexj.prediction import Parameters

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class BayesRulExJFit(BayesFit, RulExJFit):
    """The posterior of the hierarchical model. `idata` holds it for ArviZ."""

    perfect: list[str]  # per unit: "rule", "exemplar" or ""

    def unit_parameters(self) -> Parameters:
        """Posterior draws, shaped (draw, unit)."""
        posterior = self.idata["posterior"].to_dataset()
        return draws.unit_parameters(self.model.study, self.model.variant, posterior)

    @cached_property
    def _columns(self) -> dict[str, tuple[str, Any]]:
        """Each parameter's posterior variable, and the index that picks its cue from the draws."""
        found: dict[str, tuple[str, Any]] = {}
        posterior, cues = self.idata["posterior"], self.model.study.cues
        for name in draws.FORMULAS:
            if name in posterior and "cue" in posterior[name].dims:
                found |= {
                    f"{name}_{cue}": (name, np.s_[:, place]) for place, cue in enumerate(cues)
                }
            elif name in posterior:
                found[name] = (name, np.s_[:])
        return found

    def _is_weight(self, parameter: str) -> bool:
        """Weights grow without limit as α nears 0, so tables give their posterior median."""
        return self._columns[parameter][0] in ("w0", "w")

    def _groups(
        self, parameters: str | Sequence[str] | None, suffix: str
    ) -> Iterator[tuple[str, Design, np.ndarray]]:
        names = list(self._columns) if parameters is None else as_list(parameters)
        if not names:
            raise DataError("`parameters` must name at least one parameter.")
        check_names(names, self._columns, "parameter")
        for parameter in names:
            name, place = self._columns[parameter]
            design = self.model.study.designs[draws.FORMULAS[name]]
            if f"{name}_{suffix}" not in self.idata["posterior"]:
                yield parameter, design, np.empty((1, 0))
                continue
            # Perfect responders inform only α, so a cell of them alone would show the prior.
            unknown = only_perfect(design, np.array(self.perfect) != "") & (name != "alpha")
            if suffix == "effect":
                unknown = np.array(
                    [
                        c.weights.reshape(-1, len(unknown))[:, unknown].any()
                        for c in design.contrasts
                    ]
                )
            values = self.pooled(f"{name}_{suffix}")[place]
            yield parameter, design, np.where(unknown, np.nan, values)

    def participants(self, level: float = 0.95) -> pd.DataFrame:
        """Each person's posterior means (medians for the weights) and intervals.

        `perfect` names the module that fits a person to within the recording step.
        """
        values = self.unit_parameters().columns(self.model.study.cues)
        summaries = {
            name: summarise(values[name], level, self._is_weight(name)) for name in self._columns
        }
        means = {name: summary["mean"] for name, summary in summaries.items()}
        ends = {
            f"{name}_{end}": summary[end]
            for name, summary in summaries.items()
            for end in ("low", "high")
        }
        alpha = {name: means.pop(name) for name in ["alpha"] if name in means}
        alpha |= {name: ends.pop(name) for name in ["alpha_low", "alpha_high"] if name in ends}
        rest = {"n": np.bincount(self.model.study.trial_unit), "perfect": self.perfect}
        return self.flagged(beside(leading(self.model.study.units), alpha, means, ends, rest))

    def conditions(
        self, level: float = 0.95, *, parameters: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        """The population mean of each parameter in each cell of its formula."""
        tables = [
            conditions_table(*group, level, self._is_weight(group[0]))
            for group in self._groups(parameters, "mean")
        ]
        table = pd.concat(tables, ignore_index=True)
        numbers = ["mean", "low", "high"]
        return self.flagged(table[[*table.columns.drop(numbers), *numbers]])

    def effects(
        self, level: float = 0.95, *, parameters: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Differences between population means, with `p_positive` and the Bayes factor `bf10`."""
        groups = self._groups(parameters, "effect")
        tables = [
            effects_table(*group, level, self.evidence, self._is_weight(group[0]))
            for group in groups
        ]
        return self.flagged(pd.concat(tables, ignore_index=True))

    def sensitivity(
        self, scales: Sequence[float] = (0.25, 0.5, 1.0, 2.0, 4.0), *, parameter: str = "alpha"
    ) -> pd.DataFrame:
        """Each term's Bayes factor if its prior's SD were multiplied by each of `scales`.

        The draws are reweighted, not refitted. Where too few of them count, `bf10` is NaN: refit
        with that prior in `priors`. For α, `perfect_difference` is stretched too.
        """
        terms = self.evidence[self.evidence["kind"] == "term"]
        check_names([parameter], terms["parameter"].unique(), "parameter with a Bayes factor")
        drawn, known = self.idata["coefficients"], self.model.priors_in_use()
        names = [f"{parameter}_difference", *["perfect_difference"] * (parameter == "alpha")]
        blocks = [
            (known[name], self.pooled(name, "coefficients")) for name in names if name in drawn
        ]
        design = self.model.study.designs[draws.FORMULAS[parameter]]
        tested = terms[terms["parameter"] == parameter]
        return self.flagged(rescaled_bayes_factors(tested, design, blocks, scales))

    def plot_predictive(self) -> Figure:
        """The judgments' distribution and each probe's mean, beside what the model predicts."""
        if "posterior_predictive" not in self.idata:
            raise DataError("This fit has no predictive draws: it was made with predictive=False.")
        predicted = np.concatenate(self.idata["posterior_predictive"]["judgment"].to_numpy())
        return plots.predictive_check(self.model.study, predicted)

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        study, tables = self.model.study, {}
        main = "alpha" if "alpha" in self._columns else None
        effects = self.effects()
        is_main = effects["parameter"].isin([main] if main else self._columns)
        if is_main.any():
            tables["effects"] = effects[is_main]
        tables["conditions"] = self.conditions()
        if len(terms := self.terms()):
            tables["terms"] = terms
        if main and study.designs["alpha"].terms:
            tables["sensitivity"] = self.sensitivity()
        if not is_main.all():
            tables["other_effects"] = effects[~is_main].reset_index(drop=True)
        if main and study.shares_cells:
            tables["stability"] = self.stability()
        return tables | {
            "participants": self.participants(),
            "learning_screen": self.flagged(self.learning_screen()),
        }

    def answer(self) -> list[str]:
        """The result in words."""
        return wording.answer(self.model, self._tables)

    def captions(self) -> dict[str, str]:
        """How to read each table."""
        return wording.CAPTIONS

    def plots(self) -> list[Plot]:
        """The report's plots."""
        if "posterior_predictive" not in self.idata:
            return super().plots()
        check = Plot("Posterior predictive check", self.plot_predictive, plots.CAPTION, True)
        return [check, *super().plots()]

    def methods(self) -> str:
        """A paragraph for a paper's methods section."""
        return f"{wording.methods(self.model, self.perfect)} {self.sampler_in_words()}"

    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return sorted([*RulExJFit.references(self), *BayesFit.references(self)])

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        return [*super().notes(), *wording.notes(self.model, self._tables)]
