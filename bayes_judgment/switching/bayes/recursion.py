"""The exact sum over every number, position and order of switches, for one person.

With each strategy's parameters laid out as weighted nodes, a session is a hidden Markov chain
over nodes: a trial either keeps its node or starts a segment at a fresh one. One pass therefore
costs trials x nodes. Every node is fed on every trial, so the scaled masses cannot underflow.
"""

from typing import Any, NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.families import NO_COURSE
from bayes_judgment.categorization.bayes.likelihood import FAST, NodeTable
from bayes_judgment.categorization.bayes.memory import scratch
from bayes_judgment.categorization.bayes.nodes import LIGHTEST
from bayes_judgment.runtime.compiling import njit
from bayes_judgment.switching.bayes.rates import Rates, Segments, joined
from bayes_judgment.switching.bayes.reach import window_of


class Trellis(NamedTuple):
    """One person's nodes and trials."""

    nodes: NodeTable  # whose weights sum to 1 for each strategy and course
    course: np.ndarray  # (node,)
    period: np.ndarray  # (trial,)
    reach: np.ndarray  # (window, node) a factor on the weights, by when a segment begins

    def under(self, rates: Rates) -> "Chain":
        precision = self.nodes.weight.dtype
        chance = np.append(rates.course, 1.0).astype(precision)[self.course]  # NO_COURSE is last
        nodes = self.nodes._replace(weight=(self.nodes.weight * chance).clip(LIGHTEST[precision]))
        window = window_of(np.arange(len(self.period)), self.reach)
        hazard, stay = rates.hazard[self.period], rates.stay[self.period]
        entry = np.ascontiguousarray(nodes.weight * self.reach)
        return Chain(self, rates, nodes, entry, window, hazard, stay)


class Chain(NamedTuple):
    """The hidden Markov chain that some rates make of a trellis."""

    trellis: Trellis
    rates: Rates
    nodes: NodeTable  # whose weights sum to 1 for each strategy
    entry: np.ndarray  # (window, node) the same for a segment that begins in each window
    window: np.ndarray  # (trial,)
    hazard: np.ndarray  # (trial, from, to) that a segment begins on this trial
    stay: np.ndarray  # (trial, strategy) that none does

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """What every compiled recursion begins with."""
        nodes = self.nodes
        return nodes.emission, nodes.row, self.entry, self.window, nodes.offsets, self.hazard


class ForwardMessages(NamedTuple):
    enter: np.ndarray  # (trial, strategy) P(a segment starts here | earlier responses)
    filtered: np.ndarray  # (trial, strategy) P(strategy | responses up to and including this one)
    scale: np.ndarray  # (trial,) P(response | earlier responses)
    mass: np.ndarray  # (trial, node) `filtered` by node, times `scale`

    @property
    def log_likelihood(self) -> float:
        return float(np.log(self.scale).sum())


class BackwardMessages(NamedTuple):
    from_start: (
        np.ndarray
    )  # (trial, strategy) scaled likelihood of the rest, from a segment's start
    node_use: np.ndarray  # (node,) expected number of segments at the node


def forward_pass(chain: Chain, keep_mass: bool = False) -> ForwardMessages:
    """Filter the session. `keep_mass` keeps what `sample_histories` needs, until the next call."""
    nodes = chain.nodes
    mass = scratch(
        "mass", len(nodes.row) if keep_mass else 0, len(nodes.weight), nodes.weight.dtype
    )
    enter, filtered, scale = _forward(*chain.arrays, chain.rates.first, chain.stay, mass)
    return ForwardMessages(enter, filtered, scale, mass)


def backward_pass(chain: Chain, forward: ForwardMessages) -> BackwardMessages:
    return BackwardMessages(*_backward(*chain.arrays, chain.stay, forward.enter, forward.scale))


def switch_probabilities(
    chain: Chain, forward: ForwardMessages, backward: BackwardMessages
) -> np.ndarray:
    """The posterior probability of each (trial, from, to) switch, from the second trial on."""
    return forward.filtered[:-1, :, None] * chain.hazard[1:] * backward.from_start[1:, None, :]


def expected_statistics(
    chain: Chain, forward: ForwardMessages, backward: BackwardMessages
) -> np.ndarray:
    """The posterior mean of a history's statistics, and so the gradient for `Rates.natural`."""
    rates, switching = chain.rates, switch_probabilities(chain, forward, backward)
    first = rates.first * backward.from_start[0]
    gained = np.einsum("tjk->tk", switching) - np.einsum("tjk->tj", switching)  # `sum` is slower
    in_use = np.vstack([first, gained]).cumsum(axis=0)
    by_period = np.eye(len(rates.hazard))[:, chain.trellis.period[1:]]
    courses = np.bincount(
        chain.trellis.course - NO_COURSE, backward.node_use, len(rates.course) + 1
    )
    return joined(
        np.tensordot(by_period, switching, 1), by_period @ in_use[:-1], first, courses[1:]
    )


def sample_histories(
    chain: Chain, forward: ForwardMessages, count: int, rng: np.random.Generator
) -> tuple[Segments, np.ndarray]:
    """Draw histories from their posterior, last trial first, and each segment's node."""
    seed = int(rng.integers(2**32))
    rows = _sample(*chain.arrays, *forward, count, seed)
    columns = rows[np.lexsort((rows[:, 2], rows[:, 0]))].T
    return Segments(*columns[:4]), columns[4]


@njit(inline="always")
def _advance(
    mass: np.ndarray,
    emission: np.ndarray,
    weight: np.ndarray,
    kept: Any,
    entering: Any,
) -> float:
    total = mass.dtype.type(0.0)
    for node in range(len(mass)):
        mass[node] = (mass[node] * kept + entering * weight[node]) * emission[node]
        total += mass[node]
    return float(total)


