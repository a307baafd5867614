"""Other rows than the fitted ones: new probes, test trials and paired choices."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayes_judgment.data import (
    DataError,
    Selection,
    Source,
    Table,
    fold,
    listing,
    read_table,
    selection_columns,
)
from bayes_judgment.data.selection import matching_rows
from bayes_judgment.judgment.data.exemplars import person_keys
from bayes_judgment.judgment.data.study import Ints, Study
from bayes_judgment.judgment.description import Description


def read_rows(
    described: Description,
    data: Source | None,
    keep: Selection | None,
    drop: Selection | None,
    needed: Sequence[str],
    optional: Sequence[str] = (),
) -> Table:
    """The selected rows of `data` or of the model's own table; by default, the fitted trials."""
    needed = [*needed, *selection_columns(keep, drop)]
    if data is None:
        if absent := [column for column in needed if column not in described.table]:
            raise DataError(
                f"The model did not read the column {absent[0]!r}. Pass the table again as `data`."
            )
        table = described.trials.table if keep is None else described.table
    else:
        table = read_table(data, needed, optional, decimal=described.arguments.get("decimal"))
    return table.take(matching_rows(table, keep, drop, described.roles.participant))


def people_table(study: Study) -> pd.DataFrame:
    """One row per person: `participant` and the between-person columns."""
    first_units = np.unique(study.unit_person, return_index=True)[1]
    return study.units.drop(columns=study.within).iloc[first_units].reset_index(drop=True)


def person_of_rows(described: Description, table: Table) -> Ints:
    """Each row's place among the fitted people, or -1."""
    ids = pd.Index([fold(name) for name in described.study.ids])
    return ids.get_indexer(person_keys(table, described.roles.participant))


def match_units(described: Description, table: Table) -> tuple[Ints, Ints]:
    """Pairs of a row and a unit that agree in the participant and the factors that the row has."""
    study, roles = described.study, described.roles
    rows, units = pd.DataFrame({"row": range(len(table))}), pd.DataFrame(index=study.units.index)
    columns = [c for c in roles.factors if c in study.within or c not in roles.covariates]
    if all(column in table for column in roles.participant):
        rows["person"], units["person"] = person_of_rows(described, table), study.unit_person
        columns = study.within
    for place, column in enumerate(c for c in columns if c in table):
        if column in roles.covariates:
            rows[place], units[place] = table.numbers(column), study.units[column]
        else:
            rows[place], units[place] = table.match_keys(column), study.units[column].map(fold)
    pairs = rows.merge(units.reset_index(names="unit"), how="inner" if units.shape[1] else "cross")
    unmatched = np.setdiff1d(rows["row"], pairs["row"])
    if len(unmatched):
        keys = listing([*(roles.participant if "person" in rows else []), *columns])
        report_unmatched(table, unmatched, keys)
    pairs = pairs.sort_values(["unit", "row"])
    return pairs["row"].to_numpy(), pairs["unit"].to_numpy()


def report_unmatched(table: Table, unmatched: np.ndarray, keys: str) -> None:
    """Say that these rows belong to nobody in the fit; an error if all of them do."""
    problem = f"match nothing in the fit by {keys}. The first is in {table.where(unmatched[0])}."
    if len(unmatched) == len(table):
        raise DataError(f"All rows {problem}")
    warnings.warn(f"{len(unmatched)} rows are left out because they {problem}", stacklevel=5)
