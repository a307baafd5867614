"""R's .rds and .RData files. They are parsed as data: R is not started, and no code is run."""

import io
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.formats.compression import OPENERS, read_within_limit
from bayes_judgment.data.formats.frames import frame_grid
from bayes_judgment.data.formats.grid import Grid
from bayes_judgment.data.limits import check_limit

R_DATA = {".rds", ".rdata", ".rda"}
_LIMIT = "megabytes in one R or JSON file"
_SIGNATURES = {b"\x1f\x8b": ".gz", b"BZh": ".bz2", b"\xfd7zXZ": ".xz"}


def r_grids(path: Path, name: str) -> list[Grid]:
    """A grid for each data frame in the file."""
    import rdata

    try:
        with warnings.catch_warnings(action="ignore"):  # about classes such as a tibble's
            content = io.BytesIO(_unpacked(path, name))
            found = rdata.read_rds(
                content,
                altrep_constructor_dict=_limited_sequences(name),
                constructor_dict=_classes(),
            )
    except (DataError, PermissionError):
        raise
    except Exception as error:  # the parser reports damage with errors of many types
        raise DataError(
            f"{name} is not a readable R file ({error}). In R, save the data frame alone, with "
            "saveRDS or write.csv."
        ) from None
    objects = found if isinstance(found, Mapping) else {path.stem: found}
    frames = {str(key): each for key, each in objects.items() if isinstance(each, pd.DataFrame)}
    if not frames:
        raise DataError(f"{name} holds no data frame. In R, convert the data with as.data.frame.")
    check_limit("rows", max(map(len, frames.values())), name)
    return [frame_grid(frame, sheet=key) for key, frame in frames.items()]


def _unpacked(path: Path, name: str) -> bytes:
    """The library would unpack a file of any size, and again if it is packed twice."""
    check_limit(_LIMIT, path.stat().st_size / 1e6, name)
    content = path.read_bytes()
    for signature, ending in _SIGNATURES.items():
        if content.startswith(signature):
            with OPENERS[ending](path) as stream:
                content = read_within_limit(stream, name, _LIMIT)
            break
    if content.startswith(tuple(_SIGNATURES)):
        raise DataError(f"{name} is compressed twice. Unpack it once.")
    return content


def _classes() -> dict[Any, Any]:
    """The library leaves dates as numbers, and fails on the one-column matrices of `scale()`."""
    from rdata.conversion import DEFAULT_CLASS_MAP

    def data_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Any:
        flat = {
            name: np.ravel(values) if getattr(values, "shape", ())[1:] == (1,) else values
            for name, values in columns.items()
        }
        return DEFAULT_CLASS_MAP["data.frame"](flat, attributes)

    def date(days: Any, _: Mapping[str, Any]) -> Any:
        return pd.to_datetime(pd.Series(days), unit="D").dt.strftime("%Y-%m-%d").array

    return {**DEFAULT_CLASS_MAP, "data.frame": data_frame, "Date": date}


def _limited_sequences(name: str) -> dict[bytes, Callable[[Any], Any]]:
    """R stores 1:n in a few bytes, whatever n is."""
    from rdata.parser import DEFAULT_ALTREP_MAP

    def limited(expand: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def checked(state: Any) -> Any:
            check_limit("rows", state.value[0], name)
            return expand(state)

        return checked

    return {
        kind: limited(expand) if kind.startswith(b"compact") else expand
        for kind, expand in DEFAULT_ALTREP_MAP.items()
    }
