"""The sum over one person's binned switch points, at other rates than the reference.

`tilt` holds a number for each statistic of a history. A switch, first strategy or course is
weighted by its own, and each chance to switch by the exponential of its own. A segment's parts in
its first and last bins have their mean lengths. The code sums for `LANES` people at once.
"""

from typing import Any, NamedTuple

import numpy as np

from bayes_judgment.runtime.compiling import njit
from bayes_judgment.runtime.lanes import LANES, in_lanes
from bayes_judgment.switching.bayes.binning import BRIEF, HEAD, TAIL, WIDTH

# Switches followed within one bin. The linear correction stands in for longer runs.
_DEPTH = 3
_TINY_SPAN, _HUGE = 1e-37, 1e25

compiled = njit(error_model="numpy", no_cpython_wrapper=True)


class Places(NamedTuple):
    """Where each kind of statistic begins. The switches come first."""

    stays: int
    firsts: int
    courses: int


class Tilted(NamedTuple):
    """A person's chain of bins, under some rates."""

    switches: Any  # (bin, from, to)
    survival: Any  # (bin, strategy, part) of lasting for that part of the bin
    courses: Any  # (strategy, course)
    spans: Any  # (strategy, pair of bins) summed over the courses


@compiled
def tilted_chain(
    tilt: np.ndarray,
    at: Places,
    spans: Any,
    switches: Any,
    lengths: Any,
    period: np.ndarray,
    drifts: np.ndarray,
) -> Tilted:
    (bins, count, parts), (_, courses, pairs) = lengths.shape, spans.shape
    weights = in_lanes(np.empty((bins, count, count, LANES)))
    survival = in_lanes(np.empty((bins, count, parts, LANES)))
    of_period = np.zeros((count, count + 1, LANES))
    own = in_lanes(of_period)
    for b in range(bins):
        for lane in range(LANES):  # each person's bins lie in periods of their own
            for j in range(count if b == 0 or period[b, lane] != period[b - 1, lane] else 0):
                row = period[b, lane] * count + j
                of_period[j, count, lane] = tilt[at.stays + row, lane]
                for k in range(count):
                    of_period[j, k, lane] = tilt[row * count + k, lane]
        for j in range(count):
            for k in range(count if 0 < b < bins - 1 else 0):
                weights[b, j, k] = switches[b - 1, j, k] * own[j, k]
            for part in range(parts):
                survival[b, j, part] = np.exp(own[j, count] * lengths[b, j, part])

    # The spans are most of the memory that a call reads, so they stay in single precision.
    chances = in_lanes(np.zeros((count, courses, LANES), np.float32))
    summed = in_lanes(np.zeros((count, pairs, LANES), np.float32))
    for j in range(count):
        for c in range(0 if drifts[j] else courses - 1, courses):
            chances[j, c] = in_lanes(tilt)[at.courses + c] if drifts[j] else 1.0
            chance = chances[j, c]
            for pair in range(pairs):
                summed[j, pair] += spans[j, c, pair] * chance
    return Tilted(weights, survival, chances, summed)


@compiled
def forward_masses(chain: Tilted, begun: Any) -> tuple[Any, Any]:
    """Fills in `begun` (bin, strategy) from its first row, the mass of the segments that begin.

    Returns that of those that each (bin, level of switch, strategy) ends, and the total mass.
    """
    (bins, count), survival = begun.shape, chain.survival
    ended = in_lanes(np.empty((bins, _DEPTH + 1, count, LANES)))
    for b in range(1, bins):
        row = b * (b + 1) // 2
        for j in range(count):
            arriving = 0.0
            for earlier in range(b):
                arriving *= survival[earlier, j, WIDTH]
                arriving += chain.spans[j, row + earlier] * begun[earlier, j]
            ended[b, 0, j] = arriving * survival[b, j, TAIL]
        for level in range(_DEPTH if b < bins - 1 else 0):
            for k in range(count):
                fresh = 0.0
                for j in range(count):
                    fresh += chain.switches[b, j, k] * ended[b, level, j]
                ended[b, level + 1, k] = chain.spans[k, row + b] * survival[b, k, BRIEF] * fresh
                begun[b, k] += fresh * survival[b, k, HEAD]
    mass = 0.0
    for j in range(count):
        mass += ended[bins - 1, 0, j]
    return ended, mass


