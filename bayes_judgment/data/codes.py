"""Values that may be real, or may be a program's way of saying that there is none."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data.numbers import MISSING_WORDS
from bayes_judgment.data.table import Table
from bayes_judgment.data.text import cell_text, fold
from bayes_judgment.data.trials import Trials

# These also name real conditions, such as that of no feedback.
_ORDINARY_WORDS = frozenset({"none", "null", "missing", "undefined", "."})
_USUAL_CODE = re.compile(r"-1|-?9+|-?9+9[6-8]|-?([5-8])\1\1+|-(77|88|9[6-8])")
_NEARLY_AS_LARGE = 1.5
_STANDS_OUT = 10  # a slip or two among many codes does not make them real


def refuse_coded_judgments(
    table: Table, column: str, criteria: np.ndarray, not_missing: Sequence[Any]
) -> None:
    """Refuse a repeated value that lies where no other judgment and no criterion value does."""
    judgments = table.numbers(column)
    doubted = np.isin(judgments, likely_codes(judgments, criteria))
    doubted &= ~table.equals(column, not_missing)
    if doubted.any() and not table.is_taken_as_is:
        codes = ", ".join(map(cell_text, np.unique(judgments[doubted])))
        row = int(doubted.argmax())
        table.refuse(
            row,
            column,
            f"occurs {(judgments == judgments[row]).sum():,} times, though the other judgments and "
            f"the criterion are not {'negative' if judgments[row] < 0 else 'nearly so large'}. If "
            f"it means no response, add it to `missing`: missing=[{codes}]. If it is a real "
            f"judgment, pass not_missing=[{codes}].",
        )


def refuse_coded_values(
    trials: Trials, groups: Sequence[str], measures: Sequence[str], not_missing: Sequence[Any]
) -> None:
    """Refuse `NA` as a participant or group, and a code such as 999 as a covariate or stimulus."""
    table = trials.table
    if table.is_taken_as_is:
        return
    for column in dict.fromkeys([*trials.participant, *groups, *measures]):
        if column in measures:
            doubted = _is_far_code(table.loose_numbers(column))
        else:
            doubted = _may_mean_missing(table.labels(column))
        doubted &= ~table.equals(column, [*not_missing, *table.levels.get(column, [])])
        if doubted.any():
            row = int(doubted.argmax())
            text = table.text(column)[row]
            table.refuse(
                row,
                column,
                "may mean that the value is missing. If so, fill it in, or leave these rows out "
                f"with drop={ {column: text} }. If it is a real value, pass not_missing={[text]}.",
            )


def _is_far_code(measured: np.ndarray) -> np.ndarray:
    """Small negative numbers are usual here, so a code must be large and far from the rest."""
    values, counts = np.unique(measured[np.isfinite(measured)], return_counts=True)
    large = values[(counts > 1) & (np.abs(values) >= 99)]
    codes = [value for value in large if _USUAL_CODE.fullmatch(cell_text(value))]
    others = values[~np.isin(values, codes)]
    far = [x for x in codes if others.size and (others / x).max() < 1 / _NEARLY_AS_LARGE]
    return np.isin(measured, far)


def _may_mean_missing(labels: np.ndarray) -> np.ndarray:
    counts = pd.Series(labels).value_counts()
    words = counts.index.map(fold)
    is_rare = counts < counts[~words.isin(MISSING_WORDS | _ORDINARY_WORDS)].min() / 2
    doubted = np.where(words.isin(_ORDINARY_WORDS), is_rare, words.isin(MISSING_WORDS))
    return pd.Index(labels).isin(counts.index[doubted])


def likely_codes(measured: np.ndarray, criteria: np.ndarray) -> list[float]:
    """The repeated values that are negative, or very large, where next to nothing else is."""
    values, counts = np.unique(measured, return_counts=True)
    repeated = values[counts > 1]
    usual = [value for value in repeated if _USUAL_CODE.fullmatch(cell_text(value))]
    is_ordinary = ~np.isin(values, usual)

    def is_alone_beyond(value: float, edge: float) -> bool:
        side, others = np.sign(value), is_ordinary & (values != value)
        alike = counts[others & (side * values > side * edge)].sum()
        stands_out = others.any() and counts[values == value][0] > _STANDS_OUT * alike
        return bool(stands_out and not (side * criteria > side * edge).any())

    negative = [value for value in usual if value < 0]
    # Any other negative number must be frequent or set apart, unlike the tail of people's noise.
    commonest = int(np.argmax(counts * (values < 0)))
    gap = np.diff(values, append=values[-1])[commonest]
    if values[commonest] < 0 and counts[commonest] > (1 if gap > np.ptp(values) / 10 else 4):
        negative.append(values[commonest])
    # A scale ends at a round number, so a far value must also look like a code.
    far = [value for value in usual if value != -1]
    return [value for value in negative if is_alone_beyond(value, 0)] + [
        value for value in far if is_alone_beyond(value, value / _NEARLY_AS_LARGE)
    ]
