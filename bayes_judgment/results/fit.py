"""What every fit shares: printing, saving and the report."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from bayes_judgment.data import as_list
from bayes_judgment.data.exclusion import exclusions_in_words
from bayes_judgment.data.settings import named_parameters
from bayes_judgment.inference.columns import ID_COLUMN, beside, marked, named, ours
from bayes_judgment.results.data_in_words import (
    left_out_in_words,
    levels_in_words,
    preparation_in_words,
)
from bayes_judgment.results.methods import convergence_in_words
from bayes_judgment.results.model import Model
from bayes_judgment.results.report.headings import Headings
from bayes_judgment.results.report.sections import (
    Alert,
    Facts,
    Heading,
    Illustrated,
    Item,
    Listing,
    Plot,
    Section,
)
from bayes_judgment.results.report.style import WARNING
from bayes_judgment.results.report.text import as_text

_NOT_CONVERGED = "NOT CONVERGED"
_METHOD_TITLES = {"bayes": "Bayesian fit", "mle": "classical fit"}


def _marking_unconverged(plot: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(plot)
    def marked(fit: "Fit", *args: Any, **kwargs: Any) -> Any:
        figure = plot(fit, *args, **kwargs)
        if not fit.converged and not figure.get_suptitle().startswith(_NOT_CONVERGED):
            figure.suptitle(f"{_NOT_CONVERGED}\n{figure.get_suptitle()}".strip(), color=WARNING)
            for legend in figure.legends:  # the title takes their place at the top
                legend.set_loc("outside lower center")
        return figure

    return marked


def _beginning_with(first: str, method: Callable[..., list[str]]) -> Callable[..., list[str]]:
    @wraps(method)
    def joined(fit: "Fit") -> list[str]:
        opening = getattr(fit, first)()
        # A method that builds on its parent class's has the opening already.
        return [*opening, *(each for each in method(fit) if each not in opening)]

    return joined


def _with_data_and_software(methods: Callable[..., str]) -> Callable[..., str]:
    @wraps(methods)
    def joined(fit: "Fit") -> str:
        from bayes_judgment.results.storage import library_versions

        text, trials = methods(fit), fit.model.trials
        covariates = as_list(fit.model.arguments.get("covariates"))
        factors = [x for x in fit._user_columns if x in trials.table and x not in covariates]
        version = (fit.versions or library_versions())["bayes-judgment"]
        closing = [
            *(levels_in_words(trials, factor) for factor in factors),
            preparation_in_words(trials),
            left_out_in_words(trials),
            f"The software was bayes_judgment {version}.",
        ]
        # A method that builds on its parent class's has these already.
        parts = [fit._exclusions_in_words(), text, *closing]
        return " ".join(each for each in parts if each is text or each not in text)

    return joined


def _with_joined_people(participants: Callable[..., pd.DataFrame]) -> Callable[..., pd.DataFrame]:
    @wraps(participants)
    def joined(fit: "Fit", *args: Any, **kwargs: Any) -> pd.DataFrame:
        table, people = participants(fit, *args, **kwargs), fit._joined_people
        if people.empty:
            return table
        return named(beside(table, pd.DataFrame(marked(people.reindex(table[ID_COLUMN])))))

    return joined


class Fit(ABC):
    """The results of a model.

    Saving stores each argument of the subclass's constructor from the attribute of the same
    name, and loading calls the constructor with them. Apart from `model`, each may be plain data,
    an array, a DataFrame, an xarray object, or lists and dicts of these; `idata` becomes the
    file's root. Compute all else from them.
    """

    method: ClassVar[str]  # "bayes" or "mle"
    model: Model
    options: dict[str, Any]  # the arguments of `fit` or `fit_mle`, with the seed that was used
    versions: dict[str, str] | None = None  # of a loaded fit: the libraries that made it

    def __init_subclass__(cls) -> None:
        # A figure travels without its fit, so every plot_* method marks its own.
        for name, method in list(vars(cls).items()):
            if name.startswith("plot_"):
                setattr(cls, name, _marking_unconverged(method))
        # Nor can a subclass's words leave out the cautions.
        for name, first in {"answer": "cautions", "notes": "_lesser_cautions"}.items():
            if name in vars(cls):
                setattr(cls, name, _beginning_with(first, vars(cls)[name]))
        # What the data's preparation adds is the same for every model.
        additions = {"methods": _with_data_and_software, "participants": _with_joined_people}
        for name, add in additions.items():
            if name in vars(cls):
                setattr(cls, name, add(vars(cls)[name]))

    @abstractmethod
    def answer(self) -> list[str]:
        """The result in words, a sentence or two per entry. Any `cautions` come first."""

    def cautions(self) -> list[str]:
        """Reasons to doubt the whole answer, such as a model that does not describe the data."""
        return []

    def _lesser_cautions(self) -> list[str]:
        """The same where they touch only a small part of the answer. They begin the `notes`."""
        return []

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every result table by name. The first is the main one, which printing shows."""
        return {name: table.copy() for name, table in self._finished_tables.items()}

    @cached_property
    def _finished_tables(self) -> dict[str, pd.DataFrame]:
        return self._make_tables()

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        """The tables for our own words and plots to read."""
        return {name: self._ours(table) for name, table in self._finished_tables.items()}

    def _ours(self, table: pd.DataFrame) -> pd.DataFrame:
        """A finished table in which our names mean our columns, whatever the user's are called."""
        return ours(table, [*self._user_columns, *self._joined_people])

    @cached_property
    def _joined_people(self) -> pd.DataFrame:
        """The joined columns that `participants` does not begin with anyway."""
        people = self.model.joined_people()
        return people.drop(columns=[ID_COLUMN, *self._user_columns], errors="ignore")

    def _exclusions_in_words(self) -> str:
        return exclusions_in_words(self.model.trials.excluded, len(self.model.trials.ids))

    @property
    def _user_columns(self) -> list[str]:
        """The user's columns that say whom or what a row of `tables` is about."""
        return []

    @abstractmethod
    def _make_tables(self) -> dict[str, pd.DataFrame]:
        """Called once for `tables`. Each has been through `flagged`."""

    @abstractmethod
    def plots(self) -> list[Plot]:
        """The report's plots."""

    @abstractmethod
    def methods(self) -> str:
        """A paragraph for a paper's methods section, with the priors and citations."""

    def references(self) -> list[str]:
        """The works that `methods` cites, in full."""
        return []

    def captions(self) -> dict[str, str]:
        """How to read each of the `tables`, by name."""
        return {}

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        return self._lesser_cautions()

    def _adequacy(self) -> list[str]:
        """Whether the model describes the data, for the report's opening.

        A sentence that `answer` or `notes` has too is shown here instead, as a note.
        """
        return ["This kind of fit does not check whether it describes the data."]

    def _glossary(self) -> dict[str, str]:
        """What the short names of strategies or processes stand for."""
        return {}

    def _own_parameters(self) -> list[str]:
        """The parameters of the user's own strategies or processes, which keep their names."""
        return []

    def diagnostics(self) -> Mapping[str, Any]:
        """Checks on the computation."""
        return {}

    @property
    def converged(self) -> bool:
        """False if the diagnostics say that the numbers cannot be trusted."""
        return bool(self.diagnostics().get("converged", True))

    def flagged(self, table: pd.DataFrame) -> pd.DataFrame:
        """The last step of every result table: flag an unconverged fit, and name the columns."""
        flag = {} if self.converged else {"converged": [False] * len(table)}
        return named(beside(table, flag))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write one netCDF file, for `load`. If writing fails, an earlier file stays whole."""
        from bayes_judgment.results import storage

        model, arguments = self.model, self.model.arguments
        # A loaded fit must state the priors that it was made with, even if the defaults change.
        if self.method == "bayes":
            arguments = arguments | {"priors": model.priors_in_use().as_settings()}
        saved = storage.SavedFit(
            format_version=storage.FORMAT_VERSION,
            kind=model.kind,
            method=self.method,
            model_arguments=arguments,
            fit_arguments=self._to_save(),
            versions=self.versions or storage.library_versions(),
            trial_counts=model.trial_counts(),
            own_behaviour=model.own_behaviour(),
        )
        storage.write_fit(saved, Path(path))
        return Path(path)

    def _to_save(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in named_parameters(type(self)) if name != "model"
        }

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from bayes_judgment.results.report.page import write_page

        counts = self.model.counts()
        size = f"Participants: {counts['Participants']}. Trials: {counts['Trials']}."
        subtitle = f"{size} {self._exclusions_in_words()}".strip()
        return write_page(Path(path), self._title(), self._sections(), subtitle, self._headings())

    def _headings(self) -> Headings:
        kept = [
            *self._user_columns,
            *self._joined_people,
            *self._own_parameters(),
            *self._glossary(),
        ]
        return Headings(kept, within=list(self.model.trials.table.cells.columns))

    def _title(self) -> str:
        return f"{self.model.title}: {_METHOD_TITLES[self.method]}"

    def _alerts(self) -> list[Item]:
        if self.converged:
            return []
        return [
            Alert("This fit has not converged. Do not report its numbers: see the diagnostics.")
        ]

    def _answer_items(self) -> list[Item]:
        cautions = self.cautions()
        return [Alert(each) if each in cautions else each for each in self.answer()]

    def _summary(self) -> Section:
        name, table = next(iter(self.tables().items()))
        notes = [f"Note: {note}" for note in self.notes()]
        items = [*self._alerts(), *self._answer_items(), Listing(name, table), *notes]
        return Section(self._title(), [*items, *filter(None, [self._exclusions_in_words()])])

    def _opening(self, plot: Plot | None) -> list[Item]:
        """What a co-author needs: the answer, whether the model fits, and a plot of the effect."""
        answer, notes, adequacy = self._answer_items(), self.notes(), self._adequacy()
        doubts = [*answer, *notes]
        words = [
            *(each for each in answer if each not in adequacy),
            Heading("Does the model fit?"),
            *(Alert(each, is_severe=False) if each in doubts else each for each in adequacy),
            *convergence_in_words(self.diagnostics()),
        ]
        glossary = self._glossary()
        key: list[Item] = [Heading("What the names mean"), glossary] if glossary else []
        items: list[Item] = [Illustrated(words, plot, key)]
        if others := [Alert(note, is_severe=False) for note in notes if note not in adequacy]:
            items += [Heading("Before you rely on it"), *others]
        return items

    def _sections(self) -> list[Section]:
        from bayes_judgment.results.storage import software_in_words

        alerts, plots, captions = self._alerts(), self.plots(), self.captions()
        tables = [
            Listing(name, each, captions.get(name, "")) for name, each in self.tables().items()
        ]
        results = [plot for plot in plots if not plot.is_check]
        effect = max(results, key=lambda plot: plot.shows_effect, default=None)
        diagnostics = {Headings()(name): each for name, each in self.diagnostics().items()}
        left_out = self.model.left_out()
        record: Facts = {
            "Options as given": [f"{name} = {value}" for name, value in self.options.items()]
            or "defaults",
            "Software": software_in_words(self.versions),
        }
        references: list[Item] = [{"References": self.references()}] if self.references() else []
        sections = [
            Section("Answer", self._opening(effect)),
            Section("Tables", tables),
            Section("More plots", [plot for plot in results if plot is not effect]),
            Section("Predictive checks", [plot for plot in plots if plot.is_check]),
            Section("Diagnostics", [diagnostics] if diagnostics else []),
        ]
        return [
            *(Section(each.title, [*alerts, *each.items]) for each in sections if each.items),
            Section(
                "Rows left out",
                [
                    self.model.counts(),
                    Listing("left_out", left_out) if len(left_out) else "No row was left out.",
                ],
            ),
            Section("Methods", [self.methods(), *references, self._settings_used() | record]),
        ]

    def _settings_used(self) -> Facts:
        facts = self.model.describe().items()
        has_priors = self.method == "bayes"
        return {name: each for name, each in facts if has_priors or not name.startswith("Priors")}

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        from bayes_judgment.results.report.page import as_fragment

        return as_fragment(self._summary())
