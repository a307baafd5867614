"""Response keys and category labels, coded as A, B or missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Trials, as_list, listing, natural_key
from bayes_judgment.data.text import cell_text

A, B, MISSING = 1, 0, -1
MOST_STRAY = 0.1


def code_responses(
    trials: Trials, column: str, labels: Sequence[Any] | None, missing: Any
) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Each row's code, the labels of A and B, and which rows hold some other key."""
    given = ~trials.table.is_missing(column, missing)
    keys = trials.table.labels(column, allow_blank=True)
    counts = pd.Series(keys[given]).value_counts()
    if labels is None:
        if len(counts) > 2:
            raise DataError(
                f"{_first_use(trials, column, given & (keys == counts.index[2]))}, one of "
                f"{len(counts)} different responses: {_tally(counts)}. The models take two. Name "
                "them, A first, as in labels="
                f"{sorted(counts.index[:2], key=natural_key)}."
            )
        labels = [*sorted(counts.index, key=natural_key), "(never given)", "(never given)"][:2]
    codes = _code(trials, column, labels, "labels")
    codes[~given] = MISSING
    stray = given & (codes == MISSING)
    others = pd.Series(keys[stray]).value_counts()
    if len(others) and others.iloc[0] > MOST_STRAY * given.sum():
        raise DataError(
            f"{_first_use(trials, column, stray & (keys == others.index[0]))}, which is not one of "
            f"the labels {listing(labels)} and makes up {others.iloc[0] / given.sum():.0%} of the "
            f"responses ({_tally(counts)}). The models take two responses. Correct `labels` or, if "
            "this means no response, list it in `missing`."
        )
    return codes, [cell_text(label) for label in labels], stray


def code_categories(
    trials: Trials,
    column: str,
    responses: np.ndarray,
    labels: list[str],
    category_labels: Sequence[Any] | None,
) -> tuple[np.ndarray, list[str]]:
    """Each row's correct response, ``MISSING`` if blank, and the labels of categories A and B."""
    given = ~trials.table.is_missing(column)
    names = trials.table.labels(column, allow_blank=True)
    counts = pd.Series(names[given]).value_counts()
    if len(counts) > 2:
        raise DataError(
            f"Column {column!r} holds {len(counts)} categories ({_tally(counts)}), and the models "
            "take two. Select two with `keep` or, if the others mark trials with no right answer, "
            "leave `category` out."
        )
    if category_labels is None and trials.table.equals(column, labels)[given].all():
        category_labels = labels
    elif category_labels is None:
        category_labels = _by_agreement(column, names[given], responses[given], labels)
    codes = _code(trials, column, category_labels, "category_labels")
    if (unknown := given & (codes == MISSING)).any():
        trials.table.refuse(int(unknown.argmax()), column, "is not one of `category_labels`.")
    return codes, [cell_text(label) for label in category_labels]


def _by_agreement(
    column: str, names: np.ndarray, responses: np.ndarray, labels: list[str]
) -> list[str]:
    """Pair the categories with the responses so that people beat chance, if they clearly do."""
    found = [*sorted(set(names), key=natural_key), "(never shown)"][:2]
    agreement = np.where((names == found[0]) == (responses == A), 1, -1).sum()
    if abs(agreement) > 4 * np.sqrt(len(names)):
        return found if agreement > 0 else found[::-1]
    raise DataError(
        f"Column {column!r} holds {listing(found)}, and the responses do not show which of them "
        f"goes with the response {labels[0]!r}. Name that one first, as in category_labels={found}."
    )


def _code(trials: Trials, column: str, labels: Sequence[Any], setting: str) -> np.ndarray:
    matches = [trials.table.equals(column, [label]) for label in as_list(labels)]
    if len(matches) != 2 or (matches[0] & matches[1]).any():
        raise DataError(f"`{setting}` takes two different values, A first; got {labels!r}.")
    return np.select(matches, [A, B], MISSING).astype(np.int8)


def _first_use(trials: Trials, column: str, rows: np.ndarray) -> str:
    row = int(rows.argmax())
    who, key = trials.ids[trials.person[row]], trials.table.text(column)[row]
    return f"{trials.table.where(row, column)}: participant {who!r} responded {key[:60]!r}"


def _tally(counts: pd.Series, most: int = 12) -> str:
    shown = ", ".join(f"{key[:60]!r}: {count:,}" for key, count in counts.iloc[:most].items())
    return shown + (", ..." if len(counts) > most else "")
