"""A fit window that begins at one trial and grows, remembering the fits it has made."""

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.classical.probit import probit_features
from bayes_judgment.categorization.fitters.linear import signed_rows
from bayes_judgment.categorization.strategies import BiasedGuess, Guess, Strategy
from bayes_judgment.switching.classical import pruning

# Lets the compiled search call a strategy's own fit.
_Callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


class Switch(NamedTuple):
    """Two strategies, by their place in the list, and the index of the second's first trial."""

    first: int
    second: int
    trial: int


class Window:
    """Finds the best model for the first so many of the given trials."""

    def __init__(
        self,
        strategies: Sequence[Strategy],
        views: Sequence[np.ndarray],
        responses: np.ndarray,
        shortest: int,
    ) -> None:
        self._shortest = shortest
        self._hint = -1
        self._errors: list[BaseException] = []
        self._memory = _blank_memory(strategies, views, responses)
        errors = self._errors

        def loss(strategy: int, start: int, stop: int) -> float:
            if not errors:
                try:
                    stretch = slice(start, stop)
                    return (
                        strategies[strategy].fit(views[strategy][stretch], responses[stretch]).nll
                    )
                except BaseException as error:  # it cannot pass through compiled code
                    errors.append(error)
            return np.inf

        self._callback = _Callback(loss)

    def best_switch(self, size: int) -> Switch | None:
        """The winner for the first ``size`` trials, if it is a switch that counts towards a run.

        A switch on the last trial that the shortest stretch allows does not: the limit is
        holding it back, and it will move as the window grows.
        """
        found = pruning.winner(self._memory, self._callback, size, self._shortest, self._hint)
        if self._errors:
            raise self._errors[0]
        switch = Switch(*found)
        self._hint = switch.trial
        return switch if 0 <= switch.trial < size - self._shortest else None


def _blank_memory(
    strategies: Sequence[Strategy], views: Sequence[np.ndarray], responses: np.ndarray
) -> pruning.Memory:
    k = np.array([strategy.k for strategy in strategies], dtype=np.int64)
    counted = {Guess: pruning.FAIR, BiasedGuess: pruning.BIASED}
    method = np.array([counted.get(type(s), pruning.CALLBACK) for s in strategies], dtype=np.int64)
    rows = np.zeros((len(strategies), len(responses), k.max()))
    for i, (strategy, view) in enumerate(zip(strategies, views, strict=True)):
        if (features := probit_features(strategy, view)) is not None:
            method[i] = pruning.PROBIT
            rows[i, :, : k[i]] = signed_rows(features, responses)
    shape = (len(strategies), len(responses) + 1)
    return pruning.Memory(
        method=method,
        k=k,
        rows=rows,
        a_before=np.concatenate([[0], np.cumsum(responses, dtype=np.int64)]),
        warm=np.zeros((len(strategies), 2, k.max())),
        head=np.zeros(shape),
        head_exact=np.zeros(shape, dtype=bool),
        tail=np.zeros(shape),
        fitted_to=np.zeros(shape, dtype=np.int64),
        fitted_loss=np.zeros(shape),
    )
