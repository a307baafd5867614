"""Newton's method for the losses of bounds, with σ kept at or above its floor."""

import math

import numpy as np

from bayes_judgment.categorization.fitters.compiling import compiled
from bayes_judgment.categorization.fitters.losses import LAPSING, LINEAR, evaluate
from bayes_judgment.categorization.scale import SIGMA_FLOOR

#: The length of the slopes in θ is 1/σ, so the floor on σ keeps them inside a ball.
STEEPEST = 1 / SIGMA_FLOOR
#: A descent stops when a further step promises less than this.
PRECISE = 1e-10
_ROUGH = 1e-3
_MAX_STEPS = 200


@compiled
def factorize(hessian: np.ndarray, first_slope: int, pull: float, lower: np.ndarray) -> None:
    """Cholesky factor of the Hessian plus ``pull`` on the slopes' diagonal.

    Pivots are made positive, so the step leads downhill where the loss is flat or concave.
    """
    for a in range(len(lower)):
        for b in range(a + 1):
            total = hessian[a, b] + (pull if a == b and a >= first_slope else 0.0)
            for c in range(b):
                total -= lower[a, c] * lower[b, c]
            if a == b:
                lower[a, a] = math.sqrt(max(abs(total), 1e-14 * abs(hessian[a, a]), 1e-30))
            else:
                lower[a, b] = total / lower[b, b]


@compiled
def solve(lower: np.ndarray, vector: np.ndarray) -> float:
    """Replace v by H⁻¹v, and return v'H⁻¹v."""
    size = len(vector)
    norm = 0.0
    for a in range(size):
        for b in range(a):
            vector[a] -= lower[a, b] * vector[b]
        vector[a] /= lower[a, a]
        norm += vector[a] * vector[a]
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            vector[a] -= lower[b, a] * vector[b]
        vector[a] /= lower[a, a]
    return norm


@compiled
def _step(
    derivatives: np.ndarray,
    theta: np.ndarray,
    first_slope: int,
    step: np.ndarray,
    lower: np.ndarray,
    slopes: np.ndarray,
) -> float:
    """Fill ``step`` with the best move inside the ball, and return its first-order gain."""
    size = len(theta)
    pull = 0.0
    for _ in range(50):  # Newton's method again, for the ball's Lagrange multiplier
        factorize(derivatives, first_slope, pull, lower)
        for a in range(size):
            step[a] = -derivatives[size, a] - (pull * theta[a] if a >= first_slope else 0.0)
        solve(lower, step)
        squared = 0.0
        for a in range(size):
            slopes[a] = theta[a] + step[a] if a >= first_slope else 0.0
            squared += slopes[a] * slopes[a]
        excess = math.sqrt(squared) / STEEPEST - 1
        if excess < 1e-11:
            break
        pull += excess * squared / solve(lower, slopes)
    gain = 0.0
    for a in range(size):
        gain -= derivatives[size, a] * step[a]
    return gain


@compiled
def descend(
    kind: int, rows: np.ndarray, theta: np.ndarray, limit: float, tolerance: float
) -> float:
    """Move ``theta`` to a minimum of the loss, and return that loss.

    The minimum is global for an unclipped ``LINEAR`` bound, whose loss is convex.
    """
    size = len(theta)
    work = np.empty((2 * size + 3, size))
    derivatives, lower = work[: size + 1], work[size + 1 : -2]
    step, trial = work[-2], work[-1]
    loss = evaluate(kind, rows, theta, limit, derivatives)
    if not loss < math.inf:
        return math.inf
    first_slope = 1 if kind in (LINEAR, LAPSING) else 2
    for _ in range(_MAX_STEPS):
        gain = _step(derivatives, theta, first_slope, step, lower, trial)
        length = 1.0
        while True:
            if not tolerance < length * gain < math.inf:
                return loss
            for a in range(size):
                trial[a] = theta[a] + length * step[a]
            reached = evaluate(kind, rows, trial, limit, derivatives)
            if reached <= loss - 1e-4 * length * gain:
                break
            length *= 0.3
        loss = reached
        for a in range(size):
            theta[a] = trial[a]
    return loss


@compiled
def _descend_each(
    kind: int, rows: np.ndarray, starts: np.ndarray, limit: float, to_beat: float
) -> np.ndarray:
    losses = np.empty(len(starts))
    for i in range(len(starts)):
        losses[i] = descend(kind, rows, starts[i], limit, math.inf)  # no step: only the loss
        if i == 0 or losses[i] < 1.3 * to_beat + 10:
            losses[i] = descend(kind, rows, starts[i], limit, _ROUGH)
            to_beat = min(to_beat, losses[i])
    return losses


def best_descent(
    kind: int, rows: np.ndarray, starts: np.ndarray, limit: float, to_beat: float = math.inf
) -> tuple[np.ndarray, float]:
    """The lowest point reached from the starts, and its loss.

    After the first, a start is skipped if it is far worse than the best loss known.
    """
    ends = np.array(starts, dtype=float, order="C")
    theta = ends[np.argmin(_descend_each(kind, rows, ends, limit, to_beat))]
    return theta, descend(kind, rows, theta, limit, PRECISE)
