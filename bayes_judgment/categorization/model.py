"""What DBM and iDBM share: the checked sessions, the formula and the strategies."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import MISSING, KeyMap
from bayes_judgment.categorization.performance import asks_for_performance, without_poor_performers
from bayes_judgment.categorization.phases import Phases, changes_within_people
from bayes_judgment.categorization.relevance import relevant_dimensions
from bayes_judgment.categorization.remarks import order_notes, session_notes
from bayes_judgment.categorization.responses import (
    MOST_STRAY,
    code_categories,
    code_responses,
    keys_by_accuracy,
    keys_from_categories,
)
from bayes_judgment.categorization.sessions import (
    Session,
    block_labels,
    build_sessions,
    refuse_empty_blocks,
)
from bayes_judgment.categorization.strategies import Strategy, built_in
from bayes_judgment.categorization.strategies.choice import choose_strategies
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import (
    LIMITS,
    DataError,
    TrialContent,
    Trials,
    as_list,
    check_names,
    listing,
    select_trials,
    trial_columns,
)
from bayes_judgment.data.codes import refuse_coded_values
from bayes_judgment.data.order import order_in_words
from bayes_judgment.inference.formula import Design, formula_columns
from bayes_judgment.results.model import Model
from bayes_judgment.results.report.sections import Facts

if TYPE_CHECKING:
    from bayes_judgment.categorization.recovery import Recovery

MAX_DIMENSIONS = 10
_WITHIN_FOR_MOST = "A within-person factor must change for more than half of the people."


class CategorizationModel(Model):
    """Categorization data. A subclass's constructor calls :meth:`_prepare`."""

    _PEOPLE_TO_RECOVER: ClassVar[int]
    sessions: list[Session]
    people: pd.DataFrame  # a row for each session: `participant` and its between-person columns
    design: Design  # of those columns
    phases: Phases | None  # the formula's within-person columns
    block_columns: list[str]
    _changes: tuple[np.ndarray, ...] = ()  # for each session, the places of any known changes
    dimensions: tuple[str, ...]
    labels: list[str]  # the responses A, B and so on
    category_labels: list[str] | None
    priors: Mapping[str, Any] | None

    def _prepare(
        self,
        formula: str,
        block: int | Sequence[str] | None = None,
        further_columns: Sequence[str] = (),
    ) -> None:
        """Read and check the data, as the constructor's arguments say."""
        given = self.arguments
        self.dimensions = _checked_dimensions(given["dimensions"])
        self.priors = given["priors"]
        factors, covariates = formula_columns(formula), as_list(given["covariates"])
        if unused := [name for name in covariates if name not in factors]:
            raise DataError(
                f"`covariates` lists {listing(unused)}, which {formula!r} does not use."
            )
        self.block_columns = [] if isinstance(block, int) else as_list(block)
        # The formula may name blocks that we count off.
        optional = ["block"] if isinstance(block, int) and "block" in factors else []
        order = [given[name] for name in ("participant", "trial", "keep", "drop")]
        needed = [*trial_columns(*order), *self.dimensions, given["response"]]
        for name in ("category", "labels_by", "relevant_by"):
            needed += as_list(given[name])
        needed += [*further_columns, *factors, *self.block_columns]
        table = self.read("data", [name for name in needed if name not in optional], optional)
        in_table = [name for name in factors if name in table]
        keys = None if given["labels"] is None else KeyMap.of(given["labels"], given["labels_by"])
        possible = [*keys.every_key, *as_list(given["missing"])] if keys else []
        trials = select_trials(
            table.with_levels(given["levels"]),
            given["participant"],
            given["trial"],
            given["keep"],
            given["drop"],
            TrialContent(self.dimensions, given["response"], possible),
            needs_order=True,
            exclude=given["exclude"],
        )
        self._notes: list[str] = []
        if asks_for_performance(given["exclude"]):
            responses, _, labels = self._code_responses(trials, keys)
            # What was noted about the keys is noted again below, for those who remain.
            trials, self._notes = without_poor_performers(
                trials, given, responses, self._keys, labels
            )
        groups = [*in_table, *self.block_columns, *trials.trial]
        measures = [name for name in [*covariates, *self.dimensions] if name in table]
        refuse_coded_values(trials, groups, measures, as_list(given["not_missing"]))

        responses, stray, category_labels = self._code_responses(trials, keys)
        answered = responses != MISSING
        answers = trials.leave_out(~answered, "no response")
        within = [x for x in in_table if changes_within_people(answers, x, x in covariates)]
        blocks = self._blocks(trials, block, within)
        is_blocked = block is not None or bool(self.block_columns)
        refuse_empty_blocks(trials, blocks, answered, is_blocked)
        stray_share = np.bincount(trials.person, stray) / np.bincount(trials.person)
        other_key = f"key other than {listing(self._keys.every_key)}"
        if often_stray := [trials.ids[i] for i in np.flatnonzero(stray_share > MOST_STRAY)]:
            self._notes.append(
                f"Over {MOST_STRAY:.0%} of the trials have some {other_key}, and count as missed, "
                f"for: {listing(often_stray)}. If those keys are responses too, give each "
                "response a list of keys in `labels`."
            )
        self.trials = trials.leave_out(stray, f"a {other_key}")
        self.trials = self.trials.leave_out(~answered[~stray], "no response")
        responses = responses[answered]

        categories = self.category_labels = None
        if given["category"] is not None:
            categories, self._categories = code_categories(
                self.trials.table, given["category"], responses, self._keys, category_labels
            )
            self.category_labels = self._categories.names
        relevant, self._relevance = relevant_dimensions(
            self.trials.table, self.dimensions, given["relevant"], given["relevant_by"], categories
        )
        self.sessions = build_sessions(
            self.trials,
            self.dimensions,
            responses,
            categories,
            blocks[answered],
            is_blocked,
            len(self.labels),
            relevant,
        )
        self._notes += session_notes(self.sessions) + self._unused_labels(responses, categories)
        counted = {name: blocks[name].to_numpy()[answered] for name in factors if name not in table}
        self._read_design(formula, covariates, within, counted)
        self._notes += order_notes(self.phases)
        self._chosen = self._chosen_strategies()
        if self.priors is not None:
            self.priors_in_use()  # refuses a prior that cannot be used

    def _blocks(self, trials: Trials, block: Any, within: list[str]) -> pd.DataFrame:
        """Each row's block. By default a session is one."""
        return block_labels(trials, [], LIMITS["trials of one participant"])

    def _read_design(
        self, formula: str, covariates: list[str], within: list[str], counted: dict[str, Any]
    ) -> None:
        trials, table = self.trials, self.trials.table
        between = {
            name: trials.per_person(name, name in covariates, _WITHIN_FOR_MOST)
            for name in formula_columns(formula)
            if name not in [*within, *counted]
        }
        self.people, self.phases = pd.DataFrame({"participant": trials.ids, **between}), None
        if within or counted:
            values = {x: table.numbers(x) if x in covariates else table.factor(x) for x in within}
            self.phases = Phases.of(trials, values | counted, self.people, formula, covariates)
            formula = self.phases.between_formula()
        self.design = Design(formula, self.people, covariates)
        # Two people with one id would have been refused for having the same trial numbers.
        if within and set(trials.trial) <= set(table.fields):
            self._notes.append(
                f"{listing(within)} changes within people, so it is a within-person factor. "
                "If these are different people, in groups that reuse the same ids, pass "
                f"participant={[*within, *trials.participant]}."
            )

    def _unused_labels(self, responses: np.ndarray, categories: np.ndarray | None) -> list[str]:
        if len(self.labels) == 2:
            return []
        found = {"Nobody gave the response": responses, "No trial is in the category": categories}
        return [
            f"{words} {listing(self.labels[code] for code in unused)}. Check `labels`."
            for words, codes in found.items()
            if codes is not None and len(unused := np.setdiff1d(range(len(self.labels)), codes))
        ]

    @cached_property
    def relevance_is_steady(self) -> bool:
        """Whether each block has one relevant dimension, so that a rule can be named for it."""
        return all(
            session.relevant is not None and not np.ptp(session.relevant[block.trials])
            for session in self.sessions
            for block in session.blocks
        )

    @cached_property
    def known_strategies(self) -> dict[str, Strategy]:
        """The built-in strategies that suit these data, by name."""
        return built_in(len(self.dimensions), len(self.labels), self.relevance_is_steady)

    def _chosen_strategies(self) -> list[Strategy] | None:
        if (choice := self.arguments["strategies"]) is None:
            return None
        first, count = self.sessions[0], len(self.labels)
        known = built_in(len(self.dimensions), count) | self.known_strategies
        stimuli = first.stimuli[first.answered][:20]
        return choose_strategies(choice, known, stimuli, first.scale(), count)

    def _code_responses(
        self, trials: Trials, keys: KeyMap | None
    ) -> tuple[np.ndarray, np.ndarray, Any]:
        """Settle the keys. Returns each row's response, the stray rows and the category labels."""
        given = self.arguments
        column, by, category_labels = (
            given["response"],
            given["labels_by"],
            given["category_labels"],
        )
        if keys is None and given["category"] is not None:
            keys = keys_from_categories(trials.table, column, given["category"], given["missing"])
        responses, keys, stray = code_responses(
            trials, column, keys, given["missing"], self.dimensions
        )
        if by is not None and keys.by is None:
            if given["category"] is None:
                example = {trials.table.labels(by)[0]: [label[0] for label in keys.keys[None]]}
                raise DataError(
                    f"To tell who had which keys, `labels_by` needs the correct answers in "
                    f"`category`, or the keys for each level of {by!r}, as in labels={example}."
                )
            self._usual_keys = keys.keys[None]
            keys, category_labels, unclear = keys_by_accuracy(
                trials.table, column, keys, by, given["category"], category_labels
            )
            responses = np.where(responses == MISSING, responses, keys.code(trials.table, column))
            if unclear:
                self._notes.append(
                    f"Where {by} is {listing(unclear, 100)}, accuracy is too near chance to show "
                    "which key meant which category, so the keys were not swapped. To state them, "
                    f"give `labels` for each level of {by!r}."
                )
        self._keys, self.labels = keys, keys.names
        return responses, stray, category_labels

    def recovery(
        self,
        people: int | None = None,
        *,
        method: str = "mle",
        noise: float | None = None,
        lapse: float = 0.05,
        random_seed: int | None = None,
        **options: Any,
    ) -> "Recovery":
        """Simulate each strategy on this study's stimuli, refit, and count the confusions.

        Args:
            people: Simulated for each strategy. By default 50 for DBM, and 10 for iDBM.
            method: "mle" or "bayes".
            noise: Perceptual noise, in SDs of the stimuli. By default, as much as makes the
                simulated people as consistent as the real ones.
            lapse: The share of responses that are guesses.
            random_seed: The same seed gives the same result.
            **options: For ``fit_mle`` or ``fit``.
        """
        from bayes_judgment.categorization.recovery import recover

        check_names([method], ["mle", "bayes"], "method")

        def classify(sessions: list[Session], seed: int) -> list[str]:
            simulated = self._of_sessions(sessions)
            if method == "mle":
                return simulated.fit_mle(**options)._single_strategies()
            fit = simulated.fit(random_seed=seed, **{"predictive": False} | options)
            return fit._single_strategies()

        people = self._PEOPLE_TO_RECOVER if people is None else people
        return recover(self.study_for(method), classify, people, noise, lapse, random_seed)

    def _of_sessions(self, sessions: list[Session]) -> Self:
        """The same strategies and priors for other people, who are in no condition."""
        other = copy(self)
        other.sessions, other.phases, other.block_columns, other._changes = sessions, None, [], ()
        other.people = pd.DataFrame({"participant": [each.participant for each in sessions]})
        other.design = Design("1", other.people)
        return other

    @abstractmethod
    def fit(self, *, random_seed: int | None = None, **options: Any) -> Any: ...

    fit_mle: Callable[..., Any]

    def person(self, participant: Any) -> int:
        """The place of a participant's id in `sessions`."""
        check_names([str(participant)], self.trials.ids, "participant")
        return self.trials.ids.index(str(participant))

    def strategies_for(self, method: str) -> list[Strategy]:
        """The strategies that ``fit`` ("bayes") or ``fit_mle`` ("mle") compares."""
        return self._chosen or self._default_strategies(method)

    def study_for(self, method: str) -> CategorizationStudy:
        """All that this method of fitting is told."""
        table = self.trials.table
        block_levels = {
            column: list(pd.Categorical(table.factor(column)).categories)
            for column in self.block_columns
            if column in table.levels
        }
        strategies, priors = self.strategies_for(method), self.priors_in_use()
        return CategorizationStudy(
            self.sessions,
            self.people,
            self.design,
            strategies,
            priors,
            block_levels,
            self._changes,
            self.phases,
        )

    @abstractmethod
    def _default_strategies(self, method: str) -> list[Strategy]:
        """The strategies that are compared when the user names none."""

    def data_notes(self) -> list[str]:
        """What a reader of any fit should know about the data."""
        return list(self._notes)

    def design_in_words(self) -> list[str]:
        """For a methods paragraph: how keys, and the relevant dimension, were read."""
        keys, sentences = self._keys, []
        if keys.by is not None and isinstance(self.arguments["labels"], Mapping):
            sentences.append(f"Responses were recoded for keys that differed by {keys.by}.")
        elif keys.by is not None:
            swapped = [level for level, own in keys.keys.items() if own != self._usual_keys]
            sentences.append(
                f"Which key meant which category was inferred from accuracy for each {keys.by}. "
                f"Responses were recoded for {len(swapped)} of {len(keys.keys)}"
                + f": {', '.join(swapped)}" * bool(swapped)
                + "."
            )
        if (by := self.arguments["relevant_by"]) is not None:
            sentences.append(f"The relevant dimension differed by {by}.")
        return sentences

    def describe(self) -> Facts:
        facts: Facts = {
            "Dimensions": ", ".join(self.dimensions),
            "Order of trials": order_in_words(
                self.trials.table, self.trials.person, self.trials.trial
            ),
            "Responses": self._keys.describe(),
        }
        if self.category_labels:
            facts["Categories"] = self._categories.describe()
        if self._relevance:
            facts["Relevant dimension"] = self._relevance
        bayes, mle = (", ".join(s.name for s in self.strategies_for(m)) for m in ("bayes", "mle"))
        facts["Strategies"] = bayes if bayes == mle else {"fit": bayes, "fit_mle": mle}
        facts["Formula"] = (self.phases or self).design.text
        if self.phases:
            facts["Within people"] = (
                f"{', '.join(self.phases.levels)}: {listing(self.phases.names)}"
            )
        facts["Priors of fit()"] = self.priors_in_use().describe()
        return facts | ({"Notes": list(self._notes)} if self._notes else {})


def _checked_dimensions(dimensions: str | Sequence[str]) -> tuple[str, ...]:
    names = tuple(as_list(dimensions))
    if not 1 <= len(set(names)) == len(names) <= MAX_DIMENSIONS:
        raise DataError(
            f"`dimensions` takes 1 to {MAX_DIMENSIONS} different columns; got [{listing(names)}]."
        )
    return names
