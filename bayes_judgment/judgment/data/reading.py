"""Build a Study from the user's tables and the model's settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import (
    DataError,
    Selection,
    Table,
    Trials,
    check_names,
    listing,
    natural_key,
    select_rows,
)
from bayes_judgment.inference.formula import Design, formula_columns
from bayes_judgment.judgment.data.cues import check_same_codes, code_cues
from bayes_judgment.judgment.data.exemplars import ExemplarRows, person_keys
from bayes_judgment.judgment.data.study import Ints, Study, describe_unit

MAX_CUES = 30


@dataclass(frozen=True)
class Roles:
    """What each named column is for."""

    participant: list[str]
    cues: list[str]
    judgment: str
    criterion: str
    formulas: dict[str, str]
    covariates: list[str]
    within: list[str]
    exemplars_by: list[str] | None
    levels: Mapping[str, Any] | None
    missing: list[Any]

    def __post_init__(self) -> None:
        if not 0 < len(self.cues) <= MAX_CUES:
            raise DataError(f"`cues` must name 1 to {MAX_CUES} columns, not {len(self.cues)}.")
        measures = [*self.cues, self.judgment, self.criterion]
        for place, column in enumerate(measures):
            if column in [*measures[:place], *self.participant, *self.factors]:
                raise DataError(
                    f"Column {column!r} is named twice. A cue, the judgment and the criterion "
                    "each need a column that has no other use."
                )
        check_names(self.covariates, self.factors, "formula column in `covariates`")
        check_names(self.within, self.factors, "formula column in `within`")

    @property
    def factors(self) -> list[str]:
        """Every formula's columns, covariates included."""
        named = [column for text in self.formulas.values() for column in formula_columns(text)]
        return list(dict.fromkeys(named))


def build_study(
    trials: Trials, whole: Table, source: Table, selection: Selection | None, roles: Roles
) -> tuple[Study, list[str]]:
    """The study and notes on its reading. `trials` all have a judgment, and come from `whole`.

    The exemplars are the rows of `source` that `selection` picks, or all of its rows.
    """
    table = trials.table
    units, trial_unit, within = _find_units(trials, roles)
    first_rows = np.unique(trial_unit, return_index=True)[1]
    designs = {text: Design(text, units, roles.covariates) for text in set(roles.formulas.values())}

    shown = source
    if selection is not None:
        shown = select_rows(source, selection, roles.participant, "exemplars")
    keys, unit_keys, by = _exemplar_keys(shown, trials, whole, first_rows, roles, selection is None)
    relevant = np.ones(len(shown), dtype=bool)
    for column in by:
        relevant &= keys[column].isin(unit_keys[column]).to_numpy()
    shown, keys = shown.take(relevant), keys[relevant]
    criterion = shown.numbers(roles.criterion, roles.missing)
    taught = ~np.isnan(criterion)
    if len(shown) and not taught.any():
        raise DataError(f"There are no exemplars: their column {roles.criterion!r} is empty.")
    notes = []
    if not taught.all():
        notes.append(
            f"{(~taught).sum()} exemplar rows have no criterion value, so they are not exemplars. "
            f"The first is in {shown.where(int(taught.argmin()))}."
        )
    shown, keys = shown.take(taught), keys[taught]

    coding = code_cues(roles.cues, roles.levels, [table, shown])
    names = [describe_unit(units, within, unit) for unit in range(len(units))]
    rows = ExemplarRows(shown, coding.encode(shown), criterion[taught], keys, unit_keys, names)
    if roles.exemplars_by is None:
        candidates = [c for c in within if c in keys and c not in roles.covariates]
        candidates = [column for column in candidates if column not in (selection or {})]
        by += rows.within_person_keys(by, candidates, stated=selection is None)
    sets, unit_set = rows.assign(by, roles.criterion)
    if selection is None:
        check_same_codes(coding, table, shown)

    probes, trial_probe = np.unique(coding.encode(table), axis=0, return_inverse=True)
    patterns, trial_pattern = np.unique(trial_unit * len(probes) + trial_probe, return_inverse=True)
    judgment = table.numbers(roles.judgment)
    truth = np.full(len(table), np.nan)
    if roles.criterion in table:
        truth = table.numbers(roles.criterion, roles.missing)
    order = np.lexsort((truth, judgment, trial_pattern))
    study = Study(
        coding=coding,
        ids=trials.ids,
        units=units,
        unit_person=trials.person[first_rows].astype(np.int64),
        unit_set=unit_set,
        within=within,
        designs={name: designs[text] for name, text in roles.formulas.items()},
        exemplar_sets=sets,
        exemplars_by=by,
        probes=probes,
        pattern_unit=patterns // len(probes),
        pattern_probe=patterns % len(probes),
        trial_pattern=trial_pattern[order],
        trial_judgment=judgment[order],
        trial_criterion=truth[order],
    )
    return study, notes


