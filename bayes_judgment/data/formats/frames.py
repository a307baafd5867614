"""Data frames: pandas' own, and those of any library that converts to it."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.formats.grid import Grid, named_grid
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.text import cell_text

FRAME_NAME = "The table"


def converts_to_pandas(value: Any) -> bool:
    """Whether a value is another library's data frame, such as polars' or Arrow's."""
    return hasattr(type(value), "to_pandas") and hasattr(value, "columns")


def to_pandas(frame: Any) -> pd.DataFrame:
    """Such a frame as pandas holds it."""
    check_limit("rows", len(frame) if isinstance(frame, Sized) else 0, FRAME_NAME)
    return frame.to_pandas()


def frame_columns(
    frame: pd.DataFrame, given_names: Sequence[str] = ()
) -> tuple[list[str], list[pd.Series]]:
    """The names and values of a DataFrame's columns and index. Row names come first, unnamed."""
    names = list(given_names) or [cell_text(column) for column in frame.columns]
    if len(names) != frame.shape[1]:
        raise DataError(f"The table has {frame.shape[1]} columns, but `columns` has {len(names)}.")
    levels = [level for level in frame.index.names if level and level not in names]
    values = [values for _, values in frame.items()]
    values += [frame.index.get_level_values(level).to_series() for level in levels]
    if frame.index.names == [None] and frame.index.inferred_type == "string":
        return ["", *names], [frame.index.to_series(), *values]
    return names + levels, values


def single_cells(values: pd.Series) -> pd.Series:
    """A column in which lists, such as a trial's key presses, have become text."""
    if values.dtype != object:
        return values
    return values.map(
        lambda cell: cell_text(cell) if isinstance(cell, list | dict | np.ndarray) else cell
    )


def stated_levels(names: Sequence[str], values: Sequence[pd.Series]) -> dict[str, list[str]]:
    """The levels of the ordered Categoricals."""
    return {
        name: [cell_text(level) for level in column.dtype.categories]
        for name, column in zip(names, values, strict=True)
        if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    }


def frame_grid(
    frame: pd.DataFrame, given_names: Sequence[str] = (), sheet: str | None = None
) -> Grid:
    """A DataFrame as a file's grid."""
    names, values = frame_columns(frame, given_names)
    columns = [single_cells(column) for column in values]
    levels = stated_levels(names, values)
    return named_grid(names, lambda: zip(*columns, strict=True), sheet=sheet, levels=levels)
