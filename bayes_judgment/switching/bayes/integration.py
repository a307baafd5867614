"""Placing one person's nodes where the segments that they probably used need them."""

import numpy as np

from bayes_judgment.categorization.bayes.evidence import Evidence, Stretches
from bayes_judgment.categorization.bayes.likelihood import NodeTable
from bayes_judgment.switching.bayes.rates import Rates, Segments
from bayes_judgment.switching.bayes.recursion import (
    BackwardMessages,
    ForwardMessages,
    backward_pass,
    forward_pass,
    sample_histories,
)

# Beyond this many segments, the error is that of each such number of them.
_MANY_SEGMENTS = 10
_SCOUTS = 32
_SHORTEST_STRETCH = 6
# Sparse nodes can make one long segment look like two, so their union gets some nodes as well.
_UNION_IMPORTANCE = 0.3
_NEAR = 2.0  # stretches whose ends differ by this many roots of their length share their clouds
_STRETCHES_PER_SEGMENT = 6


def integrate(
    evidence: Evidence, rates: Rates
) -> tuple[NodeTable, ForwardMessages, BackwardMessages, float]:
    """Refine until the log evidence under `rates` is precise, and return its standard error."""
    while True:
        table = evidence.table()
        forward = forward_pass(table, rates, keep_mass=True)
        backward = backward_pass(table, rates, forward)
        error = evidence.standard_error(backward.node_use)
        error /= max(float(backward.node_use.sum()) / _MANY_SEGMENTS, 1) ** 0.5
        if evidence.is_settled(error):
            return table, forward, backward, error
        scouts, _ = sample_histories(table, rates, forward, _SCOUTS, evidence.rng)
        evidence.refine(table, _likely_stretches(scouts, len(table.row)), backward.node_use)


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
