"""Whom and what a fit was made from, in words for a methods section."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from bayes_judgment.data import Trials

_MOST_LEVELS = 12


def joined_by_and(parts: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def span(sizes: Sequence[int]) -> str:
    """Such as "285 to 300", or one number if all are alike."""
    return f"{min(sizes)}" if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"


def levels_in_words(trials: Trials, factor: str) -> str:
    """A factor's levels, with the participants who had each."""
    by_level = pd.Series(trials.person).groupby(trials.table.factor(factor), observed=True)
    people = by_level.nunique()
    if len(people) > _MOST_LEVELS:
        return f"The factor {factor} had {len(people)} levels, with n = {span(list(people))} each."
    levels = joined_by_and(f"{level} (n = {count})" for level, count in people.items())
    return f"The levels of {factor} were {levels}."


def preparation_in_words(trials: Trials) -> str:
    """How the table was reshaped and extended. Nothing if it was not."""
    steps = trials.table.steps
    return f"The data were prepared as follows: {'. '.join(steps)}." * bool(steps)


def left_out_in_words(trials: Trials) -> str:
    """Every reason that rows were left out, with their number. Nothing if none was."""
    reasons = [
        f"{re.sub(r' \((keep|drop)\)$', '', entry.reason)} ({entry.rows:,})"
        for entry in trials.ledger
    ]
    return f"Rows were left out for these reasons: {'; '.join(reasons)}." * bool(reasons)
