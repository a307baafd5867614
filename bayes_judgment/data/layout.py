"""Find the table in a file: the needed columns choose the sheet, separator and header row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice, pairwise, takewhile
from typing import Any

import numpy as np

from bayes_judgment.data.errors import DataError, MissingColumn, listing
from bayes_judgment.data.formats import Grid, Row
from bayes_judgment.data.numbers import parse_numbers
from bayes_judgment.data.text import cell_text, fold

ROW_NAMES = "row.names"  # what a first column with no name can be called
_MORE = "..."
IF_MORE_CELLS = f'To pass over further cells at the ends of rows, end `columns` with "{_MORE}".'
_ROWS_SEARCHED = 200
_ROWS_COMPARED = 20
_ROW_NUMBER = re.compile(r"[1-9][0-9]{0,8}")
_RISING = re.compile(r"trial|time|onset|index|item|stim")


@dataclass(frozen=True)
class Layout:
    """Where a table starts in a grid, and what its columns are called."""

    grid: Grid
    start: int  # the number of the header row or, without one, of the first row
    names: list[str]
    titles: Sequence[int] = ()  # rows passed over where no header shows the table's start
    has_header: bool = True
    is_ragged: bool = False  # rows may go on past the named columns


def find_layout(
    grids: list[Grid],
    name: str,
    needed: Sequence[str],
    columns: Sequence[str] | None,
    fits: Callable[[Sequence[str]], bool] | None = None,
) -> Layout:
    """The reading of a file under which it has the needed columns, or as many as `columns`.

    `fits` is a further test of a header, for columns that have no fixed names.
    """
    heads = [(grid, _head(grid)) for grid in grids]
    heads = [(grid, head) for grid, head in heads if head]
    if not heads:
        raise DataError(f"{name} is empty.")
    if columns is not None:
        return _without_header(heads, name, columns)
    wanted = {fold(column) for column in needed} - {ROW_NAMES}
    full = len(wanted) + (fits is not None)
    candidates = []
    for grid, head in heads:
        for row in head:
            found = len(wanted.intersection(map(fold, row[1]))) + bool(fits and fits(row[1]))
            candidates.append((found, grid, head, row))
            if found == full:
                break
        if found == full and grid.sheet is None:
            break
    complete = [candidate for candidate in candidates if candidate[0] == full]
    _check_one_sheet([grid for _, grid, _, _ in complete], name)
    found, grid, head, (start, names) = max(
        complete or candidates, key=lambda each: (each[0], _likeness(each[3][1], wanted))
    )
    if full and not found and _is_mostly_numbers(names):
        raise DataError(
            f"{name} has no header row with the columns {listing(needed)}. "
            "If it has no header, name all of its columns in order with columns=[...]."
        )
    return Layout(grid, start, [""] * _has_row_names(grid, start, names) + names)


def _has_row_names(grid: Grid, start: int, names: Sequence[str]) -> bool:
    """R's write.table starts each row with a name, quoted or numbered, that the header lacks."""
    if grid.separator is None:
        return False
    below = (row for row in grid.rows(0) if row[0] > start and trimmed(row[1]))
    rows, width = list(islice(below, _ROWS_COMPARED)), len(names)
    widths = [len(trimmed(cells)) for _, cells in rows]
    if max(widths, default=0) != width + 1 or any(len(cells) <= width for _, cells in rows):
        return False
    firsts = [cells[0] for _, cells in rows]
    numbers = [int(first) if _ROW_NUMBER.fullmatch(first) else 0 for first in firsts]
    is_counted = numbers == list(range(1, len(rows) + 1))
    # A subset keeps its rows' numbers. Trials and times rise too, if the last name is missing.
    is_subset = all(a < b for a, b in pairwise([0, *numbers])) and not _RISING.search(
        fold(names[0])
    )
    lines = [grid.lines[number - 1] for number in (start, *(number for number, _ in rows))]
    is_quoted = all(line.startswith('"') for line in lines) and len(set(firsts)) == len(rows)
    return is_quoted or ((is_counted or is_subset) and len(rows) > 1 and grid.separator in " \t")


def locate(names: Sequence[str], column: str, name: str, required: bool = True) -> int | None:
    """The place of a column among a file's names, whatever its case and surrounding spaces."""
    places = [place for place, each in enumerate(names) if each == column]
    places = places or [place for place, each in enumerate(names) if fold(each) == fold(column)]
    if not places and fold(column) == ROW_NAMES:
        places = list(range(len(list(takewhile(lambda each: not each, names)))))[-1:]
    if len(places) > 1:
        numbers = " and ".join(str(place + 1) for place in places)
        raise DataError(f"{name}: columns {numbers} are each called {column!r}. Rename one.")
    if not places and required:
        raise MissingColumn(name, column, [ROW_NAMES] * (not names[0]) + list(names))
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
    names = list(columns[:-1] if columns[-1] == _MORE else columns)

    def is_ragged(head: Sequence[Row]) -> bool:
        # Stray separators, such as decimal commas, could not make rows so long and so unlike.
        long_widths = {len(cells) for _, cells in head if len(cells) > 2 * len(names)}
        return columns[-1] == _MORE or len(long_widths) > _ROWS_COMPARED / 2

    def full_rows(head: Sequence[Row]) -> list[Sequence[str]]:
        most = np.inf if is_ragged(head) else len(names)
        return [cells[: len(names)] for _, cells in head if len(names) <= len(cells) <= most]

    def fit(head: Sequence[Row]) -> tuple[int, int]:
        # Split at its decimal commas, a file aligned with spaces can have the right width too.
        return len(full_rows(head)), -sum(" " in cell for cell in head[-1][1])

    _check_one_sheet([grid for grid, head in heads if full_rows(head)], name)
    grid, head = max(heads, key=lambda each: fit(each[1]))
    if not full_rows(head):
        width = max(len(head[-1][1]) for _, head in heads)
        raise DataError(
            f"{name} has {width} columns, but `columns` names {len(names)}."
            + f" {IF_MORE_CELLS}" * (width > len(names))
        )
    titles = _titles(head, full_rows(head)[-_ROWS_COMPARED:])
    return Layout(grid, head[len(titles)][0], names, titles, False, is_ragged(head))


def _titles(head: Sequence[Row], trials: Sequence[Sequence[str]]) -> list[int]:
    """The first rows that have words where trials have numbers, down to the last clear title.

    A single such word may be a first trial's "timeout", and a short row a missed trial.
    """
    parsed, width = [parse_numbers(cells) for cells in trials], len(trials[0])
    has_numbers = np.mean([np.isfinite(values) for values, _ in parsed], axis=0) >= 0.5
    has_words = np.mean([np.isin(range(width), list(words)) for _, words in parsed], axis=0) > 0.5
    count = 0
    for place, (_, cells) in enumerate(head[:-1]):
        words = list(parse_numbers(cells[:width])[1])
        misplaced = [cells[at] for at in words if has_numbers[at]]
        is_setting = any(word.endswith(":") or "=" in word for word in misplaced)
        is_short = len(cells) < width and (
            len(cells) == len(words) == 1 or not all(has_words[words])
        )
        if is_setting or is_short or len(misplaced) == has_numbers.sum() > 1:
            count = place + 1
        elif not misplaced:
            break
    return [number for number, _ in head[:count]]
