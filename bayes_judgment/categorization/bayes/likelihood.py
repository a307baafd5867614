"""The likelihood of each response under many parameter values at once, in single precision."""

from typing import NamedTuple

import numpy as np

from bayes_judgment.runtime.compiling import njit

# Lets sums be reordered into SIMD lanes, and keeps the meaning of infinity and NaN. Only for
# functions that Python calls: one that is linked into another rounds differently once cached.
FAST = {"reassoc", "contract", "arcp", "nsz"}
# No response is quite impossible, which bounds how fast a running product can shrink.
SMALLEST_LAPSE = 1e-4
_TRIALS_PER_LOG = 64

SINGLE, PRODUCT, DIFFERENCE = range(3)


class NodeTable(NamedTuple):
    """Every strategy's nodes side by side, against one person's trials."""

    emission: np.ndarray  # (distinct trial, node) the probability of the response that was given
    row: np.ndarray  # (trial,) each trial's row of `emission`; a missed trial's is all ones
    weight: np.ndarray  # (node,) prior mass; sums to about 1 within a strategy
    offsets: np.ndarray  # (strategy + 1,) where each strategy's nodes begin


class Probits(NamedTuple):
    """P(A) as Φ(z₁), Φ(z₁)Φ(z₂) or Φ(z₁) - Φ(z₂), where each z is features · coefficients."""

    form: int
    first: np.ndarray  # (feature, node)
    second: np.ndarray
    features: np.ndarray  # (trial, feature)
    label: np.ndarray | float = 1.0  # -1 where the expression is P(B)


class Blur(NamedTuple):
    """Divides each z by 1 + excess · exp(-rate · the trials since the onset)."""

    trial: np.ndarray  # (trial,)
    excess: np.ndarray  # (node,), like the rest
    onset: np.ndarray
    rate: np.ndarray


NO_BLUR = Blur(*np.empty((4, 0)))


class BoundPath(NamedTuple):
    """Bounds that go evenly from their `first` parameters to their `last`."""

    first: np.ndarray  # (node, parameter)
    last: np.ndarray
    lapse: np.ndarray
    progress: np.ndarray  # (trial,) from 0 to 1
    blur: Blur


def fill_probits(
    probits: Probits,
    lapse: np.ndarray,
    responses: np.ndarray,
    out: np.ndarray,
    start: int,
    blur: Blur = NO_BLUR,
) -> None:
    """Write P(response) to `out` (trial, node) from column `start`."""
    arrays = (*probits[1:4], probits.label * (1 - lapse), 2 * responses - 1, *blur)
    _fill(probits.form, out, start, *(np.ascontiguousarray(each, np.float32) for each in arrays))


def log_likelihood_to(table: NodeTable, edges: np.ndarray) -> np.ndarray:
    """(edge, node) log-likelihood of all trials before each of the increasing `edges`."""
    stops = np.union1d(edges, np.arange(0, edges[-1], _TRIALS_PER_LOG))
    steps = np.log(_products(table.emission, table.row, stops))
    for index in range(1, len(steps)):
        steps[index] += steps[index - 1]
    return steps[np.searchsorted(stops, edges)]


@njit(cache=True, nogil=True, fastmath=FAST)
def _products(emission: np.ndarray, row: np.ndarray, stops: np.ndarray) -> np.ndarray:
    products = np.ones((len(stops), emission.shape[1]))
    for index in range(1, len(stops)):
        product = products[index]
        for trial in range(stops[index - 1], stops[index]):
            factor = emission[row[trial]]
            for node in range(len(product)):
                product[node] *= factor[node]
    return products


@njit(inline="always")
def sharpen(
    trial: np.float32, excess: np.ndarray, onset: np.ndarray, rate: np.ndarray, out: np.ndarray
) -> None:
    """What `Blur` multiplies by. A short series, squared five times, vectorises as exp does not."""
    single = np.float32
    for node in range(len(out)):
        x = min(max(trial - onset[node], single(0.0)) * rate[node], single(32.0)) / single(32.0)
        power = single(1.0) + x * (single(1.0) + x * (single(0.5) + x * single(1 / 6)))
        power = power**32
        out[node] = power / (power + excess[node])


@njit(inline="always")
def linear_sum(coefficients: np.ndarray, features: np.ndarray, out: np.ndarray) -> None:
    """Two features at a time, as storing each partial sum takes longer than adding to it."""
    for node in range(len(out)):
        out[node] = 0.0
    for index in range(0, len(features), 2):
        following = min(index + 1, len(features) - 1)
        value, column = features[index], coefficients[index]
        next_value = features[following] * np.float32(following > index)
        next_column = coefficients[following]
        for node in range(len(out)):
            out[node] += value * column[node] + next_value * next_column[node]


@njit(inline="always")
def normal_cdf(z: np.float32) -> np.float32:
    """Abramowitz and Stegun's 26.2.19, which needs no exponential and so vectorises."""
    single = np.float32
    x = min(abs(z), single(8.0))
    power = single(0.0000488906) + x * single(0.0000053830)
    power = single(0.0032776263) + x * (single(0.0000380036) + x * power)
    power = single(1.0) + x * (single(0.0498673470) + x * (single(0.0211410061) + x * power))
    tail = single(0.5) / power**16
    return single(1.0) - tail if z > 0 else tail


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _fill(
    form: int,
    whole: np.ndarray,
    start: int,
    first: np.ndarray,
    second: np.ndarray,
    features: np.ndarray,
    gain: np.ndarray,
    sign: np.ndarray,
    times: np.ndarray,
    excess: np.ndarray,
    onset: np.ndarray,
    rate: np.ndarray,
) -> None:
    nodes, half = len(gain), np.float32(0.5)
    z, other_z = np.empty(nodes, np.float32), np.empty(nodes, np.float32)
    sharpness = np.ones(nodes, np.float32)
    for trial in range(len(sign)):
        if len(times):
            sharpen(times[trial], excess, onset, rate, sharpness)
        linear_sum(first, features[trial], z)
        out, side = whole[trial, start : start + nodes], sign[trial]
        if form == SINGLE:
            for node in range(nodes):
                inside = normal_cdf(z[node] * sharpness[node])
                out[node] = half + side * gain[node] * (inside - half)
            continue
        linear_sum(second, features[trial], other_z)
        for node in range(nodes):
            one = normal_cdf(z[node] * sharpness[node])
            other = normal_cdf(other_z[node] * sharpness[node])
            inside = one * other if form == PRODUCT else abs(one - other)
            out[node] = half + side * gain[node] * (inside - half)
