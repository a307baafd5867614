"""The chains move standard deviations on a softplus scale, not on PyMC's log scale.

On the log scale, an SD that may be near zero has a long tail on one side and a wall on the other,
which forces small steps. With SD = scale · softplus(x) its posterior is close to a bell.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from pymc.logprob.transforms import LogTransform
from scipy.special import log_expit

from bayes_judgment.inference.bayes.space import Space
from bayes_judgment.runtime.compiling import njit

_NARROW_JITTER = 0.1


class Warp(NamedTuple):
    """The warped axes of the position, with the scale and a typical value of each.

    With `held` rows, which are orthonormal, the chains sample the null model in which
    `held @ position` is zero. Along those rows they see an unrelated normal of SD `slack`.

    A `shear` comes before all that. It has two rows for each direction that it stretches: one
    measures a point, and the other is added to the point so many times. None affects another.
    """

    axes: np.ndarray
    scale: np.ndarray
    typical: np.ndarray
    held: np.ndarray = np.zeros((0, 0))
    slack: float = 1.0
    shear: np.ndarray = np.zeros((2, 0, 0))

    @classmethod
    def none(cls) -> Warp:
        return cls(np.zeros(0, dtype=np.int64), np.zeros(0), np.zeros(0))

    @classmethod
    def fitted(cls, space: Space, rough: Mapping[str, np.ndarray]) -> Warp:
        """For the positive variables, from rough draws shaped (draw, ...)."""
        scale, typical = np.zeros((2, space.size))
        for variable, transform in space.model.rvs_to_transforms.items():
            if isinstance(transform, LogTransform):
                place, draws = space.slices[variable.name], rough[variable.name]
                scale[place] = draws.std(axis=0).ravel()
                typical[place] = np.median(draws, axis=0).ravel()
        axes = np.flatnonzero(scale > 0).astype(np.int64)
        return cls(axes, scale[axes], typical[axes])

    def start(self, space: Space, narrow: Collection[str], rng: np.random.Generator) -> np.ndarray:
        """A point in the chains' coordinates: dispersed, but less so for `narrow` variables."""
        centre, jitter = space.centre.copy(), rng.uniform(-1, 1, space.size)
        centre[self.axes] = np.log(self.typical)
        for variable, given in space.model.rvs_to_initial_values.items():
            if given is not None:
                centre[space.slices[variable.name]] = space.centre[space.slices[variable.name]]
        for name in narrow:
            jitter[space.slices[name]] *= _NARROW_JITTER
        return self.coordinates(centre, jitter)

    def coordinates(self, positions: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
        """The inverse of `positions`, where no rows are `held`. `shift` is not sheared."""
        coordinates, ratio = positions.copy(), np.exp(positions[..., self.axes]) / self.scale
        coordinates[..., self.axes] = ratio + np.log(-np.expm1(-ratio))
        coordinates += shift
        measures, steps = self.shear
        if len(measures):
            coordinates -= coordinates @ measures.T / (1 + np.vecdot(measures, steps)) @ steps
        return coordinates

    def positions(self, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """PyMC's positions, and the log Jacobian that the chains' density includes."""
        measures, steps = self.shear
        if len(measures):
            coordinates = coordinates + coordinates @ measures.T @ steps
        positions, warped = coordinates.copy(), coordinates[..., self.axes]
        log_softplus = np.log(np.logaddexp(0, warped))
        positions[..., self.axes] = np.log(self.scale) + log_softplus
        if len(self.held):
            positions -= positions @ self.held.T @ self.held
        return positions, (log_expit(warped) - log_softplus).sum(axis=-1)


_compiled = njit(error_model="numpy", fastmath={"reassoc"}, no_cpython_wrapper=True)


@_compiled
def _softplus(x: float) -> tuple[float, float]:
    """Its value and slope."""
    return max(x, 0.0) + math.log1p(math.exp(-abs(x))), 1.0 / (1.0 + math.exp(-x))


@_compiled
def _along(row: np.ndarray, vector: Any) -> float:
    total = 0.0
    for i in range(len(row)):
        total += row[i] * vector[i]
    return total


@_compiled
def apply_shear(measures: np.ndarray, steps: np.ndarray, vector: np.ndarray) -> None:
    """In place. With the rows exchanged, it carries a gradient back."""
    for row in range(len(measures)):
        distance, step = _along(measures[row], vector), steps[row]
        for i in range(len(step)):
            vector[i] += distance * step[i]


@_compiled
def write_position(
    coordinates: Any, axes: np.ndarray, scale: np.ndarray, held: np.ndarray, position: np.ndarray
) -> None:
    """`Warp.positions`, for one point that is already sheared."""
    size = len(position)
    for i in range(size):
        position[i] = coordinates[i]
    for k, axis in enumerate(axes):
        position[axis] = math.log(scale[k] * _softplus(coordinates[axis])[0])
    for row in held:
        distance = _along(row, coordinates)
        for i in range(size):
            position[i] -= distance * row[i]


@_compiled
def carry_back(
    coordinates: Any,
    gradient: np.ndarray,
    axes: np.ndarray,
    held: np.ndarray,
    slack: float,
    slopes: Any,
) -> float:
    """Write the gradient by the coordinates. Returns the density's change, NaN if not finite."""
    check, log_jacobian = 0.0, 0.0
    for i in range(len(gradient)):
        slopes[i] = gradient[i]
        check += gradient[i]
    for axis in axes:
        value, slope = _softplus(coordinates[axis])
        log_jacobian += math.log(slope / value)
        slopes[axis] = (gradient[axis] - 1.0) * slope / value + 1.0 - slope
    for row in held:
        distance = _along(row, coordinates) / slack
        log_jacobian -= 0.5 * distance**2
        change = _along(row, gradient) + distance / slack
        for i in range(len(row)):
            slopes[i] -= change * row[i]
    return log_jacobian + 0.0 * check
