"""Gradual change within a strategy: noise that falls, and a bound that moves.

A node is a whole smooth path through the session, so the sum over switch points need not know of
drift. The group informs each path's *course*: steady, moving, or sharpening at some speed. Half of
the bounds that sharpen also move.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from bayes_judgment.categorization.bayes.families import BoundFamily, StrategyFamily
from bayes_judgment.categorization.bayes.likelihood import Blur, BoundPath

#: Sharpening begins at this σ, in SDs of the stimuli, where responses barely show the bound.
#: Any less, and those who start near chance would seem to switch from something else.
LOOSEST = 6.0
#: Ranges of half-time, equally wide on a log scale. The slowest comes first.
SPEEDS = 4
COURSES = ["steady", "moving", *(f"sharpening, speed {speed + 1}" for speed in range(SPEEDS))]
#: The longest half-time is so many times the shortest.
SPEED_RANGE = 32
#: Any quicker, and sharpening would be a switch from guessing. Long sessions raise it.
SHORTEST_HALF_TIME = 15
_HALF_TIMES_IN_SESSION = 40
_EARLIEST_ONSET = -0.15  # in sessions, so that some people begin part of the way down
_LONG_AGO = -1e9
# The four kinds of path are variants, so that each gets clouds of nodes of its own.
_MOVES, _SHARPENS, _KINDS = 1, 2, 4


def shortest_half_time(trials: int) -> float:
    """In a session of so many trials."""
    return max(SHORTEST_HALF_TIME, trials / _HALF_TIMES_IN_SESSION)


class NoiseCurve(NamedTuple):
    """σ is `LOOSEST` until the onset. Then its excess over the floor halves in each half-time."""

    floor: np.ndarray  # in SDs of the stimuli
    onset: np.ndarray
    half_time: np.ndarray

    @property
    def excess(self) -> np.ndarray:
        return np.maximum(LOOSEST - self.floor, 0)

    def at(self, trial: np.ndarray | float) -> np.ndarray:
        halvings = np.maximum(trial - self.onset, 0) / self.half_time
        return self.floor + self.excess * np.exp2(-np.minimum(halvings, 60))

    def steepest_fall(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The most that σ falls between these trials, in halvings per 100 trials."""
        rate = 100 / self.half_time * (1 - self.floor / self.at(start))
        return np.where(self.onset < stop, rate, 0.0)


class DriftingFamily(StrategyFamily):
    """A bound's prior, with a path. Its stimuli have the trial, from 0, as a last column.

    The coordinates are the steady bound's, the speed, the onset, and a step for each that moves.
    The parameters are the bound on the first trial, the bound on the last, and a `NoiseCurve`.
    """

    def __init__(self, steady: BoundFamily, trials: int) -> None:
        super().__init__(steady.strategy, steady.stimuli, steady.quantiles, steady.response_count)
        self.must_divide, self.has_sides = steady.must_divide, steady.has_sides
        self.steady, self.trials = steady, trials
        self.size = steady.size + 2 + steady.position_size
        self.variant_shares = np.repeat(steady.variant_shares, _KINDS)
        self.nodes_per_variant = steady.nodes_per_variant // _KINDS
        self._width = len(steady.strategy.parameters)

    def draw_layouts(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.steady.draw_layouts(count, rng)

    def layout_share(self, layout: np.ndarray) -> np.ndarray:
        return self.steady.layout_share(layout)

    def starts(self, stimuli: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z, variant = self.steady.starts(stimuli[:, :-1], responses)
        return np.pad(z, ((0, 0), (0, self.size - self.steady.size))), variant * _KINDS

    def relatives(
        self, z: np.ndarray, variant: np.ndarray, first_trial: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        z, size, is_level = z.copy(), self.steady.size, variant & _SHARPENS == 0
        # A quick fall in noise that is just beginning is near enough to none to climb from.
        onset = (first_trial / self.trials - _EARLIEST_ONSET / 2) / (1 - _EARLIEST_ONSET)
        z[is_level, size], z[is_level, size + 1] = 0.5, ndtri(np.sqrt(onset[is_level]))
        kinds = np.arange(_KINDS)
        used = np.array([self.used(kind) for kind in kinds.tolist()])[:, None]
        return z * used, self.side(variant) * _KINDS + kinds[:, None]

    def side(self, variant: np.ndarray) -> np.ndarray:
        return variant // _KINDS

    def kind(self, variant: np.ndarray) -> np.ndarray:
        return variant % _KINDS

    def used(self, variant: int) -> np.ndarray:
        parts = [True, bool(variant & _SHARPENS), bool(variant & _MOVES)]
        return np.repeat(parts, [self.steady.size, 2, self.steady.position_size])

    def course(self, z: np.ndarray, variant: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sharpens = variant & _SHARPENS > 0
        speed = np.minimum((SPEEDS * self._speed(z)).astype(int), SPEEDS - 1)
        return np.where(sharpens, 2 + speed, variant & _MOVES), np.where(sharpens, 2 / SPEEDS, 1.0)

    def _speed(self, z: np.ndarray) -> np.ndarray:
        return ndtr(z[:, self.steady.size])

    def lapse(self, z: np.ndarray) -> np.ndarray:
        return self.steady.lapse(z[:, : self.steady.size])

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        steady = self.steady
        middle, onset = z[:, : steady.size], z[:, steady.size + 1]
        step = z[:, steady.size + 2 :] * (variant & _MOVES)[:, None] / 2
        ends = [steady.displaced(middle, each, self.side(variant)) for each in (-step, step)]
        onset = self.trials * (_EARLIEST_ONSET + (1 - _EARLIEST_ONSET) * ndtr(onset) ** 2)
        curve = NoiseCurve(
            steady.noise(middle),
            np.where(variant & _SHARPENS, onset, _LONG_AGO),
            shortest_half_time(self.trials) * SPEED_RANGE ** (1 - self._speed(z)),
        )
        return np.column_stack([*ends, *curve])

    def curve(self, rows: np.ndarray) -> NoiseCurve:
        return NoiseCurve(*rows[:, 2 * self._width : 2 * self._width + 3].T.astype(float))

    def _ends(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width = self._width
        return rows[:, :width].astype(float), rows[:, width : 2 * width].astype(float)

    def _progress(self, trial: np.ndarray | float) -> np.ndarray:
        return np.asarray(trial) / max(self.trials - 1, 1)

    def at(self, rows: np.ndarray, trial: float) -> np.ndarray:
        curve = self.curve(rows)
        bound = self.steady.between(*self._ends(rows), float(self._progress(trial)))
        blurred = self.steady.blurred(bound, curve.at(trial) / curve.floor)
        return np.column_stack([blurred, rows[:, -1]])

    def answers(self, parameters: np.ndarray, stimuli: np.ndarray) -> list[np.ndarray]:
        first, last = self._ends(parameters)
        places = first, self.steady.between(first, last, 0.5), last
        return [each for place in places for each in self.steady.answers(place, stimuli)]

    def fill(
        self,
        rows: np.ndarray,
        stimuli: np.ndarray,
        responses: np.ndarray,
        out: np.ndarray,
        start: int,
    ) -> None:
        trial, curve = stimuli[:, -1], self.curve(rows)
        blur = Blur(trial, curve.excess / curve.floor, curve.onset, np.log(2) / curve.half_time)
        path = BoundPath(*self._ends(rows), rows[:, -1], self._progress(trial), blur)
        self.steady.fill_path(path, stimuli[:, :-1], responses, out, start)
