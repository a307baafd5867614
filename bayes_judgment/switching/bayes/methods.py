"""The methods paragraph's account of Bayesian iDBM."""

from collections.abc import Collection, Mapping
from typing import Any

from bayes_judgment.categorization.bayes.admission import DISTINCT_SHARE, SMALLEST_RULE_SIDE
from bayes_judgment.categorization.bayes.drift import LOOSEST, SHORTEST_HALF_TIME, SPEEDS
from bayes_judgment.categorization.bayes.families import TURN
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.switching.bayes.periods import PARTS, TRIALS_AFTER_CHANGE
from bayes_judgment.switching.bayes.priors import (
    MOST_AFTER_CHANGE,
    MOST_LEAVING,
    MOST_SWITCHING,
    SWITCHING_SLOTS,
)
from bayes_judgment.switching.bayes.wording import IN_PHASES, NEVER

RUBIN_1981 = "Rubin, D. B. (1981). The Bayesian bootstrap. The Annals of Statistics, 9(1), 130-134."
_SWITCHES = (
    "On any trial a participant could begin a new segment, with a strategy, bound, noise and lapse "
    f"rate of its own, with a chance of at most {MOST_SWITCHING}. The number, order and positions "
    "of the switches were summed out by a forward recursion."
)
_TIME_COURSE = (
    "The rates of switching followed cubic trends over {}, and the chance of giving up a bound for "
    f"another strategy was at most {MOST_LEAVING} a trial."
)
_CHANGES = (
    f"The first {TRIALS_AFTER_CHANGE} trials after each known change had rates of their own, of at "
    f"most {MOST_AFTER_CHANGE}."
)
_DRIFT = (
    "Within a segment, a built-in bound could sharpen or move without a switch. In sharpening, "
    f"sigma began at {LOOSEST:g} SDs of the stimuli and, from an unknown onset, fell "
    f"exponentially to its floor, at one of {SPEEDS} ranges of speed with half-times from "
    f"{SHORTEST_HALF_TIME} "
    "trials up. Half of the sharpening bounds also moved. A moving bound changed linearly over the "
    "session: a criterion's shift had the SD of its prior, and a linear bound's turn an SD of "
    f"{TURN} radians."
)
_PAIRED = "Their differences come from a wild bootstrap, with t-distributed multipliers."
DISTINCT_BOUNDS = (
    f"A one-dimensional rule needed only {SMALLEST_RULE_SIDE:.0%}. Any other bound's prior weight "
    f"was multiplied by min(1, d / {DISTINCT_SHARE})², where d is the share of the stimuli that "
    "the nearest such rule answered otherwise. For anyone whose stimuli came in runs, sigma was "
    "scaled to their local SD, and a new bound's prior favoured the stimuli being shown. "
)
NAMES_ARE_EARNED = (
    "A stretch that its bound predicted no better than chance was reported as guessing, and a "
    "brief stretch near chance before a bound that began no better as part of that bound."
)


def is_of_first_release(options: Mapping[str, Any]) -> bool:
    """Its saved fits have constant rates, no drift, and no discount on bounds that mimic a rule."""
    return "drift" not in options


def model_in_words(
    study: CategorizationStudy, options: Mapping[str, Any], variables: Collection[Any]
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
            *[_TIME_COURSE.format(parts)] * is_current,
            *[_CHANGES] * bool(study.changes),
        ]
    else:
        sentences.append("Each participant kept one strategy throughout.")
    sentences += [_DRIFT] * bool(options.get("drift"))
    sentences += [f"The model's formula was {design.text}."] * bool(design.terms)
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
    return " ".join([*sentences, NEVER, *[IN_PHASES] * bool(study.phases)])