@njit(inline="always")
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _forward(
    emission: np.ndarray,
    row: np.ndarray,
    weight: np.ndarray,
    window: np.ndarray,
    offsets: np.ndarray,
    hazard: np.ndarray,
    first: np.ndarray,
    stay: np.ndarray,
    kept_mass: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    trials, strategies = len(row), len(first)
    enter = np.zeros((trials, strategies))
    filtered = np.zeros((trials, strategies))
    scale = np.zeros(trials)
    mass = np.zeros(weight.shape[1], weight.dtype)
    for t in range(trials):
        for k in range(strategies):
            if t == 0:
                enter[t, k], kept = first[k], 0.0
            else:
                for j in range(strategies):
                    enter[t, k] += filtered[t - 1, j] * hazard[t, j, k]
                kept = stay[t, k] / scale[t - 1]
            low, high = offsets[k], offsets[k + 1]
            filtered[t, k] = _advance(
                mass[low:high],
                emission[row[t], low:high],
                weight[window[t], low:high],
                weight.dtype.type(kept),
                weight.dtype.type(enter[t, k]),
            )
            scale[t] += filtered[t, k]
        for k in range(strategies):
            filtered[t, k] /= scale[t]
        if len(kept_mass):
            _copy(mass, kept_mass[t])
    return enter, filtered, scale


@njit(inline="always")
def _retreat(
    rest: np.ndarray,
    use: np.ndarray,
    emission: np.ndarray,
    weight: np.ndarray,
    kept: Any,
    leaving: Any,
    entering: Any,
) -> float:
    total = rest.dtype.type(0.0)
    for node in range(len(rest)):
        rest[node] = (rest[node] * kept + leaving) * emission[node]
        weighted = rest[node] * weight[node]
        use[node] += entering * weighted
        total += weighted
    return float(total)


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _backward(
    emission: np.ndarray,
    row: np.ndarray,
    weight: np.ndarray,
    window: np.ndarray,
    offsets: np.ndarray,
    hazard: np.ndarray,
    stay: np.ndarray,
    enter: np.ndarray,
    scale: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    trials, strategies = enter.shape
    from_start = np.zeros((trials, strategies))
    rest = np.zeros(weight.shape[1], weight.dtype)
    use = np.zeros(weight.shape[1], weight.dtype)
    for t in range(trials - 1, -1, -1):
        for k in range(strategies):
            leaving, kept = 1.0, 0.0
            if t < trials - 1:
                leaving, kept = 0.0, stay[t + 1, k]
                for j in range(strategies):
                    leaving += hazard[t + 1, k, j] * from_start[t + 1, j]
            low, high = offsets[k], offsets[k + 1]
            from_start[t, k] = _retreat(
                rest[low:high],
                use[low:high],
                emission[row[t], low:high],
                weight[window[t], low:high],
                weight.dtype.type(kept / scale[t]),
                weight.dtype.type(leaving / scale[t]),
                weight.dtype.type(enter[t, k]),
            )
    return from_start, use


@njit(inline="always")
def _pick_node(mass: np.ndarray, target: float) -> int:
    """Where the running sum passes `target`; whole chunks are skipped by a vectorised sum."""
    start = 0
    while start + 128 < len(mass):
        chunk = mass[start : start + 128]
        total = mass.dtype.type(0.0)
        for node in range(len(chunk)):
            total += chunk[node]
        if total >= target:
            break
        target -= float(total)
        start += 128
    for node in range(start, len(mass)):
        target -= mass[node]
        if target <= 0.0:
            return node
    return -1  # rounding left the target out of reach


@njit(inline="always")
def _pick_strategy(filtered: np.ndarray, hazard: np.ndarray, following: int) -> int:
    chosen, total = 0, 0.0
    for k in range(len(filtered)):
        share = filtered[k] * (hazard[k, following] if following >= 0 else 1.0)
        total += share
        if np.random.random() * total < share:
            chosen = k
    return chosen


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _sample(
    emission: np.ndarray,
    row: np.ndarray,
    weight: np.ndarray,
    window: np.ndarray,
    offsets: np.ndarray,
    hazard: np.ndarray,
    enter: np.ndarray,
    filtered: np.ndarray,
    scale: np.ndarray,
    mass: np.ndarray,
    count: int,
    seed: int,
) -> np.ndarray:
    np.random.seed(seed)
    found = [0][:0]
    strategy = np.full(count, -1)
    node = np.full(count, -1)
    stop = np.zeros(count, np.int64)
    # A segment reaches back until its chance of having lasted falls below a uniform draw.
    lasted, threshold = np.zeros(count), np.zeros(count)
    for t in range(len(row) - 1, -1, -1):
        for history in range(count):
            if node[history] < 0:
                k = _pick_strategy(filtered[t], hazard[min(t + 1, len(row) - 1)], strategy[history])
                own = mass[t, offsets[k] : offsets[k + 1]]
                picked = -1
                while picked < 0:
                    picked = _pick_node(own, np.random.random() * filtered[t, k] * scale[t])
                strategy[history], node[history], stop[history] = k, offsets[k] + picked, t + 1
                lasted[history], threshold[history] = 1.0, np.random.random()
            k, g = strategy[history], node[history]
            lasted[history] *= (
                1.0 - enter[t, k] * weight[window[t], g] * emission[row[t], g] / mass[t, g]
            )
            if t == 0 or lasted[history] <= threshold[history]:
                for value in (history, k, t, stop[history], g):
                    found.append(value)
                node[history] = -1
    return np.array(found).reshape(-1, 5)
