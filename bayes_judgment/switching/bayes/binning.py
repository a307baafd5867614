"""One person's sum over switch points, condensed into a few bins of trials for the sampler.

Under reference rates, the exact posterior over histories is a Markov chain over segments. Lumping
the segments that start in the same bin gives a small chain, and other rates only tilt that chain.
A switch can still fall on any trial, and no bin spans two periods. With a bin for each trial,
nothing is approximated.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.families import NO_COURSE
from bayes_judgment.categorization.bayes.likelihood import FAST
from bayes_judgment.categorization.bayes.nodes import LIGHTEST
from bayes_judgment.runtime.compiling import njit
from bayes_judgment.switching.bayes.periods import boundaries
from bayes_judgment.switching.bayes.rates import Rates
from bayes_judgment.switching.bayes.recursion import (
    BackwardMessages,
    Chain,
    ForwardMessages,
    expected_statistics,
    switch_probabilities,
)

# A segment's chances to end in the bin where it begins, where it ends, where it does both, and
# that it passes through.
HEAD, TAIL, BRIEF, WIDTH = range(4)
_EVEN_SHARE = 0.1
# Under other rates, anyone may have begun with a brief spell of something else.
_EARLY_SHARE, _EARLY_TRIALS = 0.25, 5
_NEGLIGIBLE = 1e-20  # set to zero, as arithmetic on denormal numbers is slow


class BinnedPerson(NamedTuple):
    """Bin 0 is the first trial, bins 1 to B hold the switches, and bin B + 1 is the end."""

    spans: np.ndarray  # (strategy, course, pair of bins I <= J) P(course, ends in J | began in I)
    switches: np.ndarray  # (bin, from, to) P(to | a segment of `from` ends in the bin)
    reference: Rates
    expected: np.ndarray  # exact posterior mean of the statistics under them
    log_likelihood: float  # exact, under them
    lengths: np.ndarray  # (bin, strategy, part), in trials
    period: np.ndarray  # (bin,)
    drifts: np.ndarray  # (strategy,) if not, its spans stand under any one course


def bin_person(
    chain: Chain, forward: ForwardMessages, backward: BackwardMessages, bins: int
) -> BinnedPerson:
    (trials, strategies), table, trellis = forward.enter.shape, chain.nodes, chain.trellis
    switching = switch_probabilities(chain, forward, backward)
    # A misplaced switch matters as far as the strategies on either side are quickly left.
    leaving_rate = 1 - chain.stay[1:]
    either_side = leaving_rate[:, :, None] + leaving_rate[:, None]
    weight = (switching * either_side**2).sum(axis=(1, 2)) + 1e-30
    edges, trial = _edges(weight, bins, boundaries(trellis.period)), np.arange(1, trials)
    own_bin = np.searchsorted(edges, trial, "right") - 2
    by_bin, moments = np.zeros((2, bins, strategies, strategies))
    np.add.at(by_bin, own_bin, switching)
    np.add.at(moments, own_bin, switching * (trial - edges[1 + own_bin])[:, None, None])

    leaving = (chain.hazard * backward.from_start[:, None]).sum(axis=-1)
    spans = np.zeros((strategies, bins + 2, len(chain.rates.course), bins + 2))
    inside = np.zeros((strategies, bins + 1, 2))
    for k, (low, high) in enumerate(pairwise(table.offsets)):
        passes = [each[:, k].copy() for each in (forward.enter, leaving, chain.stay)]
        for course in np.unique(trellis.course[low:high]):
            own = low + np.flatnonzero(trellis.course[low:high] == course)
            nodes = (
                table.emission.take(own, axis=1),
                table.row,
                chain.entry.take(own, axis=1),
                chain.window,
                LIGHTEST[chain.entry.dtype],
            )
            spans[k, :, course] = _count_spans(*nodes, *passes, forward.scale, edges, inside[k])
    ends, begins = np.tril_indices(bins + 2)
    shares = _normalised(spans.reshape(strategies, bins + 2, -1)).reshape(spans.shape)
    return BinnedPerson(
        np.moveaxis(shares[:, begins, :, ends], 0, -1),
        _normalised(by_bin),
        chain.rates,
        expected_statistics(chain, forward, backward),
        forward.log_likelihood,
        _lengths(edges, spans.sum(axis=2), inside[:, 1:].T, moments),
        trellis.period[edges.clip(0, trials - 1)],
        trellis.course[table.offsets[:-1]] != NO_COURSE,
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
    lengths = np.zeros((4, len(edges), len(spans)))
    lengths[WIDTH, 1:-1] = width
    for part, total, count in (
        (HEAD, width * outgoing - moments.sum(axis=1) + inside[1] - inside[0], outgoing),
        (TAIL, moments.sum(axis=2) - inside[1], incoming),
        (BRIEF, inside[0], stayed),
    ):
        least = np.minimum(width, part != TAIL)
        lengths[part, 1:-1] = (total / count.clip(1e-30)).clip(
            least, (width - (part == TAIL)).clip(0)
        )
    # A segment cannot end on its own first trial, and does end on the next one's.
    lengths[HEAD, 1:-1] -= width > 0
    lengths[TAIL, 1:-1] += width > 0
    return np.moveaxis(lengths, 0, -1)


def _edges(weight: np.ndarray, bins: int, required: np.ndarray) -> np.ndarray:
    """Each bin's first trial, and the end. The cube root minimises the misplacement."""
    trials, density = len(weight) + 1, np.cbrt(weight)
    early = 1 / (_EARLY_TRIALS + np.arange(len(weight)))
    spare = _EVEN_SHARE / max(len(weight), 1) + _EARLY_SHARE * early / early.sum()
    density += spare * density.sum()
    so_far = np.concatenate([[0.0, 0.0], np.cumsum(density)])
    fixed = np.union1d(required, [1, trials])
    # Each further bin goes to the period whose bins are heaviest, while it has trials to spare.
    mass, counts = np.diff(so_far[fixed]), np.ones(len(fixed) - 1, int)
    for _ in range(min(bins, trials - 1) - len(counts)):
        counts[np.argmax(mass / counts * (counts < np.diff(fixed)))] += 1
    edges = [0]
    for low, high, count in zip(fixed, fixed[1:], counts, strict=False):
        steps = np.arange(count)
        even = np.linspace(so_far[low], so_far[high], count, endpoint=False)
        wanted = np.searchsorted(so_far[low:high], even)
        edges += list(
            low + steps + np.maximum.accumulate(wanted - steps).clip(0, high - low - count)
        )
    return np.array(edges + [trials] * (bins + 2 - len(edges)))


