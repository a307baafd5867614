"""The methods paragraph's account of Bayesian iDBM."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from bayes_judgment.categorization.bayes.admission import SMALLEST_RULE_SIDE
from bayes_judgment.categorization.bayes.drift import (
    LOOSEST,
    SPEED_RANGE,
    SPEEDS,
    shortest_half_time,
)
from bayes_judgment.categorization.bayes.families import TURN
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.results.data_in_words import joined_by_and, span
from bayes_judgment.switching.bayes.periods import PARTS, TRIALS_AFTER_CHANGE
from bayes_judgment.switching.bayes.priors import (
    MOST_AFTER_CHANGE,
    MOST_LEAVING,
    MOST_SWITCHING,
    SWITCHING_SLOTS,
)
from bayes_judgment.switching.bayes.reach import local_spread
from bayes_judgment.switching.bayes.wording import IN_PHASES, NEVER

RUBIN_1981 = "Rubin, D. B. (1981). The Bayesian bootstrap. The Annals of Statistics, 9(1), 130-134."
_SWITCHES = (
    "On any trial a participant could begin a new segment, with a strategy, bound, noise and lapse "
    f"rate of its own, ordinarily with a chance of at most {MOST_SWITCHING}. The number, order and "
    "positions of the switches were summed out by a forward recursion."
)
_BINS = (
    "For sampling, that sum was condensed into {bins} bins of trials, which moved no group "
    "parameter by more than an estimated {binning_error:.2f} posterior SDs."
)
_TIME_COURSE = (
    "The rates of switching followed cubic trends over {}, and the chance of giving up a bound for "
    f"another strategy was at most {MOST_LEAVING} a trial."
)
_CHANGES = (
    f"The task changed {{}}. The first {TRIALS_AFTER_CHANGE} trials after a change had rates of "
    f"their own, on which the chance of giving up a bound could reach {MOST_AFTER_CHANGE}."
)
_DRIFT = (
    "Within a segment, a built-in bound could sharpen or move without a switch. In sharpening, "
    f"sigma began at {LOOSEST:g} SDs of the stimuli and, from an unknown onset, fell "
    f"exponentially to its floor, at one of {SPEEDS} ranges of speed with half-times from "
    "{:g} to {:g} trials. Half of the sharpening bounds also moved. A moving bound changed "
    "linearly over the session: a criterion's shift had the SD of its prior, and a linear bound's "
    f"turn an SD of {TURN} radians."
)
_PAIRED = "Their differences come from a wild bootstrap, with t-distributed multipliers."
_RULES = f"A one-dimensional rule needed only {SMALLEST_RULE_SIDE:.0%} of the stimuli on each side."
_RUNS = (
    "For the {} participants whose stimuli came in runs of similar ones, sigma was scaled to the "
    "SD within a run, and a new bound's prior favoured the stimuli being shown."
)
_NAMES_ARE_EARNED = (
    "A segment whose bound predicted the responses no better than chance was reported as guessing. "
    "A brief segment near chance was joined to the next, if that one's bound also began near "
    "chance."
)


def is_of_first_release(options: Mapping[str, Any]) -> bool:
    """Its saved fits have constant rates, no drift, and no discount on bounds that mimic a rule."""
    return "drift" not in options


def exceptions_in_words(study: CategorizationStudy, options: Mapping[str, Any]) -> list[str]:
    """Where iDBM treats bounds otherwise than DBM does."""
    if is_of_first_release(options):
        return []
    if study.response_count > 2:
        return [_NAMES_ARE_EARNED]
    in_runs = sum(local_spread(each.stimuli[each.answered]) < 1 for each in study.sessions)
    return [_RULES, *[_RUNS.format(in_runs)] * bool(in_runs), _NAMES_ARE_EARNED]


def _changes_in_words(changes: Sequence[np.ndarray]) -> str:
    if len({tuple(each) for each in changes}) > 1:
        return _CHANGES.format(f"on {span(list(map(len, changes)))} known trials in each session")
    trials = joined_by_and(str(place + 1) for place in changes[0])
    return _CHANGES.format(f"on trial{'s' * (len(changes[0]) > 1)} {trials}")


def model_in_words(
    study: CategorizationStudy,
    options: Mapping[str, Any],
    checks: Mapping[str, Any],
    variables: Collection[Any],
) -> str:
    """`variables` are those of the posterior, and tell which priors were used."""
    is_current, priors, design = not is_of_first_release(options), study.priors, study.whole_design
    sentences = [
        "We fitted a hierarchical Bayesian version of iterative decision bound modeling (Hélie et "
        "al., 2017)."
    ]
    if options["allow_switches"]:
        parts = f"{PARTS} equal parts of the session"
        if study.phases:
            parts = f"up to three equal parts of each level of {', '.join(study.phases.levels)}"
        sentences += [
            _SWITCHES,
            _BINS.format_map(checks),
            *[_TIME_COURSE.format(parts)] * is_current,
            *([_changes_in_words(study.changes)] if study.changes else []),
        ]
    else:
        sentences.append("Each participant kept one strategy throughout.")
    shortest = shortest_half_time(study.longest)
    sentences += [_DRIFT.format(shortest, shortest * SPEED_RANGE)] * bool(options.get("drift"))
    sentences += [f"The group's parameters were regressed on {design.text}."] * bool(design.terms)
    used = [
        name
        for name in SWITCHING_SLOTS
        if name in variables or (name == "first_strategy" and len(study.strategies) > 1)
    ]
    listed = "; ".join(f"{priors.meanings[name]}, {priors[name]}" for name in used)
    sentences.append(f"The priors were: {listed}.")
    if len(study.sessions) > 1:
        sentences.append(
            "Population means of the outcomes come from the participants' posterior histories by "
            "the Bayesian bootstrap (Rubin, 1981), with one history simulated from the model added "
            f"to each cell{', centred on the mean of its participants' * is_current}."
        )
        sentences += [_PAIRED] * bool(study.phases)
    never = f"{NEVER.removesuffix('.')} (trial {study.longest + 1})."
    return " ".join([*sentences, *([NEVER, IN_PHASES] if study.phases else [never])])
