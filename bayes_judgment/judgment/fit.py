"""What Bayesian and least-squares RulEx-J fits share: the paper's analyses and plots."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Selection, Source, check_names, listing
from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.inference.columns import beside, leading, named
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment import plots
from bayes_judgment.judgment.analyses import behaviour, forecast, summaries
from bayes_judgment.judgment.analyses.explained import explained_in_words
from bayes_judgment.judgment.analyses.precision import UNINFORMATIVE_ERROR, alpha_standard_errors
from bayes_judgment.judgment.analyses.predicting_fit import PredictingFit
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.classical.bounds import Bounds, resolve_bounds
from bayes_judgment.judgment.evidence.classification import classify
from bayes_judgment.judgment.parameters import Parameter
from bayes_judgment.judgment.processes.blend import Blend
from bayes_judgment.results.report.sections import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PLOTS = 8
PAPER = (
    "Bröder, A., Gräf, M., & Kieslich, P. J. (2017). Measuring the relative contributions of "
    "rule-based and exemplar-based processes in judgment: Validation of a simple model. "
    "Judgment and Decision Making, 12(5), 491-506."
)


class RulExJFit(PredictingFit):
    """A fitted RulEx-J model of either kind."""

    @abstractmethod
    def conditions(self, level: float = 0.95, *, parameters: Any = None) -> pd.DataFrame:
        """The mean of each parameter in each cell of its formula."""

    def _usable(self, column: str) -> Floats:
        """A parameter, shaped (draw, unit), with NaN where it says nothing about the person."""
        return self._draws.columns(self._described.study.cues)[column]

    def _require_alpha(self) -> Self:
        if not hasattr(self._draws, "alpha"):
            raise DataError(f"The process {self._described.variant.process.name!r} has no alpha.")
        return self

    @cached_property
    def _main_columns(self) -> dict[str, Parameter]:
        """What the answer is about, by the names in the tables."""
        parameters, cues = self._described.variant.main_parameters, self._described.study.cues
        return {column: each for each in parameters for column in each.columns(cues)}

    def _design(self, parameter: Parameter) -> Design:
        designs = self._described.study.designs
        return designs[parameter.formula_among(designs)]

    def _bounds(self) -> Bounds:
        """The bounds of least-squares fits to this fit's data."""
        given = self.options if self.method == "mle" else {}
        study, variant = self._described.study, self._described.variant
        return resolve_bounds(study, variant, given.get("bounds"), given.get("weight_bounds"))

    def by_condition(self, table: pd.DataFrame, *measures: str) -> pd.DataFrame:
        """The means of a per-person table's `measures`, by model, by condition and overall."""
        if not measures:
            raise DataError("Name the columns to average, as in by_condition(scores, 'mad').")
        return self.flagged(summaries.by_condition(self._described.study, table, measures))

    def anova(self, table: pd.DataFrame, measure: str) -> ClassicalTests:
        """Classical tests of α's formula on another measure: see its `terms()` and `effects()`.

        A `model` or `new_patterns` column is crossed with the formula, within people.
        """
        return summaries.anova(self._described.study, table, measure)

    def classification(self) -> pd.DataFrame:
        """Each person as "rule", "exemplar", "guessing" or "undecided", with the probabilities.

        These rest on the person's own judgments alone, under normal noise and equal attention.
        A module's users are those who use it alone or give it more than half the weight.
        """
        alpha = {"alpha": self._require_alpha()._usable("alpha").mean(axis=0)}
        return self.flagged(beside(leading(self._described.study.units), alpha, self._classes))

    @cached_property
    def _classes(self) -> pd.DataFrame:
        return classify(self._described.study, self._described.variant.s_max)

    def judgment_range(
        self,
        data: Source | None = None,
        *,
        keep: Selection | None = None,
        drop: Selection | None = None,
    ) -> pd.DataFrame:
        """Each person's `range` of judgments, and the share `beyond` their exemplars' range."""
        return named(behaviour.judgment_range(self._described, self._judgments(data, keep, drop)))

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
            return named(behaviour.consistency_within(self._described.study))
        if first is None or second is None:
            raise DataError("Select both sets of rows, `first` and `second`.")
        tables = (self._judgments(data, rows, None) for rows in (first, second))
        return named(behaviour.consistency_between(self._described, *tables))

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
        training = None if given else behaviour.end_of_training(self._described)
        screen = behaviour.learning_screen(
            self._described, training or self._judgments(data, keep, drop)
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
                fit._described.study, fit._require_alpha()._usable("alpha")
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
        from bayes_judgment.judgment.analyses.mixing import mixing_check

        study, attention = self._described.study, self._described.variant.attention
        if not self._described.variant.is_built_in:
            raise DataError("The mixing check is about RulEx-J's modules, not your own process.")
        settings = (replications, random_seed, progressbar)
        return named(mixing_check(study, self._draws, attention, self._bounds(), *settings))

    def plot_alpha(self, level: float = 0.95) -> Figure:
        """Mean α by condition, with the people behind it (the paper's Figure 3)."""
        if "alpha" not in self._main_columns:
            raise DataError("This model has no alpha to plot.")
        return self.plot_parameter("alpha", level)

    def plot_parameter(self, name: str, level: float = 0.95) -> Figure:
        """As `plot_alpha`, for a parameter of your own process, by its name in the tables."""
        check_names([name], self._main_columns, "parameter")
        study, parameter = self._described.study, self._main_columns[name]
        means = self._ours(self.conditions(level, parameters=name))
        is_papers = self._described.variant.is_built_in
        label = "α (0 = exemplars, 1 = rule)" if is_papers else name
        values, design = self._usable(name).mean(axis=0), self._design(parameter)
        return plots.by_condition(study, design, values, means, label, parameter.range, level)

    def plot_extrapolation(
        self,
        data: Source | None = None,
        *,
        keep: Selection | None = None,
        drop: Selection | None = None,
    ) -> Figure:
        """Mean judgments against the criterion, with extrapolation marked (Figure 2)."""
        trials = behaviour.judgments_with_range(self._described, self._judgments(data, keep, drop))
        return plots.extrapolation(self._described.study, trials)

    def plot_choices(self, accuracy: pd.DataFrame) -> Figure:
        """The table from `choice_accuracy`, by condition (Figure 4)."""
        return plots.choice_accuracy(self._described.study, accuracy)

    def plot_participants(self, participants: Sequence[Any] | None = None) -> Figure:
        """Each person's mean judgments against their predictions."""
        study = self._described.study
        alpha = self._draws.alpha.mean(axis=0) if hasattr(self._draws, "alpha") else None
        return plots.observed_against_predicted(study, self._expected, alpha, participants)

    @cached_property
    def _expected(self) -> Floats:
        """Each person's predicted judgment of each probe that they judged."""
        units, cues = self._described.study.pattern_unit, self._described.study.pattern_cues
        return forecast.predictions(self._fitted(), units, cues)["prediction"]

    def _adequacy(self) -> list[str]:
        return explained_in_words(self._described.study, self._expected)

    def _own_parameters(self) -> list[str]:
        return [] if self._described.variant.is_built_in else list(self._main_columns)

    def plots(self) -> list[Plot]:
        """The report's plots."""
        caption = "Small marks are people. Large marks are means, with 95% intervals."
        figures = [
            Plot(f"{name.capitalize()} by condition", partial(self.plot_parameter, name), caption)
            for name in list(self._main_columns)[:_MOST_PLOTS]
        ]
        if np.isfinite(self._described.study.trial_criterion).any():
            caption = "Exemplars cannot give judgments in the shaded areas; a rule can."
            figures.append(Plot("Judgments and the criterion", self.plot_extrapolation, caption))
        caption = "One panel per person and one point per probe. The line marks a perfect fit."
        return [*figures, Plot("Observed and predicted", self.plot_participants, caption, True)]

    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return [PAPER] if self._described.variant.is_built_in or self.method == "mle" else []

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
        study, process = self._described.study, self._described.variant.process
        if type(process) is not Blend:
            return notes
        error = np.median(
            alpha_standard_errors(study, process.exemplar, self._draws, self._noise())
        )
        if error > UNINFORMATIVE_ERROR:
            size = f"about {error:.2g}" if error < 10 else "unbounded"
            notes.append(
                "The data tell little about any one person's alpha: given the noise and these "
                f"stimuli, its typical standard error from that person's trials is {size}, on a "
                "scale from 0 to 1."
            )
        return notes

    def _noise(self) -> Floats:
        """The best estimate of each unit's noise SD."""
        study, sigma = self._described.study, self._draws.sigma.mean(axis=0)
        return (
            sigma * study.trial_judgment.mean()
            if self._described.variant.noise.is_relative
            else sigma
        )
