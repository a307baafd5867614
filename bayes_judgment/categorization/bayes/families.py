"""Each strategy's prior over a segment's parameters, and its fast likelihood.

A prior is a map from standard normal coordinates, plus a discrete variant (a side or a corner),
to the strategy's own parameter rows. Criteria and noise are in standard deviations of the
person's stimuli along the bound's normal, so no result depends on the stimuli's units.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.special import chdtr, ndtr, ndtri

from bayes_judgment.categorization.bayes.likelihood import (
    DIFFERENCE,
    PRODUCT,
    SINGLE,
    SMALLEST_LAPSE,
    Probits,
    fill_probits,
)
from bayes_judgment.categorization.bayes.priors import KEY_PREFERENCE_SHARE, Quantiles
from bayes_judgment.categorization.strategies import (
    BiasedGuess,
    Conjunction,
    Disjunction,
    Guess,
    Linear,
    OneDimensional,
    Quadratic,
    Strategy,
)
from bayes_judgment.categorization.strategies.base import check_probabilities

_SMALLEST_VARIANCE = 1e-2  # in the 0-100 space; keeps collinear stimuli workable
_SIDES = np.array([1.0, -1.0])
#: The SD of a moving linear bound's turn over a whole session, in radians.
TURN = 0.5
#: The course of a node that cannot drift.
NO_COURSE = -1


class StrategyFamily(ABC):
    """A strategy's prior for one person's stimuli, which are as the strategy sees them."""

    size: int  # continuous coordinates, the lapse rate's being the last
    variant_shares = np.ones(1)
    nodes_per_variant = 256
    #: Whether the prior keeps only bounds that have stimuli on both sides.
    must_divide = True
    #: The SD of the stimuli in a run of trials, as a share of their SD in the whole session.
    local_spread = 1.0

    def __init__(self, strategy: Strategy, stimuli: np.ndarray, quantiles: Quantiles) -> None:
        self.strategy, self.stimuli, self.quantiles = strategy, stimuli, quantiles
        self.mean = stimuli.mean(axis=0)
        self.deviation = np.sqrt(stimuli.var(axis=0) + _SMALLEST_VARIANCE)

    @abstractmethod
    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        """The strategy's parameter rows at coordinates `z` (node, size)."""

    def lapse(self, z: np.ndarray) -> np.ndarray:
        return np.maximum(self.quantiles["lapse"](z[:, -1]), SMALLEST_LAPSE)

    def side(self, variant: np.ndarray) -> np.ndarray:
        """Variants of one side, or corner, can be summarised together."""
        return variant

    def kind(self, variant: np.ndarray) -> np.ndarray:
        """The variants of each kind have a prior of their own, which sums to 1."""
        return np.zeros_like(variant)

    def used(self, variant: int) -> np.ndarray:
        """Which coordinates this variant's predictions depend on."""
        return np.ones(self.size, bool)

    def course(self, z: np.ndarray, variant: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each node's course, and that course's mass if each kind's prior sums to 1."""
        return np.full(len(z), NO_COURSE), np.ones(len(z))

    def at(self, rows: np.ndarray, trial: float) -> np.ndarray:
        """The strategy's own parameters on this trial, and then the lapse rate."""
        return rows

    def answers(self, parameters: np.ndarray, stimuli: np.ndarray) -> list[np.ndarray]:
        """P(A) without lapses as (stimulus, node), for each place that the bound passes."""
        return [self.probability(np.column_stack([parameters, np.zeros(len(parameters))]), stimuli)]

    def fill(
        self, rows: np.ndarray, stimuli: np.ndarray, sign: np.ndarray, out: np.ndarray, start: int
    ) -> None:
        """Write P(response) for `rows`, each a node's parameters and then its lapse rate."""
        p_a = self.strategy.probability(rows[:, :-1].astype(float), stimuli)
        check_probabilities(self.strategy, p_a, (len(rows), len(stimuli)))
        lean = (p_a.T - 0.5) * (1 - rows[:, -1])
        out[: len(sign), start : start + len(rows)] = 0.5 + sign[:, None] * lean

    def probability(self, rows: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """P(A), lapses included, as (trial, row)."""
        out = np.empty((len(stimuli), len(rows)), np.float32)
        self.fill(rows, stimuli, np.ones(len(stimuli)), out, 0)
        return out

    def _criterion(self, z: np.ndarray, dimension: int | np.ndarray) -> np.ndarray:
        return self.mean[dimension] + self.deviation[dimension] * self._distance(z)

    def _distance(self, z: np.ndarray) -> np.ndarray:
        """From the mean stimulus, in SDs. Where the stimuli wander, bounds wander with them."""
        return self.local_spread * self.quantiles["criterion"](z) + (1 - self.local_spread) * z


class OwnFamily(StrategyFamily):
    """A user's strategy, under the prior that it states."""

    must_divide = False

    def __init__(self, strategy: Strategy, stimuli: np.ndarray, quantiles: Quantiles) -> None:
        super().__init__(strategy, stimuli, quantiles)
        self.size = len(strategy.parameters) + 1
        self.nodes_per_variant = min(128 * 2 ** (self.size - 1), 4096)

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        return self.strategy.prior(ndtr(z[:, :-1]), self.stimuli)


class ProbitFamily(StrategyFamily):
    """A built-in strategy, whose likelihood the compiled kernel can compute."""

    @abstractmethod
    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits: ...

    def fill(
        self, rows: np.ndarray, stimuli: np.ndarray, sign: np.ndarray, out: np.ndarray, start: int
    ) -> None:
        fill_probits(
            self.probits(rows[:, :-1].astype(float), stimuli), rows[:, -1], sign, out, start
        )


class BoundFamily(ProbitFamily):
    """A bound that is followed with some noise. Its first coordinates say where it lies."""

    sigma_column: int

    @property
    def position_size(self) -> int:
        return self.size - 2

    def noise(self, z: np.ndarray) -> np.ndarray:
        """Each node's σ, in standard deviations of the stimuli in a run of trials."""
        return self.quantiles["noise"](z[:, -2])

    def _sigma(self, z: np.ndarray) -> np.ndarray:
        return self.local_spread * self.noise(z)

    def moved(self, z: np.ndarray, step: np.ndarray) -> np.ndarray:
        """The coordinates of another bound with the same noise and lapse rate."""
        return z + np.pad(step, ((0, 0), (0, self.size - self.position_size)))

    def between(self, first: np.ndarray, last: np.ndarray, progress: float) -> np.ndarray:
        """The parameters whose `probits` lie so far on the way from one bound's to another's."""
        return first + progress * (last - first)

    def blurred(self, parameters: np.ndarray, factor: np.ndarray) -> np.ndarray:
        """The same bounds, with each σ multiplied by its factor."""
        parameters = parameters.copy()
        parameters[:, self.sigma_column] *= factor
        return parameters


class CoinFamily(ProbitFamily):
    """Guessing has no lapse rate of its own: a lapse is a guess."""

    size = 1
    nodes_per_variant = 2  # one for each half that the error estimate compares
    must_divide = False

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        return np.empty((len(z), 0))

    def lapse(self, z: np.ndarray) -> np.ndarray:
        return np.full(len(z), SMALLEST_LAPSE)

    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits:
        level = ndtri(parameters.T) if parameters.size else np.zeros((1, len(parameters)))
        return Probits(SINGLE, level.clip(-8, 8), level, np.ones((len(stimuli), 1)))


class BiasFamily(CoinFamily):
    """Mostly a mild bias, and sometimes a preference that can reach one key alone."""

    variant_shares = np.array([1 - KEY_PREFERENCE_SHARE, KEY_PREFERENCE_SHARE])
    nodes_per_variant = 64

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        mild, strong = self.quantiles["bias"](z), self.quantiles["key_preference"](z)
        return np.where(variant[:, None] == 0, mild, strong)


class RuleFamily(BoundFamily):
    strategy: OneDimensional
    sigma_column = 1
    size = 3
    variant_shares = np.full(2, 1 / 2)

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        axis = self.strategy.dimension
        sigma = self.deviation[axis] * self._sigma(z)
        return np.column_stack([self._criterion(z[:, 0], axis), sigma, _SIDES[variant]])

    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits:
        criterion, sigma, side = parameters.T
        line = _threshold(criterion, side / sigma)
        return Probits(SINGLE, line, line, _with_constant(stimuli[:, self.strategy.dimension]))


class DisjunctionFamily(BoundFamily):
    strategy: Disjunction
    sigma_column = 2
    size = 4
    variant_shares = np.full(2, 1 / 2)
    nodes_per_variant = 512

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        axis = self.strategy.dimension
        # The lesser of two independent criteria, then the greater given it: each pair occurs once.
        above_lower = np.sqrt(ndtr(-z[:, 0]))
        ordered = -ndtri(np.array([above_lower, above_lower * ndtr(-z[:, 1])]))
        sigma = self.deviation[axis] * self._sigma(z)
        return np.column_stack([*self._criterion(ordered, axis), sigma, _SIDES[variant]])

    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits:
        lower, upper, sigma, label = parameters.T
        features = _with_constant(stimuli[:, self.strategy.dimension])
        lines = _threshold(lower, 1 / sigma), _threshold(upper, 1 / sigma)
        return Probits(DIFFERENCE, *lines, features, label)


class ConjunctionFamily(BoundFamily):
    strategy: Conjunction
    sigma_column = 2
    size = 4

    def __init__(self, strategy: Conjunction, stimuli: np.ndarray, quantiles: Quantiles) -> None:
        super().__init__(strategy, stimuli, quantiles)
        pairs = range(len(strategy.pairs))
        self.variants = np.array(list(product(_SIDES, _SIDES, _SIDES, pairs)))
        self.variant_shares = np.full(len(self.variants), 1 / len(self.variants))

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        choices = self.variants[variant]
        axes = self.strategy.pairs[choices[:, -1].astype(int)]
        sigma = np.sqrt(self.deviation[axes].prod(axis=1)) * self._sigma(z)
        return np.column_stack([self._criterion(z[:, :2], axes), sigma, choices])

    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits:
        axes = self.strategy.pairs[parameters[:, -1].astype(int)]
        lines = np.zeros((2, stimuli.shape[1] + 1, len(parameters)))
        for index, line in enumerate(lines):
            gain = parameters[:, 3 + index] / parameters[:, 2]
            line[0] = -gain * parameters[:, index]
            line[1 + axes[:, index], np.arange(len(parameters))] = gain
        return Probits(PRODUCT, lines[0], lines[1], _with_constant(stimuli), parameters[:, 5])


class LinearFamily(BoundFamily):
    """Every direction is equally likely once the stimuli are whitened."""

    sigma_column = -1

    def __init__(self, strategy: Strategy, stimuli: np.ndarray, quantiles: Quantiles) -> None:
        super().__init__(strategy, stimuli, quantiles)
        features = self.features(stimuli)
        self.centre = features.mean(axis=0)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.T, bias=True)))
        self.whitening = axes / np.sqrt(np.abs(variances) + _SMALLEST_VARIANCE) @ axes.T
        self.size = features.shape[1] + 2
        self.nodes_per_variant = min(2 ** (self.size + 6), 4096)

    def features(self, stimuli: np.ndarray) -> np.ndarray:
        return stimuli

    @property
    def position_size(self) -> int:
        return self.size - 1

    def noise(self, z: np.ndarray) -> np.ndarray:
        # The direction's length sets the noise, as in a probit, so posteriors are near Gaussian.
        squared = np.square(z[:, :-2]).sum(axis=1)
        return self.quantiles["noise"](-ndtri(chdtr(self.size - 2, squared)))

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        weights = _unit(z[:, :-2]) @ self.whitening
        offset = weights @ self.centre + self._distance(z[:, -2])
        return self._rows(weights, offset, self._sigma(z))

    def moved(self, z: np.ndarray, step: np.ndarray) -> np.ndarray:
        direction, length = _unit(z[:, :-2]), np.linalg.norm(z[:, :-2], axis=1, keepdims=True)
        turn = TURN * step[:, :-1]
        turn -= direction * (turn * direction).sum(axis=1, keepdims=True)
        return np.column_stack([length * _unit(direction + turn), z[:, -2] + step[:, -1], z[:, -1]])

    def between(self, first: np.ndarray, last: np.ndarray, progress: float) -> np.ndarray:
        line = super().between(first / first[:, -1:], last / last[:, -1:], progress)
        return self._rows(line[:, :-2], line[:, -2], line[:, -1])

    def _rows(self, weights: np.ndarray, offset: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return np.column_stack([weights, offset, noise]) / np.linalg.norm(weights, axis=1)[:, None]

    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits:
        line = np.vstack([-parameters[:, -2], parameters[:, :-2].T]) / parameters[:, -1]
        return Probits(SINGLE, line, line, _with_constant(stimuli))


class QuadraticFamily(LinearFamily):
    """A linear bound on the stimuli and their products."""

    strategy: Quadratic

    def features(self, stimuli: np.ndarray) -> np.ndarray:
        return self.strategy.features(stimuli)[:, 1:]

    def _rows(self, weights: np.ndarray, offset: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return np.column_stack([-offset, weights]) / noise[:, None]

    between = BoundFamily.between

    def blurred(self, parameters: np.ndarray, factor: np.ndarray) -> np.ndarray:
        return parameters / factor[:, None]

    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits:
        return Probits(SINGLE, parameters.T, parameters.T, self.strategy.features(stimuli))


_BUILT_IN: dict[type, Callable[..., StrategyFamily]] = {
    Guess: CoinFamily,
    BiasedGuess: BiasFamily,
    OneDimensional: RuleFamily,
    Disjunction: DisjunctionFamily,
    Conjunction: ConjunctionFamily,
    Linear: LinearFamily,
    Quadratic: QuadraticFamily,
}


def family_of(strategy: Strategy, stimuli: np.ndarray, quantiles: Quantiles) -> StrategyFamily:
    """A subclass of a built-in strategy may predict anything, so it counts as a user's own."""
    return _BUILT_IN.get(type(strategy), OwnFamily)(strategy, stimuli, quantiles)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _with_constant(stimuli: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(stimuli)), stimuli])


def _threshold(criterion: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return np.array([-gain * criterion, gain])
