"""The map between the user's stimulus units and the 0-100 space that bounds are fitted in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

SPAN = 100.0
CENTRE = SPAN / 2
# An error-free stretch has no best σ, so fits stop here. In units of the 0-100 space.
SIGMA_FLOOR = 1e-3


@dataclass(frozen=True)
class Scale:
    """``user's value = origin + unit * rescaled value``, for each named dimension."""

    names: tuple[str, ...]
    origin: np.ndarray
    unit: np.ndarray

    @classmethod
    def spanning(cls, stimuli: np.ndarray, names: tuple[str, ...], stretch: bool = True) -> Self:
        """Put ``stimuli`` (trials × dimensions, NaN ignored) between 0 and 100.

        Without ``stretch`` all dimensions share one unit, so distances keep their proportions.
        """
        low = np.nanmin(stimuli, axis=0)
        width = np.nanmax(stimuli, axis=0) - low
        return cls(names, low, (width if stretch else np.full_like(width, width.max())) / SPAN)

    def apply(self, stimuli: np.ndarray) -> np.ndarray:
        """Stimuli in the 0-100 space."""
        return (stimuli - self.origin) / self.unit

    def position(self, rescaled: np.ndarray, dimension: int) -> np.ndarray:
        """Places on one dimension, in the user's units."""
        return self.origin[dimension] + self.unit[dimension] * rescaled
