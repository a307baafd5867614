"""Excluding people by how well their judgments follow the criterion."""

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Trials
from bayes_judgment.data.performance import Measure, without_performers
from bayes_judgment.data.settings import check_flags
from bayes_judgment.judgment.analyses import behaviour
from bayes_judgment.judgment.description import Description


def without_poor_judges(described: Description) -> Trials:
    """Apply `accuracy` and `learned_nothing` of `exclude`."""
    exclude, trials = described.arguments["exclude"] or {}, described.trials

    def correlation(rows: np.ndarray) -> np.ndarray:
        criterion = behaviour.criterion_values(described, trials.table)[rows]
        _require_criterion(described, "accuracy", np.isfinite(criterion))
        judgments = trials.table.numbers(described.roles.judgment)[rows]
        found = behaviour.correlations(trials.person[rows], criterion, judgments, len(trials.ids))
        # Judgments that never change follow the criterion no better than random ones.
        return found["r"].fillna(0).where(found["x_varies"]).to_numpy()

    words = "the correlation of judgments with the criterion"
    left = without_performers(trials, exclude, Measure("accuracy", words, correlation, (-1, 1)))
    is_screened = exclude.get("learned_nothing", False)
    check_flags(learned_nothing=is_screened)
    if not is_screened:
        return left
    training = behaviour.end_of_training(described)
    screen = behaviour.learning_screen(described, training or trials.table)
    screen = screen.set_axis(pd.Index(trials.ids)).loc[left.ids]
    _require_criterion(described, "learned_nothing", screen["n"].to_numpy() > 1)
    when = "at the end of training" if training else "in the fitted trials"
    reason = f"judgments {when} do not correlate positively with the criterion"
    return left.without_people(reason, screen["r"][screen["learned_nothing"]].to_dict())


def _require_criterion(described: Description, name: str, is_known: np.ndarray) -> None:
    if not is_known.any():
        raise DataError(
            f"To exclude by {name!r}, the trials need their true values in "
            f"{described.roles.criterion!r}."
        )
