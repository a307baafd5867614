"""The names of a result table's columns: the user's keep theirs, and ours give way.

While a table is built, the user's columns go by `marked` names, which nothing that we add can
overwrite. `named` is the last step, and `ours` undoes it for code that reads a finished table.
"""

from collections.abc import Collection, Container, Mapping
from typing import Any

import numpy as np
import pandas as pd

ID_COLUMN = "participant"
_MARK = "<the user's> "


def marked(columns: Mapping[str, Any] | pd.DataFrame) -> dict[str, Any]:
    """The user's columns, or one row of them, under the names they have while a table is built."""
    return {f"{_MARK}{name}": values for name, values in columns.items()}


def leading(rows: pd.DataFrame) -> pd.DataFrame:
    """A table of people or cells as the start of a result table: all but the id is `marked`."""
    return rows.rename(columns=lambda name: name if name == ID_COLUMN else f"{_MARK}{name}")


def beside(*parts: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """Columns side by side, row by row. Two of one name both stay, for `named` to tell apart."""
    frames = [
        part.reset_index(drop=True)
        if isinstance(part, pd.DataFrame)
        else pd.DataFrame({name: np.asarray(values) for name, values in part.items()})
        for part in parts
    ]
    return pd.concat(frames, axis=1)


def has_column(columns: Container[str], name: str) -> bool:
    """Whether a table that is being built has a column of this name, ours or the user's."""
    return name in columns or f"{_MARK}{name}" in columns


def named(table: pd.DataFrame) -> pd.DataFrame:
    """A finished table. The user's columns choose their names first, and the rest in order."""
    built = list(table.columns)
    names: dict[int, str] = {}
    for place in sorted(range(len(built)), key=lambda place: not built[place].startswith(_MARK)):
        names[place] = free_name(built[place].removeprefix(_MARK), names.values())
    return table.set_axis([names[place] for place in range(len(built))], axis=1)


def ours(table: pd.DataFrame, user_columns: Collection[str]) -> pd.DataFrame:
    """A finished table in which our names mean our columns again."""
    longest_first = sorted(user_columns, key=len, reverse=True)
    moved = {free_name(name, user_columns): name for name in longest_first}
    moved = {now: name for now, name in moved.items() if now in table and name in table}
    return table.drop(columns=list(moved.values())).rename(columns=moved)


def free_name(name: str, taken: Container[str], pattern: str = "fitted_{}") -> str:
    """What something of ours is called, given the names that are taken."""
    while name in taken:
        name = pattern.format(name)
    return name
