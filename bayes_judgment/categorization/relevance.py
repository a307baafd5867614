"""Which dimension decides the categories, where that differs by person or block."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import MISSING
from bayes_judgment.data import DataError, Table, check_names, listing, natural_key

# The best dimension must explain this share of its variance by category, beyond the next best.
_CLEAR_LEAD = 0.2


def relevant_dimensions(
    table: Table,
    dimensions: tuple[str, ...],
    relevant: Any,
    by: str | None,
    categories: np.ndarray | None,
) -> tuple[np.ndarray | None, list[str]]:
    """Each row's relevant dimension, and lines that say who had which."""
    if relevant is None and by is None:
        return None, []
    if len(dimensions) < 2:
        raise DataError("`relevant` and `relevant_by` need two or more `dimensions`.")
    if by is None:
        if not isinstance(relevant, str):
            raise DataError(
                "`relevant` names one of `dimensions`. To name one for each level of a column, "
                "put that column in `relevant_by`."
            )
        check_names([relevant], dimensions, "dimension")
        return np.full(len(table), dimensions.index(relevant)), [relevant]
    levels = table.labels(by)
    if relevant is None:
        are_names = set(levels) <= set(dimensions)
        relevant = (
            {level: level for level in set(levels)}
            if are_names
            else _from_categories(table, dimensions, by, categories)
        )
    if not isinstance(relevant, Mapping):
        raise DataError(f"With `relevant_by`, `relevant` maps each level of {by!r} to a dimension.")
    check_names(relevant.values(), dimensions, "dimension")
    places = table.ranks(by, list(relevant))
    if np.isnan(places).any():
        problem = f"has no dimension in `relevant`, which lists {listing(relevant)}."
        table.refuse(int(np.isnan(places).argmax()), by, problem)
    found = np.array([dimensions.index(name) for name in relevant.values()])[places.astype(int)]
    return found, [
        f"{dimensions[each]}, where {by} is "
        + listing(sorted(np.unique(levels[found == each]).tolist(), key=natural_key))
        for each in np.unique(found)
    ]


def _from_categories(
    table: Table, dimensions: tuple[str, ...], by: str, categories: np.ndarray | None
) -> dict[str, str]:
    """At each level, the dimension on which the categories differ most."""
    example = {table.labels(by)[0]: dimensions[0]}
    if categories is None:
        raise DataError(
            "To find the relevant dimension, `relevant_by` needs the correct answers in "
            f"`category`, or a dimension for each level of {by!r}, as in relevant={example}."
        )
    stimuli = pd.DataFrame({name: table.numbers(name) for name in dimensions})
    found = {}
    for level, own in stimuli.groupby(table.labels(by)):
        scored = own[categories[own.index] != MISSING]
        between = scored.groupby(categories[scored.index]).transform("mean")
        explained = (between.var() / scored.var()).fillna(0).sort_values()
        if explained.iloc[-1] - explained.iloc[-2] < _CLEAR_LEAD:
            raise DataError(
                f"Where {by} is {level!r}, no single dimension decides the categories. Name one "
                f"for each level, as in relevant={example}, or leave `relevant_by` out."
            )
        found[str(level)] = explained.index[-1]
    return found
