"""Collect the data rows under a header, setting aside or refusing those that are not trials."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.formats import Row
from bayes_judgment.data.layout import IF_MORE_CELLS, Layout, trimmed
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.text import cell_text, fold

SUMMARY_WORD = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|median|sd|summe|gesamt|mittelwert):?"
)
FURTHER_HEADER = "a further row of the header"
_LAST_ROWS_CHECKED = 4
_QUALTRICS_LABELS = {("responseid", "response id"), ("startdate", "start date")}


@dataclass(frozen=True)
class Body:
    """A file's data rows, as one list for each picked place, and the rows that were set aside."""

    lines: list[int]
    columns: dict[int, list[Any]]
    set_aside: dict[str, list[int]]


def collect_rows(
    layout: Layout,
    name: str,
    places: Sequence[int],
    trials_per_row: int = 1,
    keeps_headers: bool = False,
) -> Body:
    """Read the cells at `places` from every row, with `keeps_headers` from Qualtrics' own too."""
    width = len(layout.names)
    header = [fold(each) for each in layout.names]
    # A header that R wrote lacks the empty cell above its row names.
    headers = [header, header[1:]] if not header[0] else [header]
    starts = {each[0] for each in headers}
    body = Body([], {place: [] for place in places}, defaultdict(list))
    if layout.titles:
        body.set_aside["a title above the data"] += layout.titles
    last_rows: deque[Row] = deque(maxlen=2 * _LAST_ROWS_CHECKED)
    # Sharing equal texts keeps memory near the size of the distinct ones.
    shared: dict[str, str] = {}
    further_headers = _qualtrics_headers(layout)
    for number, cells in layout.grid.rows(layout.start):
        first = cell_text(cells[0]) if cells else ""
        if not first and not trimmed(cells):
            continue
        if number in further_headers and not keeps_headers:
            body.set_aside[FURTHER_HEADER].append(number)
            continue
        is_like_header = first.casefold() in starts and number not in further_headers
        if is_like_header or number == layout.start:  # noqa: SIM102
            if [fold(cell) for cell in trimmed(cells)] in headers:
                if number > layout.start:
                    body.set_aside["a repeat of the header"].append(number)
                continue
        if first.startswith(("#", "```")) and (len(trimmed(cells)) == 1 or first[1:2] in ("", " ")):
            body.set_aside["a comment"].append(number)
            continue
        if len(cells) != width:
            cells = _fit_to_header(layout, name, number, cells)
        last_rows.append((number, cells))
        if places and not any(cell_text(cells[place]) for place in places):
            body.set_aside["empty in every column that the model uses"].append(number)
            continue
        body.lines.append(number)
        if trials_per_row > 1:
            check_limit("rows", len(body.lines) * trials_per_row, f"{name}, reshaped so far")
        for place, column in body.columns.items():
            cell = cells[place]
            column.append(shared.setdefault(cell, cell) if isinstance(cell, str) else cell)
    if not body.lines:
        raise DataError(f"{name} has no rows of data.")
    _refuse_totals(layout, name, list(last_rows))
    return body


def _qualtrics_headers(layout: Layout) -> list[int]:
    """Below the names, Qualtrics writes the questions and then, in text files, its own ids."""
    below = (row for row in layout.grid.rows(0) if row[0] > layout.start and trimmed(row[1]))
    rows = list(islice(below, 2))
    count = 0
    for place, (_, cells) in enumerate(rows):
        labels = set(zip(map(fold, layout.names), map(fold, cells), strict=False))
        if labels & _QUALTRICS_LABELS or any(str(x).startswith('{"ImportId"') for x in cells):
            count = place + 1
    return [number for number, _ in rows[:count]]


def _fit_to_header(layout: Layout, name: str, number: int, cells: Sequence[Any]) -> list[Any]:
    width, filled = len(layout.names), len(trimmed(cells))
    separator = layout.grid.separator
    # In a workbook, cells cannot slip sideways. Between spaces, a gap shifts all that follows it.
    if (separator and filled > width and not layout.is_ragged) or (
        separator == " " and filled < width
    ):
        cause = {
            " ": "Between spaces, every cell needs a value (such as NA) with no space in it.",
            ",": "Does a cell hold a comma, such as a decimal comma, without quotes around it?",
        }.get(separator, "Does a cell hold the separator without quotes around it?")
        if filled > width and not layout.has_header:
            cause += f" {IF_MORE_CELLS}"
        elif filled == width + 1 and number == layout.start + 1:
            cause += " If each row starts with R's row name, save it with row.names = FALSE."
        raise DataError(f"{name}, row {number}: {filled} cells for {width} columns. {cause}")
    return [*cells[:width], *[""] * (width - len(cells))]


def _refuse_totals(layout: Layout, name: str, last_rows: list[Row]) -> None:
    """A word such as "Total" is a label if its column is full of words, but not at the very end."""
    earlier = last_rows[: max(len(last_rows) - _LAST_ROWS_CHECKED, 1)]
    for number, cells in last_rows[len(earlier) :]:
        for place, cell in enumerate(cells):
            if not SUMMARY_WORD.fullmatch(fold(cell)):
                continue
            above = [fold(row[place]) for _, row in earlier]
            has_gaps = len(list(filter(cell_text, cells))) < min(
                len(list(filter(cell_text, row))) for _, row in earlier
            )
            is_among_words = all(text.replace(" ", "").isalpha() for text in above)
            is_first = not any(map(cell_text, cells[:place]))
            if is_first and fold(cell) not in above and (has_gaps or not is_among_words):
                raise DataError(
                    f"{name}, row {number}, column {layout.names[place]!r}: {cell!r} looks like "
                    "a row of totals, not a trial. Delete the row."
                )
