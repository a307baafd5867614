"""Any PyMC model's log density as a callback for nutpie, compiled once and kept on disk."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from cachetools import LRUCache
from numba import types
from pytensor.compile import SharedVariable
from pytensor.graph import Constant, graph_inputs, graph_replace, rewrite_graph
from pytensor.graph.traversal import toposort

from bayes_judgment.inference.bayes.graphs import double_precision
from bayes_judgment.inference.bayes.kernel_op import KernelOp
from bayes_judgment.inference.bayes.space import Space
from bayes_judgment.inference.bayes.warp import Warp, apply_shear, carry_back, write_position
from bayes_judgment.runtime import compiling
from bayes_judgment.runtime.compiling import write_joined
from bayes_judgment.runtime.fingerprints import fingerprint

_SIGNATURE = types.int64(types.uint64, *[compiling.DOUBLES] * 3, types.voidptr)
_NOT_FINITE = 4  # nutpie counts this status as a divergence
_FIRST_INPUT = 4 + len(Warp._fields)
_ROWS_AT_ONCE = 500  # Ctrl-C waits for these
_CALLBACKS: LRUCache[str, Any] = LRUCache(32)


def _structure(outputs: Sequence[Any], inputs: Sequence[Any]) -> Iterator[Any]:
    """All that a graph's compiled code depends on. None stands for an Op whose code is unknown."""
    numbers = {x: number for number, x in enumerate(inputs)}
    yield [repr(x.type) for x in inputs]

    def name(x: Any) -> Any:
        if not isinstance(x, Constant):
            return numbers[x]
        is_array = isinstance(x.data, np.ndarray)
        return repr(x.type), sha256(x.data.tobytes()).hexdigest() if is_array else repr(x.data)

    for node in toposort(outputs):
        op = getattr(node.op, "core_op", node.op)
        op = getattr(op, "scalar_op", op)
        is_known = type(op).__module__.partition(".")[0] in ("pytensor", "pymc")
        yield op.identity() if isinstance(op, KernelOp) else type(op) if is_known else None
        yield str(node.op), [getattr(node.op, each) for each in getattr(node.op, "__props__", ())]
        if hasattr(op, "inner_outputs"):
            yield from _structure(op.inner_outputs, op.inner_inputs)
        yield [name(x) for x in node.inputs], [repr(x.type) for x in node.outputs]
        numbers |= {x: len(numbers) + place for place, x in enumerate(node.outputs)}
    yield [name(x) for x in outputs]


def _with_gradient(space: Space, logp: Any, data: Sequence[Any]) -> Any:
    """A Numba function of the sampler's variables and the data."""
    with double_precision(), space.model:
        variables = list(space.inputs.values())
        inputs = [x.type() for x in data]
        logp = graph_replace(logp, dict(zip(data, inputs, strict=True)))
        logp = rewrite_graph(logp, include=("canonicalize", "stabilize"))
        slopes: Any = pt.grad(logp, variables)
        return compiling.graph_as_numba([*variables, *inputs], [logp, *slopes])


def _log_density(*arrays: Any) -> Any:
    """Stands for one model's compiled density. Each copy of `_callback` is given its own."""


def _view(data: Any) -> Any:
    """Stands for the arrays that `data` points to, likewise."""


def _callback(size: int, coordinates: Any, slopes: Any, logp: Any, data: Any) -> int:
    logp[0] = np.nan  # in case of an exception, which Numba reports as the status 0
    arrays = _view(data)
    position, sheared, back, results, axes, scale, _, held, slack, shear = arrays[:_FIRST_INPUT]
    for i in range(size):
        sheared[i] = coordinates[i]
    apply_shear(shear[0], shear[1], sheared)
    write_position(sheared, axes, scale, held, position)
    write_joined(_log_density(*arrays[_FIRST_INPUT:]), results)
    logp[0] = results[0] + carry_back(sheared, results[1:], axes, held, slack[()], back)
    apply_shear(shear[1], shear[0], back)
    for i in range(size):
        slopes[i] = back[i]
    return 0 if np.isfinite(logp[0]) else _NOT_FINITE


