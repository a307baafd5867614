"""A PyMC model's log density, compiled once for each shape and handed to nutpie."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from cachetools import LRUCache, cached
from numba import types
from nutpie.compile_pymc import CompiledPyMCModel
from pymc.pytensorf import join_nonshared_inputs
from pytensor.graph import graph_replace, rewrite_graph
from pytensor.graph.traversal import graph_inputs

from bayes_judgment.inference.packing import pack, unpacker
from bayes_judgment.inference.pymc_model import build_model, likelihood_op
from bayes_judgment.inference.target import Target
from bayes_judgment.inference.warp import Warp, carry_back, position_at

_DOUBLES = types.CPointer(types.double)
_NOT_FINITE = 4  # nutpie counts this status as a divergence


@numba.cfunc(types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr), cache=True)
def _store_position(size: int, _size: int, position: Any, stored: Any, _data: Any) -> int:
    for i in range(size):
        stored[i] = position[i]
    return 0


_unpack = unpacker(numba.typeof((np.zeros(0, np.int64), Warp.none())))


def _structure(target: Target) -> tuple[Any, ...]:
    return (likelihood_op(target), *((b.prior, target.shapes[b.name]) for b in target.blocks))


@cached(LRUCache(32), key=_structure)
def _compile(target: Target) -> Any:
    """The log density and its gradient, as nutpie's C callback.

    `nutpie.compile_pymc_model` does the same job, but spends several uncached seconds in each
    process on code for variables that we derive afterwards.
    """
    model = build_model(target)
    logp: Any = rewrite_graph(model.logp(), include=("canonicalize", "stabilize"))
    parts: Any = pt.grad(logp, model.value_vars)
    gradient = pt.concatenate([part.ravel() for part in parts])
    shapes = zip(model.value_vars, target.shapes.values(), strict=True)
    point = {value.name: np.zeros(shape) for value, shape in shapes}
    outputs, position = join_nonshared_inputs(point, [logp, gradient], model.value_vars)
    stored = next(node for node in graph_inputs(outputs) if node.name == "data")
    packed = pt.lvector()
    outputs = graph_replace(outputs, {stored: packed})
    # Fast maths rounds differently when code comes from the cache, which would change the draws.
    with pytensor.config.change_flags(numba__fastmath=False):
        function = pm.compile([position, packed], outputs, mode="NUMBA").vm.jit_fn

    @numba.cfunc(types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr))
    def callback(size: int, coordinates: Any, slopes: Any, logp: Any, data: Any) -> int:
        packed, warp = _unpack(numba.carray(data, 1, np.int64))
        value, gradient = function(position_at(coordinates, size, warp), packed)
        logp[0] = value[()] + carry_back(coordinates, gradient, warp, slopes)
        return 0 if np.isfinite(logp[0]) else _NOT_FINITE

    return callback


@dataclass(frozen=True, eq=False)
class Density:
    """The compiled log density of one target, in the sampler's space."""

    target: Target
    callback: Any

    @classmethod
    def of(cls, target: Target) -> Density:
        return cls(target, _compile(target))

    def packed(self, warp: Warp) -> np.ndarray:
        """What the callback reads."""
        return pack((pack(self.target.data), warp))

    @cached_property
    def _unwarped(self) -> np.ndarray:
        return self.packed(Warp.none())

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        """The log density of each row."""
        call = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 4)(
            self.callback.address
        )
        size, values = self.target.size, np.empty(len(positions))
        position, slopes, logp = np.empty(size), np.empty(size), np.empty(1)
        addresses = [array.ctypes.data for array in (position, slopes, logp, self._unwarped)]
        for i, row in enumerate(positions):
            position[:] = row
            values[i] = -np.inf if call(size, *addresses) else logp[0]
        return values

    def for_nutpie(self, start: Callable[[Any], np.ndarray], data: np.ndarray) -> CompiledPyMCModel:
        """`data` comes from `packed`."""
        size = self.target.size
        return CompiledPyMCModel(
            dims={},
            compiled_logp_func=self.callback,
            compiled_expand_func=_store_position,
            initial_point_func=start,
            shared_data={},
            shared_var_keys={},
            user_data=data,
            n_expanded=size,
            shape_info=(["position"], [slice(0, size)], [(size,)]),
            logp_func=None,
            expand_func=None,
            _n_dim=size,
            _shapes={"position": (size,)},
            _coords={},
        )
