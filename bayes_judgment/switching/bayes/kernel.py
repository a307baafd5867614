"""Everyone's sum over switch points, from their binned evidence, as one PyTensor Op.

People are summed in blocks of `LANES` at once. Copies of the last person fill up the last block.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import grad_undefined

from bayes_judgment.inference.bayes.graphs import as_input
from bayes_judgment.inference.bayes.kernel_op import KernelOp
from bayes_judgment.runtime.compiling import njit
from bayes_judgment.runtime.lanes import LANES, in_lanes
from bayes_judgment.switching.bayes.binning import BinnedPerson
from bayes_judgment.switching.bayes.rates import Rates
from bayes_judgment.switching.bayes.tilting import (
    Places,
    add_counts,
    add_courses,
    compiled,
    forward_masses,
    tilted_chain,
)

_TINY = 1e-300


class BinnedStudy(NamedTuple):
    """The first seven have blocks of people on a further first axis, and their lanes on a last."""

    spans: np.ndarray  # (strategy, course, pair of bins)
    switches: np.ndarray  # (bin, from, to)
    opening: np.ndarray  # (strategy,) posterior of the first strategy at the reference
    lengths: np.ndarray  # (bin, strategy, part)
    period: np.ndarray  # (bin,)
    reference: np.ndarray  # (2, statistic) natural parameters, and exp(-them)
    correction: np.ndarray  # (statistic + 1,) slopes, then the constant
    drifts: np.ndarray  # (strategy,)
    has_gradient: np.ndarray  # (1,) whether it is wanted, as it doubles the work

    @classmethod
    def of(cls, people: Sequence[BinnedPerson], allowed: np.ndarray) -> "BinnedStudy":
        """Stack people, with a term that makes up for truncation at the reference."""
        people = [*people, *[people[-1]] * (-len(people) % LANES)]
        rates = Rates(*map(np.array, zip(*(each.reference for each in people), strict=True)))
        natural, expected = rates.natural(), np.array([each.expected for each in people])
        count, firsts = len(allowed), rates.hazard[0].size + rates.stay[0].size
        study = cls(
            _in_blocks([each.spans for each in people]),
            _in_blocks([each.switches for each in people]),
            _in_blocks(expected[:, firsts : firsts + count]),
            _in_blocks([each.lengths.astype(np.float32) for each in people]),
            _in_blocks([each.period for each in people]),
            _in_blocks(np.stack([natural, np.exp(-natural)], axis=1)),
            _in_blocks(np.zeros((len(people), natural.shape[1] + 1))),
            people[0].drifts.astype(np.int8),
            np.ones(1, np.int8),
        )
        value, *_, binned = next(study._each_draw(rates.at(None)))
        exact = np.array([each.log_likelihood for each in people])
        missing = expected - binned.swapaxes(1, 2).reshape(expected.shape)
        odds, stay = np.split(np.arange(firsts), [rates.hazard[0].size])
        # Missing trials are charged to the log-odds. On log P(stay) they would reward wild rates.
        source = np.repeat(stay, count)
        missing[:, odds] -= missing[:, source] * np.exp(natural[:, odds] + natural[:, source])
        missing[:, odds] *= np.resize(allowed, len(odds))
        missing[:, stay] = 0.0
        return study._replace(correction=_in_blocks(np.column_stack([missing, exact - value])))

    def _each_draw(self, rates: Rates) -> Iterator[tuple[np.ndarray, ...]]:
        people_last = (np.ascontiguousarray(np.moveaxis(each, 1, -1)) for each in rates)
        return (sum_over_switches(*draw, *self) for draw in zip(*people_last, strict=True))

    def evaluate(self, rates: Rates) -> Iterator[tuple[np.ndarray, ...]]:
        """For each draw of everyone's rates, the log-likelihoods and their gradients by those."""
        return (tuple(np.moveaxis(x, -1, 0) for x in draw[:-1]) for draw in self._each_draw(rates))

    def values(self, rates: Rates) -> np.ndarray:
        """(draw, person) log-likelihoods, in NumPy."""
        quick = self._replace(has_gradient=0 * self.has_gradient)
        return np.array([value for value, *_ in quick._each_draw(rates)])

    def log_likelihood(self, *rates: Any) -> Any:
        """(person,) as a PyTensor variable, from each person's `Rates`."""
        people_last = (pt.moveaxis(each, 0, -1) for each in rates)
        return SumOverSwitches().make_node(*people_last, *map(as_input, self)).outputs[0]


def _in_blocks(people: Any) -> np.ndarray:
    """From (person, ...) to (block, ..., lane)."""
    blocks = np.reshape(people, (-1, LANES, *people[0].shape))
    return np.ascontiguousarray(np.moveaxis(blocks, 1, -1))


