"""From a DataFrame, a file, or patterns of files to one Table."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, check_names
from bayes_judgment.data.formats import open_grids
from bayes_judgment.data.layout import Layout, find_layout, locate
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.numbers import decimal_marks, has_open_mark, parse_numbers
from bayes_judgment.data.patterns import FoundFile, find_files
from bayes_judgment.data.rows import collect_rows
from bayes_judgment.data.table import LeftOut, Table
from bayes_judgment.data.text import as_list, cell_text, fold, text_column

type FilePattern = str | os.PathLike[str]
type Source = pd.DataFrame | Table | FilePattern | Sequence[FilePattern]


class Reading(TypedDict, total=False):
    """Options for reading files, which every model takes."""

    columns: Sequence[str] | None
    """The names of all columns, in order, for files with no header."""
    sheet: str | None
    """The workbook's sheet, where several have the needed columns."""
    decimal: str | None
    """The decimal mark, "." or ",", where numbers have thousands separators."""


@dataclass(frozen=True)
class _Part:
    """What one file adds to the table."""

    name: str
    lines: list[int]
    cells: dict[str, list[Any]]
    decimal_marks: str
    open_marks: list[str]  # columns
    fields: list[str]
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    set_aside: dict[str, list[int]] = field(default_factory=dict)


def read_table(
    source: Source, needed: Iterable[str], optional: Iterable[str] = (), **reading: Unpack[Reading]
) -> Table:
    """Read the `needed` columns as text, and those of `optional` that the source has."""
    needed = _distinct_names(needed)
    optional = [column for column in _distinct_names(optional) if column not in needed]
    check_names([reading.get("decimal")], [".", ",", None], "decimal mark")
    if isinstance(source, Table):
        check_names(needed, source.cells.columns, "column")
        return source
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, needed, optional, reading)
    parts, rows = [], 0
    for name, found in _named_files(source).items():
        parts.append(_read_file(found, name, needed, optional, reading))
        rows += len(parts[-1].lines)
        check_limit("rows", rows)
    return _join(parts, reading.get("decimal"))


def column_names(source: Source, needed: Iterable[str], **reading: Unpack[Reading]) -> list[str]:
    """All columns of a source, as its first file spells them. `needed` finds the header."""
    if isinstance(source, Table):
        return list(source.cells.columns)
    if isinstance(source, pd.DataFrame):
        return _frame_columns(source, reading)[0]
    name, found = next(iter(_named_files(source).items()))
    return [*filter(None, _layout(found, name, list(needed), reading).names), *found.fields]


def _distinct_names(columns: Iterable[str]) -> list[str]:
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
    # Messages and saved fits name files without the folders above them.
    root = os.path.commonpath([os.path.abspath(each.path.parent) for each in found])
    return {Path(os.path.relpath(each.path, root)).as_posix(): each for each in found}


def _layout(found: FoundFile, name: str, needed: list[str], reading: Reading) -> Layout:
    in_file = [column for column in needed if fold(column) not in map(fold, found.fields)]
    grids = open_grids(found.path, name, reading.get("sheet"))
    return find_layout(grids, name, in_file, as_list(reading.get("columns")) or None)


def _frame_columns(frame: pd.DataFrame, reading: Reading) -> tuple[list[str], list[pd.Series]]:
    """The names and values of a DataFrame's columns, and of its named index levels."""
    names = as_list(reading.get("columns")) or [cell_text(column) for column in frame.columns]
    if len(names) != frame.shape[1]:
        raise DataError(f"The table has {frame.shape[1]} columns, but `columns` has {len(names)}.")
    levels = [level for level in frame.index.names if level and level not in names]
    indexes = [frame.index.get_level_values(level).to_series() for level in levels]
    return names + levels, [values for _, values in frame.items()] + indexes


