"""Information criteria, and a fitted bound as a row of a table."""

from typing import Any

import numpy as np

from bayes_judgment.categorization.keys import LETTERS
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.categorization.strategies.base import renamed

#: BICs this close to the smallest are tied.
TIE = 1e-6


def bic(nll: Any, k: Any, n: Any) -> Any:
    """The paper's Equation 1."""
    return k * np.log(n) + 2 * nll


def first_lowest(criteria: np.ndarray) -> np.ndarray:
    """Along the last axis, the place of the first value that ties with the smallest."""
    return np.argmax(criteria <= criteria.min(axis=-1, keepdims=True) + TIE, axis=-1)


def weights(criteria: np.ndarray) -> np.ndarray:
    """Akaike or Schwarz weights along the last axis."""
    support = np.exp((criteria.min(axis=-1, keepdims=True) - criteria) / 2)
    return support / support.sum(axis=-1, keepdims=True)


def with_bound(
    row: dict[str, Any],
    strategy: Strategy,
    parameters: np.ndarray,
    scale: Scale,
    choices: np.ndarray,
) -> dict[str, Any]:
    """A table's row, then the bound in words and in numbers, in the user's units."""
    if strategy.system != "guessing" and (choices == choices[0]).all():
        # One response to everything puts the bound anywhere beyond the stimuli.
        place = not choices[0] if choices.dtype == bool else choices[0]
        return row | {"bound": f"always {LETTERS[place]}"}
    row = row | {"bound": strategy.describe(parameters, scale)}
    return row | renamed(strategy.values(parameters, scale), strategy, row)
