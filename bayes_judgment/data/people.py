"""Whose each row is."""

from collections.abc import Sequence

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
