"""The minimum-distance classifier's best fit: a multinomial logistic regression, so convex."""

import math

import numpy as np

from bayes_judgment.categorization.fitters.compiling import compiled
from bayes_judgment.categorization.fitters.lapsing import add_trial, newton_step, with_lapses
from bayes_judgment.categorization.fitters.newton import PRECISE

_MAX_STEPS = 60
# The score of a response that is never given.
_NEVER = -40.0


def fit_scores(
    stimuli: np.ndarray, responses: np.ndarray, count: int, lapse: float
) -> tuple[np.ndarray, float]:
    """(response, 1 + dimension) each response's log chance as a line, and the loss."""
    given, codes = np.unique(responses, return_inverse=True)
    features = np.column_stack([np.ones(len(stimuli)), stimuli])
    theta = np.zeros((len(given) - 1) * features.shape[1])
    loss = _descend(theta, features, codes, count, 0.0)
    if lapse:
        loss = _descend(theta, features, codes, count, lapse)
    scores = np.zeros((count, features.shape[1]))
    scores[given[1:]] = theta.reshape(-1, features.shape[1])
    scores -= scores[given].mean(axis=0)
    scores[np.setdiff1d(range(count), given)] = _NEVER * np.eye(features.shape[1])[0]
    return scores, loss


@compiled
def _evaluate(
    theta: np.ndarray,
    features: np.ndarray,
    codes: np.ndarray,
    count: int,
    lapse: float,
    derivatives: np.ndarray,
) -> float:
    """The first response's score is 0, and θ holds the others' coefficients in turn."""
    derivatives[:] = 0.0
    width = features.shape[1]
    others = len(theta) // width
    loss, chances = 0.0, np.empty(others + 1)
    slopes, means = np.empty(len(theta)), np.empty(len(theta))
    for trial in range(len(codes)):
        row, highest, total = features[trial], 0.0, 0.0
        chances[:] = 0.0
        for other in range(others):
            for a in range(width):
                chances[other + 1] += theta[other * width + a] * row[a]
            highest = max(highest, chances[other + 1])
        for code in range(others + 1):
            chances[code] = math.exp(max(chances[code] - highest, -600.0))
            total += chances[code]
        given, attended = with_lapses(chances[codes[trial]] / total, lapse, count)
        loss -= math.log(given)
        for other in range(others):
            for a in range(width):
                place = other * width + a
                means[place] = chances[other + 1] / total * row[a]
                slopes[place] = (codes[trial] == other + 1) * row[a] - means[place]
                weight = attended * means[place]
                for b in range(place + 1):
                    derivatives[place, b] -= weight * means[b]
                for b in range(a + 1):
                    derivatives[place, other * width + b] += weight * row[b]
        add_trial(slopes, attended, derivatives)
    return loss


@compiled
def _descend(
    theta: np.ndarray, features: np.ndarray, codes: np.ndarray, count: int, lapse: float
) -> float:
    derivatives, step = np.empty((len(theta) + 1, len(theta))), np.empty(len(theta))
    loss = _evaluate(theta, features, codes, count, lapse, derivatives)
    for _ in range(_MAX_STEPS):
        gain, length = newton_step(derivatives, step), 1.0
        while True:
            if not PRECISE < length * gain < math.inf:
                return loss
            trial = theta + length * step
            reached = _evaluate(trial, features, codes, count, lapse, derivatives)
            if reached <= loss - 1e-4 * length * gain:
                break
            length *= 0.3
        loss = reached
        for place in range(len(theta)):
            theta[place] = trial[place]
    return loss
