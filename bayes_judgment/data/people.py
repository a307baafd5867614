"""Whose each row is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.rows import SUMMARY_WORD
from bayes_judgment.data.table import Table
from bayes_judgment.data.text import as_list, fold, usual_spellings

type Columns = str | Sequence[str]


def participant_ids(table: Table, participant: Columns, allow_blank: bool = False) -> np.ndarray:
    """Each row's participant as text. Several columns are joined with a slash."""
    columns = as_list(participant)
    if not columns:
        raise DataError("`participant` must name the column, or columns, that tell people apart.")
    parts = [_id_column(table, column, allow_blank) for column in columns]
    ids = parts[0]
    for part in parts[1:]:
        ids = ids + "/" + part
    if len(parts) > 1 and len(set(ids)) < len(set(zip(*parts, strict=True))):
        raise DataError(f"Joined with '/', the columns {columns} give two people the same id.")
    return ids


def joined_columns(table: Table) -> dict[str, Any]:
    """For one row of each person, what the joined tables of people say: numbers, or else labels."""
    return {
        column: _as_values(link.table, column).reindex(link.row).array
        for link in table.links
        for column in link.people
        if link.table is not None
    }


def _as_values(table: Table, column: str) -> pd.Series:
    numbers, texts = table.loose_numbers(column), pd.Series(table.text(column), dtype=str)
    is_number = np.isfinite(numbers)
    # Labelled codes, and ids such as 007 or ones too long for a float, are not quantities.
    is_code = column in table.value_labels or texts.str.fullmatch(r"0\d+|\d{16,}").any()
    if is_number.any() and (is_number | table.is_missing(column)).all() and not is_code:
        return pd.Series(numbers.astype(int) if (numbers % 1 == 0).all() else numbers)
    return pd.Series(table.labels(column, allow_blank=True), dtype=str).mask(texts == "")


def _id_column(table: Table, column: str, allow_blank: bool) -> np.ndarray:
    labels = table.labels(column, allow_blank)
    written = table.text(column)
    if allow_blank:
        return labels
    counts = pd.Series(written).value_counts()
    usual: dict[str, str] = {}
    for text, spelling in zip(counts.index, usual_spellings(list(counts.index)), strict=True):
        commonest = usual.setdefault(spelling, text)
        problem = ""
        if SUMMARY_WORD.fullmatch(fold(text)) and counts[text] < counts.iloc[0] / 4:
            problem = "looks like a row of totals, not a participant. Delete the row."
        # A few rows are a slip of the hand, but many could be someone else.
        elif commonest != text and counts[text] > max(counts[commonest] / 4, 1):
            problem = f"and {commonest!r} may be one person or two. Make them equal or distinct."
        if problem:
            table.refuse(int((written == text).argmax()), column, problem)
    return labels
