"""Everyone's sum over switch points, from their binned evidence, as one PyTensor Op.

People lie along the last axis of every array, so that each inner loop is a SIMD loop over them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pytensor.gradient import grad_undefined

from bayes_judgment.inference.bayes.graphs import as_input
from bayes_judgment.inference.bayes.kernel_op import KernelOp
from bayes_judgment.runtime.compiling import njit
from bayes_judgment.switching.bayes.binning import BRIEF, EDGE, HEAD, TAIL, WIDTH, BinnedPerson

# Switches followed within one bin. The linear correction stands in for longer runs.
_DEPTH = 3
_LANES = 8


class BinnedStudy(NamedTuple):
    spans: np.ndarray  # (pair of bins, strategy, person)
    switches: np.ndarray  # (bin, from, to, person)
    opening: np.ndarray  # (strategy, person) posterior of the first strategy at the reference
    lengths: np.ndarray  # (part, bin, strategy, person)
    reference: np.ndarray  # (2, statistic, person) natural parameters, and exp(-them)
    correction: np.ndarray  # (statistic + 1, person) slopes, then the constant

    @classmethod
    def of(cls, people: Sequence[BinnedPerson], allowed: np.ndarray) -> "BinnedStudy":
        """Stack people, with a term that makes up for truncation at the reference."""
        people = [*people, *[people[0]] * (-len(people) % _LANES)]  # whole vectors are quicker
        spans, switches, reference, expected, exact, lengths = (
            np.ascontiguousarray(np.stack(field, axis=-1)) for field in zip(*people, strict=True)
        )
        count = len(allowed)
        chain = (spans, switches, expected[-count:].copy(), lengths.astype(np.float32))
        value, binned = _tilt(np.ones_like(reference), np.zeros((count, len(people))), *chain)
        correction = np.vstack([expected - binned, exact - value])
        # Missing trials are charged to the log-odds. On log P(stay) they would reward wild rates.
        odds, stay = np.split(np.arange(count**2 + count), [count**2])
        source = np.repeat(stay, count)
        correction[odds] -= correction[source] * np.exp(reference[odds] + reference[source])
        correction[odds] *= allowed.reshape(-1, 1)
        correction[stay] = 0.0
        both = np.array([reference, np.exp(-reference)])
        return cls(*chain, both, correction)

    def log_likelihood(self, first: Any, hazard: Any) -> Any:
        """(person,) as a PyTensor variable, from each person's `Rates`."""
        return SumOverSwitches().make_node(first, hazard, *map(as_input, self)).outputs[0]


