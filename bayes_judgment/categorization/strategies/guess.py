"""Guessing: the stimulus plays no part."""

import numpy as np
from scipy.special import xlogy

from bayes_judgment.categorization.keys import LETTERS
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
        shares, nll = _best_shares(np.array([np.sum(responses), np.sum(~responses)]))
        return BestFit(shares[:1], nll)


class GuessAmong(Strategy):
    """Each of three or more responses equally often."""

    name = "guess"
    system = "guessing"

    def __init__(self, responses: int) -> None:
        self.responses = responses

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        return np.full((len(parameters), len(stimuli), self.responses), 1 / self.responses)

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        return f"each response with probability {1 / self.responses:.2f}"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        return BestFit(np.empty(0), len(responses) * float(np.log(self.responses)))


class BiasedGuessAmong(Strategy):
    """Three or more responses, in proportion to ``p_a``, ``p_b`` and so on."""

    name = "biased_guess"
    system = "guessing"

    def __init__(self, responses: int) -> None:
        self.responses = responses
        self.parameters = {f"p_{name.lower()}": (0.0, 1.0) for name in LETTERS[:responses]}

    @property
    def k(self) -> int:
        return self.responses - 1

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        shares = parameters / parameters.sum(axis=1, keepdims=True)
        return np.repeat(shares[:, None], len(stimuli), axis=1)

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        shares = zip(LETTERS, parameters / parameters.sum(), strict=False)
        return "with probability " + ", ".join(f"{name} {share:.2f}" for name, share in shares)

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        return _best_shares(np.bincount(responses, minlength=self.responses))


def _best_shares(counts: np.ndarray) -> BestFit:
    shares = counts / counts.sum()
    return BestFit(shares, abs(float(xlogy(counts, shares).sum())))
