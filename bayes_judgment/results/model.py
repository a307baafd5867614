"""What every model shares: reading its tables, remembering its settings, and printing."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar

import pandas as pd

from bayes_judgment.data import Reading, Source, Table, Trials, listing, read_table
from bayes_judgment.inference.bayes.priors import Priors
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
    arguments: dict[str, Any]
    trials: Trials

    @abstractmethod
    def __init__(self, data: Source, **settings: Any) -> None:
        """Read and check the data."""

    def read(self, argument: str, needed: Iterable[str], optional: Iterable[str] = ()) -> Table:
        """Read the table that a constructor argument names, and keep it in the argument's place."""
        options = Reading.__annotations__ if argument == "data" else ["decimal"]
        reading = {name: self.arguments.get(name) for name in options}
        table = read_table(self.arguments[argument], needed, optional, **reading)
        self.arguments[argument] = table
        return table

    @abstractmethod
    def describe(self) -> Facts:
        """What printing shows after the counts of people and trials: formulas, priors and so on."""

    @abstractmethod
    def priors_in_use(self) -> Priors:
        """The Bayesian fit's priors by name: the defaults, with the user's changes."""

    @classmethod
    @abstractmethod
    def fit_class(cls, method: str) -> type:
        """The class of this model's fits, for the `Fit.method` that a saved file names."""

    def left_out(self) -> pd.DataFrame:
        """The rows left out: each reason, its count, and the place of its first row."""
        return self.trials.left_out()

    def trial_counts(self) -> dict[str, int]:
        """Each participant's number of trials, by id, in the order of a fit's results."""
        rows = zip(self.trials.ids, self.trials.slices(), strict=True)
        return {participant: own.stop - own.start for participant, own in rows}

    def own_behaviour(self) -> dict[str, list[float]]:
        """Some numbers from the user's own code, by which `load` knows that code again."""
        return {}

    def counts(self) -> Facts:
        """The numbers of participants and trials, and who has none left."""
        sizes = list(self.trial_counts().values())
        each = f"{min(sizes)}" if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
        facts: Facts = {
            "Participants": f"{len(sizes):,}",
            "Trials": f"{sum(sizes):,} ({each} each)",
        }
        if len(self.trials.table.files) > 1:
            sources = set(zip(self.trials.person, self.trials.table.file, strict=True))
            most = max(Counter(person for person, _ in sources).values())
            facts["Files"] = f"{len(self.trials.table.files):,} (up to {most} for one participant)"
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