@compiled
def add_counts(
    counts: np.ndarray,
    at: Places,
    chain: Tilted,
    begun: Any,
    ended: Any,
    mass: Any,
    lengths: Any,
    period: np.ndarray,
) -> Any:
    """Adds the expected switches, chances to switch and first strategies, by a backward pass.

    Returns (strategy, pair of bins), the gradient of the log `mass` by the chain's spans.
    """
    (bins, count), survival = begun.shape, chain.survival
    by_span = in_lanes(np.zeros((count, chain.spans.shape[1], LANES), np.float32))
    # Divided by the total mass, so that products with forward masses are probabilities.
    onward = in_lanes(np.zeros((bins, count, LANES)))
    work, of_period = np.zeros((4, count, LANES)), np.zeros((count, count + 1, LANES))
    after, fresh, brief, passing = (
        in_lanes(work[0]),
        in_lanes(work[1]),
        in_lanes(work[2]),
        in_lanes(work[3]),
    )
    own = in_lanes(of_period)
    for j in range(count):
        after[j] = 1 / mass
    for b in range(bins - 1, -1, -1):
        row = b * (b + 1) // 2
        for j in range(count):
            beginning = begun[b, j] * onward[b, j]
            passing[j] -= beginning
            own[j, count] += beginning * lengths[b, j, HEAD] + passing[j] * lengths[b, j, WIDTH]
        if b == 0:
            break
        for level in range(_DEPTH - 1 if b < bins - 1 else -1, -1, -1):
            for k in range(count):
                staying = chain.spans[k, row + b] * survival[b, k, BRIEF] * after[k]
                fresh[k] = onward[b, k] * survival[b, k, HEAD] + staying
            for j in range(count):
                rest, ending = 0.0, ended[b, level, j]
                for k in range(count):
                    weight = chain.switches[b, j, k] * fresh[k]
                    rest += weight
                    own[j, k] += weight * ending
                after[j] = rest
                if level:
                    brief[j] += ending * rest
        for j in range(count):
            arriving = ended[b, 0, j] * after[j]
            passing[j] += arriving
            own[j, count] += brief[j] * lengths[b, j, BRIEF] + arriving * lengths[b, j, TAIL]
            by_span[j, row + b] = min(brief[j] / max(chain.spans[j, row + b], _TINY_SPAN), _HUGE)
            rest = after[j] * survival[b, j, TAIL]
            after[j] = brief[j] = 0.0
            for earlier in range(b - 1, -1, -1):
                by_span[j, row + earlier] = min(begun[earlier, j] * rest, _HUGE)
                onward[earlier, j] += chain.spans[j, row + earlier] * rest
                rest *= survival[earlier, j, WIDTH]
        for lane in range(LANES):
            for j in range(count if b == 1 or period[b, lane] != period[b - 1, lane] else 0):
                own_row = period[b, lane] * count + j
                for k in range(count + 1):
                    place = own_row * count + k if k < count else at.stays + own_row
                    counts[place, lane] += of_period[j, k, lane]
                    of_period[j, k, lane] = 0.0
    for k in range(count):
        in_lanes(counts)[at.firsts + k] = begun[0, k] * onward[0, k]
    return by_span


@compiled
def add_courses(
    counts: Any, at: Places, chain: Tilted, by_span: Any, spans: Any, drifts: np.ndarray
) -> None:
    """Adds the expected number of segments with each course."""
    count, courses, pairs = spans.shape
    for j in range(count):
        for c in range(courses * drifts[j]):
            even = odd = 0.0  # two sums, so that neither waits for the other
            for pair in range(0, pairs - 1, 2):
                even += spans[j, c, pair] * by_span[j, pair]
                odd += spans[j, c, pair + 1] * by_span[j, pair + 1]
            if pairs % 2:
                even += spans[j, c, pairs - 1] * by_span[j, pairs - 1]
            counts[at.courses + c] += (even + odd) * chain.courses[j, c]
