"""What the Bayesian fits of DBM and iDBM share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayes_judgment.categorization.bayes.admission import DISTINCT_SHARE
from bayes_judgment.categorization.bayes.evidence import LARGEST_ERROR
from bayes_judgment.categorization.bayes.plots import learning_curve
from bayes_judgment.categorization.bayes.priors import SMALLEST_SIDE, STRATEGY_SLOTS
from bayes_judgment.categorization.fit import HELIE_2017, CategorizationFit
from bayes_judgment.categorization.strategies import OneDimensional, Quadratic, is_built_in
from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.inference.formula import Design
from bayes_judgment.results.data_in_words import joined_by_and
from bayes_judgment.results.posterior import BayesFit
from bayes_judgment.results.report.sections import Plot

if TYPE_CHECKING:
    import pymc as pm
    from matplotlib.figure import Figure

_MOST_MENTIONED = 8
_QUADRATIC = (
    "A quadratic bound was treated as a linear one in the space of the dimensions, their squares "
    "and their products. "
)
_DISCOUNT = (
    "So that a bound which answers like a one-dimensional rule counts as that rule, its prior "
    f"weight was multiplied by min(1, d / {DISTINCT_SHARE})², where d is the share of the stimuli "
    "on which it differs from the nearest such rule. "
)
_REMEMBERING = (
    "For {}, distance was city-block, attention was uniform, and the other parameters were "
    "log-uniform over their ranges. "
)


@dataclass(eq=False, repr=False)
class StrategyFit(BayesFit, CategorizationFit):
    """A posterior over categorization strategies."""

    @property
    def _is_of_first_release(self) -> bool:
        return "log_prior" not in self.idata

    @cached_property
    def pymc_model(self) -> "pm.Model":
        """The generative PyMC model with this fit's likelihood, for PyMC's tools and `idata`."""
        if self._is_of_first_release:
            # PyMC would quietly draw the missing variables from their priors.
            raise DataError(
                "This fit was saved by version 0.1.0, whose posterior lacks some variables of the "
                "PyMC model. Fit it again with `fit.model.fit()`."
            )
        return self._generative_model()

    @abstractmethod
    def _generative_model(self) -> "pm.Model": ...

    @property
    def _main_design(self) -> Design:
        return self.study.whole_design

    def _cells_to_mention(self) -> list[int]:
        """In the answer: all of them or, with many phases, those of the first and the last."""
        design, phases = self._main_design, self.study.phases
        if phases is None or len(design.cells) <= _MOST_MENTIONED:
            return list(range(len(design.cells)))
        is_outer = np.isin(phases.phase, [0, len(phases.levels) - 1])
        return np.unique(design.unit_cell[is_outer]).tolist()

    @property
    def _has_replays(self) -> bool:
        return (
            "posterior_predictive" in self.idata
            and "response" in self.idata["posterior_predictive"]
        )

    def plot_learning_curve(self) -> "Figure":
        """Accuracy over trials in each condition, against responses simulated from the posterior.

        Without a `category` column, the share of A responses is shown.
        """
        if not self._has_replays:
            raise DataError(
                "This plot needs the fit's own predictive draws: fit without predictive=False, and "
                "do not replace the group `posterior_predictive`."
            )
        simulated = np.concatenate(self.idata["posterior_predictive"]["response"].to_numpy())
        return learning_curve(self.study, simulated)

    def notes(self) -> list[str]:
        return self.model.data_notes() + self._numerical_notes()

    def _numerical_notes(self) -> list[str]:
        notes = []
        if self.checks["integration_error"] > LARGEST_ERROR:
            notes.append(
                "The integral over the strategies' parameters is imprecise (standard error "
                f"{self.checks['integration_error']:.2f} in a log evidence). Try nodes=4."
            )
        return notes

    def references(self) -> list[str]:
        return sorted([HELIE_2017, *super().references()])

    def _checks_to_plot(self) -> list[Plot]:
        caption = "The data should mostly lie in the band of responses simulated from the fit."
        plot = Plot("The learning curve", self.plot_learning_curve, caption, is_check=True)
        return [plot] if self._has_replays else []

    def _strategies_in_words(self, priors: Priors, exceptions: Sequence[str] = ()) -> str:
        """`exceptions` are sentences on the priors of bounds that hold for this model alone."""
        own = [each.name for each in self.strategies if not is_built_in(each)]
        has_discount = self.study.response_count == 2 and not self._is_of_first_release
        has_discount &= any(isinstance(each, OneDimensional) for each in self.strategies)
        bounds = (
            "Linear bounds had every direction alike in whitened stimulus space, and each bound "
            f"had at least {SMALLEST_SIDE:.0%} of the stimuli on either side. "
            if self.study.response_count == 2
            else "Every shape of a rule, and every assignment of responses to its regions, was "
            "equally likely. The minimum-distance classifier had a bias for each response. "
        )
        remembering = [each.name for each in self.strategies if each.needs_categories]
        listed = "; ".join(f"{priors.meanings[name]}, {priors[name]}" for name in STRATEGY_SLOTS)
        return (
            f"The strategies were {joined_by_and(self._explained_names)}. "
            f"Their priors were: {listed}. {bounds}"
            + _QUADRATIC * any(isinstance(each, Quadratic) for each in self.strategies)
            + _DISCOUNT * has_discount
            + (_REMEMBERING.format(" and ".join(remembering)) if remembering else "")
            + "".join(f"{each} " for each in exceptions)
            + (f"The parameters of {', '.join(own)} had their own priors. " if own else "")
            + "The strategies' parameters were integrated out by adaptive importance sampling "
            f"(largest standard error of a log evidence, {self.checks['integration_error']:.2f})."
        )
