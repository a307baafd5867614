"""What the fits for three or more responses share: a fixed lapse rate, and Newton's step.

`derivatives` holds the loss's Hessian as a lower triangle, and its gradient as the last row.
"""

import numpy as np

from bayes_judgment.categorization.fitters.compiling import compiled, inlined
from bayes_judgment.categorization.fitters.newton import factorize, solve


@inlined
def with_lapses(chance: float, lapse: float, responses: int) -> tuple[float, float]:
    """The chance of the response that was given, and the chance that it was no lapse."""
    given = lapse / responses + (1 - lapse) * chance
    return given, (1 - lapse) * chance / given


@inlined
def add_trial(slopes: np.ndarray, attended: float, derivatives: np.ndarray) -> None:
    """Add a trial's gradient, from that of its log chance, and the curvature that lapses add."""
    size = len(slopes)
    for a in range(size):
        derivatives[size, a] -= attended * slopes[a]
        for b in range((a + 1) * (attended < 1)):
            derivatives[a, b] -= attended * (1 - attended) * slopes[a] * slopes[b]


@compiled
def newton_step(derivatives: np.ndarray, step: np.ndarray) -> float:
    """Fill `step`, and return its first-order gain."""
    size = len(step)
    lower = np.empty((size, size))
    factorize(derivatives, np.int64(0), 1e-12, lower)
    for a in range(size):
        step[a] = -derivatives[size, a]
    return solve(lower, step)
