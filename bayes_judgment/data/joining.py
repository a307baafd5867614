"""`join`: columns from a table of stimuli or of people."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, check_names, listing
from bayes_judgment.data.reading import FileOptions, column_names, read_table
from bayes_judgment.data.table import Link, Table
from bayes_judgment.data.text import as_list, fold, text_column

_EXAMPLE = 'join=[{"data": "items.csv", "on": "item"}]'
_EXACT_BELOW = 1e15  # longer ids would be rounded to the same number


@dataclass(frozen=True, eq=False)
class Join:
    """One entry of `join`, with its table."""

    on: dict[str, str]  # from the trials' columns to the table's
    table: Table
    is_chosen: bool  # `use` lists its columns, so they replace the trials' own

    @classmethod
    def of(cls, entry: Any, number: int, needed: Sequence[str], optional: Sequence[str]) -> Self:
        """Read an entry's table. Its columns take the spelling by which they are asked for."""
        if not isinstance(entry, Mapping):
            raise DataError(f"`join` lists tables and their keys, as in {_EXAMPLE}.")
        check_names(entry, ["data", "on", "use", *FileOptions.__annotations__], "key in `join`:")
        if entry.get("data") is None or not (on := keys_of(entry)):
            raise DataError(f"Each entry of `join` needs `data` and `on`, as in {_EXAMPLE}.")
        options: Any = {key: entry.get(key) for key in FileOptions.__annotations__}
        keys, spelling = list(on.values()), {fold(name): name for name in [*optional, *needed]}
        name = f"Table {number} of `join`"
        offered = as_list(entry.get("use"))
        if "use" not in entry:
            names = column_names(entry["data"], keys, **options)
            counts = Counter(map(fold, names))
            offered = [x for x in names if counts[fold(x)] == 1 or fold(x) in spelling]
        taken = {"", *map(fold, [*on, *keys])}
        offered = [spelling.get(fold(x), x) for x in offered if fold(x) not in taken]
        required = [*keys, *(x for x in offered if x in needed or "use" in entry)]
        table = read_table(entry["data"], required, offered, frame_name=name, **options)
        return cls(on, table, "use" in entry)

    @property
    def offered(self) -> list[str]:
        return [column for column in self.table.cells if column not in self.on.values()]

    def apply(self, trials: Table, needed: Collection[str], optional: Collection[str]) -> Table:
        """The trials with those of these columns that this table has."""
        table, row = self.table, self._matching_rows(trials)
        offered = [column for column in self.offered if column in needed or column in optional]
        shared = [column for column in offered if column in trials and not self.is_chosen]
        for column in (each for each in shared if each in needed):
            _check_agreement(trials.take(row >= 0), table.take(row[row >= 0]), column)
        columns = [column for column in offered if column not in shared]
        cells = {column: _looked_up(table, column, row) for column in columns}

        words = f"joined with {table.name}, on {listing(self.on)}"
        words += f", for {listing(columns, 4)}" if columns else ""
        words += f"; both have {listing(shared, 4)}, and the trials' own is used" if shared else ""
        unused = len(table) - len(set(row) - {-1}) + sum(each.rows for each in table.left_out)
        words += f"; no trial needs {unused:,} of its rows" if unused else ""
        link = Link(list(self.on), columns, row, table, list(self.on.values()))
        return trials.with_link(link, cells, words)

    def _matching_rows(self, trials: Table) -> np.ndarray:
        """Each trial's row in the table, or -1."""
        pairs = [_comparable(trials, own, self.table, other) for own, other in self.on.items()]
        ours, theirs = (pd.MultiIndex.from_arrays(side) for side in zip(*pairs, strict=True))
        filled = np.flatnonzero(np.all([other != "" for _, other in pairs], axis=0))
        theirs = theirs[filled]
        if theirs.has_duplicates:
            again = int(theirs.duplicated().argmax())
            row, first = filled[again], filled[theirs.tolist().index(theirs[again])]
            key = listing(self.table.text(column)[row] for column in self.on.values())
            raise DataError(
                f"{self.table.where(row, list(self.on.values())[-1])}: the key {key} is also in "
                f"{self.table.where(first)}. A joined table has one row for each key. Delete one, "
                "or add the column that tells them apart to `on`."
            )
        return np.append(filled, -1)[theirs.get_indexer(ours)]


