"""One person's sum over switch points, condensed into a few bins of trials for the sampler.

Under reference rates, the exact posterior over histories is a Markov chain over segments. Lumping
the segments that start in the same bin gives a small chain, and other rates only tilt that chain.
A switch can still fall on any trial. With a bin for each trial, nothing is approximated.
"""

from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.likelihood import FAST, NodeTable
from bayes_judgment.runtime.compiling import njit
from bayes_judgment.switching.bayes.rates import Rates
from bayes_judgment.switching.bayes.recursion import (
    BackwardMessages,
    ForwardMessages,
    expected_statistics,
    switch_probabilities,
)

#: The most that binning may move a group parameter, in posterior SDs.
BINNING_TOLERANCE = 0.25
# A segment's trials in the bin where it begins, where it ends, or where it does both; then the
# bin's own width and first trial.
HEAD, TAIL, BRIEF, WIDTH, EDGE = range(5)
_EVEN_SHARE = 0.1
_NEGLIGIBLE = 1e-20  # set to zero, as arithmetic on denormal numbers is slow


class BinnedPerson(NamedTuple):
    """Bin 0 is the first trial, bins 1 to B hold the switches, and bin B + 1 is the end."""

    spans: np.ndarray  # (pair of bins I <= J, strategy) P(next switch in J | began in I)
    switches: np.ndarray  # (bin, from, to) P(to | a segment of `from` ends in the bin)
    reference: np.ndarray  # natural parameters of the reference rates
    expected: np.ndarray  # exact posterior mean of the statistics under them
    log_likelihood: float  # exact, under them
    lengths: np.ndarray  # (part, bin, strategy), in trials


def bin_person(
    table: NodeTable, rates: Rates, forward: ForwardMessages, backward: BackwardMessages, bins: int
) -> BinnedPerson:
    trials, strategies = forward.enter.shape
    switching = switch_probabilities(rates, forward, backward)
    # A misplaced switch matters as far as the strategies on either side are quickly left.
    leaving_rate = 1 - rates.stay
    weight = (switching * np.add.outer(leaving_rate, leaving_rate) ** 2).sum(axis=(1, 2)) + 1e-30
    edges, trial = _edges(weight, bins), np.arange(1, trials)
    own_bin = np.searchsorted(edges, trial, "right") - 2
    by_bin, moments = np.zeros((2, bins, strategies, strategies))
    np.add.at(by_bin, own_bin, switching)
    np.add.at(moments, own_bin, switching * (trial - edges[1 + own_bin])[:, None, None])

    leaving = np.concatenate([np.zeros((1, strategies)), backward.from_start[1:] @ rates.hazard.T])
    spans = np.zeros((strategies, bins + 2, bins + 2))
    inside = np.zeros((strategies, bins + 1, 2))
    for k, (low, high) in enumerate(zip(table.offsets, table.offsets[1:], strict=False)):
        passes = (forward.enter[:, k].copy(), leaving[:, k].copy(), forward.scale, rates.stay[k])
        nodes = table.emission, table.row, table.weight, low, high
        _count_spans(*nodes, *passes, edges, spans[k], inside[k])
    ends, begins = np.tril_indices(bins + 2)
    return BinnedPerson(
        _normalised(spans)[:, begins, ends].T,
        _normalised(by_bin),
        rates.natural(),
        expected_statistics(rates, forward, backward),
        forward.log_likelihood,
        _lengths(edges, spans, inside[:, 1:].T, moments),
    )


