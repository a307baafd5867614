"""What Bayesian and least-squares comparisons of processes share."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.fit import PAPER
from bayes_judgment.judgment.processes.mapping import GROUPS
from bayes_judgment.judgment.wording import exemplars_in_words
from bayes_judgment.results.fit import Fit
from bayes_judgment.results.report.sections import Plot
from bayes_judgment.results.report.style import colour, literal, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAPPING_PAPER = (
    "von Helversen, B., & Rieskamp, J. (2008). The mapping model: A cognitive theory of "
    "quantitative estimation. Journal of Experimental Psychology: General, 137, 73-96."
)
_WORDS = {
    "rule": "a linear rule",
    "exemplar": "the exemplar model",
    "blend": "the RulEx-J blend (Bröder, Gräf & Kieslich, 2017)",
    "mixture": "a trial-wise mixture of rule and exemplars",
    "mapping": "the mapping model (von Helversen & Rieskamp, 2008; any continuous cue was cut "
    f"into {GROUPS} groups)",
    "guess": "guessing around the person's own level",
}
_MOST_LABELS = 60


class ProcessFit(Fit):
    """A comparison of the processes in a list, person by person."""

    model: Any

    @property
    def _study(self) -> Study:
        return self.model.study

    @property
    def _names(self) -> list[str]:
        return self.model.candidates.names

    @property
    def _user_columns(self) -> list[str]:
        return self.model.roles.factors

    @property
    @abstractmethod
    def _support(self) -> Floats:
        """(unit, process), with rows that sum to 1."""

    def _by_model(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        """A row for each unit and process, from arrays shaped (unit, process)."""
        units, names = self._study.units, self._names
        rows = leading(units).iloc[np.repeat(range(len(units)), len(names))]
        flat = {name: np.ravel(values) for name, values in columns.items()}
        return self.flagged(beside(rows, {"model": names * len(units)}, flat))

    def _counts_in_words(self) -> str:
        counts = np.bincount(self._support.argmax(axis=1), minlength=len(self._names))
        parts = [f"{self._names[at]} for {counts[at]}" for at in np.argsort(-counts, kind="stable")]
        whom = "fits of a person in a cell" if self._study.within else "participants"
        return f"{', '.join(parts)} of {counts.sum()} {whom}"

    def _glossary(self) -> dict[str, str]:
        own = self.model.candidates.own
        return {name: own[name].words if name in own else _WORDS[name] for name in self._names}

    def _processes_in_words(self) -> str:
        study, listed = self._study, "; ".join(self._glossary().values())
        sentences = [
            f"We compared these processes on {len(study.trial_judgment):,} judgments of "
            f"{len(study.ids)} participants: {listed}."
        ]
        if self.model.candidates.remembers:
            sentences.append(exemplars_in_words(study, self.model.variant.attention))
        return " ".join(sentences)

    def plot_processes(self) -> "Figure":
        """A bar for each person, divided by the processes' probabilities or Akaike weights."""
        design, support = self._study.designs["alpha"], self._support
        order = np.lexsort((-support.max(axis=1), support.argmax(axis=1), design.unit_cell))
        figure, ((plot,),) = new_figure(size=(9, 3.8))
        cell = design.unit_cell[order]
        x, below = np.arange(len(order)) + cell, np.zeros(len(order))
        for place, name in enumerate(self._names):
            own = support[order, place]
            plot.bar(x, own, 0.9, below, color=colour(place), label=literal(name))
            below += own
        plot.set_xticks([])
        if len(order) <= _MOST_LABELS:
            people = self._study.units["participant"].iloc[order]
            plot.set_xticks(x, list(map(literal, people)), rotation=90, fontsize=7)
        for each in np.unique(cell) if design.factors else ():
            label = literal(design.cell_labels[each])
            plot.text(x[cell == each].mean(), 1.02, label, horizontalalignment="center")
        label = "Probability" if self.method == "bayes" else "Akaike weight"
        plot.set(xlabel="Participant", ylabel=label, ylim=(0, 1), xlim=(-1, x[-1] + 1))
        plot.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, reverse=True)
        return figure

    def plots(self) -> list[Plot]:
        """The report's plots."""
        return [Plot("Who uses which process", self.plot_processes, "One bar for each person.")]

    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return [PAPER] * ("blend" in self._names) + [_MAPPING_PAPER] * ("mapping" in self._names)

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        return [*self.model.notes, "The best process in a list need not describe a person well."]