def _compile(space: Space, logp: Any, data: Sequence[Any], kinds: Sequence[Any]) -> Any:
    structure = list(_structure([logp], [*space.inputs.values(), *data]))
    code = fingerprint(
        [
            _callback,
            _with_gradient,
            compiling.array_viewer,
            compiling.graph_as_numba,
            compiling.cfunc,
        ]
    )
    libraries = [version(name) for name in ("pymc", "pytensor", "scipy")]
    identity = sha256(
        repr((structure, space.model.check_bounds, code, libraries)).encode()
    ).hexdigest()
    is_known = not any(part is None for part in structure)
    if is_known and identity in _CALLBACKS:
        return _CALLBACKS[identity]

    def own_names() -> dict[str, Any]:
        function = _with_gradient(space, logp, data)
        return {"_log_density": function, "_view": compiling.array_viewer(kinds)}

    kept_as = identity if is_known else None
    _CALLBACKS[identity] = compiling.cfunc(_callback, _SIGNATURE, kept_as, own_names)
    return _CALLBACKS[identity]


class Density:
    """A model's log density in the sampler's `space`, at its data's current values."""

    def __init__(self, model: pm.Model) -> None:
        self.model, self.space = model, Space(model)
        logp = self.space.log_density()
        self._data = [x for x in graph_inputs([logp]) if isinstance(x, SharedVariable)]
        kinds = [numba.typeof(each) for each in self._arrays(Warp.none())]
        self._compiled = _compile(self.space, logp, self._data, kinds)

    def _arrays(self, warp: Warp) -> list[np.ndarray]:
        """A position, room to work in, the warp, the position's variables as views, the data."""
        position, *room = *np.zeros((3, self.space.size)), np.zeros(1 + self.space.size)
        data = [x.get_value(borrow=True) for x in self._data]
        arrays = [position, *room, *warp, *self.space.split(position).values(), *data]
        return [np.require(each, requirements=["C", "W"]) for each in arrays]

    def for_one_thread(self, warp: Warp) -> Callback:
        """The density of the coordinates that `warp` maps to positions."""
        return Callback(self._compiled, self._arrays(warp))

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        """The log density of each row."""
        return self.for_one_thread(Warp.none()).of_rows(positions)


@compiling.njit(cache=True, nogil=True)
def _each_row(call: Any, rows: np.ndarray, slopes: np.ndarray, logp: np.ndarray, data: int) -> None:
    """In Python, each call would wait for any other thread that runs Python."""
    for row in range(len(rows)):
        if call(
            len(slopes), rows[row].ctypes.data, slopes.ctypes.data, logp[row:].ctypes.data, data
        ):
            logp[row] = -np.inf


class Callback:
    """The addresses that nutpie needs, and the memory behind them."""

    def __init__(self, compiled: Any, arrays: list[np.ndarray]) -> None:
        self._compiled, self._arrays, self._header = compiled, arrays, compiling.addresses(arrays)
        self.size, self.callback, self.data = (
            len(arrays[0]),
            compiled.address,
            self._header.ctypes.data,
        )
        self.gradient = np.empty(self.size)
        self.call = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_uint64] * 5)(self.callback)

    def of_rows(self, coordinates: np.ndarray) -> np.ndarray:
        """The log density of each row."""
        rows = np.require(coordinates, float, ["C", "W"]).reshape(len(coordinates), self.size)
        logp = np.empty(len(rows))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            _each_row(self.call, rows[some], self.gradient, logp[some], self.data)
        return logp

    def slopes(self, coordinates: np.ndarray) -> np.ndarray:
        """The gradient at each row, or NaN where the density is zero."""
        slopes = np.full(coordinates.shape, np.nan)
        for row, point in zip(slopes, coordinates, strict=True):
            if np.isfinite(self(point)):
                row[:] = self.gradient
        return slopes

    def __call__(self, coordinates: np.ndarray) -> float:
        """The log density. Its gradient is left in `gradient`."""
        return self.of_rows(coordinates[None])[0]
