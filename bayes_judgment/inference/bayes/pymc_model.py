"""A `Target` as a PyMC model: priors as PyMC variables, the likelihood as a PyTensor Op."""

from __future__ import annotations

from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.pytensorf import join_nonshared_inputs
from pytensor.gradient import grad_undefined
from pytensor.graph import Apply, Op, graph_replace, rewrite_graph
from pytensor.graph.traversal import graph_inputs
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from bayes_judgment.inference.bayes.linking import Kernel
from bayes_judgment.inference.bayes.packing import pack
from bayes_judgment.inference.bayes.target import Target

_PYMC_NAMES = {"Cauchy": ("alpha", "beta"), "HalfCauchy": ("beta",)}


class LikelihoodOp(Op):
    """A kernel's value and gradient, from the parameters and the packed data."""

    __props__ = ("kernel",)

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, inputs, [pt.dscalar(), inputs[0].type()])

    def infer_shape(self, *arguments: Any) -> list[tuple[Any, ...]]:
        return [(), arguments[-1][0]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        return [cotangents[0] * outputs[1], grad_undefined(self, 1, inputs[1])]

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        if not hasattr(node.tag, "function"):
            node.tag.function = numba.njit(self.kernel.link())
        output_storage[0][0], output_storage[1][0] = node.tag.function(*inputs)


@register_funcify_and_cache_key(LikelihoodOp)
def _numba_likelihood(op: LikelihoodOp, **_: Any) -> tuple[Any, str]:
    return numba_njit(op.kernel.link()), op.kernel.symbol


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
        node = LikelihoodOp(Kernel.of(target)).make_node(pt.concatenate(variables), packed)
        pm.Potential("likelihood", node.outputs[0])
    return model


def compile_log_density(target: Target) -> Any:
    """The model's log density and gradient, as a Numba function of the position and packed data."""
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
        return pm.compile([position, packed], outputs, mode="NUMBA").vm.jit_fn
