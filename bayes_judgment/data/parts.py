"""What each file adds to a table, and the table that the files make together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, listing
from bayes_judgment.data.layout import Layout, locate
from bayes_judgment.data.numbers import decimal_marks, has_open_mark, parse_numbers
from bayes_judgment.data.rows import collect_rows
from bayes_judgment.data.table import LeftOut, Table
from bayes_judgment.data.text import cell_text, fold, text_column
from bayes_judgment.data.wide import Melted, Wide, melt


@dataclass(frozen=True)
class Part:
    """What one file adds to the table."""

    name: str
    lines: list[int]
    cells: dict[str, list[Any]]
    decimal_marks: str
    open_marks: list[str]  # columns
    fields: list[str]
    value_labels: list[tuple[str, dict[str, str]]]  # a column that was wide has several
    levels: dict[str, list[str]]
    set_aside: dict[str, list[int]]
    headings: dict[str, list[str]]
    header_lines: dict[str, int]

    def renumbered(self, numbers: Sequence[int]) -> Self:
        """With these numbers for the rows that were counted from 1."""
        return replace(
            self,
            lines=[numbers[line - 1] for line in self.lines],
            set_aside={key: [numbers[x - 1] for x in each] for key, each in self.set_aside.items()},
            header_lines={key: numbers[line - 1] for key, line in self.header_lines.items()},
        )


def read_part(
    layout: Layout,
    name: str,
    fields: dict[str, str],
    needed: list[str],
    optional: list[str],
    wide: Wide | None,
) -> Part:
    """Read a file's columns. `fields` are the values in its name."""
    in_name = {fold(key): value for key, value in fields.items()}
    made = {fold(column): column for column in wide.made} if wide else {}
    located = {
        column: locate(layout.names, column, name, column in needed and fold(column) not in in_name)
        for column in [*needed, *optional, *fields]
        if fold(column) not in made
    }
    places = {column: place for column, place in located.items() if place is not None}
    sources = {column: [place] for column, place in places.items()}
    if wide is None:
        body = collect_rows(layout, name, list(places.values()))
        rows = Melted(body.lines, {key: body.columns[at] for key, at in places.items()}, {}, {})
    else:
        spread = wide.spread(layout.names, places, name)
        sources |= spread.places
        width = len(next(iter(spread.places.values())))
        body = collect_rows(layout, name, list(chain(*sources.values())), width, bool(wide.rows_to))
        rows = melt(wide, spread, layout.names, body, places, name)
    for key, value in fields.items():
        _check_field(name, key, value, rows.cells.get(key, []), rows.lines)

    def by_column(found: dict[str, Any]) -> dict[str, Any]:
        """Under the spellings that were asked for."""
        keys = {column: made.get(fold(column), column) for column in needed + optional}
        return {column: found[key] for column, key in keys.items() if key in found}

    from_name = [column for column in needed + optional if fold(column) in in_name]
    repeated = {column: [in_name[fold(column)]] * len(rows.lines) for column in from_name}
    cells = by_column(rows.cells | repeated)
    texts = {
        column: {cell_text(cell) for cell in set(cells[column])}
        for column in cells
        if column not in from_name
    }
    marks = decimal_marks(chain.from_iterable(texts.get(column, ()) for column in needed))
    grid = layout.grid
    titles = [(key, layout.names[at]) for key, each in by_column(sources).items() for at in each]
    return Part(
        name=name,
        lines=rows.lines,
        cells=cells,
        decimal_marks=marks,
        open_marks=[key for key in texts if has_open_mark(texts[key], marks, grid.separator)],
        fields=from_name,
        value_labels=[(key, grid.value_labels[x]) for key, x in titles if x in grid.value_labels],
        levels={key: grid.levels[title] for key, title in titles if title in grid.levels},
        set_aside=body.set_aside,
        headings=by_column(rows.headings),
        header_lines=by_column(rows.header_lines),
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


def stack(parts: list[Part], decimal: str | None) -> Table:
    """The files' rows, one below the other."""
    columns = list(dict.fromkeys(chain.from_iterable(part.cells for part in parts)))
    value_labels: dict[str, dict[str, str]] = {}
    levels: dict[str, list[Any]] = {}
    left_out: dict[str, LeftOut] = {}
    for part in parts:
        for column in columns:
            locate(list(part.cells), column, part.name)
        for column, labels in part.value_labels:
            known = value_labels.setdefault(column, {})
            if any(known.setdefault(code, label) != label for code, label in labels.items()):
                raise DataError(
                    f"{part.name} labels the codes of {column!r} unlike other files or columns."
                )
        for column, own in part.levels.items():
            shorter, levels[column] = sorted([levels.get(column, own), own], key=len)
            if [level for level in levels[column] if level in shorter] != shorter:
                raise DataError(f"{part.name} orders the levels of {column!r} unlike other files.")
        for reason, lines in part.set_aside.items():
            so_far = left_out.get(reason, LeftOut(reason, 0, f"{part.name}, row {lines[0]}"))
            left_out[reason] = LeftOut(reason, so_far.rows + len(lines), so_far.first)
    headings = _stacked([part.headings for part in parts], parts[0].headings)
    return Table(
        cells=_stacked([part.cells for part in parts], columns),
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
        levels=levels,
        headings=None if headings.empty else headings,
        header_lines={x: [part.header_lines[x] for part in parts] for x in parts[0].header_lines},
        steps=[] if headings.empty else [_reshaping_in_words(headings.iloc[:, 0].unique())],
    )


def _stacked(cells: list[dict[str, list[Any]]], columns: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {key: text_column(list(chain.from_iterable(x[key] for x in cells))) for key in columns}
    )


def _reshaping_in_words(names: Sequence[str]) -> str:
    return f"reshaped from {len(names):,} columns, {listing(names[:1])} to {listing(names[-1:])}"