def _lengths(
    edges: np.ndarray, spans: np.ndarray, inside: np.ndarray, moments: np.ndarray
) -> np.ndarray:
    """Mean lengths, which keep each strategy's expected number of trials exact.

    `moments` sums the switches' places in their bins. `inside` sums the lengths, and the places
    of the ends, of the segments that stay inside a bin.
    """
    width = np.diff(edges)[1:, None]
    stayed = np.diagonal(spans, axis1=1, axis2=2).T[1:-1]
    outgoing, incoming = (np.triu(spans, 1).sum(axis).T[1:-1] for axis in (2, 1))
    lengths = np.zeros((5, len(edges), len(spans)))
    lengths[EDGE], lengths[WIDTH, :-1] = edges[:, None], np.diff(edges)[:, None]
    lengths[HEAD, 0], lengths[TAIL, -1] = 1.0, -1.0  # nothing follows the last trial
    for part, total, count in (
        (HEAD, width * outgoing - moments.sum(axis=1) + inside[1] - inside[0], outgoing),
        (TAIL, moments.sum(axis=2) - inside[1], incoming),
        (BRIEF, inside[0], stayed),
    ):
        least = np.minimum(width, part != TAIL)
        lengths[part, 1:-1] = (total / count.clip(1e-30)).clip(
            least, (width - (part == TAIL)).clip(0)
        )
    return lengths


def _edges(weight: np.ndarray, bins: int) -> np.ndarray:
    """Each bin's first trial, and the end. The cube root minimises the misplacement."""
    density = np.cbrt(weight)
    so_far = np.concatenate(
        [[0.0], np.cumsum(density + _EVEN_SHARE * density.sum() / max(len(weight), 1))]
    )
    steps = np.arange(bins + 1)
    wanted = np.searchsorted(so_far, steps / bins * so_far[-1])
    # No bin is empty while there are trials to go round.
    slack = np.maximum.accumulate(wanted - steps).clip(0, max(len(weight) - bins, 0))
    inner = np.minimum(slack + steps, len(weight))
    return np.concatenate([[0], 1 + inner])


def _normalised(counts: np.ndarray) -> np.ndarray:
    shares = counts / counts.sum(axis=-1, keepdims=True).clip(1e-300)
    return np.where(shares > _NEGLIGIBLE, shares, 0.0).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _count_spans(
    emission: np.ndarray,
    row: np.ndarray,
    all_weights: np.ndarray,
    low: int,
    high: int,
    enter: np.ndarray,
    leaving: np.ndarray,
    scale: np.ndarray,
    stay: float,
    edges: np.ndarray,
    spans: np.ndarray,
    inside: np.ndarray,
) -> None:
    """Expected segments of one strategy that begin in bin I and end in bin J, into spans[I, J]."""
    single, weight, bins = np.float32, all_weights[low:high], len(edges) - 1
    nodes, kept, tiny = len(weight), np.float32(stay), np.float32(_NEGLIGIBLE)
    begun = np.zeros((bins, nodes), np.float32)  # forward mass, by the bin in which it began
    carried, ending = np.empty(nodes, np.float32), np.empty(nodes, np.float32)
    aged = np.empty(nodes, np.float32)  # the current bin's forward mass, times its length so far
    for current in range(bins):
        fresh = begun[current]
        for node in range(nodes):
            carried[node], ending[node], aged[node] = 1.0, 0.0, 0.0
        for t in range(edges[current], edges[current + 1]):
            factors, inverse = emission[row[t], low:high], single(1 / scale[t])
            entering, exits = single(enter[t]), single(leaving[t])
            within, length = single(0.0), single(0.0)
            for node in range(nodes):
                factor = factors[node] * inverse
                within += fresh[node]
                length += aged[node]
                ending[node] += carried[node] * exits
                fresh[node] = (fresh[node] * kept + entering * weight[node]) * factor
                aged[node] = aged[node] * kept * factor + fresh[node]
                surviving = carried[node] * kept * factor
                carried[node] = surviving if surviving > tiny else single(0.0)
            spans[current, current] += within * leaving[t]
            inside[current, 0] += length * leaving[t]
            inside[current, 1] += within * leaving[t] * (t - edges[current])
        for earlier in range(current):
            mass, total = begun[earlier], single(0.0)
            for node in range(nodes):
                total += mass[node] * ending[node]
                surviving = mass[node] * carried[node]
                mass[node] = surviving if surviving > tiny else single(0.0)
            spans[earlier, current] = total
    for earlier in range(bins):
        for node in range(nodes):
            spans[earlier, bins] += begun[earlier, node]
