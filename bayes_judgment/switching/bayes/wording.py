"""A Bayesian iDBM fit in words."""

from typing import Any

import pandas as pd

from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.inference.formula import Design
from bayes_judgment.results.posterior import evidence_in_words
from bayes_judgment.switching.bayes.binning import BINNING_TOLERANCE
from bayes_judgment.switching.bayes.priors import SWITCHING_SLOTS
from bayes_judgment.switching.bayes.rates import MOST_SWITCHING

RUBIN_1981 = "Rubin, D. B. (1981). The Bayesian bootstrap. The Annals of Statistics, 9(1), 130-134."
NEVER = (
    "Someone who never adopts a strategy, or does not end in it, counts as doing so one trial "
    "after the longest session."
)
CAPTIONS = {
    "conditions": "Population means with 95% intervals. share is of trials, ends_in is of people, "
    f"adopted is the first trial in a strategy, and kept_from begins its last run. {NEVER}",
    "effects": "Differences between conditions. switch_rate and switch_to are in log-odds, and "
    "only they have Bayes factors. switch_to is the effect beyond switch_rate, not the total.",
    "terms": "Bayes factors for an effect on switching in any way, on the rate of all switches, on "
    "switches to one strategy beyond that, and on the first strategy.",
    "segments": "Each person's most probable sequence, with median switch trials and bounds. "
    "probability is the whole sequence's.",
    "participants": "Each person's outcomes, averaged over every sequence.",
    "bounds": "Each segment's parameters in the data's units, with 95% intervals.",
    "switch_counts": "The probability of each number of switches.",
    "sequences": "Each person's most probable sequences.",
    "trials": "The probability of each strategy on each trial, and of a switch at it.",
}
_MOST_CONTRASTS = 6
_UNSURE = 0.5
_FEW_HISTORIES = 100


def one_person(segments: pd.DataFrame) -> list[str]:
    later = [
        f"{row.strategy} from trial {row.first_trial} (95% interval {row.first_trial_low} to "
        f"{row.first_trial_high})"
        for row in segments[1:].itertuples()
    ]
    first = segments.iloc[0]
    story = (
        ", then ".join([first["strategy"], *later]) if later else f"{first['strategy']} throughout"
    )
    return [f"The most probable sequence (p = {first['probability']:.2f}) is {story}."]


def by_condition(design: Design, conditions: pd.DataFrame, strategy: str) -> list[str]:
    sentences = []
    for cell, label in enumerate(design.cell_labels):
        own = conditions[cell :: len(design.cell_labels)].set_index("parameter")
        sentences.append(
            f"{f'In {label}, people' if design.factors else 'People'} switched "
            f"{_estimate(own.loc['switches'], '.1f')} times. They spent "
            f"{_estimate(own.loc[f'share_{strategy}'], '.0%')} of trials in {strategy}, and "
            f"{_estimate(own.loc[f'ends_in_{strategy}'], '.0%')} ended in it."
        )
    return sentences


def differences(effects: pd.DataFrame, terms: pd.DataFrame, strategy: str) -> list[str]:
    sentences = []
    for contrast in effects["contrast"].unique()[:_MOST_CONTRASTS]:
        own = effects[effects["contrast"] == contrast].set_index("parameter")
        sentences.append(
            f"{contrast}: the chance of ending in {strategy} differs by "
            f"{_estimate(own.loc[f'ends_in_{strategy}'], '+.2f')}, and the trial on which it is "
            f"first adopted by {_estimate(own.loc[f'adopted_{strategy}'], '+.0f')}."
        )
    subjects = {
        "switching": "switching in any way",
        f"switch_to_{strategy}": f"switches to {strategy} in particular",
        "first_strategy": "the first strategy",
    }
    return sentences + [
        f"{row.term} on {subjects[row.parameter]}: "
        f"{evidence_in_words(row.bf10, row.bf10_is_bound)}."
        for row in terms[terms["parameter"].isin(subjects)].itertuples()
    ]


def notes(probabilities: pd.Series, checks: dict[str, Any]) -> list[str]:
    found = [NEVER] if len(probabilities) > 1 else []
    if unsure := int((probabilities < _UNSURE).sum()):
        found.append(
            f"For {unsure} of {len(probabilities)} participants, the most probable sequence has a "
            f"probability under {_UNSURE}. Rely on trials() and conditions(), which average over "
            "all sequences."
        )
    if not checks["binning_error"] <= BINNING_TOLERANCE:
        found.append(
            f"Binning the switch points may have moved estimates by {checks['binning_error']:.2f} "
            f"posterior SDs. Fit again with bins={2 * checks['bins']}."
        )
    if checks["min_effective_histories"] < _FEW_HISTORIES:
        found.append(
            f"One participant's results rest on about {checks['min_effective_histories']:.0f} "
            "sampled histories, so their probabilities are rough."
        )
    return found


def model_in_words(design: Design, priors: Priors, allow_switches: bool, people: int) -> str:
    names = [name for name in SWITCHING_SLOTS if design.terms or not name.endswith("effect")]
    if allow_switches:
        process = (
            "On any trial a participant could begin a new segment, with a strategy, bound, noise "
            f"and lapse rate of its own, with a chance of at most {MOST_SWITCHING}. "
            "The number, order and positions of the switches were "
            "summed out by a forward recursion."
        )
    else:
        process = "Each participant kept one strategy throughout."
        names = [name for name in names if name.startswith("first")]
    formula = f" The model's formula was {design.text}." if design.terms else ""
    listed = "; ".join(f"{priors.meanings[name]}, {priors[name]}" for name in names)
    means = (
        "Population means of the outcomes come from the participants' posterior histories by the "
        "Bayesian bootstrap (Rubin, 1981), with one history simulated from the model added to "
        "each cell. "
    )
    return (
        "We fitted a hierarchical Bayesian version of iterative decision bound modeling (Hélie et "
        f"al., 2017). {process}{formula} The priors were: {listed}. "
        f"{means if people > 1 else ''}{NEVER}"
    )


def _estimate(row: Any, style: str) -> str:
    return f"{row['mean']:{style}} [{row['low']:{style}}, {row['high']:{style}}]"
