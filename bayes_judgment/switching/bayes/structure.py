"""What may change in a study's sessions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayes_judgment.categorization.bayes.admission import distinct_among
from bayes_judgment.categorization.bayes.evidence import Evidence
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.categorization.bayes.priors import strategy_quantiles
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import DataError
from bayes_judgment.data.settings import check_flags
from bayes_judgment.switching.bayes.periods import Periods
from bayes_judgment.switching.bayes.priors import MOST_AFTER_CHANGE, MOST_LEAVING, MOST_SWITCHING
from bayes_judgment.switching.bayes.reach import local_spread
from bayes_judgment.switching.outcomes import Outcomes


@dataclass(frozen=True, eq=False)
class Structure:
    """A study, and which of switches and drift its model has."""

    study: CategorizationStudy
    allow_switches: bool = True
    drift: bool = True

    def __post_init__(self) -> None:
        check_flags(allow_switches=self.allow_switches, drift=self.drift)
        if len(self.allowed) == 1 and not self.allowed.any():
            raise DataError("With one strategy and no switch to make, there is nothing to fit.")

    @cached_property
    def periods(self) -> Periods:
        return Periods.of(self.study)

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.study, self.drift)

    def rows_of(self, people: pd.DataFrame) -> list[np.ndarray]:
        """Their between-person design rows, and with phases the whole formula's in each period.

        The intercept is left off. The period after a change has the mean of the phases' rows.
        """
        rows = [self.study.design.encode(people)[:, 1:]]
        if self.study.phases:
            parts = self.study.phases.rows(people)[:, self.periods.phase, 1:]
            after = [parts.mean(axis=1, keepdims=True)] * bool(self.study.changes)
            rows.append(np.concatenate([parts, *after], axis=1))
        return rows

    @cached_property
    def is_guessing(self) -> np.ndarray:
        return np.array([strategy.system == "guessing" for strategy in self.study.strategies])

    @cached_property
    def allowed(self) -> np.ndarray:
        """(from, to). Any strategy can follow itself with a new bound, but guessing cannot."""
        return ~np.outer(self.is_guessing, self.is_guessing) & self.allow_switches

    @cached_property
    def ceilings(self) -> np.ndarray:
        """(period, from, to) where each switch's chance on one trial levels off."""
        is_free = self.is_guessing[:, None] | np.eye(len(self.allowed), dtype=bool)
        usual = np.where(is_free, MOST_SWITCHING, MOST_LEAVING)
        upsets = self.periods.is_change[:, None, None] & ~self.is_guessing[:, None]
        return np.where(upsets, MOST_AFTER_CHANGE, usual)

    def evidence(self, person: int, rng: np.random.Generator, density: float = 1.0) -> Evidence:
        """One person's nodes, as yet from the prior."""
        study, session = self.study, self.study.sessions[person]
        stimuli = session.stimuli[session.answered]
        observer = Observer(
            session,
            study.strategies,
            strategy_quantiles(study.priors),
            drift_over=study.longest * self.drift,
            local_spread=local_spread(stimuli) if study.response_count == 2 else 1.0,
        )
        return Evidence(observer, rng, density, distinct_among(study.strategies, observer.scale))
