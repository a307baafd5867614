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
from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.classical.shares import share_tests
from bayes_judgment.categorization.fit import HELIE_2017
from bayes_judgment.categorization.model import CategorizationModel
from bayes_judgment.categorization.plots import Panel, decision_spaces, strategy_map
from bayes_judgment.categorization.transitions import TRANSITION_CAPTIONS, Stages
from bayes_judgment.data import DataError, check_names, listing
from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.results.report.sections import Plot
from bayes_judgment.switching.classical import wording
from bayes_judgment.switching.classical.confirmation import ConfirmedStretch, confirm_switches
from bayes_judgment.switching.classical.search import SearchSettings
from bayes_judgment.switching.classical.sequences import (
    as_history,
    mean_lapse,
    measures_in_parts,
    measures_of,
    sequence_columns,
    stretch_columns,
)
from bayes_judgment.switching.plots import outcomes_by_condition
from bayes_judgment.switching.stages import closing_trials, most_used, phase_stages

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class IDBMFit(ClassicalFit):
    """Each person's switches, as the paper's search finds them.

    The outcomes in `conditions`, `effects` and `terms` are the number of `switches` and, for each
    strategy, the share who end in it (`ends_in_glc`) and the trial from which it is kept to the
    end. In `kept_from_glc` someone who ends otherwise counts as the longest session + 1;
    `kept_from_glc_if_kept` leaves them out.

    With `confirmed=True`, a table or plot keeps only the switches that survive a lapse rate, and
    names each stretch between them with that rate too. The answer rests on these.
    """

    model: CategorizationModel
    options: dict[str, Any]
    stretches: (
        pd.DataFrame
    )  # person, start, stop (among answered trials), strategy, entered_as, nll
    parameters: np.ndarray  # a row for each stretch, padded with NaN
    whole_nll: np.ndarray  # people × strategies, fitted to the whole session

    def segments(self, *, confirmed: bool = False) -> pd.DataFrame:
        """A row for each person and stretch of trials, with its bound in the data's units.

        Trials count from 1, missed ones included. `n` counts the responses. Confirmed stretches
        have their `lapse` rate in place of a bound.
        """
        return self.flagged(self._confirmed_segments if confirmed else self._segments)

    def switches(self) -> pd.DataFrame:
        """The paper's *Final* list: each switch model as it was named when it was found.

        `confirmed` says whether it survives a lapse rate, and `confirmed_trial` where it then lies.
        """
        later = np.flatnonzero(self.stretches["entered_as"] >= 0)
        names = np.array(self.names, dtype=object)
        table = self._segments.loc[later, list(self._labels)].reset_index(drop=True)
        retested = [
            (person, each.found_at) for person, own in enumerate(self._retest) for each in own
        ]
        placed = dict(zip(retested, self._confirmed_segments["first_trial"], strict=True))
        found = self.stretches[["person", "start"]].to_numpy()[later]
        confirmed_trial = np.array([placed.get(tuple(each), np.nan) for each in found], dtype=float)
        table = table.assign(
            trial=self._segments["first_trial"].to_numpy()[later],
            before=names[self.stretches["strategy"].to_numpy()[later - 1]],
            after=names[self.stretches["entered_as"].to_numpy()[later]],
            confirmed=~np.isnan(confirmed_trial),
            confirmed_trial=confirmed_trial,
        )
        return self.flagged(table)

    def participants(self, *, confirmed: bool = False) -> pd.DataFrame:
        """Each person's sequence, and its overall `bic` beside whole-session DBM's best.

        A confirmed sequence has the person's mean `lapse` rate in place of the BICs.
        """
        people = self._confirmed_participants if confirmed else self._participants
        kept = self._measures(confirmed).filter(regex="^kept_from_.*(?<!_if_kept)$")
        return self.flagged(people.join(kept))

    def conditions(self, level: float = 0.95, *, confirmed: bool = False) -> pd.DataFrame:
        """Each outcome's mean in each cell of the formula, with a confidence interval."""
        return self._stacked(self._tests(confirmed), lambda tests: tests.cell_table(level))

    def effects(self, level: float = 0.95, *, confirmed: bool = False) -> pd.DataFrame:
        """Each outcome's differences between conditions, with intervals and p values."""
        return self._stacked(self._tests(confirmed), lambda tests: tests.effects(level))

    def terms(self, *, confirmed: bool = False) -> pd.DataFrame:
        """An F test for each outcome and term of the formula."""
        return self._stacked(self._tests(confirmed), lambda tests: tests.terms())

    def phases(self, *, confirmed: bool = False) -> pd.DataFrame:
        """Each person's outcomes at each level of the formula's within-person columns."""
        if self.study.phases is None:
            raise DataError("No column of `switching` changes within people.")
        units = leading(self.study.phases.units)
        return self.flagged(beside(units, self._tested_measures(confirmed)))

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
            _, session, trials, strategy, parameters, scale, _ = panel
            columns = {
                **self._people[row.person],
                **stretch_columns(session, strategy, row.start, row.stop),
                "nll": row.nll,
                **session.accuracy(trials),
            }
            rows.append(with_bound(columns, strategy, parameters, scale, session.choices(trials)))
        return pd.DataFrame(rows)

    @cached_property
    def _participants(self) -> pd.DataFrame:
        rows = []
        table = self._segments.assign(k=self._k[self.stretches["strategy"]])
        for person, own in table.groupby(self.stretches["person"]):
            n, k, nll = own["n"].sum(), own["k"].sum() + len(own) - 1, own["nll"].sum()
            whole = bic(self.whole_nll[person], self._k, n)
            rows.append(
                {
                    **self._people[person],
                    **sequence_columns(own),
                    **{"k": k, "n": n, "nll": nll, "bic": bic(nll, k, n)},
                    "dbm_model": self.names[first_lowest(whole)],
                    "dbm_bic": whole.min(),
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def _retest(self) -> list[list[ConfirmedStretch]]:
        shortest, by_person = self._settings.shortest, self.stretches.groupby("person")["start"]
        return [
            confirm_switches(session, self.strategies, starts.tolist()[1:], shortest)
            for session, (_, starts) in zip(self.model.sessions, by_person, strict=True)
        ]

    def _spans_to_check(self) -> list[list[Span]]:
        return [[stretch.span for stretch in own] for own in self._retest]

    @cached_property
    def _confirmed_segments(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                **person,
                **stretch_columns(span.session, span.strategy, start, stop),
                **span.session.accuracy(span.trials),
                "lapse": np.nan if span.fit.is_guess else span.fit.lapse,
            }
            for person, own in zip(self._people, self._retest, strict=True)
            for _, start, stop, span in own
        )

    @cached_property
    def _confirmed_participants(self) -> pd.DataFrame:
        return pd.DataFrame(
            person | sequence_columns(own) | {"lapse": mean_lapse(own)}
            for person, own in zip(self._people, self._segments_by_person(True), strict=True)
        )

    def _segments_by_person(self, confirmed: bool) -> list[pd.DataFrame]:
        table = self._confirmed_segments if confirmed else self._segments
        return [own for _, own in table.groupby("participant", sort=False, observed=True)]

    @cached_property
    def _searched(self) -> np.ndarray:
        """Who has enough responses for a switch to be found."""
        return self._participants["n"].to_numpy() >= self._settings.least_responses

    def _measures(self, confirmed: bool) -> pd.DataFrame:
        people = self._confirmed_participants if confirmed else self._participants
        return measures_of(people, self.names, self._searched, self.study.longest + 1)

    def _tested_measures(self, confirmed: bool) -> pd.DataFrame:
        """A row for each row of the whole formula's design."""
        histories = [as_history(own, self.names) for own in self._segments_by_person(confirmed)]
        parts = measures_in_parts(self.study, histories, self._searched)
        return parts if self.study.phases else self._measures(confirmed).join(parts)

    def _final_participants(self) -> pd.DataFrame:
        return self.participants(confirmed=True)

    def _find_stages(self) -> Stages | None:
        endings = [
            most_used(as_history(own, self.names), trials)
            for person, own in enumerate(self._segments_by_person(confirmed=True))
            for trials in closing_trials(self.study, person).values()
        ]
        return phase_stages(self.study, np.transpose(endings))

    def _find_outcomes(self, confirmed: bool = False) -> list[Outcome]:
        design, phases = self.study.whole_design, self.study.phases
        units, person = (phases.units, phases.person) if phases else (self.model.people, None)
        return [
            ({}, share_tests(design, units, values.to_numpy(), name, person))
            if name.startswith(("ends_in_", "share_"))
            else ({}, ClassicalTests(design, units, values, person, name))
            for name, values in self._tested_measures(confirmed).items()
        ]

    @cached_property
    def _confirmed_outcomes(self) -> list[Outcome]:
        return self._find_outcomes(confirmed=True)

    def _tests(self, confirmed: bool) -> list[Outcome]:
        return self._confirmed_outcomes if confirmed else self._outcomes

    def plot_strategies(self, *, confirmed: bool = False) -> "Figure":
        """A map of each person's strategies over trials. A black tick marks each switch."""
        chosen, marks = [], []
        for own in self._segments_by_person(confirmed):
            lengths = own["last_trial"] - own["first_trial"] + 1
            chosen.append(np.repeat(pd.Index(self.names).get_indexer(own["strategy"]), lengths))
            marks.append(own["first_trial"].to_numpy()[1:])
        return strategy_map(self.study, chosen, self.names, "Trial", marks=marks)

    def plot_decision_space(self, participant: Any) -> "Figure":
        """A person's responses in each of their stretches, with its bound."""
        own = self._segments[self.stretches["person"] == self.model.person(participant)]
        title = "{0.participant}, trials {0.first_trial} to {0.last_trial}\n{0.strategy}"
        return decision_spaces(
            [self._panels[row.Index]._replace(title=title.format(row)) for row in own.itertuples()]
        )

    def plot_switches(self, strategy: str | None = None, *, confirmed: bool = False) -> "Figure":
        """By condition, the number of switches and the trial from which a strategy is kept.

        That trial is shown for those who end in the strategy: by default the commonest ending.
        """
        strategy = strategy or self._commonest_ending(confirmed)
        check_names([strategy], self.names, "strategy")
        if not self._searched.any():
            raise DataError("Every session is too short for a switch to be found.")
        labels = {
            "switches": "Confirmed switches" if confirmed else "Switches",
            f"kept_from_{strategy}_if_kept": f"Trial from which {strategy} is kept",
        }
        if self.study.phases:  # few people keep a strategy in every phase
            labels = {"switches": labels["switches"], f"share_{strategy}": f"Share in {strategy}"}
        measures = self._tested_measures(confirmed)
        shown = {name: label for name, label in labels.items() if name in measures}
        conditions = self._ours(self.conditions(confirmed=confirmed))
        return outcomes_by_condition(self.study.whole_design, measures, conditions, shown)

    def _commonest_ending(self, confirmed: bool) -> str:
        people = self._confirmed_participants if confirmed else self._participants
        return people["final_strategy"].mode()[0]

    def answer(self) -> list[str]:
        name, measures = self._commonest_ending(True), self._measures(True)
        endings = pd.Index(self.names).get_indexer(self._confirmed_participants["final_strategy"])
        found = self._participants["switches"].where(self._searched)
        cells = [
            wording.cell(
                where, tally(self.names, endings[inside]), found[inside], measures[inside], name
            )
            for where, inside in self._cells()
        ]
        effects = self._tables.get("confirmed_effects")
        differences = [] if effects is None else wording.differences(effects, name)
        return [
            *cells,
            *differences,
            *self._transitions_in_words(),
            wording.overall_fit(self._participants),
        ]

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        retested = {"confirmed_conditions": self.conditions(confirmed=True)}
        if self.study.whole_design.terms:
            retested["confirmed_effects"] = self.effects(confirmed=True)
            retested["confirmed_terms"] = self.terms(confirmed=True)
        if self.study.phases:
            retested |= self._transition_tables() | {
                "confirmed_phases": self.phases(confirmed=True)
            }
        return {
            **retested,
            "confirmed_participants": self.participants(confirmed=True),
            "confirmed_segments": self.segments(confirmed=True),
            **self._group_tables,
            "participants": self.participants(),
            "segments": self.segments(),
            "switches": self.switches(),
            "models": self.models(),
        }

    def captions(self) -> dict[str, str]:
        return wording.CAPTIONS | TRANSITION_CAPTIONS

    def plots(self) -> list[Plot]:
        first = self.model.trials.ids[0]
        by_condition = Plot(
            "Confirmed switches",
            lambda: self.plot_switches(confirmed=True),
            "Each person, and the mean with its 95% interval.",
            shows_effect=bool(self.study.whole_design.terms),
        )
        return [
            Plot(
                "Each person's strategies",
                lambda: self.plot_strategies(confirmed=True),
                "A black tick marks a confirmed switch.",
            ),
            *([by_condition] if self._searched.any() else []),
            Plot(
                "As the search found them",
                self.plot_strategies,
                "A black tick marks a switch, confirmed or not.",
            ),
            Plot(
                "The first participant's decision spaces",
                lambda: self.plot_decision_space(first),
                "A line marks where the stretch's likeliest response changes.",
            ),
        ]

    def notes(self) -> list[str]:
        notes = self.model.data_notes() + self._test_notes()
        if not self._searched.all():
            notes.append(
                f"A switch cannot be found in under {self._settings.least_responses} "
                "responses. These participants have fewer, so they get their best single strategy "
                "and are left out of switches and kept_from: "
                f"{listing(self._participants['participant'][~self._searched])}."
            )
        found = self._participants["switches"].sum()
        if dropped := found - self._confirmed_participants["switches"].sum():
            notes.append(wording.unconfirmed(dropped, found))
        return notes

    def methods(self) -> str:
        search = wording.methods(self._explained_names, self._settings)
        return f"{search} {self._sample_in_words()} {self._tests_in_words()}"

    def references(self) -> list[str]:
        return [HELIE_2017]
