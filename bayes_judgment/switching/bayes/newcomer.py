"""Someone who has a participant's stimuli, and switches and bounds of their own from the prior."""

from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.bound_draws import KEPT_DRAWS
from bayes_judgment.categorization.bayes.evidence import Evidence
from bayes_judgment.categorization.bayes.likelihood import NodeTable
from bayes_judgment.categorization.bayes.nodes import choose
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.switching.bayes.decoding import on_each_trial
from bayes_judgment.switching.bayes.rates import Rates, Segments, simulate_histories
from bayes_judgment.switching.bayes.reach import reach, window_of


class Newcomer(NamedTuple):
    observer: Observer
    period: np.ndarray  # of each trial
    rows: list[np.ndarray]  # for each strategy, draws from its prior with every course alike
    course: np.ndarray  # (strategy, draw)
    reach: np.ndarray  # (window, strategy, draw) each draw's chance within its course

    @classmethod
    def like(cls, evidence: Evidence, period: np.ndarray) -> "Newcomer":
        observer = evidence.observer
        drawn = [(nodes, nodes.draw(KEPT_DRAWS, evidence.rng)) for nodes in evidence.nodes]
        rows = [nodes.rows[own] for nodes, own in drawn]
        course = np.array([nodes.course[own] for nodes, own in drawn])
        weight = 1 / (course[:, :, None] == course[:, None]).sum(axis=-1)
        offsets = KEPT_DRAWS * np.arange(len(rows) + 1)
        table = NodeTable(observer.emission(rows), observer.row, weight.ravel(), offsets)
        chances = reach(observer, table, course.ravel()).reshape(-1, *course.shape) * weight
        return cls(observer, period, rows, course, chances)

    def histories(
        self, rates: Rates, rng: np.random.Generator, trials: np.ndarray | None = None
    ) -> tuple[Segments, np.ndarray]:
        """One for each draw of `rates`, and each segment's place in its strategy's `rows`."""
        trials = np.full(len(rates.first), len(self.period)) if trials is None else trials
        segments = simulate_histories(rates, self.period, trials, rng)
        history, strategy, start, _ = segments
        of_course = np.take_along_axis(rates.course[history], self.course[strategy], axis=1)
        return segments, choose(of_course * self.reach[window_of(start, self.reach), strategy], rng)

    def responses(
        self, segments: Segments, node: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """(history, answered trial)"""
        histories = np.arange(segments.history[-1] + 1)
        segment = on_each_trial(segments, histories)[:, self.observer.answered]
        return self.observer.respond(self.rows, segments.strategy[segment], node[segment], rng)

    def session(self, rates: Rates, rng: np.random.Generator) -> np.ndarray:
        """(draw, answered trial), for each draw of `rates`."""
        return self.responses(*self.histories(rates, rng), rng)
