"""What any fit says about a person, reduced to one form: a strategy for each span of trials."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.study import CategorizationStudy


def spans_of_blocks(study: CategorizationStudy, best: Sequence[str]) -> list[list[Span]]:
    """Each person's spans, from the name of the best strategy in each of `study.units`."""
    people: list[list[Span]] = [[] for _ in study.sessions]
    for (person, block), name in zip(study.units, best, strict=True):
        session, strategy = study.sessions[person], study.strategy_names.index(name)
        scale = session.scale(block.trials)
        people[person].append(Span(session, block.trials, study.strategies[strategy], scale))
    return people


def spans_of_trials(study: CategorizationStudy, table: pd.DataFrame) -> list[list[Span]]:
    """The same, from each trial's `p_<strategy>` and `p_switch`.

    A span ends where the most probable strategy changes, and where the expected number of
    switches so far rounds to one more, since a new bound may belong to the same strategy.
    """
    people = []
    rows = table.groupby("participant", sort=False, observed=True)
    for session, (_, own) in zip(study.sessions, rows, strict=True):
        trials, scale = np.flatnonzero(session.answered), session.scale()
        best = own[[f"p_{name}" for name in study.strategy_names]].to_numpy().argmax(axis=1)[trials]
        switches = own["p_switch"].to_numpy().cumsum().round()[trials]
        cuts = np.flatnonzero((np.diff(best) != 0) | (np.diff(switches) != 0)) + 1
        people.append(
            [
                Span(session, trials[start:stop], study.strategies[best[start]], scale)
                for start, stop in pairwise([0, *cuts, len(trials)])
            ]
        )
    return people
