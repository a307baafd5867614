"""Sections as plain text, and the wording of single values."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.results.report.sections import Alert, Facts, Item, Listing, Section

_WIDTH = 100
_MOST_ROWS = 40
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(value: Any) -> str:
    """A value for reading. Numbers get three decimals, or three digits where they need more."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value) is True:
        return "-"
    if not isinstance(value, float | np.floating):
        return str(value)
    size = abs(float(value))
    if size and not 0.01 <= size < 1e6:
        return f"{value:.3g}"
    return f"{value:.3f}" if size < 100 else f"{value:.1f}"


def _shown_table(table: pd.DataFrame) -> pd.DataFrame:
    """A table with every cell worded by `show`."""
    return table.astype(object).map(show)


def lines_of(value: Any) -> list[str]:
    """The lines that one of the `Facts` takes."""
    if isinstance(value, Mapping):
        return [f"{name}: {show(each)}" for name, each in value.items()]
    return [show(each) for each in value] if isinstance(value, list | tuple) else [show(value)]


def printable(text: str) -> str:
    """Text without the control characters that would command a terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def as_text(section: Section) -> str:
    """A section for a terminal."""
    return printable("\n\n".join([section.title, *filter(None, map(_item_text, section.items))]))


def _item_text(item: Item) -> str:
    if isinstance(item, str):
        return textwrap.fill(item, _WIDTH)
    if isinstance(item, Alert):
        return textwrap.fill(f"WARNING: {item.text}", _WIDTH)
    if isinstance(item, Listing) and len(item.table):
        rows = _shown_table(item.table.head(_MOST_ROWS)).to_string(index=False)
        more = len(item.table) - _MOST_ROWS
        return f"{item.title}\n{rows}" + (f"\n... and {more:,} more rows" if more > 0 else "")
    return _facts_text(item) if isinstance(item, dict) else ""


def _facts_text(facts: Facts) -> str:
    width = max(map(len, facts), default=0) + 2
    return "\n".join(
        f"{name if place == 0 else '':<{width}}{line}"
        for name, value in facts.items()
        for place, line in enumerate(lines_of(value))
    )
