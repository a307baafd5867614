"""Text cells that know where they came from, and their conversion to numbers and labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, listing, suggestion
from bayes_judgment.data.numbers import MISSING_WORDS, parse_numbers
from bayes_judgment.data.text import as_list, cell_text, fold, usual_spellings


@dataclass(frozen=True)
class LeftOut:
    """One entry of the ledger: why rows were left out, how many, and where the first one is."""

    reason: str
    rows: int
    first: str


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The needed columns of the user's data as text. Methods return one value per row."""

    cells: pd.DataFrame  # made by `text_column`, under the names that the user asked for
    file: np.ndarray  # each row's place in `files`
    line: np.ndarray
    files: list[str]
    file_marks: list[str]  # the decimal marks seen in each file's used columns
    decimal: str | None = None
    fields: list[str] = field(default_factory=list)  # columns that come from file names
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # SPSS: code to label
    left_out: list[LeftOut] = field(default_factory=list)
    # By column, the files in which 1.402 or 1,402 could be a whole number.
    open_marks: dict[str, list[int]] = field(default_factory=dict)
    levels: dict[str, list[Any]] = field(default_factory=dict)  # by column, in their stated order
    is_taken_as_is: bool = False  # every row is a trial, and nothing doubtful is asked about

    def __len__(self) -> int:
        return len(self.line)

    def __contains__(self, column: str) -> bool:
        return column in self.cells.columns

    def take(self, rows: np.ndarray) -> Self:
        """The rows that a mask or an index array picks."""
        cells = self.cells.iloc[rows].reset_index(drop=True)
        return replace(self, cells=cells, file=self.file[rows], line=self.line[rows])

    def with_levels(self, levels: Mapping[str, Any] | None) -> Self:
        """With the user's order for some columns' values."""
        if levels is not None and not isinstance(levels, Mapping):
            raise DataError(
                "`levels` maps a column to its values in order, as in {'legs': ['short', 'long']}."
            )
        for column in set(levels or {}) - set(self.cells.columns):
            raise DataError(
                f"The column in `levels`, {column!r}, is not one that the model uses. "
                "If it tells the trials' order, add it to `trial`. "
                + suggestion(column, self.cells.columns)
            )
        stated = {column: as_list(values) for column, values in (levels or {}).items()}
        for column, values in stated.items():
            if len(set(map(fold, values))) < max(len(values), 2):
                raise DataError(f"`levels` needs two or more different levels for {column!r}.")
        return replace(self, levels=self.levels | stated)

    def where(self, row: int, column: str | None = None) -> str:
        """A row's place for a message, such as "trials.csv, row 12, column 'x'"."""
        place = f"{self.files[self.file[row]]}, row {self.line[row]}"
        return place if column is None else f"{place}, column {column!r}"

    def refuse(self, row: int, column: str, problem: str) -> NoReturn:
        """Raise "trials.csv, row 12, column 'x': 'abc' <problem>"."""
        text = self.cells[column].iloc[row]
        shown = repr(text[:60]) if text else "the empty cell"
        raise DataError(f"{self.where(row, column)}: {shown} {problem}")

    def text(self, column: str) -> np.ndarray:
        """The cells as they were written, apart from surrounding spaces."""
        texts, codes = self._categories(column)
        return np.array(texts, dtype=object)[codes]

    def labels(self, column: str, allow_blank: bool = False) -> np.ndarray:
        """The cells as labels: spellings that differ in case or spaces become the usual one.

        `NA` and `None` are labels like any other. To compare labels of two tables, `fold` them.
        """
        texts, codes = self._categories(column)
        named = self.value_labels.get(column, {})
        spellings = usual_spellings([named.get(text, text) for text in texts])
        labels = np.array(spellings, dtype=object)[codes]
        if not allow_blank and (blank := labels == "").any():
            self.refuse(int(blank.argmax()), column, "needs a value. Fill it in, or drop the row.")
        return labels

    def ranks(self, column: str, levels: Sequence[Any] | None = None) -> np.ndarray:
        """Each cell's place among these levels or the column's stated ones, or NaN."""
        levels = self.levels[column] if levels is None else levels
        places = {fold(level): place for place, level in enumerate(levels)}
        texts, codes = self._categories(column)
        named = self.value_labels.get(column, {})
        found = [places.get(fold(text), places.get(fold(named.get(text, text)))) for text in texts]
        ranks = np.array(found, dtype=float)[codes]
        if (unlisted := np.isnan(ranks)).any():  # 2 also stands for 2.0 and 02
            numbers = {n: place for place, level in enumerate(levels) for n in _as_numbers([level])}
            ranks[unlisted] = pd.Series(self.loose_numbers(column)[unlisted]).map(numbers)
        return ranks

    def factor(self, column: str) -> np.ndarray | pd.Categorical:
        """The cells as labels: an ordered Categorical if the column's levels were stated."""
        labels = self.labels(column)
        if column not in self.levels:
            return labels
        ranks = self.ranks(column)
        if (unlisted := np.isnan(ranks)).any():
            problem = f"is not one of its levels, {listing(self.levels[column])}."
            self.refuse(int(unlisted.argmax()), column, f"{problem} Add it to `levels`.")
        return pd.Categorical(labels, pd.unique(labels[np.argsort(ranks)]), ordered=True)

    def numbers(self, column: str, missing: Any = None) -> np.ndarray:
        """The cells as floats. Text is refused, and so is a missing number by default.

        With `missing`, a list of codes that may be empty, those codes and the usual spellings
        of a missing number give NaN.
        """
        values, problems = self._parse(column)
        coded = self.equals(column, as_list(missing))
        refused = (problems != "") & ~coded
        if refused.any():
            row = int(refused.argmax())
            hint = "" if missing is None else " If it means no response, list it in `missing`."
            self.refuse(row, column, problems[row] + (hint if "not a" in problems[row] else ""))
        if missing is None and (absent := np.isnan(values)).any():
            self.refuse(int(absent.argmax()), column, "must be a number. Fix it, or drop the row.")
        return np.where(coded, np.nan, values)

    def loose_numbers(self, column: str) -> np.ndarray:
        """The cells as floats, with NaN for whatever is not clearly a number."""
        return self._parse(column)[0]

    def is_numeric(self, column: str) -> bool:
        """Whether most filled cells are numbers, so that the others are slips and not words."""
        values, problems = self._parse(column)
        words = sum(problem.startswith("is not") for problem in problems[problems != ""])
        return bool(np.isfinite(values).sum() + (problems != "").sum() - words > words)

    def equals(self, column: str, values: Any) -> np.ndarray:
        """Which cells hold the user's value, or one of several, as a label or as a number."""
        texts, codes = self._categories(column)
        wanted = {fold(value) for value in as_list(values)}
        if not wanted:
            return np.zeros(len(self), dtype=bool)
        named = self.value_labels.get(column, {})
        same = [fold(text) in wanted or fold(named.get(text, text)) in wanted for text in texts]
        found = np.array(same, dtype=bool)[codes]
        numbers = _as_numbers(as_list(values))
        return found | np.isin(self.loose_numbers(column), numbers) if len(numbers) else found

    def is_missing(self, column: str, missing: Any = None) -> np.ndarray:
        """Which cells of a response column are blank, a word such as `NA`, or a `missing` code."""
        return self.equals(column, [*MISSING_WORDS, *as_list(missing)])

    def _categories(self, column: str) -> tuple[list[str], np.ndarray]:
        cells = self.cells[column].array
        return cells.categories.tolist(), cells.codes

    def _parse(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        texts, codes = self._categories(column)
        values = np.full(len(self), np.nan)
        problems = np.full(len(self), "", dtype=object)
        open_files = set(self.open_marks.get(column, []))
        of_file = [(mark, file in open_files) for file, mark in enumerate(self.file_marks)]
        for mark, is_open in set(of_file):
            rows = np.flatnonzero(
                np.array([each == (mark, is_open) for each in of_file])[self.file]
            )
            used, places = np.unique(codes[rows], return_inverse=True)
            stated = None if column in self.fields else self.decimal
            parsed, refused = parse_numbers([texts[code] for code in used], mark, stated, is_open)
            values[rows] = parsed[places]
            if refused:
                problems[rows] = [refused.get(place, "") for place in places]
        return values, problems


def _as_numbers(values: Iterable[Any]) -> np.ndarray:
    texts = [cell_text(int(value) if isinstance(value, bool) else value) for value in values]
    numbers = parse_numbers(texts)[0]
    return numbers[np.isfinite(numbers)]
