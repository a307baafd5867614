"""The results of the least-squares fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, as_list, check_names
from bayes_judgment.inference.classical import ClassicalTests, p_in_words
from bayes_judgment.inference.columns import beside, free_name, leading
from bayes_judgment.judgment.analyses.folds import probe_folds, score_table
from bayes_judgment.judgment.analyses.forecast import predictions, stack_models
from bayes_judgment.judgment.analyses.rule_part import rule_shares
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.bayes.scaling import Scaling
from bayes_judgment.judgment.classical import wording
from bayes_judgment.judgment.classical.criteria import compared, negative_log_likelihood
from bayes_judgment.judgment.classical.estimation import MODELS, estimate, parameter_counts
from bayes_judgment.judgment.fit import RulExJFit
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.judgment.processes.blend import Blend
from bayes_judgment.judgment.processes.exemplar import Exemplar


@dataclass(eq=False, repr=False)
class LeastSquaresFit(RulExJFit):
    """The rule, exemplar and RulEx-J models, fitted to each person on their own."""

    method = "mle"
    model: Any
    options: dict[str, Any]
    estimates: pd.DataFrame  # one row per unit and model, in the order of MODELS
    own_estimates: pd.DataFrame | None = None  # one row per unit, for a user's own process

    @cached_property
    def _rows(self) -> dict[str, pd.DataFrame]:
        """Each model's estimates, with a row for each unit. The fit's main model is the last."""
        rows = self.estimates.drop(columns=["unit", "model"])
        found = {
            name: rows[at :: len(MODELS)].reset_index(drop=True) for at, name in enumerate(MODELS)
        }
        return found if self.own_estimates is None else found | {self._main: self.own_estimates}

    @property
    def _main(self) -> str:
        return self._described.variant.process.name

    def _by_model(self, column: str) -> Floats:
        return np.column_stack([rows[column].to_numpy(dtype=float) for rows in self._rows.values()])

    def _process(self, name: str) -> Process:
        """The paper's three models are all blends, with α at 1 or 0 for a module alone."""
        study, variant = self._described.study, self._described.variant
        if name in MODELS:
            return Blend(Exemplar(variant.attention, variant.s_max, len(study.cues)))
        return variant.process

    def _columns(self, name: str) -> dict[str, tuple[list[str], bool]]:
        """A model's parameters, each with its columns and whether those go by cue."""
        study, variant = self._described.study, self._described.variant
        per_cue = {"alpha": False, "s": False, "sigma": False, "w0": False, "w": True}
        per_cue |= {"attention": True} if variant.attention == "free" else {}
        if name not in MODELS:
            per_cue = {each.name: each.per_cue for each in variant.parameters}
        return {
            parameter: (
                [f"{parameter}_{cue}" for cue in study.cues] if by_cue else [parameter],
                by_cue,
            )
            for parameter, by_cue in per_cue.items()
        }

    @cached_property
    def _parameters(self) -> dict[str, ParameterValues]:
        return {
            name: ParameterValues(
                **{
                    parameter: rows[columns if by_cue else parameter].to_numpy(dtype=float)[None]
                    for parameter, (columns, by_cue) in self._columns(name).items()
                }
            )
            for name, rows in self._rows.items()
        }

    def unit_parameters(self) -> ParameterValues:
        """The estimates of RulEx-J, or of your own process, shaped (1, unit)."""
        return self._parameters[self._main]

    def _models(self) -> dict[str, ParameterValues]:
        return self._parameters

    def _usable(self, column: str) -> Floats:
        rows = self._rows[self._main]
        return np.where(rows.get(f"{self._family(column)}_identified", True), rows[column], np.nan)[
            None
        ]

    def _family(self, column: str) -> str:
        """The name that a column's `_identified` goes by."""
        owners = {
            each: name for name, (own, _) in self._columns(self._main).items() for each in own
        }
        check_names([column], owners, "parameter")
        shared = {"w": "weights", "w0": "weights", "attention": "s"} if self._main in MODELS else {}
        return shared.get(owners[column], owners[column])

    @cached_property
    def _counts(self) -> Floats:
        counts = parameter_counts(
            len(self._described.study.cues), self._described.variant.attention
        )
        own = sum(len(columns) for columns, _ in self._columns(self._main).values()) - 1
        return np.array([counts.get(name, own) for name in self._rows])

    def _noise(self) -> Floats:
        spare = np.maximum(self._by_model("n") - self._counts, 1)
        return np.sqrt(self._by_model("rss") / spare)[:, -1]

    def participants(self, model: str | None = None) -> pd.DataFrame:
        """Each person's estimates under "rulexj", "rule", "exemplar" or your own process's name.

        The default is your own process, or else "rulexj". Where a column such as `s_identified` is
        False, other values fit just as well, so the estimate means nothing. `sigma` is the
        maximum-likelihood √(RSS / n).
        """
        model = model or self._main
        check_names([model], self._rows, "model")
        rows, tied = self._rows[model].copy(), self._described.variant.attention == "tied"
        unused = {"rule": "s$|attention_", "exemplar": "w0$" if tied else "w0$|w_"}.get(model)
        if unused:
            rows[rows.columns[rows.columns.str.match(unused)]] = np.nan
        rows.insert(rows.columns.get_loc("n"), "nll", self._nll[:, list(self._rows).index(model)])
        if model == "rulexj" and isinstance(blend := self._process(model), Blend):
            share = rule_shares(self._described.study, blend, self._parameters[model])
            rows["rule_share"] = np.where(rows["alpha_identified"], share, np.nan)
        return self.flagged(beside(leading(self._described.study.units), rows))

    @cached_property
    def _nll(self) -> Floats:
        return negative_log_likelihood(*map(self._by_model, ("n", "rss", "sigma")))

    def models(self) -> pd.DataFrame:
        """The models of each person. AIC is the paper's n·ln(RSS / n) + 2k.

        A perfect fit has no AIC, and then none of that person's models has an Akaike `weight`.
        Their `best` model is the simplest one that fits perfectly.
        """
        n, k = self._by_model("n"), self._counts
        columns = compared(k, n, self._by_model("rss"), self._nll)
        units = leading(self._described.study.units).iloc[np.repeat(range(len(n)), len(k))]
        flat = {name: values.ravel() for name, values in columns.items()}
        return self.flagged(beside(units, {"model": list(self._rows) * len(n)}, flat))

    def cross_validate(
        self, by: str = "probe", *, folds: int | None = None, cores: int | None = None
    ) -> pd.DataFrame:
        """Each person's `log_score` under each model, on probes that were left out.

        The models are fitted again for each fold: one probe each for up to 16 probes, and otherwise
        10 folds. The noise is normal, with the fitted σ and the variance of recording.
        """
        study, variant = self._described.study, self._described.variant
        floor, counts = Scaling.of(study).floor, study.pattern_count
        scores = {name: np.empty(len(counts)) for name in self._rows}
        for rest, held in probe_folds(study, by, folds):
            refit = LeastSquaresFit(
                self.model, self.options, *estimate(rest, variant, self.options, cores, False)
            )
            units, probes = study.pattern_unit[held], study.pattern_cues[held]
            for name, own in scores.items():
                fitted = refit._fitted(name)
                errors = study.pattern_mean[held] - predictions(fitted, units, probes)["prediction"]
                rss = study.pattern_ss[held] + counts[held] * errors**2
                sigma = np.hypot(fitted.values.sigma[0, units], floor)
                own[held] = -negative_log_likelihood(counts[held], rss, sigma)
        tables = {name: score_table(study, own) for name, own in scores.items()}
        return self.flagged(stack_models(tables, study))

    def model_summary(self) -> pd.DataFrame:
        """Mean RSS, mean Akaike weight and share of best fits, by condition (Tables 2, 3, 6)."""
        measures = [free_name(name, self._user_columns) for name in ("rss", "weight", "best")]
        return self.by_condition(self.models(), *measures)

    def classification(self, by: str = "aic") -> pd.DataFrame:
        """Each person as a "rule" or an "exemplar" user, by the lower AIC of those two models.

        A perfect exemplar fit counts as an exemplar user, as in section 4 of the paper.
        `by="evidence"` classifies as a Bayesian fit does, with "guessing" and "undecided".
        """
        check_names([by], ("aic", "evidence"), "way to classify")
        if by == "evidence":
            return super().classification()
        rule, exemplar = (2 * (self._nll + self._counts))[:, :2].T
        user = np.where(exemplar <= rule, "exemplar", "rule")
        columns = {"alpha": self._rows["rulexj"]["alpha"], "classified_as": user}
        return self.flagged(beside(leading(self._described.study.units), columns))

    def _tests(self, parameters: str | Sequence[str] | None) -> list[ClassicalTests]:
        study, main = self._described.study, self._main_columns
        parameters = list(main) if parameters is None else parameters
        if not as_list(parameters):
            raise DataError("`parameters` must name at least one parameter.")
        return [
            ClassicalTests(
                self._design(main[name]) if name in main else study.designs[self._family(name)],
                study.units,
                self._usable(name)[0],
                study.units["participant"],
                name,
            )
            for name in as_list(parameters)
        ]

    def conditions(
        self, level: float = 0.95, *, parameters: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Each cell's mean with its confidence interval. Unidentified estimates are left out.

        `parameters` are by default α, or those of your own process.
        """
        tables = [tests.cell_table(level) for tests in self._tests(parameters)]
        return self.flagged(pd.concat(tables, ignore_index=True))

    def effects(
        self, level: float = 0.95, *, parameters: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Each contrast's t test: Welch's between people, and paired within."""
        tables = [tests.effects(level) for tests in self._tests(parameters)]
        return pd.concat(tables, ignore_index=True)

    def terms(self, *, parameters: str | Sequence[str] | None = None) -> pd.DataFrame:
        """The ANOVA of the formula's terms, with cells weighed equally (type III)."""
        return pd.concat([tests.terms() for tests in self._tests(parameters)], ignore_index=True)

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        study = self._described.study
        tables = {"conditions": self.conditions()}
        if any(self._design(each).terms for each in self._main_columns.values()):
            tables = {"effects": self.effects(), **tables, "terms": self.terms()}
        tables["model_summary"] = self.model_summary()
        if study.shares_cells and "alpha" in self._main_columns:
            tables["stability"] = self.stability()
        return tables | {
            "participants": self.participants(),
            "models": self.models(),
            "classification": self.classification(),
            "learning_screen": self.learning_screen(),
        }

    def answer(self) -> list[str]:
        """The result in words."""
        designs = {name: self._design(each) for name, each in self._main_columns.items()}
        confounds = self._confounds() if self._described.variant.is_built_in else None
        return wording.answer(designs, self._tables, confounds)

    def _confounds(self) -> dict[str, list[str]]:
        """For each term of α's formula, which of the noise and s differ by it."""
        study = self._described.study
        design = study.designs["alpha"]
        # Ranks, since s piles up at its bounds and the noise is skewed.
        outcomes = {"noise": self._noise(), "s": self._usable("s")[0]}
        found: dict[str, list[str]] = {term: [] for term in design.terms}
        for name, values in outcomes.items() if found else ():
            ranks = pd.Series(values).round(9).rank()
            tests = ClassicalTests(design, study.units, ranks, study.units["participant"], name)
            for test in tests.terms().query("p_value_gg < 0.05").itertuples():
                found[test.term].append(f"{name} ({p_in_words(test.p_value_gg)})")
        return found

    def captions(self) -> dict[str, str]:
        """How to read each table."""
        return wording.CAPTIONS | (
            {} if self._described.variant.is_built_in else wording.OWN_CAPTIONS
        )

    def methods(self) -> str:
        """A paragraph for a paper's methods section."""
        return wording.methods(self._described, self._bounds(), self.options["sequential"])

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        own = wording.notes(self._described, self._tables)
        return [
            *super().notes(),
            *own,
            *(note for each in self._tests(None) for note in each.notes),
        ]
