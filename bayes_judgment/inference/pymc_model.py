"""A `Target` as a PyMC model: priors as PyMC variables, the likelihood as a PyTensor Op."""

from __future__ import annotations

from hashlib import sha256
from importlib import import_module
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from pytensor.gradient import grad_undefined
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from bayes_judgment.inference.compiling import package_stamp
from bayes_judgment.inference.packing import pack, unpacker
from bayes_judgment.inference.target import Target

VECTOR = types.float64[::1]
_PYMC_NAMES = {"Cauchy": ("alpha", "beta"), "HalfCauchy": ("beta",)}


class LikelihoodOp(Op):
    """A kernel's value and gradient, from the parameters and the packed data."""

    __props__ = ("module", "name", "data_type")

    def __init__(self, module: str, name: str, data_type: Any) -> None:
        self.module, self.name, self.data_type = module, name, data_type

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, inputs, [pt.dscalar(), inputs[0].type()])

    def infer_shape(self, *arguments: Any) -> list[tuple[Any, ...]]:
        return [(), arguments[-1][0]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        return [cotangents[0] * outputs[1], grad_undefined(self, 1, inputs[1])]

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        if not hasattr(node.tag, "function"):
            node.tag.function = numba.njit(_linked(self)[0])
        output_storage[0][0], output_storage[1][0] = node.tag.function(*inputs)


def _external(symbol: str, signature: Any) -> Any:
    """Like Numba's `ExternalFunction`, which cannot pass arrays."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), arguments)

    return intrinsic(lambda _context, theta, gradient, data: (signature, generate))


def _linked(op: LikelihoodOp) -> tuple[Any, str]:
    """A function that calls the kernel through a symbol, and that symbol.

    Calling it directly would copy its machine code into every graph that PyTensor compiles and
    caches, which takes seconds each time.
    """
    kernel = getattr(import_module(op.module), op.name)
    signature = types.float64(VECTOR, VECTOR, op.data_type)
    identity = f"{op.module}.{op.name}{signature}".encode() + package_stamp()
    symbol = f"kernel_{sha256(identity).hexdigest()}"
    compiled = types.CompileResultWAP(kernel.get_compile_result(signature))
    binding.add_symbol(symbol, compiled.__wrapper_address__())
    call, unpack = _external(symbol, signature), unpacker(op.data_type)

    def likelihood(theta: np.ndarray, packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient = np.zeros(len(theta))
        value = call(np.ascontiguousarray(theta), gradient, unpack(packed))
        return np.array(value), gradient

    return likelihood, symbol


@register_funcify_and_cache_key(LikelihoodOp)
def _numba_likelihood(op: LikelihoodOp, **_: Any) -> tuple[Any, str]:
    likelihood, symbol = _linked(op)
    return numba_njit(likelihood), symbol


def likelihood_op(target: Target) -> LikelihoodOp:
    function = target.kernel.py_func
    return LikelihoodOp(function.__module__, function.__name__, numba.typeof(target.data))


def build_model(target: Target) -> pm.Model:
    """The PyMC model that is sampled."""
    with pm.Model(coords=dict(target.coords)) as model:
        variables = []
        for block in target.blocks:
            prior = block.prior
            names = _PYMC_NAMES.get(prior.family, prior.parameters)
            variable = getattr(pm, prior.family)(
                block.name,
                **{name: float(value) for name, value in zip(names, prior.values, strict=True)},
                dims=block.dims,
                shape=target.shapes[block.name],
            )
            variables.append(variable.ravel())
        packed = pytensor.shared(pack(target.data), name="data", borrow=True)
        value = likelihood_op(target).make_node(pt.concatenate(variables), packed).outputs[0]
        pm.Potential("likelihood", value)
    return model
