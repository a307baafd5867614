"""The results of `IDBM.fit_mle`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.classical.base_fit import ClassicalFit, Outcome, tally
from bayes_judgment.categorization.classical.comparison import (
    bic,
    first_lowest,
    weights,
    with_bound,
)
from bayes_judgment.categorization.classical.shares import ShareTests
from bayes_judgment.categorization.fit import HELIE_2017
from bayes_judgment.categorization.model import CategorizationModel
from bayes_judgment.categorization.plots import Panel, decision_spaces, strategy_map
from bayes_judgment.data import DataError, check_names, listing
from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.results.report.sections import Plot
from bayes_judgment.switching.classical import wording
from bayes_judgment.switching.classical.search import SearchSettings
from bayes_judgment.switching.plots import outcomes_by_condition

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class IDBMFit(ClassicalFit):
    """Each person's switches, as the paper's search finds them.

    The outcomes in `conditions`, `effects` and `terms` are the number of `switches` and, for each
    strategy, the share who end in it (`ends_in_glc`) and the trial from which it is kept to the
    end. In `kept_from_glc` someone who ends otherwise counts as the longest session + 1;
    `kept_from_glc_if_kept` leaves them out.
    """

    model: CategorizationModel
    options: dict[str, Any]
    stretches: (
        pd.DataFrame
    )  # person, start, stop (among answered trials), strategy, entered_as, nll
    parameters: np.ndarray  # a row for each stretch, padded with NaN
    whole_nll: np.ndarray  # people × strategies, fitted to the whole session

    def segments(self) -> pd.DataFrame:
        """A row for each person and stretch of trials, with its bound in the data's units.

        Trials count from 1, missed ones included. `n` counts the responses.
        """
        return self.flagged(self._segments)

    def switches(self) -> pd.DataFrame:
        """The paper's *Final* list: each switch model as it was named when it was found."""
        later = np.flatnonzero(self.stretches["entered_as"] >= 0)
        names = np.array(self.names, dtype=object)
        table = self._segments.loc[later, list(self._labels)].reset_index(drop=True)
        table = table.assign(
            trial=self._segments["first_trial"].to_numpy()[later],
            before=names[self.stretches["strategy"].to_numpy()[later - 1]],
            after=names[self.stretches["entered_as"].to_numpy()[later]],
        )
        return self.flagged(table)

    def participants(self) -> pd.DataFrame:
        """Each person's sequence, and its overall `bic` beside whole-session DBM's best."""
        kept = self._measures.filter(regex="^kept_from_.*(?<!_if_kept)$")
        return self.flagged(self._participants.join(kept))

    def models(self) -> pd.DataFrame:
        """For each person, the sequence found (`idbm`) and each strategy used throughout.

        With no switch found, `idbm` would repeat the best of the others, and has no row.
        """
        rows = []
        for person, found in enumerate(self._participants.to_dict("records")):
            fits = list(zip(self.names, self._k, self.whole_nll[person], strict=True))
            fits += [("idbm", found["k"], found["nll"])] if found["switches"] else []
            criteria = np.array([bic(nll, k, found["n"]) for _, k, nll in fits])
            best, support = first_lowest(criteria), weights(criteria)
            rows += [
                self._people[person]
                | {"model": name, "k": k, "n": found["n"], "nll": nll, "aic": 2 * (nll + k)}
                | {"bic": criteria[place], "weight": support[place], "best": place == best}
                for place, (name, k, nll) in enumerate(fits)
            ]
        return self.flagged(pd.DataFrame(rows))

    @property
    def _settings(self) -> SearchSettings:
        return SearchSettings(**self.options)

    @cached_property
    def _k(self) -> np.ndarray:
        return np.array([strategy.k for strategy in self.strategies])

    @cached_property
    def _panels(self) -> list[Panel]:
        """Each stretch's trials and bound."""
        panels = []
        for row, parameters in zip(self.stretches.itertuples(), self.parameters, strict=True):
            session, strategy = self.model.sessions[row.person], self.strategies[row.strategy]
            trials = np.flatnonzero(session.answered)[row.start : row.stop]
            own = parameters[: len(strategy.parameters)]
            panels.append(Panel("", session, trials, strategy, own, session.scale()))
        return panels

    @cached_property
    def _segments(self) -> pd.DataFrame:
        rows = []
        for row, panel in zip(self.stretches.itertuples(), self._panels, strict=True):
            _, session, trials, strategy, parameters, scale = panel
            # Trials with no response belong to the stretch that they follow.
            starts = np.append(np.flatnonzero(session.answered), len(session.answered))
            columns = {
                **self._people[row.person],
                "strategy": strategy.name,
                "system": strategy.system,
                "first_trial": trials[0] + 1 if row.start else 1,
                "last_trial": starts[row.stop],
                "n": len(trials),
                "nll": row.nll,
                **session.accuracy(trials),
            }
            rows.append(with_bound(columns, strategy, parameters, scale, session.said_a(trials)))
        return pd.DataFrame(rows)

    @cached_property
    def _participants(self) -> pd.DataFrame:
        rows = []
        table = self._segments.assign(k=self._k[self.stretches["strategy"]])
        for person, own in table.groupby(self.stretches["person"]):
            used, systems = own["strategy"].to_numpy(), own["system"].to_numpy()
            kept = np.flatnonzero(used != used[-1]).max(initial=-1) + 1
            n, k, nll = own["n"].sum(), own["k"].sum() + len(own) - 1, own["nll"].sum()
            whole = bic(self.whole_nll[person], self._k, n)
            rows.append(
                {
                    **self._people[person],
                    "sequence": " > ".join(used),
                    "switches": len(own) - 1,
                    "switches_between": int((systems[1:] != systems[:-1]).sum()),
                    "final_strategy": used[-1],
                    "kept_from": own["first_trial"].iloc[kept],
                    **{"k": k, "n": n, "nll": nll, "bic": bic(nll, k, n)},
                    "dbm_model": self.names[first_lowest(whole)],
                    "dbm_bic": whole.min(),
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def _searched(self) -> np.ndarray:
        """Who has enough responses for a switch to be found."""
        return self._participants["n"].to_numpy() >= self._settings.least_responses

    @cached_property
    def _measures(self) -> pd.DataFrame:
        """Each person's outcomes. No switch in a session too short to show one is not a zero."""
        people = self._participants
        never = self.model.trials.lengths.max() + 1
        measures = {"switches": people["switches"].where(self._searched)}
        for name in self.names:
            ends = people["final_strategy"] == name
            measures[f"ends_in_{name}"] = ends.astype(float)
            if (ends & self._searched).any():
                kept = people["kept_from"].where(ends, never).where(self._searched)
                measures |= {f"kept_from_{name}": kept, f"kept_from_{name}_if_kept": kept[ends]}
        return pd.DataFrame(measures).dropna(axis="columns", how="all")

    def _find_outcomes(self) -> list[Outcome]:
        design, people = self.model.design, self.model.people
        return [
            ({}, ShareTests(design, people, values.to_numpy(), name))
            if name.startswith("ends_in_")
            else ({}, ClassicalTests(design, people, values, parameter=name))
            for name, values in self._measures.items()
        ]

    def plot_strategies(self) -> "Figure":
        """A map of each person's strategies over trials. A black tick marks each switch."""
        chosen, marks = [], []
        for _, own in self._segments.groupby(self.stretches["person"]):
            lengths = own["last_trial"] - own["first_trial"] + 1
            chosen.append(np.repeat(self.stretches["strategy"][own.index].to_numpy(), lengths))
            marks.append(own["first_trial"].to_numpy()[1:])
        return strategy_map(self.study, chosen, self.names, "Trial", marks=marks)

    def plot_decision_space(self, participant: Any) -> "Figure":
        """A person's responses in each of their stretches, with its bound."""
        own = self._segments[self.stretches["person"] == self.model.person(participant)]
        title = "{0.participant}, trials {0.first_trial} to {0.last_trial}\n{0.strategy}"
        return decision_spaces(
            [self._panels[row.Index]._replace(title=title.format(row)) for row in own.itertuples()]
        )

    def plot_switches(self, strategy: str | None = None) -> "Figure":
        """By condition, the number of switches and the trial from which a strategy is kept.

        That trial is shown for those who end in the strategy: by default the commonest ending.
        """
        strategy = strategy or self._commonest_ending()
        check_names([strategy], self.names, "strategy")
        if not self._searched.any():
            raise DataError("Every session is too short for a switch to be found.")
        labels = {
            "switches": "Switches",
            f"kept_from_{strategy}_if_kept": f"Trial from which {strategy} is kept",
        }
        shown = {name: label for name, label in labels.items() if name in self._measures}
        conditions = self._ours(self._group_tables["conditions"])
        return outcomes_by_condition(self.model.design, self._measures, conditions, shown)

    def _commonest_ending(self) -> str:
        return self._participants["final_strategy"].mode()[0]

    def answer(self) -> list[str]:
        people, name = self._participants, self._commonest_ending()
        endings = pd.Index(self.names).get_indexer(people["final_strategy"])
        cells = [
            wording.cell(where, tally(self.names, endings[inside]), self._measures[inside], name)
            for where, inside in self._cells()
        ]
        effects = self._group_tables.get("effects")
        differences = [] if effects is None else wording.differences(effects, name)
        return [*cells, *differences, wording.overall_fit(people)]

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        return self._group_tables | {
            "participants": self.participants(),
            "segments": self.segments(),
            "switches": self.switches(),
            "models": self.models(),
        }

    def captions(self) -> dict[str, str]:
        return wording.CAPTIONS

    def plots(self) -> list[Plot]:
        first = self.model.trials.ids[0]
        by_condition = "Each person, and the mean with its 95% interval."
        return [
            Plot("Each person's strategies", self.plot_strategies, "A black tick marks a switch."),
            *([Plot("Switches", self.plot_switches, by_condition)] if self._searched.any() else []),
            Plot(
                "The first participant's decision spaces",
                lambda: self.plot_decision_space(first),
                "A line marks where the stretch's model finds A and B equally likely.",
            ),
        ]

    def notes(self) -> list[str]:
        notes = self.model.data_notes()
        if not self._searched.all():
            notes.append(
                f"A switch cannot be found in under {self._settings.least_responses} "
                "responses. These participants have fewer, so they get their best single strategy "
                "and are left out of switches and kept_from: "
                f"{listing(self._participants['participant'][~self._searched])}."
            )
        if self._participants["switches"].any():
            notes.append(
                "This search usually gives a false switch to someone who keeps one rule but "
                "lapses now and then. The Bayesian fit allows for lapses."
            )
        return notes

    def methods(self) -> str:
        return wording.methods(self.names, self._settings)

    def references(self) -> list[str]:
        return [HELIE_2017]
