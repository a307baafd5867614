"""The best rule for three or more responses, among all the ways to give each one a region.

Once each response has its region, the criteria and σ are an ordered probit regression on one or two
dimensions, whose loss is convex. There are up to 40,320 assignments for each shape, so a quick
approximation ranks them first, and only the most promising are fitted.

`levels` (response, 2) holds each response's place among the regions of either dimension, and
`values` (trial, 2) the stimuli on those dimensions. θ is 1/σ, and then each criterion over σ.
"""

import math
from functools import cache

import numpy as np

from bayes_judgment.categorization.fitters.compiling import compiled, inlined
from bayes_judgment.categorization.fitters.lapsing import add_trial, newton_step, with_lapses
from bayes_judgment.categorization.fitters.newton import PRECISE, STEEPEST

_STARTS, _FITTED = 24, 6
_MAX_STEPS = 60
_ROUGH = 0.05
# A response that is never given has its region beyond the stimuli, if it lies at an end.
_OUTSIDE = 1e3


def likely_layouts(
    axes: np.ndarray, regions: np.ndarray, stimuli: np.ndarray, responses: np.ndarray, count: int
) -> np.ndarray:
    """Up to `count` rows of a shape and each response's region in it."""
    return _likely(
        axes, regions, _shuffles(*regions.shape[:2]), *_prepared(stimuli, responses), count
    )


def fit_regions(
    axes: np.ndarray, regions: np.ndarray, stimuli: np.ndarray, responses: np.ndarray, lapse: float
) -> tuple[np.ndarray, float, np.ndarray, float]:
    """The criteria, σ, the layout and the loss. `stimuli` are centred."""
    stimuli, responses = _prepared(stimuli, responses)
    layouts = likely_layouts(axes, regions, stimuli, responses, _FITTED)
    return _best(axes, regions, layouts, stimuli, responses, lapse)


