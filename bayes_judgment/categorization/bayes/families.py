"""What a strategy's prior over a segment's parameters is, with its likelihood.

A prior is a map from standard normal coordinates, plus a discrete variant (a side or a corner),
to the strategy's own parameter rows. Criteria and noise are in standard deviations of the
person's stimuli along the bound's normal, so no result depends on the stimuli's units.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import chdtr, ndtr, ndtri

from bayes_judgment.categorization.bayes.likelihood import SMALLEST_LAPSE, BoundPath
from bayes_judgment.categorization.bayes.priors import Quantiles
from bayes_judgment.categorization.keys import A
from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.categorization.strategies.base import chance_of

SMALLEST_VARIANCE = 1e-2  # in the 0-100 space; keeps collinear stimuli workable
_ROWS_AT_ONCE = 256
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
    must_divide = False
    #: Whether draws on different sides of a bound must be summarised apart.
    has_sides = False
    #: The SD of the stimuli in a run of trials, as a share of their SD in the whole session.
    local_spread = 1.0

    def __init__(
        self, strategy: Strategy, stimuli: np.ndarray, quantiles: Quantiles, response_count: int = 2
    ) -> None:
        self.strategy, self.stimuli, self.quantiles = strategy, stimuli, quantiles
        self.response_count = response_count
        self.mean = stimuli.mean(axis=0)
        self.deviation = np.sqrt(stimuli.var(axis=0) + SMALLEST_VARIANCE)
        self.lay_out()

    def lay_out(self) -> None:  # noqa: B027
        """Set the coordinates and variants, where they depend on the strategy or its stimuli."""

    @abstractmethod
    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        """The strategy's parameter rows at coordinates `z` (node, size)."""

    def lapse(self, z: np.ndarray) -> np.ndarray:
        return np.maximum(self.quantiles["lapse"](z[:, -1]), SMALLEST_LAPSE)

    def rows(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        """The parameters, and then the lapse rate."""
        return np.column_stack([self.parameters(z, variant), self.lapse(z)])

    def draw_layouts(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Layouts are variants that are too many to list, so the prior draws them by number.

        A node's variant is its layout times the number of listed variants, plus its listed one.
        """
        return np.zeros(count, np.int64)

    def layout_share(self, layout: np.ndarray) -> np.ndarray:
        return np.ones(len(layout))

    def starts(self, stimuli: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates and variants near which these trials' posterior may have a peak."""
        return np.empty((0, self.size)), np.empty(0, np.int64)

    def relatives(
        self, z: np.ndarray, variant: np.ndarray, first_trial: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """(relative, node, ...) the same for other kinds of path, from the peaks of some."""
        return z[None], variant[None]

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
        self,
        rows: np.ndarray,
        stimuli: np.ndarray,
        responses: np.ndarray,
        out: np.ndarray,
        start: int,
    ) -> None:
        """Write P(response) for `rows`, each a node's parameters and then its lapse rate."""
        for low in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[low : low + _ROWS_AT_ONCE].astype(float)
            given, lapse = chance_of(self.strategy, some[:, :-1], stimuli, responses), some[:, -1]
            columns = slice(start + low, start + low + len(some))
            out[: len(responses), columns] = self.with_lapses(given.T, lapse)

    def with_lapses(self, chance: np.ndarray, lapse: np.ndarray) -> np.ndarray:
        """In a lapse, every response is equally likely."""
        return lapse / self.response_count + (1 - lapse) * chance

    def probability(self, rows: np.ndarray, stimuli: np.ndarray, code: int = A) -> np.ndarray:
        """The chance of the response with this code, lapses included, as (trial, row)."""
        out = np.empty((len(stimuli), len(rows)), np.float32)
        self.fill(rows, stimuli, np.full(len(stimuli), code), out, 0)
        return out

    def _criterion(self, z: np.ndarray, dimension: int | np.ndarray) -> np.ndarray:
        return self.mean[dimension] + self.deviation[dimension] * self._distance(z)

    def _distance(self, z: np.ndarray) -> np.ndarray:
        """From the mean stimulus, in SDs. Where the stimuli wander, bounds wander with them."""
        return self.local_spread * self.quantiles["criterion"](z) + (1 - self.local_spread) * z


class OwnFamily(StrategyFamily):
    """A strategy with no compiled likelihood, such as a user's, under the prior that it states."""

    def lay_out(self) -> None:
        self.size = len(self.strategy.parameters) + 1
        self.nodes_per_variant = min(128 * 2 ** (self.size - 1), 4096)

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        return self.strategy.prior(ndtr(z[:, :-1]), self.stimuli)


class BoundFamily(StrategyFamily):
    """A bound that is followed with some noise. Its first coordinates say where it lies."""

    sigma_column: int
    has_sides = True

    @abstractmethod
    def fill_path(
        self,
        path: BoundPath,
        stimuli: np.ndarray,
        responses: np.ndarray,
        out: np.ndarray,
        start: int,
    ) -> None:
        """As `fill`, for bounds that drift."""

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

    def displaced(self, z: np.ndarray, step: np.ndarray, variant: np.ndarray) -> np.ndarray:
        """That bound's parameters."""
        return self.parameters(self.moved(z, step), variant)

    def between(self, first: np.ndarray, last: np.ndarray, progress: float) -> np.ndarray:
        """The parameters that lie so far on the way from one bound's to another's."""
        return first + progress * (last - first)

    def blurred(self, parameters: np.ndarray, factor: np.ndarray) -> np.ndarray:
        """The same bounds, with each σ multiplied by its factor."""
        parameters = parameters.copy()
        parameters[:, self.sigma_column] *= factor
        return parameters


class GuessFamily(StrategyFamily):
    """Guessing has no lapse rate of its own: a lapse is a guess."""

    size = 1
    nodes_per_variant = 2  # one for each half that the error estimate compares

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        return np.empty((len(z), 0))

    def lapse(self, z: np.ndarray) -> np.ndarray:
        return np.full(len(z), SMALLEST_LAPSE)


def noise_from_length(direction: np.ndarray, quantiles: Quantiles) -> np.ndarray:
    """A direction's length sets the noise, as in a probit, so that posteriors are near Gaussian."""
    squared = np.square(direction).sum(axis=1)
    return quantiles["noise"](-ndtri(chdtr(direction.shape[1], squared)))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def with_constant(stimuli: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(stimuli)), stimuli])
