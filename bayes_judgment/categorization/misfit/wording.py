"""A misfit in words."""

import numpy as np
import pandas as pd

from bayes_judgment.categorization.misfit.check import is_widespread
from bayes_judgment.data import listing

_MOST_NAMED = 6


def caution(people: pd.DataFrame, offered: list[str] | None) -> list[str]:
    """One paragraph from the table of `misfit`, or nothing if nobody is at fault.

    `offered` is None if a strategy is the user's own, which cannot be asked for by name.
    """
    at_fault = people[people["missed"] | people["above_chance"]]
    if at_fault.empty:
        return []
    sentences = [
        f"This fit does not describe {len(at_fault)} of {len(people)} "
        f"{'people' if len(people) > 1 else 'person'} "
        f"({listing(at_fault['participant'], _MOST_NAMED)}), so do not rely on the strategies "
        "that it gives them."
    ]
    if len(missed := people[people["missed"]]):
        sentences.append(
            f"For {len(missed)}, its predicted probability of a response is off by about "
            f"{missed['prediction_error'].mean():.2f}."
        )
    if len(guessers := people[people["above_chance"]]):
        accuracy, chance = np.average(
            guessers[["guess_accuracy", "chance"]], axis=0, weights=guessers["guesses"]
        )
        sentences.append(
            f"For {len(guessers)}, the responses that it calls guesses are {accuracy:.0%} correct, "
            f"where chance is {chance:.0%}."
        )
    advice = _advice(at_fault["better_strategy"], offered)
    return [" ".join([*sentences, advice, "`misfit()` has each person's figures."])]


def verdict(people: pd.DataFrame) -> str:
    """The answer to "Does the model fit?", from the table of `misfit`."""
    count = (people["missed"] | people["above_chance"]).sum()
    if not count:
        return "No misfit was found: nobody's responses are clearly far from the fit's predictions."
    if is_widespread(people):
        return f"No: it does not describe {count} of {len(people)} people. See the warning above."
    return f"Mostly: no clear misfit was found for {len(people) - count} of {len(people)} people."


def _advice(better: pd.Series, offered: list[str] | None) -> str:
    counts = better[better != ""].value_counts()
    if counts.empty:
        return (
            "No other built-in strategy fits them clearly better. They may change their bounds "
            "faster than this fit can follow, or use a strategy that you would have to add."
        )
    parts = [f"{name} for {count}" for name, count in counts.items()]
    names = counts.index.tolist()
    change = f"strategies={[*offered, *names]}" if offered else f"{names} added to `strategies`"
    return (
        f"A strategy that was not offered fits better: {', '.join(parts)}. Fit again with {change}."
    )
