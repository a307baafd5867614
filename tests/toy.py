"""The smallest model and fit, for testing what all of them share without fitting anything."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from bayes_judgment.data import select_trials, trial_columns
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.results.arguments import freezes_arguments
from bayes_judgment.results.fit import Fit
from bayes_judgment.results.model import Model
from bayes_judgment.results.report.sections import Plot
from bayes_judgment.results.report.style import literal, new_figure

HOSTILE = ["<img src=x onerror=alert(1)>", r"$\nope$", "=1+1", "_under", "[/red]\x1b[2J"]
DATA = pd.DataFrame({"subj": HOSTILE * 2, "y": range(10), "unused": "private"})


class Means(Model):
    kind = "dbm"
    title = "Means"

    @freezes_arguments(own_objects=["extra"])
    def __init__(self, data, *, participant="subj", drop=None, extra=None, priors=None, **reading):
        table = self.read("data", [*trial_columns(participant, drop=drop), "y"])
        self.trials = select_trials(table, participant, drop=drop)

    def priors_in_use(self):
        return Priors({}, None)

    def describe(self):
        return {"Priors": {"mean": "flat"}}

    @classmethod
    def fit_class(cls, method):
        return MeansFit

    def fit(self, random_seed=None, converged=True):
        return MeansFit(self, {"random_seed": random_seed, "converged": converged})

    def fit_mle(self, window=1):
        return MeansFit(self, {"window": window, "converged": True})


@dataclass(eq=False, repr=False)
class MeansFit(Fit):
    model: Means
    options: dict
    results: dict = field(default_factory=dict)
    idata: Any = None
    method = "bayes"

    def answer(self):
        return [f"The first is {self.model.trials.ids[0]}."]

    def _make_tables(self):
        trials = self.model.trials
        means = [trials.table.numbers("y")[rows].mean() for rows in trials.slices()]
        table = pd.DataFrame({"participant": trials.ids, "mean": means})
        return {"participants": self.flagged(table)}

    def plots(self):
        return [Plot("Means", self.plot_means), Plot("Check", self.plot_means, is_check=True)]

    def plot_means(self):
        figure, axes = new_figure(size=(3, 2))
        for name, mean in self.tables()["participants"][["participant", "mean"]].to_numpy():
            axes[0, 0].barh(literal(name[:9]), mean, label=literal(name[:9]))
        axes[0, 0].legend(fontsize=5)
        return figure

    def methods(self):
        return "We took means."

    def diagnostics(self):
        return {"converged": self.options["converged"]}
