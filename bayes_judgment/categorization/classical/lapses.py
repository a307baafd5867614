"""A strategy's best fit when some of the responses may be guesses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from bayes_judgment.categorization.classical.comparison import bic
from bayes_judgment.categorization.classical.probit import probit_features
from bayes_judgment.categorization.fitters.linear import fit_lapsing
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.sessions import Session
from bayes_judgment.categorization.strategies import Strategy

_LAPSES = np.linspace(0, 1, 51) ** 2
_CLIPPED_LAPSES = (0.02, 0.2, 0.5)
_SMALLEST_PROBABILITY = 1e-12


class LapseFit(NamedTuple):
    """A strategy on some trials. A guess has no lapse rate, so its `lapse` is 0."""

    strategy: Strategy
    attentive: Callable[[np.ndarray], np.ndarray]  # `Strategy.chances`, were there no lapses
    lapse: float
    view: np.ndarray  # the stimuli as the strategy sees them
    choices: np.ndarray

    @property
    def chances(self) -> np.ndarray:
        """(trial, code of the response)"""
        attentive = self.attentive(self.view)
        return self.lapse / attentive.shape[1] + (1 - self.lapse) * attentive

    @property
    def is_guess(self) -> bool:
        return self.strategy.system == "guessing"

    @property
    def k(self) -> int:
        return self.strategy.k + (not self.is_guess)

    @property
    def losses(self) -> np.ndarray:
        """Each trial's negative log-likelihood."""
        return self._losses(self.lapse, slice(None))

    @property
    def nll(self) -> float:
        return float(self.losses.sum())

    @property
    def bic(self) -> float:
        return bic(self.nll, self.k, len(self.choices))

    def nll_by_lapse(self, trials: slice = slice(None)) -> np.ndarray:
        """The same bound on these of its trials, at each of a grid of lapse rates."""
        return self._losses(_LAPSES[:, None], trials).sum(axis=1)

    def _losses(self, lapse: np.ndarray | float, trials: slice) -> np.ndarray:
        attentive = self.attentive(self.view[trials])
        given = attentive[np.arange(len(attentive)), self.choices[trials].astype(int)]
        chance = lapse / attentive.shape[1] + (1 - lapse) * given
        return -np.log(np.maximum(chance, _SMALLEST_PROBABILITY))


def fit_with_lapses(strategy: Strategy, view: np.ndarray, choices: np.ndarray) -> LapseFit:
    """``view`` holds the stimuli as the strategy sees them."""
    if (features := probit_features(strategy, view)) is not None:
        theta, lapse = fit_lapsing(features, choices)

        def probit(stimuli: np.ndarray) -> np.ndarray:
            p_a = ndtr(theta[0] + probit_features(strategy, stimuli) @ theta[1:])
            return np.column_stack([1 - p_a, p_a])

        return LapseFit(strategy, probit, lapse, view, choices)

    def clipped(lapse: float) -> LapseFit:
        """Any strategy can be fitted with clipped z scores, which cap a loss as lapses do."""
        rows = strategy.fit(view, choices, -ndtri(lapse / 2)).parameters[None]
        fit = LapseFit(strategy, lambda each: strategy.chances(rows, each)[0], 0, view, choices)
        return fit if fit.is_guess else fit._replace(lapse=_LAPSES[fit.nll_by_lapse().argmin()])

    if strategy.system == "guessing":
        return clipped(0)
    return min(map(clipped, _CLIPPED_LAPSES), key=lambda fit: fit.nll)


@dataclass(frozen=True, eq=False)
class Span:
    """Answered trials that a fit gives to one strategy."""

    session: Session
    trials: np.ndarray
    strategy: Strategy
    scale: Scale

    def fitted_by(self, strategy: Strategy) -> LapseFit:
        return fit_with_lapses(strategy, *self._seen_by(strategy))

    def predicted_by(self, fit: LapseFit) -> LapseFit:
        """A fit to other trials on the same scale, carried over to these."""
        view, choices = self._seen_by(fit.strategy)
        return fit._replace(view=view, choices=choices)

    def _seen_by(self, strategy: Strategy) -> tuple[np.ndarray, np.ndarray]:
        stimuli = self.session.stimuli[self.trials]
        return strategy.view(stimuli, self.scale), self.session.choices(self.trials)

    @cached_property
    def fit(self) -> LapseFit:
        """The span's own strategy at its best."""
        return self.fitted_by(self.strategy)
