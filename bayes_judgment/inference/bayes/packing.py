"""A kernel's data as one buffer, so that one compiled model serves every data set."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


def _leaves(data: Any) -> Iterator[np.ndarray]:
    if isinstance(data, tuple):
        for field in data:
            yield from _leaves(field)
    else:
        yield np.asarray(data)


def pack(data: tuple[Any, ...]) -> np.ndarray:
    """64-bit words: each field's offset and shape, and then the fields' bytes."""
    leaves = list(_leaves(data))
    header, position = [], sum(1 + leaf.ndim for leaf in leaves)
    starts = []
    for leaf in leaves:
        starts.append(position)
        header += [position, *leaf.shape]
        position += -(-leaf.nbytes // 8)
    packed = np.zeros(position, dtype=np.int64)
    packed[: len(header)] = header
    for start, leaf in zip(starts, leaves, strict=True):
        packed[start:].view(np.uint8)[: leaf.nbytes] = leaf.ravel().view(np.uint8)
    return packed


def unpacker(data_type: Any) -> Any:
    """A function for compiled code that gives the tuple back as views of the buffer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        header = (builder.load(cgutils.gep(builder, words, slot)) for slot in range(2**31))

        def rebuild(kind: Any) -> Any:
            if hasattr(kind, "types"):  # a tuple
                return context.make_tuple(builder, kind, [rebuild(field) for field in kind.types])
            is_array = isinstance(kind, types.Array)
            if is_array and kind.layout != "C":
                raise TypeError("A kernel's arrays must be C-contiguous.")
            element = context.get_data_type(kind.dtype if is_array else kind)
            start = builder.bitcast(builder.gep(words, [next(header)]), element.as_pointer())
            if not is_array:
                return context.unpack_value(builder, kind, start)
            shape = [next(header) for _ in range(kind.ndim)]
            strides = [context.get_constant(types.intp, context.get_abi_sizeof(element))]
            for length in reversed(shape[1:]):
                strides.insert(0, builder.mul(strides[0], length))
            array = context.make_array(kind)(context, builder)
            populate_array(array, start, shape, strides, itemsize=strides[-1], meminfo=None)
            return array._getvalue()

        return rebuild(data_type)

    return intrinsic(lambda _context, packed: (data_type(packed), generate))
