"""The exact best α and weights for given exemplar predictions E.

With β = α·w the model is linear, J - E = X·β + α·(offset - E), and so are the bounds on w:
low·α ≤ β ≤ high·α. An active-set method solves this small convex problem exactly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.runtime.compiling import njit

FREE, AT_LOW, AT_HIGH = 0, -1, 1
# At α = 0 every bound on β meets, and w = β/α is undefined.
SMALLEST_ALPHA = 1e-13
_DEPENDENT = 1e-11


class LinearProblem(NamedTuple):
    """One unit's problem, with its latest solution, from which the next solve starts.

    `low`, `high`, `point`, `state`, `gram` and `target` run over the columns of X and then α.
    `point` holds β and α; `state` says which bounds are active.
    """

    x: Floats
    y: Floats
    repeats: Floats
    low: Floats
    high: Floats
    point: Floats
    state: NDArray[np.int64]
    gram: Floats
    target: Floats
    residual: Floats
    work: Floats


@njit(cache=True, nogil=True)
def linear_problem(
    x: Floats, y: Floats, repeats: Floats, low: Floats, high: Floats
) -> LinearProblem:
    """Set up the fit of pattern means `y`, each seen `repeats` times."""
    size = x.shape[1] + 1
    gram, point = np.zeros((size, size)), np.zeros(size)
    state = np.zeros(size, dtype=np.int64)
    point[size - 1] = max(high[size - 1], SMALLEST_ALPHA)
    state[size - 1] = AT_HIGH
    for i in range(size - 1):
        point[i] = point[size - 1] * min(max(0.0, low[i]), high[i])
        for j in range(size - 1):
            for p in range(len(y)):
                gram[i, j] += repeats[p] * x[p, i] * x[p, j]
    target, residual, work = np.zeros(size), np.zeros(len(y)), np.zeros((size + 3, size))
    return LinearProblem(x, y, repeats, low, high, point, state, gram, target, residual, work)


@njit(cache=True, nogil=True)
def solve_normal_equations(matrix: Floats, vector: Floats, size: int) -> None:
    """Overwrite `vector` with a solution, by Cholesky. Dependent unknowns get zero."""
    for i in range(size):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = value * matrix[j, j]
            else:  # the diagonal keeps its reciprocal
                matrix[i, i] = value**-0.5 if value > _DEPENDENT * matrix[i, i] else 0.0
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] *= matrix[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            vector[i] -= matrix[k, i] * vector[k]
        vector[i] *= matrix[i, i]


@njit(cache=True, nogil=True)
def _minimise(
    gram: Floats,
    target: Floats,
    low: Floats,
    high: Floats,
    point: Floats,
    state: NDArray[np.int64],
    work: Floats,
    tolerance: float,
) -> None:
    size = len(point)
    last = size - 1
    descent, step, follows = work[size], work[size + 1], work[size + 2]
    alpha_low, alpha_high = max(low[last], SMALLEST_ALPHA), max(high[last], SMALLEST_ALPHA)
    settled = False
    for _ in range(20 * size):
        # A weight at its bound follows α, so α's direction carries those weights along.
        along_alpha = 0.0
        for i in range(size):
            descent[i] = target[i]
            for j in range(size):
                descent[i] -= gram[i, j] * point[j]
            bound = 0.0 if state[i] == FREE else low[i] if state[i] == AT_LOW else high[i]
            follows[i] = 1.0 if i == last else bound
            along_alpha += follows[i] * descent[i]

        if settled:  # release the bound that holds the solution back most, if any does
            strongest, release = tolerance, -1
            for i in range(size):
                pull = -state[i] * (along_alpha if i == last else descent[i])
                if pull > strongest and low[i] < high[i]:
                    strongest, release = pull, i
            if release < 0:
                return
            state[release], settled = FREE, False
            continue

        for i in range(last):
            step[i] = descent[i] if state[i] == FREE else 0.0
            for j in range(i + 1):
                work[i, j] = gram[i, j] if state[i] == FREE and state[j] == FREE else 0.0
        step[last] = along_alpha if state[last] == FREE else 0.0
        work[last, last] = 0.0
        for i in range(size):
            value = 0.0
            if state[last] == FREE:
                for j in range(size):
                    value += gram[i, j] * follows[j]
            work[last, last] += follows[i] * value
            if i < last:
                work[last, i] = value if state[i] == FREE else 0.0
        solve_normal_equations(work, step, size)

        length, blocker, side = 1.0, -1, FREE
        for i in range(size):
            if state[i] != FREE:
                continue
            for sign in (AT_LOW, AT_HIGH):
                if i == last:
                    room = sign * ((alpha_low if sign == AT_LOW else alpha_high) - point[i])
                    speed = sign * step[i]
                else:
                    bound = low[i] if sign == AT_LOW else high[i]
                    room = sign * (bound * point[last] - point[i])
                    speed = sign * (step[i] - bound * step[last])
                if speed > 0 and max(room, 0.0) < length * speed:
                    length, blocker, side = max(room, 0.0) / speed, i, sign
        for i in range(size):
            point[i] += length * step[i]
        if blocker < 0:
            settled = True
        else:
            state[blocker] = side
        if state[last] != FREE:
            point[last] = alpha_low if state[last] == AT_LOW else alpha_high
        for i in range(last):
            if state[i] != FREE:
                point[i] = point[last] * (low[i] if state[i] == AT_LOW else high[i])


@njit(cache=True, nogil=True)
def solve_linear(problem: LinearProblem, exemplar: Floats, offset: Floats) -> float:
    """Move `problem.point` to the optimum and return its weighted sum of squares."""
    x, y, repeats, low, high, point, state, gram, target, residual, work = problem
    last = len(point) - 1
    for i in range(last + 1):
        cross = aim = 0.0
        for p in range(len(y)):
            column = repeats[p] * (x[p, i] if i < last else offset[p] - exemplar[p])
            cross += column * (offset[p] - exemplar[p])
            aim += column * (y[p] - exemplar[p])
        gram[i, last] = gram[last, i] = cross
        target[i] = aim
    _minimise(gram, target, low, high, point, state, work, 1e-13 * gram[0, 0])
    total = 0.0
    for p in range(len(y)):
        value = y[p] - exemplar[p] - point[last] * (offset[p] - exemplar[p])
        for i in range(last):
            value -= x[p, i] * point[i]
        residual[p] = value
        total += repeats[p] * value * value
    return total
