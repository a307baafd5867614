"""What DBM and iDBM share: the checked sessions, the formula and the strategies."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import MISSING, KeyMap
from bayes_judgment.categorization.performance import asks_for_performance, without_poor_performers
from bayes_judgment.categorization.remarks import session_notes
from bayes_judgment.categorization.responses import (
    MOST_STRAY,
    code_categories,
    code_responses,
    keys_by_accuracy,
)
from bayes_judgment.categorization.sessions import (
    Session,
    block_labels,
    build_sessions,
    refuse_empty_blocks,
)
from bayes_judgment.categorization.strategies import Strategy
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

MAX_DIMENSIONS = 10


class CategorizationModel(Model):
    """Two-choice categorization data. A subclass's constructor calls :meth:`_prepare`."""

    sessions: list[Session]
    people: pd.DataFrame  # a row for each session: `participant` and the formula's columns
    design: Design
    dimensions: tuple[str, ...]
    labels: list[str]  # the responses A and B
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
        block_columns = [] if isinstance(block, int) else as_list(block)
        _refuse_clashes(factors, block_columns)
        order = [given[name] for name in ("participant", "trial", "keep", "drop")]
        needed = [*self.dimensions, given["response"], *as_list(given["category"])]
        needed += [] if given["labels_by"] is None else [given["labels_by"]]
        needed += further_columns
        table = self.read("data", [*trial_columns(*order), *needed, *factors, *block_columns])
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
        groups = [*factors, *block_columns, *trials.trial]
        measures = [*covariates, *self.dimensions]
        refuse_coded_values(trials, groups, measures, as_list(given["not_missing"]))

        responses, stray, category_labels = self._code_responses(trials, keys)
        answered = responses != MISSING
        blocks = block_labels(trials, block or LIMITS["trials of one participant"])
        refuse_empty_blocks(trials, blocks, answered, block is not None)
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
        self.sessions = build_sessions(
            self.trials, self.dimensions, responses, categories, blocks[answered], block is not None
        )
        self._notes += session_notes(self.sessions)
        values = {
            name: self.trials.per_person(name, name in covariates, self._advice_if_within(name))
            for name in factors
        }
        self.people = pd.DataFrame({"participant": self.trials.ids, **values})
        self.design = Design(formula, self.people, covariates)
        self._chosen = None
        if given["strategies"] is not None:
            first = self.sessions[0]
            stimuli = first.stimuli[first.answered][:20]
            self._chosen = choose_strategies(given["strategies"], stimuli, first.scale())
        if self.priors is not None:
            self.priors_in_use()  # refuses a prior that cannot be used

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
        responses, keys, stray = code_responses(
            trials, column, keys, given["missing"], self.dimensions
        )
        if by is not None and keys.by is None:
            if given["category"] is None:
                first, second = (label[0] for label in keys.keys[None])
                example = {trials.table.labels(by)[0]: [first, second]}
                raise DataError(
                    f"To tell who had which keys, `labels_by` needs the correct answers in "
                    f"`category`, or the keys for each level of {by!r}, as in labels={example}."
                )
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

    @abstractmethod
    def _advice_if_within(self, column: str) -> str:
        """What to do about a column of the formula that changes within people."""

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
            for column in as_list(self.arguments.get("block"))
            if column in table.levels
        }
        strategies, priors = self.strategies_for(method), self.priors_in_use()
        return CategorizationStudy(self.sessions, self.design, strategies, priors, block_levels)

    @abstractmethod
    def _default_strategies(self, method: str) -> list[Strategy]:
        """The strategies that are compared when the user names none."""

    def data_notes(self) -> list[str]:
        """What a reader of any fit should know about the data."""
        return list(self._notes)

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
        bayes, mle = (", ".join(s.name for s in self.strategies_for(m)) for m in ("bayes", "mle"))
        facts["Strategies"] = bayes if bayes == mle else {"fit": bayes, "fit_mle": mle}
        facts |= {"Formula": self.design.text, "Priors of fit()": self.priors_in_use().describe()}
        return facts | ({"Notes": list(self._notes)} if self._notes else {})


def _checked_dimensions(dimensions: str | Sequence[str]) -> tuple[str, ...]:
    names = tuple(as_list(dimensions))
    if not 1 <= len(set(names)) == len(names) <= MAX_DIMENSIONS:
        raise DataError(
            f"`dimensions` takes 1 to {MAX_DIMENSIONS} different columns; got [{listing(names)}]."
        )
    return names


def _refuse_clashes(factors: list[str], block_columns: list[str]) -> None:
    if shared := [name for name in factors if name in block_columns]:
        raise DataError(
            f"{listing(shared)} is both in `block` and in `by`. Results are given for each block "
            "already, so take it out of `by`, which is for what differs between people."
        )
