"""Excluding people by a measure of their performance, which the model supplies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, listing
from bayes_judgment.data.exclusion import within
from bayes_judgment.data.selection import Selection, describe_rule
from bayes_judgment.data.text import as_list
from bayes_judgment.data.trials import Trials


@dataclass(frozen=True)
class Measure:
    """What a name in `exclude` means for one model."""

    name: str
    words: str
    of_people: Callable[[np.ndarray], np.ndarray]  # from a mask of trials to each person's value
    scale: tuple[float, float] = (0, 1)


def share_of(trials: Trials, holds: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each person, the share of these trials on which something holds, or NaN."""
    return pd.Series(holds, dtype=float).where(among).groupby(trials.person).mean().to_numpy()


def missed_trials(trials: Trials, is_missed: np.ndarray) -> Measure:
    """The share of trials with no response."""
    words = "the share of missed trials"
    return Measure("missed", words, lambda rows: share_of(trials, is_missed, rows))


def without_performers(trials: Trials, exclude: Selection | None, *measures: Measure) -> Trials:
    """Without the people who meet a criterion that `exclude` gives for one of the measures."""
    left = trials
    for measure in measures:
        for rule in as_list((exclude or {}).get(measure.name)):
            bounds, rows, stretch = _parts(trials, measure.name, rule)
            values = pd.Series(measure.of_people(rows), trials.ids)[left.ids]
            if values.isna().any():
                raise DataError(
                    f"`exclude`: {measure.words}{stretch} is unknown for "
                    f"{listing(values.index[values.isna()])}, for lack of trials that count. "
                    "Exclude them by their ids, or with {'missed': {'above': 0.5}}."
                )
            meets = within(bounds, values.to_numpy(), measure.name, measure.scale)
            reason = f"{measure.words}{stretch} is {describe_rule(bounds)}"
            left = left.without_people(reason, values[meets].to_dict())
    return left


def _parts(trials: Trials, name: str, rule: Any) -> tuple[dict[str, Any], np.ndarray, str]:
    """A rule's range, the trials that it is about, and those in words."""
    if not isinstance(rule, Mapping):
        example = {"above": 0.1} if name == "missed" else {"below": 0.55}
        raise DataError(f"`exclude`: {name!r} takes a range, as in { {name: example} }.")
    bounds = dict(rule)
    count = bounds.pop("last", None)
    if count is None:
        return bounds, np.ones(len(trials), dtype=bool), ""
    if not isinstance(count, Integral) or not 0 < int(count) <= trials.lengths.max():
        raise DataError(
            f"`exclude`: 'last' takes a number of trials from 1 to {trials.lengths.max()}, not "
            f"{count!r}."
        )
    rows = trials.position >= trials.lengths[trials.person] - count
    return bounds, rows, f" in the last {count} trials"
