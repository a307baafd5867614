"""Collect the data rows under a header, setting aside or refusing those that are not trials."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.formats import Row
from bayes_judgment.data.layout import Layout, trimmed
from bayes_judgment.data.text import cell_text, fold

SUMMARY_WORD = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|median|sd|summe|gesamt|mittelwert):?"
)
_LAST_ROWS_CHECKED = 4


@dataclass(frozen=True)
class Body:
    """A file's data rows, as one list per picked column, and the rows that were set aside."""

    lines: list[int]
    columns: list[list[Any]]
    set_aside: dict[str, list[int]]


def collect_rows(layout: Layout, name: str, places: Sequence[int]) -> Body:
    """Read the cells at `places` from every row of a table."""
    width = len(layout.names)
    header = [fold(each) for each in layout.names]
    body = Body([], [[] for _ in places], defaultdict(list))
    if layout.titles:
        body.set_aside["a title above the data"] += layout.titles
    last_rows: deque[Row] = deque(maxlen=2 * _LAST_ROWS_CHECKED)
    # Sharing equal texts keeps memory near the size of the distinct ones.
    shared: dict[str, str] = {}
    has_row_names = _has_row_names(layout)
    for number, cells in layout.grid.rows(layout.start):
        if has_row_names and number > layout.start:
            cells = cells[1:]
        first = cell_text(cells[0]) if cells else ""
        if not first and not trimmed(cells):
            continue
        if first.casefold() == header[0] or number == layout.start:  # noqa: SIM102
            if [fold(cell) for cell in trimmed(cells)] == header:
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
        for column, place in zip(body.columns, places, strict=True):
            cell = cells[place]
            column.append(shared.setdefault(cell, cell) if isinstance(cell, str) else cell)
    if not body.lines:
        raise DataError(f"{name} has no rows of data.")
    _refuse_totals(layout, name, list(last_rows))
    return body


def _has_row_names(layout: Layout) -> bool:
    """R's write.table starts each row with a number that has no name in the header."""
    rows = (cells for number, cells in layout.grid.rows(0) if number > layout.start)
    starts = [
        (len(trimmed(cells)), cells[0] if cells else "")
        for _, cells in zip(range(20), rows, strict=False)
    ]
    expected = [(len(layout.names) + 1, str(count + 1)) for count in range(len(starts))]
    return layout.grid.separator in (" ", "\t") and len(starts) > 1 and starts == expected


def _fit_to_header(layout: Layout, name: str, number: int, cells: Sequence[Any]) -> list[Any]:
    width, filled = len(layout.names), len(trimmed(cells))
    separator = layout.grid.separator
    # In a workbook, cells cannot slip sideways. Between spaces, a gap shifts all that follows it.
    if (separator and filled > width) or (separator == " " and filled < width):
        cause = {
            " ": "Between spaces, every cell needs a value (such as NA) with no space in it.",
            ",": "Does a cell hold a comma, such as a decimal comma, without quotes around it?",
        }.get(separator, "Does a cell hold the separator without quotes around it?")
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
