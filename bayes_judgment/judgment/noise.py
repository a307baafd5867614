"""How judgments scatter around what a process expects. To add a family, add it to `NOISES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bayes_judgment.judgment.array_math import pm


@dataclass(frozen=True)
class Noise:
    """A PyMC distribution of a judgment, from its expectation and σ, both in the user's units.

    The likelihood, the predictive draws and the simulator all come from it. With `scale=`, PyMC
    must know its `logcdf` too. The fit reports σ as it is passed on, be that an SD or a scale.
    """

    words: str  # completes "noise was ..." in the methods paragraph
    distribution: Callable[[Any, Any], Any]


def normal(expected: Any, sigma: Any) -> Any:
    return pm.Normal.dist(expected, sigma)


def student(expected: Any, sigma: Any, nu: float = 4.0) -> Any:
    """Heavy tails, for typing slips. σ is the scale, and not the SD."""
    return pm.StudentT.dist(nu=nu, mu=expected, sigma=sigma)


#: By the names that `noise=` takes.
NOISES = {
    "normal": Noise("normal", normal),
    "student": Noise("Student-t with 4 degrees of freedom", student),
}
