"""The order of a person's rows in time, and whether the data really give one."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, listing
from bayes_judgment.data.table import Table
from bayes_judgment.data.text import fold, natural_key

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")
_YEAR_LAST = re.compile(r"(?<!\d)\d\d?[-_.]\d\d?[-_.](19|20)\d\d(?!\d)")
_EARLY_PART = re.compile(r"train|learn|practi[cs]e|pre")
_LATE_PART = re.compile(r"test|transfer|post")


def time_values(table: Table, column: str, person: np.ndarray) -> np.ndarray:
    """Numbers that order a column's values in time, with NaN where a cell gives no order.

    Stated levels, numbers, ISO dates and numbered labels such as `day2` speak for themselves.
    Other words come in the order in which each person's rows first show them.
    """
    if (values := _own_order(table, column)) is not None:
        return values
    labels = pd.Series(table.labels(column, allow_blank=True)).replace("", None)
    rows = pd.Series(np.arange(len(table), dtype=float))
    return rows.groupby([person, labels]).transform("min").to_numpy()


def _own_order(table: Table, column: str) -> np.ndarray | None:
    if column in table.levels:
        return table.ranks(column)
    if table.is_numeric(column):
        return table.loose_numbers(column)
    labels = pd.Series(table.labels(column, allow_blank=True)).replace("", None)
    distinct = labels.dropna().drop_duplicates()
    if all(map(_ISO_DATE.fullmatch, distinct)):
        return labels.rank(method="dense").to_numpy(dtype=float)
    if len({re.sub(r"\d+", "0", label, count=1) for label in distinct}) == 1 < len(distinct):
        return labels.str.extract(r"(\d+)")[0].to_numpy(dtype=float)
    return None


def check_word_order(table: Table, column: str, stretch: np.ndarray) -> None:
    """Refuse words that only chance or the alphabet puts in order within a `stretch` of rows."""
    if table.is_taken_as_is or _own_order(table, column) is not None:
        return
    rows = pd.DataFrame({"word": table.labels(column, allow_blank=True), "file": table.file})
    rows = rows[rows["word"] != ""]
    starts = rows[rows["word"] != rows["word"].groupby(stretch[rows.index]).shift()]
    for _, parts in starts.groupby(stretch[starts.index]):
        words = list(dict.fromkeys(parts["word"]))
        names = [table.files[file] for file in parts["file"]]
        if not all(_comes_before(*pair) for pair in pairwise(names)):
            cause = "they are in different files"
        elif len(words) < len(parts):
            cause = "their rows are mixed"
        elif words == sorted(words, key=fold) and words != sorted(words, key=_usual_place):
            cause = "the rows may have been sorted by the alphabet"
        else:
            continue
        raise DataError(
            f"{table.where(int(parts.index[1]), column)}: nothing says in which order "
            f"{listing(words)} took place, since {cause}. List them from first to last, as in "
            f"levels={ {column: sorted(words, key=_usual_place)} }. If the order differs between "
            "people, use a column that numbers or dates the parts."
        )


def check_file_order(
    table: Table, stretch: np.ndarray, trial: Sequence[str], ids: Sequence[str]
) -> None:
    """Refuse files that only the alphabet puts in order. `ids` has each row's participant."""
    if table.is_taken_as_is:
        return
    files = pd.DataFrame({"stretch": stretch, "file": table.file}).drop_duplicates()
    for _, parts in files[files.duplicated("stretch", keep=False)].groupby("stretch"):
        names = [table.files[file] for file in parts["file"]]
        if not all(_comes_before(*pair) for pair in pairwise(names)):
            raise DataError(
                f"Participant {ids[parts.index[0]]!r} has the files {listing(names)}, and nothing "
                "says which came first. Name the part in which the file names differ, as in "
                f"'{{id}}_{{part}}.csv'. Then pass trial={[*trial, 'part']} and list the parts "
                "from first to last, as in levels={'part': ['train', 'test']}."
            )


def order_in_words(table: Table, person: np.ndarray, trial: Sequence[str]) -> list[str]:
    """How rows that are sorted by person and time were put in order, for printing."""
    lines = [f"by {', then '.join(trial)}" if trial else "as the rows stand"]
    for column in trial:
        if column in table.levels or not table.is_numeric(column):
            lines += [f"{column}: {each}" for each in _sequences(table.labels(column), person)]
    if set(trial) <= set(table.fields) and (np.diff(table.file)[np.diff(person) == 0]).any():
        names = np.array(table.files, dtype=object)[table.file]
        lines.append(f"files, for example: {_sequences(names, person)[0]}")
    return lines


def _sequences(labels: np.ndarray, person: np.ndarray, most: int = 4) -> list[str]:
    """The different orders in which people meet the labels, the longest first."""
    firsts = pd.DataFrame({"person": person, "label": labels}).drop_duplicates()
    orders = sorted(firsts.groupby("person")["label"].agg(tuple).unique(), key=len, reverse=True)
    more = [f"and {len(orders) - most} other orders"] * (len(orders) > most)
    return [listing(order) for order in orders[:most]] + more


def _comes_before(first: str, second: str) -> bool:
    """Whether two files, read in this order, are known to be in order of time."""
    if natural_key(first) >= natural_key(second):
        return True  # one file, or a list that the user put in an order of their own
    pairs = zip(natural_key(first)[0], natural_key(second)[0], strict=False)
    difference = next((one for one, other in pairs if one != other), None)
    return isinstance(difference, int) and not _YEAR_LAST.search(first)


def _usual_place(word: str) -> int:
    """A guess that serves to raise a doubt and to word an example, never to order trials."""
    return bool(_LATE_PART.match(fold(word))) - bool(_EARLY_PART.match(fold(word)))
