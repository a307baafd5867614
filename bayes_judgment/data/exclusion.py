"""`exclude`: whole people, by a column or by their performance."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, check_names
from bayes_judgment.data.people import Columns, participant_ids
from bayes_judgment.data.selection import (
    RANGES,
    Selection,
    describe_rule,
    has_value,
    selection_columns,
)
from bayes_judgment.data.table import Table
from bayes_judgment.data.text import as_list, natural_key

MEASURES = ("accuracy", "missed", "learned_nothing")


@dataclass(frozen=True)
class Exclusion:
    """One criterion, and the people who were the first to meet it."""

    reason: str
    people: dict[str, float]  # each id with the number that decided, or NaN


def exclusion_columns(exclude: Selection | None) -> list[str]:
    """The columns that `exclude` names, for `read_table`."""
    return [name for name in selection_columns(exclude) if name not in MEASURES]


def excluded_by_columns(
    table: Table, exclude: Selection | None, participant: Columns, kept: np.ndarray
) -> Iterator[tuple[Exclusion, np.ndarray]]:
    """For each column in turn, who meets its rule on any row, and their `kept` rows."""
    if not exclude or not (columns := exclusion_columns(exclude)):
        return
    everyone = pd.Series(participant_ids(table, participant, allow_blank=True))
    remaining = kept & (everyone != "").to_numpy()
    for column in columns:
        rule, present = exclude[column], everyone.isin(everyone[remaining]).to_numpy()
        if isinstance(rule, Mapping):
            values = _one_number_each(table.take(present), column, everyone[present].to_numpy())
            people = values[within(rule, values.to_numpy(), column)].to_dict()
        else:
            # True and False cannot be misspelt, so it is no mistake if everybody has the other.
            if isinstance(rule, bool) and table.equals(column, not rule).any():
                found = table.equals(column, rule)
            else:
                found = has_value(table, column, rule, column in as_list(participant), "exclude")
            people = dict.fromkeys(everyone[found & present], np.nan)
        rows = remaining & everyone.isin(people).to_numpy()
        remaining = remaining & ~rows
        in_order = {person: people[person] for person in sorted(people, key=natural_key)}
        yield Exclusion(f"{column} is {describe_rule(rule)}", in_order), rows


def _one_number_each(table: Table, column: str, ids: np.ndarray) -> pd.Series:
    values = pd.Series(table.numbers(column, missing=[]))
    differs = (values.notna() & (values != values.groupby(ids).transform("first"))).to_numpy()
    if differs.any():
        row = int(differs.argmax())
        table.refuse(
            row,
            column,
            f"is not the only number that participant {ids[row]!r} has there. A range in "
            "`exclude` needs one for each person. To leave out single trials, use `drop`.",
        )
    return values.groupby(ids).first()


def within(
    rule: Mapping[str, Any],
    values: np.ndarray,
    name: str,
    scale: tuple[float, float] = (-np.inf, np.inf),
) -> np.ndarray:
    """Which values lie in the range that `exclude` gives for `name`."""
    check_names(rule or [""], RANGES, f"range for {name!r} in `exclude`:")
    inside = np.ones(len(values), dtype=bool)
    for key, bound in rule.items():
        if not isinstance(bound, Real) or not scale[0] <= float(bound) <= scale[1]:
            span = f" from {scale[0]:g} to {scale[1]:g}" if np.isfinite(scale[1]) else ""
            raise DataError(f"`exclude`: {name!r} takes a number{span}, not {bound!r}.")
        inside &= RANGES[key](values, float(bound))
    return inside


def exclusions_by_line(exclusions: Sequence[Exclusion]) -> list[str]:
    """For printing: each criterion with all of its people, and their values."""

    def shown(person: str, value: float) -> str:
        return repr(person) if np.isnan(value) else f"{person!r} ({round(value, 3):g})"

    return [f"{len(each.people)}: {each.reason}{_named(each, shown)}" for each in exclusions]


def exclusions_in_words(exclusions: Sequence[Exclusion], analysed: int) -> str:
    """For a methods section. Nothing if `exclude` was not used."""
    if not exclusions:
        return ""
    total = sum(len(each.people) for each in exclusions)
    parts = [
        f"{each.reason} ({len(each.people) or 'nobody'}{_named(each, lambda person, _: person)})"
        for each in exclusions
    ]
    criteria = "criterion was" if len(parts) == 1 else "criteria, applied in turn, were"
    return (
        f"We excluded {total or 'no'} participant{'s' * (total != 1)} and analysed {analysed}. "
        f"The exclusion {criteria}: {'; '.join(parts)}."
    )


def _named(exclusion: Exclusion, word: Callable[[str, float], str]) -> str:
    names = ", ".join(word(*each) for each in exclusion.people.items())
    return names and f": {names}"
