"""What Bayesian and least-squares RulEx-J fits share: the paper's analyses and plots."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Selection, Source, listing
from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.inference.columns import leading, named
from bayes_judgment.report.sections import Plot
from bayes_judgment.rulexj import plots
from bayes_judgment.rulexj.analyses import behaviour, forecast, summaries
from bayes_judgment.rulexj.analyses.predicting_fit import PredictingFit
from bayes_judgment.rulexj.classical.bounds import Bounds, resolve_bounds
from bayes_judgment.rulexj.design_check import (
    UNINFORMATIVE_ERROR,
    alpha_standard_errors,
)
from bayes_judgment.rulexj.prediction import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPER = (
    "Bröder, A., Gräf, M., & Kieslich, P. J. (2017). Measuring the relative contributions of "
    "rule-based and exemplar-based processes in judgment: Validation of a simple model. "
    "Judgment and Decision Making, 12(5), 491-506."
)


class RulExJFit(PredictingFit):
    """A fitted RulEx-J model of either kind."""

    @abstractmethod
    def conditions(self, level: float = 0.95) -> pd.DataFrame:
        """The mean of each parameter in each cell of its formula."""

    def _usable_alpha(self) -> Floats:
        """α shaped (draw, unit), with NaN where it says nothing about the person."""
        return self._draws.alpha

    def _bounds(self) -> Bounds:
        """The bounds of least-squares fits to this fit's data."""
        given = self.options if self.method == "mle" else {}
        study, variant = self.model.study, self.model.variant
        return resolve_bounds(study, variant, given.get("bounds"), given.get("weight_bounds"))

    def by_condition(self, table: pd.DataFrame, *measures: str) -> pd.DataFrame:
        """The means of a per-person table's `measures`, by model, by condition and overall."""
        if not measures:
            raise DataError("Name the columns to average, as in by_condition(scores, 'mad').")
        return self.flagged(summaries.by_condition(self.model.study, table, measures))

    def anova(self, table: pd.DataFrame, measure: str) -> ClassicalTests:
        """Classical tests of α's formula on another measure: see its `terms()` and `effects()`.

        A `model` or `new_patterns` column is crossed with the formula, within people.
        """
        return summaries.anova(self.model.study, table, measure)

    def classification(self) -> pd.DataFrame:
        """Each person as a "rule" or an "exemplar" user, by the probability that α exceeds 0.5."""
        alpha = self._draws.alpha
        p_rule = (alpha > 0.5).mean(axis=0)
        user = np.where(p_rule > 0.5, "rule", "exemplar")
        columns = {"alpha": alpha.mean(axis=0), "classified_as": user, "p_rule": p_rule}
        return self.flagged(leading(self.model.study.units).assign(**columns))

    def judgment_range(
        self,
        data: Source | None = None,
        *,
        keep: Selection | None = None,
        drop: Selection | None = None,
    ) -> pd.DataFrame:
        """Each person's `range` of judgments, and the share `beyond` their exemplars' range."""
        return named(behaviour.judgment_range(self.model, self._judgments(data, keep, drop)))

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
            return named(behaviour.consistency_within(self.model.study))
        if first is None or second is None:
            raise DataError("Select both sets of rows, `first` and `second`.")
        tables = (self._judgments(data, rows, None) for rows in (first, second))
        return named(behaviour.consistency_between(self.model, *tables))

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
        return named(screen.assign(based_on=rows))

    def stability(self, other: RulExJFit | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """The correlation of people's α between within-person cells, or with an `other` fit's."""
        fits = {"": self} if other is None else {"this fit": self, "other fit": other}
        cells = {
            ": ".join(filter(None, [name, label])): alpha
            for name, fit in fits.items()
            for label, alpha in summaries.alpha_by_cell(
                fit.model.study, fit._usable_alpha()
            ).items()
        }
        return self._flagged_with(list(fits.values()), summaries.stability(cells, level))

    def mixing_check(
        self,
        replications: int = 200,
        *,
        random_seed: int | None = None,
        progressbar: bool = True,
    ) -> pd.DataFrame:
        """Each person's least-squares RSS beside those of simulated people who switch modules.

        A small `p_value` says that the person's fit is too good for switching between trials.
        The simulated people have that person's most likely parameters under switching.
        """
        from bayes_judgment.rulexj.analyses.mixing import mixing_check

        study, attention = self.model.study, self.model.variant.attention
        settings = (replications, random_seed, progressbar)
        return named(mixing_check(study, self._draws, attention, self._bounds(), *settings))

    def plot_alpha(self, level: float = 0.95) -> Figure:
        """Mean α by condition, with the people behind it (the paper's Figure 3)."""
        alpha = self._usable_alpha().mean(axis=0)
        conditions = self._ours(self.conditions(level))
        return plots.alpha_by_condition(self.model.study, alpha, conditions, level)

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
        notes, screen = [], self._ours(self.learning_screen())
        if len(flagged := screen[screen["learned_nothing"]]):
            notes.append(
                f"The judgments of {len(flagged)} of {len(screen)} participants do not correlate "
                f"positively with the criterion ({flagged['based_on'].iloc[0]} trials): "
                f"{listing(flagged['participant'])}. They are included. Random answers push "
                "least-squares alpha toward 1, and the paper advises leaving such people out."
            )
        error = np.median(alpha_standard_errors(self.model.study, self._draws, self._noise()))
        if self.model.variant.process == "blend" and error > UNINFORMATIVE_ERROR:
            size = f"about {error:.2g}" if error < 10 else "unbounded"
            notes.append(
                "The data tell little about any one person's alpha: given the noise and these "
                f"stimuli, its typical standard error from that person's trials is {size}, on a "
                "scale from 0 to 1."
            )
        return notes

    def _noise(self) -> Floats:
        """The best estimate of each unit's noise SD."""
        return self._draws.sigma.mean(axis=0)
