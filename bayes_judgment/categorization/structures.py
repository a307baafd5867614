"""The category structures that the simulator draws its stimuli from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayes_judgment.categorization.keys import LETTERS, codes_for
from bayes_judgment.categorization.scale import CENTRE
from bayes_judgment.data import DataError, check_names

#: A structure's name, or the (x, y) means of its categories.
type Categories = str | Sequence[Sequence[float]]

# For each structure of two categories, the direction from category B to category A.
_TOWARDS_A = {"ii": (-(0.5**0.5), 0.5**0.5), "rb_x": (-1.0, 0.0), "rb_y": (0.0, 1.0)}
_HALF_GAP, _VARIANCE_ACROSS, _VARIANCE_ALONG = 10.0, 10.0, 280.0
_MEANS = {
    "quadrants": [(35, 65), (65, 65), (35, 35), (65, 35)],
    "diamond": [(29, 50), (50, 71), (71, 50), (50, 29)],
}
_SD = 10.0


@dataclass(frozen=True)
class CategoryStructure:
    """Two long categories either side of a line, or round ones at their `means`."""

    towards_a: tuple[float, float] | None = None
    means: np.ndarray | None = None

    @classmethod
    def of(cls, categories: Categories) -> Self:
        if isinstance(categories, str):
            check_names([categories], [*_TOWARDS_A, *_MEANS], "category structure")
            if categories in _TOWARDS_A:
                return cls(towards_a=_TOWARDS_A[categories])
            categories = _MEANS[categories]
        pairs = [each for each in categories if np.shape(each) == (2,)]
        if not 3 <= len(pairs) == len(categories) <= len(LETTERS):
            raise DataError(
                f"`categories` takes a name, or the (x, y) means of 3 to {len(LETTERS)} "
                f"categories; got {categories!r}."
            )
        return cls(means=np.array(pairs, float))

    def __len__(self) -> int:
        return 2 if self.means is None else len(self.means)

    def order(self, trials: int, rng: np.random.Generator) -> np.ndarray:
        """The codes of the categories, equally often and shuffled."""
        return np.array(codes_for(len(self)))[rng.permutation(trials) % len(self)]

    def stimuli(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.means is not None:
            return rng.normal(self.means[codes], _SD)
        x, y = self.towards_a or (0.0, 0.0)
        across = rng.normal(np.where(codes, _HALF_GAP, -_HALF_GAP), _VARIANCE_ACROSS**0.5)
        along = rng.normal(0, _VARIANCE_ALONG**0.5, len(codes))
        return CENTRE + np.outer(across, (x, y)) + np.outer(along, (y, -x))
