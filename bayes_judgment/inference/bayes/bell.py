"""The normal distribution that a posterior is near, from its draws and its slopes at them.

Chains take longer steps where that normal is a sphere. Each could learn it while warming up, but
would see only a few draws. Bayes factors slide draws along its regressions.
"""

from typing import NamedTuple

import numpy as np

from bayes_judgment.inference.bayes.density import Callback

_MOST_DRAWS = 400
# Shrinks toward no correlation, the more so the more parameters there are for each draw.
_SHRINKAGE = 0.1
# A direction whose SD is within this factor of 1 is not sheared, which saves time in each step.
_LEAST_STRETCH = 1.15


class Bell(NamedTuple):
    """In units of each coordinate's `scale`, its SD is 1 but along the orthonormal `axes`."""

    mean: np.ndarray
    scale: np.ndarray
    stretches: np.ndarray  # the SD along each axis
    axes: np.ndarray  # (axis, coordinate)

    @classmethod
    def fitted(cls, density: Callback, points: np.ndarray) -> "Bell | None":
        """None if the points have not moved, or lie where the density has no slope."""
        points = points[:: -(-len(points) // _MOST_DRAWS)]
        slopes = density.slopes(points)
        if not (np.isfinite(slopes).all() and np.ptp([points, slopes], axis=1).all()):
            return None
        scale = np.sqrt(points.std(axis=0) / slopes.std(axis=0))
        bell = cls(points.mean(axis=0), scale, *_stretches(points / scale, slopes * scale))
        # The posterior's mean slope is zero, so the draws' own tells how far their mean is off.
        return bell._replace(mean=bell.mean + bell.covariance_with(slopes.mean(axis=0)))

    def covariance_with(self, rows: np.ndarray) -> np.ndarray:
        """Of each coordinate with `rows @ point`."""
        scaled = rows * self.scale
        return (scaled + scaled @ self.axes.T * (self.stretches**2 - 1) @ self.axes) * self.scale

    @property
    def shear(self) -> np.ndarray:
        """For a `Warp` whose coordinates are uncorrelated."""
        kept = np.abs(np.log(self.stretches)) > np.log(_LEAST_STRETCH)
        axes, stretches = self.axes[kept], self.stretches[kept, None]
        return np.array([axes / self.scale, (stretches - 1) * axes * self.scale])


def _stretches(points: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The SDs and axes of a covariance halfway between the points' and that which slopes imply.

    This geometric mean is exact for a normal posterior, and is the one that nutpie adapts to.
    """
    points, slopes = points - points.mean(axis=0), slopes - slopes.mean(axis=0)
    basis = np.linalg.qr(np.vstack([points, slopes]).T)[0]
    ridge = _SHRINKAGE * points.shape[1] / len(points) * np.eye(basis.shape[1])
    covariance, precision = (np.cov((each @ basis).T) + ridge for each in (points, slopes))
    root, inverse = _power(precision, 0.5), _power(precision, -0.5)
    variances, axes = np.linalg.eigh(inverse @ _power(root @ covariance @ root, 0.5) @ inverse)
    return np.sqrt(variances), (basis @ axes).T


def _power(matrix: np.ndarray, exponent: float) -> np.ndarray:
    values, axes = np.linalg.eigh(matrix)
    return axes * values**exponent @ axes.T
