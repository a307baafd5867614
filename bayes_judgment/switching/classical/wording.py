"""The classical search's results in words."""

from typing import Any

import pandas as pd

from bayes_judgment.categorization.classical.comparison import TIE
from bayes_judgment.inference.classical import p_in_words
from bayes_judgment.switching.classical.confirmation import SWITCH_PARAMETERS
from bayes_judgment.switching.classical.search import SearchSettings

_MOST_CONTRASTS = 3
_SIGNIFICANT = 0.05

CAPTIONS = {
    "confirmed_conditions": "Means with 95% intervals, from the switches that survive a lapse "
    "rate. A strategy is kept if the person ends in it. Someone who ends in another counts as the "
    "longest session + 1, and is left out of the rows that end in “if it is”.",
    "confirmed_effects": "Differences between those means. The answer rests on these.",
    "confirmed_phases": "Each person's outcomes at each level of the within-person columns. Trials "
    "count from that level's first.",
    "confirmed_participants": "Each person's sequence of strategies between confirmed switches.",
    "confirmed_segments": "Each stretch between confirmed switches, with its lapse rate.",
    "conditions": "The same means from all the switches that the search found, as in the paper.",
    "effects": "Differences between those means. A difference in lapses alone can cause them.",
    "participants": "Each person's sequence, with its BIC beside whole-session DBM's.",
    "segments": "Each stretch of trials, with its bound in the data's units.",
    "switches": "Each switch model as it was named when found. The next stretch may turn "
    "out to follow another strategy. A confirmed switch survives a lapse rate.",
    "models": "The sequence found, beside each strategy fitted to the whole session.",
}


def cell(where: str, endings: str, found: pd.Series, measures: pd.DataFrame, strategy: str) -> str:
    """One condition's last strategies and confirmed outcomes, beside the switches `found`."""
    means = measures.mean().dropna()
    text = f"The last strategy{where} was {endings}."
    if "switches" in means:
        text += (
            f" Of the {found.mean():.2f} switches a person that the search found, "
            f"{means['switches']:.2f} were confirmed."
        )
    if (kept := means.get(f"kept_from_{strategy}_if_kept")) is not None:
        text += f" Those who ended in {strategy} kept it from trial {kept:.0f} on average."
    return text


def differences(effects: pd.DataFrame, strategy: str) -> list[str]:
    """The formula's first few contrasts, whatever they show."""
    outcomes = {
        f"share_{strategy}": f"the share of trials in {strategy}",
        "switches": "the number of confirmed switches",
        f"kept_from_{strategy}": f"the trial from which {strategy} is kept (counted as just after "
        "the longest session for those who end otherwise)",
    }
    sentences = []
    for name, words in outcomes.items():
        rows = effects[effects["parameter"] == name].head(_MOST_CONTRASTS).dropna(subset="low")
        parts = [f"{row.contrast} is {row.mean:z.2f} ({_test(row)})" for row in rows.itertuples()]
        doubts = _hidden_by_lapses(rows, effects) if name == "switches" else []
        sentences += [" ".join([f"In {words}, {'; '.join(parts)}.", *doubts])] if parts else []
    return sentences


def _test(row: Any) -> str:
    if pd.isna(row.p_value):
        return "with no variation between people to test it against"
    return f"95% interval {row.low:.2f} to {row.high:.2f}, {p_in_words(row.p_value)}"


def _hidden_by_lapses(switches: pd.DataFrame, effects: pd.DataFrame) -> list[str]:
    """No retest restores the switches that the search misses in noisy responses."""
    lapses = effects[effects["parameter"] == "lapse"]
    both = switches.merge(lapses, on="contrast", suffixes=("", "_lapse"))
    are_clear = (both[["p_value", "p_value_lapse"]] < _SIGNIFICANT).all(axis=1)
    return [
        f"But for {row.contrast} the lapse rate differs too, by {row.mean_lapse:.2f}, and lapses "
        "hide switches, so this does not show a difference in switching."
        for row in both[are_clear & (both["mean"] * both["mean_lapse"] < 0)].itertuples()
    ]


def unconfirmed(dropped: int, found: int) -> str:
    """Why the paper's tables differ from the answer."""
    return (
        f"{dropped} of the {found} switches that the search found do not survive a lapse rate, and "
        "the answer leaves them out. So do the tables whose names begin with confirmed, and any "
        "call with confirmed=True. The others count them all, as the paper does."
    )


def overall_fit(people: pd.DataFrame) -> str:
    """The overall BIC beside whole-session DBM's."""
    better = (people["dbm_bic"] - people["bic"] > TIE).sum()
    return (
        f"Mean BIC is {people['bic'].mean():.1f} with all the switches found and "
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
        "skipped. Going beyond that paper, we retested each switch with a lapse rate in every "
        "bound. The switch with the least support was dropped, and its stretches joined, until "
        "each remaining one lowered the BIC of its two stretches, with the switch trial counted as "
        f"{SWITCH_PARAMETERS} parameters. Each confirmed switch was moved to the trial that "
        "best divided its stretches, whose strategies were chosen by BIC with a lapse rate. "
        "Conditions were compared on the number of confirmed switches, and on the trial from "
        "which the last strategy was kept, by Welch's t test."
    )
