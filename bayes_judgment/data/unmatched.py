"""Refusing rows that the model would use, though a joined table or a derived factor lacks them."""

from collections.abc import Mapping

import numpy as np

from bayes_judgment.data.exclusion import excluded_by_columns
from bayes_judgment.data.people import Columns
from bayes_judgment.data.selection import Selection, matching_rows
from bayes_judgment.data.table import Table


def refuse_unmatched(
    table: Table,
    participant: Columns,
    response: str,
    keep: Selection | None,
    drop: Selection | None = None,
    exclude: Selection | None = None,
) -> None:
    """Practice items and pilots need no match if they are left out, but not for lack of one."""
    lacking = [link for link in table.links if (link.row < 0).any()]
    if not lacking:
        return
    unknown = {column for link in lacking for column in link.columns}
    has_unknown = not unknown.isdisjoint([*(keep or {}), *(drop or {})])

    def known(selection: Selection | None) -> Selection:
        # A range sees only the rows that other rules leave, so it cannot be applied without them.
        return {
            column: rule
            for column, rule in (selection or {}).items()
            if column not in unknown and not (has_unknown and isinstance(rule, Mapping))
        }

    used = matching_rows(table, known(keep), known(drop), participant)
    for _, rows in excluded_by_columns(table, exclude, participant, used):
        used &= ~rows
    for link in lacking:
        has_key = np.all([~table.is_missing(key) for key in link.keys], axis=0)
        unmatched = used & (link.row < 0) & (has_key | ~table.is_missing(response))
        if unmatched.any():
            table.refuse_unmatched(np.flatnonzero(unmatched), link)
