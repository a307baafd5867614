"""The file format of a saved fit: netCDF, with ArviZ's groups at the root and ours beside them."""

import json
import platform
from dataclasses import dataclass
from importlib.metadata import version
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from bayes_judgment import __version__
from bayes_judgment.data import DataError, listing
from bayes_judgment.data.settings import plain
from bayes_judgment.results.records import pack, unpack
from bayes_judgment.results.report.files import replacing

FORMAT_VERSION = 2
_GROUP = "bayes_judgment"
_LIBRARIES = ("pymc", "nutpie", "arviz", "numba", "numpy", "scipy", "pandas")


@dataclass(frozen=True)
class SavedFit:
    """A file's contents: the arguments that build the model again, and those that build its fit."""

    format_version: int
    kind: str
    method: str
    model_arguments: dict[str, Any]
    fit_arguments: dict[str, Any]
    versions: dict[str, str]
    trial_counts: dict[str, int] | None  # by participant; format 1 has none
    own_behaviour: dict[str, list[float]]

    def check_own_code(self, behaviour: dict[str, list[float]]) -> None:
        """Refuse a user's process that is no longer the one that was fitted."""
        if behaviour.keys() != self.own_behaviour.keys() or not all(
            len(now) == len(then) and np.allclose(now, then)
            for now, then in ((behaviour[name], self.own_behaviour[name]) for name in behaviour)
        ):
            raise DataError(
                "This process has other parameters, or expects other judgments, than the one that "
                "was fitted under its name. Pass that one, or fit again."
            )

    def check_people(self, trial_counts: dict[str, int]) -> None:
        """Refuse a rebuilt model whose people are not those that the results belong to."""
        fitted = self._fitted_ids()
        if fitted is None:
            return
        counts = self.trial_counts or trial_counts
        differing = [
            participant
            for participant in dict.fromkeys([*fitted, *trial_counts])
            if participant not in fitted
            or counts.get(participant) != trial_counts.get(participant, 0)
        ]
        if differing or fitted != list(trial_counts):
            raise DataError(
                "This fit's results do not match the data that were saved with it, for the "
                f"participants {listing(differing or fitted)}. Fit the model again."
            )

    def _fitted_ids(self) -> list[str] | None:
        if self.trial_counts is not None:
            return list(self.trial_counts)
        posterior = self.fit_arguments.get("idata", {}).get("posterior")
        if posterior is None or "participant" not in posterior.dims:
            return None
        return posterior["participant"].to_numpy().tolist()


def library_versions() -> dict[str, str]:
    """The versions that decide a fit's numbers."""
    # An editable install's metadata would keep the version that it was installed at.
    ours, libraries = {"bayes-judgment": __version__}, {x: version(x) for x in _LIBRARIES}
    return ours | libraries | {"python": platform.python_version()}


def software_in_words(versions: dict[str, str] | None = None) -> str:
    """One line for a report: these versions, or else the installed ones."""
    return ", ".join(f"{name} {each}" for name, each in (versions or library_versions()).items())


def write_fit(saved: SavedFit, path: Path) -> None:
    """Write a fit's model, data, options and results."""
    results = dict(saved.fit_arguments)
    idata = results.pop("idata", None)
    arrays: dict[str, np.ndarray] = {}
    parts = {"model": saved.model_arguments, "fit": results, "trial_counts": saved.trial_counts}
    record = pack(parts | {"own_behaviour": saved.own_behaviour}, arrays)
    # As an array, the record gets a checksum like all the others.
    arrays["record"] = np.frombuffer(json.dumps(record).encode(), dtype=np.uint8)
    variables = {
        name: ([f"{name}_{axis}" for axis in range(array.ndim)], array)
        for name, array in arrays.items()
    }
    about = {
        "format_version": saved.format_version,
        "model": saved.kind,
        "method": saved.method,
        "options": json.dumps(plain(results["options"])),
        "versions": json.dumps(saved.versions),
    }
    groups = {} if idata is None else idata.to_dict()
    groups[f"/{_GROUP}"] = xr.Dataset(variables, attrs=about)
    tree = xr.DataTree.from_dict({name: _storable(group) for name, group in groups.items()})
    encoding = {node.path: _encoding(node.to_dataset(inherit=False)) for node in tree.subtree}
    # HDF5 crashes Python when one of its own writes fails, so it writes to memory. Python 3.12
    # crashes too if a traceback keeps a view of that memory, such as `Path.write_bytes` makes.
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        tree.to_netcdf(engine="h5netcdf", encoding=encoding) as content,
    ):
        file.write(content)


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
        trial_counts=record.get("trial_counts"),
        own_behaviour=record.get("own_behaviour", {}),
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
    """Checksums catch damage. The compression loses nothing, and any netCDF reader undoes it."""
    return {
        name: {"fletcher32": True, "zlib": True, "complevel": 1} | _packing(each.to_numpy())
        for name, each in group.data_vars.items()
        if each.dtype.kind in "biuf" and each.ndim and each.size
    }


def _packing(values: np.ndarray) -> dict[str, Any]:
    """How doubles take the least room."""
    if values.dtype != np.float64:
        return {"shuffle": True}
    with np.errstate(over="ignore"):
        is_single = np.array_equal(values.astype(np.float32), values, equal_nan=True)
    if is_single:  # readers widen them to the factor's type, but xarray only without a fill value
        return {"shuffle": True, "dtype": "f4", "scale_factor": np.float64(1), "_FillValue": None}
    # Sorting bytes by their place helps, except with values that recur, such as tenths.
    some = values.flat[:10_000]
    return {"shuffle": len(np.unique(some)) > len(some) / 2}
