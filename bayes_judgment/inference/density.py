"""A PyMC model's log density, compiled once for each shape and handed to nutpie."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from cachetools import LRUCache, cached
from numba import types
from nutpie.compile_pymc import CompiledPyMCModel, address_as_void_pointer
from pymc.pytensorf import join_nonshared_inputs
from pytensor.graph import graph_replace, rewrite_graph
from pytensor.graph.traversal import graph_inputs

from bayes_judgment.inference.packing import pack
from bayes_judgment.inference.pymc_model import build_model, likelihood_op
from bayes_judgment.inference.target import Target

_DOUBLES = types.CPointer(types.double)
_NOT_FINITE = 4  # nutpie counts this status as a divergence


@numba.cfunc(types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr), cache=True)
def _store_position(size: int, _size: int, position: Any, stored: Any, _data: Any) -> int:
    for i in range(size):
        stored[i] = position[i]
    return 0


def _structure(target: Target) -> tuple[Any, ...]:
    return (likelihood_op(target), *((b.prior, target.shapes[b.name]) for b in target.blocks))


@cached(LRUCache(32), key=_structure)
def _compile(target: Target) -> tuple[Any, Any]:
    """The log density and its gradient: as a Numba function, and as nutpie's C callback.

    `nutpie.compile_pymc_model` does the same job, but spends several uncached seconds in each
    process on code for variables that we derive afterwards.
    """
    model = build_model(target)
    logp = rewrite_graph(model.logp(), include=("canonicalize", "stabilize"))
    gradient = pt.concatenate([part.ravel() for part in pt.grad(logp, model.value_vars)])  # type: ignore[union-attr]
    shapes = zip(model.value_vars, target.shapes.values(), strict=True)
    point = {value.name: np.zeros(shape) for value, shape in shapes}
    outputs, position = join_nonshared_inputs(point, [logp, gradient], model.value_vars)
    stored = next(node for node in graph_inputs(outputs) if node.name == "data")
    packed = pt.lvector()
    outputs = graph_replace(outputs, {stored: packed})
    function = pm.compile([position, packed], outputs, mode="NUMBA").vm.jit_fn

    @numba.cfunc(types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr))
    def callback(size: int, position: Any, slopes: Any, logp: Any, data: Any) -> int:
        address, length = numba.carray(data, 2, np.int64)
        packed = numba.carray(address_as_void_pointer(address), length, np.int64)
        value, gradient = function(numba.carray(position, size), packed)
        logp[0] = check = value[()]
        for i in range(size):
            slopes[i] = gradient[i]
            check += gradient[i]
        return 0 if np.isfinite(check) else _NOT_FINITE

    return function, callback


@dataclass(frozen=True, eq=False)
class Density:
    """The compiled log density of one target, in the sampler's space."""

    target: Target
    function: Any
    callback: Any
    packed: np.ndarray

    @classmethod
    def of(cls, target: Target) -> Density:
        return cls(target, *_compile(target), pack(target.data))

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        """The log density of each row."""
        rows = np.ascontiguousarray(positions)
        return np.array([self.function(row, self.packed)[0] for row in rows])

    def for_nutpie(self, start: Callable[[Any], np.ndarray]) -> CompiledPyMCModel:
        size = self.target.size
        return CompiledPyMCModel(
            dims={},
            compiled_logp_func=self.callback,
            compiled_expand_func=_store_position,
            initial_point_func=start,
            shared_data={"data": self.packed},
            shared_var_keys={},
            user_data=np.array([self.packed.ctypes.data, len(self.packed)], dtype=np.int64),
            n_expanded=size,
            shape_info=(["position"], [slice(0, size)], [(size,)]),
            logp_func=None,
            expand_func=None,
            _n_dim=size,
            _shapes={"position": (size,)},
            _coords={},
        )
