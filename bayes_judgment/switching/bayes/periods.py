"""The periods of a session, each of which has its own rates of switching."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from bayes_judgment.categorization.study import CategorizationStudy

#: The longest session is cut into so many equal parts.
PARTS = 6
#: People need a few trials' feedback to notice a known change, so these form a period.
TRIALS_AFTER_CHANGE = 5
#: Each trend's value on the last trial, if its coefficient is 1.
_TRENDS = {"linear": 2.0, "quadratic": 1.2, "cubic": 0.7}
_CHANGE = 1.5


class Periods(NamedTuple):
    """The parts of the longest session and then, if there are known changes, their period."""

    names: list[str]
    trends: list[str]
    basis: np.ndarray  # (period, trend) what each trend adds to the log-odds
    lateness: np.ndarray  # (period,) from -1 at the start to 1 at the end
    of_trials: list[np.ndarray]  # for each person

    @classmethod
    def of(cls, study: CategorizationStudy) -> "Periods":
        names, trends = [f"part {n + 1}" for n in range(PARTS)], list(_TRENDS)
        lateness = (2 * np.arange(PARTS) + 1) / PARTS - 1
        basis = legvander(lateness, len(trends))[:, 1:] * list(_TRENDS.values())
        of_trials = [
            np.arange(len(each.responses)) * PARTS // study.longest for each in study.sessions
        ]
        if study.changes:
            names, trends = [*names, "after a change"], [*trends, "change"]
            basis, lateness = np.pad(basis, (0, 1)), np.append(lateness, 0.0)
            basis[-1, -1] = _CHANGE
            for period, changes in zip(of_trials, study.changes, strict=True):
                for trial in changes:
                    period[trial : trial + TRIALS_AFTER_CHANGE] = PARTS
        return cls(names, trends, basis, lateness, of_trials)

    @property
    def is_change(self) -> np.ndarray:
        return np.arange(len(self.names)) >= PARTS


def boundaries(period: np.ndarray) -> np.ndarray:
    """The trials on which another period begins."""
    return np.flatnonzero(np.diff(period)) + 1