@njit(cache=True, nogil=True, error_model="numpy")
def sum_over_switches(
    first: np.ndarray,
    hazard: np.ndarray,
    spans: np.ndarray,
    switches: np.ndarray,
    opening: np.ndarray,
    lengths: np.ndarray,
    reference: np.ndarray,
    correction: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each person's log-likelihood, and its gradients by `first` and by `hazard`.

    Those two have people on their first axis, and the rest are a `BinnedStudy`. The gradients come
    from the expected counts that the backward pass gives, as in `Rates.scores`.
    """
    people, count = first.shape
    stays, firsts = count * count, count * (count + 1)
    natural, inverse = reference[0], reference[1]
    shift, ratio = np.zeros(natural.shape), np.ones(natural.shape)
    stay = np.ones(first.shape)
    for p in range(people):
        for j in range(count):
            for k in range(count):
                stay[p, j] -= hazard[p, j, k]
            shift[stays + j, p] = np.log(stay[p, j]) - natural[stays + j, p]
            ratio[firsts + j, p] = first[p, j] * inverse[firsts + j, p]
            for k in range(count):
                index = j * count + k
                ratio[index, p] = hazard[p, j, k] / stay[p, j] * inverse[index, p]
        for index in range(len(ratio)):
            if ratio[index, p] > 0 and not stays <= index < firsts:
                shift[index, p] = np.log(ratio[index, p])

    values, counts = _tilt(ratio, shift[stays:firsts], spans, switches, opening, lengths)
    for index in range(len(counts)):
        for p in range(people):
            values[p] += correction[index, p] * shift[index, p]
            counts[index, p] += correction[index, p]

    by_first, by_hazard = np.zeros(first.shape), np.zeros(hazard.shape)
    for p in range(people):
        values[p] += correction[-1, p]
        for j in range(count):
            if first[p, j] > 0:
                by_first[p, j] = counts[firsts + j, p] / first[p, j]
            stayed = counts[stays + j, p]
            for k in range(count):
                stayed -= counts[j * count + k, p]
            for k in range(count):
                if hazard[p, j, k] > 0:
                    switched = counts[j * count + k, p]
                    by_hazard[p, j, k] = switched / hazard[p, j, k] - stayed / stay[p, j]
    return values[:people], by_first, by_hazard


class SumOverSwitches(KernelOp):
    kernel = staticmethod(sum_over_switches)
    gufunc_signature = (
        "(p,k),(p,k,k),(a,k,n),(b,k,k,n),(k,n),(c,d,k,n),(e,s,n),(t,n)->(p),(p,k),(p,k,k)"
    )

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        weight, data = cotangents[0], range(2, len(inputs))
        slopes = weight[:, None] * outputs[1], weight[:, None, None] * outputs[2]
        return [*slopes, *(grad_undefined(self, place, inputs[place]) for place in data)]


@njit(cache=True, nogil=True, error_model="numpy")
def _tilt(
    ratio: np.ndarray,
    slope: np.ndarray,
    spans: np.ndarray,
    switches: np.ndarray,
    opening: np.ndarray,
    lengths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The log mass of the tilted chain, and its expected statistics.

    A switch or first strategy is weighted by its `ratio`, and a segment of strategy k by
    exp(slope[k] x its length), where its parts in its first and last bins have their means.
    """
    bins, count, _, people = switches.shape
    stays, firsts, end = count * count, count * (count + 1), bins + 1
    lanes = count * people
    spans = spans.reshape(len(spans), lanes)

    length = lengths.reshape(len(lengths), bins + 2, lanes)
    slope_flat, survival = slope.reshape(lanes), np.empty((EDGE, bins + 2, lanes))
    for part in range(EDGE):
        for b in range(bins + 2):
            for i in range(lanes):
                survival[part, b, i] = _exp(slope_flat[i] * length[part, b, i])

    # Forward: `ended[b, level]` is the mass of segments that a bin's level-th switch ends.
    begun, ended = np.zeros((bins + 2, lanes)), np.zeros((bins + 2, _DEPTH, count, people))
    ended_flat = ended.reshape(bins + 2, _DEPTH, lanes)
    fresh = np.zeros((count, people))
    fresh_flat = fresh.reshape(lanes)
    for k in range(count):
        for p in range(people):
            i = k * people + p
            begun[0, i] = opening[k, p] * ratio[firsts + k, p] * survival[HEAD, 0, i]
    for b in range(1, end + 1):
        row = b * (b + 1) // 2
        for earlier in range(b):
            for i in range(lanes):
                passing = ended_flat[b, 0, i] * survival[WIDTH, earlier, i]
                ended_flat[b, 0, i] = passing + spans[row + earlier, i] * begun[earlier, i]
        for i in range(lanes):
            ended_flat[b, 0, i] *= survival[TAIL, b, i]
        for level in range(_DEPTH if b < end else 0):
            for j in range(count):
                for k in range(count):
                    for p in range(people):
                        weight = switches[b - 1, j, k, p] * ratio[j * count + k, p]
                        fresh[k, p] += weight * ended[b, level, j, p]
            if level + 1 < _DEPTH:
                for i in range(lanes):
                    staying = spans[row + b, i] * survival[BRIEF, b, i]
                    ended_flat[b, level + 1, i] = staying * fresh_flat[i]
            for i in range(lanes):
                begun[b, i] += fresh_flat[i] * survival[HEAD, b, i]
                fresh_flat[i] = 0.0

    # Backward, divided by the total so that products with forward masses are probabilities.
    values, counts = np.zeros(people), np.zeros(ratio.shape)
    backward, after = np.zeros((bins + 2, lanes)), np.zeros((count, people))
    after_flat, exposure = after.reshape(lanes), counts[stays:firsts].reshape(lanes)
    for p in range(people):
        total = 0.0
        for k in range(count):
            total += ended[end, 0, k, p]
        values[p] = np.log(total)
        for k in range(count):
            after[k, p] = 1 / total
    for b in range(end, 0, -1):
        row = b * (b + 1) // 2
        for level in range(_DEPTH - 1 if b < end else -1, -1, -1):
            for i in range(lanes):
                staying = spans[row + b, i] * survival[BRIEF, b, i] * after_flat[i]
                fresh_flat[i] = backward[b, i] * survival[HEAD, b, i] + staying
                after_flat[i] = 0.0
            for j in range(count):
                for k in range(count):
                    for p in range(people):
                        weight = switches[b - 1, j, k, p] * ratio[j * count + k, p] * fresh[k, p]
                        after[j, p] += weight
                        counts[j * count + k, p] += weight * ended[b, level, j, p]
            for i in range(lanes if level else 0):
                exposure[i] += ended_flat[b, level, i] * after_flat[i] * length[BRIEF, b, i]
        for i in range(lanes):
            stop = length[EDGE, b, i] + length[TAIL, b, i]
            start = length[EDGE, b, i] + length[WIDTH, b, i] - length[HEAD, b, i]
            exposure[i] += ended_flat[b, 0, i] * after_flat[i] * stop
            exposure[i] -= begun[b, i] * backward[b, i] * start
        for i in range(lanes):
            fresh_flat[i] = after_flat[i] * survival[TAIL, b, i]
            after_flat[i] = 0.0
        for earlier in range(b - 1, -1, -1):
            for i in range(lanes):
                backward[earlier, i] += spans[row + earlier, i] * fresh_flat[i]
                fresh_flat[i] *= survival[WIDTH, earlier, i]
    for k in range(count):
        for p in range(people):
            counts[firsts + k, p] = begun[0, k * people + p] * backward[0, k * people + p]
    return values, counts


@njit(inline="always")
def _exp(x: float) -> float:
    """A short series, squared ten times. Unlike the library's exponential, it vectorises."""
    x = max(x, -600.0) / 1024
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
    for _ in range(10):
        power *= power
    return power
