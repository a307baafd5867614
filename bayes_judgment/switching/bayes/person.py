"""One person's evidence, and the exact computations that a fit asks of it."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from bayes_judgment.categorization.bayes.evidence import Evidence
from bayes_judgment.categorization.bayes.likelihood import NodeTable
from bayes_judgment.categorization.bayes.nodes import LIGHTEST, choose
from bayes_judgment.switching.bayes.binning import BinnedPerson, bin_person
from bayes_judgment.switching.bayes.integration import integrate
from bayes_judgment.switching.bayes.rates import Rates, Segments
from bayes_judgment.switching.bayes.recursion import (
    Chain,
    ForwardMessages,
    Trellis,
    backward_pass,
    expected_statistics,
    forward_pass,
    sample_histories,
)
from bayes_judgment.switching.bayes.thinning import thinned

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

    def __init__(self, evidence: Evidence, period: np.ndarray) -> None:
        self.evidence, self.period, self.trials = evidence, period, len(period)

    def refine(self, rates: Rates, is_rough: bool = False) -> None:
        """Place the nodes for rates near these."""
        evidence = self.evidence
        whole, use, self.error = integrate(evidence, self.period, rates, is_rough)
        kept, self._weight = thinned(whole, use, evidence.density, evidence.rng)
        self._course, self._offsets = whole.course[kept], np.searchsorted(kept, whole.nodes.offsets)
        self._reach = whole.reach[:, kept]
        self._places = kept - np.repeat(whole.nodes.offsets[:-1], np.diff(self._offsets))

    def binned(self, rates: Rates, bins: int) -> BinnedPerson:
        """The sum over switch points, condensed about these reference rates."""
        chain = self.trellis().under(rates)
        forward = forward_pass(chain)
        return bin_person(chain, forward, backward_pass(chain, forward), bins)

    def log_likelihood(self, rates: Rates) -> float:
        return forward_pass(self.trellis().under(rates)).log_likelihood

    def expected(self, draws: Rates) -> np.ndarray:
        """(draw, statistic) exact posterior means."""
        chains = map(self.trellis().under, map(Rates, *draws))
        return np.array([_expected(chain, forward_pass(chain)) for chain in chains])

    def pool(self, draws: Rates, each: int) -> Pool:
        trellis, found, nodes, values, expected = self.trellis(), [], [], [], []
        for index, chain in enumerate(map(trellis.under, map(Rates, *draws))):
            forward = forward_pass(chain, keep_mass=True)
            segments, node = sample_histories(chain, forward, each, self.evidence.rng)
            found.append(segments._replace(history=segments.history + index * each))
            nodes.append(node)
            values.append(forward.log_likelihood)
            expected.append(_expected(chain, forward))
        segments, node = Segments(*np.concatenate(found, axis=1)), np.concatenate(nodes)
        statistics = segments.statistics(trellis.period, trellis.course[node], draws.at(0))
        log_proposal = logsumexp(statistics @ draws.natural().T - values, axis=1)
        return Pool(segments, self._places[node], statistics, log_proposal, np.array(expected))

    def trellis(self) -> Trellis:
        """Of the nodes that were kept. The thread's next table of nodes overwrites it."""
        observer, places = self.evidence.observer, np.split(self._places, self._offsets[1:-1])
        rows = [rows[own] for rows, own in zip(self.evidence.rows, places, strict=True)]
        nodes = NodeTable(observer.emission(rows), observer.row, self._weight, self._offsets)
        return Trellis(nodes, self._course, self.period, self._reach)


class SteadyPerson(Person):
    """Someone who cannot switch. To the recursions, their whole session is a single trial."""

    def __init__(self, evidence: Evidence, period: np.ndarray) -> None:
        super().__init__(evidence, period)
        table, log_mass, self.error = evidence.integrate_whole()
        by_node = log_mass - np.log(table.weight)
        self._offset = by_node.max()
        precision = table.weight.dtype
        emission = np.exp(by_node - self._offset).clip(LIGHTEST[precision] / 30).astype(precision)
        session = table._replace(emission=emission[None], row=np.zeros(1, np.int64))
        self._trellis = Trellis(session, evidence.course, period[:1], np.ones_like(emission)[None])
        self._places = np.concatenate([np.arange(len(rows)) for rows in evidence.rows])

    def refine(self, rates: Rates, is_rough: bool = False) -> None:
        """Its nodes serve any rates."""

    def binned(self, rates: Rates, bins: int) -> BinnedPerson:
        person = super().binned(rates, 1)
        return person._replace(log_likelihood=person.log_likelihood + self._offset)

    def pool(self, draws: Rates, each: int) -> Pool:
        pool = super().pool(draws, each)
        return pool._replace(segments=pool.segments._replace(stop=pool.segments.stop * self.trials))

    def trellis(self) -> Trellis:
        return self._trellis


def _expected(chain: Chain, forward: ForwardMessages) -> np.ndarray:
    return expected_statistics(chain, forward, backward_pass(chain, forward))
