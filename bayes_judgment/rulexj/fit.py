"""What Bayesian and least-squares RulEx-J fits share: predictions, analyses and plots."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Selection, Source, Table, check_names, listing
from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.inference.fit import Fit
from bayes_judgment.report.sections import Plot
from bayes_judgment.rulexj import plots
from bayes_judgment.rulexj.analyses import behaviour, forecast, summaries
from bayes_judgment.rulexj.analyses.rows import match_units, read_rows
from bayes_judgment.rulexj.classical.bounds import Bounds, resolve_bounds
from bayes_judgment.rulexj.design_check import (
    UNINFORMATIVE_ERROR,
    alpha_standard_error,
    nonlinear_part,
)
from bayes_judgment.rulexj.model import RulExJ
from bayes_judgment.rulexj.prediction import Floats, Parameters, exemplar_prediction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DRAWS = 1000
PAPER = (
    "Bröder, A., Gräf, M., & Kieslich, P. J. (2017). Measuring the relative contributions of "
    "rule-based and exemplar-based processes in judgment: Validation of a simple model. "
    "Judgment and Decision Making, 12(5), 491-506."
)


class RulExJFit(Fit):
    """A fitted RulEx-J model. Bayesian predictions average over up to 1,000 draws.

    Methods that take `data`, `keep` and `drop` use the fitted trials by default. With `keep` they
    select afresh from the model's whole table, and with `data` from that table.
    """

    model: RulExJ

    @abstractmethod
    def unit_parameters(self) -> Parameters:
        """Parameters in the user's units, shaped (draw, unit). Least squares has one draw."""

    @abstractmethod
    def conditions(self, level: float = 0.95) -> pd.DataFrame:
        """The mean of each parameter in each cell of its formula."""

    @cached_property
    def _draws(self) -> Parameters:
        parameters = self.unit_parameters()
        total = len(parameters.alpha)
        return parameters[np.linspace(0, total - 1, min(total, MAX_DRAWS)).astype(int)]

    def _models(self) -> dict[str, Parameters]:
        """The models that this fit can predict with."""
        return {self.model.variant.name: self._draws}

    def _usable_alpha(self) -> Floats:
        """α shaped (draw, unit), with NaN where it says nothing about the person."""
        return self._draws.alpha

    def _bounds(self) -> Bounds:
        """The bounds of least-squares fits to this fit's data."""
        given = self.options if self.method == "mle" else {}
        study, variant = self.model.study, self.model.variant
        return resolve_bounds(study, variant, given.get("bounds"), given.get("weight_bounds"))

    def _fitted(self, name: str | None = None) -> forecast.Fitted:
        name = name or self.model.variant.name
        check_names([name], self._models(), "model")
        return self.model.study, self._models()[name]

    def _with_rivals(self, rivals: Sequence[RulExJFit]) -> dict[str, forecast.Fitted]:
        fits, study = {}, self.model.study
        for fit in (*rivals, self):
            other = fit.model.study
            if not other.units.equals(study.units) or other.coding != study.coding:
                raise DataError("Rival fits must have the same people, cues and formula columns.")
            for name in fit._models():
                fits[name if name not in fits else f"{name} ({len(fits) + 1})"] = fit._fitted(name)
        return fits

    def _judgments(self, data: Source | None, keep: Any, drop: Any) -> Table:
        roles = self.model.roles
        needed = [*roles.participant, *roles.cues, roles.judgment, *self.model.study.within]
        return read_rows(self.model, data, keep, drop, needed, [roles.criterion])

    def _choices(
        self, data: Source, options: tuple, choice: str, selection: tuple, extra: list[str]
    ) -> tuple[Table, forecast.Pairs]:
        model = self.model
        first, second = forecast.option_columns(model.study, *options)
        needed = [*model.roles.participant, *first, *second, choice, *extra]
        table = read_rows(model, data, *selection, needed, model.study.within)
        table = table.take(~table.is_missing(choice, model.roles.missing))
        if not len(table):
            raise DataError(f"The rows have no choices in column {choice!r}.")
        return table, forecast.Pairs(model, table, [first, second])

    def predict(
        self, probes: Source | None = None, *, model: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Each person's expected judgment of each probe; a Bayesian fit adds its interval.

        Rows of `probes` that name a participant or a condition go to those people alone. Without
        `probes`, the table holds the fitted probes, with their mean `judgment` and its `n`.
        Least squares can also predict with its "rule" or "exemplar" `model`.
        """
        study, roles = self.model.study, self.model.roles
        if probes is None:
            units, cues = study.pattern_unit, study.pattern_cues
            observed = {"judgment": study.pattern_mean, "n": study.pattern_count}
        else:
            optional = [*roles.participant, *roles.factors]
            table = read_rows(self.model, probes, None, None, roles.cues, optional)
            rows, units = match_units(self.model, table)
            cues, observed = study.coding.encode(table)[rows], {}
        predicted = forecast.predictions(self._fitted(model), units, cues, level)
        return forecast.probe_table(study, units, cues).assign(**observed, **predicted)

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
        study, roles = self.model.study, self.model.roles
        columns = forecast.option_columns(study, first, second)
        optional = [*roles.participant, *roles.factors]
        table = read_rows(self.model, pairs, None, None, [*columns[0], *columns[1]], optional)
        matched = forecast.Pairs(self.model, table, columns)
        result = study.units.iloc[matched.units].reset_index(drop=True)
        for names, option in zip(columns, matched.options, strict=True):
            result = result.assign(
                **dict(zip(names, study.coding.decode(option).values(), strict=True))
            )
        predicted = matched.forecast(self._fitted(model))
        return result.assign(new_patterns=matched.new_patterns, **predicted)

    def score_judgments(
        self,
        data: Source | None = None,
        *,
        keep: Selection | None = None,
        drop: Selection | None = None,
        rivals: Sequence[RulExJFit] = (),
    ) -> pd.DataFrame:
        """Per person and model: the mean absolute deviation (`mad`) and `rss` of `n` judgments.

        Least squares scores its three models. A Bayesian fit takes the others as `rivals`.
        """
        table = self._judgments(data, keep, drop)
        return forecast.score_judgments(self.model, self._with_rivals(rivals), table)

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
        rivals: Sequence[RulExJFit] = (),
    ) -> pd.DataFrame:
        """Per person and model: the share of `n` choices that it predicts (`consistency`).

        `labels` are the values of `choice` that mean the first and the second option.
        """
        table, pairs = self._choices(data, (first, second), choice, (keep, drop), [])
        chosen = forecast.chose_first(table, choice, labels)
        return forecast.score_choices(self._with_rivals(rivals), pairs, chosen)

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
        table, pairs = self._choices(data, (first, second), choice, (keep, drop), extra)
        if correct:
            right = forecast.chose_first(table, correct, labels)[pairs.rows]
        else:
            right = behaviour.first_is_higher(self.model, pairs)
        hits, counts = (
            forecast.chose_first(table, choice, labels)[pairs.rows] == right,
            right == right,
        )
        return forecast.unit_means(
            pairs.study,
            pairs.units[counts],
            {"accuracy": hits[counts]},
            new_patterns=pairs.new_patterns[counts],
        )

    def by_condition(self, table: pd.DataFrame, *measures: str) -> pd.DataFrame:
        """The means of a per-person table's `measures`, by model, by condition and overall."""
        if not measures:
            raise DataError("Name the columns to average, as in by_condition(scores, 'mad').")
        return summaries.by_condition(self.model.study, table, measures)

    def anova(self, table: pd.DataFrame, measure: str) -> ClassicalTests:
        """Classical tests of α's formula on another measure: see its `terms()` and `effects()`.

        A `model` or `new_patterns` column is crossed with the formula, within people.
        """
        return summaries.anova(self.model.study, table, measure)

    def classification(self) -> pd.DataFrame:
        """Each person as a "rule" or an "exemplar" user, by the probability that α exceeds 0.5."""
        alpha = self._draws.alpha
        p_rule = (alpha > 0.5).mean(axis=0)
        strategy = np.where(p_rule > 0.5, "rule", "exemplar")
        return self.model.study.units.assign(
            alpha=alpha.mean(axis=0), strategy=strategy, p_rule=p_rule
        )

    def judgment_range(
        self,
        data: Source | None = None,
        *,
        keep: Selection | None = None,
        drop: Selection | None = None,
    ) -> pd.DataFrame:
        """Each person's `range` of judgments, and the share `beyond` their exemplars' range."""
        return behaviour.judgment_range(self.model, self._judgments(data, keep, drop))

    def consistency(
        self,
        first: Selection | None = None,
        second: Selection | None = None,
        *,
        data: Source | None = None,
    ) -> pd.DataFrame:
        """Each person's correlation `r` between repeated judgments of `n` probes.

        Select two sets of rows, as the paper does with the last training block and the test. With
        none, `r` is the intraclass correlation of the repeats among the fitted trials.
        """
        if first is None and second is None and data is None:
            return behaviour.consistency_within(self.model.study)
        if first is None or second is None:
            raise DataError("Select both sets of rows, `first` and `second`.")
        tables = (self._judgments(data, rows, None) for rows in (first, second))
        return behaviour.consistency_between(self.model, *tables)

    def learning_screen(
        self,
        data: Source | None = None,
        *,
        keep: Selection | None = None,
        drop: Selection | None = None,
    ) -> pd.DataFrame:
        """Who `learned_nothing`: their judgments correlate 0 or less with the criterion.

        By default it uses each person's last three judgments of each exemplar if the table holds
        the training trials, and otherwise the fitted trials. Nobody is left out of the fit.
        """
        given = any(argument is not None for argument in (data, keep, drop))
        training = None if given else behaviour.end_of_training(self.model)
        screen = behaviour.learning_screen(
            self.model, training or self._judgments(data, keep, drop)
        )
        rows = "selected" if given else "end of training" if training else "fitted"
        return screen.assign(trials=rows)

    def stability(self, other: RulExJFit | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """The correlation of people's α between within-person cells, or with an `other` fit's."""
        named = {"": self} if other is None else {"this fit": self, "other fit": other}
        cells = {
            ": ".join(filter(None, [name, label])): alpha
            for name, fit in named.items()
            for label, alpha in summaries.alpha_by_cell(
                fit.model.study, fit._usable_alpha()
            ).items()
        }
        return summaries.stability(cells, level)

    def mixing_check(
        self,
        replications: int = 200,
        *,
        noise: float | None = None,
        random_seed: int | None = None,
        progressbar: bool = True,
    ) -> pd.DataFrame:
        """Each person's least-squares RSS beside those of simulated people who switch modules.

        A small `p_value` says that the person's fit is too good for switching between trials.
        The simulated `noise` SD is by default each person's most likely one under switching.
        """
        from bayes_judgment.rulexj.analyses.mixing import mixing_check

        study, attention = self.model.study, self.model.variant.attention
        settings = (replications, noise, random_seed, progressbar)
        return mixing_check(study, self._draws, attention, self._bounds(), *settings)

    def plot_alpha(self, level: float = 0.95) -> Figure:
        """Mean α by condition, with the people behind it (the paper's Figure 3)."""
        alpha = self._usable_alpha().mean(axis=0)
        return plots.alpha_by_condition(self.model.study, alpha, self.conditions(level), level)

    def plot_extrapolation(
        self,
        data: Source | None = None,
        *,
        keep: Selection | None = None,
        drop: Selection | None = None,
    ) -> Figure:
        """Mean judgments against the criterion, with extrapolation marked (Figure 2)."""
        trials = behaviour.judgments_with_range(self.model, self._judgments(data, keep, drop))
        return plots.extrapolation(self.model.study, trials)

    def plot_choices(self, accuracy: pd.DataFrame) -> Figure:
        """The table from `choice_accuracy`, by condition (Figure 4)."""
        return plots.choice_accuracy(self.model.study, accuracy)

    def plot_participants(self, participants: Sequence[Any] | None = None) -> Figure:
        """Each person's mean judgments against their predictions."""
        study = self.model.study
        predicted = forecast.predictions(self._fitted(), study.pattern_unit, study.pattern_cues)
        alpha = self._draws.alpha.mean(axis=0)
        return plots.observed_against_predicted(study, predicted["prediction"], alpha, participants)

    def plots(self) -> list[Plot]:
        """The report's plots."""
        figures = []
        if self.model.variant.process in ("blend", "mixture"):
            caption = "Small marks are people. Large marks are means, with 95% intervals."
            figures.append(Plot("Alpha by condition", self.plot_alpha, caption))
        if np.isfinite(self.model.study.trial_criterion).any():
            caption = "Exemplars cannot give judgments in the shaded areas; a rule can."
            figures.append(Plot("Judgments and the criterion", self.plot_extrapolation, caption))
        caption = "One panel per person and one point per probe. The line marks a perfect fit."
        return [*figures, Plot("Observed and predicted", self.plot_participants, caption, True)]

    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return [PAPER]

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        return [*self.model.notes, *self._data_notes]

    @cached_property
    def _data_notes(self) -> list[str]:
        notes, screen = [], self.learning_screen()
        if len(flagged := screen[screen["learned_nothing"]]):
            notes.append(
                f"The judgments of {len(flagged)} of {len(screen)} participants do not correlate "
                f"positively with the criterion ({flagged['trials'].iloc[0]} trials): "
                f"{listing(flagged['participant'])}. They are included. Random answers push "
                "least-squares alpha toward 1, and the paper advises leaving such people out."
            )
        error = np.median(self._alpha_errors)
        if self.model.variant.process == "blend" and error > UNINFORMATIVE_ERROR:
            size = f"at least {error:.2g}" if error < 10 else "unbounded"
            notes.append(
                "The data tell little about any one person's alpha: given the noise and these "
                f"stimuli, its typical standard error from that person's trials is {size}."
            )
        return notes

    @cached_property
    def _alpha_errors(self) -> Floats:
        study, errors = self.model.study, []
        some = self._draws[:: max(len(self._draws.alpha) // 25, 1)]
        for unit, (start, stop) in enumerate(
            zip(study.unit_offsets, study.unit_offsets[1:], strict=False)
        ):
            own, learned = some[:, unit], study.exemplar_sets[study.unit_set[unit]]
            probes, counts = study.pattern_cues[start:stop], study.pattern_count[start:stop]
            memory = exemplar_prediction(
                own, probes, learned.cues, learned.criterion, study.cue_unit
            )
            nonlinear = nonlinear_part(probes, counts, memory.mean(axis=0))
            errors.append(alpha_standard_error(nonlinear, counts, self._noise(unit)))
        return np.array(errors)

    def _noise(self, unit: int) -> float:
        """The best estimate of a unit's noise SD."""
        return float(self._draws.sigma[:, unit].mean())
