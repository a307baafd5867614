"""Switching probabilities, and the statistics of a history that they act on.

A history's log prior is `natural · statistics`. Both vectors hold, in order, an entry for each
(from, to) switch, one for the trials spent in each strategy, and one for each first strategy.
"""

from typing import Any, NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.nodes import choose

#: The chance of a switch on one trial levels off here. Anything faster is no run of strategies,
#: and would need a bin for every few trials.
MOST_SWITCHING = 0.1


class Rates(NamedTuple):
    """Switching probabilities. Leading axes, such as draws and people, are allowed."""

    first: np.ndarray  # (strategy,) of the first strategy
    hazard: np.ndarray  # (from, to) of starting a new segment, on each trial

    @property
    def stay(self) -> np.ndarray:
        return 1.0 - self.hazard.sum(axis=-1)

    def at(self, index: Any) -> "Rates":
        return Rates(self.first[index], self.hazard[index])

    def scores(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood's gradient by log `first` and log `hazard`, from expected counts."""
        counts = statistics.reshape(*self.first.shape[:-1], -1, self.first.shape[-1])
        switches, trials = counts[..., :-2, :], counts[..., -2, :]
        exposure = (trials - switches.sum(axis=-1)) / self.stay
        return counts[..., -1, :], switches - exposure[..., None] * self.hazard

    @property
    def log_odds(self) -> np.ndarray:
        """Of each switch before its chance levelled off, and 0 where none can occur."""
        room = 1 - self.hazard.sum(axis=-1, keepdims=True) / MOST_SWITCHING
        return np.log(np.where(self.hazard > 0, self.hazard / room.clip(1e-15), 1.0))

    def by_log_odds(self, score: np.ndarray) -> np.ndarray:
        """A gradient by log `hazard`, as one by `log_odds`."""
        return score - self.hazard / MOST_SWITCHING * score.sum(axis=-1, keepdims=True)

    def natural(self) -> np.ndarray:
        """Log odds of each switch (0 where none can occur), log P(stay) and log P(first)."""
        stay = self.stay
        odds = np.where(self.hazard > 0, self.hazard / stay[..., None], 1.0)
        flat = odds.reshape(*stay.shape[:-1], -1)
        return np.log(np.concatenate([flat, stay, self.first], axis=-1))


class Segments(NamedTuple):
    """Histories, as one row per segment, in order of history and then of time."""

    history: np.ndarray
    strategy: np.ndarray
    start: np.ndarray
    stop: np.ndarray  # one past the last trial

    def statistics(self, strategies: int) -> np.ndarray:
        """(history, statistic). The last trial is not counted, as nothing can follow it."""
        counts = np.zeros((self.history[-1] + 1, strategies + 2, strategies))
        begins = self.start == 0
        ends = np.roll(begins, -1)
        source = np.where(begins, strategies + 1, np.roll(self.strategy, 1))
        np.add.at(counts, (self.history, source, self.strategy), 1)
        np.add.at(
            counts[:, strategies], (self.history, self.strategy), self.stop - self.start - ends
        )
        return counts.reshape(len(counts), -1)


def simulate_histories(rates: Rates, trials: np.ndarray, rng: np.random.Generator) -> Segments:
    """One history from the prior for each row of `rates`, of that many `trials`."""
    history, start = np.arange(len(trials)), np.zeros(len(trials), np.int64)
    strategy = choose(rates.first, rng)
    parts = []
    while len(history):
        hazard = rates.hazard[history, strategy]
        length = rng.geometric(hazard.sum(axis=1).clip(1e-15, 1.0))
        stop = np.minimum(start + length, trials[history])
        parts.append([history, strategy, start, stop])
        going = stop < trials[history]
        history, start, strategy = history[going], stop[going], choose(hazard[going], rng)
    columns = np.concatenate(parts, axis=1)
    return Segments(*columns[:, np.argsort(columns[0], kind="stable")])
