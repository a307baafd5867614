"""What every model shares: reading its tables, remembering its settings, and printing."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from bayes_judgment.data import Reading, Table, Trials, listing, read_table
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.inference.settings import check_settings, copied, named_parameters
from bayes_judgment.report.sections import Facts, Section
from bayes_judgment.report.text import as_text

if TYPE_CHECKING:
    from bayes_judgment.inference.fit import Fit


class Model(ABC):
    """A model of checked data. Building one fits nothing.

    The constructor's arguments are kept in `arguments`, so that a saved fit can call it again.
    A subclass takes `**reading: Unpack[Reading]`, gets its tables from `read`, and sets `trials`.
    """

    kind: ClassVar[str]  # its name in study files and saved fits
    title: ClassVar[str]
    arguments: dict[str, Any]
    trials: Trials

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        check_settings(cls, kwargs)
        parameters = named_parameters(cls)
        defaults = {
            name: each.default
            for name, each in parameters.items()
            if each.default is not each.empty
        }
        given = dict(zip(parameters, args, strict=False)) | kwargs
        model = super().__new__(cls)
        # Copies, so that a list which the user goes on to edit does not change a saved fit.
        model.arguments = defaults | copied(given)
        return model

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
    def fit_class(cls, method: str) -> "type[Fit]":
        """The class of this model's fits, for the `Fit.method` that a saved file names."""

    def left_out(self) -> pd.DataFrame:
        """The rows left out: each reason, its count, and the place of its first row."""
        return self.trials.left_out()

    def counts(self) -> Facts:
        """The numbers of participants and trials, and who has none left."""
        sizes = [rows.stop - rows.start for rows in self.trials.slices()]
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
        from bayes_judgment.report.page import as_fragment

        return as_fragment(self._section())
