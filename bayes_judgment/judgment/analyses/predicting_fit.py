"""A fit's predictions for new probes and paired choices, and their scores."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Selection, Source, Table, check_names
from bayes_judgment.inference.columns import beside, leading, marked, named
from bayes_judgment.judgment.analyses import behaviour, forecast
from bayes_judgment.judgment.analyses.rows import match_units, read_rows
from bayes_judgment.judgment.description import Description
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.results.fit import Fit

MAX_DRAWS = 1000


class PredictingFit(Fit):
    """Predictions from fitted parameters. Bayesian predictions average over up to 1,000 draws.

    Methods that take `data`, `keep` and `drop` use the fitted trials by default. With `keep` they
    select afresh from the model's whole table, and with `data` from that table.
    """

    model: Any  # the `RulExJ` that was fitted

    @property
    def _described(self) -> Description:
        return self.model.described

    @abstractmethod
    def unit_parameters(self) -> ParameterValues:
        """Parameters in the user's units, shaped (draw, unit). Least squares has one draw."""

    @cached_property
    def _draws(self) -> ParameterValues:
        parameters = self.unit_parameters()
        total = len(parameters.sigma)
        return parameters[np.linspace(0, total - 1, min(total, MAX_DRAWS)).astype(int)]

    @property
    def _user_columns(self) -> list[str]:
        return self._described.roles.factors

    def _flagged_with(self, others: Sequence[PredictingFit], table: pd.DataFrame) -> pd.DataFrame:
        return next((fit for fit in others if not fit.converged), self).flagged(table)

    def _models(self) -> dict[str, ParameterValues]:
        """The models that this fit can predict with."""
        return {self._described.variant.process.name: self._draws}

    def _process(self, name: str) -> Process:
        return self._described.variant.process

    def _fitted(self, name: str | None = None) -> forecast.Fitted:
        name = name or self._described.variant.process.name
        check_names([name], self._models(), "model")
        return forecast.Fitted(self._described.study, self._process(name), self._models()[name])

    def _with_rivals(self, rivals: Sequence[PredictingFit]) -> dict[str, forecast.Fitted]:
        fits: dict[str, forecast.Fitted] = {}
        study = self._described.study
        for fit in (*rivals, self):
            other = fit._described.study
            if not other.units.equals(study.units) or other.coding != study.coding:
                raise DataError("Rival fits must have the same people, cues and formula columns.")
            for name in fit._models():
                fits[name if name not in fits else f"{name} ({len(fits) + 1})"] = fit._fitted(name)
        return fits

    def _judgments(self, data: Source | None, keep: Any, drop: Any) -> Table:
        roles = self._described.roles
        needed = [*roles.participant, *roles.cues, roles.judgment, *self._described.study.within]
        table = read_rows(self._described, data, keep, drop, needed, [roles.criterion])
        return behaviour.judged(self._described, table)

    def _choices(
        self, data: Source, options: tuple, choice: str, keep: Any, drop: Any, extra: list[str]
    ) -> tuple[Table, forecast.Pairs]:
        described = self._described
        first, second = forecast.option_columns(described.study, *options)
        needed = [*described.roles.participant, *first, *second, choice, *extra]
        table = read_rows(described, data, keep, drop, needed, described.study.within)
        table = table.take(~table.is_missing(choice, described.roles.missing))
        if not len(table):
            raise DataError(f"The rows have no choices in column {choice!r}.")
        return table, forecast.Pairs(described, table, [first, second])

    def predict(
        self, probes: Source | None = None, *, model: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Each person's expected judgment of each probe; a Bayesian fit adds its interval.

        Rows of `probes` that name a participant or a condition go to those people alone. Without
        `probes`, the table holds the fitted probes, with their mean `judgment` and its `n`.
        Least squares can also predict with its "rule" or "exemplar" `model`.
        """
        study, roles = self._described.study, self._described.roles
        if probes is None:
            units, cues = study.pattern_unit, study.pattern_cues
            observed: dict[str, Any] = {"judgment": study.pattern_mean, "n": study.pattern_count}
        else:
            optional = [*roles.participant, *roles.factors]
            table = read_rows(self._described, probes, None, None, roles.cues, optional)
            rows, units = match_units(self._described, table)
            cues, observed = study.coding.encode(table)[rows], {}
        predicted = forecast.predictions(self._fitted(model), units, cues, level)
        return self.flagged(beside(forecast.probe_table(study, units, cues), observed | predicted))

    def predict_choices(
        self,
        pairs: Source,
        *,
        first: Sequence[str] | None = None,
        second: Sequence[str] | None = None,
        model: str | None = None,
    ) -> pd.DataFrame:
        """Which option of each pair each person should judge higher.

        `first` and `second` name the options' cue columns: by default `<cue>_first` and
        `<cue>_second`. `p_first` is the probability that the first's expected judgment is higher.
        """
        study, roles = self._described.study, self._described.roles
        columns = forecast.option_columns(study, first, second)
        optional = [*roles.participant, *roles.factors]
        table = read_rows(self._described, pairs, None, None, [*columns[0], *columns[1]], optional)
        matched = forecast.Pairs(self._described, table, columns)
        result = leading(study.units).iloc[matched.units]
        for names, option in zip(columns, matched.options, strict=True):
            written = study.coding.decode(option).values()
            result = beside(result, marked(dict(zip(names, written, strict=True))))
        predicted = matched.forecast(self._fitted(model))
        return self.flagged(beside(result, {"new_patterns": matched.new_patterns} | predicted))

    def score_judgments(
        self,
        data: Source | None = None,
        *,
        keep: Selection | None = None,
        drop: Selection | None = None,
        rivals: Sequence[PredictingFit] = (),
    ) -> pd.DataFrame:
        """Per person and model: the mean absolute deviation (`mad`) and `rss` of `n` judgments.

        Least squares scores its three models. A Bayesian fit takes the others as `rivals`.
        """
        table = self._judgments(data, keep, drop)
        scores = forecast.score_judgments(self._described, self._with_rivals(rivals), table)
        return self._flagged_with(rivals, scores)

    def score_choices(
        self,
        data: Source,
        *,
        choice: str = "choice",
        labels: Sequence[Any] = ("first", "second"),
        first: Sequence[str] | None = None,
        second: Sequence[str] | None = None,
        keep: Selection | None = None,
        drop: Selection | None = None,
        rivals: Sequence[PredictingFit] = (),
    ) -> pd.DataFrame:
        """Per person and model: the share of `n` choices that it predicts (`consistency`).

        `labels` are the values of `choice` that mean the first and the second option.
        """
        table, pairs = self._choices(data, (first, second), choice, keep, drop, [])
        chosen = forecast.chose_first(table, choice, labels)
        scores = forecast.score_choices(self._with_rivals(rivals), pairs, chosen)
        return self._flagged_with(rivals, scores)

    def choice_accuracy(
        self,
        data: Source,
        *,
        choice: str = "choice",
        labels: Sequence[Any] = ("first", "second"),
        first: Sequence[str] | None = None,
        second: Sequence[str] | None = None,
        correct: str | None = None,
        keep: Selection | None = None,
        drop: Selection | None = None,
    ) -> pd.DataFrame:
        """Per person and number of `new_patterns` in a pair: the share of right choices.

        The right choice is in the column `correct`, or else is the option to which the model's
        table gives the higher criterion. Pairs with equal values do not count.
        """
        extra = [correct] if correct else []
        table, pairs = self._choices(data, (first, second), choice, keep, drop, extra)
        if correct:
            right = forecast.chose_first(table, correct, labels)[pairs.rows]
        else:
            right = behaviour.first_is_higher(self._described, pairs)
        hits = forecast.chose_first(table, choice, labels)[pairs.rows] == right
        counts = ~np.isnan(right)
        accuracy = forecast.unit_means(
            pairs.study,
            pairs.units[counts],
            {"accuracy": hits[counts]},
            new_patterns=pairs.new_patterns[counts],
        )
        return named(accuracy)
