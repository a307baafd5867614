"""A PyMC model's log density, compiled once for each shape, as a callback for nutpie."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from types import FunctionType
from typing import Any

import numba
import numpy as np
from cachetools import LRUCache, cached
from numba import types
from numba.extending import overload

from bayes_judgment.inference.bayes.linking import Kernel
from bayes_judgment.inference.bayes.packing import pack, unpacker
from bayes_judgment.inference.bayes.target import Target
from bayes_judgment.inference.bayes.warp import Warp, carry_back, position_at

DOUBLES = types.CPointer(types.double)
_NOT_FINITE = 4  # nutpie counts this status as a divergence
_unpack = unpacker(numba.typeof((np.zeros(0, np.int64), Warp.none())))


def _structure(target: Target) -> tuple[Any, ...]:
    """All that the compiled code depends on. The data's values are not part of it."""
    return (Kernel.of(target), *((b.prior, target.shapes[b.name]) for b in target.blocks))


def _log_density(position: Any, packed: Any) -> Any:
    """Stands for one target's compiled density. Each copy of `_callback` is given its own."""


def _callback(size: int, coordinates: Any, slopes: Any, logp: Any, data: Any) -> int:
    packed, warp = _unpack(numba.carray(data, 1, np.int64))
    value, gradient = _log_density(position_at(coordinates, size, warp), packed)
    logp[0] = value[()] + carry_back(coordinates, gradient, warp, slopes)
    return 0 if np.isfinite(logp[0]) else _NOT_FINITE


@cached(LRUCache(32), key=_structure)
def _compile(target: Target) -> Any:
    """The log density and its gradient, as nutpie's C callback, kept on disk for later runs.

    `nutpie.compile_pymc_model` does the same job, but takes several seconds in every process.
    """
    own_density = FunctionType(_log_density.__code__, {})

    @overload(own_density, strict=False)
    def only_if_not_on_disk(_position: Any, _packed: Any) -> Any:
        from bayes_judgment.inference.bayes.pymc_model import compile_log_density

        function = compile_log_density(target)
        return lambda position, packed: function(position, packed)

    # A closure would enter Numba's cache key as a pickle, which differs between processes.
    callback = FunctionType(_callback.__code__, globals() | {"_log_density": own_density})
    # Numba names its cache files after the function, so each structure gets files of its own.
    identity = repr((_structure(target), version("pymc"), version("pytensor")))
    callback.__qualname__ = f"callback_{sha256(identity.encode()).hexdigest()[:24]}"
    Kernel.of(target).link()
    signature = types.int64(types.uint64, DOUBLES, DOUBLES, DOUBLES, types.voidptr)
    return numba.cfunc(signature, cache=True)(callback)


def callback_data(target: Target, warp: Warp) -> np.ndarray:
    """What the callback reads."""
    return pack((pack(target.data), warp))


@dataclass(frozen=True, eq=False)
class Density:
    """The compiled log density of one target, in the sampler's space."""

    target: Target
    callback: Any
    unwarped_data: np.ndarray

    @classmethod
    def of(cls, target: Target) -> Density:
        return cls(target, _compile(target), callback_data(target, Warp.none()))

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        """The log density of each row."""
        call = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 4)(
            self.callback.address
        )
        size, values = self.target.size, np.empty(len(positions))
        position, slopes, logp = np.empty(size), np.empty(size), np.empty(1)
        addresses = [array.ctypes.data for array in (position, slopes, logp, self.unwarped_data)]
        for i, row in enumerate(positions):
            position[:] = row
            values[i] = -np.inf if call(size, *addresses) else logp[0]
        return values
