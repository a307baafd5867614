"""What DBM and iDBM share: the checked sessions, the formula and the strategies."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.bounds.responses import MISSING, MOST_STRAY, code_categories, code_responses
from bayes_judgment.bounds.sessions import (
    Session,
    block_labels,
    build_sessions,
    refuse_empty_blocks,
)
from bayes_judgment.bounds.strategies import Strategy
from bayes_judgment.bounds.strategies.choice import choose_strategies
from bayes_judgment.data import (
    LIMITS,
    DataError,
    as_list,
    check_names,
    listing,
    select_trials,
    trial_columns,
)
from bayes_judgment.inference.formula import Design, formula_columns
from bayes_judgment.inference.model import Model
from bayes_judgment.report.sections import Facts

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

    def _prepare(self, formula: str, block: int | Sequence[str] | None = None) -> None:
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
        table = self.read("data", [*trial_columns(*order), *needed, *factors, *block_columns])
        trials = select_trials(table, *order)

        responses, self.labels, stray = code_responses(
            trials, given["response"], given["labels"], given["missing"]
        )
        answered = responses != MISSING
        blocks = block_labels(trials, block or LIMITS["trials of one participant"])
        refuse_empty_blocks(trials, blocks, answered, block is not None)
        stray_share = np.bincount(trials.person, stray) / np.bincount(trials.person)
        self._often_stray = [trials.ids[i] for i in np.flatnonzero(stray_share > MOST_STRAY)]
        self.trials = trials.leave_out(stray, f"a key other than {listing(self.labels)}")
        self.trials = self.trials.leave_out(~answered[~stray], "no response")
        responses = responses[answered]

        categories = self.category_labels = None
        if given["category"] is not None:
            categories, self.category_labels = code_categories(
                self.trials, given["category"], responses, self.labels, given["category_labels"]
            )
        self.sessions = build_sessions(
            self.trials, self.dimensions, responses, categories, blocks[answered], block is not None
        )
        values = {name: self.trials.per_person(name, name in covariates) for name in factors}
        self.people = pd.DataFrame({"participant": self.trials.ids, **values})
        self.design = Design(formula, self.people, covariates)
        self._chosen = None
        if given["strategies"] is not None:
            first = self.sessions[0]
            stimuli = first.stimuli[first.answered][:20]
            self._chosen = choose_strategies(given["strategies"], stimuli, first.scale())
        if self.priors is not None:
            self.priors_in_use()  # refuses a prior that cannot be used

    def person(self, participant: Any) -> int:
        """The place of a participant's id in `sessions`."""
        check_names([str(participant)], self.trials.ids, "participant")
        return self.trials.ids.index(str(participant))

    def strategies_for(self, method: str) -> list[Strategy]:
        """The strategies that ``fit`` ("bayes") or ``fit_mle`` ("mle") compares."""
        return self._chosen or self._default_strategies(method)

    @abstractmethod
    def _default_strategies(self, method: str) -> list[Strategy]:
        """The strategies that are compared when the user names none."""

    def data_notes(self) -> list[str]:
        """What a reader of any fit should know about the data."""
        if not self._often_stray:
            return []
        return [
            f"Over {MOST_STRAY:.0%} of the trials have some other key than {listing(self.labels)}, "
            f"and count as missed, for: {listing(self._often_stray)}."
        ]

    def describe(self) -> Facts:
        facts: Facts = {
            "Dimensions": ", ".join(self.dimensions),
            "Responses": "A is {!r}, B is {!r}".format(*self.labels),
        }
        if self.category_labels:
            facts["Categories"] = "A is {!r}, B is {!r}".format(*self.category_labels)
        bayes, mle = (", ".join(s.name for s in self.strategies_for(m)) for m in ("bayes", "mle"))
        facts["Strategies"] = bayes if bayes == mle else {"fit": bayes, "fit_mle": mle}
        return facts | {
            "Formula": self.design.text,
            "Priors of fit()": self.priors_in_use().describe(),
        }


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
            "already; `by` is for what differs between people."
        )
