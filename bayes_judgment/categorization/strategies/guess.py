"""Guessing: the stimulus plays no part."""

import numpy as np
from scipy.special import xlogy

from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies.base import BestFit, Strategy


class Guess(Strategy):
    """A fair coin."""

    name = "guess"
    system = "guessing"

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        return np.full((len(parameters), len(stimuli)), 0.5)

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        return "A with probability 0.5"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        return BestFit(np.empty(0), len(responses) * float(np.log(2)))


class BiasedGuess(Strategy):
    """A coin that gives A with probability ``p_a``."""

    name = "biased_guess"
    system = "guessing"
    parameters = {"p_a": (0.0, 1.0)}

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        return np.repeat(parameters, len(stimuli), axis=1)

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        return f"A with probability {parameters[0]:.2f}"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        counts = np.array([np.sum(responses), np.sum(~responses)])
        shares = counts / len(responses)
        return BestFit(shares[:1], abs(float(xlogy(counts, shares).sum())))
