"""The global search over s, with α and the weights solved exactly at each value."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.classical.linear import LinearProblem, linear_problem, solve_linear
from bayes_judgment.runtime.compiling import njit

# The search runs over u = ln(_SHIFT - ln s), in which the prediction changes about evenly.
_SHIFT = 0.5
_GRID_STEP = 0.07
_GOLDEN = 0.3819660112501051
_SMALLEST_S = 1e-300


def s_grid(low: float, high: float, smallest_gap: float) -> Floats:
    """Falling values of s. The last but one already gives nearest neighbours where `low` is 0."""
    if low == high:
        return np.array([low])
    end = low or min(high / 2, max(math.exp(-22 / smallest_gap), _SMALLEST_S))
    first, last = (math.log(_SHIFT - math.log(s)) for s in (high, end))
    steps = np.linspace(first, last, max(3, math.ceil((last - first) / _GRID_STEP) + 1))
    inner = np.exp(_SHIFT - np.exp(steps[1:-1]))
    return np.concatenate([[high], inner, [end], [] if low else [0.0]])


@njit(cache=True, nogil=True)
def _rss(s: float, problem: LinearProblem, memory: tuple) -> float:
    distances, index, criterion, powers, exemplar, offset = memory
    log_s = math.log(s) if s > 0 else -np.inf
    powers[0] = 1.0
    for d in range(1, len(distances)):
        powers[d] = math.exp(log_s * distances[d])
    for p in range(len(exemplar)):
        total = weighted = 0.0
        for j in range(len(criterion)):
            total += powers[index[p, j]]
            weighted += powers[index[p, j]] * criterion[j]
        exemplar[p] = weighted / total
    return solve_linear(problem, exemplar, offset)


@njit(cache=True, nogil=True)
def _refine(
    left: float, right: float, best: float, lowest: float, problem: LinearProblem, memory: tuple
) -> tuple[float, float]:
    """Brent's minimiser in u, from a point `best` that is no worse than the bracket's ends."""
    second = third = best
    second_value = third_value = lowest
    step = earlier_step = 0.0
    tolerance = 1e-9
    for _ in range(100):
        middle = (left + right) / 2
        if abs(best - middle) <= 2 * tolerance - (right - left) / 2:
            break
        r = (best - second) * (lowest - third_value)
        q = (best - third) * (lowest - second_value)
        jump = ((best - third) * q - (best - second) * r) / (2 * (r - q)) if q != r else np.inf
        if abs(jump) < abs(earlier_step) / 2 and left < best + jump < right:
            earlier_step, step = step, jump
        else:
            earlier_step = (left if best >= middle else right) - best
            step = _GOLDEN * earlier_step
        if abs(step) < tolerance:
            step = math.copysign(tolerance, middle - best)
        trial = best + step
        value = _rss(math.exp(_SHIFT - math.exp(trial)), problem, memory)
        if value < lowest:
            left, right = (best, right) if trial >= best else (left, best)
            third, third_value, second, second_value = second, second_value, best, lowest
            best, lowest = trial, value
        else:
            left, right = (trial, right) if trial < best else (left, trial)
            if value <= second_value or second == best:
                third, third_value, second, second_value = second, second_value, trial, value
            elif value <= third_value or third in (best, second):
                third, third_value = trial, value
        if third != best and third != second and third_value - lowest <= 1e-13 * lowest:
            break
    return math.exp(_SHIFT - math.exp(best)), lowest


@njit(cache=True, nogil=True)
def _search(grid: Floats, problem: LinearProblem, memory: tuple) -> tuple[float, float]:
    values = np.empty(len(grid))
    for g in range(len(grid)):
        values[g] = _rss(grid[g], problem, memory)
    positive = len(grid) - (1 if grid[-1] == 0 else 0)
    # Ties go to the smallest s, so that nearest-neighbour fits report exactly 0.
    best, lowest = grid[-1], values[-1]
    for g in range(positive - 1, -1, -1):
        before, after = max(g - 1, 0), min(g + 1, positive - 1)
        s, value = grid[g], values[g]
        if value > min(values[before], values[after]):
            continue
        if max(values[before], values[after]) > value * (1 + 1e-12) + 1e-24:
            left = math.log(_SHIFT - math.log(grid[before]))
            right = math.log(_SHIFT - math.log(grid[after]))
            start = math.log(_SHIFT - math.log(s))
            # At an end of the range, one step inward shows whether the bound is the minimum.
            inward = start + (1e-6 if g == 0 else -1e-6)
            at_end = g == 0 or g == positive - 1
            if not at_end or _rss(math.exp(_SHIFT - math.exp(inward)), problem, memory) < value:
                s, value = _refine(left, right, start, value, problem, memory)
        if value < lowest * (1 - 1e-12) - 1e-24:
            best, lowest = s, value
    return best, _rss(best, problem, memory)


@njit(cache=True, nogil=True)
def fit_equal_attention(
    x: Floats,
    y: Floats,
    count: Floats,
    low: Floats,
    high: Floats,
    distances: Floats,
    index: NDArray[np.int64],
    criterion: Floats,
    grid: Floats,
) -> Floats:
    """Fit each row of `y`, `count`, `low` and `high`. Returns rows of β, α, s and the RSS.

    `distances[index]` is each probe's distance to each exemplar, beyond its nearest one's.
    """
    size, patterns = low.shape[1], len(x)
    powers, exemplar, offset = np.empty(len(distances)), np.empty(patterns), np.zeros(patterns)
    memory = (distances, index, criterion, powers, exemplar, offset)
    results = np.empty((len(y), size + 2))
    for row in range(len(y)):
        problem = linear_problem(x, y[row], count[row], low[row], high[row])
        results[row, size], results[row, size + 1] = _search(grid, problem, memory)
        for i in range(size):
            results[row, i] = problem.point[i]
    return results
