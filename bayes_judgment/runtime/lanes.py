"""A number for each of several people at once, so that code for one person runs in SIMD lanes.

In compiled code, `in_lanes(array)` is a view without the array's last axis, which has `LANES`
places. Its elements take arithmetic, `min`, `max`, `np.log` and `np.exp`, lane by lane. By itself
Numba vectorises only inner loops, and short ones are slow both to compile and to run.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from bayes_judgment.runtime.compiling import view_without_last_axis

LANES = 8
_SQUARINGS, _LEAST_EXPONENT = 10, -600.0


class _Lanes(types.Type):
    """A plain number takes the precision of the lanes that it meets."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")

    def unify(self, _context: Any, other: Any) -> Any:
        if isinstance(other, _Lanes):
            return _Lanes(max(self.dtype, other.dtype))
        return self if isinstance(other, types.Number) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        is_numeric = isinstance(other, _Lanes | types.Number)
        return context.can_convert(types.float64, types.float32) if is_numeric else None


@register_model(_Lanes)
class _Vector(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


@lower_cast(types.Number, _Lanes)
def _to_every_lane(context: Any, builder: Any, source: Any, target: _Lanes, value: Any) -> Any:
    number = context.cast(builder, value, source, target.dtype)
    vector = context.get_constant_undef(target)
    for lane in range(LANES):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


@lower_cast(_Lanes, _Lanes)
def _to_precision(context: Any, builder: Any, source: _Lanes, target: _Lanes, value: Any) -> Any:
    convert = builder.fpext if source.dtype < target.dtype else builder.fptrunc
    return convert(value, context.get_value_type(target))


def _add(builder: Any, x: Any, y: Any) -> Any:
    return builder.fadd(x, y, flags=["contract"])


def _subtract(builder: Any, x: Any, y: Any) -> Any:
    return builder.fsub(x, y, flags=["contract"])


def _multiply(builder: Any, x: Any, y: Any) -> Any:
    return builder.fmul(x, y, flags=["contract"])


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), y, x)


def _log(builder: Any, x: Any) -> Any:
    name = f"llvm.log.v{LANES}{x.type.element.intrinsic_name}"
    function = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(x.type, [x.type]))
    return builder.call(function, [x])


def _exp(builder: Any, x: Any) -> Any:
    """A short series, squared often. The library's exponential would take each lane in turn."""
    x = _multiply(builder, _larger(builder, x, x.type(_LEAST_EXPONENT)), x.type(2.0**-_SQUARINGS))
    power, *terms = (x.type(1 / math.factorial(k)) for k in range(6, -1, -1))
    for term in terms:
        power = _add(builder, _multiply(builder, power, x), term)
    for _ in range(_SQUARINGS):
        power = _multiply(builder, power, power)
    return power


def _define(function: Any, instructions: Callable[..., Any]) -> None:
    @type_callable(function)
    def result_type(context: Any) -> Any:
        def of(x: Any, y: Any = types.intp) -> Any:
            has_lanes = isinstance(x, _Lanes) or isinstance(y, _Lanes)
            return context.unify_pairs(x, y) if has_lanes else None

        return of

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = zip(arguments, signature.args, strict=True)
        return instructions(
            builder, *(context.cast(builder, *each, signature.return_type) for each in given)
        )

    for kinds in [(_Lanes,), (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)]:
        lower_builtin(function, *kinds)(generate)


_OPERATIONS: list[tuple[Any, Callable[..., Any]]] = [
    (operator.add, _add),
    (operator.iadd, _add),
    (operator.sub, _subtract),
    (operator.isub, _subtract),
    (operator.mul, _multiply),
    (operator.imul, _multiply),
    (operator.truediv, lambda builder, x, y: builder.fdiv(x, y)),
    (min, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), y, x)),
    (max, _larger),
    (np.log, _log),
    (np.exp, _exp),
]
for _operation in _OPERATIONS:
    _define(*_operation)


class _LaneArray(types.Array):
    """Takes an index for every axis, and none that is negative, as mending those is slow."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(_Lanes(dtype), ndim, "C", name=f"lane array({dtype}, {ndim})")


register_model(_LaneArray)(models.ArrayModel)


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, kind = context.make_helper(builder, signature.args[0], arguments[0]), signature.args[1]
    place = context.get_constant(types.intp, 0)
    for axis in range(signature.args[0].ndim):
        is_tuple = isinstance(kind, types.BaseTuple)
        index = builder.extract_value(arguments[1], axis) if is_tuple else arguments[1]
        index = context.cast(builder, index, kind[axis] if is_tuple else kind, types.intp)
        place = builder.add(builder.mul(place, builder.extract_value(array.shape, axis)), index)
    return builder.gep(array.data, [place], inbounds=True)


@lower_builtin(operator.getitem, _LaneArray, types.Integer)
@lower_builtin(operator.getitem, _LaneArray, types.BaseTuple)
def _read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_element(context, builder, signature, arguments), align=1)


@lower_builtin(operator.setitem, _LaneArray, types.Integer, types.Any)
@lower_builtin(operator.setitem, _LaneArray, types.BaseTuple, types.Any)
def _write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = context.cast(builder, arguments[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _element(context, builder, signature, arguments), align=1)
    return context.get_dummy_value()


def _in_lanes(_context: Any, array: Any) -> Any:
    """Of a C-contiguous array of floats."""
    result = _LaneArray(array.dtype, array.ndim - 1)
    return (result(array), view_without_last_axis) if array.layout == "C" else None


in_lanes: Any = intrinsic(_in_lanes)
# Compiled code names none of these, but its `fingerprint` must change with them.
in_lanes.depends_on = [_to_every_lane, _to_precision, _define, _read, _write, _OPERATIONS]
