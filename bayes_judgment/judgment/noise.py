"""How judgments scatter around what a process expects. To add a family, add it to `NOISES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayes_judgment.judgment.array_math import pm


@dataclass(frozen=True)
class Noise:
    """A PyMC distribution of a judgment, from its expectation and σ, both in the user's units.

    The likelihood, the predictive draws and the simulator all come from it. With `scale=`, PyMC
    must know its `logcdf` too. The fit reports σ as it is passed on, be that an SD or a scale.
    """

    words: str  # completes "noise was ..." in the methods paragraph
    distribution: Callable[..., Any]
    is_relative: bool = False  # σ is a share of the expectation, which must then be above 0
    is_truncated: bool = False  # `distribution` takes the scale's ends too

    def around(self, expected: Any, sigma: Any, floor: Any, least: Any, ends: Any) -> Any:
        """The distribution, with the SD `floor` that recording adds, or None.

        Where the expectation must be positive, it bends away from 0 at about `least`.
        """
        if self.is_relative:
            expected = least * np.exp(np.arcsinh(expected / (2 * least)))
        if floor is not None:
            sigma = np.sqrt(sigma**2 + (floor / expected if self.is_relative else floor) ** 2)
        return self.distribution(expected, sigma, *(ends if self.is_truncated else ()))


def least_expected(judgments: np.ndarray) -> float:
    """A `least` that leaves all but the lowest of these values as they are."""
    positive = judgments[judgments > 0]
    return float(np.quantile(positive, 0.05) / 5) if len(positive) else 1.0


def normal(expected: Any, sigma: Any) -> Any:
    return pm.Normal.dist(expected, sigma)


def student(expected: Any, sigma: Any, nu: float = 4.0) -> Any:
    """Heavy tails, for typing slips. σ is the scale, and not the SD."""
    return pm.StudentT.dist(nu=nu, mu=expected, sigma=sigma)


def lognormal(expected: Any, sigma: Any) -> Any:
    """The expectation is the median, and σ the SD of the logarithm."""
    return pm.LogNormal.dist(np.log(expected), sigma)


def truncated(expected: Any, sigma: Any, low: Any, high: Any) -> Any:
    """The expectation and σ are those of the normal before it is cut."""
    return pm.TruncatedNormal.dist(expected, sigma, lower=low, upper=high)


#: By the names that `noise=` takes.
NOISES = {
    "normal": Noise("normal", normal),
    "student": Noise("Student-t with 4 degrees of freedom", student),
    "lognormal": Noise(
        "lognormal, with the process's judgment as its median", lognormal, is_relative=True
    ),
    "truncated": Noise("truncated normal", truncated, is_truncated=True),
}
