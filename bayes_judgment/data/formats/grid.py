"""What every format is read into: numbered rows of cells."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

type Row = tuple[int, Sequence[Any]]  # the row's number in its file, and its cells


@dataclass(frozen=True)
class Grid:
    """A workbook's sheet, a data frame, or a text file split at one separator."""

    rows: Callable[[int], Iterator[Row]]  # the rows from a given row number on; 0 to look ahead
    sheet: str | None = None
    separator: str | None = None
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)  # of ordered factors
    lines: Sequence[str] = ()  # of a text file, as they were written


def named_grid(
    names: Sequence[str], records: Callable[[], Iterable[Sequence[Any]]], **about: Any
) -> Grid:
    """The grid of a format that keeps its names apart, and numbers its records from 1."""

    def rows(start: int) -> Iterator[Row]:
        yield 0, names
        yield from enumerate(records(), 1)

    return Grid(rows, **about)
