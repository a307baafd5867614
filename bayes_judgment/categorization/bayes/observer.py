"""One person's trials as each strategy sees them."""

from collections.abc import Sequence

import numpy as np

from bayes_judgment.categorization.bayes.drift import DriftingFamily
from bayes_judgment.categorization.bayes.families import BoundFamily, family_of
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
        pairs = np.column_stack(
            [session.stimuli[trials], time, 2.0 * session.responses[trials] - 1]
        )
        distinct, self._answered_row = np.unique(pairs[self.answered], axis=0, return_inverse=True)
        self.row = np.full(len(pairs), len(distinct))
        self.row[self.answered] = self._answered_row
        self.local_spread = local_spread
        self.sign = (pairs[:, -1] * self.answered).astype(np.int8)  # 1 for A, -1 for B, else 0
        self._sign, scale = distinct[:, -1], session.scale(trials)
        self._views = [strategy.view(distinct[:, :-2], scale) for strategy in strategies]
        self.families = [
            family_of(strategy, view[self._answered_row], quantiles)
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
        emission, start = scratch("emission", len(self._sign) + 1, sum(map(len, rows))), 0
        emission[-1] = 1.0
        for family, view, own in zip(self.families, self._views, rows, strict=True):
            if len(own):
                family.fill(own, view, self._sign, emission, start)
            start += len(own)
        return emission

    def respond(
        self,
        rows: Sequence[np.ndarray],
        strategy: np.ndarray,
        node: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Simulated responses (1 for A), given a strategy and node per (draw, answered trial)."""
        node = node + np.cumsum([0, *map(len, rows)])[strategy]
        used = np.bincount(node.ravel(), minlength=sum(map(len, rows))) > 0
        masks = np.split(used, np.cumsum([len(own) for own in rows[:-1]]))
        p_a = np.hstack(
            [
                family.probability(own[mask], view)
                for family, view, own, mask in zip(
                    self.families, self._views, rows, masks, strict=True
                )
                if mask.any()
            ]
        )
        chance = p_a[self._answered_row, (np.cumsum(used) - 1)[node]]
        return (rng.random(chance.shape, np.float32) < chance).astype(np.int8)
