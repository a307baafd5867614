"""A model's kernel under a symbol, which other compiled code calls with the packed data.

Calling it directly would copy its machine code into every graph that is compiled and cached, which
takes seconds each time.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bayes_judgment.inference.bayes.packing import unpacker
from bayes_judgment.inference.bayes.target import Target
from bayes_judgment.inference.compiling import package_stamp

_VECTOR = types.float64[::1]


@dataclass(frozen=True)
class Kernel:
    """Held by name, so that a PyMC model that calls it can be sent to another process."""

    module: str
    name: str
    data_type: Any

    @classmethod
    def of(cls, target: Target) -> Kernel:
        function = target.kernel.py_func
        return cls(function.__module__, function.__name__, numba.typeof(target.data))

    @property
    def symbol(self) -> str:
        return f"kernel_{sha256(repr(self).encode() + package_stamp()).hexdigest()}"

    def link(self) -> Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """Define the symbol. The function that is returned calls it, once it is compiled."""
        signature = types.float64(_VECTOR, _VECTOR, self.data_type)
        kernel = getattr(import_module(self.module), self.name)
        compiled = types.CompileResultWAP(kernel.get_compile_result(signature))
        binding.add_symbol(self.symbol, compiled.__wrapper_address__())
        call, unpack = _external(self.symbol, signature), unpacker(self.data_type)

        def likelihood(theta: np.ndarray, packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            gradient = np.zeros(len(theta))
            value = call(np.ascontiguousarray(theta), gradient, unpack(packed))
            return np.array(value), gradient

        return likelihood


def _external(symbol: str, signature: Any) -> Any:
    """Like Numba's `ExternalFunction`, which cannot pass arrays."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), arguments)

    return intrinsic(lambda _context, theta, gradient, data: (signature, generate))
