"""Placing one person's nodes where the segments that they probably used need them."""

import numpy as np

from bayes_judgment.categorization.bayes.evidence import Evidence, Stretches
from bayes_judgment.categorization.bayes.likelihood import NodeTable
from bayes_judgment.switching.bayes.rates import Rates, Segments
from bayes_judgment.switching.bayes.reach import reach
from bayes_judgment.switching.bayes.recursion import (
    Chain,
    Trellis,
    backward_pass,
    forward_pass,
    sample_histories,
)
from bayes_judgment.switching.bayes.survey import overlooked
from bayes_judgment.switching.bayes.thinning import thinned

# Beyond this many segments, the error is that of each such number of them.
_MANY_SEGMENTS = 10
_SCOUTS = 32
_SURVEY_AFTER = 1  # round, when the long segments have their nodes
_SHORTEST_STRETCH = 6
# Sparse nodes can make one long segment look like two, so their union gets some nodes as well.
_UNION_IMPORTANCE = 0.3
_NEAR = 2.0  # stretches whose ends differ by this many roots of their length share their clouds
_STRETCHES_PER_SEGMENT = 6


def integrate(
    evidence: Evidence, period: np.ndarray, rates: Rates, is_rough: bool = False
) -> tuple[Trellis, np.ndarray, float]:
    """Refine for these rates: the nodes, their use, and the log evidence's standard error."""
    while True:
        table, course = evidence.table(), evidence.course
        chain = Trellis(table, course, period, reach(evidence.observer, table, course)).under(rates)
        forward = forward_pass(chain)
        backward = backward_pass(chain, forward)
        error = evidence.standard_error(backward.node_use)
        error /= max(float(backward.node_use.sum()) / _MANY_SEGMENTS, 1) ** 0.5
        if evidence.is_settled(0.0 if is_rough else error):
            return chain.trellis, backward.node_use, error
        scouts = _scouts(chain, backward.node_use, evidence.rng)
        stretches = _likely_stretches(scouts, len(period))
        if evidence.observer.response_count > 2 and evidence.rounds == _SURVEY_AFTER:
            further = overlooked(evidence.observer, forward.scale)
            stretches = Stretches(*map(np.append, stretches, further))
        evidence.refine(chain.nodes, stretches, backward.node_use)
        del table, chain  # or a larger table would be made beside this one


def _scouts(chain: Chain, use: np.ndarray, rng: np.random.Generator) -> Segments:
    """Some histories. Drawing them takes another trials x nodes, so only a few nodes take part."""
    whole, (kept, weight) = chain.trellis, thinned(chain.trellis, use, 1.0, rng)
    emission, offsets = whole.nodes.emission.take(kept, axis=1), whole.nodes.offsets
    nodes = NodeTable(emission, whole.nodes.row, weight, np.searchsorted(kept, offsets))
    few = Trellis(nodes, whole.course[kept], whole.period, whole.reach[:, kept]).under(chain.rates)
    return sample_histories(few, forward_pass(few, keep_mass=True), _SCOUTS, rng)[0]


def _likely_stretches(scouts: Segments, trials: int) -> Stretches:
    """The sampled segments and the unions of neighbours, with near copies merged."""
    neighbours = np.flatnonzero(scouts.history[:-1] == scouts.history[1:])
    start = np.concatenate([scouts.start, scouts.start[neighbours], [0]])
    stop = np.concatenate([scouts.stop, scouts.stop[neighbours + 1], [trials]])
    importance = np.full(len(start), _UNION_IMPORTANCE / _SCOUTS)
    importance[: len(scouts.start)] = 1 / _SCOUTS
    importance[-1] = _UNION_IMPORTANCE
    importance[stop - start < min(_SHORTEST_STRETCH, trials)] = 0.0
    apart = np.abs(np.subtract.outer(start, start)) + np.abs(np.subtract.outer(stop, stop))
    alike = (apart <= _NEAR * np.sqrt(stop - start)[:, None]).astype(float)
    merged = []
    for _ in range(_STRETCHES_PER_SEGMENT * len(scouts.start) // _SCOUTS):
        members = alike[np.argmax(alike @ importance)] * importance > 0
        if not members.any():
            break
        middle = np.count_nonzero(members) // 2
        ends = np.sort(start[members])[middle], np.sort(stop[members])[middle]
        merged.append((*ends, importance[members].sum()))
        importance[members] = 0.0
    return Stretches(*map(np.array, zip(*merged, strict=True)))
