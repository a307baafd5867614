"""The priors and fast likelihoods of the built-in strategies for two responses."""

from abc import abstractmethod
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from bayes_judgment.categorization.bayes.families import (
    SMALLEST_VARIANCE,
    TURN,
    BoundFamily,
    GuessFamily,
    StrategyFamily,
    noise_from_length,
    unit_length,
    with_constant,
)
from bayes_judgment.categorization.bayes.likelihood import (
    DIFFERENCE,
    PRODUCT,
    SINGLE,
    BoundPath,
    Probits,
    fill_probits,
)
from bayes_judgment.categorization.bayes.priors import KEY_PREFERENCE_SHARE
from bayes_judgment.categorization.strategies import (
    Conjunction,
    Disjunction,
    OneDimensional,
    Quadratic,
)

_SIDES = np.array([1.0, -1.0])


class ProbitFamily(StrategyFamily):
    """A built-in strategy, whose likelihood the compiled kernel can compute."""

    @abstractmethod
    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits: ...

    def fill(
        self,
        rows: np.ndarray,
        stimuli: np.ndarray,
        responses: np.ndarray,
        out: np.ndarray,
        start: int,
    ) -> None:
        fill_probits(
            self.probits(rows[:, :-1].astype(float), stimuli), rows[:, -1], responses, out, start
        )


class ProbitBound(BoundFamily, ProbitFamily):
    must_divide = True

    def fill_path(
        self,
        path: BoundPath,
        stimuli: np.ndarray,
        responses: np.ndarray,
        out: np.ndarray,
        start: int,
    ) -> None:
        first, last = (self.probits(end, stimuli) for end in (path.first, path.last))
        moving = first._replace(
            first=np.vstack([first.first, last.first - first.first]),
            second=np.vstack([first.second, last.second - first.second]),
            features=np.hstack([first.features, first.features * path.progress[:, None]]),
        )
        fill_probits(moving, path.lapse, responses, out, start, path.blur)


class CoinFamily(GuessFamily, ProbitFamily):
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


class RuleFamily(ProbitBound):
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
        return Probits(SINGLE, line, line, with_constant(stimuli[:, self.strategy.dimension]))


class DisjunctionFamily(ProbitBound):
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
        features = with_constant(stimuli[:, self.strategy.dimension])
        lines = _threshold(lower, 1 / sigma), _threshold(upper, 1 / sigma)
        return Probits(DIFFERENCE, *lines, features, label)


class ConjunctionFamily(ProbitBound):
    strategy: Conjunction
    sigma_column = 2
    size = 4

    def lay_out(self) -> None:
        pairs = range(len(self.strategy.pairs))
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
        return Probits(PRODUCT, lines[0], lines[1], with_constant(stimuli), parameters[:, 5])


class LinearFamily(ProbitBound):
    """Every direction is equally likely once the stimuli are whitened."""

    sigma_column = -1

    def lay_out(self) -> None:
        features = self.features(self.stimuli)
        self.centre = features.mean(axis=0)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.T, bias=True)))
        self.whitening = axes / np.sqrt(np.abs(variances) + SMALLEST_VARIANCE) @ axes.T
        self.size = features.shape[1] + 2
        self.nodes_per_variant = min(2 ** (self.size + 6), 4096)

    def features(self, stimuli: np.ndarray) -> np.ndarray:
        return stimuli

    @property
    def position_size(self) -> int:
        return self.size - 1

    def noise(self, z: np.ndarray) -> np.ndarray:
        return noise_from_length(z[:, :-2], self.quantiles)

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        weights = unit_length(z[:, :-2]) @ self.whitening
        offset = weights @ self.centre + self._distance(z[:, -2])
        return self._rows(weights, offset, self._sigma(z))

    def moved(self, z: np.ndarray, step: np.ndarray) -> np.ndarray:
        direction, length = unit_length(z[:, :-2]), np.linalg.norm(z[:, :-2], axis=1, keepdims=True)
        turn = TURN * step[:, :-1]
        turn -= direction * (turn * direction).sum(axis=1, keepdims=True)
        return np.column_stack(
            [length * unit_length(direction + turn), z[:, -2] + step[:, -1], z[:, -1]]
        )

    def between(self, first: np.ndarray, last: np.ndarray, progress: float) -> np.ndarray:
        line = super().between(first / first[:, -1:], last / last[:, -1:], progress)
        return self._rows(line[:, :-2], line[:, -2], line[:, -1])

    def _rows(self, weights: np.ndarray, offset: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return np.column_stack([weights, offset, noise]) / np.linalg.norm(weights, axis=1)[:, None]

    def probits(self, parameters: np.ndarray, stimuli: np.ndarray) -> Probits:
        line = np.vstack([-parameters[:, -2], parameters[:, :-2].T]) / parameters[:, -1]
        return Probits(SINGLE, line, line, with_constant(stimuli))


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


def _threshold(criterion: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return np.array([-gain * criterion, gain])
