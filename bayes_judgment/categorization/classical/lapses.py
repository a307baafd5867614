"""A strategy's best fit when some of the responses may be coin flips."""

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
    attentive: Callable[[np.ndarray], np.ndarray]  # from stimuli to P(A), were there no lapses
    lapse: float
    view: np.ndarray  # the stimuli as the strategy sees them
    said_a: np.ndarray

    @property
    def p_a(self) -> np.ndarray:
        return self.lapse / 2 + (1 - self.lapse) * self.attentive(self.view)

    @property
    def is_guess(self) -> bool:
        return self.strategy.system == "guessing"

    @property
    def k(self) -> int:
        return self.strategy.k + (not self.is_guess)

    @property
    def losses(self) -> np.ndarray:
        """Each trial's negative log-likelihood."""
        return _losses(self.p_a, self.said_a)

    @property
    def nll(self) -> float:
        return float(self.losses.sum())

    @property
    def bic(self) -> float:
        return bic(self.nll, self.k, len(self.said_a))

    def nll_by_lapse(self, trials: slice = slice(None)) -> np.ndarray:
        """The same bound on these of its trials, at each of a grid of lapse rates."""
        attentive, lapses = self.attentive(self.view[trials]), _LAPSES[:, None]
        return _losses(lapses / 2 + (1 - lapses) * attentive, self.said_a[trials]).sum(axis=1)


def fit_with_lapses(strategy: Strategy, view: np.ndarray, said_a: np.ndarray) -> LapseFit:
    """``view`` holds the stimuli as the strategy sees them."""
    if (features := probit_features(strategy, view)) is not None:
        theta, lapse = fit_lapsing(features, said_a)

        def probit(stimuli: np.ndarray) -> np.ndarray:
            return ndtr(theta[0] + probit_features(strategy, stimuli) @ theta[1:])

        return LapseFit(strategy, probit, lapse, view, said_a)

    def clipped(lapse: float) -> LapseFit:
        """Any strategy can be fitted with clipped z scores, which cap a loss as lapses do."""
        rows = strategy.fit(view, said_a, -ndtri(lapse / 2)).parameters[None]
        fit = LapseFit(strategy, lambda each: strategy.probability(rows, each)[0], 0, view, said_a)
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
        view, said_a = self._seen_by(fit.strategy)
        return fit._replace(view=view, said_a=said_a)

    def _seen_by(self, strategy: Strategy) -> tuple[np.ndarray, np.ndarray]:
        stimuli = self.session.stimuli[self.trials]
        return strategy.view(stimuli, self.scale), self.session.said_a(self.trials)

    @cached_property
    def fit(self) -> LapseFit:
        """The span's own strategy at its best."""
        return self.fitted_by(self.strategy)


def _losses(p_a: np.ndarray, said_a: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(np.where(said_a, p_a, 1 - p_a), _SMALLEST_PROBABILITY))
