"""`derive`: new factors, such as phases from ranges of trials."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayes_judgment.data.errors import DataError, listing
from bayes_judgment.data.people import Columns, participant_ids
from bayes_judgment.data.selection import (
    RANGES,
    Selection,
    describe_rule,
    matching_rows,
    selection_columns,
)
from bayes_judgment.data.table import Link, Table
from bayes_judgment.data.text import cell_text, fold, text_column

type Levels = Mapping[Any, Selection]

_EXAMPLE = '{"phase": {"learning": {"trial": {"at_most": 300}}, "test": {"trial": {"above": 300}}}}'


def source_columns(derive: Any, keys: Sequence[str]) -> list[str]:
    """The `keys`, which no factor can supply, and the columns that the factors are made from."""
    if not isinstance(derive, Mapping) or not all(map(_are_levels, derive.values())):
        raise DataError(
            f"`derive` gives each level of a new factor its own rows, as in derive={_EXAMPLE}. "
            "One level may be {}, for all other rows."
        )
    columns, made = list(keys), list(map(fold, derive))
    for place, levels in enumerate(derive.values()):
        columns += selection_columns(*levels.values())
        for column in (each for each in columns if fold(each) == made[place]):
            raise DataError(
                f"{column!r} is needed before `derive` has made it. A new factor needs a new name, "
                "and comes after `join` and after the factors that it is made from."
            )
    return columns


def _are_levels(levels: Any) -> bool:
    if not isinstance(levels, Mapping) or not all(isinstance(x, Mapping) for x in levels.values()):
        return False
    is_distinct = len({"", *map(fold, levels)}) == len(levels) + 1
    return is_distinct and sum(map(bool, levels.values())) >= max(len(levels) - 1, 1)


def with_factor(table: Table, name: str, levels: Levels, participant: Columns) -> Table:
    """The table with a factor whose levels keep the order in which they were given."""
    names = [cell_text(level) for level in levels]
    keys = list(dict.fromkeys(selection_columns(*levels.values())))
    # Instruction screens have no trial number, and get no level.
    has_values = participant_ids(table, participant, allow_blank=True) != ""
    for column, rule in (entry for rows in levels.values() for entry in rows.items()):
        if isinstance(rule, Mapping) and (rule.keys() & RANGES or table.is_numeric(column)):
            has_values &= np.isfinite(table.loose_numbers(column))
    if not has_values.any():
        raise DataError(f"`derive`: the ranges of {name!r} need numbers in {listing(keys)}.")
    candidates, level = np.flatnonzero(has_values), np.full(len(table), -1)
    for place, selection in sorted(enumerate(levels.values()), key=lambda each: not each[1]):
        found = matching_rows(table.take(candidates), selection, None, participant, "derive")
        rows = candidates[found if selection else level[candidates] < 0]
        if (taken := level[rows] >= 0).any():
            row = int(rows[taken.argmax()])
            both = f"{names[level[row]]!r} and {names[place]!r}"
            problem = f"lies in two levels of {name!r} in `derive`, {both}."
            table.refuse(row, next(iter(selection)), problem)
        level[rows] = place
    cells = {name: text_column(np.array([*names, ""], dtype=object)[level])}
    words = "; ".join(
        f"{x} where {_in_words(rows)}" for x, rows in zip(names, levels.values(), strict=True)
    )
    table = table.with_link(Link(keys, [name], level), cells, f"{name} is {words}")
    return replace(table, levels=table.levels | {name: names})


def _in_words(selection: Selection) -> str:
    rules = [f"{column} is {describe_rule(rule)}" for column, rule in selection.items()]
    return " and ".join(rules) or "no other level applies"
