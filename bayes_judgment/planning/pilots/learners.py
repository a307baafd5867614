"""A categorization pilot's people, as stages that the simulator can repeat."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import ndtri

from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.keys import MISSING
from bayes_judgment.categorization.misfit.spans import spans_of_blocks
from bayes_judgment.categorization.simulation import Stage
from bayes_judgment.categorization.stimulus_pool import StimulusPool
from bayes_judgment.categorization.strategies import Strategy, built_in, is_built_in
from bayes_judgment.data import DataError
from bayes_judgment.planning.pilots.source import Pilot, PilotValues, rounded

_BOUNDS = "Each keeps their own stimuli, and the steady bound, noise and lapse rate that fit best."


def strategy_users_of(pilot: Pilot, changes: Mapping[str, Any]) -> PilotValues:
    """For DBM: the last block of each person, or of each of their phases."""
    compared = _simulated_strategies(pilot.fit)
    best = pilot.fit._ours(pilot.fit.participants())["model"].tolist()
    units = _units(pilot, spans_of_blocks(pilot.fit.study, best))
    blocks = [max(spans, key=lambda span: span.trials[-1]) for _, spans in units]
    stages = [_stage(span, compared, span.trials, changes) for span in blocks]
    counts = Counter(stage.name for stage in stages)
    shares = {name: counts[name] / len(stages) for name in counts}
    arguments = {
        "frequencies": shares,
        "stages": stages,
        "trials": round(np.median([len(span.trials) for span in blocks])),
        "settings": {"strategies": [each.name for each in compared.values()]},
    }
    people = f"{len(stages)} last blocks, each with its best strategy. {_BOUNDS}"
    return PilotValues(arguments, {"People": people})


def learners_of(pilot: Pilot, changes: Mapping[str, Any]) -> PilotValues:
    """For iDBM: each person's sequence of strategies, or that in each of their phases."""
    compared, learners, lengths, answered = _simulated_strategies(pilot.fit), [], [], 0
    for trials, spans in _units(pilot, _segments(pilot.fit)):
        session = spans[0].session
        shown = trials[session.answered[trials]]
        starts = [trials.searchsorted(np.intersect1d(x.trials, trials)[0]) + 1 for x in spans[1:]]
        learners.append(
            [
                replace(_stage(span, compared, shown, changes), first_trial=int(first))
                for span, first in zip(spans, [1, *starts], strict=True)
            ]
        )
        lengths.append(len(trials))
        answered += len(shown)
    arguments = {
        "learners": learners,
        "trials": round(np.median(lengths)),
        "missed": rounded(1 - answered / sum(lengths)),
        "settings": {"strategies": [each.name for each in compared.values()]},
    }
    return PilotValues(arguments, {"People": f"{len(learners)} sequences. {_BOUNDS}"})


def _segments(fit: Any) -> list[list[Span]]:
    """Each person's most probable sequence or, of a classical fit, their confirmed one."""
    study, people = fit.study, []
    table = fit._ours(fit.segments(confirmed=True) if fit.method == "mle" else fit.segments())
    for session in study.sessions:
        spans, answered = [], np.flatnonzero(session.answered)
        for row in table[table["participant"] == session.participant].itertuples():
            trials = answered[(answered >= row.first_trial - 1) & (answered < row.last_trial)]
            strategy = study.strategies[study.strategy_names.index(row.strategy)]
            spans += [Span(session, trials, strategy, session.scale())] if len(trials) else []
        people.append(spans)
    return people


def _units(pilot: Pilot, spans: list[list[Span]]) -> Iterator[tuple[np.ndarray, list[Span]]]:
    """Each chosen unit's trials, and the spans that reach into them."""
    study = pilot.fit.study
    phases = study.phases
    for unit in np.flatnonzero(pilot.chosen(study.whole_design)):
        person = phases.person[unit] if phases else unit
        trials = np.arange(len(study.sessions[person].responses))
        if phases:
            trials = trials[phases.of_trials[person] == phases.phase[unit]]
        yield trials, [span for span in spans[person] if np.isin(span.trials, trials).any()]


def _simulated_strategies(fit: Any) -> dict[str, Strategy]:
    """By their names in the pilot. A relevant dimension becomes x."""
    if len(fit.model.dimensions) != 2:
        raise DataError("Plans simulate two dimensions, so the pilot must have two.")
    for strategy in fit.strategies:
        if strategy.needs_categories or not is_built_in(strategy):
            raise DataError(f"A pilot must use built-in bounds. Fit it without {strategy.name!r}.")
    count = fit.study.response_count
    on_axes = built_in(2, count)
    by_role = dict(zip(built_in(2, count, by_role=True), on_axes.values(), strict=True))
    return {name: (on_axes | by_role)[name] for name in fit.names}


def _stage(
    span: Span, compared: dict[str, Strategy], shown: np.ndarray, changes: Mapping[str, Any]
) -> Stage:
    """The span's bound in the 0-100 space, for use on the stimuli of the trials `shown`."""
    if "categories" in changes:
        raise DataError("The pilot's bounds belong to its own stimuli, so leave `categories` out.")
    if span.scale.constant:
        raise DataError(
            f"Participant {span.session.participant!r} of the pilot has a block with a constant "
            "dimension. Choose a condition in which both vary."
        )
    session, strategy = span.session, compared[span.strategy.name]
    is_by_role = any(name != each.name for name, each in compared.items())
    stimuli = span.scale.apply(session.stimuli)[
        :, span.scale.by_relevance if is_by_role else [0, 1]
    ]
    parameters, lapse = _bound(strategy, stimuli[span.trials], span)
    answers = session.responses if session.categories is None else session.categories
    answers = np.where(answers == MISSING, session.responses, answers)
    return Stage(
        strategy.name,
        parameters=dict(zip(strategy.parameters, rounded(parameters), strict=True)),
        lapse=None if "lapse" in changes else round(lapse, 3),
        categories=StimulusPool(stimuli[shown].round(4), answers[shown], session.response_count),
    )


def _bound(strategy: Strategy, stimuli: np.ndarray, span: Span) -> tuple[np.ndarray, float]:
    """Clipped z scores keep lapses from passing for noise. Their rate is then fitted."""
    choices = span.session.choices(span.trials)
    if strategy.system == "guessing":
        return strategy.fit(stimuli, choices).parameters, 0.0
    count = span.session.response_count

    def fitted(limit: float) -> tuple[float, np.ndarray, float]:
        row = strategy.fit(stimuli, choices, limit).parameters
        given = strategy.chances(row[None], stimuli)[0, range(len(choices)), choices.astype(int)]
        best = minimize_scalar(
            lambda lapse: -np.log(lapse / count + (1 - lapse) * given).sum(), bounds=(0, 1)
        )
        return best.fun, row, float(best.x)

    limits = [np.inf, -ndtri(span.fit.lapse / 2)]
    return min(map(fitted, dict.fromkeys(limits)), key=lambda each: each[0])[1:]
