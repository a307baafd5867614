"""The chains move standard deviations on a softplus scale, not on PyMC's log scale.

On the log scale, an SD that may be near zero has a long tail on one side and a wall on the other,
which forces small steps. With SD = scale · softplus(x) its posterior is close to a bell.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_expit

from bayes_judgment.inference.bayes.target import Target
from bayes_judgment.inference.compiling import njit


class Warp(NamedTuple):
    """The warped axes of the position, with the scale and a typical value of each.

    With `held` rows, which are orthonormal, the chains sample the null model in which
    `held @ position` is zero. Along those rows they see an unrelated normal of SD `slack`.
    """

    axes: np.ndarray
    scale: np.ndarray
    typical: np.ndarray
    held: np.ndarray = np.zeros((0, 0))
    slack: float = 1.0

    @classmethod
    def none(cls) -> Warp:
        return cls(np.zeros(0, dtype=np.int64), np.zeros(0), np.zeros(0))

    @classmethod
    def fitted(cls, target: Target, theta: np.ndarray) -> Warp:
        """For the positive parameters, from rough rows of `theta`."""
        is_positive = np.zeros(target.size, dtype=bool)
        for block in target.blocks:
            is_positive[target.slices[block.name]] = block.prior.support == (0, math.inf)
        axes = np.flatnonzero(is_positive & (theta.std(axis=0) > 0)).astype(np.int64)
        return cls(axes, theta[:, axes].std(axis=0), np.median(theta[:, axes], axis=0))

    def start(self, target: Target, rng: np.random.Generator) -> np.ndarray:
        """A dispersed starting point, in the chains' coordinates."""
        coordinates = target.centre.copy()
        ratio = self.typical / self.scale
        coordinates[self.axes] = ratio + np.log(-np.expm1(-ratio))
        return coordinates + target.jitter * rng.uniform(-1, 1, target.size)

    def positions(self, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """PyMC's positions, and the log Jacobian that the chains' density includes."""
        positions, warped = coordinates.copy(), coordinates[..., self.axes]
        log_softplus = np.log(np.logaddexp(0, warped))
        positions[..., self.axes] = np.log(self.scale) + log_softplus
        if len(self.held):
            positions -= positions @ self.held.T @ self.held
        return positions, (log_expit(warped) - log_softplus).sum(axis=-1)


@njit(cache=True, error_model="numpy")
def _softplus(x: float) -> tuple[float, float]:
    """Its value and slope."""
    return max(x, 0.0) + math.log1p(math.exp(-abs(x))), 1.0 / (1.0 + math.exp(-x))


@njit(cache=True, error_model="numpy")
def _along(row: np.ndarray, vector: Any) -> float:
    total = 0.0
    for i in range(len(row)):
        total += row[i] * vector[i]
    return total


@njit(cache=True, error_model="numpy")
def position_at(coordinates: Any, size: int, warp: Warp) -> np.ndarray:
    position = np.empty(size)
    for i in range(size):
        position[i] = coordinates[i]
    for k, axis in enumerate(warp.axes):
        position[axis] = math.log(warp.scale[k] * _softplus(coordinates[axis])[0])
    for row in warp.held:
        distance = _along(row, coordinates)
        for i in range(size):
            position[i] -= distance * row[i]
    return position


@njit(cache=True, error_model="numpy")
def carry_back(coordinates: Any, gradient: np.ndarray, warp: Warp, slopes: Any) -> float:
    """Write the gradient by the coordinates. Returns the density's change, NaN if not finite."""
    check, log_jacobian = 0.0, 0.0
    for i in range(len(gradient)):
        slopes[i] = gradient[i]
        check += gradient[i]
    for axis in warp.axes:
        value, slope = _softplus(coordinates[axis])
        log_jacobian += math.log(slope / value)
        slopes[axis] = (gradient[axis] - 1.0) * slope / value + 1.0 - slope
    for row in warp.held:
        distance = _along(row, coordinates) / warp.slack
        log_jacobian -= 0.5 * distance**2
        change = _along(row, gradient) + distance / warp.slack
        for i in range(len(row)):
            slopes[i] -= change * row[i]
    return log_jacobian + 0.0 * check
