"""The results of the least-squares fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, as_list, check_names
from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.inference.columns import beside, free_name, leading
from bayes_judgment.rulexj.classical import wording
from bayes_judgment.rulexj.classical.estimation import MODELS, parameter_counts
from bayes_judgment.rulexj.fit import RulExJFit
from bayes_judgment.rulexj.model import RulExJ
from bayes_judgment.rulexj.prediction import Floats, Parameters


@dataclass(eq=False, repr=False)
class LeastSquaresFit(RulExJFit):
    """The rule, exemplar and RulEx-J models, fitted to each person on their own."""

    method = "mle"
    model: RulExJ
    options: dict[str, Any]
    estimates: pd.DataFrame  # one row per unit and model, in the order of MODELS

    def _of(self, name: str) -> pd.DataFrame:
        check_names([name], MODELS, "model")
        return self.estimates[self.estimates["model"] == name].reset_index(drop=True)

    def _by_model(self, column: str) -> Floats:
        return self.estimates[column].to_numpy(dtype=float).reshape(-1, len(MODELS))

    @cached_property
    def _parameters(self) -> dict[str, Parameters]:
        cues, attention = self.model.study.cues, self.model.variant.attention
        found = {}
        for name in MODELS:
            rows = self._of(name)

            def values(columns: str | list[str], rows: pd.DataFrame = rows) -> Floats:
                return rows[columns].to_numpy(dtype=float)[None]

            found[name] = Parameters(
                alpha=values("alpha"),
                s=values("s"),
                sigma=values("sigma"),
                w0=values("w0"),
                w=values([f"w_{cue}" for cue in cues]),
                attention=values([f"attention_{c}" for c in cues]) if attention == "free" else None,
                tied=attention == "tied",
            )
        return found

    def unit_parameters(self) -> Parameters:
        """RulEx-J's estimates, shaped (1, unit)."""
        return self._parameters["rulexj"]

    def _models(self) -> dict[str, Parameters]:
        return self._parameters

    def _usable_alpha(self) -> Floats:
        return self._usable("alpha")[None]

    def _usable(self, parameter: str) -> Floats:
        rows, family = self._of("rulexj"), self._family(parameter)
        usable = True if family == "sigma" else rows[f"{family}_identified"]
        return np.where(usable, rows[parameter], np.nan)

    def _family(self, parameter: str) -> str:
        """The formula that applies to a parameter."""
        names = list(self.unit_parameters().columns(self.model.study.cues))
        check_names([parameter], names, "parameter")
        return {"w": "weights", "w0": "weights", "attention": "s"}.get(
            parameter.partition("_")[0], parameter
        )

    @cached_property
    def _counts(self) -> Floats:
        counts = parameter_counts(len(self.model.study.cues), self.model.variant.attention)
        return np.array([counts[name] for name in MODELS])

    def _noise(self) -> Floats:
        spare = np.maximum(self._by_model("n") - self._counts, 1)
        return np.sqrt(self._by_model("rss") / spare)[:, -1]

    def participants(self, model: str = "rulexj") -> pd.DataFrame:
        """Each person's estimates under "rulexj", "rule" or "exemplar".

        Where a column such as `s_identified` is False, other values fit just as well, so the
        estimate means nothing. `sigma` is the maximum-likelihood √(RSS / n).
        """
        rows = self._of(model).drop(columns=["unit", "model"])
        tied = self.model.variant.attention == "tied"
        unused = {"rule": "s$|attention_", "exemplar": "w0$" if tied else "w0$|w_"}.get(model)
        if unused:
            rows[rows.columns[rows.columns.str.match(unused)]] = np.nan
        rows.insert(rows.columns.get_loc("n"), "nll", self._nll[:, MODELS.index(model)])
        return self.flagged(beside(leading(self.model.study.units), rows))

    @cached_property
    def _nll(self) -> Floats:
        n, rss, sigma = (self._by_model(column) for column in ("n", "rss", "sigma"))
        with np.errstate(divide="ignore", invalid="ignore"):
            nll = n * np.log(2 * np.pi * sigma**2) / 2 + rss / (2 * sigma**2)
        return np.where(sigma > 0, nll, -np.inf)

    def models(self) -> pd.DataFrame:
        """The three models of each person. AIC is the paper's n·ln(RSS / n) + 2k.

        A perfect fit has no AIC, and then none of that person's models has an Akaike `weight`.
        Their `best` model is the simplest one that fits perfectly.
        """
        n, k = self._by_model("n"), self._counts
        deviance = 2 * self._nll - n * (1 + np.log(2 * np.pi))
        perfect = np.isinf(deviance)
        deviance[perfect] = np.nan
        aic = deviance + 2 * k
        weight = np.exp((aic.min(axis=1, keepdims=True) - aic) / 2)
        ranking = np.where(perfect.any(axis=1, keepdims=True), np.where(perfect, k, np.inf), aic)
        columns = {
            "k": np.broadcast_to(k, n.shape),
            "n": n.astype(int),
            "rss": self._by_model("rss"),
            "nll": self._nll,
            "aic": aic,
            "bic": deviance + k * np.log(n),
            "weight": weight / weight.sum(axis=1, keepdims=True),
            "best": ranking.argmin(axis=1)[:, None] == np.arange(len(MODELS)),
        }
        units = leading(self.model.study.units).iloc[self.estimates["unit"]]
        flat = {name: values.ravel() for name, values in columns.items()}
        return self.flagged(beside(units, self.estimates[["model"]], flat))

    def model_summary(self) -> pd.DataFrame:
        """Mean RSS, mean Akaike weight and share of best fits, by condition (Tables 2, 3, 6)."""
        measures = [free_name(name, self._user_columns) for name in ("rss", "weight", "best")]
        return self.by_condition(self.models(), *measures)

    def classification(self) -> pd.DataFrame:
        """Each person as a "rule" or an "exemplar" user, by the lower AIC of those two models.

        A perfect exemplar fit counts as an exemplar user, as in section 4 of the paper.
        """
        rule, exemplar = (2 * (self._nll + self._counts))[:, :2].T
        user = np.where(exemplar <= rule, "exemplar", "rule")
        columns = {"alpha": self._of("rulexj")["alpha"], "classified_as": user}
        return self.flagged(beside(leading(self.model.study.units), columns))

    def _tests(self, parameters: str | Sequence[str]) -> list[ClassicalTests]:
        study = self.model.study
        if not as_list(parameters):
            raise DataError("`parameters` must name at least one parameter.")
        return [
            ClassicalTests(
                study.designs[self._family(name)],
                study.units,
                self._usable(name),
                study.units["participant"],
                name,
            )
            for name in as_list(parameters)
        ]

    def conditions(
        self, level: float = 0.95, *, parameters: str | Sequence[str] = "alpha"
    ) -> pd.DataFrame:
        """Each cell's mean with its confidence interval. Unidentified estimates are left out."""
        tables = [tests.cell_table(level) for tests in self._tests(parameters)]
        return self.flagged(pd.concat(tables, ignore_index=True))

    def effects(
        self, level: float = 0.95, *, parameters: str | Sequence[str] = "alpha"
    ) -> pd.DataFrame:
        """Each contrast's t test: Welch's between people, and paired within."""
        tables = [tests.effects(level) for tests in self._tests(parameters)]
        return pd.concat(tables, ignore_index=True)

    def terms(self, *, parameters: str | Sequence[str] = "alpha") -> pd.DataFrame:
        """The ANOVA of the formula's terms, with cells weighed equally (type III)."""
        return pd.concat([tests.terms() for tests in self._tests(parameters)], ignore_index=True)

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        study = self.model.study
        tables = {"conditions": self.conditions()}
        if study.designs["alpha"].terms:
            tables = {"effects": self.effects(), **tables, "terms": self.terms()}
        tables["model_summary"] = self.model_summary()
        if study.shares_cells:
            tables["stability"] = self.stability()
        return tables | {
            "participants": self.participants(),
            "models": self.models(),
            "classification": self.classification(),
            "learning_screen": self.learning_screen(),
        }

    def answer(self) -> list[str]:
        """The result in words."""
        return wording.answer(self.model.study, self._tables)

    def captions(self) -> dict[str, str]:
        """How to read each table."""
        return wording.CAPTIONS

    def methods(self) -> str:
        """A paragraph for a paper's methods section."""
        return wording.methods(self.model, self._bounds(), self.options["sequential"])

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        own = wording.notes(self.model, self._tables)
        return [*super().notes(), *own, *self._tests("alpha")[0].notes]
