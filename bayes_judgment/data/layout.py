"""Find the table in a file: the needed columns choose the sheet, separator and header row."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice, takewhile
from typing import Any

from bayes_judgment.data.errors import DataError, listing, suggestion
from bayes_judgment.data.formats import Grid, Row
from bayes_judgment.data.numbers import parse_numbers
from bayes_judgment.data.text import cell_text, fold

_ROWS_SEARCHED = 200


@dataclass(frozen=True)
class Layout:
    """Where a table starts in a grid, and what its columns are called."""

    grid: Grid
    start: int  # the number of the header row or, without one, of the first row
    names: list[str]
    titles: Sequence[int] = ()  # rows passed over where no header shows the table's start


def find_layout(
    grids: list[Grid], name: str, needed: Sequence[str], columns: Sequence[str] | None
) -> Layout:
    """The reading of a file under which it has the needed columns, or as many as `columns`."""
    heads = [(grid, _head(grid)) for grid in grids]
    heads = [(grid, head) for grid, head in heads if head]
    if not heads:
        raise DataError(f"{name} is empty.")
    if columns is not None:
        return _without_header(heads, name, columns)
    wanted = {fold(column) for column in needed}
    candidates = []
    for grid, head in heads:
        for row in head:
            found = len(wanted.intersection(map(fold, row[1])))
            candidates.append((found, grid, head, row))
            if found == len(wanted):
                break
        if found == len(wanted) and grid.sheet is None:
            break
    complete = [candidate for candidate in candidates if candidate[0] == len(wanted)]
    _check_one_sheet([grid for _, grid, _, _ in complete], name)
    found, grid, head, (start, names) = max(
        complete or candidates, key=lambda each: (each[0], _likeness(each[3][1], wanted))
    )
    if not found and _is_mostly_numbers(names):
        raise DataError(
            f"{name} has no header row with the columns {listing(needed)}. "
            "If it has no header, name all of its columns in order with columns=[...]."
        )
    return Layout(grid, start, names)


def locate(names: Sequence[str], column: str, name: str, required: bool = True) -> int | None:
    """The place of a column among a file's names, whatever its case and surrounding spaces."""
    places = [place for place, each in enumerate(names) if each == column]
    places = places or [place for place, each in enumerate(names) if fold(each) == fold(column)]
    if len(places) > 1:
        numbers = " and ".join(str(place + 1) for place in places)
        raise DataError(f"{name}: columns {numbers} are each called {column!r}. Rename one.")
    if not places and required:
        raise DataError(
            f"{name} has no column {column!r}. {suggestion(column, filter(None, names))}"
        )
    return places[0] if places else None


def trimmed(cells: Sequence[Any]) -> list[str]:
    """A row as text, without the empty cells at its end."""
    texts = [cell_text(cell) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _head(grid: Grid) -> list[tuple[int, list[str]]]:
    rows = ((number, trimmed(cells)) for number, cells in islice(grid.rows(0), _ROWS_SEARCHED))
    return [(number, cells) for number, cells in rows if cells]


def _likeness(names: Sequence[str], wanted: set[str]) -> tuple[int, int]:
    """Breaks ties, so that a message about misspelt columns quotes the real header."""
    words = [fold(name) for name in names if any(map(str.isalpha, name))][:100]
    return sum(bool(get_close_matches(column, words, n=1)) for column in wanted), len(names)


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    return len(parse_numbers(cells)[1]) <= len(cells) / 2


def _check_one_sheet(grids: list[Grid], name: str) -> None:
    sheets = [grid.sheet for grid in grids if grid.sheet is not None]
    if len(sheets) > 1:
        raise DataError(f"{name}: the sheets {listing(sheets)} all fit. Choose one with sheet=...")


def _without_header(
    heads: list[tuple[Grid, list[tuple[int, list[str]]]]], name: str, columns: Sequence[str]
) -> Layout:
    def full_rows(head: Sequence[Row]) -> list[int]:
        return [number for number, cells in head if len(cells) == len(columns)]

    def fit(head: Sequence[Row]) -> tuple[int, int]:
        # Split at its decimal commas, a file aligned with spaces can have the right width too.
        return len(full_rows(head)), -sum(" " in cell for cell in head[-1][1])

    _check_one_sheet([grid for grid, head in heads if full_rows(head)], name)
    grid, head = max(heads, key=lambda each: fit(each[1]))
    if not full_rows(head):
        width = max(len(head[-1][1]) for _, head in heads)
        raise DataError(f"{name} has {width} columns, but `columns` names {len(columns)}.")
    full = next(cells for _, cells in head if len(cells) == len(columns))
    titles = [number for number, _ in takewhile(lambda row: _is_title(row[1], full), head)]
    start = head[len(titles)][0]
    return Layout(grid, start, list(columns), titles)


def _is_title(cells: Sequence[str], full_row: Sequence[str]) -> bool:
    """A short first row may be a missed trial. A title has words where trials have numbers."""
    words, labels = (parse_numbers(row)[1].keys() for row in (cells, full_row))
    return len(cells) < len(full_row) and bool(words) and (len(cells) == 1 or bool(words - labels))
