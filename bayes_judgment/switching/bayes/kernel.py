"""Everyone's sum over switch points, from their binned evidence, as one PyTensor Op.

People lie along the last axis of every array, so that each inner loop is a SIMD loop over them.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import grad_undefined

from bayes_judgment.inference.bayes.graphs import as_input
from bayes_judgment.inference.bayes.kernel_op import KernelOp
from bayes_judgment.runtime.compiling import njit
from bayes_judgment.switching.bayes.binning import BRIEF, HEAD, TAIL, WIDTH, BinnedPerson
from bayes_judgment.switching.bayes.rates import Rates

# Switches followed within one bin. The linear correction stands in for longer runs.
_DEPTH = 3
_LANES = 4
_TINY, _HUGE = 1e-300, 1e25


class BinnedStudy(NamedTuple):
    spans: np.ndarray  # (pair of bins, course, strategy, person)
    switches: np.ndarray  # (bin, from, to, person)
    opening: np.ndarray  # (strategy, person) posterior of the first strategy at the reference
    lengths: np.ndarray  # (part, bin, strategy, person)
    period: np.ndarray  # (bin, person)
    drifts: np.ndarray  # (strategy, person)
    reference: np.ndarray  # (2, statistic, person) natural parameters, and exp(-them)
    correction: np.ndarray  # (statistic + 1, person) slopes, then the constant
    has_gradient: np.ndarray  # (1,) whether it is wanted, as it doubles the work

    @classmethod
    def of(cls, people: Sequence[BinnedPerson], allowed: np.ndarray) -> "BinnedStudy":
        """Stack people, with a term that makes up for truncation at the reference."""
        people = [*people, *[people[0]] * (-len(people) % _LANES)]  # whole vectors are quicker
        spans, switches, reference, expected, exact, lengths, period, drifts = (
            np.ascontiguousarray(np.stack(field, axis=-1)) for field in zip(*people, strict=True)
        )
        count = len(allowed)
        firsts = len(expected) - spans.shape[1] - count
        opening = expected[firsts : firsts + count].copy()
        chain = (
            spans,
            switches,
            opening,
            lengths.astype(np.float32),
            period,
            drifts.astype(np.int8),
        )
        odds, stay = np.split(np.arange(firsts), [firsts // (count + 1) * count])
        value, binned = _tilt(
            np.ones_like(reference), np.zeros((len(stay), len(people))), *chain, True
        )
        correction = np.vstack([expected - binned, exact - value])
        # Missing trials are charged to the log-odds. On log P(stay) they would reward wild rates.
        source = np.repeat(stay, count)
        correction[odds] -= correction[source] * np.exp(reference[odds] + reference[source])
        correction[odds] *= np.resize(allowed, len(odds))[:, None]
        correction[stay] = 0.0
        both = np.array([reference, np.exp(-reference)])
        return cls(*chain, both, correction, np.ones(1, np.int8))

    def _each_draw(self, rates: Rates) -> Iterator[tuple[np.ndarray, ...]]:
        people_last = (np.ascontiguousarray(np.moveaxis(each, 1, -1)) for each in rates)
        return (sum_over_switches(*draw, *self) for draw in zip(*people_last, strict=True))

    def evaluate(self, rates: Rates) -> Iterator[tuple[np.ndarray, ...]]:
        """`sum_over_switches` for each draw of everyone's rates, with people first throughout."""
        return (tuple(np.moveaxis(x, -1, 0) for x in draw) for draw in self._each_draw(rates))

    def values(self, rates: Rates) -> np.ndarray:
        """(draw, person) log-likelihoods, in NumPy."""
        quick = self._replace(has_gradient=0 * self.has_gradient)
        return np.array([value for value, *_ in quick._each_draw(rates)])

    def log_likelihood(self, *rates: Any) -> Any:
        """(person,) as a PyTensor variable, from each person's `Rates`."""
        people_last = (pt.moveaxis(each, 0, -1) for each in rates)
        return SumOverSwitches().make_node(*people_last, *map(as_input, self)).outputs[0]