@cache
def _shuffles(shapes: int, responses: int) -> np.ndarray:
    """Further starts for each shape, the first being no shuffle. They never change."""
    orders = np.tile(np.arange(responses), (max(_STARTS // shapes, 1), 1))
    orders[1:] = np.random.default_rng(0).permuted(orders[1:], axis=1)
    return orders


def _prepared(stimuli: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(stimuli, float), np.ascontiguousarray(responses, np.int64)


@compiled
def _promise(
    regions: np.ndarray, taken: np.ndarray, axes: np.ndarray, moments: np.ndarray, work: np.ndarray
) -> float:
    """About the best log-likelihood, from a rank correlation between regions and stimuli.

    `moments` (power, response, dimension) sums the stimuli's powers 0, 1 and 2.
    """
    responses, total, slope, information = len(taken), 0.0, 0.0, 0.0
    for band in range(2):
        counts, sums, shared = work[0], work[1], work[2]
        work[:] = 0.0
        n = first = second = 0.0
        for response in range(responses):
            level = regions[taken[response], band]
            if level >= 0:
                counts[level] += moments[0, response, 0]
                sums[level] += moments[1, response, axes[band]]
                shared[level] += band == 0 and regions[taken[response], 1] < 0
                n += moments[0, response, 0]
                first += moments[1, response, axes[band]]
                second += moments[2, response, axes[band]]
        below = 0.0
        for level in range(responses):
            if counts[level]:
                rank = (2 * below + counts[level]) / n - 1
                total += counts[level] * math.log(counts[level] / n / max(shared[level], 1.0))
                slope += rank * sums[level]
                information += counts[level] * rank * rank * (second / n - (first / n) ** 2)
                below += counts[level]
    trials = moments[0, :, 0].sum()
    explained = min(slope * slope / max(information, 1e-12) / trials, 1.9) * (slope > 0)
    return total - trials * math.log(1 - explained / 2) + 1e-9 * slope


@compiled
def _likely(
    axes: np.ndarray,
    regions: np.ndarray,
    shuffles: np.ndarray,
    stimuli: np.ndarray,
    responses: np.ndarray,
    count: int,
) -> np.ndarray:
    """In each shape, responses start in the order of their stimuli, and then swap regions."""
    size, dimensions = regions.shape[1], stimuli.shape[1]
    moments, work = np.zeros((3, size, dimensions)), np.empty((3, size))
    for trial in range(len(responses)):
        for axis in range(dimensions):
            value = stimuli[trial, axis]
            moments[0, responses[trial], axis] += 1
            moments[1, responses[trial], axis] += value
            moments[2, responses[trial], axis] += value * value
    kept, promises = np.full((count, size + 1), -1), np.full(count, -np.inf)
    taken = np.empty(size, np.int64)
    for start in range(len(regions) * len(shuffles)):
        shape, shuffle = start // len(shuffles), shuffles[start % len(shuffles)]
        own = regions[shape]
        _by_means(own, axes[shape], moments, taken)
        for response in range(size):
            taken[response] = shuffle[taken[response]]
        best = _promise(own, taken, axes[shape], moments, work)
        _keep(kept, promises, shape, own, taken, best)
        is_rising = True
        while is_rising:
            is_rising = False
            for a in range(size):
                for b in range(a):
                    taken[a], taken[b] = taken[b], taken[a]
                    promise = _promise(own, taken, axes[shape], moments, work)
                    _keep(kept, promises, shape, own, taken, promise)
                    if promise > best + 1e-12:
                        best, is_rising = promise, True
                    else:
                        taken[a], taken[b] = taken[b], taken[a]
    found = 0
    while found < count and kept[found, 0] >= 0:
        found += 1
    return kept[:found]


@compiled
def _by_means(
    regions: np.ndarray, axes: np.ndarray, moments: np.ndarray, taken: np.ndarray
) -> None:
    """Fill the strips in order of the responses' mean stimuli, and then each strip likewise."""
    size = len(taken)
    keys = np.zeros(size)
    for band in range(2):
        for response in range(size):
            mean = moments[1, response, axes[band]] / max(moments[0, response, 0], 1.0)
            keys[response] = mean + (1e6 * regions[taken[response], 0] if band else 0.0)
        for response in range(size):
            taken[response] = 0
            for other in range(size):
                is_tied = keys[other] == keys[response] and other < response
                taken[response] += keys[other] < keys[response] or is_tied


@compiled
def _keep(
    kept: np.ndarray,
    promises: np.ndarray,
    shape: int,
    regions: np.ndarray,
    taken: np.ndarray,
    promise: float,
) -> None:
    """Insert a layout among the best so far. A shared region goes by its first place."""
    last, size = len(promises) - 1, len(taken)
    if promise <= promises[last]:
        return
    layout = np.full(size + 1, shape)
    for response in range(size):
        place = taken[response]
        while place and regions[place, 1] < 0 and regions[place - 1, 0] == regions[place, 0]:
            place -= 1
        layout[response + 1] = place
    for row in range(len(kept)):
        same = 0
        for column in range(size + 1):
            same += kept[row, column] == layout[column]
        if same > size:
            return
    while last and promises[last - 1] < promise:
        promises[last] = promises[last - 1]
        for column in range(size + 1):
            kept[last, column] = kept[last - 1, column]
        last -= 1
    promises[last] = promise
    for column in range(size + 1):
        kept[last, column] = layout[column]


@inlined
def _density(z: float) -> float:
    return math.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)


@compiled
def _evaluate(
    theta: np.ndarray,
    ends: np.ndarray,
    shares: np.ndarray,
    values: np.ndarray,
    responses: np.ndarray,
    lapse: float,
    derivatives: np.ndarray,
) -> float:
    """`ends` (response, band, 2) gives the places in θ of a region's criteria, or 0 if open."""
    derivatives[:] = 0.0
    for response in range(len(ends)):
        for band in range(2):
            low, high = ends[response, band, 0], ends[response, band, 1]
            if theta[0] <= 0 or (low and high and theta[low] > theta[high]):
                return math.inf
    loss, slopes, terms = 0.0, np.empty(len(theta)), np.empty((2, 5))
    for trial in range(len(responses)):
        response = responses[trial]
        chance = shares[response]
        for band in range(2):
            low, high = ends[response, band, 0], ends[response, band, 1]
            terms[band] = 0.0
            if low or high:
                shift = theta[0] * values[trial, band]
                below = theta[low] - shift if low else -40.0
                above = theta[high] - shift if high else 40.0
                side = 1 / math.sqrt(2) if below > 0 else -1 / math.sqrt(2)
                inside = max(abs(math.erfc(side * below) - math.erfc(side * above)) / 2, 1e-150)
                chance *= inside
                by_low, by_high = -_density(below) / inside, _density(above) / inside
                terms[band, 0], terms[band, 1] = by_low, by_high
                terms[band, 2] = by_low * (below + by_low)
                terms[band, 3] = by_high * (above + by_high)
                terms[band, 4] = by_low * by_high
        given, attended = with_lapses(chance, lapse, len(shares))
        loss -= math.log(given)
        slopes[:] = 0.0
        for band in range(2):
            low, high, value = ends[response, band, 0], ends[response, band, 1], values[trial, band]
            by_low, by_high = terms[band, 0], terms[band, 1]
            on_low, on_high = attended * terms[band, 2], attended * terms[band, 3]
            across = attended * terms[band, 4]
            slopes[0] -= value * (by_low + by_high)
            derivatives[0, 0] += value * value * (on_low + on_high + 2 * across)
            if low:
                slopes[low] += by_low
                derivatives[low, low] += on_low
                derivatives[low, 0] -= value * (on_low + across)
            if high:
                slopes[high] += by_high
                derivatives[high, high] += on_high
                derivatives[high, 0] -= value * (on_high + across)
            if low and high:
                derivatives[high, low] += across
        add_trial(slopes, attended, derivatives)
    return loss


@compiled
def _descend(
    theta: np.ndarray,
    ends: np.ndarray,
    shares: np.ndarray,
    values: np.ndarray,
    responses: np.ndarray,
    lapse: float,
    to_beat: float,
) -> float:
    """Newton's method, which gives up once it cannot get below `to_beat`."""
    derivatives, step = np.empty((len(theta) + 1, len(theta))), np.empty(len(theta))
    loss = _evaluate(theta, ends, shares, values, responses, lapse, derivatives)
    for _ in range(_MAX_STEPS):
        gain, length = newton_step(derivatives, step), 1.0
        if gain < _ROUGH and loss - 10 * gain > to_beat:
            break
        while True:
            if not PRECISE < length * gain < math.inf:
                return loss
            trial = theta + length * step
            reached = _evaluate(trial, ends, shares, values, responses, lapse, derivatives)
            if reached <= loss - 1e-4 * length * gain and trial[0] <= STEEPEST:
                break
            length *= 0.3
        loss = reached
        for place in range(len(theta)):
            theta[place] = trial[place]
    return loss


@compiled
def _start(
    levels: np.ndarray, values: np.ndarray, responses: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """θ for a noisy rule, its `ends`, and each criterion's place in θ: 0 and -1 lie outside.

    A region without responses has no width, so the criteria on either side of it are one.
    """
    size = len(levels)
    theta, ends = np.zeros(size), np.zeros((size, 2, 2), np.int64)
    places, used, listed = np.zeros(size - 1, np.int64), 1, 0
    theta[0] = 0.02
    for band in range(2):
        counts, mean = np.zeros(size), 0.0
        for trial in range(len(responses)):
            if levels[responses[trial], band] >= 0:
                counts[levels[responses[trial], band]] += 1
                mean += values[trial, band]
        n, below, last, top = counts.sum(), 0.0, 0, levels[:, band].max()
        for level in range(top + 1):
            below, lower = below + counts[level], last
            if counts[level] and below < n:
                theta[used] = theta[0] * mean / n + math.log(below / (n - below)) / 1.5
                last, used = used, used + 1
            for response in range(size):
                if levels[response, band] == level and counts[level]:
                    ends[response, band, 0], ends[response, band, 1] = lower, last * (below < n)
            if level < top:
                places[listed], listed = last if below < n else -1, listed + 1
    return theta[:used].copy(), ends, places


@compiled
def _best(
    axes: np.ndarray,
    regions: np.ndarray,
    layouts: np.ndarray,
    stimuli: np.ndarray,
    responses: np.ndarray,
    lapse: float,
) -> tuple[np.ndarray, float, np.ndarray, float]:
    size, lowest, best, sigma = regions.shape[1], math.inf, 0, 1.0
    criteria, shares = np.zeros(size - 1), np.empty(size)
    levels, values = np.empty((size, 2), np.int64), np.empty((len(stimuli), 2))
    for index in range(len(layouts)):
        shape, taken = layouts[index, 0], layouts[index, 1:]
        for response in range(size):
            shares[response] = 0.0
            for other in range(size):
                shares[response] += taken[other] == taken[response]
            shares[response] = 1 / shares[response]
            for band in range(2):
                levels[response, band] = regions[shape, taken[response], band]
        for trial in range(len(stimuli)):
            for band in range(2):
                values[trial, band] = stimuli[trial, axes[shape, band]]
        theta, ends, places = _start(levels, values, responses)
        loss = _descend(theta, ends, shares, values, responses, 0.0, math.inf if lapse else lowest)
        if lapse:
            loss = _descend(theta, ends, shares, values, responses, lapse, lowest)
        if loss < lowest:
            lowest, best, sigma = loss, index, 1 / theta[0]
            for number, place in enumerate(places):
                outside = (_OUTSIDE + 10 * sigma) * (1 if place else -1)
                criteria[number] = theta[place] * sigma if place > 0 else outside
    return criteria, sigma, layouts[best], lowest
