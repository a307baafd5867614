"""The results of the hierarchical Bayesian fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, as_list, check_names
from bayes_judgment.inference.bayes.sensitivity import rescaled_bayes_factors
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.bayes import plots, predictive, wording
from bayes_judgment.judgment.bayes.scaling import TYPICAL_S, only_perfect
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.fit import RulExJFit
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.rule import WEIGHTS
from bayes_judgment.results.posterior import (
    MAX_PREDICTIVE_VALUES,
    BayesFit,
    conditions_table,
    effects_table,
    summarise,
)
from bayes_judgment.results.report.sections import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class BayesRulExJFit(BayesFit, RulExJFit):
    """The posterior of the hierarchical model. `idata` holds it for ArviZ."""

    perfect: list[str]  # per unit: "rule", "exemplar" or ""

    def __post_init__(self) -> None:
        if "posterior_predictive" in self.idata and "log_likelihood" not in self.idata:
            posterior = self.idata["posterior"].to_dataset()
            self.idata["log_likelihood"] = predictive.log_likelihood_group(self._spec, posterior)

    def _to_save(self) -> dict[str, Any]:
        """A large log-likelihood is left out, since loading brings it back."""
        scores = self.idata.get("log_likelihood")
        is_large = scores is not None and scores["judgment"].size > MAX_PREDICTIVE_VALUES
        smaller = {"idata": self.idata.drop_nodes("log_likelihood")} if is_large else {}
        return super()._to_save() | smaller

    @property
    def _spec(self) -> Specification:
        return self.model.specification

    @property
    def pymc_model(self) -> Any:
        """The generative PyMC model, for use with `idata`. Each call builds a new one.

        Its sampler's coordinates are tuned to this posterior, which helps if you extend it.
        """
        from bayes_judgment.inference.bayes.centring import tune_centring
        from bayes_judgment.judgment.bayes.pymc_model import generative_model

        model = generative_model(self._spec)
        if any(each.name not in self.idata["posterior"] for each in model.free_RVs):
            # PyMC would quietly draw the missing variables from their priors.
            raise DataError("This fit does not hold the PyMC model's variables. Fit it again.")
        tune_centring(model, {each.name: self.pooled(each.name) for each in model.free_RVs})
        return model

    def unit_parameters(self) -> ParameterValues:
        """Posterior draws, shaped (draw, unit)."""
        values = predictive.unit_values(self._spec, self.idata["posterior"].to_dataset())
        if not self._spec.variant.is_built_in:
            return values
        # The paper's analyses take a module alone as a blend with α at 1 or 0.
        shape, cues = values.sigma.shape, len(self._spec.study.cues)
        unused = {"alpha": float(self._spec.process.name == "rule"), "s": TYPICAL_S, "w0": 0.0}
        filled = {name: np.broadcast_to(value, shape) for name, value in unused.items()}
        return ParameterValues(**filled, w=np.broadcast_to(0.0, (*shape, cues))).replace(
            **vars(values)
        )

    @cached_property
    def _columns(self) -> dict[str, tuple[str, Any]]:
        """Each parameter's posterior variable, and the index that picks its cue from the draws."""
        found: dict[str, tuple[str, Any]] = {}
        cues = self._spec.study.cues
        for name in self._spec.reported:
            if "cue" in self.idata["posterior"][name].dims:
                found |= {f"{name}_{cue}": (name, np.s_[:, at]) for at, cue in enumerate(cues)}
            else:
                found[name] = (name, np.s_[:])
        return found

    def _is_weight(self, parameter: str) -> bool:
        """Weights grow without limit as α nears 0, so tables give their posterior median."""
        return self._spec.reported[self._columns[parameter][0]] == WEIGHTS

    def _groups(
        self, parameters: str | Sequence[str] | None, suffix: str
    ) -> Iterator[tuple[str, Design, np.ndarray]]:
        names = list(self._columns) if parameters is None else as_list(parameters)
        if not names:
            raise DataError("`parameters` must name at least one parameter.")
        check_names(names, self._columns, "parameter")
        for parameter in names:
            name, place = self._columns[parameter]
            design = self._design(self._spec.reported[name])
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
        values = self.unit_parameters().columns(self._spec.study.cues)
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
        rest = {"n": np.bincount(self._spec.study.trial_unit), "perfect": self.perfect}
        return self.flagged(beside(leading(self._spec.study.units), alpha, means, ends, rest))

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
        drawn, known = self.idata["coefficients"], self._spec.priors
        names = [f"{parameter}_difference", *["perfect_difference"] * (parameter == "alpha")]
        blocks = [
            (known[name], self.pooled(name, "coefficients")) for name in names if name in drawn
        ]
        design = self._design(self._spec.reported[parameter])
        tested = terms[terms["parameter"] == parameter]
        return self.flagged(rescaled_bayes_factors(tested, design, blocks, scales))

    def plot_predictive(self) -> Figure:
        """The judgments' distribution and each probe's mean, beside what the model predicts."""
        if "posterior_predictive" not in self.idata:
            raise DataError("This fit has no predictive draws: it was made with predictive=False.")
        predicted = np.concatenate(self.idata["posterior_predictive"]["judgment"].to_numpy())
        return plots.predictive_check(self._spec.study, predicted)

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        study, tables = self._spec.study, {}
        main = list(self._main_columns)
        effects = self.effects()
        is_main = effects["parameter"].isin(main or self._columns)
        if is_main.any():
            tables["effects"] = effects[is_main]
        tables["conditions"] = self.conditions()
        if len(terms := self.terms()):
            tables["terms"] = terms
        tested = [x.name for x in self._spec.variant.main_parameters if self._design(x).terms]
        if tested:
            parts = [self.sensitivity(parameter=name) for name in tested]
            tables["sensitivity"] = pd.concat(parts, ignore_index=True)
        if not is_main.all():
            tables["other_effects"] = effects[~is_main].reset_index(drop=True)
        if "alpha" in main and study.shares_cells:
            tables["stability"] = self.stability()
        return tables | {
            "participants": self.participants(),
            "learning_screen": self.flagged(self.learning_screen()),
        }

    def answer(self) -> list[str]:
        """The result in words."""
        return wording.answer(self._spec, self._tables)

    def captions(self) -> dict[str, str]:
        """How to read each table."""
        return wording.CAPTIONS | ({} if self._spec.variant.is_built_in else wording.OWN_CAPTIONS)

    def plots(self) -> list[Plot]:
        """The report's plots."""
        if "posterior_predictive" not in self.idata:
            return super().plots()
        check = Plot("Posterior predictive check", self.plot_predictive, plots.CAPTION, True)
        return [check, *super().plots()]

    def methods(self) -> str:
        """A paragraph for a paper's methods section."""
        return f"{wording.methods(self._spec, self.perfect)} {self.sampler_in_words()}"

    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return sorted([*RulExJFit.references(self), *BayesFit.references(self)])

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        return [*super().notes(), *wording.notes(self._spec, self._tables)]
