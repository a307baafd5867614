"""From a DataFrame, a file, or patterns of files to one Table."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, check_names
from bayes_judgment.data.formats import open_grids
from bayes_judgment.data.formats.frames import (
    FRAME_NAME,
    converts_to_pandas,
    frame_columns,
    frame_grid,
    single_cells,
    stated_levels,
    to_pandas,
)
from bayes_judgment.data.layout import Layout, find_layout, locate
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.parts import read_part, stack
from bayes_judgment.data.patterns import FoundFile, find_files, short_names
from bayes_judgment.data.table import LeftOut, Table
from bayes_judgment.data.text import as_list, fold, text_column
from bayes_judgment.data.wide import Wide

type FilePattern = str | os.PathLike[str]
type Source = pd.DataFrame | Table | FilePattern | Sequence[FilePattern]


class FileOptions(TypedDict, total=False):
    """Options for reading one table's files."""

    columns: Sequence[str] | None
    """The names of all columns, in order, for files with no header."""
    sheet: str | None
    """The workbook's sheet or R's data frame, where several have the needed columns."""
    decimal: str | None
    """The decimal mark, "." or ",", where numbers have thousands separators."""


def read_table(
    source: Source,
    needed: Iterable[str],
    optional: Iterable[str] = (),
    *,
    wide: Wide | None = None,
    frame_name: str = FRAME_NAME,
    **reading: Unpack[FileOptions],
) -> Table:
    """Read the `needed` columns as text, and those of `optional` that the source has."""
    needed = distinct_names(needed)
    optional = [column for column in distinct_names(optional) if column not in needed]
    decimal = reading.get("decimal")
    check_names([decimal], [".", ",", None], "decimal mark")
    if isinstance(source, Table):
        check_names(needed, source.cells.columns, "column")
        return source
    source = to_pandas(source) if converts_to_pandas(source) else source
    if isinstance(source, pd.DataFrame):
        check_limit("rows", len(source), frame_name)
        if source.empty:
            raise DataError(f"{frame_name} has no rows of data.")
        if wide is None:
            return _from_frame(source, frame_name, needed, optional, reading)
        grid = frame_grid(source, as_list(reading.get("columns")))
        layout = Layout(grid, 0, list(next(grid.rows(0))[1]))
        part = read_part(layout, frame_name, {}, needed, optional, wide)
        return stack([part.renumbered(_row_numbers(source).tolist())], decimal)
    parts, rows = [], 0
    for name, found in _named_files(source).items():
        layout = _layout(found, name, needed, reading, wide)
        parts.append(read_part(layout, name, found.fields, needed, optional, wide))
        rows += len(parts[-1].lines)
        check_limit("rows", rows)
    return stack(parts, decimal)


def column_names(
    source: Source, needed: Iterable[str], **reading: Unpack[FileOptions]
) -> list[str]:
    """All columns of a source, as its first file spells them. `needed` finds the header."""
    if isinstance(source, Table):
        return list(source.cells.columns)
    if isinstance(source, pd.DataFrame):
        return frame_columns(source, as_list(reading.get("columns")))[0]
    name, found = next(iter(_named_files(source).items()))
    return [*filter(None, _layout(found, name, list(needed), reading).names), *found.fields]


def distinct_names(columns: Iterable[str]) -> list[str]:
    """Each name once. What is not a name is refused."""
    names = list(columns)
    for name in names:
        if not isinstance(name, str):
            raise DataError(f"{name!r} stands where the name of one column should, as text.")
    return list(dict.fromkeys(names))


def _named_files(source: Source) -> dict[str, FoundFile]:
    patterns = as_list(source)
    if not patterns or not all(isinstance(each, str | os.PathLike) for each in patterns):
        raise DataError("The data must be a DataFrame, a file, or a pattern or list of files.")
    found = {each.path.resolve(): each for each in chain(*map(find_files, patterns))}.values()
    names = short_names([Path(os.path.abspath(each.path)) for each in found])
    return dict(zip(names, found, strict=True))


def _layout(
    found: FoundFile, name: str, needed: list[str], reading: FileOptions, wide: Wide | None = None
) -> Layout:
    elsewhere = set(map(fold, [*found.fields, *(wide.made if wide else [])]))
    in_file = [column for column in needed if fold(column) not in elsewhere]
    grids = open_grids(found.path, name, reading.get("sheet"))
    columns = as_list(reading.get("columns")) or None
    return find_layout(grids, name, in_file, columns, wide.fits if wide else None)


def _row_numbers(frame: pd.DataFrame) -> np.ndarray:
    has_row_numbers = pd.api.types.is_integer_dtype(frame.index) and frame.index.is_unique
    return frame.index.to_numpy(dtype=int) if has_row_numbers else np.arange(len(frame))


def _from_frame(
    frame: pd.DataFrame, name: str, needed: list[str], optional: list[str], reading: FileOptions
) -> Table:
    names, values = frame_columns(frame, as_list(reading.get("columns")))
    places = {column: locate(names, column, name, column in needed) for column in needed + optional}
    found = {column: values[at] for column, at in places.items() if at is not None}
    cells = pd.DataFrame({key: text_column(single_cells(each)) for key, each in found.items()})
    file, line = np.zeros(len(frame), int), _row_numbers(frame)
    levels = stated_levels(list(found), list(found.values()))
    table = Table(cells, file, line, [name], [""], reading.get("decimal"), levels=levels)
    empty = (cells == "").all(axis=1).to_numpy()
    if empty.any():
        reason = "empty in every column that the model uses"
        table.left_out.append(LeftOut(reason, int(empty.sum()), table.where(int(empty.argmax()))))
    return table.take(~empty)