def keys_of(entry: Any) -> dict[str, str]:
    """An entry's `on`, from the trials' columns to the table's."""
    on = entry.get("on") if isinstance(entry, Mapping) else None
    pairs = list(on.items()) if isinstance(on, Mapping) else [(x, x) for x in as_list(on)]
    if not all(isinstance(name, str) for pair in pairs for name in pair):
        raise DataError(f"`on` takes a column's name, a list of names or a mapping, not {on!r}.")
    return dict(pairs)


def _looked_up(table: Table, column: str, row: np.ndarray) -> pd.Categorical:
    texts = text_column([*table.text(column), ""])
    return texts[row].remove_unused_categories()


def _comparable(ours: Table, own: str, theirs: Table, other: str) -> tuple[np.ndarray, np.ndarray]:
    """Two columns as keys. A spreadsheet saves 007 as 7, so these match unless a table has both."""
    keys = [ours.match_keys(own), theirs.match_keys(other)]
    numbers = []
    for key, values in zip(
        keys, [ours.loose_numbers(own), theirs.loose_numbers(other)], strict=True
    ):
        pairs = pd.DataFrame({"key": key, "number": values}).drop_duplicates()
        pairs = pairs[pairs["number"].abs() < _EXACT_BELOW]
        numbers.append(pairs.drop_duplicates("number", keep=False))
    same = numbers[0][~numbers[0]["key"].isin(keys[1])].merge(numbers[1], on="number")
    renamed = dict(zip(same["key_x"], same["key_y"], strict=True))
    return np.array([renamed.get(key, key) for key in keys[0]], dtype=object), keys[1]


def _check_agreement(trials: Table, table: Table, column: str) -> None:
    """Row by row, a column that both have must say the same, if only as codes for words."""
    own, other = trials.match_keys(column), table.match_keys(column)
    filled = ~trials.is_missing(column) & ~table.is_missing(column)
    same_number = np.isclose(trials.loose_numbers(column), table.loose_numbers(column), 1e-9, 0)
    differs = filled & (own != other) & ~same_number
    if not differs.any():
        return
    pairs = pd.DataFrame({"own": own, "other": other})[filled]
    if trials.is_numeric(column) != table.is_numeric(column):
        usual = pairs.value_counts().reset_index().drop_duplicates("own").drop_duplicates("other")
        differs = filled & (pd.Series(own).map(usual.set_index("own")["other"]) != other).to_numpy()
    if differs.any():
        row = int(differs.argmax())
        trials.refuse(
            row,
            column,
            f"disagrees with {table.text(column)[row]!r} in {table.where(row, column)}. Correct "
            "one, or list the columns to take from that table in its entry of `join`, as in "
            f"\"use\": [...]. If {column!r} is listed, the table's counts; if not, the trials'.",
        )


def with_people_marked(trials: Table, ids: np.ndarray) -> Table:
    """Mark the tables that give each person one row, and forget what the model has no use for."""
    return replace(trials, links=[_settled(link, trials, ids) for link in trials.links])


def _settled(link: Link, trials: Table, ids: np.ndarray) -> Link:
    if link.table is None:
        return link
    table, row = link.table, link.row
    pairs = pd.DataFrame({"id": ids, "row": row})[(row >= 0) & (ids != "")].drop_duplicates()
    if len(pairs) and pairs["id"].is_unique:
        used = np.unique(row[row >= 0])
        table, row = table.take(used), np.where(row < 0, -1, np.searchsorted(used, row))
        link = replace(link, people=[column for column in table.cells if column not in link.on])
    # A saved fit must hold no trace of other columns, or of people who are not in the study.
    columns = [x for x in table.cells if x in trials or x in [*link.on, *link.people]]
    cells = pd.DataFrame({column: text_column(table.text(column)) for column in columns})
    return replace(link, row=row, table=replace(table, cells=cells))
