"""The probabilities of switching and drifting, and the statistics of a history that they act on.

A history's log prior is `natural · statistics`. Both vectors hold, in order, an entry for each
(period, from, to) switch, for the chances to switch in each (period, strategy), for each first
strategy, and for each course.
"""

from typing import Any, NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.families import NO_COURSE
from bayes_judgment.categorization.bayes.nodes import choose
from bayes_judgment.switching.bayes.periods import boundaries


class Rates(NamedTuple):
    """Leading axes, such as draws and people, are allowed."""

    first: np.ndarray  # (strategy,) of the first strategy
    hazard: np.ndarray  # (period, from, to) that a new segment begins, on each trial
    course: np.ndarray  # (course,) of a new bound's way of drifting

    @property
    def stay(self) -> np.ndarray:
        return 1.0 - self.hazard.sum(axis=-1)

    def at(self, index: Any) -> "Rates":
        return Rates(*(each[index] for each in self))

    def natural(self) -> np.ndarray:
        """Log odds of each switch (0 where none can occur), then the log of each probability."""
        stay = self.stay
        odds = np.where(self.hazard > 0, self.hazard / stay[..., None], 1.0)
        return np.log(joined(odds, stay, self.first, self.course))

    def scores(self, statistics: np.ndarray) -> "Rates":
        """The log-likelihood's gradient by the log of each rate, from expected statistics."""
        shapes = [each.shape for each in (self.hazard, self.stay, self.first, self.course)]
        sizes = [np.prod(shape[self.first.ndim - 1 :]) for shape in shapes]
        parts = np.split(statistics, np.cumsum(sizes)[:-1].tolist(), axis=-1)
        switches, chances, first, course = map(np.reshape, parts, shapes)
        exposure = (chances - switches.sum(axis=-1)) / self.stay
        return Rates(first, switches - exposure[..., None] * self.hazard, course)


def joined(
    switches: np.ndarray, chances: np.ndarray, first: np.ndarray, course: np.ndarray
) -> np.ndarray:
    """In the order of the statistics, along the last axis."""
    parts = switches, chances, first, course
    return np.concatenate([each.reshape(*first.shape[:-1], -1) for each in parts], axis=-1)


class Segments(NamedTuple):
    """Histories, as one row per segment, in order of history and then of time."""

    history: np.ndarray
    strategy: np.ndarray
    start: np.ndarray
    stop: np.ndarray  # one past the last trial

    def statistics(self, period: np.ndarray, course: np.ndarray, like: Rates) -> np.ndarray:
        """(history, statistic), from each trial's period and each segment's course."""
        history, strategy, start, stop = self
        count, later, drifts = history[-1] + 1, start > 0, course != NO_COURSE
        first, switches, courses = (np.zeros((count, *each.shape)) for each in like)
        source = np.roll(strategy, 1)
        np.add.at(switches, (history, period[start], source, strategy), later)
        np.add.at(first, (history, strategy), ~later)
        np.add.at(courses, (history, course), drifts)
        # A segment has a chance to end on each trial after its first, up to the next one's first.
        so_far = np.eye(len(like.hazard))[period].cumsum(axis=0)
        chances = np.zeros((count, *like.stay.T.shape))
        np.add.at(
            chances, (history, strategy), so_far[stop.clip(0, len(period) - 1)] - so_far[start]
        )
        return joined(switches, chances.swapaxes(1, 2), first, courses)


def simulate_histories(
    rates: Rates, period: np.ndarray, trials: np.ndarray, rng: np.random.Generator
) -> Segments:
    """One history from the prior for each row of `rates`, of that many `trials`."""
    edges = np.append(boundaries(period), len(period))
    history, strategy = np.arange(len(trials)), choose(rates.first, rng)
    parts, trial = [np.array([history, strategy, 0 * history])], np.ones_like(history)
    while (going := trial < trials[history]).any():
        history, strategy, trial = history[going], strategy[going], trial[going]
        hazard = rates.hazard[history, period[trial], strategy]
        limit = np.minimum(edges[np.searchsorted(edges, trial, "right")], trials[history])
        start = trial + rng.geometric(hazard.sum(axis=1).clip(1e-15, 1.0)) - 1
        switches = start < limit
        strategy = np.where(switches, choose(hazard, rng), strategy)
        parts.append(np.array([history, strategy, start])[:, switches])
        trial = np.where(switches, start + 1, limit)
    columns = np.concatenate(parts, axis=1)
    history, strategy, start = columns[:, np.argsort(columns[0], kind="stable")]
    following = np.roll(start, -1)
    return Segments(history, strategy, start, np.where(following, following, trials[history]))
