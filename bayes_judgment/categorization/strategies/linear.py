"""The general linear classifier (GLC)."""

import numpy as np
from scipy.special import ndtr

from bayes_judgment.categorization.fitters.linear import fit_linear, nonzero
from bayes_judgment.categorization.scale import CENTRE, SIGMA_FLOOR, SPAN, Scale
from bayes_judgment.categorization.strategies.base import BestFit, Strategy, axis_name, weighted_sum


class Linear(Strategy):
    """P(A) = Φ(d / σ), where d is the signed distance to ``weights · stimulus = offset``."""

    name = "glc"
    system = "procedural"
    rescaled = True
    scale_free = True

    def __init__(self, dimensions: int = 2) -> None:
        self.dimensions = dimensions
        self.parameters = {
            **{f"weight_{axis_name(i)}": (-1.0, 1.0) for i in range(dimensions)},
            "offset": (-SPAN * dimensions, SPAN * dimensions),
            "sigma": (SIGMA_FLOOR, SPAN),
        }

    @property
    def k(self) -> int:
        # The length of the weight vector is not free.
        return self.dimensions + 1

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        weights, offset, sigma = parameters[:, :-2], parameters[:, -2:-1], parameters[:, -1:]
        length = np.linalg.norm(weights, axis=1, keepdims=True)
        return ndtr((weights @ stimuli.T - offset) / (length * sigma))

    def fits_in(self, scale: Scale) -> bool:
        return scale.varying >= min(self.dimensions, 2)

    def in_units(self, parameters: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        weights = parameters[:, :-2] / scale.unit
        offset = parameters[:, -2] + weights @ scale.origin
        length = np.linalg.norm(weights, axis=1)
        line = {}
        if self.dimensions == 2:
            with np.errstate(divide="ignore", invalid="ignore"):  # an upright line has no slope
                rise = np.where(weights[:, 1] == 0, np.nan, 1 / weights[:, 1])
            line = {"slope": -weights[:, 0] * rise, "intercept": offset * rise}
        return {
            **line,
            **{f"weight_{name}": weights[:, i] / length for i, name in enumerate(scale.names)},
            "offset": offset / length,
            "sigma": parameters[:, -1] * np.linalg.norm(parameters[:, :-2], axis=1) / length,
        }

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        values = self.values(parameters, scale)
        weights = {name: values[f"weight_{name}"] for name in scale.names}
        return f"A if {weighted_sum(weights)} > {values['offset']:.4g}"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        rules = [[i] for i in range(self.dimensions)]
        theta, nll = fit_linear(stimuli - CENTRE, responses, z_limit, nested=rules)
        weights = np.array([nonzero(theta[1]), *theta[2:]])
        offset = CENTRE * weights.sum() - theta[0]
        return BestFit(np.array([*weights, offset, 1]) / np.linalg.norm(weights), nll)
