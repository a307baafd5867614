"""A result table laid out for reading: headings in words, and each interval in one cell."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bayes_judgment.results.report.headings import Headings, in_words
from bayes_judgment.results.report.sections import Listing
from bayes_judgment.results.report.text import show
from bayes_judgment.results.report.vocabulary import TABLES

_MOST_ROWS_ON_A_PAGE = 2_000
_MOST_ROWS_IN_A_NOTEBOOK = 40
# Rows and columns.
_LARGEST_UNFOLDED = 8, 10
_LARGEST_PRINTED = 80, 10
_PROBABILITY = re.compile(r"p_.*|probability")
_COUNT = re.compile(r"df(_num|_den)?|.*_trial|kept_from")


@dataclass(frozen=True)
class Column:
    heading: str
    name: str  # in Python and the CSV file
    cells: list[str]
    is_number: bool


@dataclass(frozen=True)
class ShownTable:
    """A table's first rows, as text."""

    title: str
    name: str
    caption: str
    columns: list[Column]
    length: int  # of the whole table

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def is_folded(self) -> bool:
        return not self._is_within(*_LARGEST_UNFOLDED)

    @property
    def is_printed(self) -> bool:
        """Whether it goes on paper even while it is folded."""
        return self._is_within(*_LARGEST_PRINTED)

    def _is_within(self, rows: int, columns: int) -> bool:
        return self.length <= rows and len(self.columns) <= columns


def as_in_python(listing: Listing) -> ShownTable:
    """For a notebook, whose user goes on to type these names."""
    table = listing.table.head(_MOST_ROWS_IN_A_NOTEBOOK)
    columns = [_column(name, name, values, show) for name, values in table.items()]
    name = listing.title
    return ShownTable(in_words(name), name, listing.caption, columns, len(listing.table))


def readable(listing: Listing, headings: Headings) -> ShownTable:
    """For a report. Columns that are empty throughout are left out."""
    whole, name = listing.table, listing.title
    table = whole.dropna(axis=1, how="all").head(_MOST_ROWS_ON_A_PAGE)
    columns = {each: _readable_column(each, values, headings) for each, values in table.items()}
    _join_intervals(columns, headings)
    _mark_bounds(columns, headings)
    caption = re.sub(r"\w+", lambda word: _quoted(word[0], whole, headings), listing.caption)
    title = TABLES.get(name, in_words(name))
    return ShownTable(title, name, caption, list(columns.values()), len(whole))


def _column(heading: str, name: str, values: pd.Series, word: Callable[[Any], str]) -> Column:
    is_number = pd.api.types.is_any_real_numeric_dtype(values)
    return Column(heading, name, list(map(word, values.astype(object))), is_number)


def _readable_column(name: str, values: pd.Series, headings: Headings) -> Column:
    word: Callable[[Any], str] = show
    if name not in headings.kept:
        if name in ("parameter", "fitted_parameter"):
            values = values.map({each: headings(each) for each in values.dropna().unique()})
        elif _PROBABILITY.fullmatch(name):
            word = _probability
        elif _COUNT.fullmatch(name) and _are_whole(values):
            values = values.astype("Int64")
    return _column(headings(name), name, values, word)


def _are_whole(values: pd.Series) -> bool:
    """A missing value turns trial numbers and degrees of freedom into floats."""
    return pd.api.types.is_float_dtype(values) and bool((values.dropna() % 1 == 0).all())


def _probability(value: Any) -> str:
    """A share of the draws that is 0 or 1 is no certainty."""
    if not isinstance(value, float) or not 0 <= value <= 1:
        return show(value)
    return "< 0.001" if value < 0.001 else "> 0.999" if value > 0.999 else f"{value:.3f}"


def _join_intervals(columns: dict[str, Column], headings: Headings) -> None:
    """Put `low` and `high` in one column. `alpha_low` and `alpha_high` go beside `alpha`."""
    for low in [name for name in columns if name == "low" or name.endswith("_low")]:
        high, estimate = f"{low.removesuffix('low')}high", low.removesuffix("_low")
        if not {high, estimate} <= columns.keys() or any(map(headings.is_users, (low, high))):
            continue
        ends = zip(columns[low].cells, columns.pop(high).cells, strict=True)
        cells = ["-" if a == b == "-" else f"{a} to {b}" for a, b in ends]
        columns[low] = Column("95% interval", f"{low}, {high}", cells, is_number=True)
        if estimate != low:
            order = [name for name in columns if name != low]
            order.insert(order.index(estimate) + 1, low)
            columns |= {name: columns.pop(name) for name in order}


def _mark_bounds(columns: dict[str, Column], headings: Headings) -> None:
    """A Bayes factor that is only a lower bound gets a ">" in place of a column of its own."""
    if "bf10_is_bound" not in columns or {"bf10", "bf10_is_bound"} & set(headings.kept):
        return
    is_bound = [cell == show(True) for cell in columns.pop("bf10_is_bound").cells]
    if factors := columns.get("bf10"):
        pairs = zip(factors.cells, is_bound, strict=True)
        cells = [f"> {cell.removesuffix('.0')}" if bound else cell for cell, bound in pairs]
        columns["bf10"] = replace(factors, cells=cells)


def _quoted(word: str, table: pd.DataFrame, headings: Headings) -> str:
    """A caption's word, or the heading of the column that it names in code."""
    is_code = word in table and not word.isalpha() and word not in headings.kept
    return f"“{headings(word)}”" if is_code else word
