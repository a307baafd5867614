"""How far NUTS steps in each direction: the root of its inverse mass matrix."""

from typing import NamedTuple

import numpy as np

from bayes_judgment.inference.bayes.density import Callback

_MOST_AXES, _MOST_SLOPES = 8, 1000


def slopes_at(density: Callback, points: np.ndarray) -> np.ndarray:
    """The density's gradient at some of the points."""
    slopes = density.slopes(points[:: -(-len(points) // _MOST_SLOPES)])
    return slopes[np.isfinite(slopes).all(axis=1)]


class MassMatrix(NamedTuple):
    """Each coordinate has its `scale`. A few orthonormal `axes` are then stretched by `gains`."""

    scale: np.ndarray
    axes: np.ndarray  # (axis, coordinate)
    gains: np.ndarray

    @classmethod
    def fitted(cls, density: Callback, stretches: np.ndarray) -> "MassMatrix":
        """As in nutpie: between the points' SD, and the SD that the density's slopes imply.

        The axes are those in which `stretches` of chain, (stretch, draw, coordinate), differ most.
        """
        points = np.concatenate(stretches)
        slopes = slopes_at(density, points)
        scale = _balanced(points, slopes)
        means = stretches.mean(axis=1) / scale
        axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2]
        axes = axes[: min(len(means) // 8, _MOST_AXES)].copy()
        return cls(scale, axes, _balanced(points / scale @ axes.T, slopes * scale @ axes.T))


def _balanced(points: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    # The slopes' fourth powers let a narrow mode count, in which a chain would diverge.
    steepness = ((slopes**4).mean(axis=0) / 3) ** 0.25
    return np.sqrt((points.std(axis=0) + 1e-8) / (steepness + 1e-8))
