"""One chain of nutpie's NUTS sampler, which can be paused and asked for its draws."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import numba
import numpy as np
from numba import types

from bayes_judgment.inference.bayes.density import DOUBLES, Density

POLL_MILLISECONDS = 10


def _nutpie_core() -> Any:
    """nutpie's compiled module alone. Its package imports ArviZ and pyplot, which takes seconds."""
    name = "nutpie._lib"
    if name not in sys.modules:
        package: Any = find_spec("nutpie")
        spec: Any = PathFinder.find_spec(name, package.submodule_search_locations)
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


_core = _nutpie_core()


@numba.cfunc(types.int64(types.uint64, types.uint64, DOUBLES, DOUBLES, types.voidptr), cache=True)
def _store_position(size: int, _size: int, position: Any, stored: Any, _data: Any) -> int:
    for i in range(size):
        stored[i] = position[i]
    return 0


class Chain:
    """Its draws do not depend on when it pauses.

    `data` comes from `callback_data`, and `settings` are nutpie's.
    """

    def __init__(
        self,
        density: Density,
        data: np.ndarray,
        start: Callable[[], np.ndarray],
        seed: int,
        **settings: Any,
    ) -> None:
        size, address, keep_alive = density.target.size, data.ctypes.data, (density, data)
        lengths: dict[str, int] = {}  # of each dimension, which `new_variables` fills in
        self._model = _core.PyMcModel(
            _core.LogpFunc(density.callback.address, address, keep_alive),
            _core.ExpandFunc(size, size, _store_position.address, address, keep_alive),
            _core.PyVariable.new_variables(["position"], ["float64"], [(size,)], lengths, {}),
            size,
            lengths,
            {},
            lambda _seed: start(),
            None,
        )
        self._settings = _core.PyNutsSettings.Diag(seed)
        self._settings.update(settings | {"num_chains": 1})
        self._sampler: Any = None
        self._whole_trace: Any = None
        self._progress = [0]  # a list, so that nutpie's callback holds no reference to the chain

    @property
    def iterations(self) -> int:
        """So far, warm-up included."""
        return self._progress[0]

    def go_on(self) -> None:
        progress = self._progress

        def note(chains: list[Any]) -> None:
            progress[0] = chains[0].finished_draws

        if self._sampler is None:
            silent, storage = _core.ProgressType.none(), _core.PyStorage.arrow()
            self._sampler = _core.PySampler.from_pymc(
                self._settings, 1, self._model, silent, note, POLL_MILLISECONDS, storage
            )
        elif self._whole_trace is None:
            self._sampler.resume()

    def pause_if_reached(self, iterations: int) -> bool:
        if self._whole_trace is None and self.iterations >= iterations:
            self._sampler.pause()
            return True
        with suppress(TimeoutError):  # how nutpie says "not finished"
            if self._whole_trace is None and self._sampler.is_finished():
                self._sampler.wait(None)
                self._whole_trace = self._sampler.take_results().get_arrow_trace()
        return self._whole_trace is not None

    def trace(self) -> tuple[Any, Any]:
        """Arrow tables of the positions and of their statistics, warm-up included."""
        (positions,), (statistics,) = self._whole_trace or self._sampler.inspect().get_arrow_trace()
        return positions, statistics

    def close(self) -> None:
        if self._sampler is not None and not self._sampler.is_empty(ignore_error=True):
            self._sampler.abort()
