"""From a lab's files to one table of trials: read, reshape, join, and derive factors."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from bayes_judgment.data.deriving import source_columns, with_factor
from bayes_judgment.data.errors import DataError, MissingColumn, listing, suggestion
from bayes_judgment.data.joining import Join, keys_of, with_people_marked
from bayes_judgment.data.people import participant_ids
from bayes_judgment.data.reading import FileOptions, Source, distinct_names, read_table
from bayes_judgment.data.table import Table
from bayes_judgment.data.text import as_list, fold
from bayes_judgment.data.wide import Wide, numbered_family, pattern_for

STEPS = ("wide", "join", "derive")
_FEWEST_WIDE = 3


class Reading(FileOptions, total=False):
    """Options for reading and preparing the data, which every model takes."""

    wide: Mapping[str, Any] | None
    """For a column per person or item: its `columns`, `names_to` and `values_to`."""
    join: Sequence[Mapping[str, Any]] | Mapping[str, Any] | None
    """Tables of stimuli or people, each with its `data` and the key to match `on`."""
    derive: Mapping[str, Mapping[Any, Mapping[str, Any]]] | None
    """New factors, such as phases: each level with the selection of its rows."""


def prepare_table(
    source: Source,
    needed: Iterable[str],
    optional: Iterable[str],
    participant: Sequence[str],
    response: str,
    **reading: Unpack[Reading],
) -> Table:
    """As `read_table`, with columns that reshaping, other tables and rules supply."""
    derive = reading.get("derive") or {}
    entries, optional = as_list(reading.get("join")), distinct_names(optional)
    keys = [key for entry in entries for key in keys_of(entry)]
    needed = distinct_names([*needed, *source_columns(derive, [*keys, *participant])])
    needed = [column for column in needed if column not in derive]
    optional = [column for column in optional if column not in derive]
    wide = None if reading.get("wide") is None else Wide.of(reading["wide"], participant)
    joins = [Join.of(each, at + 1, needed, optional) for at, each in enumerate(entries)]

    supplied: list[str] = []
    own_keys = []
    for join in joins:
        own_keys += [key for key in join.on if key not in supplied]
        supplied += [column for column in join.offered if column not in own_keys]
    own = [column for column in needed if column not in supplied]
    options: Any = {key: reading.get(key) for key in FileOptions.__annotations__}
    try:
        table = read_table(source, own, [*needed, *optional], wide=wide, **options)
    except MissingColumn as error:
        if wide is None and (advice := _advice_if_wide(error, needed, participant, response)):
            raise DataError(f"{error} {advice}") from None
        if supplied:
            hint = suggestion(error.column, [*filter(None, error.names), *supplied])
            raise DataError(
                f"{error.file} has no column {error.column!r}, and `join` adds none. {hint}"
            ) from None
        raise
    for join in joins:
        table = join.apply(table, needed, optional)
    for name, levels in derive.items():
        table = with_factor(table, name, levels, participant)
    if joins:
        table = with_people_marked(table, participant_ids(table, participant, allow_blank=True))
    return table


def _advice_if_wide(
    error: MissingColumn, needed: Sequence[str], participant: Sequence[str], response: str
) -> str:
    """What to write for a file that has no column of responses, but many that are unused."""
    present = set(map(fold, error.names))
    unused = [name for name in error.names if name and fold(name) not in map(fold, needed)]
    if not response or fold(response) in present or len(unused) < _FEWEST_WIDE:
        return ""
    absent = [column for column in participant if fold(column) not in present]
    setting = {"columns": ["..."], "names_to": [*absent, "item"][0], "values_to": response}
    family = numbered_family(unused)
    if len(family) >= _FEWEST_WIDE:
        patterns: Any = pattern_for(family, unused)
        setting["columns"] = patterns[0] if len(patterns) == 1 else patterns
    elif suggestion(response, unused).startswith("Did"):
        return ""
    examples = f", such as {listing(family, 2)}" if len(family) >= _FEWEST_WIDE else ""
    kind = "person" if absent else "item"
    return f"If the responses have a column for each {kind}{examples}, pass wide={setting}."
