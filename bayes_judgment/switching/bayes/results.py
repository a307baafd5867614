"""The results of `IDBM.fit`."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.bayes.base_fit import StrategyFit
from bayes_judgment.categorization.bayes.bound_draws import Bound
from bayes_judgment.categorization.plots import Panel, decision_spaces, strategy_map
from bayes_judgment.categorization.transitions import TRANSITION_CAPTIONS, Stages
from bayes_judgment.data import DataError, check_names
from bayes_judgment.inference.bayes.diagnostics import ConvergenceWarning
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.results.posterior import (
    conditions_table,
    contrast_draws,
    effects_table,
    summarise,
)
from bayes_judgment.results.report.sections import Plot
from bayes_judgment.switching.bayes import methods, wording
from bayes_judgment.switching.bayes.convergence import causes
from bayes_judgment.switching.bayes.periods import TRIALS_AFTER_CHANGE
from bayes_judgment.switching.bayes.timeline import timeline
from bayes_judgment.switching.outcomes import Outcomes
from bayes_judgment.switching.plots import outcomes_by_condition
from bayes_judgment.switching.stages import phase_stages

if TYPE_CHECKING:
    import pymc as pm
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class BayesIDBMFit(StrategyFit):
    """Each person's strategies and switches, and what the conditions did to them.

    The outcomes are `switches`, `switches_within` and `switches_between` systems; for each
    strategy, `share_`, `ends_in_`, `adopted_` and `kept_from_`; and with drift, `sharpening`.
    Someone who never adopts a strategy, or does not end in it, counts as doing so one trial after
    the longest session.
    """

    listed_sequences: pd.DataFrame  # person, sequence, probability; the reported one first
    count_probabilities: np.ndarray  # people x numbers of switches
    outcome_quantiles: np.ndarray  # people x evenly spaced quantiles x outcomes
    by_trial: np.ndarray  # trials of all people x (strategies, then a switch)
    stretches: np.ndarray  # the person and strategy of each reported segment
    start_draws: np.ndarray  # reported segments x draws of the first trial, from 0
    bound_draws: np.ndarray  # reported segments x draws x parameters
    binned: dict[str, np.ndarray] = field(default_factory=dict)  # the likelihood that was sampled
    noise_path: np.ndarray | None = None  # trials of all people x (median, low, high)
    bound_ends: np.ndarray | None = None  # reported segments x (first, last trial) x parameters
    phase_quantiles: np.ndarray | None = None  # as `outcome_quantiles`, for people's phases
    phase_endings: np.ndarray | None = None  # draws x people's phases: the last strategy

    def _find_stages(self) -> Stages | None:
        return None if self.phase_endings is None else phase_stages(self.study, self.phase_endings)

    @property
    def _drifts(self) -> bool:
        return self.noise_path is not None

    @cached_property
    def _outcomes(self) -> list[str]:
        return Outcomes(self.study, self._drifts).names

    def _generative_model(self) -> "pm.Model":
        from bayes_judgment.switching.bayes.kernel import BinnedStudy
        from bayes_judgment.switching.bayes.model import generative_model
        from bayes_judgment.switching.bayes.structure import Structure

        structure = Structure(self.study, self.options["allow_switches"], self._drifts)
        return generative_model(structure, lambda: BinnedStudy(**self.binned))

    def conditions(self, level: float = 0.95) -> pd.DataFrame:
        """Each outcome's mean in the population of each cell of the formula."""
        draws = self.pooled("outcome")
        parts = [
            conditions_table(name, self._main_design, draws[:, place], level)
            for place, name in enumerate(self._outcomes)
        ]
        return self.flagged(pd.concat(parts, ignore_index=True))

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Differences between conditions: in each outcome, then in the log-odds of switching.

        Only `sharpening` and the log-odds (`switch_rate`, `switch_to_`) have Bayes factors.
        `switch_to_` is the effect beyond `switch_rate`: add the two for all switches to a strategy.
        """
        design, posterior = self._main_design, self.idata["posterior"]
        draws = {"switches": np.empty((1, 0))}
        if design.contrasts:
            by_outcome = self.pooled("outcome_effect").swapaxes(0, 1)
            draws = dict(zip(self._outcomes, by_outcome, strict=True))
        if "rate_effect" in posterior:
            slopes = {"switch_rate": self.pooled("rate_effect")} | {
                f"switch_to_{name}": np.concatenate(
                    posterior["destination_effect"].sel(strategy=name).to_numpy()
                )
                for name in self.names
            }
            draws |= {
                n: contrast_draws(design, s @ design.grid[:, 1:].T) for n, s in slopes.items()
            }
        parts = [
            effects_table(name, design, own, level, self.evidence) for name, own in draws.items()
        ]
        return self.flagged(pd.concat(parts, ignore_index=True))

    def participants(self, level: float = 0.95) -> pd.DataFrame:
        """Each person's most probable sequence, the chance of no switch, and their outcomes."""
        best = self._reported[["sequence", "probability"]]
        parts = [
            self._labels,
            best.assign(
                undecided=best["probability"] < wording.UNSURE,
                p_no_switch=self.count_probabilities[:, 0],
            ),
            self._summarised(self.outcome_quantiles, level),
        ]
        return self.flagged(pd.concat(parts, axis=1))

    def phases(self, level: float = 0.95) -> pd.DataFrame:
        """Each person's outcomes at each level of the formula's within-person columns."""
        if self.study.phases is None or self.phase_quantiles is None:
            raise DataError("No column of `switching` changes within people.")
        units = leading(self.study.phases.units)
        return self.flagged(beside(units, self._summarised(self.phase_quantiles, level)))

    def _summarised(self, quantiles: np.ndarray, level: float) -> pd.DataFrame:
        summary = summarise(quantiles.swapaxes(0, 1).reshape(quantiles.shape[1], -1), level)
        names = [n + end for n in self._outcomes for end in ("", "_low", "_high")]
        return pd.DataFrame(summary.to_numpy(float).reshape(len(quantiles), -1), columns=names)

    def changes(self) -> pd.DataFrame:
        """What each person did at each known change.

        `switches` is their expected number in its first five trials, and `usual_switches` that in
        any other five. `before` and `after` are the most probable strategies on either side.
        """
        if not self.study.changes:
            raise DataError("The model has no known changes. Name them in `changes`.")
        rows = []
        for who, own, changes in zip(
            self._people, self._trials_of, self.study.changes, strict=True
        ):
            near = (changes[:, None] + np.arange(TRIALS_AFTER_CHANGE)).clip(0, len(own))
            switches, used = np.append(own[:, -1], 0), own[:, :-1].argmax(axis=1)
            usual = TRIALS_AFTER_CHANGE * np.delete(switches, [len(own), *near.flat]).mean()
            rows += [
                who
                | {
                    "trial": trials[0] + 1,
                    "switches": switches[trials].sum(),
                    "usual_switches": usual,
                }
                | {"before": self.names[used[trials[0] - 1]]}
                | {"after": self.names[used[min(trials[-1], len(own) - 1)]]}
                for trials in near
            ]
        return self.flagged(pd.DataFrame(rows))

    def segments(self, level: float = 0.95) -> pd.DataFrame:
        """Each person's most probable sequence of strategies, a row for each stretch of trials.

        `probability` is the whole sequence's. Given that sequence, `first_trial` and the bound on
        the segment's middle trial are posterior medians. Trials count from 1, missed ones included.
        """
        interval = summarise(self.start_draws.T + 1, level)
        low, high = np.floor(interval["low"]).astype(int), np.ceil(interval["high"]).astype(int)
        table = self._segments.copy()
        place = list(table).index("last_trial") + 1
        table.insert(place, "first_trial_high", high, allow_duplicates=True)
        table.insert(place, "first_trial_low", low, allow_duplicates=True)
        return self.flagged(table)

    def bounds(self, level: float = 0.95) -> pd.DataFrame:
        """The posterior of each parameter of each row of `segments`, in the data's units."""
        columns = [*self._labels, "strategy", "first_trial", "last_trial"]
        taken = list(self._segments)[: list(self._segments).index("bound") + 1]
        places = self._segments[columns].to_dict("records")
        rows = [
            where | row
            for where, bound in zip(places, self._bounds, strict=True)
            for row in bound.intervals(level, taken)
        ]
        table = pd.DataFrame(rows, columns=[*columns, "parameter", "median", "low", "high"])
        return self.flagged(table)

    def trials(self) -> pd.DataFrame:
        """For each person and trial, `p_<strategy>`, and `p_switch` that a segment begins there.

        With drift, `noise` is σ in SDs of the stimuli, given that a bound is in use. The columns
        after its interval say where the bound of that trial's row of `segments` lay.
        """
        lengths = [len(own) for own in self._trials_of]
        table = self._labels.loc[np.repeat(self._labels.index, lengths)]
        table = table.reset_index(drop=True)
        table["trial"] = np.concatenate([np.arange(1, length + 1) for length in lengths])
        chances = pd.DataFrame(self.by_trial.astype(float), columns=[*self.names, "switch"])
        parts = [table, chances.add_prefix("p_")]
        if self.noise_path is not None:
            noise = pd.DataFrame(self.noise_path, columns=["noise", "noise_low", "noise_high"])
            positions = [each.path(ends, len(span)) for each, ends, span in self._paths]
            parts += [noise.astype(float), pd.concat(positions)]
        return self.flagged(beside(*parts))

    @property
    def _paths(self) -> list[tuple[Bound, np.ndarray, range]]:
        """Each reported segment's bound, the same on its first and last trial, and its trials."""
        ends = np.empty((len(self._bounds), 0, 0)) if self.bound_ends is None else self.bound_ends
        return list(zip(self._bounds, ends, self._spans, strict=True))

    def switch_counts(self) -> pd.DataFrame:
        """The posterior probability of each number of switches, for each person."""
        person, count = np.nonzero(self.count_probabilities)
        table = self._labels.iloc[person].reset_index(drop=True)
        probability = self.count_probabilities[person, count]
        return self.flagged(table.assign(switches=count, probability=probability))

    def sequences(self) -> pd.DataFrame:
        """Each person's five most probable sequences of strategies."""
        listed = self.listed_sequences
        table = self._labels.iloc[listed["person"]].reset_index(drop=True)
        return self.flagged(table.join(listed[["sequence", "probability"]]))

    @cached_property
    def _reported(self) -> pd.DataFrame:
        return self.listed_sequences.drop_duplicates("person").reset_index(drop=True)

    @cached_property
    def _trials_of(self) -> list[np.ndarray]:
        return self._by_person(self.by_trial)

    def _by_person(self, rows: np.ndarray) -> list[np.ndarray]:
        lengths = [len(session.responses) for session in self.model.sessions]
        return np.split(rows, np.cumsum(lengths)[:-1])

    @cached_property
    def _bounds(self) -> list[Bound]:
        scales = [session.scale() for session in self.model.sessions]
        return [
            Bound(self.strategies[strategy], draws, scales[person])
            for (person, strategy), draws in zip(self.stretches, self.bound_draws, strict=True)
        ]

    @cached_property
    def _spans(self) -> list[range]:
        """Each reported segment's trials, from 0."""
        starts = self.start_draws[:, self.start_draws.shape[1] // 2].tolist()
        ends = [len(self._trials_of[person]) for person in self.stretches[:, 0]]
        following = [*starts[1:], 0]
        return [range(a, b or end) for a, b, end in zip(starts, following, ends, strict=True)]

    def _answered(self, segment: int) -> np.ndarray:
        trials = np.array(self._spans[segment])
        return trials[self.model.sessions[self.stretches[segment, 0]].answered[trials]]

    @cached_property
    def _segments(self) -> pd.DataFrame:
        probabilities = self._reported["probability"].tolist()
        return pd.DataFrame(
            bound.added_to(
                {
                    **self._people[person],
                    "strategy": bound.strategy.name,
                    "system": bound.strategy.system,
                    "first_trial": span.start + 1,
                    "last_trial": span.stop,
                    "probability": probabilities[person],
                    **self.model.sessions[person].accuracy(self._answered(segment)),
                }
            )
            for segment, (person, bound, span) in enumerate(
                zip(self.stretches[:, 0], self._bounds, self._spans, strict=True)
            )
        )

    def plot_strategies(self) -> "Figure":
        """A map of each person's most probable strategy on each trial, paler where it is unsure.

        A black tick marks each switch of `segments`.
        """
        shares = [own[:, :-1] for own in self._trials_of]
        switches = self._segments["first_trial"].groupby(self.stretches[:, 0])
        return strategy_map(
            self.study,
            [own.argmax(axis=1) for own in shares],
            self.names,
            "Trial",
            certainty=[own.max(axis=1) for own in shares],
            marks=[own.to_numpy()[1:] for _, own in switches],
        )

    def plot_participant(self, participant: Any) -> "Figure":
        """One person's strategies and noise over trials, and each segment's decision space."""
        person = self.model.person(participant)
        noise = None if self.noise_path is None else self._by_person(self.noise_path)[person]
        return timeline(self._trials_of[person], self.names, self._panels(person), noise)

    def plot_decision_space(self, participant: Any) -> "Figure":
        """A person's responses in each of their segments, with its median bound."""
        return decision_spaces(self._panels(self.model.person(participant)))

    def _panels(self, person: int) -> list[Panel]:
        session, panels, paths = self.model.sessions[person], [], self._paths
        for segment in np.flatnonzero(self.stretches[:, 0] == person).tolist():
            bound, ends, span = paths[segment]
            title = f"Trials {span.start + 1} to {span.stop}\n{bound.strategy.name}"
            if len(trials := self._answered(segment)):
                shown = bound.strategy, bound.median, bound.scale, bound.ends(ends)
                panels.append(Panel(title, session, trials, *shown))
        return panels

    def plot_switches(self, strategy: str | None = None) -> "Figure":
        """By condition, the switches, and a strategy's share and the trial from which it is kept.

        The strategy is by default the procedural one, or else the one that most people end in.
        """
        strategy = strategy or self._focus
        check_names([strategy], Outcomes(self.study).groups, "strategy")
        labels = {
            "switches": "Switches",
            f"share_{strategy}": f"Share of trials in {strategy}",
            f"kept_from_{strategy}": f"Trial from which {strategy} is kept",
        }
        units = self.phases() if self.study.phases else self.participants()
        tables = self._ours(units), self._ours(self.conditions())
        return outcomes_by_condition(self._main_design, *tables, labels)

    @cached_property
    def _focus(self) -> str:
        procedural = [s.name for s in self.strategies if s.system == "procedural"]
        if procedural:
            return procedural[0] if len(procedural) == 1 else "procedural"
        return self.names[sum(own[-1, :-1] for own in self._trials_of).argmax()]  # type: ignore[union-attr]

    def answer(self) -> list[str]:
        tables, design, focus = self._tables, self._main_design, self._focus
        events = [wording.known_changes(tables["changes"])] if self.study.changes else []
        if len(self._people) == 1:
            return wording.one_person(self.segments()) + events
        cells = self._cells_to_mention()
        sentences = wording.by_condition(design, cells, tables["conditions"], focus)
        if design.terms:
            has_phases = self.study.phases is not None
            sentences += wording.differences(tables["effects"], tables["terms"], focus, has_phases)
        return sentences + self._transitions_in_words() + events

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        groups = {"conditions": self.conditions()}
        if self._main_design.terms:
            groups |= {"effects": self.effects(), "terms": self.terms()}
        if self.study.phases:
            groups |= self._transition_tables() | {"phases": self.phases()}
        if self.study.changes:
            groups["changes"] = self.changes()
        people = {
            "segments": self.segments(),
            "participants": self.participants(),
            "bounds": self.bounds(),
            "switch_counts": self.switch_counts(),
            "sequences": self.sequences(),
            "trials": self.trials(),
        }
        return people | groups if len(self._people) == 1 else groups | people

    def captions(self) -> dict[str, str]:
        return wording.CAPTIONS | TRANSITION_CAPTIONS

    def plots(self) -> list[Plot]:
        first = self.model.trials.ids[0]
        strategies = "Paler is less certain. A black tick marks a switch."
        by_condition = "Each person's posterior mean, and the population's with its 95% interval."
        return [
            Plot("Each person's strategies", self.plot_strategies, strategies),
            Plot(
                "Switches",
                self.plot_switches,
                by_condition,
                shows_effect=bool(self._main_design.terms),
            ),
            Plot("The first participant", lambda: self.plot_participant(first)),
            *self._checks_to_plot(),
        ]

    def notes(self) -> list[str]:
        notes = super().notes() + wording.notes(self._reported["probability"], self.checks)
        return notes + [wording.IN_PHASES] * bool(self.study.phases)

    def _numerical_notes(self) -> list[str]:
        return [] if self.converged else causes(self.checks, self.options)

    def warn_unless_converged(self) -> None:
        """Once, since each table carries its own flag."""
        if not self.converged and not vars(self).setdefault("_has_warned", False):
            self._has_warned = True
            message = "This fit has not converged. Do not report its numbers. "
            warnings.warn(message + " ".join(self._numerical_notes()), ConvergenceWarning, 3)

    def methods(self) -> str:
        variables = list(self.idata["posterior"])
        model = methods.model_in_words(self.study, self.options, self.checks, variables)
        exceptions = methods.exceptions_in_words(self.study, self.options)
        strategies = self._strategies_in_words(self.study.priors, exceptions)
        return f"{model} {self._sample_in_words()} {strategies} {self.sampler_in_words()}"

    def references(self) -> list[str]:
        return sorted(super().references() + [methods.RUBIN_1981] * (len(self._people) > 1))
