"""The classical search's results in words."""

import pandas as pd

from bayes_judgment.categorization.classical.base_fit import SHARE_METHODS
from bayes_judgment.categorization.classical.comparison import TIE
from bayes_judgment.inference.classical import p_in_words
from bayes_judgment.switching.classical.search import SearchSettings

_MOST_CONTRASTS = 3

CAPTIONS = {
    "conditions": "Means with 95% intervals. kept_from is the trial from which a strategy "
    "is kept to the end. Someone who ends in another counts as the longest session + 1, and "
    "is left out of the rows marked if_kept.",
    "participants": "Each person's sequence, with its BIC beside whole-session DBM's.",
    "segments": "Each stretch of trials, with its bound in the data's units.",
    "switches": "Each switch model as it was named when found. The next stretch may turn "
    "out to follow another strategy.",
    "models": "The sequence found, beside each strategy fitted to the whole session.",
}


def cell(where: str, endings: str, measures: pd.DataFrame, strategy: str) -> str:
    """One condition's last strategies and mean outcomes."""
    means = measures.mean().dropna()
    text = f"The last strategy{where} was {endings}."
    if "switches" in means:
        text += f" The search found {means['switches']:.2f} switches a person."
    if (kept := means.get(f"kept_from_{strategy}_if_kept")) is not None:
        text += f" Those who ended in {strategy} kept it from trial {kept:.0f} on average."
    return text


def differences(effects: pd.DataFrame, strategy: str) -> list[str]:
    """The formula's first few contrasts, whatever they show."""
    outcomes = {
        "switches": "the number of switches",
        f"kept_from_{strategy}": f"the trial from which {strategy} is kept (counted as just after "
        "the longest session for those who end otherwise)",
    }
    sentences = []
    for name, words in outcomes.items():
        rows = effects[effects["parameter"] == name].head(_MOST_CONTRASTS).dropna(subset="p_value")
        parts = [
            f"{row.contrast} is {row.mean:.2f} (95% interval {row.low:.2f} to {row.high:.2f}, "
            f"{p_in_words(row.p_value)})"
            for row in rows.itertuples()
        ]
        sentences += [f"In {words}, {'; '.join(parts)}."] if parts else []
    return sentences


def overall_fit(people: pd.DataFrame) -> str:
    """The overall BIC beside whole-session DBM's."""
    better = (people["dbm_bic"] - people["bic"] > TIE).sum()
    return (
        f"Mean BIC is {people['bic'].mean():.1f} with the switches and "
        f"{people['dbm_bic'].mean():.1f} with one strategy for the whole session; the switches fit "
        f"better for {better} of {len(people)}."
    )


def methods(names: list[str], settings: SearchSettings) -> str:
    """A paragraph for a paper."""
    return (
        "Strategy switches were identified by iterative decision bound modeling (Hélie et al., "
        f"2017) with the basic models {', '.join(names)}, on each participant's stimuli "
        f"rescaled to 0-100. The window began with {settings.window} responses. A switch was "
        f"accepted when one switch model had the lowest BIC in {settings.run} consecutive "
        f"windows, with a variance of the switch trial below {settings.variance:g} and at "
        f"least {settings.shortest} responses on either side. Trials with no response were "
        "skipped. Conditions were compared on the number of switches, and on the trial from "
        f"which the last strategy was kept, by Welch's t test. {SHARE_METHODS}"
    )
