"""A Bayesian iDBM fit in words."""

from typing import Any

import pandas as pd

from bayes_judgment.inference.formula import Design
from bayes_judgment.results.posterior import evidence_in_words

NEVER = (
    "Someone who never adopts a strategy, or does not end in it, counts as doing so one trial "
    "after the longest session."
)
IN_PHASES = (
    "The outcomes are for each level of the within-person columns. Trials count from that level's "
    "first, and the longest level takes the place of the longest session."
)
CAPTIONS = {
    "phases": "Each person's outcomes at each level of the within-person columns.",
    "changes": "The switches expected in the first five trials of each known change, beside those "
    "in any other five, and the most probable strategy on either side.",
    "conditions": "Population means with 95% intervals. Sharpening is the steepest fall in a "
    f"bound's noise, in halvings per 100 trials. {NEVER}",
    "effects": "Differences between conditions. Only the rates of switching and sharpening have "
    "Bayes factors. The rate of switching to one strategy is the effect beyond that on all "
    "switches, not the total.",
    "terms": "Bayes factors for an effect on switching in any way, on when people take up each "
    "strategy (timing), on the rate of all switches, on switches to one strategy beyond that, on "
    "the first strategy, and on drift within a strategy.",
    "segments": "Each person's most probable sequence, with median switch trials and bounds. "
    "The probability is the whole sequence's.",
    "participants": "Each person's outcomes, averaged over every sequence.",
    "bounds": "Each segment's parameters in the data's units, with 95% intervals.",
    "switch_counts": "The probability of each number of switches.",
    "sequences": "Each person's most probable sequences.",
    "trials": "The probability of each strategy on each trial, and of a switch at it. With drift, "
    "also the noise in SDs of the stimuli, and where the reported segment's bound lay.",
}
_MOST_CONTRASTS = 6
#: A reported sequence less probable than this is called undecided.
UNSURE = 0.5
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
    if first["probability"] < UNSURE:
        return [
            f"The sequence is undecided. A typical one (p = {first['probability']:.2f}) is {story}."
        ]
    return [f"The most probable sequence (p = {first['probability']:.2f}) is {story}."]


def known_changes(table: pd.DataFrame) -> str:
    changed = (table["before"] != table["after"]).sum()
    return (
        f"In the first trials after a known change, people switched {table['switches'].mean():.2g} "
        f"times, against {table['usual_switches'].mean():.2g} in as many other trials. The most "
        f"probable strategy changed at {changed} of their {len(table)} known changes."
    )


def by_condition(
    design: Design, cells: list[int], conditions: pd.DataFrame, strategy: str
) -> list[str]:
    sentences = []
    for cell in cells:
        label = design.cell_labels[cell]
        own = conditions[cell :: len(design.cell_labels)].set_index("parameter")
        sentences.append(
            f"{f'In {label}, people' if design.factors else 'People'} switched "
            f"{_estimate(own.loc['switches'], '.1f')} times. They spent "
            f"{_estimate(own.loc[f'share_{strategy}'], '.0%')} of trials in {strategy}, and "
            f"{_estimate(own.loc[f'ends_in_{strategy}'], '.0%')} ended in it."
        )
    sentences[0] += " (Brackets hold 95% intervals.)"
    return sentences


def differences(
    effects: pd.DataFrame, terms: pd.DataFrame, strategy: str, has_phases: bool
) -> list[str]:
    sentences = []
    for contrast in effects["contrast"].unique()[:_MOST_CONTRASTS]:
        own = effects[effects["contrast"] == contrast].set_index("parameter")
        second = (
            f"the share of trials in it by {_estimate(own.loc[f'share_{strategy}'], '+.2f')}"
            if has_phases
            else "the trial on which it is first adopted by "
            + _estimate(own.loc[f"adopted_{strategy}"], "+.0f")
        )
        sentences.append(
            f"{contrast}: the chance of ending in {strategy} differs by "
            f"{_estimate(own.loc[f'ends_in_{strategy}'], '+.2f')}, and {second}."
        )
    subjects = {
        "switching": "switching in any way",
        "timing": "when people take up each strategy",
        f"switch_to_{strategy}": f"switches to {strategy} in particular",
        "first_strategy": "the first strategy",
        "sharpening": "how fast a bound sharpens without a switch",
    }
    return sentences + [
        f"Effect of {row.term} on {subjects[row.parameter]}: "
        f"{evidence_in_words(row.bf10, row.bf10_is_bound)}."
        for row in terms[terms["parameter"].isin(subjects)].itertuples()
    ]


def notes(probabilities: pd.Series, checks: dict[str, Any]) -> list[str]:
    found = [NEVER] if len(probabilities) > 1 else []
    if unsure := int((probabilities < UNSURE).sum()):
        found.append(
            f"For {unsure} of {len(probabilities)} participants, the sequence is undecided: the "
            f"one shown is typical, but has a probability under {UNSURE}. Rely on trials() and "
            "conditions(), which average over all sequences."
        )
    if checks["min_effective_histories"] < _FEW_HISTORIES:
        found.append(
            f"One participant's results rest on about {checks['min_effective_histories']:.0f} "
            "sampled histories, so their probabilities are rough."
        )
    return found


def _estimate(row: Any, style: str) -> str:
    style = style.replace(".", "z.")  # no minus before a zero
    return f"{row['mean']:{style}} [{row['low']:{style}}, {row['high']:{style}}]"
