"""The periods of a session, each of which has its own rates of switching."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander

from bayes_judgment.categorization.study import CategorizationStudy

#: The longest session is cut into so many equal parts.
PARTS = 6
#: People need a few trials' feedback to notice a known change, so these form a period.
TRIALS_AFTER_CHANGE = 5
#: Each trend's value on the last trial, if its coefficient is 1.
_TRENDS = {"linear": 2.0, "quadratic": 1.2, "cubic": 0.7}
_CHANGE, _AFTER_CHANGE = 1.5, "after a change"
_MOST_PARTS_OF_PHASE = 3


class Periods(NamedTuple):
    """The parts of the longest session, or of each phase, and then any known changes' period."""

    names: list[str]
    trends: list[str]
    basis: np.ndarray  # (period, trend) what each trend adds to the log-odds
    lateness: np.ndarray  # (period,) from -1 at the start to 1 at the end
    of_trials: list[np.ndarray]  # for each person
    phase: np.ndarray  # of each part; empty without phases

    @classmethod
    def of(cls, study: CategorizationStudy) -> "Periods":
        parts, stems = PARTS, [""]
        of_trials = [
            np.arange(len(each.responses)) * PARTS // study.longest for each in study.sessions
        ]
        if study.phases:
            stems = [f"{name}, " for name in study.phases.names]
            parts = int(np.clip(PARTS // len(stems), 1, _MOST_PARTS_OF_PHASE))
            of_trials = [_parts_of_phases(own, parts) for own in study.phases.of_trials]
        names, trends = (
            [f"{stem}part {n + 1}" for stem in stems for n in range(parts)],
            list(_TRENDS),
        )
        phase = np.arange(len(names) * bool(study.phases)) // parts
        lateness = np.tile((2 * np.arange(parts) + 1) / parts - 1, len(stems))
        basis = legvander(lateness, len(trends))[:, 1:] * list(_TRENDS.values())
        if study.changes:
            names, trends = [*names, _AFTER_CHANGE], [*trends, "change"]
            basis, lateness = np.pad(basis, (0, 1)), np.append(lateness, 0.0)
            basis[-1, -1] = _CHANGE
            for period, changes in zip(of_trials, study.changes, strict=True):
                for trial in changes:
                    period[trial : trial + TRIALS_AFTER_CHANGE] = len(names) - 1
        return cls(names, trends, basis, lateness, of_trials, phase)

    @property
    def is_change(self) -> np.ndarray:
        return np.array([name == _AFTER_CHANGE for name in self.names])


def _parts_of_phases(phase: np.ndarray, parts: int) -> np.ndarray:
    """Each trial's period, where each of a person's phases is cut into equal parts."""
    earlier = pd.Series(phase).groupby(phase).cumcount().to_numpy()
    return phase * parts + earlier * parts // np.bincount(phase)[phase]


def boundaries(period: np.ndarray) -> np.ndarray:
    """The trials on which another period begins."""
    return np.flatnonzero(np.diff(period)) + 1
