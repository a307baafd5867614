"""The model with the smallest BIC in one window, found without fitting most of the candidates.

A switch model is two independent fits: a *head*, from the window's first trial to the split, and
a *tail*, from the split to its last. Two facts give lower bounds on a stretch's loss (its negative
log-likelihood) from fits already made: the loss never falls as trials are added, and it is at
least the sum of its parts' losses. A stretch is fitted only while its bound could still win.

Trials are counted from 0 at the window's start, and the window ends before ``stop``.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.classical.comparison import TIE
from bayes_judgment.categorization.fitters.compiling import compiled, inlined
from bayes_judgment.categorization.fitters.losses import LINEAR
from bayes_judgment.categorization.fitters.newton import PRECISE, descend

#: How a strategy is fitted: by counting, by probit regression, or by a call to Python.
FAIR, BIASED, PROBIT, CALLBACK = range(4)
# For a plain int, Numba would compile the function that is called all over again.
_LINEAR = np.int64(LINEAR)
_START = np.int64(0)

type Callback = Callable[[int, int, int], float]


class Memory(NamedTuple):
    """The data, and what is known of each stretch. The first axis is the strategy."""

    method: np.ndarray
    k: np.ndarray
    rows: np.ndarray  # signed rows of the probit strategies, padded to one width
    a_before: np.ndarray  # the number of A responses before each trial
    warm: np.ndarray  # the latest coefficients of a head and of a tail
    head: np.ndarray  # a lower bound on the loss before each split
    head_exact: np.ndarray
    tail: np.ndarray  # a lower bound on the loss from each split to the window's end
    fitted_to: np.ndarray  # where the latest fit that began at each trial stopped; 0 if none
    fitted_loss: np.ndarray


@compiled
def _loss(memory: Memory, callback: Callback, strategy: int, start: int, stop: int) -> float:
    method, n = memory.method[strategy], stop - start
    if method == FAIR:
        return n * math.log(2)
    if method == BIASED:
        a = memory.a_before[stop] - memory.a_before[start]
        return -a * math.log(a / n) - (n - a) * math.log(1 - a / n) if 0 < a < n else 0.0
    if method == CALLBACK:
        return callback(strategy, start, stop)
    theta = memory.warm[strategy, min(start, 1), : memory.k[strategy]]
    loss = descend(_LINEAR, memory.rows[strategy, start:stop], theta, math.inf, PRECISE)
    if loss < 2:  # a nearly error-free fit is too sharp to start the next one from
        theta.fill(0.0)
    return loss


@compiled
def _fit_head(memory: Memory, callback: Callback, strategy: int, split: int) -> None:
    loss = _loss(memory, callback, strategy, _START, split)
    memory.head[strategy, split] = loss
    memory.head_exact[strategy, split] = True
    for later in range(split + 1, memory.head.shape[1]):
        if memory.head_exact[strategy, later] or memory.head[strategy, later] >= loss:
            break
        memory.head[strategy, later] = loss


@compiled
def _tighten_head(
    memory: Memory, callback: Callback, strategy: int, split: int, shortest: int
) -> None:
    """Fit the roundest unfitted head just before ``split``, since it bounds those after it too."""
    for spacing in (16, 8, 4, 2, 1):
        at = split - split % spacing
        if at >= shortest and not memory.head_exact[strategy, at]:
            _fit_head(memory, callback, strategy, at)
            return


@compiled
def _tighten_tail(
    memory: Memory, callback: Callback, strategy: int, split: int, stop: int, shortest: int
) -> None:
    """Fit the tail, or only its new part while that is shorter than the part already fitted."""
    tail, fitted_to = memory.tail[strategy], memory.fitted_to[strategy]
    at = split
    while (
        shortest <= stop - fitted_to[at] < fitted_to[at] - at and fitted_to[fitted_to[at]] != stop
    ):
        at = fitted_to[at]
    tail[at] = memory.fitted_loss[strategy, at] = _loss(memory, callback, strategy, at, stop)
    fitted_to[at] = stop
    parts, link = 0.0, split
    while link != at:
        parts += memory.fitted_loss[strategy, link]
        link = fitted_to[link]
        tail[split] = max(tail[split], parts + tail[link])


@inlined
def _cheapest(losses: np.ndarray, at: int, k: np.ndarray, price: float) -> tuple[int, float]:
    """The strategy with the lowest penalised loss at a split, and that loss."""
    best, lowest = 0, math.inf
    for strategy in range(len(k)):
        value = losses[strategy, at] + price * k[strategy]
        if value < lowest:
            best, lowest = strategy, value
    return best, lowest


@compiled
def _settle(
    memory: Memory, callback: Callback, split: int, stop: int, shortest: int, to_beat: float
) -> float:
    """Half the BIC of the best switch at ``split``, or ``to_beat`` if that is lower."""
    price = 0.5 * math.log(stop)
    while True:
        first, before = _cheapest(memory.head, split, memory.k, price)
        second, after = _cheapest(memory.tail, split, memory.k, price)
        if not before + after + price < to_beat:
            return to_beat
        if not memory.head_exact[first, split]:
            _tighten_head(memory, callback, first, split, shortest)
        elif memory.fitted_to[second, split] != stop:
            _tighten_tail(memory, callback, second, split, stop, shortest)
        else:
            return before + after + price


@compiled
def _lowest(memory: Memory, callback: Callback, stop: int, shortest: int, hint: int) -> float:
    """Half the smallest BIC of all basic and switch models."""
    head, tail, k = memory.head, memory.tail, memory.k
    fitted_to, fitted_loss = memory.fitted_to, memory.fitted_loss
    price = 0.5 * math.log(stop)
    while True:
        strategy, lowest = _cheapest(head, stop, k, price)
        if memory.head_exact[strategy, stop]:
            break
        _fit_head(memory, callback, strategy, stop)
    tail[:, : stop + 1] = 0.0
    if shortest <= hint <= stop - shortest:  # a good rival early rules out more
        for strategy in range(len(k)):
            if fitted_to[strategy, hint] <= stop:
                tail[strategy, hint] = fitted_loss[strategy, hint]
        lowest = _settle(memory, callback, hint, stop, shortest, lowest)
    for split in range(stop - 1, shortest - 1, -1):
        for strategy in range(len(k)):
            end = fitted_to[strategy, split]
            parts = fitted_loss[strategy, split] + tail[strategy, end] if 0 < end <= stop else 0.0
            tail[strategy, split] = parts if end == stop else max(parts, tail[strategy, split + 1])
        bound = _cheapest(head, split, k, price)[1] + _cheapest(tail, split, k, price)[1] + price
        if bound < lowest and split <= stop - shortest:
            lowest = _settle(memory, callback, split, stop, shortest, lowest)
    return lowest


@compiled
def winner(
    memory: Memory, callback: Callback, stop: int, shortest: int, hint: int
) -> tuple[int, int, int]:
    """The best model's first strategy, second strategy and split; -1, -1 end a basic model.

    Of tied models a basic one wins, then the first in the strategies' order, then the latest
    split. ``hint`` is a split that is likely to do well. It changes the work and not the answer.
    """
    head, tail, k = memory.head, memory.tail, memory.k
    price = 0.5 * math.log(stop)
    tied = _lowest(memory, callback, stop, shortest, hint) + TIE / 2
    for first in range(len(k)):
        while head[first, stop] + price * k[first] <= tied:
            if memory.head_exact[first, stop]:
                return first, -1, -1
            _fit_head(memory, callback, first, stop)
    for first in range(len(k)):
        for second in range(len(k)):
            allowed = tied - price * (k[first] + k[second] + 1)
            for split in range(stop - shortest, shortest - 1, -1):
                while head[first, split] + tail[second, split] <= allowed:
                    if not memory.head_exact[first, split]:
                        _fit_head(memory, callback, first, split)
                    elif memory.fitted_to[second, split] != stop:
                        _tighten_tail(memory, callback, second, split, stop, shortest)
                    else:
                        return first, second, split
    return 0, -1, -1  # only after a failed callback, whose error is raised next
