"""One person's trials as each strategy sees them."""

from collections.abc import Sequence

import numpy as np

from bayes_judgment.categorization.bayes.catalogue import family_of
from bayes_judgment.categorization.bayes.drift import DriftingFamily
from bayes_judgment.categorization.bayes.families import BoundFamily
from bayes_judgment.categorization.bayes.memory import scratch
from bayes_judgment.categorization.bayes.priors import Quantiles, strategy_quantiles
from bayes_judgment.categorization.sessions import Session
from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.categorization.study import CategorizationStudy


class Observer:
    """Repeated pairs of stimulus and response are computed once; `row` finds each trial's.

    A strategy's `rows` are its parameters and then a lapse rate, for each of its nodes. With
    `drift_over` so many trials, the built-in bounds may drift, and no trial repeats another.
    """

    def __init__(
        self,
        session: Session,
        strategies: Sequence[Strategy],
        quantiles: Quantiles,
        trials: np.ndarray | slice = slice(None),
        drift_over: int = 0,
        local_spread: float = 1.0,
    ) -> None:
        self.answered, self.drifts = session.answered[trials], bool(drift_over)
        time = np.arange(len(self.answered)) * self.drifts
        pairs = np.column_stack([session.stimuli[trials], time, session.responses[trials]])
        distinct, self._answered_row = np.unique(pairs[self.answered], axis=0, return_inverse=True)
        self.row = np.full(len(pairs), len(distinct))
        self.row[self.answered] = self._answered_row
        self.local_spread, self.response_count = local_spread, session.response_count
        self.responses, self.scale = session.responses[trials], session.scale(trials)
        self._responses = distinct[:, -1].astype(np.int64)
        self._views = [strategy.view(distinct[:, :-2], self.scale) for strategy in strategies]
        self.families = [
            family_of(strategy, view[self._answered_row], quantiles, self.response_count)
            for strategy, view in zip(strategies, self._views, strict=True)
        ]
        for place, family in enumerate(self.families):
            family.local_spread = local_spread
            if drift_over and isinstance(family, BoundFamily):
                self.families[place] = DriftingFamily(family, drift_over)
                self._views[place] = np.column_stack([self._views[place], distinct[:, -2]])

    @classmethod
    def of(
        cls, study: CategorizationStudy, person: int, trials: np.ndarray | slice = slice(None)
    ) -> "Observer":
        quantiles = strategy_quantiles(study.priors)
        return cls(study.sessions[person], study.strategies, quantiles, trials)

    def emission(self, rows: Sequence[np.ndarray]) -> np.ndarray:
        """(distinct trial, node), and a last row of ones. The thread's next call overwrites it."""
        emission, start = scratch("emission", len(self._responses) + 1, sum(map(len, rows))), 0
        emission[-1] = 1.0
        for family, view, own in zip(self.families, self._views, rows, strict=True):
            if len(own):
                family.fill(own, view, self._responses, emission, start)
            start += len(own)
        return emission

    def emission_of(self, strategy: int, rows: np.ndarray) -> np.ndarray:
        """The same for one strategy's nodes."""
        return self.emission([rows[: len(rows) * (k == strategy)] for k in range(len(self._views))])

    def stretch(self, strategy: int, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """The answered trials among these: their stimuli as a strategy sees them, and responses."""
        rows = self.row[start:stop][self.answered[start:stop]]
        return self._views[strategy][rows], self._responses[rows]

    def respond(
        self,
        rows: Sequence[np.ndarray],
        strategy: np.ndarray,
        node: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Simulated responses' codes, given a strategy and node per (draw, answered trial)."""
        node = node + np.cumsum([0, *map(len, rows)])[strategy]
        used = np.bincount(node.ravel(), minlength=sum(map(len, rows))) > 0
        masks = np.split(used, np.cumsum([len(own) for own in rows[:-1]]))
        parts = list(zip(self.families, self._views, rows, masks, strict=True))
        column, responses = (np.cumsum(used) - 1)[node], np.zeros(node.shape, np.int8)
        remaining = rng.random(node.shape, np.float32)
        for code in range(self.response_count - 1, 0, -1):
            chances = [
                family.probability(own[mask], view, code)
                for family, view, own, mask in parts
                if mask.any()
            ]
            remaining -= np.hstack(chances)[self._answered_row, column]
            responses += remaining < 0
        return responses
