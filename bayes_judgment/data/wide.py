"""Wide tables, with a column for each person or item, as one row for each trial."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayes_judgment.data.errors import DataError, check_names, listing, suggestion
from bayes_judgment.data.numbers import parse_numbers
from bayes_judgment.data.patterns import NamePattern
from bayes_judgment.data.rows import FURTHER_HEADER, SUMMARY_WORD, Body
from bayes_judgment.data.text import as_list, cell_text, fold

_EXAMPLE = 'wide={"columns": "p*", "names_to": "participant", "values_to": "judgment"}'


@dataclass(frozen=True)
class Spread:
    """The columns over which one file spreads each row's trials."""

    places: dict[str, list[int]]  # for each column of values, a place for each trial of a row
    labels: dict[str, list[str]]  # what their names say about these trials


@dataclass(frozen=True)
class Wide:
    """The checked `wide` setting."""

    patterns: dict[str, list[NamePattern]]  # for each column of values
    names_to: str | None
    rows_to: list[str]
    is_by_person: bool = False  # people have columns, so their trials run down the rows

    @classmethod
    def of(cls, setting: Any, participant: Sequence[str]) -> Self:
        if not isinstance(setting, Mapping) or not as_list(setting.get("columns")):
            raise DataError(f"`wide` names the columns that hold the responses, as in {_EXAMPLE}.")
        check_names(setting, ["columns", "names_to", "values_to", "rows_to"], "key in `wide`:")
        columns, names_to = setting["columns"], setting.get("names_to")
        if isinstance(columns, Mapping) == ("values_to" in setting):
            raise DataError(
                f"`wide` needs one name for its values: in `values_to`, as in {_EXAMPLE}, or "
                'beside each pattern, as in "columns": {"x": "x_{trial}", "key": "key_{trial}"}.'
            )
        if not isinstance(columns, Mapping):
            columns = {cell_text(setting["values_to"]): columns}
        patterns = {
            values: [NamePattern(cell_text(each)) for each in as_list(given)]
            for values, given in columns.items()
        }
        fields = {frozenset(each.fields) for given in patterns.values() for each in given}
        if len(fields) != 1 or (len(patterns) > 1 and (names_to or not any(fields))):
            raise DataError(
                "The patterns in `wide` must all have the same fields, as 'x_{trial}' and "
                "'key_{trial}' do. With several kinds of values, these replace `names_to`."
            )
        if not isinstance(names_to, str | None) or not (names_to or any(fields)):
            raise DataError(f"`wide` needs one name for what its columns are, as in {_EXAMPLE}.")
        wide = cls(patterns, names_to, [cell_text(x) for x in as_list(setting.get("rows_to"))])
        if len(set(map(fold, wide.made))) < len(wide.made):
            raise DataError(
                f"The new columns of `wide` need different names: {listing(wide.made)}."
            )
        about_columns = map(fold, [*wide.labels, *wide.rows_to])
        return replace(wide, is_by_person=not set(about_columns).isdisjoint(map(fold, participant)))

    @property
    def labels(self) -> list[str]:
        """The new columns that come from the old ones' names."""
        fields = next(iter(self.patterns.values()))[0].fields
        return [*as_list(self.names_to), *fields]

    @property
    def made(self) -> list[str]:
        """All new columns."""
        return [*self.patterns, *self.labels, *filter(None, self.rows_to)]

    def fits(self, cells: Sequence[str]) -> bool:
        """Whether a row could be the header. Split at the wrong separator, it has one cell."""
        patterns = [each for given in self.patterns.values() for each in given]
        named = set(map(fold, cells)) & {fold(each.text) for each in patterns}
        matches = sum(patterns[0].match(cell) is not None for cell in cells)
        return len(cells) > 1 and (bool(named) or matches > 1)

    def spread(self, names: Sequence[str], own: Collection[str], file: str) -> Spread:
        """Find the wide columns in a header. No pattern takes one of the model's `own` columns."""
        for name in names:
            if fold(name) in map(fold, self.made):
                raise DataError(
                    f"{file} has a column {name!r} already, so `wide` cannot make one. If each "
                    'column is an item, say so, as in "names_to": "item". Or choose a new name.'
                )
        taken = {"", *map(fold, own)}
        free = {place: name for place, name in enumerate(names) if fold(name) not in taken}
        found = {key: self._trials(given, free, file) for key, given in self.patterns.items()}
        trials = {key: labels for each in found.values() for key, (labels, _) in each.items()}
        for values, each in found.items():
            for key in trials.keys() - each.keys():
                raise DataError(f"{file} has no column of {values!r} for {listing(trials[key])}.")
        return Spread(
            {values: [each[key][1] for key in trials] for values, each in found.items()},
            {name: [row[at] for row in trials.values()] for at, name in enumerate(self.labels)},
        )

    def _trials(
        self, patterns: list[NamePattern], names: dict[int, str], file: str
    ) -> dict[tuple[str, ...], tuple[list[str], int]]:
        """The labels and place of each matching column, in the file's order."""
        places: dict[str, list[int]] = {}
        for place, name in names.items():
            places.setdefault(fold(name), []).append(place)
        matches: dict[int, dict[str, str]] = {}
        for pattern in patterns:
            exact = places.get(fold(pattern.text))
            matches |= dict.fromkeys(exact, {}) if exact else _matching(pattern, names, file)
        trials: dict[tuple[str, ...], tuple[list[str], int]] = {}
        for place, fields in sorted(matches.items()):
            labels = [fields.get(label, names[place]) for label in self.labels]
            earlier = trials.setdefault(tuple(map(fold, labels)), (labels, place))[1]
            if earlier != place:
                raise DataError(
                    f"{file}: columns {earlier + 1} and {place + 1} each stand for "
                    f"{listing(labels)}. Rename one."
                )
        return trials


