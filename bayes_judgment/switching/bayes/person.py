"""One person's evidence, and the exact computations that a fit asks of it."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from bayes_judgment.categorization.bayes.evidence import Evidence
from bayes_judgment.categorization.bayes.likelihood import NodeTable
from bayes_judgment.categorization.bayes.nodes import choose
from bayes_judgment.switching.bayes.binning import BinnedPerson, bin_person
from bayes_judgment.switching.bayes.integration import integrate
from bayes_judgment.switching.bayes.rates import Rates, Segments
from bayes_judgment.switching.bayes.recursion import (
    ForwardMessages,
    backward_pass,
    expected_statistics,
    forward_pass,
    sample_histories,
)

# Each posterior draw chooses among one of this many interleaved parts of the pool.
_PARTS = 4


class Pool(NamedTuple):
    """Histories drawn exactly under a few posterior draws of the rates."""

    segments: Segments
    node: np.ndarray  # of each segment, among its own strategy's nodes
    statistics: np.ndarray  # (history, statistic)
    log_proposal: np.ndarray  # (history,) log density of the pool, less the history's evidence
    expected: np.ndarray  # (draw, statistic) exact posterior means under each of those draws

    def reweight(self, rates: Rates, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A history for each draw of `rates`, and each history's posterior probability.

        The rates act on a history through its statistics alone, so the weights are cheap.
        """
        natural = rates.natural()
        centre = natural.mean(axis=0)
        level = self.statistics @ centre - self.log_proposal
        # Centred, so that single precision is enough.
        features = np.column_stack([self.statistics - self.statistics.mean(axis=0), level])
        features[:, -1] -= level.max()
        slopes = np.column_stack([natural - centre, np.ones(len(natural))]).astype(np.float32)
        chosen, probability = np.empty(len(natural), np.int64), np.zeros(len(level))
        parts = min(_PARTS, len(natural))
        for part in range(parts):
            weights = slopes[part::parts] @ features[part::parts].T.astype(np.float32)
            weights -= weights.max(axis=1, keepdims=True)
            np.exp(weights.clip(-60, out=weights), out=weights)
            chosen[part::parts] = part + parts * choose(weights, rng)
            probability[part::parts] = (1 / weights.sum(axis=1)) @ weights
        return chosen, probability / probability.sum()


class Person:
    """Someone who may switch on any trial."""

    error = np.inf  # the standard error of the log evidence, once it has been integrated

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.trials = evidence, len(evidence.observer.row)

    def binned(self, rates: Rates, bins: int) -> BinnedPerson:
        """Refine the nodes for these reference rates, and condense the sum over switch points."""
        table, forward, backward, self.error = integrate(self.evidence, rates)
        return bin_person(table, rates, forward, backward, bins)

    def expected(self, draws: Rates) -> np.ndarray:
        """(draw, statistic) exact posterior means."""
        table = self._table()
        return np.array(
            [_expected(table, each, forward_pass(table, each)) for each in map(Rates, *draws)]
        )

    def pool(self, draws: Rates, each: int) -> Pool:
        table, found, nodes, values, expected = self._table(), [], [], [], []
        for index, rates in enumerate(map(Rates, *draws)):
            forward = forward_pass(table, rates, keep_mass=True)
            segments, node = sample_histories(table, rates, forward, each, self.evidence.rng)
            found.append(segments._replace(history=segments.history + index * each))
            nodes.append(node - table.offsets[segments.strategy])
            values.append(forward.log_likelihood)
            expected.append(_expected(table, rates, forward))
        segments, exact = Segments(*np.concatenate(found, axis=1)), np.array(values)
        statistics = segments.statistics(len(table.offsets) - 1)
        log_proposal = logsumexp(statistics @ draws.natural().T - exact, axis=1)
        return Pool(segments, np.concatenate(nodes), statistics, log_proposal, np.array(expected))

    def _table(self) -> NodeTable:
        return self.evidence.table()


class SteadyPerson(Person):
    """Someone who cannot switch. To the recursions, their whole session is a single trial."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        table, log_mass, self.error = evidence.integrate_whole()
        by_node = log_mass - np.log(table.weight)
        self._offset = by_node.max()
        emission = np.exp((by_node - self._offset).clip(-55)).astype(np.float32)
        self._session = table._replace(emission=emission[None], row=np.zeros(1, np.int64))

    def binned(self, rates: Rates, bins: int) -> BinnedPerson:
        forward = forward_pass(self._session, rates)
        person = bin_person(
            self._session, rates, forward, backward_pass(self._session, rates, forward), 1
        )
        return person._replace(log_likelihood=person.log_likelihood + self._offset)

    def pool(self, draws: Rates, each: int) -> Pool:
        pool = super().pool(draws, each)
        return pool._replace(segments=pool.segments._replace(stop=pool.segments.stop * self.trials))

    def _table(self) -> NodeTable:
        return self._session


def _expected(table: NodeTable, rates: Rates, forward: ForwardMessages) -> np.ndarray:
    return expected_statistics(rates, forward, backward_pass(table, rates, forward))
