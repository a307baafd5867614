"""The search when attention differs between cues: free, or tied to the rule's weights.

The searched values θ are the weights (tied), or each cue's share of attention and then -ln s
(free). For each θ the rest is solved exactly. A fixed Sobol set screens the range of θ, and
bounded Levenberg-Marquardt steps refine its best points that lie apart from each other.
"""

from __future__ import annotations

import math

import numpy as np

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.classical.linear import (
    LinearProblem,
    linear_problem,
    solve_linear,
    solve_normal_equations,
)
from bayes_judgment.runtime.compiling import njit


@njit(cache=True, nogil=True)
def _rss(theta: Floats, problem: LinearProblem, memory: tuple) -> float:
    differences, criterion, slopes, tied, euclidean, rates, distance, exemplar, offset = memory
    cues = len(rates)
    shares = 0.0
    for i in range(cues):
        shares += theta[i]
    for i in range(cues):
        if tied:
            rates[i] = abs(theta[i])
        else:
            rates[i] = theta[cues] * (cues * theta[i] / shares if shares > 0 else 1.0)
    for p in range(len(exemplar)):
        nearest = np.inf
        for j in range(len(criterion)):
            value = 0.0
            if euclidean:
                for i in range(cues):
                    value += (
                        rates[i] * (rates[i] if tied else theta[cues]) * differences[p, j, i] ** 2
                    )
                value = math.sqrt(max(value, 0.0))
            else:
                for i in range(cues):
                    value += rates[i] * differences[p, j, i]
            distance[j], nearest = value, min(nearest, value)
        total = weighted = 0.0
        for j in range(len(criterion)):
            similarity = math.exp(nearest - distance[j]) if distance[j] - nearest < 40 else 0.0
            total += similarity
            weighted += similarity * criterion[j]
        exemplar[p], offset[p] = weighted / total, 0.0
        if tied:
            for i in range(cues):
                offset[p] += theta[i] * slopes[p, i]
    return solve_linear(problem, exemplar, offset)


@njit(cache=True, nogil=True)
def _descend(
    theta: Floats, box: Floats, steps: int, problem: LinearProblem, memory: tuple
) -> float:
    """Improve `theta` in place within `box` (rows: low, high, a typical size)."""
    size, residual, count = len(theta), problem.residual, problem.repeats
    base, trial, step = np.empty(len(residual)), np.empty(size), np.empty(size)
    jacobian, gradient = np.empty((size, len(residual))), np.empty(size)
    curvature, damped = np.empty((size, size)), np.empty((size, size))
    damping, lowest = 1e-2, _rss(theta, problem, memory)
    for _ in range(steps):
        for p in range(len(base)):
            base[p] = residual[p]
        for i in range(size):
            held = theta[i]
            nudge = 1e-7 * (abs(held) + 0.01 * box[2, i])
            nudge = -nudge if held + nudge > box[1, i] else nudge
            theta[i] = held + nudge
            _rss(theta, problem, memory)
            theta[i], gradient[i] = held, 0.0
            for p in range(len(base)):
                jacobian[i, p] = (residual[p] - base[p]) / nudge
                gradient[i] += count[p] * jacobian[i, p] * base[p]
            blocked = held <= box[0, i] if gradient[i] > 0 else held >= box[1, i]
            for p in range(len(base) if blocked else 0):
                jacobian[i, p] = 0.0
            for j in range(i + 1):
                curvature[i, j] = 0.0
                for p in range(len(base)):
                    curvature[i, j] += count[p] * jacobian[i, p] * jacobian[j, p]
        value = np.inf
        while value >= lowest and damping < 1e10:
            for i in range(size):
                step[i] = -gradient[i]
                for j in range(i + 1):
                    damped[i, j] = curvature[i, j]
                if curvature[i, i] > 0:
                    damped[i, i] += damping * lowest / (abs(theta[i]) + box[2, i]) ** 2
            solve_normal_equations(damped, step, size)
            for i in range(size):
                trial[i] = min(max(theta[i] + step[i], box[0, i]), box[1, i])
            value = _rss(trial, problem, memory)
            # Gauss-Newton overshoots where residuals are large; a poor gain calls for more damping.
            promised = 0.0
            for i in range(size):
                promised -= gradient[i] * (trial[i] - theta[i])
            damping *= 0.2 if lowest - value > 0.5 * abs(promised) else 4.0
        if value >= lowest:
            break
        gain, lowest = lowest - value, value
        for i in range(size):
            theta[i] = trial[i]
        if gain < 1e-11 * lowest or lowest < 1e-24:
            break
    return lowest


@njit(cache=True, nogil=True)
def fit_cue_attention(
    x: Floats,
    y: Floats,
    count: Floats,
    low: Floats,
    high: Floats,
    differences: Floats,
    criterion: Floats,
    slopes: Floats,
    tied: bool,
    euclidean: bool,
    box: Floats,
    candidates: Floats,
    neighbours: np.ndarray,
    guesses: Floats,
    refined: int,
) -> Floats:
    """Fit each row of `y`, `count`, `low`, `high` and `guesses`. Returns rows of β, α, θ and RSS.

    The search starts from each of a row's guesses, and from the `refined` best `candidates` among
    those that none of their `neighbours` beats.
    """
    size, patterns, width = low.shape[1], len(x), candidates.shape[1]
    rates, distance = np.empty(differences.shape[2]), np.empty(len(criterion))
    exemplar, offset = np.empty(patterns), np.empty(patterns)
    memory = (differences, criterion, slopes, tied, euclidean, rates, distance, exemplar, offset)
    results = np.empty((len(y), size + width + 1))
    values, ranking = np.empty(len(candidates)), np.empty(len(candidates))
    for row in range(len(y)):
        problem = linear_problem(x, y[row], count[row], low[row], high[row])
        for c in range(len(candidates)):
            values[c] = _rss(candidates[c], problem, memory)
        for c in range(len(candidates)):
            ranking[c] = values[c]
            for other in neighbours[c]:
                if values[other] < values[c] or (values[other] == values[c] and other < c):
                    ranking[c] = np.inf
        best, lowest = candidates[0].copy(), np.inf
        for start in range(guesses.shape[1] + refined):
            if start < guesses.shape[1]:
                theta = guesses[row, start].copy()
            else:
                pick = 0
                for c in range(len(candidates)):
                    pick = c if ranking[c] < ranking[pick] else pick
                if ranking[pick] == np.inf:
                    break
                theta, ranking[pick] = candidates[pick].copy(), np.inf
            value = _descend(theta, box, 30, problem, memory)
            if value < lowest:
                best, lowest = theta, value
        _descend(best, box, 500, problem, memory)
        results[row, size + width] = _rss(best, problem, memory)
        for i in range(size + width):
            results[row, i] = problem.point[i] if i < size else best[i - size]
    return results
