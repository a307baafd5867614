"""Events that the experimenter knows of, such as a new rule or swapped keys."""

from numbers import Integral
from typing import Any

import numpy as np

from bayes_judgment.categorization.phases import Phases
from bayes_judgment.data import DataError, Trials, as_list

#: Each needs bins of its own, and time grows with the square of the bins.
MOST_CHANGES = 100


def change_columns(changes: Any) -> list[str]:
    return [each for each in as_list(changes) if isinstance(each, str)]


def check_phases_last(phases: Phases) -> None:
    """A strategy is followed through time, so a phase must be a run of trials."""
    if (most := max(np.count_nonzero(np.diff(own)) for own in phases.of_trials)) > MOST_CHANGES:
        raise DataError(
            f"{', '.join(phases.levels)} changes {most} times in one session, and the limit is "
            f"{MOST_CHANGES}. For a column that varies by trial, use DBM with it in `by`."
        )


def known_changes(changes: Any, trials: Trials) -> tuple[np.ndarray, ...]:
    """For each person, the place from 0 of each change's first trial. Empty if none is given."""
    if not as_list(changes):
        return ()
    longest, numbers = trials.lengths.max(), []
    is_first = np.zeros(len(trials.person), bool)
    for each in as_list(changes):
        if isinstance(each, str):
            values = np.asarray(trials.table.factor(each))
            differs = (values[1:] != values[:-1]) & (np.diff(trials.person) == 0)
            if not differs.any():
                raise DataError(f"`changes` names {each!r}, which changes in nobody's session.")
            is_first[1:] |= differs
        elif isinstance(each, Integral) and 2 <= int(each) <= longest:
            numbers.append(int(each) - 1)
        else:
            raise DataError(
                f"`changes` takes columns, or trials from 2 to {longest}, and not {each!r}."
            )
    changes = tuple(
        np.union1d(
            trials.position[rows][is_first[rows]], [n for n in numbers if n < length]
        ).astype(int)
        for rows, length in zip(trials.slices(), trials.lengths, strict=True)
    )
    if (most := max(map(len, changes))) > MOST_CHANGES:
        raise DataError(
            f"`changes` marks {most} changes in one session, and the limit is {MOST_CHANGES}. It "
            "is for events such as a new rule, and not for a column that varies by trial."
        )
    return changes
