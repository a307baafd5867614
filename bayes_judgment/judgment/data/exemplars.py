"""Which exemplars each unit learned: one set for the study, a condition or a person."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Table, check_limit, fold, participant_ids
from bayes_judgment.judgment.array_math import Floats


@dataclass(frozen=True, eq=False)
class ExemplarSet:
    """Distinct exemplars: `cues` shaped (exemplar, cue), and one criterion value each."""

    cues: Floats
    criterion: Floats


def person_keys(table: Table, participant: Sequence[str]) -> np.ndarray:
    """Participant ids in the form in which two tables' ids are compared."""
    codes, ids = pd.factorize(participant_ids(table, participant, allow_blank=True))
    return np.array([fold(name) for name in ids], dtype=object)[codes]


class ExemplarRows:
    """The rows that show exemplars, with their cues and criterion as numbers.

    `keys` holds, for each of these rows, the columns that may say whose exemplar it is.
    `unit_keys` holds the same columns for each unit, and `unit_names` describes the units.
    """

    def __init__(
        self,
        table: Table,
        cues: Floats,
        criterion: Floats,
        keys: pd.DataFrame,
        unit_keys: pd.DataFrame,
        unit_names: Sequence[str],
    ) -> None:
        self.table, self.keys, self.unit_keys, self.unit_names = table, keys, unit_keys, unit_names
        values = np.column_stack([cues, criterion])
        self.values, self.exemplar = np.unique(values, axis=0, return_inverse=True)
        self.stimulus = np.unique(self.values[:, :-1], axis=0, return_inverse=True)[1]

    def rows_of_units(self, columns: list[str]) -> list[np.ndarray]:
        """For each unit, the rows that agree with it in these columns."""
        if not columns:
            return [np.arange(len(self.table))] * len(self.unit_keys)
        both = pd.concat([self.keys[columns], self.unit_keys[columns]])
        group = both.groupby(columns).ngroup().to_numpy()
        rows: dict[Any, Any] = self.keys.groupby(group[: len(self.keys)]).indices
        return [rows.get(key, np.empty(0, dtype=int)) for key in group[len(self.keys) :]]

    def within_person_keys(self, by: list[str], candidates: list[str], stated: bool) -> list[str]:
        """The within-person columns that have their own exemplars.

        In a table of exemplars such a column is `stated` for that purpose. Among the trials it
        may as well count the blocks in which one set was learned.
        """
        varying = [column for column in candidates if self.keys[column].nunique() > 1]
        if stated or not varying:
            return varying
        pooled = self.rows_of_units(by)
        clashing = any(self._clash(rows) for rows in pooled)
        chosen = []
        for column in varying:
            apart = self.rows_of_units([*by, column])
            sizes = [[len(set(self.exemplar[rows])) for rows in each] for each in (apart, pooled)]
            if min(sizes[0]) == 0 or sizes[0] == sizes[1]:
                continue
            if not clashing:
                raise DataError(
                    f"A person's exemplars differ between the levels of {column!r}. If each level "
                    f"has its own, pass exemplars_by={[column]}. If people know all of them "
                    "throughout, pass exemplars_by=[]."
                )
            chosen.append(column)
        return chosen

    def assign(self, columns: list[str], criterion: str) -> tuple[list[ExemplarSet], np.ndarray]:
        """The distinct sets, and each unit's place among them."""
        places: dict[bytes, int] = {}
        known: dict[int, int] = {}
        sets: list[ExemplarSet] = []
        unit_set = []
        for unit, rows in enumerate(self.rows_of_units(columns)):
            if id(rows) not in known:
                members = self._checked_members(rows, unit, columns, criterion)
                known[id(rows)] = places.setdefault(members.tobytes(), len(sets))
                if known[id(rows)] == len(sets):
                    sets.append(ExemplarSet(self.values[members, :-1], self.values[members, -1]))
            unit_set.append(known[id(rows)])
        return sets, np.array(unit_set)

    def _checked_members(
        self, rows: np.ndarray, unit: int, columns: list[str], criterion: str
    ) -> np.ndarray:
        name = self.unit_names[unit]
        if not len(rows):
            wanted = " and ".join(f"{c} {self.unit_keys[c].iloc[unit]!r}" for c in columns)
            advice = "Add their exemplars, or leave them out with `drop`."
            if "participant" not in columns:
                advice += " If everyone learned all of the exemplars, pass exemplars_by=[]."
            raise DataError(
                f"There are no exemplars for {name}: no exemplar row has {wanted}. {advice}"
            )
        members = np.unique(self.exemplar[rows])
        check_limit("exemplars of one participant", len(members), f"The exemplars of {name}")
        if clash := self._clash(rows):
            first, second = clash
            self.table.refuse(
                second,
                criterion,
                f"differs from {self.table.text(criterion)[first]!r}, the criterion of the same "
                f"stimulus in {self.table.where(first)}. An exemplar of {name} can have only one "
                "value. Is a cue missing from `cues`? If conditions have their own exemplars, name "
                "the column in `exemplars_by`.",
            )
        return members

    def _clash(self, rows: np.ndarray) -> tuple[int, int] | None:
        """Two rows that give one stimulus different values, the usual value first."""
        members, first, counts = np.unique(
            self.exemplar[rows], return_index=True, return_counts=True
        )
        repeated = np.flatnonzero(np.diff(self.stimulus[members]) == 0)
        if not len(repeated):
            return None
        usual, odd = sorted(repeated[0] + np.arange(2), key=lambda i: (-counts[i], first[i]))
        return int(rows[first[usual]]), int(rows[first[odd]])
