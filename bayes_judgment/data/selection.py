"""`keep`, `drop` and other selections of rows."""

from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, check_names, listing, suggestion
from bayes_judgment.data.order import check_word_order, time_values
from bayes_judgment.data.people import Columns, participant_ids
from bayes_judgment.data.table import Table
from bayes_judgment.data.text import as_list, cell_text, fold, natural_key

type Selection = Mapping[str, Any]

RANGES = {
    "below": np.less,
    "above": np.greater,
    "at_least": np.greater_equal,
    "at_most": np.less_equal,
}
_ENDS = ("first", "last")


def selection_columns(*selections: Selection | None) -> list[str]:
    """The columns that selections name, for `read_table`."""
    for selection in selections:
        if selection is not None and not isinstance(selection, Mapping):
            raise DataError(
                f"A selection maps columns to values, as in {{'phase': 'test'}}, not {selection!r}."
            )
    return [column for selection in selections for column in selection or {}]


def select_rows(
    table: Table, selection: Selection, participant: Columns, name: str = "keep"
) -> Table:
    """The rows that match every entry of a selection. `name` is its name in messages."""
    return table.take(matching_rows(table, selection, None, participant, name))


def matching_rows(
    table: Table,
    keep: Selection | None,
    drop: Selection | None,
    participant: Columns,
    keep_name: str = "keep",
) -> np.ndarray:
    """Which rows match all of `keep` and nothing of `drop`."""
    kept = np.ones(len(table), dtype=bool)
    for _, _, rows in exclusions(table, keep, drop, participant, keep_name):
        kept &= ~rows
    return kept


def exclusions(
    table: Table,
    keep: Selection | None,
    drop: Selection | None,
    participant: Columns,
    keep_name: str = "keep",
) -> Iterator[tuple[str, str, np.ndarray]]:
    """For each entry in turn: its column, its wording, and the rows that it is first to remove.

    A row stays if it matches all of `keep` and nothing of `drop`.
    """
    entries = [(keep_name, *entry) for entry in (keep or {}).items()]
    entries += [("drop", *entry) for entry in (drop or {}).items()]
    # Values come first, so that ranges and ends see only the phases and people that remain.
    entries.sort(key=lambda entry: _stage(entry[0], entry[2]))
    remaining = np.ones(len(table), dtype=bool)
    for name, column, rule in entries:
        if isinstance(rule, Mapping):
            matches = np.zeros(len(table), dtype=bool)
            matches[remaining] = _in_range(table.take(remaining), column, rule, participant, name)
        else:
            matches = has_value(table, column, rule, column in as_list(participant), name)
        removed = remaining & (matches if name == "drop" else ~matches)
        remaining &= ~removed
        wording = f"{column} is {'' if name == 'drop' else 'not '}{describe_rule(rule)} ({name})"
        if not remaining.any():
            raise DataError(f"No rows are left once those are removed where {wording}.")
        yield column, wording, removed


def _stage(name: str, rule: Any) -> int:
    if not isinstance(rule, Mapping):
        return 0
    return 1 if any(end in rule for end in _ENDS) else 2


def describe_rule(rule: Any) -> str:
    """Such as "below 5", to follow "rt is"."""
    if not isinstance(rule, Mapping):
        values = as_list(rule)
        return listing(values) if len(values) == 1 else f"one of {listing(values)}"
    return " and ".join(
        f"among the person's {key} {value}" if key in _ENDS else f"{key.replace('_', ' ')} {value}"
        for key, value in rule.items()
    )


def has_value(table: Table, column: str, rule: Any, is_id: bool, name: str) -> np.ndarray:
    """Which rows hold a rule's value, or one of its values. One that no row holds is refused."""
    found = np.zeros(len(table), dtype=bool)
    codes, texts = pd.factorize(table.text(column))
    folded = np.array([fold(text) for text in texts], dtype=object)
    for value in [None] if rule is None else as_list(rule):
        # Ids are text: 1.1 must not pick 1.10 as well.
        same = (folded == fold(value))[codes]
        if not (same.any() and (is_id or isinstance(value, str))):
            same = table.equals(column, [value])
        if not same.any() and not isinstance(rule, range):
            known = sorted(set(table.labels(column, allow_blank=True)), key=natural_key)
            raise DataError(
                f"`{name}`: no row has {cell_text(value)!r} in column {column!r}. "
                + suggestion(value, known)
            )
        found |= same
    return found


def _in_range(
    table: Table, column: str, rule: Mapping[str, Any], participant: Columns, name: str
) -> np.ndarray:
    check_names(rule or [""], [*RANGES, *_ENDS], f"range in `{name}`")
    inside = np.ones(len(table), dtype=bool)
    for key, bound in rule.items():
        if key in RANGES:
            if not isinstance(bound, Real):
                raise DataError(f"`{name}`: {key!r} takes a number, not {bound!r}.")
            inside &= RANGES[key](table.numbers(column, missing=[]), float(bound))
    for key, count in rule.items():
        if key in _ENDS:
            if not isinstance(count, Integral) or int(count) < 1:
                raise DataError(f"`{name}`: {key!r} takes a count of 1 or more, not {count!r}.")
            person = participant_ids(table, participant)
            if column in table.levels:
                table.take(~table.is_missing(column)).factor(column)
            elif table.is_numeric(column):
                table.numbers(column, missing=[])
            check_word_order(table, column, person)
            times = pd.Series(time_values(table, column, person)).where(inside)
            ranks = times.groupby(person).rank(method="dense", ascending=key == "first")
            inside &= (ranks <= count).to_numpy()
    return inside
