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
class Link:
    """Columns that follow from a row's `keys`: through a joined table, or else by rules."""

    keys: list[str]
    columns: list[str]
    row: np.ndarray  # for each row, its row in `table` or its level; -1 if it has none
    table: "Table | None" = None
    on: list[str] = field(default_factory=list)  # the names of the keys in `table`
    people: list[str] = field(default_factory=list)  # the columns there that describe people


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
    links: list[Link] = field(default_factory=list)
    # Of columns that were wide: the file's column behind each cell and, by file, a header's row.
    headings: pd.DataFrame | None = None
    header_lines: dict[str, list[int]] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)  # how it was reshaped and extended, in words

    def __len__(self) -> int:
        return len(self.line)

    def __contains__(self, column: str) -> bool:
        return column in self.cells.columns

    def take(self, rows: np.ndarray) -> Self:
        """The rows that a mask or an index array picks."""
        cells = self.cells.iloc[rows].reset_index(drop=True)
        return replace(
            self,
            cells=cells,
            file=self.file[rows],
            line=self.line[rows],
            links=[replace(link, row=link.row[rows]) for link in self.links],
            headings=None
            if self.headings is None
            else self.headings.iloc[rows].reset_index(drop=True),
        )

    @property
    def name(self) -> str:
        """What messages call the table."""
        return self.files[0] + (f" and {len(self.files) - 1} more" if self.files[1:] else "")

    def with_link(self, link: Link, cells: Mapping[str, pd.Categorical], words: str) -> Self:
        """With a link's columns, which replace any of the same name."""

        def merged(about: str) -> dict[str, Any]:
            own = {key: each for key, each in getattr(self, about).items() if key not in cells}
            return own | {k: v for k, v in getattr(link.table, about, {}).items() if k in cells}

        return replace(
            self,
            cells=pd.DataFrame(dict(self.cells.items()) | dict(cells)),
            fields=[column for column in self.fields if column not in cells],
            value_labels=merged("value_labels"),
            levels=merged("levels"),
            links=[*self.links, link],
            steps=[*self.steps, words],
        )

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
        if link := self._link_of(column):
            if link.table is not None and link.row[row] >= 0:
                return link.table.where(link.row[row], column)
            return self.where(row, link.keys[0])
        file = self.file[row]
        line = self.header_lines[column][file] if column in self.header_lines else self.line[row]
        if self.headings is not None and (column is None or column in self.headings):
            column = self.headings[column or self.headings.columns[0]].iloc[row]
        place = f"{self.files[file]}, row {line}"
        return place if column is None else f"{place}, column {column!r}"

    def refuse(self, row: int, column: str, problem: str) -> NoReturn:
        """Raise "trials.csv, row 12, column 'x': 'abc' <problem>"."""
        if (link := self._link_of(column)) and link.row[row] < 0:
            self.refuse_unmatched(np.array([row]), link)
        text = self.cells[column].iloc[row]
        shown = repr(text[:60]) if text else "the empty cell"
        raise DataError(f"{self.where(row, column)}: {shown} {problem}")

    def refuse_unmatched(self, rows: np.ndarray, link: Link) -> NoReturn:
        """Name the keys of rows for which a link has nothing."""
        texts = zip(*(self.text(key)[rows] for key in link.keys), strict=True)
        first, *others = dict.fromkeys(map("/".join, texts))
        if link.table is None:
            problem, advice = f"lies in no level of {link.columns[0]!r} in `derive`", "Add a level"
        else:
            problem = f"is not in {link.table.name}, column {listing(link.on)}"
            advice = "Add it there, correct it"
        shown = listing([first]) if first else "the empty cell"
        likewise = f" (likewise {listing(others)})" if others else ""
        raise DataError(
            f"{self.where(rows[0], link.keys[0])}: {shown} {problem}{likewise}. {advice}, or leave "
            "such rows out with `keep` or `drop`."
        )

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

    def match_keys(self, column: str) -> np.ndarray:
        """A column in the form in which two tables' values are compared."""
        codes, labels = pd.factorize(self.labels(column, allow_blank=True))
        return np.array([fold(label) for label in labels], dtype=object)[codes]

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

    def _link_of(self, column: str | None) -> Link | None:
        return next((link for link in self.links[::-1] if column in link.columns), None)

    def _parse(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        if (link := self._link_of(column)) and link.table is not None:  # it has its own marks
            values, problems = link.table._parse(column)
            advice = " Write that in this table's entry of `join`."
            worded = [each + advice * ("decimal=" in each) for each in problems]
            return np.append(values, np.nan)[link.row], np.array([*worded, ""], object)[link.row]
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
