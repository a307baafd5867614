"""What every model shares: reading its tables, remembering its settings, and printing."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bayes_judgment.data import (
    DataError,
    Reading,
    Source,
    Table,
    Trials,
    as_list,
    listing,
    read_table,
)
from bayes_judgment.data.errors import MissingColumn
from bayes_judgment.data.exclusion import MEASURES, exclusion_columns, exclusions_by_line
from bayes_judgment.data.people import joined_columns
from bayes_judgment.data.preparing import STEPS, prepare_table
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.results.data_in_words import span
from bayes_judgment.results.report.sections import Facts, Section
from bayes_judgment.results.report.text import as_text


class Model(ABC):
    """A model of checked data. Building one fits nothing.

    A subclass's constructor is decorated with `freezes_arguments`, which sets `arguments`, so that
    a saved fit can call it again. It takes `**reading: Unpack[Reading]`, gets its tables from
    `read`, and sets `trials`.
    """

    kind: ClassVar[str]  # its name in study files and saved fits
    title: ClassVar[str]
    response_argument: ClassVar[str] = "response"  # the one that names the column of responses
    arguments: dict[str, Any]
    trials: Trials

    @abstractmethod
    def __init__(self, data: Source, **settings: Any) -> None:
        """Read and check the data."""

    def read(self, argument: str, needed: Iterable[str], optional: Iterable[str] = ()) -> Table:
        """Read the table that a constructor argument names, and keep it in the argument's place."""
        given = self.arguments
        if argument == "data":
            table = self._read_trials(needed, optional)
        else:
            table = read_table(given[argument], needed, optional, decimal=given.get("decimal"))
        given[argument] = table
        return table

    def _read_trials(self, needed: Iterable[str], optional: Iterable[str]) -> Table:
        given = self.arguments
        criteria = exclusion_columns(given.get("exclude"))
        reading: Any = {name: given.get(name) for name in Reading.__annotations__}
        # The table holds what these steps give, so a saved fit needs none of their files.
        for step in STEPS:
            given.pop(step, None)
        roles = as_list(given["participant"]), given.get(self.response_argument, "")
        try:
            return prepare_table(given["data"], [*needed, *criteria], optional, *roles, **reading)
        except MissingColumn as error:
            if error.column not in criteria:
                raise
            raise DataError(
                f"{error} Besides columns, `exclude` takes {listing(MEASURES)}."
            ) from None

    @abstractmethod
    def describe(self) -> Facts:
        """What printing shows after the counts of people and trials: formulas, priors and so on."""

    @abstractmethod
    def priors_in_use(self) -> Priors:
        """The Bayesian fit's priors by name: the defaults, with the user's changes."""

    @abstractmethod
    def fit_class(self, method: str) -> type:
        """The class of this model's fits, for the `Fit.method` that a saved file names."""

    def left_out(self) -> pd.DataFrame:
        """The rows left out: each reason, its count, and the place of its first row."""
        return self.trials.left_out()

    def excluded(self) -> pd.DataFrame:
        """The people whom `exclude` left out: why, and any `value` that decided it."""
        rows = [
            (person, each.reason, value)
            for each in self.trials.excluded
            for person, value in each.people.items()
        ]
        return pd.DataFrame(rows, columns=["participant", "reason", "value"])

    def joined_people(self) -> pd.DataFrame:
        """What joined tables say about each participant, by id."""
        first_rows = np.unique(self.trials.person, return_index=True)[1]
        return pd.DataFrame(joined_columns(self.trials.table.take(first_rows)), self.trials.ids)

    def trial_counts(self) -> dict[str, int]:
        """Each participant's number of trials, by id, in the order of a fit's results."""
        rows = zip(self.trials.ids, self.trials.slices(), strict=True)
        return {participant: own.stop - own.start for participant, own in rows}

    def own_behaviour(self) -> dict[str, list[float]]:
        """Some numbers from the user's own code, by which `load` knows that code again."""
        return {}

    def counts(self) -> Facts:
        """The numbers of participants and trials, how they were come by, and who was left out."""
        sizes = list(self.trial_counts().values())
        facts: Facts = {
            "Participants": f"{len(sizes):,}",
            "Trials": f"{sum(sizes):,} ({span(sizes)} each)",
        }
        if len(self.trials.table.files) > 1:
            sources = set(zip(self.trials.person, self.trials.table.file, strict=True))
            most = max(Counter(person for person, _ in sources).values())
            facts["Files"] = f"{len(self.trials.table.files):,} (up to {most} for one participant)"
        if self.trials.table.steps:
            facts["Prepared"] = self.trials.table.steps
        if self.trials.excluded:
            facts["Participants excluded"] = exclusions_by_line(self.trials.excluded)
        if self.trials.lost:
            facts["Participants with no trial left"] = listing(self.trials.lost)
        return facts

    def overview(self) -> Facts:
        """The counts, and a line for each reason that rows were left out."""
        reasons = [
            f"{entry.rows:,}: {entry.reason}; first in {entry.first}"
            for entry in self.trials.ledger
        ]
        return self.counts() | {"Rows left out": reasons or "none"}

    def _section(self) -> Section:
        return Section(f"{self.title} model", [self.overview() | self.describe()])

    def __repr__(self) -> str:
        return as_text(self._section())

    def _repr_html_(self) -> str:
        from bayes_judgment.results.report.page import as_fragment

        return as_fragment(self._section())
