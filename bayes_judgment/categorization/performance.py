"""Excluding people by their missed trials and their share of correct responses."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayes_judgment.categorization.keys import MISSING, KeyMap
from bayes_judgment.categorization.responses import code_categories
from bayes_judgment.data import DataError, Selection, Trials, listing
from bayes_judgment.data.performance import Measure, missed_trials, share_of, without_performers

_FAR_BELOW_CHANCE = 2 / 3  # as a share of chance


def asks_for_performance(exclude: Selection | None) -> bool:
    """Whether `exclude` needs the responses."""
    if "learned_nothing" in (exclude or {}):
        raise DataError(
            "`exclude`: 'learned_nothing' is about judgments. For categorization, use accuracy, as "
            "in {'accuracy': {'below': 0.55, 'last': 100}}."
        )
    return not {"accuracy", "missed"}.isdisjoint(exclude or {})


def without_poor_performers(
    trials: Trials,
    arguments: Mapping[str, Any],
    responses: np.ndarray,
    keys: KeyMap,
    category_labels: Any,
) -> tuple[Trials, list[str]]:
    """The trials of those who remain, and notes on those who do not."""
    exclude, column, answered = arguments["exclude"], arguments["category"], responses != MISSING
    missed = missed_trials(trials, ~answered)
    if "accuracy" not in exclude:
        return without_performers(trials, exclude, missed), []
    if column is None:
        raise DataError("To exclude by accuracy, name the column of correct answers in `category`.")
    categories = np.full(len(trials), MISSING)
    categories[answered], _ = code_categories(
        trials.table.take(answered), column, responses[answered], keys, category_labels
    )

    def accuracy(rows: np.ndarray) -> np.ndarray:
        return share_of(trials, responses == categories, rows & (categories != MISSING))

    left = without_performers(trials, exclude, missed, Measure("accuracy", "accuracy", accuracy))
    far_below = [
        person
        for each in left.excluded
        if each.reason.startswith("accuracy")
        for person, value in each.people.items()
        if value < _FAR_BELOW_CHANCE / len(keys)
    ]
    note = (
        f"The accuracy for which {listing(far_below, 100)} were excluded is far below chance. If "
        "they had the keys the other way round, say so with `labels_by`, and they may stay."
    )
    return left, [note] if far_below else []