def _normalised(counts: np.ndarray) -> np.ndarray:
    shares = counts / counts.sum(axis=-1, keepdims=True).clip(1e-300)
    return np.where(shares > _NEGLIGIBLE, shares, 0.0).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _count_spans(
    emission: np.ndarray,
    row: np.ndarray,
    weights: np.ndarray,
    window: np.ndarray,
    lightest: float,
    enter: np.ndarray,
    leaving: np.ndarray,
    stay: np.ndarray,
    scale: np.ndarray,
    edges: np.ndarray,
    inside: np.ndarray,
) -> np.ndarray:
    """Expected segments at these nodes, by their first and last bin.

    Those that stay in one bin add their lengths, and the places of their ends, to `inside`.
    """
    real, bins = weights.dtype.type, len(edges) - 1
    nodes, tiny = weights.shape[1], real(lightest / 100)
    spans = np.zeros((bins + 1, bins + 1))
    begun = np.zeros((bins, nodes), weights.dtype)  # forward mass, by the bin in which it began
    carried, ending = np.empty(nodes, weights.dtype), np.empty(nodes, weights.dtype)
    aged = np.empty(nodes, weights.dtype)  # this bin's forward mass, times its length so far
    for current in range(bins):
        fresh = begun[current]
        for node in range(nodes):
            carried[node], ending[node], aged[node] = 1.0, 0.0, 0.0
        for t in range(edges[current], edges[current + 1]):
            factors, inverse = emission[row[t]], real(1 / scale[t])
            entering, exits, kept = real(enter[t]), real(leaving[t]), real(stay[t])
            within, length, weight = real(0.0), real(0.0), weights[window[t]]
            for node in range(nodes):
                factor = factors[node] * inverse
                within += fresh[node]
                length += aged[node]
                ending[node] += carried[node] * exits
                fresh[node] = (fresh[node] * kept + entering * weight[node]) * factor
                aged[node] = aged[node] * kept * factor + fresh[node]
                surviving = carried[node] * kept * factor
                carried[node] = surviving if surviving > tiny else real(0.0)
            spans[current, current] += within * leaving[t]
            inside[current, 0] += length * leaving[t]
            inside[current, 1] += within * leaving[t] * (t - edges[current])
        for earlier in range(current):
            mass, total = begun[earlier], real(0.0)
            for node in range(nodes):
                total += mass[node] * ending[node]
                surviving = mass[node] * carried[node]
                mass[node] = surviving if surviving > tiny else real(0.0)
            spans[earlier, current] = total
    for earlier in range(bins):
        for node in range(nodes):
            spans[earlier, bins] += begun[earlier, node]
    return spans
