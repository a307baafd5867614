"""The map between the user's stimulus units and the 0-100 space that bounds are fitted in."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

SPAN = 100.0
CENTRE = SPAN / 2
# An error-free stretch has no best σ, so fits stop here. In units of the 0-100 space.
SIGMA_FLOOR = 1e-3


class Exemplars(NamedTuple):
    """Stimuli in the user's units, and the codes of their categories."""

    stimuli: np.ndarray
    categories: np.ndarray
    are_earlier: bool = False  # and not the very trials that they help to predict


@dataclass(frozen=True)
class Scale:
    """``user's value = origin + unit * rescaled value``, for each named dimension.

    It also holds what a strategy may need to know about the trials that it spans.
    """

    names: tuple[str, ...]
    origin: np.ndarray
    unit: np.ndarray
    constant: tuple[int, ...] = ()  # the dimensions that do not vary
    relevant: int = 0  # the dimension that decides the categories
    exemplars: Exemplars | None = None

    @classmethod
    def spanning(cls, stimuli: np.ndarray, names: tuple[str, ...], stretch: bool = True) -> Self:
        """Put ``stimuli`` (trials × dimensions, NaN ignored) between 0 and 100.

        Without ``stretch`` all dimensions share one unit, so distances keep their proportions.
        A constant dimension lies at 50.
        """
        low = np.nanmin(stimuli, axis=0)
        width = np.nanmax(stimuli, axis=0) - low
        unit = np.where(stretch & (width > 0), width, width.max() or SPAN) / SPAN
        constant = tuple(np.flatnonzero(width == 0).tolist())
        return cls(names, low - CENTRE * unit * (width == 0), unit, constant)

    @property
    def varying(self) -> int:
        """How many dimensions vary."""
        return len(self.names) - len(self.constant)

    @property
    def by_relevance(self) -> list[int]:
        """The relevant dimension, and then the others."""
        return sorted(range(len(self.names)), key=lambda dimension: dimension != self.relevant)

    def apply(self, stimuli: np.ndarray) -> np.ndarray:
        """Stimuli in the 0-100 space."""
        return (stimuli - self.origin) / self.unit

    def position(self, rescaled: np.ndarray, dimension: int) -> np.ndarray:
        """Places on one dimension, in the user's units."""
        return self.origin[dimension] + self.unit[dimension] * rescaled
