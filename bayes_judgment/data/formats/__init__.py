"""Each file format as grids of cells: the ways in which a file could be read."""

from pathlib import Path

from bayes_judgment.data.errors import DataError, check_names
from bayes_judgment.data.formats.compression import COMPRESSED, unpack
from bayes_judgment.data.formats.delimited import decode, text_grids
from bayes_judgment.data.formats.grid import Grid, Row
from bayes_judgment.data.formats.json_trials import json_grid
from bayes_judgment.data.formats.labelled import LABELLED, labelled_grid
from bayes_judgment.data.formats.parquet import PARQUET, parquet_grid
from bayes_judgment.data.formats.r_data import R_DATA, r_grids
from bayes_judgment.data.formats.unread import refuse_unread
from bayes_judgment.data.formats.workbooks import WORKBOOKS, workbook_grids
from bayes_judgment.data.limits import check_limit

__all__ = ["Grid", "Row", "decode", "open_grids"]


def open_grids(path: Path, name: str, sheet: str | None) -> list[Grid]:
    """Every candidate reading of a file. The needed columns choose among them."""
    ending = path.suffix.lower()
    try:
        check_limit("megabytes in one file", path.stat().st_size / 1e6, name)
        if ending in WORKBOOKS:
            return workbook_grids(path, name, sheet)
        if ending in LABELLED:
            return [labelled_grid(path, name)]
        if ending in PARQUET:
            return [parquet_grid(path, name)]
        if ending in R_DATA:
            grids = r_grids(path, name)
            if sheet is not None:
                check_names([sheet], [grid.sheet for grid in grids], f"data frame of {name}")
            return [grid for grid in grids if sheet in (None, grid.sheet)]
        content, ending = (
            unpack(path, name) if ending in COMPRESSED else (path.read_bytes(), ending)
        )
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror or error}.") from None
    if ending in {*WORKBOOKS, *LABELLED, *PARQUET, *R_DATA, *COMPRESSED}:
        raise DataError(f"{name} holds a {ending} file. Only text is read packed: unpack it first.")
    refuse_unread(content, ending, name)
    if ending in (".json", ".jsonl"):
        return [json_grid(content, name, has_lines=ending == ".jsonl")]
    return text_grids(content, name)
