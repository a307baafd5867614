"""JSON as jsPsych writes it: a list with one object for each row."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.formats.delimited import decode
from bayes_judgment.data.formats.grid import Grid, named_grid
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.text import cell_text


def json_grid(content: bytes, name: str, has_lines: bool) -> Grid:
    """With `has_lines`, each line is a list or an object of its own."""
    check_limit("megabytes in one R or JSON file", len(content) / 1e6, name)
    text = decode(content, name)
    rows: list[dict[str, Any]] = []
    for skipped, document in enumerate(text.split("\n") if has_lines else [text]):
        try:
            trials = _trials(json.loads(document)) if document.strip() else []
        except json.JSONDecodeError as error:
            advice = " If each line is a list or a trial of its own, give it the ending .jsonl."
            raise DataError(
                f"{name}, line {skipped + error.lineno}, character {error.colno}: this is not "
                f"readable JSON ({error.msg}).{advice * (error.msg == 'Extra data')}"
            ) from None
        except RecursionError:
            raise DataError(f"{name} is not readable JSON: it is nested too deeply.") from None
        check_limit("rows", len(rows) + len(trials), name)
        if not all(isinstance(trial, dict) for trial in trials):
            raise DataError(f"{name} is JSON, but not a list with one object for each trial.")
        rows += [dict(_cells(trial)) for trial in trials]
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    return named_grid(names, lambda: ([row.get(key) for key in names] for row in rows))


def _trials(document: Any) -> list[Any]:
    """A jsPsych DataCollection holds its list under "trials"."""
    trials = document.get("trials", document) if isinstance(document, dict) else document
    return trials if isinstance(trials, list) else [document]


def _cells(trial: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each answer of a survey also gets a column, such as `response.age`."""
    for key, value in trial.items():
        yield key, cell_text(value)
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", cell_text(each)) for inner, each in value.items())
