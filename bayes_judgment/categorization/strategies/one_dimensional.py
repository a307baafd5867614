"""A rule with one criterion on one dimension."""

import numpy as np
from scipy.special import ndtr

from bayes_judgment.categorization.fitters.linear import fit_linear, nonzero
from bayes_judgment.categorization.scale import CENTRE, SIGMA_FLOOR, SPAN, Scale
from bayes_judgment.categorization.strategies.base import (
    BestFit,
    OnOneDimension,
    columns,
    comparison,
)


class OneDimensional(OnOneDimension):
    """P(A) = Φ(side · (value - criterion) / σ), where ``side`` is 1 or -1."""

    system = "rule"
    rescaled = True
    scale_free = True
    parameters = {"criterion": (0.0, SPAN), "sigma": (SIGMA_FLOOR, SPAN), "side": (-1.0, 1.0)}
    k = 2

    def __init__(self, dimension: int, role: str | None = None) -> None:
        super().__init__("1d", dimension, role)

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        criterion, sigma, side = columns(parameters)
        return ndtr(np.sign(side) * (stimuli[:, self.dimension] - criterion) / sigma)

    def in_units(self, parameters: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        criterion, sigma, side = parameters.T
        axis = self.axis(scale)
        name = scale.names[axis]
        return {
            f"criterion_{name}": scale.position(criterion, axis),
            f"sigma_{name}": sigma * scale.unit[axis],
            f"side_{name}": np.sign(side),
        }

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        criterion, _, side = self.values(parameters, scale).values()
        return f"A if {comparison(scale.names[self.axis(scale)], side, criterion)}"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        centred = stimuli[:, [self.dimension]] - CENTRE
        (intercept, slope), nll = fit_linear(centred, responses, z_limit)
        slope = nonzero(slope)
        return BestFit(np.array([CENTRE - intercept / slope, 1 / abs(slope), np.sign(slope)]), nll)
