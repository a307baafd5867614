"""Two signs that a fit leaves something unexplained. Each is a sum that is 0 on average if not."""

from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.keys import MISSING, A

NEIGHBOURS = 10
# No response is taken to be so certain that one stray key press proves a misfit.
_LEAST_VARIANCE = 0.01


class Score(NamedTuple):
    """A sum over `trials`, and its variance if the fit is right. Scores add up field by field."""

    total: float = 0.0
    variance: float = 0.0
    trials: float = 0.0


def shared_error(span: Span, p_a: np.ndarray) -> Score:
    """Each trial's residual, times the mean residual of the most similar stimuli in the span.

    Noise cancels, as no trial is its own neighbour. The mean therefore estimates the squared
    error of the predicted P(A), whatever the shape of the person's true bound.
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
    residual = span.session.said_a(span.trials) - p_a
    variance = np.maximum(p_a * (1 - p_a), _LEAST_VARIANCE)
    # A pair of mutual neighbours is one product counted twice.
    is_mutual = (near[near] == np.arange(count)[:, None, None]).any(axis=2)
    return Score(
        residual @ residual[near].mean(axis=1),
        variance @ (variance[near] * (1 + is_mutual)).sum(axis=1) / neighbours**2,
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
    said_a, is_a = session.said_a(scored), session.categories[scored] == A
    chance = said_a.mean() * is_a.mean() + (1 - said_a.mean()) * (1 - is_a.mean())
    correct, count = int((said_a == is_a).sum()), len(scored)
    # The variance over all orders of these responses.
    variance = 4 * said_a.var() * is_a.var() * count**2 / max(count - 1, 1)
    return Score(correct - count * chance, variance, count), correct