def _find_units(trials: Trials, roles: Roles) -> tuple[pd.DataFrame, Ints, list[str]]:
    columns: dict[str, Any] = {"participant": np.array(trials.ids, dtype=object)[trials.person]}
    ranks, within = {"participant": trials.person}, []
    for column in roles.factors:
        numeric = column in roles.covariates
        values = (trials.table.numbers if numeric else trials.table.factor)(column)
        if isinstance(values, pd.Categorical):
            levels: Any = values.categories
        else:
            levels = np.unique(values) if numeric else sorted(set(values), key=natural_key)
        columns[column], ranks[column] = values, pd.Index(levels).get_indexer(values)
        varies = pd.Series(ranks[column]).groupby(trials.person).nunique() > 1
        if varies.mean() >= 0.75 or (varies.any() and column in roles.within):
            within.append(column)
        elif varies.any():  # a slip or a reused id, more likely than a within-person factor
            advice = f"If it does change within some people, pass within={[column]}."
            trials.per_person(column, numeric, advice)
    trial_unit = pd.DataFrame(ranks).groupby(list(ranks)).ngroup().to_numpy()
    first_rows = np.unique(trial_unit, return_index=True)[1]
    units = pd.DataFrame({name: values[first_rows] for name, values in columns.items()})
    return units, trial_unit, within


def _exemplar_keys(
    shown: Table, trials: Trials, whole: Table, first_rows: Ints, roles: Roles, own_table: bool
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The columns that the exemplar rows share with the units, and those that assign them."""
    keys, unit_keys = (pd.DataFrame(index=range(len(rows))) for rows in (shown, first_rows))
    has_ids = all(column in shown for column in roles.participant)
    settled = [*roles.cues, roles.criterion, roles.judgment]
    settled += roles.participant if has_ids else []
    shared = [c for c in shown.cells.columns if c in trials.table and c not in settled]
    check_names(roles.exemplars_by or [], shared + settled, "column in `exemplars_by`")
    by, conditions = [], []
    for column in shared:
        values = trials.table.match_keys(column)
        keys[column], unit_keys[column] = shown.match_keys(column), values[first_rows]
        per_person = pd.Series(values).groupby(trials.person).nunique().max() == 1
        if column in (roles.exemplars_by or []):
            if not per_person and column not in roles.factors:
                raise DataError(
                    f"{listing([column])} in `exemplars_by` varies within people, so a formula "
                    "must name it too."
                )
            by.append(column)
        elif per_person and (column in roles.factors or keys[column].isin(set(values)).any()):
            conditions.append(column)
    if has_ids:
        ids = person_keys(shown, roles.participant)
        if not (own_table and _numbers_items(shown, keys[by + conditions], ids, roles.cues)):
            keys["participant"] = ids
            unit_keys["participant"] = person_keys(trials.table, roles.participant)[first_rows]
            return keys, unit_keys, ["participant", *by]
    if own_table and roles.exemplars_by is None:
        for column in conditions:
            if column not in roles.factors:
                _check_is_a_condition(column, keys[column], unit_keys[column], whole, roles)
        by = conditions
    return keys, unit_keys, by


def _numbers_items(
    shown: Table, conditions: pd.DataFrame, ids: np.ndarray, cues: list[str]
) -> bool:
    """Whether a column that is named like the participant's has one stimulus for each id."""
    if shown.is_taken_as_is:
        return False
    owners = pd.DataFrame(np.column_stack([ids, conditions]))
    rows = pd.concat([owners, shown.cells[cues]], axis=1, ignore_index=True)
    return len(rows.drop_duplicates()) == len(owners.drop_duplicates())


def _check_is_a_condition(
    column: str, of_exemplars: pd.Series, of_units: pd.Series, whole: Table, roles: Roles
) -> None:
    """A condition differs between people. A column such as `training` describes the items."""
    matched = of_exemplars.isin(of_units)
    if whole.is_taken_as_is or of_units.nunique() > 1 or matched.all():
        return
    rows = pd.DataFrame(
        {"person": person_keys(whole, roles.participant), "value": whole.match_keys(column)}
    )
    rows = rows[rows["value"] != ""].drop_duplicates()
    if rows["person"].is_unique and rows["value"].nunique() > 1:
        return
    value = of_units.iloc[0]
    raise DataError(
        f"The trials all have {value!r} in column {column!r}, and so do {matched.sum()} of the "
        f"{len(matched)} rows in the table of exemplars. If only some of those {len(matched)} were "
        "learned, give a table of just these, or select their rows in the data, as in "
        f"exemplars={ {column: of_exemplars[~matched].iloc[0]} }. If all were learned, pass "
        f"exemplars_by=[]. If the {matched.sum()} were, pass exemplars_by={[column]}."
    )