@njit(cache=True, short_loops=True, nogil=True, error_model="numpy")
def sum_over_switches(
    first: np.ndarray,
    hazard: np.ndarray,
    course: np.ndarray,
    spans: np.ndarray,
    switches: np.ndarray,
    opening: np.ndarray,
    lengths: np.ndarray,
    period: np.ndarray,
    reference: np.ndarray,
    correction: np.ndarray,
    drifts: np.ndarray,
    has_gradient: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Each person's log-likelihood, and its gradients by `first`, `hazard` and `course`.

    The other arguments are a `BinnedStudy`. The gradients come from the expected statistics, as in
    `Rates.scores`. Those are the last result, as (block, statistic, lane).
    """
    periods, count, _, people = hazard.shape
    stays, blocks = periods * count * count, len(spans)
    at = Places(stays, stays + periods * count, stays + periods * count + count)
    size, rows = at.courses + len(course), hazard.reshape(stays, people)
    by_first, by_course = np.empty(first.shape), np.empty(course.shape)
    by_rows = np.empty(rows.shape)
    values, counts = np.empty((blocks, LANES)), np.zeros((blocks, size, LANES))
    work = np.zeros((3, size, LANES))
    rates, tilt, slopes = work[0], work[1], work[2]
    for block in range(blocks):
        _take_block(rows, block, rates, 0)
        _take_block(first, block, rates, at.firsts)
        _take_block(course, block, rates, at.courses)
        _write_tilt(in_lanes(rates), at, in_lanes(reference[block]), in_lanes(tilt))
        own_spans, own_lengths = in_lanes(spans[block]), in_lanes(lengths[block])
        chain = tilted_chain(
            tilt, at, own_spans, in_lanes(switches[block]), own_lengths, period[block], drifts
        )
        begun = in_lanes(np.zeros((len(own_lengths), count, LANES)))
        for k in range(count):
            begun[0, k] = in_lanes(opening)[block, k] * in_lanes(tilt)[at.firsts + k]
        ended, mass = forward_masses(chain, begun)
        own_counts = in_lanes(counts[block])
        if has_gradient[0]:
            by_span = add_counts(
                counts[block], at, chain, begun, ended, mass, own_lengths, period[block]
            )
            add_courses(own_counts, at, chain, by_span, own_spans, drifts)
        correcting = _correct(own_counts, in_lanes(tilt), in_lanes(correction[block]))
        in_lanes(values)[block] = np.log(mass) + correcting
        if has_gradient[0]:
            _write_slopes(own_counts, at, in_lanes(rates), in_lanes(slopes))
            _give_block(slopes, 0, by_rows, block)
            _give_block(slopes, at.firsts, by_first, block)
            _give_block(slopes, at.courses, by_course, block)
    by_hazard = by_rows.reshape(hazard.shape)
    return values.reshape(blocks * LANES)[:people], by_first, by_hazard, by_course, counts


@compiled
def _take_block(rates: np.ndarray, block: int, lanes: np.ndarray, start: int) -> None:
    for lane in range(LANES):
        person = min(block * LANES + lane, rates.shape[1] - 1)
        for index in range(len(rates)):
            lanes[start + index, lane] = rates[index, person]


@compiled
def _give_block(lanes: np.ndarray, start: int, slopes: np.ndarray, block: int) -> None:
    for lane in range(min(LANES, slopes.shape[1] - block * LANES)):
        for index in range(len(slopes)):
            slopes[index, block * LANES + lane] = lanes[start + index, lane]


@compiled
def _write_tilt(rates: Any, at: Places, reference: Any, tilt: Any) -> None:
    """The natural parameters' ratios to the reference, but for staying their difference.

    The chances of staying are added to the `rates`.
    """
    count = at.courses - at.firsts
    for row in range(at.firsts - at.stays):
        stay = 1.0
        for index in range(row * count, (row + 1) * count):
            stay -= rates[index]
        rates[at.stays + row], inverse = stay, 1 / stay
        tilt[at.stays + row] = np.log(stay) - reference[0, at.stays + row]
        for index in range(row * count, (row + 1) * count):
            tilt[index] = rates[index] * inverse * reference[1, index]
    for index in range(at.firsts, len(tilt)):
        tilt[index] = rates[index] * reference[1, index]


@compiled
def _correct(counts: Any, tilt: Any, correction: Any) -> Any:
    """The correction to the log-likelihood. That to the `counts` is added to them."""
    total = correction[len(counts)]
    for index in range(len(counts)):
        share = 1 / (1 + tilt[index])
        total += correction[index] * (2 - 4 * share)  # near the ratio's log, but bounded and quick
        counts[index] += correction[index] * 4 * share * (1 - share)
    return total


@compiled
def _write_slopes(counts: Any, at: Places, rates: Any, slopes: Any) -> None:
    count = at.courses - at.firsts
    for row in range(at.firsts - at.stays):
        stayed = counts[at.stays + row]
        for index in range(row * count, (row + 1) * count):
            stayed -= counts[index]
        by_stay = stayed / rates[at.stays + row]
        for index in range(row * count, (row + 1) * count):
            slopes[index] = counts[index] / max(rates[index], _TINY) - by_stay
    for index in range(at.firsts, len(rates)):
        slopes[index] = counts[index] / max(rates[index], _TINY)


class SumOverSwitches(KernelOp):
    kernel = staticmethod(sum_over_switches)
    gufunc_signature = (
        "(k,p),(q,k,k,p),(c,p),(n,k,c,a,l),(n,b,k,k,l),(n,k,l),(n,d,k,f,l),(n,d,l),"
        "(n,e,s,l),(n,t,l),(k),(o)->(p),(k,p),(q,k,k,p),(c,p),(n,s,l)"
    )

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        slopes = [cotangents[0] * each for each in outputs[1:-1]]
        data = range(len(slopes), len(inputs))
        return [*slopes, *(grad_undefined(self, place, inputs[place]) for place in data)]
