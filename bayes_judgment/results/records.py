"""Tables and arrays as JSON data beside numeric arrays, so that a saved fit needs no pickle."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayes_judgment.data.settings import plain
from bayes_judgment.data.table import LeftOut, Link, Table

_TYPE = "__type__"


def pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """A value as JSON data that refers by name to the numeric arrays that it adds to `arrays`."""

    def tagged(kind: str, **parts: Any) -> dict[str, Any]:
        return {_TYPE: kind} | {name: pack(part, arrays) for name, part in parts.items()}

    match value:
        case np.ndarray() if value.dtype.kind in "biuf" and value.size > 1:
            name = f"array_{len(arrays)}"
            arrays[name] = value
            return tagged("array", name=name)
        case np.ndarray():
            return tagged("values", values=value.tolist(), dtype=value.dtype.str, shape=value.shape)
        case pd.Series() if isinstance(value.dtype, pd.CategoricalDtype):
            categories, codes = value.cat.categories.tolist(), value.cat.codes.to_numpy()
            return tagged("categories", levels=categories, codes=codes, ordered=value.cat.ordered)
        case pd.Series() if isinstance(value.dtype, np.dtype):
            return pack(value.to_numpy(), arrays)
        case pd.Series():
            codes, levels = pd.factorize(value)
            return tagged("coded", levels=levels.tolist(), codes=codes, dtype=str(value.dtype))
        case pd.DataFrame():
            columns = [column for _, column in value.items()]
            is_plain = value.index.equals(pd.RangeIndex(len(value))) and columns
            index = None if is_plain else value.index.to_series()
            return tagged("frame", names=value.columns.tolist(), columns=columns, index=index)
        case xr.Variable():
            return tagged("variable", dims=value.dims, data=value.to_numpy(), attrs=value.attrs)
        case xr.DataArray():
            coords = dict(value.coords.variables)
            return tagged("data_array", data=value.variable, coords=coords, name=value.name)
        case xr.Dataset():
            data = {name: each.variable for name, each in value.data_vars.items()}
            coords = dict(value.coords.variables)
            return tagged("dataset", data_vars=data, coords=coords, attrs=value.attrs)
        case Table():
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            return tagged("table", **parts | {"left_out": list(map(asdict, value.left_out))})
        case Link():
            return tagged("link", **vars(value))
        case Mapping() if all(isinstance(key, str) and key != _TYPE for key in value):
            return {key: pack(each, arrays) for key, each in value.items()}
        case Mapping():
            return tagged("pairs", keys=list(value), values=list(value.values()))
        case list() | tuple():
            return [pack(each, arrays) for each in value]
        case range():
            return tagged("range", bounds=[value.start, value.stop, value.step])
    return None if value is pd.NA else plain(value)


def unpack(packed: Any, arrays: Mapping[Any, np.ndarray]) -> Any:
    """Undo `pack`."""
    if isinstance(packed, list):
        return [unpack(each, arrays) for each in packed]
    if not isinstance(packed, dict):
        return packed
    parts = {name: unpack(part, arrays) for name, part in packed.items()}
    match parts.pop(_TYPE, None):
        case None:
            return parts
        case "array":
            return arrays[parts["name"]]
        case "values":
            return np.array(parts["values"], dtype=parts["dtype"]).reshape(parts["shape"])
        case "categories":
            return pd.Categorical.from_codes(parts["codes"], parts["levels"], parts["ordered"])
        case "coded":
            levels = pd.array(parts["levels"], dtype=parts["dtype"])
            return levels.take(parts["codes"], allow_fill=True)
        case "frame":
            columns = [pd.Series(column, dtype=column.dtype) for column in parts["columns"]]
            frame = pd.DataFrame(dict(enumerate(columns))).set_axis(parts["names"], axis=1)
            return frame if parts["index"] is None else frame.set_axis(parts["index"])
        case "variable":
            return xr.Variable(**parts)
        case "data_array":
            return xr.DataArray(**parts, dims=parts["data"].dims, attrs=parts["data"].attrs)
        case "dataset":
            return xr.Dataset(**parts)
        case "table":
            parts["left_out"] = [LeftOut(**each) for each in parts["left_out"]]
            return Table(**parts)
        case "link":
            return Link(**parts)
        case "pairs":
            keys = [tuple(key) if isinstance(key, list) else key for key in parts["keys"]]
            return dict(zip(keys, parts["values"], strict=True))
        case "range":
            return range(*parts["bounds"])
        case unknown:
            raise ValueError(f"unknown type {unknown!r}")
