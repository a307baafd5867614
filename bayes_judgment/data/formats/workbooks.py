"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bayes_judgment.data.errors import DataError, check_names
from bayes_judgment.data.formats.grid import Grid, Row
from bayes_judgment.data.limits import check_limit

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def workbook_grids(path: Path, name: str, wanted: str | None) -> list[Grid]:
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


def _numbered(rows: list[list[Any]], start: int) -> Iterator[Row]:
    first = max(start, 1)
    return enumerate(rows[first - 1 :], first)