def _from_frame(
    frame: pd.DataFrame, needed: list[str], optional: list[str], reading: Reading
) -> Table:
    name = "The table"
    check_limit("rows", len(frame), name)
    if frame.empty:
        raise DataError(f"{name} has no rows of data.")
    names, values = _frame_columns(frame, reading)
    places = {column: locate(names, column, name, column in needed) for column in needed + optional}
    cells = pd.DataFrame(
        {key: text_column(values[at]) for key, at in places.items() if at is not None}
    )
    has_row_numbers = pd.api.types.is_integer_dtype(frame.index) and frame.index.is_unique
    line = frame.index.to_numpy(dtype=int) if has_row_numbers else np.arange(len(frame))
    table = Table(cells, np.zeros(len(frame), int), line, [name], [""], reading.get("decimal"))
    for column, at in places.items():
        dtype = None if at is None else values[at].dtype
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            table.levels[column] = [cell_text(level) for level in dtype.categories]
    empty = (cells == "").all(axis=1).to_numpy()
    if empty.any():
        reason = "empty in every column that the model uses"
        table.left_out.append(LeftOut(reason, int(empty.sum()), table.where(int(empty.argmax()))))
    return table.take(~empty)


def _read_file(
    found: FoundFile, name: str, needed: list[str], optional: list[str], reading: Reading
) -> _Part:
    fields = {fold(key): value for key, value in found.fields.items()}
    layout = _layout(found, name, needed, reading)
    located = {
        column: locate(layout.names, column, name, column in needed and fold(column) not in fields)
        for column in [*needed, *optional, *found.fields]
    }
    places = {column: place for column, place in located.items() if place is not None}
    body = collect_rows(layout, name, list(places.values()))
    read = dict(zip(places, body.columns, strict=True))
    for key, value in found.fields.items():
        _check_field(name, key, value, read.get(key, []), body.lines)
    cells = {
        column: [fields[fold(column)]] * len(body.lines) if fold(column) in fields else read[column]
        for column in needed + optional
        if column in read or fold(column) in fields
    }
    from_name = [column for column in cells if fold(column) in fields]
    labelled = layout.grid.value_labels
    value_labels = {
        column: labelled[layout.names[place]]
        for column, place in places.items()
        if layout.names[place] in labelled
    }
    texts = {
        column: {cell_text(cell) for cell in set(read[column])}
        for column in cells
        if column not in from_name
    }
    marks = decimal_marks(chain.from_iterable(texts.get(column, ()) for column in needed))
    separator = layout.grid.separator
    open_marks = [column for column in texts if has_open_mark(texts[column], marks, separator)]
    return _Part(
        name, body.lines, cells, marks, open_marks, from_name, value_labels, body.set_aside
    )


def _check_field(name: str, key: str, value: str, cells: list[Any], lines: list[int]) -> None:
    for cell in dict.fromkeys(cells):
        in_name, in_cell = parse_numbers([value, cell_text(cell)])[0]
        if fold(cell) not in ("", fold(value)) and in_name != in_cell:
            raise DataError(
                f"{name}, row {lines[cells.index(cell)]}, column {key!r}: the cell says "
                f"{cell_text(cell)!r} but the file's name says {value!r}. To go by the name, give "
                f"the field a name of its own, such as {{{key}_in_name}}, and use that. "
                f"To go by the column, write * in place of {{{key}}}."
            )


def _join(parts: list[_Part], decimal: str | None) -> Table:
    columns = list(dict.fromkeys(chain.from_iterable(part.cells for part in parts)))
    value_labels: dict[str, dict[str, str]] = {}
    left_out: dict[str, LeftOut] = {}
    for part in parts:
        for column in columns:
            locate(list(part.cells), column, part.name)
        for column, labels in part.value_labels.items():
            known = value_labels.setdefault(column, {})
            if any(known.setdefault(code, label) != label for code, label in labels.items()):
                raise DataError(f"{part.name} labels the codes of {column!r} unlike other files.")
        for reason, lines in part.set_aside.items():
            so_far = left_out.get(reason, LeftOut(reason, 0, f"{part.name}, row {lines[0]}"))
            left_out[reason] = LeftOut(reason, so_far.rows + len(lines), so_far.first)
    cells = {
        column: text_column(list(chain.from_iterable(part.cells[column] for part in parts)))
        for column in columns
    }
    return Table(
        cells=pd.DataFrame(cells),
        file=np.repeat(np.arange(len(parts)), [len(part.lines) for part in parts]),
        line=np.concatenate([part.lines for part in parts]),
        files=[part.name for part in parts],
        file_marks=[part.decimal_marks for part in parts],
        decimal=decimal,
        fields=[column for column in columns if all(column in part.fields for part in parts)],
        value_labels=value_labels,
        left_out=list(left_out.values()),
        open_marks={
            column: [place for place, part in enumerate(parts) if column in part.open_marks]
            for column in columns
        },
    )
