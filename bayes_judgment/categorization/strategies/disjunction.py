"""A rule with two criteria on one dimension."""

import numpy as np
from scipy.special import ndtr

from bayes_judgment.categorization.fitters.two_criteria import fit_band
from bayes_judgment.categorization.scale import CENTRE, SIGMA_FLOOR, SPAN, Scale
from bayes_judgment.categorization.strategies.base import BestFit, OnOneDimension, columns


class Disjunction(OnOneDimension):
    """One response between the criteria (``label``: 1 for A, -1 for B), the other outside them."""

    system = "rule"
    rescaled = True
    scale_free = True
    parameters = {
        "lower": (0.0, SPAN),
        "upper": (0.0, SPAN),
        "sigma": (SIGMA_FLOOR, SPAN),
        "label": (-1.0, 1.0),
    }
    k = 3

    def __init__(self, dimension: int, role: str | None = None) -> None:
        super().__init__("disjunction_", dimension, role)

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        lower, upper, sigma, label = columns(parameters)
        value = stimuli[:, self.dimension]
        inside = np.abs(ndtr((upper - value) / sigma) - ndtr((lower - value) / sigma))
        return np.where(label > 0, inside, 1 - inside)

    def in_units(self, parameters: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        axis = self.axis(scale)
        lower, upper = scale.position(np.sort(parameters[:, :2]).T, axis)
        name = scale.names[axis]
        return {
            f"lower_{name}": lower,
            f"upper_{name}": upper,
            f"sigma_{name}": parameters[:, 2] * scale.unit[axis],
            "label": np.sign(parameters[:, 3]),
        }

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        lower, upper, _, label = self.values(parameters, scale).values()
        name = scale.names[self.axis(scale)]
        return f"{'A' if label > 0 else 'B'} if {lower:.4g} < {name} < {upper:.4g}"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        found, nll = fit_band(stimuli[:, self.dimension] - CENTRE, responses, z_limit)
        return BestFit(np.array([*(found[:2] + CENTRE), *found[2:]]), nll)
