"""What readers should know about the sessions: reversed keys, people saved twice, and so on."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import bdtr

from bayes_judgment.categorization.keys import MISSING
from bayes_judgment.categorization.phases import Phases
from bayes_judgment.categorization.sessions import Session
from bayes_judgment.data import listing
from bayes_judgment.data.copies import copy_notes

_UNLIKELY = 1e-3
_REVERSED_ACCURACY = 0.4  # as a share of chance
_FEWEST_COPIED = 20
_MOST_COMPARED = 1000


def session_notes(sessions: list[Session]) -> list[str]:
    """Every remark that the sessions call for."""
    return _reversal_notes(sessions) + _copy_notes(sessions) + _constant_notes(sessions)


def order_notes(phases: Phases | None) -> list[str]:
    """Whether two phases came in either order."""
    if phases is None:
        return []
    pairs = {pair for own in phases.of_trials for pair in combinations(pd.unique(own), 2)}
    note = (
        f"People did the levels of {', '.join(phases.levels)} in different orders. `transitions()` "
        "compares levels by name, so for some people its start came after its end."
    )
    return [note] if any(pair[::-1] in pairs for pair in pairs) else []


def _constant_notes(sessions: list[Session]) -> list[str]:
    blocks = [
        block.name
        for session in sessions
        for block in session.blocks
        if not np.ptp(session.stimuli[block.trials], axis=0).all()
    ]
    note = (
        f"A dimension is constant in {len(blocks)} of the participants' blocks "
        f"({listing(dict.fromkeys(blocks))}). Strategies that need it are left out there."
    )
    return [note] if blocks else []


def _reversal_notes(sessions: list[Session]) -> list[str]:
    trials = sum(len(session.responses) for session in sessions)
    people = [session.participant for session in sessions if _is_reversed(session, trials)]
    if not people:
        return []
    return [
        f"Accuracy is far below chance, in all or part of the session, for {listing(people, 100)}. "
        "If the keys were counterbalanced or swapped, their accuracy is reversed: name the column "
        "that says who had which keys, or the participant column, in `labels_by`, and fit again. "
        "If they were not, consider leaving these people out with `exclude`."
    ]


def _is_reversed(session: Session, trials_in_study: int) -> bool:
    if session.categories is None:
        return False
    chance = 1 / session.response_count
    scored = session.answered & (session.categories != MISSING)
    right = scored & (session.responses == session.categories)
    for trials in [np.flatnonzero(scored), *(block.trials for block in session.blocks)]:
        hits, count = right[trials].sum(), scored[trials].sum()
        if hits < 2 / 3 * chance * count and bdtr(hits, count, chance) < _UNLIKELY:
            return True
    # The evidence for reversed keys against guessing, in the stretch where it is strongest.
    on_error = (1 - _REVERSED_ACCURACY * chance) / (1 - chance)
    steps = np.log(np.where(right[scored], _REVERSED_ACCURACY, on_error))
    so_far = np.concatenate([[0], np.cumsum(steps)])
    return bool(
        (so_far - np.minimum.accumulate(so_far)).max() > np.log(trials_in_study / _UNLIKELY)
    )


def _copy_notes(sessions: list[Session]) -> list[str]:
    records = [np.column_stack([s.stimuli, s.responses])[s.answered] for s in sessions]
    orders = len({record[:_FEWEST_COPIED, :-1].tobytes() for record in records})
    distinct = len({record.tobytes() for record in records})
    have_own_orders = orders > max(1, 0.9 * distinct)

    def is_beyond_chance(person: int) -> bool:
        record = records[person][:_MOST_COMPARED]
        if len(record) < _FEWEST_COPIED or not np.ptp(record[:, -1]):
            return False
        return have_own_orders or _is_erratic(record[:, :-1], record[:, -1])

    return copy_notes([session.participant for session in sessions], records, is_beyond_chance)


def _is_erratic(stimuli: np.ndarray, responses: np.ndarray) -> bool:
    """Whether the most similar stimulus got another response more often than a bound explains."""
    from scipy.spatial.distance import cdist

    points = stimuli / np.maximum(stimuli.std(axis=0), 1e-12)
    distances = cdist(points, points)
    np.fill_diagonal(distances, np.inf)
    differs = responses != responses[distances.argmin(axis=1)]
    if (distances.min(axis=1) == 0).mean() > 0.5:  # stimuli are repeated, so any change is a slip
        return bool(differs[distances.min(axis=1) == 0].sum() >= 10)
    dimensions = stimuli.shape[1]
    # So many trials, at the most, lie near enough to a bound to have a neighbour across it.
    return bool(differs.sum() >= 5 + len(responses) ** (1 - 1 / dimensions))
