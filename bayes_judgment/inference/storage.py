"""The file format of a saved fit: netCDF, with ArviZ's groups at the root and ours beside them."""

import json
import platform
from dataclasses import dataclass
from importlib.metadata import version
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from bayes_judgment.data import DataError
from bayes_judgment.inference.records import pack, unpack
from bayes_judgment.inference.settings import named_parameters, plain
from bayes_judgment.report.files import replacing

if TYPE_CHECKING:
    from bayes_judgment.inference.fit import Fit

FORMAT_VERSION = 2
_GROUP = "bayes_judgment"
_LIBRARIES = ("bayes-judgment", "pymc", "nutpie", "arviz", "numba", "numpy", "scipy", "pandas")


@dataclass(frozen=True)
class SavedFit:
    """A file's contents: the arguments that build the model again, and those that build its fit."""

    format_version: int
    kind: str
    method: str
    model_arguments: dict[str, Any]
    fit_arguments: dict[str, Any]
    versions: dict[str, str]


def library_versions() -> dict[str, str]:
    """The versions that decide a fit's numbers."""
    return {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}


def software_in_words(versions: dict[str, str] | None = None) -> str:
    """One line for a report: these versions, or else the installed ones."""
    return ", ".join(f"{name} {each}" for name, each in (versions or library_versions()).items())


def save_fit(fit: "Fit", path: Path) -> Path:
    """Write a fit's model, data, options and results."""
    results = {name: getattr(fit, name) for name in named_parameters(type(fit)) if name != "model"}
    idata = results.pop("idata", None)
    arrays: dict[str, np.ndarray] = {}
    arguments = fit.model.arguments
    # A loaded fit must state the priors that it was made with, even if the defaults have changed.
    if fit.method == "bayes":
        arguments = arguments | {"priors": fit.model.priors_in_use().as_settings()}
    record = pack({"model": arguments, "fit": results}, arrays)
    # As an array, the record gets a checksum like all the others.
    arrays["record"] = np.frombuffer(json.dumps(record).encode(), dtype=np.uint8)
    variables = {
        name: ([f"{name}_{axis}" for axis in range(array.ndim)], array)
        for name, array in arrays.items()
    }
    about = {
        "format_version": FORMAT_VERSION,
        "model": fit.model.kind,
        "method": fit.method,
        "options": json.dumps(plain(fit.options)),
        "versions": json.dumps(fit.versions or library_versions()),
    }
    groups = {} if idata is None else idata.to_dict()
    groups[f"/{_GROUP}"] = xr.Dataset(variables, attrs=about)
    tree = xr.DataTree.from_dict({name: _storable(group) for name, group in groups.items()})
    encoding = {node.path: _encoding(node.to_dataset(inherit=False)) for node in tree.subtree}
    with replacing(path) as draft:
        tree.to_netcdf(draft, engine="h5netcdf", encoding=encoding)
    return path


def read_fit(path: Path) -> SavedFit:
    """Read a whole file into memory, so that it can be replaced while its fit is in use."""
    try:
        with xr.open_datatree(path, engine="h5netcdf") as tree:
            tree.load()
        about = tree[_GROUP].attrs if _GROUP in tree.children else None
        if about is not None and about["format_version"] <= FORMAT_VERSION:
            return _contents(tree)
    except PermissionError:
        raise
    except Exception as error:  # HDF5 reports damage with errors of many types
        raise DataError(
            f"{path} is damaged, or is not a saved fit. Copy it again, or fit again. ({error})"
        ) from error
    if about is None:
        raise DataError(f"{path} is a netCDF file, but not a fit saved by bayes_judgment.")
    raise DataError(
        f"{path} was saved by a newer bayes_judgment, in format version {about['format_version']}. "
        f"This one reads up to version {FORMAT_VERSION}: upgrade it."
    )


def _contents(tree: xr.DataTree) -> SavedFit:
    ours = tree[_GROUP]
    arrays = {name: each.to_numpy() for name, each in ours.data_vars.items()}
    record = unpack(json.loads(arrays["record"].tobytes()), arrays)
    idata = tree.drop_nodes(_GROUP)
    return SavedFit(
        format_version=int(ours.attrs["format_version"]),
        kind=ours.attrs["model"],
        method=ours.attrs["method"],
        model_arguments=record["model"],
        fit_arguments=record["fit"] | ({"idata": idata} if idata.children else {}),
        versions=json.loads(ours.attrs["versions"]),
    )


def _storable(group: xr.Dataset) -> xr.Dataset:
    """A group whose attributes netCDF can hold."""

    def attribute(value: Any) -> Any:
        parts = value if isinstance(value, list | tuple | np.ndarray) else [value]
        kinds = {str if isinstance(part, str) else type(part) for part in parts}
        fits = len(kinds) == 1 and kinds != {bool} and issubclass(kinds.pop(), str | Real)
        return value if fits else json.dumps(plain(value))

    group = group.drop_encoding()
    group.attrs = {name: attribute(value) for name, value in group.attrs.items()}
    return group


def _encoding(group: xr.Dataset) -> dict[Any, dict[str, Any]]:
    """Checksums catch damage. Floats are left uncompressed: draws hardly shrink, and slowly."""
    return {
        name: {"fletcher32": True} | ({} if each.dtype.kind == "f" else {"zlib": True})
        for name, each in group.data_vars.items()
        if each.dtype.kind in "biuf" and each.ndim and each.size
    }