@njit(cache=True, nogil=True, error_model="numpy")
def sum_over_switches(
    first: np.ndarray,
    hazard: np.ndarray,
    course: np.ndarray,
    spans: np.ndarray,
    switches: np.ndarray,
    opening: np.ndarray,
    lengths: np.ndarray,
    period: np.ndarray,
    drifts: np.ndarray,
    reference: np.ndarray,
    correction: np.ndarray,
    has_gradient: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each person's log-likelihood, and its gradients by `first`, `hazard` and `course`.

    The rest are a `BinnedStudy`. The gradients come from the expected counts that the backward pass
    gives, as in `Rates.scores`.
    """
    periods, count, _, people = hazard.shape
    rows = hazard.reshape(periods * count, count, people)
    stays, firsts = len(rows) * count, len(rows) * (count + 1)
    natural, inverse = reference[0], reference[1]
    ratio, slope = np.ones(natural.shape), np.zeros((len(rows), natural.shape[1]))
    stay = np.ones((len(rows), people))
    for row in range(len(rows)):
        for k in range(count):
            for p in range(people):
                stay[row, p] -= rows[row, k, p]
        for p in range(people):
            slope[row, p] = np.log(stay[row, p]) - natural[stays + row, p]
        for k in range(count):
            index = row * count + k
            for p in range(people):
                ratio[index, p] = rows[row, k, p] / stay[row, p] * inverse[index, p]
    chosen = np.concatenate((first, course))
    for index in range(len(chosen)):
        for p in range(people):
            ratio[firsts + index, p] = chosen[index, p] * inverse[firsts + index, p]

    chain = spans, switches, opening, lengths, period, drifts
    values, counts = _tilt(ratio, slope, *chain, has_gradient[0] > 0)
    for index in range(len(counts)):
        for p in range(len(values)):
            # Close to the log of the ratio, but bounded and quick.
            share = 1 / (1 + ratio[index, p])
            values[p] += correction[index, p] * (2 - 4 * share)
            counts[index, p] += correction[index, p] * 4 * share * (1 - share)
    for p in range(people):
        values[p] += correction[-1, p]

    by_chosen, by_rows = np.empty(chosen.shape), np.empty(rows.shape)
    for index in range(len(chosen)):
        for p in range(people):
            by_chosen[index, p] = counts[firsts + index, p] / max(chosen[index, p], _TINY)
    for row in range(len(rows)):
        stayed = counts[stays + row]
        for k in range(count):
            for p in range(people):
                stayed[p] -= counts[row * count + k, p]
        for k in range(count):
            for p in range(people):
                switched = counts[row * count + k, p] / max(rows[row, k, p], _TINY)
                by_rows[row, k, p] = switched - stayed[p] / stay[row, p]
    return values[:people], by_chosen[:count], by_rows.reshape(hazard.shape), by_chosen[count:]


class SumOverSwitches(KernelOp):
    kernel = staticmethod(sum_over_switches)
    gufunc_signature = (
        "(k,p),(q,k,k,p),(c,p),(a,c,k,n),(b,k,k,n),(k,n),(f,d,k,n),(d,n),(k,n),"
        "(e,s,n),(t,n),(o)->(p),(k,p),(q,k,k,p),(c,p)"
    )

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        slopes = [cotangents[0] * each for each in outputs[1:]]
        data = range(len(slopes), len(inputs))
        return [*slopes, *(grad_undefined(self, place, inputs[place]) for place in data)]


@njit(cache=True, nogil=True, error_model="numpy")
def _tilt(
    ratio: np.ndarray,
    slope: np.ndarray,
    spans: np.ndarray,
    switches: np.ndarray,
    opening: np.ndarray,
    lengths: np.ndarray,
    period: np.ndarray,
    drifts: np.ndarray,
    has_gradient: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The log mass of the tilted chain, and its expected statistics.

    A switch, first strategy or course is weighted by its `ratio`, and each chance to switch by
    exp(`slope`). A segment's parts in its first and last bins have their mean lengths.
    """
    bins, count, _, people = switches.shape
    stays, end, lanes = len(slope) * count, bins + 1, count * people
    firsts = stays + len(slope)
    courses = firsts + count
    spans = spans.reshape(len(spans), -1, lanes)
    length = lengths.reshape(len(lengths), bins + 2, lanes)

    survival, own_slope = np.empty(length.shape), np.empty(lanes)
    weights, own_ratio = np.empty(switches.shape), np.empty(switches.shape[1:])
    for b in range(bins + 2):
        for p in range(people):  # this loop cannot vectorise, so it works only as a period begins
            for j in range(count if b == 0 or period[b, p] != period[b - 1, p] else 0):
                own = period[b, p] * count + j
                own_slope[j * people + p] = slope[own, p]
                for k in range(count):
                    own_ratio[j, k, p] = ratio[own * count + k, p]
        for j in range(count if 0 < b < end else 0):
            for k in range(count):
                for p in range(people):
                    weights[b - 1, j, k, p] = switches[b - 1, j, k, p] * own_ratio[j, k, p]
        for part in range(len(length)):
            for i in range(lanes):
                survival[part, b, i] = _exp(own_slope[i] * length[part, b, i])

    # The spans are most of the memory that a call reads, so they stay in single precision.
    drift, tilted = np.empty(spans.shape[1:], np.float32), np.empty_like(spans[:, 0])
    for c in range(len(drift)):
        for j in range(count):
            for p in range(people):
                drift[c, j * people + p] = ratio[courses + c, p] if drifts[j, p] else 1.0
    for pair in range(len(spans)):
        total = tilted[pair]
        for i in range(lanes):
            total[i] = 0.0
        for c in range(len(drift)):
            for i in range(lanes):
                total[i] += spans[pair, c, i] * drift[c, i]

    # Forward: `ended[b, level]` is the mass of segments that a bin's level-th switch ends.
    begun, ended = np.zeros((bins + 2, lanes)), np.zeros((bins + 2, _DEPTH, count, people))
    ended_flat, fresh = ended.reshape(bins + 2, _DEPTH, lanes), np.zeros((count, people))
    fresh_flat = fresh.reshape(lanes)
    for k in range(count):
        for p in range(people):
            begun[0, k * people + p] = opening[k, p] * ratio[firsts + k, p]
    for b in range(1, end + 1):
        row, arriving = b * (b + 1) // 2, ended_flat[b, 0]
        for earlier in range(b):
            for i in range(lanes):
                passing = arriving[i] * survival[WIDTH, earlier, i]
                arriving[i] = passing + tilted[row + earlier, i] * begun[earlier, i]
        for i in range(lanes):
            arriving[i] *= survival[TAIL, b, i]
        for level in range(_DEPTH if b < end else 0):
            for j in range(count):
                for k in range(count):
                    for p in range(people):
                        fresh[k, p] += weights[b - 1, j, k, p] * ended[b, level, j, p]
            for i in range(lanes if level + 1 < _DEPTH else 0):
                ended_flat[b, level + 1, i] = (
                    tilted[row + b, i] * survival[BRIEF, b, i] * fresh_flat[i]
                )
            for i in range(lanes):
                begun[b, i] += fresh_flat[i] * survival[HEAD, b, i]
                fresh_flat[i] = 0.0

    # Backward, divided by the total so that products with forward masses are probabilities.
    values, counts = np.zeros(people), np.zeros(ratio.shape)
    after = np.zeros((count, people))
    for p in range(people):
        mass = 0.0
        for k in range(count):
            mass += ended[end, 0, k, p]
        values[p] = np.log(mass)
        for k in range(count):
            after[k, p] = 1 / mass
    if not has_gradient:
        return values, counts
    backward, switched = np.zeros((bins + 2, lanes)), np.zeros((count, count, people))
    after_flat, by_drift = after.reshape(lanes), np.zeros_like(drift)
    passing_through, chances = np.zeros(lanes), np.zeros(lanes)
    brief, by_span = np.empty(lanes), np.empty(lanes, np.float32)
    for b in range(end, -1, -1):
        row, onward = b * (b + 1) // 2, backward[b]
        for i in range(lanes):
            brief[i] = 0.0
            passing_through[i] -= begun[b, i] * onward[i]
            chances[i] += begun[b, i] * onward[i] * length[HEAD, b, i]
            chances[i] += passing_through[i] * length[WIDTH, b, i]
        if b == 0:
            break
        for level in range(_DEPTH - 1 if b < end else -1, -1, -1):
            for i in range(lanes):
                staying = tilted[row + b, i] * survival[BRIEF, b, i] * after_flat[i]
                fresh_flat[i] = onward[i] * survival[HEAD, b, i] + staying
                after_flat[i] = 0.0
            for j in range(count):
                for k in range(count):
                    for p in range(people):
                        weight = weights[b - 1, j, k, p] * fresh[k, p]
                        after[j, p] += weight
                        switched[j, k, p] += weight * ended[b, level, j, p]
            for i in range(lanes if level else 0):
                brief[i] += ended_flat[b, level, i] * after_flat[i]
        for i in range(lanes):
            chances[i] += brief[i] * length[BRIEF, b, i]
            passing_through[i] += ended_flat[b, 0, i] * after_flat[i]
            chances[i] += ended_flat[b, 0, i] * after_flat[i] * length[TAIL, b, i]
        for p in range(people):
            for j in range(count if b == 1 or period[b, p] != period[b - 1, p] else 0):
                own = period[b, p] * count + j
                counts[stays + own, p] += chances[j * people + p]
                chances[j * people + p] = 0.0
                for k in range(count):
                    counts[own * count + k, p] += switched[j, k, p]
                    switched[j, k, p] = 0.0
        for i in range(lanes):
            fresh_flat[i] = after_flat[i] * survival[TAIL, b, i]
            after_flat[i] = 0.0
        for earlier in range(b, -1, -1):
            if earlier == b:
                for i in range(lanes):
                    by_span[i] = min(brief[i] / max(tilted[row + b, i], _TINY), _HUGE)
            else:
                for i in range(lanes):
                    by_span[i] = min(begun[earlier, i] * fresh_flat[i], _HUGE)
                for i in range(lanes):
                    backward[earlier, i] += tilted[row + earlier, i] * fresh_flat[i]
                    fresh_flat[i] *= survival[WIDTH, earlier, i]
            for c in range(len(drift)):
                for i in range(lanes):
                    by_drift[c, i] += spans[row + earlier, c, i] * by_span[i]
    for k in range(count):
        for p in range(people):
            i = k * people + p
            counts[firsts + k, p] = begun[0, i] * backward[0, i]
            for c in range(len(drift) * drifts[k, p]):
                counts[courses + c, p] += by_drift[c, i] * drift[c, i]
    return values, counts


@njit(inline="always")
def _exp(x: float) -> float:
    """A short series, squared ten times. Unlike the library's exponential, it vectorises."""
    x = max(x, -600.0) / 1024
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
    for _ in range(10):
        power *= power
    return power
