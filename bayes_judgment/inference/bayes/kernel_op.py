"""A measured hot spot as one node of a PyTensor graph."""

from typing import Any, ClassVar

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from bayes_judgment.runtime.fingerprints import fingerprint


class KernelOp(Op):
    """Runs `kernel`, a Numba function of C-contiguous arrays that returns a tuple of float arrays.

    A subclass sets `kernel = staticmethod(...)`, its `gufunc_signature`, such as "(n,k),(k)->(n)",
    and a `pullback` for the gradient. With one output, the kernel returns that array alone.
    """

    __props__ = ()
    kernel: ClassVar[Any]
    gufunc_signature: ClassVar[str]

    def _axes(self) -> list[list[list[str]]]:
        """The names of each input's axes, and of each output's."""
        sides = self.gufunc_signature.replace(" ", "").split("->")
        return [
            [[axis for axis in array.split(",") if axis] for array in side[1:-1].split("),(")]
            for side in sides
        ]

    def make_node(self, *inputs: Any) -> Apply:
        outputs = [
            pt.tensor(dtype="float64", shape=(None,) * len(axes)) for axes in self._axes()[1]
        ]
        return Apply(self, [pt.as_tensor(each) for each in inputs], outputs)

    def infer_shape(self, *arguments: Any) -> list[tuple[Any, ...]]:
        inputs, outputs = self._axes()
        lengths = {
            axis: length
            for axes, shape in zip(inputs, arguments[-1], strict=True)
            for axis, length in zip(axes, shape, strict=True)
        }
        return [tuple(lengths[axis] for axis in axes) for axes in outputs]

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        # Numba compiles anew for arrays that are read-only or have gaps.
        results = self.kernel(*(np.require(each, requirements=["C", "W"]) for each in inputs))
        results = results if len(output_storage) > 1 else [results]
        for cell, result in zip(output_storage, results, strict=True):
            cell[0] = result

    def identity(self) -> str:
        """Changes with the kernel's code, or the gradient's."""
        return fingerprint([self.kernel, type(self).pullback])


@register_funcify_and_cache_key(KernelOp)
def _call_kernel(op: KernelOp, node: Any, **_: Any) -> tuple[Any, str]:
    # Numba cannot map a function over a tuple, so the call is written out.
    names = [f"input_{place}" for place in range(len(node.inputs))]
    arguments = [
        f"np.ascontiguousarray({name})" if each.ndim else name
        for name, each in zip(names, node.inputs, strict=True)
    ]
    source = f"lambda {', '.join(names)}: kernel({', '.join(arguments)})"
    call = eval(source, {"np": np, "kernel": op.kernel})
    call.__name__ = op.kernel.__name__  # PyTensor's cache writes source code with this name
    return numba_njit(call), op.identity()
