"""The results of the hierarchical Bayesian fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Source, as_list, check_names
from bayes_judgment.inference.bayes.sensitivity import rescaled_bayes_factors
from bayes_judgment.inference.columns import beside, leading, named
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.analyses.folds import score_table
from bayes_judgment.judgment.analyses.rows import read_rows
from bayes_judgment.judgment.analyses.rule_part import rule_shares
from bayes_judgment.judgment.bayes import plots, predictive, wording
from bayes_judgment.judgment.bayes.misfit import misfit_in_words
from bayes_judgment.judgment.bayes.rule_distance import typical_rule_distances
from bayes_judgment.judgment.bayes.saving import lightened
from bayes_judgment.judgment.bayes.scaling import TYPICAL_S, only_perfect
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.fit import RulExJFit
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.blend import Blend, TwoModules
from bayes_judgment.judgment.processes.rule import WEIGHTS
from bayes_judgment.results.posterior import (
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

    perfect: list[str]  # per unit: "rule", "exemplar", "constant" or ""
    lifted: pd.DataFrame | None = None  # mean α without each limit that the posterior presses on
    tests_mean_alone: bool = False  # older fits' Bayes factors also test who is perfect

    def __post_init__(self) -> None:
        if "posterior_predictive" in self.idata and "log_likelihood" not in self.idata:
            posterior = self.idata["posterior"].to_dataset()
            self.idata["log_likelihood"] = predictive.log_likelihood_group(self._spec, posterior)

    def _to_save(self) -> dict[str, Any]:
        return super()._to_save() | {"idata": lightened(self._spec, self.idata)}

    @property
    def _spec(self) -> Specification:
        return self.model.specification

    @property
    def pymc_model(self) -> Any:
        """The generative PyMC model, for use with `idata`. Each call builds a new one.

        Its sampler's coordinates are tuned to this posterior, which helps if you extend it.
        """
        from bayes_judgment.inference.bayes.centring import tune_centring

        model = self._checked_model()
        tune_centring(model, {each.name: self.pooled(each.name) for each in model.free_RVs})
        return model

    def _checked_model(self, observed: bool = True) -> Any:
        from bayes_judgment.judgment.bayes.pymc_model import generative_model

        model = generative_model(self._spec, observed)
        is_older = not self.tests_mean_alone and any(self.perfect)
        if is_older or any(each.name not in self.idata["posterior"] for each in model.free_RVs):
            # PyMC would quietly draw the missing variables from their priors.
            raise DataError("This fit does not hold the PyMC model's variables. Fit it again.")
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

    @property
    def _is_constant(self) -> np.ndarray:
        """The units that always gave one answer, and so have no α."""
        return np.array(self.perfect) == "constant"

    def _usable(self, column: str) -> np.ndarray:
        return np.where(self._is_constant & (column == "alpha"), np.nan, super()._usable(column))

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
            silent = self._is_constant if name == "alpha" else np.array(self.perfect) != ""
            unknown = only_perfect(design, silent)
            if suffix == "effect":
                unknown = np.array(
                    [
                        c.weights.reshape(-1, len(unknown))[:, unknown].any()
                        for c in design.contrasts
                    ]
                )
            values = self.pooled(f"{name}_{suffix}")[place]
            yield parameter, design, np.where(unknown, np.nan, values)

    def _cell_draws(self, parameter: str | None) -> tuple[Design, str, dict[str, np.ndarray]]:
        name, design, draws = next(self._groups(parameter or next(iter(self._columns)), "mean"))
        return design, name, {"": draws}

    def participants(self, level: float = 0.95) -> pd.DataFrame:
        """Each person's posterior means (medians for the weights) and intervals.

        `rule_share` is the rule's part in the variation of a person's predicted judgments.
        `perfect` names the module that fits a person to within the recording step, or is
        "constant" for someone who always gave one answer.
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
        if isinstance(process := self._spec.process, TwoModules) and self._spec.variant.is_built_in:
            alpha["rule_share"] = pd.Series(rule_shares(self._spec.study, process, self._draws))
        alpha = {name: own.mask(self._is_constant) for name, own in alpha.items()}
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
        with that prior in `priors`.
        """
        terms = self.evidence[self.evidence["kind"] == "term"]
        check_names([parameter], terms["parameter"].unique(), "parameter with a Bayes factor")
        drawn, known = self.idata["coefficients"], self._spec.priors
        tests_shares = parameter == "alpha" and not self.tests_mean_alone
        names = [f"{parameter}_difference", *["perfect_difference"] * tests_shares]
        blocks = [
            (known[name], self.pooled(name, "coefficients")) for name in names if name in drawn
        ]
        design = self._design(self._spec.reported[parameter])
        tested = terms[terms["parameter"] == parameter]
        return self.flagged(rescaled_bayes_factors(tested, design, blocks, scales))

    def predict_new_person(
        self, probes: Source | None = None, *, level: float = 0.95
    ) -> pd.DataFrame:
        """The expected judgment of each probe by a new person of each condition.

        The interval holds both how people differ and what is unknown about their population, but
        not the noise of a single trial. The default `probes` are the study's.
        """
        from bayes_judgment.judgment.bayes.newcomers import condition_predictions, new_people

        spec, cues = self._spec, self._spec.study.probes
        if probes is not None:
            table = read_rows(self._described, probes, None, None, self._described.roles.cues, [])
            cues = spec.study.coding.encode(table)
        rng, model = np.random.default_rng(self.options["random_seed"]), self._checked_model(False)
        people = new_people(spec, model, self.idata["posterior"].to_dataset(), rng)
        return self.flagged(condition_predictions(spec, people, cues, level, rng))

    def cross_validate(
        self, by: str = "probe", *, folds: int | None = None, **options: Any
    ) -> pd.DataFrame:
        """Each person's `log_score` on probes that were left out. Higher is better.

        The model is fitted again for each fold: one probe each for up to 16 probes, and otherwise
        10 folds. `options` are those of `fit()`, by default with two chains of 500 draws.
        """
        from bayes_judgment.judgment.bayes.cross_validation import held_out_scores

        options = {"random_seed": self.options["random_seed"]} | options
        scores, has_converged = held_out_scores(self._spec, by, folds, options)
        table = score_table(self._spec.study, scores)
        return named(table if has_converged else table.assign(converged=False))

    def limits(self) -> pd.DataFrame:
        """Mean α with each `limit` lifted that the posterior presses on, and how far it `moved`.

        "rule_limit" is lifted altogether, and "s_max" to 1. The values are rough, as they come
        from short chains. The table is empty if no limit is pressed on.
        """
        design, lifted = self._spec.study.designs["alpha"], self.lifted
        if lifted is None:
            lifted = pd.DataFrame(columns=["cell", "limit", "mean", "low", "high"], dtype=float)
        cell = lifted["cell"].to_numpy(dtype=int)
        moved = lifted["mean"] - self._mean_alpha[cell]
        numbers = lifted[["mean", "low", "high"]].assign(moved=moved)
        return self.flagged(beside(lifted[["limit"]], leading(design.cells).iloc[cell], numbers))

    @property
    def _mean_alpha(self) -> np.ndarray:
        if "alpha" not in self._main_columns:
            return np.empty(0)
        return next(self._groups("alpha", "mean"))[2].mean(axis=0)

    def cautions(self) -> list[str]:
        """Where a limit of the model, and not the data, decides α."""
        if type(self._spec.process) is Blend and not self._spec.variant.limits_rule:
            posterior = self.idata["posterior"].to_dataset()
            distance = np.median(typical_rule_distances(self._spec, posterior), axis=0).max()
            return [*wording.implausible_rule(distance), *self._limit_cautions()]
        return self._limit_cautions()

    def _limit_cautions(self) -> list[str]:
        found = []
        if self.lifted is not None:
            fitted = summarise(next(self._groups("alpha", "mean"))[2])
            found += wording.deciding_limits(self._spec, fitted, self.lifted)
        if type(self._spec.process) is Blend and "s" in self._columns:
            mean_s = next(self._groups("s", "mean"))[2].mean(axis=0)
            found += wording.flat_similarity(self._spec, mean_s)
        return found

    def plot_predictive(self) -> Figure:
        """The judgments' distribution and each probe's mean, beside what the model predicts."""
        if "posterior_predictive" not in self.idata:
            raise DataError("This fit has no predictive draws: it was made with predictive=False.")
        predicted = np.concatenate(self.idata["posterior_predictive"]["judgment"].to_numpy())
        return plots.predictive_check(self._spec.study, predicted)

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        study, tables = self._spec.study, {}
        main, is_built_in = list(self._main_columns), self._spec.variant.is_built_in
        effects = self.effects()
        is_main = effects["parameter"].isin(main or self._columns)
        if is_main.any():
            tables["effects"] = effects[is_main]
        tables["conditions"] = self.conditions()
        if self.lifted is not None:
            tables["limits"] = self.limits()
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
            **(
                {"classification": self.classification()} if "alpha" in main and is_built_in else {}
            ),
            "learning_screen": self.flagged(self.learning_screen()),
        }

    def answer(self) -> list[str]:
        """The result in words."""
        return wording.answer(self._spec, self._tables) + self._misfit_in_words()

    def _misfit_in_words(self) -> list[str]:
        if "posterior_predictive" not in self.idata:
            return []
        return misfit_in_words(self._spec.study, self.pooled("judgment", "posterior_predictive"))

    def _adequacy(self) -> list[str]:
        passed = ["Simulated judgments show no clear misfit in their range or distribution."]
        checked = self._misfit_in_words() or passed * ("posterior_predictive" in self.idata)
        return [*super()._adequacy(), *checked]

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
        lifted = [] if self.lifted is None else self.lifted["limit"].unique().tolist()
        model = wording.methods(self._spec, self.perfect, self.tests_mean_alone, lifted)
        return f"{model} {self.sampler_in_words()}"

    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return sorted([*RulExJFit.references(self), *BayesFit.references(self)])

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        return [*super().notes(), *wording.notes(self._spec, self._tables, self.tests_mean_alone)]
