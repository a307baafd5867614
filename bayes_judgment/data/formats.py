"""Each file format as grids of cells: the ways in which a file could be read."""

import csv
import io
import math
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from bayes_judgment.data.errors import DataError, check_names
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.text import cell_text

type Row = tuple[int, Sequence[Any]]  # the row's number in its file, and its cells

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_SPSS = {".sav", ".zsav"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;,| "


@dataclass(frozen=True)
class Grid:
    """A workbook's sheet, or a text file split at one separator."""

    rows: Callable[[int], Iterator[Row]]  # the rows from a given row number on; 0 to look ahead
    sheet: str | None = None
    separator: str | None = None
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)


def open_grids(path: Path, name: str, sheet: str | None) -> list[Grid]:
    """Every candidate reading of a file. The needed columns choose among them."""
    try:
        check_limit("megabytes in one file", path.stat().st_size / 1e6, name)
        if path.suffix.lower() in _WORKBOOKS:
            return _workbook_grids(path, name, sheet)
        if path.suffix.lower() in _SPSS:
            return [_spss_grid(path, name)]
        return _text_grids(path.read_bytes(), name)
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror or error}.") from None


def decode(content: bytes, name: str) -> str:
    """A text file's bytes as text."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Ranked by the library, a file of numbers often passes for Windows-1252 when it is UTF-8.
    decoded = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if decoded is None:
        raise DataError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(decoded)


def _text_grids(content: bytes, name: str) -> list[Grid]:
    check_limit("rows", max(content.count(b"\n"), content.count(b"\r")) - 1, name)
    lines = io.StringIO(decode(content, name), newline=None).readlines()
    return [Grid(partial(_split, lines, name, mark), separator=mark) for mark in _SEPARATORS]


def _split(lines: list[str], name: str, separator: str, start: int) -> Iterator[Row]:
    skipped = max(start - 1, 0)
    source = iter(lines[skipped:])
    if separator == " ":
        source = (line.replace("\t", " ").strip() for line in source)
    # Strict reading refuses a stray quote, which would otherwise swallow the rows after it.
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=start > 0)
    number = skipped + 1
    try:
        for cells in reader:
            yield number, cells
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        if start:
            raise DataError(
                f"{name}, row {number}: a quotation mark is astray ({error})."
            ) from None


def _workbook_grids(path: Path, name: str, wanted: str | None) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(entry.file_size for entry in archive.infolist())
            check_limit("megabytes in one file", unpacked / 1e6, f"{name}, unpacked")
        with CalamineWorkbook.from_path(path) as book:
            if wanted is not None:
                check_names([wanted], book.sheet_names, f"sheet of {name}")
            titles = book.sheet_names if wanted is None else [wanted]
            merges = path.suffix.lower() != ".ods"
            sheets = [book.get_sheet_by_name(title, load_merged_cells=merges) for title in titles]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(f"{name} is not a readable workbook ({error}).") from None
    check_limit("rows", max(sheet.height for sheet in sheets) - 1, name)
    return [Grid(partial(_numbered, _cells(sheet, merges)), sheet=sheet.name) for sheet in sheets]


def _cells(sheet: Any, has_merges: bool) -> list[list[Any]]:
    """A sheet's rows. A cell merged down several rows, such as a person's id, fills them all."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = rows[top][column]
    return rows


def _spss_grid(path: Path, name: str) -> Grid:
    import pyreadstat

    try:
        _, about = pyreadstat.read_sav(path, metadataonly=True)
        check_limit("rows", about.number_rows or 0, name)
        frame, about = pyreadstat.read_sav(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise DataError(f"{name} is not a readable SPSS file ({error}).") from None
    value_labels = {
        column: {cell_text(code): cell_text(label) for code, label in labels.items()}
        for column, labels in about.variable_value_labels.items()
    }

    def rows(start: int) -> Iterator[Row]:
        yield 0, list(frame.columns)  # SPSS numbers its cases from 1, without the header
        yield from enumerate(frame.itertuples(index=False, name=None), 1)

    return Grid(rows, value_labels=value_labels)


def _numbered(rows: list[list[Any]], start: int) -> Iterator[Row]:
    first = max(start, 1)
    return enumerate(rows[first - 1 :], first)
