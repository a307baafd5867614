"""iDBM's phases, as the stages between which people change strategy."""

import numpy as np

from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.categorization.transitions import Stages, in_time
from bayes_judgment.switching.outcomes import Histories, Outcomes, names_by_role

#: A phase stands for the strategy that is used most in this last share of it. Its last trial alone
#: would not do, as a switch at the start of the next phase may be placed a little early.
CLOSING_SHARE = 0.25


def closing_trials(study: CategorizationStudy, person: int) -> dict[int, np.ndarray]:
    """Of each phase in which this person answered; empty without phases."""
    if study.phases is None:
        return {}
    done = study.phases.phase[study.phases.person == person].tolist()
    trials = {phase: np.flatnonzero(study.phases.trials_in(person, phase)) for phase in done}
    return {phase: own[int((1 - CLOSING_SHARE) * len(own)) :] for phase, own in trials.items()}


def most_used(histories: Histories, trials: np.ndarray) -> np.ndarray:
    """Each history's commonest strategy on these trials."""
    history, strategy, start, stop = histories
    counts = np.zeros((history[-1] + 1, strategy.max() + 1))
    np.add.at(counts, (history, strategy), trials.searchsorted(stop) - trials.searchsorted(start))
    return counts.argmax(axis=1)


def phase_stages(study: CategorizationStudy, endings: np.ndarray) -> Stages | None:
    """From (draw, unit) the strategy that each phase closed with."""
    if (phases := study.phases) is None:
        return None
    systems: dict[str, str] = {}
    used = np.full((len(phases.levels), len(endings), len(study.sessions)), -1, np.int8)
    by_role, ends = Outcomes(study).relevance_changes, []
    for unit, (person, phase) in enumerate(zip(phases.person, phases.phase, strict=True)):
        names = study.strategy_names
        ends.append(closing_trials(study, person)[phase][-1])
        if by_role:
            relevant = study.sessions[person].relevant_throughout()
            names = names_by_role(study.strategies, relevant[ends[-1]])
        systems |= {name: x.system for name, x in zip(names, study.strategies, strict=True)}
        used[phase, :, person] = np.array([list(systems).index(x) for x in names])[endings[:, unit]]
    order = in_time(phases.names, phases.phase, ends)
    return Stages(dict(zip(phases.names, used, strict=True)), order, systems)
