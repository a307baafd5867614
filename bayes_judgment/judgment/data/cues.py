"""Cue columns as numbers, whether they hold numbers or words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayes_judgment.data import DataError, Table, as_list, fold, listing
from bayes_judgment.judgment.array_math import Floats


@dataclass(frozen=True)
class CueCoding:
    """The cues' names and, for worded cues, the words that stand for 0, 1, 2 and so on."""

    names: list[str]
    levels: dict[str, list[Any]]
    unordered: list[str]  # two-level cues whose order the user did not give

    def encode(self, table: Table, columns: Sequence[str] | None = None) -> Floats:
        """The table's cues, shaped (row, cue). `columns` are their names there, if different."""
        pairs = zip(self.names, columns or self.names, strict=True)
        return np.column_stack([self._column(table, cue, column) for cue, column in pairs])

    def decode(self, values: Floats) -> dict[str, np.ndarray]:
        """Columns as the user wrote them."""
        return {
            cue: np.array(self.levels[cue], dtype=object)[column.astype(int)]
            if cue in self.levels
            else column
            for cue, column in zip(self.names, values.T, strict=True)
        }

    def _column(self, table: Table, cue: str, column: str) -> Floats:
        if cue not in self.levels:
            distinct, place = np.unique(table.numbers(column), return_inverse=True)
            # 0.1 + 0.2 and 0.3 are one level.
            return np.array([float(f"{value:.12g}") for value in distinct])[place] + 0.0
        codes = np.full(len(table), np.nan)
        for code, level in enumerate(self.levels[cue]):
            codes[table.equals(column, [level])] = code
        if np.isnan(codes).any():
            problem = f"is not one of this cue's levels, {listing(self.levels[cue])}."
            table.refuse(int(np.isnan(codes).argmax()), column, problem)
        return codes


def code_cues(
    names: list[str], levels: Mapping[str, Sequence[Any]] | None, tables: Sequence[Table]
) -> CueCoding:
    """Decide each cue's coding from the probes' table, which comes first, and the exemplars'."""
    ordered = {cue: as_list(words) for cue, words in (levels or {}).items() if cue in names}
    for cue in set(names) - set(ordered):
        stated = [table.levels[cue] for table in tables if cue in table.levels]
        if stated and not tables[0].is_numeric(cue):  # an ordered Categorical
            ordered[cue] = stated[0]
    unordered = [cue for cue in names if cue not in ordered and not tables[0].is_numeric(cue)]
    for cue in unordered:
        words = {fold(word): word for table in tables[::-1] for word in set(table.labels(cue))}
        ordered[cue] = [words[key] for key in sorted(words)]
        if len(words) > 2:
            raise DataError(
                f"Cue {cue!r} has {len(words)} different words: {listing(ordered[cue])}. Correct "
                f"any slip, or give their order with levels={{{cue!r}: [...]}}."
            )
    return CueCoding(names, ordered, unordered)


def check_same_codes(coding: CueCoding, probes: Table, exemplars: Table) -> None:
    """Refuse a two-level cue that the trials and a table of exemplars code differently."""
    columns = zip(coding.names, coding.encode(probes).T, coding.encode(exemplars).T, strict=True)
    for cue, judged, learned in columns:
        first, second = (np.unique(values).tolist() for values in (judged, learned))
        if cue not in coding.levels and len(first) == len(second) == 2 and first != second:
            raise DataError(
                f"Cue {cue!r} is {first[0]:g} or {first[1]:g} in the trials, but {second[0]:g} or "
                f"{second[1]:g} in the exemplars. Code both alike or, if these are different "
                f"levels, list them all in levels={{{cue!r}: [...]}}."
            )
