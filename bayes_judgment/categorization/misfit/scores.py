"""Two signs that a fit leaves something unexplained. Each is a sum that is 0 on average if not."""

from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.keys import MISSING

NEIGHBOURS = 10
# No response is taken to be so certain that one stray key press proves a misfit.
_LEAST_CHANCE = 0.01


class Score(NamedTuple):
    """A sum over `trials`, and its variance if the fit is right. Scores add up field by field."""

    total: float = 0.0
    variance: float = 0.0
    trials: float = 0.0


def shared_error(span: Span, chances: np.ndarray) -> Score:
    """Each trial's residual, times the mean residual of the most similar stimuli in the span.

    Noise cancels, as no trial is its own neighbour. The mean therefore estimates the squared
    error of the predicted `chances` (trial, code), whatever the shape of the person's true bound.
    It is halved, since what one response gains another loses.
    """
    from scipy.spatial import KDTree

    count = len(span.trials)
    neighbours = min(NEIGHBOURS, count // 4)
    if not neighbours:
        return Score(trials=count)
    stimuli = span.scale.apply(span.session.stimuli[span.trials])
    # Repeats of a stimulus are then neighbours at random, and not by their order in time.
    stimuli = stimuli + np.random.default_rng(0).normal(0, 1e-6, stimuli.shape)
    near = KDTree(stimuli).query(stimuli, neighbours + 1)[1][:, 1:]
    residual = np.eye(chances.shape[1])[span.session.responses[span.trials]] - chances
    likely = chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    likely /= likely.sum(axis=1, keepdims=True)
    # A pair of mutual neighbours is one product counted twice.
    is_mutual = (near[near] == np.arange(count)[:, None, None]).any(axis=2)
    return Score(
        (residual * residual[near].mean(axis=1)).sum() / 2,
        (_product_variance(likely[:, None], likely[near]) * (1 + is_mutual)).sum()
        / (2 * neighbours) ** 2,
        count,
    )


def correct_guesses(span: Span) -> tuple[Score, int]:
    """Correct responses beyond what a guesser's favourite key would earn, and all correct ones."""
    session = span.session
    if session.categories is None or span.strategy.system != "guessing":
        return Score(), 0
    scored = span.trials[session.categories[span.trials] != MISSING]
    if not len(scored):
        return Score(), 0
    given, right = session.responses[scored], session.categories[scored]
    correct, count = int((given == right).sum()), len(scored)
    keys, due = (np.bincount(x, minlength=session.response_count) / count for x in (given, right))
    # The variance over all orders of these responses.
    variance = float(_product_variance(keys, due)) * count**2 / max(count - 1, 1)
    return Score(correct - count * float(keys @ due), variance, count), correct


def _product_variance(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Of the product of two independent responses' residuals, from their chances (..., code)."""
    return (p * q * (1 - p - q)).sum(axis=-1) + (p * q).sum(axis=-1) ** 2
