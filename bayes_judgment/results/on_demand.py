"""An ArviZ variable that is computed when it is first read."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing  # as xarray's guide to lazy backends has it

type DrawsToValues = Callable[[np.ndarray], np.ndarray]

# Past this, a variable is kept in single precision, which halves its memory.
_MOST_DOUBLES = 50_000_000


class _Computed(BackendArray):
    def __init__(self, compute: DrawsToValues, shape: tuple[int, int, int]) -> None:
        self.compute, self.shape = compute, shape
        self.dtype = np.dtype(float if np.prod(shape) <= _MOST_DOUBLES else np.float32)
        self._whole: np.ndarray | None = None  # xarray's own cache would serve one view alone

    def __getitem__(self, key: Any) -> np.ndarray:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._basic)

    def _basic(self, key: tuple[Any, ...]) -> np.ndarray:
        if self._whole is not None:
            return self._whole[key]
        values = self._values(key)
        if values.shape == self.shape and all((each.step or 1) > 0 for each in key):
            self._whole = values
        return values

    def _values(self, key: tuple[Any, ...]) -> np.ndarray:
        chains, draws, width = self.shape
        rows = np.arange(chains * draws).reshape(chains, draws)[key[:2]]
        values = np.empty((rows.size, *np.arange(width)[key[2]].shape), self.dtype)
        step = max(1, _MOST_DOUBLES // 10 // width)
        for start in range(0, rows.size, step):
            some = slice(start, start + step)
            values[some] = self.compute(rows.ravel()[some])[:, key[2]]
        return values.reshape(rows.shape + values.shape[1:])


def on_demand(compute: DrawsToValues, sizes: dict[str, int]) -> xr.Variable:
    """`sizes` are of the chains, the draws and one more dimension.

    `compute` gives the values for some draws, which are numbered through the chains.
    """
    lazy = indexing.LazilyIndexedArray(_Computed(compute, tuple(sizes.values())))  # type: ignore[arg-type]
    return xr.Variable(list(sizes), indexing.MemoryCachedArray(lazy))