def _matching(pattern: NamePattern, names: dict[int, str], file: str) -> dict[int, dict[str, str]]:
    matches = {
        at: found for at, name in names.items() if (found := pattern.match(name)) is not None
    }
    if not matches:
        raise DataError(
            f"{file} has no column that matches {pattern.text!r} in `wide`, and has no other use. "
            + suggestion(pattern.text, names.values())
        )
    matched = [names[place] for place in matches]
    odd = [name for name in matched if SUMMARY_WORD.fullmatch(fold(name))]
    family = numbered_family(matched)
    if len(pattern.fields) < 2 and len(family) >= max(len(matched) / 6, 2):
        odd = [name for name in matched if _shape(name) != _shape(family[0])]
    if odd:
        usual = [name for name in matched if name not in odd]
        narrower = pattern_for(usual, names.values())
        raise DataError(
            f"{file}: {pattern.text!r} in `wide` matches {listing(usual, 2)}, but also "
            f'{listing(odd, 4)}. Narrow it, as in "columns": {narrower!r}. '
            "If the others hold responses too, add their names or patterns to that list."
        )
    return matches


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", fold(name))


def numbered_family(names: Sequence[str]) -> list[str]:
    """The largest group of names that differ only in a number, such as p01, p02 and p03."""
    shapes = Counter(shape for shape in map(_shape, names) if "0" in shape).most_common(1)
    return [name for name in names if shapes and _shape(name) == shapes[0][0]]


def pattern_for(family: Sequence[str], names: Collection[str]) -> list[str]:
    """Patterns that match these names and no others."""
    choices = [[re.sub(r"\d+", mark, name) for name in family] for mark in ("*", "[0-9]*")]
    for choice in [*choices, [re.sub(r"\d", "[0-9]", name) for name in family]]:
        patterns = [NamePattern(text) for text in dict.fromkeys(choice)][:4]
        if {x for x in names if any(p.match(x) is not None for p in patterns)} == set(family):
            return [pattern.text for pattern in patterns]
    return list(family)


@dataclass(frozen=True)
class Melted:
    """One file's trials, and where their cells stand in it."""

    lines: list[int]
    cells: dict[str, list[Any]]
    headings: dict[str, list[str]]  # for each new column, the file's column behind each trial
    header_lines: dict[str, int]  # for each of `rows_to`, its row


def melt(
    wide: Wide, spread: Spread, names: Sequence[str], body: Body, own: Mapping[str, int], file: str
) -> Melted:
    """A row for each trial. `own` has the places of the columns that a row's trials share."""
    first_places = next(iter(spread.places.values()))
    start = len(wide.rows_to)
    while start < len(body.lines) - 1 and _is_header(body, start, first_places, own):
        body.set_aside[FURTHER_HEADER].append(body.lines[start])
        start += 1
    if start >= len(body.lines):
        raise DataError(f"{file} has no rows of data below the {start} that `rows_to` names.")
    for line, name in zip(body.lines, wide.rows_to, strict=False):
        if not name:
            body.set_aside[FURTHER_HEADER].append(line)

    order: Any = "F" if wide.is_by_person else "C"
    shape = (len(body.lines) - start, len(first_places))
    row, column = (index.ravel(order) for index in np.indices(shape))
    row += start

    def by_column(values: Sequence[Any]) -> list[Any]:
        return [values[place] for place in column.tolist()]

    cells = {name: [body.columns[at][i] for i in row.tolist()] for name, at in own.items()}
    cells |= {name: by_column(labels) for name, labels in spread.labels.items()}
    headings = {}
    for name, places in spread.places.items():
        pairs = zip(by_column(places), row.tolist(), strict=True)
        cells[name] = [body.columns[place][i] for place, i in pairs]
        headings[name] = by_column([names[place] for place in places])
    header_rows = {name: at for at, name in enumerate(wide.rows_to) if name}
    for name, at in header_rows.items():
        cells[name] = by_column([body.columns[place][at] for place in first_places])
    headings |= dict.fromkeys([*spread.labels, *header_rows], next(iter(headings.values())))
    header_lines = {name: body.lines[at] for name, at in header_rows.items()}
    return Melted(np.array(body.lines)[row].tolist(), cells, headings, header_lines)


def _is_header(body: Body, row: int, places: list[int], own: Mapping[str, int]) -> bool:
    """Words in every column above numbers, such as the questions. Keys would be few and repeat."""

    def words(at: int) -> list[str]:
        texts = [cell_text(body.columns[place][at]) for place in places]
        problems = parse_numbers(texts)[1]
        return [texts[place] for place, problem in problems.items() if problem.startswith("is not")]

    found = words(row)
    if len(found) < len(places) or len(words(-1)) > len(places) / 2:
        return False
    is_unowned = bool(own) and not any(cell_text(body.columns[at][row]) for at in own.values())
    return is_unowned or len(set(found)) == len(places) > 2
