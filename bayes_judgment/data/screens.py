"""Which rows are not trials, but fixation, feedback or instruction screens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data.table import Table

_ALMOST_ALL = 0.8
_UNLIKELY = 1e-3


@dataclass(frozen=True)
class TrialContent:
    """What a trial's row holds: a stimulus and, unless it was missed, a response."""

    stimulus: Sequence[str]
    response: str
    keys: Sequence[Any] = ()  # all that a trial's response can be, where that is known


def find_screens(
    table: Table, content: TrialContent, keys: pd.DataFrame, kind: np.ndarray
) -> np.ndarray:
    """The rows that take no place in a session.

    `keys` holds each row's person and then its trial numbers, if there are any. Rows that a
    selection left out for the same value, such as "feedback", share a `kind`. The rest have -1.
    """
    has_key = ~table.is_missing(content.response)
    responded = table.equals(content.response, content.keys) if content.keys else has_key
    is_trial = responded & (kind < 0)
    if is_trial.all() or not is_trial.any():
        return np.zeros(len(table), dtype=bool)

    is_blank = np.all([_is_blank(table, column) for column in content.stimulus], axis=0)
    is_blank |= _is_placeholder(table, content, kind, ~has_key, is_trial.sum())
    is_numbered = keys.notna().all(axis=1).to_numpy() & (keys.shape[1] > 1)
    number = keys.groupby(list(keys), dropna=False).ngroup().to_numpy()
    # Screens that carry their trial's number can be told from missed trials by that number.
    has_trials_number = is_numbered & np.isin(number, number[is_trial])
    in_doubt = ~is_trial & ~(is_numbered & (_share(has_trials_number, kind, ~is_trial) > 0.5))

    shown = np.argsort(number, kind="stable")
    shown = shown[~is_blank[shown]]
    stimuli = table.cells[list(content.stimulus)].iloc[shown].apply(lambda each: each.cat.codes)
    stimuli = np.column_stack([keys.iloc[shown, 0], stimuli])
    screens = np.zeros(len(table), dtype=bool)
    screens[shown] = _repeats_a_trial(stimuli, kind[shown], is_trial[shown], in_doubt[shown])

    blank = in_doubt & is_blank
    # A few empty rows with numbers of their own are missed trials. One for each trial is not.
    are_many = ((blank | screens) & (kind < 0)).sum() > _ALMOST_ALL * is_trial.sum()
    return screens | (blank & ((kind >= 0) | ~is_numbered | has_key | are_many))


def _is_blank(table: Table, column: str) -> np.ndarray:
    no_number = np.isnan(table.loose_numbers(column))
    return table.is_missing(column) if no_number.all() else no_number


def _is_placeholder(
    table: Table, content: TrialContent, kind: np.ndarray, unanswered: np.ndarray, trials: int
) -> np.ndarray:
    """One stimulus, such as a cross at (0, 0), that stands unanswered beside almost every trial."""
    rows = table.cells[list(content.stimulus)].apply(lambda each: each.cat.codes)
    alike = pd.Series(unanswered).groupby([kind, *rows.to_numpy().T]).transform("sum").to_numpy()
    of_kind = np.bincount(kind + 1, unanswered)[kind + 1]
    return unanswered & (alike > _ALMOST_ALL * trials) & (alike >= _ALMOST_ALL * of_kind / 2)


def _share(holds: np.ndarray, kind: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each row, the share of the rows of its kind for which something holds."""
    return pd.Series(holds, dtype=float).where(among).groupby(kind).transform("mean").to_numpy()


def _repeats_a_trial(
    stimuli: np.ndarray, kind: np.ndarray, is_trial: np.ndarray, in_doubt: np.ndarray
) -> np.ndarray:
    """Some programs copy a trial's stimulus to each of its screens. `stimuli` is in time order."""
    if not is_trial.any():
        return np.zeros(len(kind), dtype=bool)
    run = np.cumsum(np.diff(stimuli, axis=0, prepend=-2).any(axis=1))
    repeats = in_doubt & (np.bincount(run)[run] > 1)
    # With few distinct stimuli, a trial that was left out may equal either neighbour by chance.
    chance = min(1.0, (2 * (np.diff(run[is_trial]) == 0).sum() + 1) / is_trial.sum())
    count = np.bincount(kind + 1, repeats)[kind + 1]
    is_usual = _share(repeats, kind, in_doubt) >= _ALMOST_ALL
    screens = repeats & is_usual & (chance**count < _UNLIKELY)
    # Where only screens show a stimulus, its trial was missed, and the first stands for it.
    is_first = np.diff(run, prepend=0) > 0
    return screens & ~(is_first & (np.bincount(run, ~screens)[run] == 0))
