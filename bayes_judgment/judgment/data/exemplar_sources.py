"""Where the exemplars come from, when a table of stimuli holds them among others."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Selection, Table, Trials, fold
from bayes_judgment.data.unmatched import refuse_unmatched
from bayes_judgment.judgment.data.exemplars import person_keys


def table_and_rows(exemplars: Any) -> tuple[Any, Selection]:
    """Split `{"data": table, "keep": rows}`. Any other setting stands as it is."""
    is_pair = isinstance(exemplars, Mapping) and exemplars.keys() == {"data", "keep"}
    if is_pair and isinstance(exemplars["keep"], Mapping):
        return exemplars["data"], exemplars["keep"]
    return exemplars, {}


def refuse_unshown_exemplars(table: Table, selection: Selection) -> None:
    """A selection of trials would lose the exemplars that only a joined table lists."""
    if any(isinstance(rule, Mapping) for rule in selection.values()):
        return
    for link in table.links:
        if link.table is None or not all(column in link.table for column in selection):
            continue
        unshown = np.all([link.table.equals(*entry) for entry in selection.items()], axis=0)
        unshown[link.row[link.row >= 0]] = False
        if unshown.any():
            setting = {"data": link.table.files[0], "keep": dict(selection)}
            raise DataError(
                f"{link.table.where(int(unshown.argmax()))}: `exemplars` selects this row, but no "
                f"trial shows it ({unshown.sum()} such rows in all). If everyone learned all of "
                f"the selected rows, pass exemplars={setting}. If nobody learned these, delete "
                "them, or select the exemplars by a column that only the trials have."
            )


def refuse_unmatched_exemplars(
    table: Table, selection: Selection, trials: Trials, judgment: str
) -> None:
    """The fitted people's exemplar rows need their joined columns, as their trials do."""
    if table.links:
        ids = pd.Index(person_keys(table, trials.participant))
        theirs = table.take(ids.isin([fold(name) for name in trials.ids]))
        refuse_unmatched(theirs, trials.participant, judgment, selection)
