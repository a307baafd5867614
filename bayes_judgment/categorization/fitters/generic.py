"""A global search for strategies that bring no fitter of their own."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.stats import qmc

_STARTS = 3
_STEP = 1e-6


@cache
def _spread(size: int) -> np.ndarray:
    """Points that fill the unit cube evenly. They never change, so a fit is repeatable."""
    return qmc.Sobol(size, rng=0).random_base2(min(5 + size, 11))


def minimize_in_box(
    loss: Callable[[np.ndarray], np.ndarray], ranges: np.ndarray
) -> tuple[np.ndarray, float]:
    """Screen points spread over ``ranges`` (parameters × 2), then descend from the best few.

    ``loss`` takes rows of parameters and returns one value a row.
    """
    size = len(ranges)
    low, width = ranges[:, 0], ranges[:, 1] - ranges[:, 0]
    if size == 0:
        return low, float(loss(low[None])[0])
    offsets = np.vstack([np.zeros(size), np.eye(size), -np.eye(size)]) * _STEP

    def value_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        near = np.clip(point + offsets, 0, 1)
        values = loss(low + width * near)
        apart = np.diag(near[1 : size + 1] - near[size + 1 :])
        return values[0], (values[1 : size + 1] - values[size + 1 :]) / apart

    points = _spread(size)
    starts = points[np.argsort(loss(low + width * points), kind="stable")[:_STARTS]]
    descents = [
        minimize(value_and_gradient, start, jac=True, method="L-BFGS-B", bounds=[(0, 1)] * size)
        for start in starts
    ]
    best = min(descents, key=lambda descent: descent.fun)
    return low + width * best.x, float(best.fun)
