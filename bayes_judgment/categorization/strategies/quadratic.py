"""The general quadratic classifier (GQC)."""

import numpy as np
from scipy.special import ndtr

from bayes_judgment.categorization.fitters.linear import fit_linear
from bayes_judgment.categorization.scale import CENTRE, SIGMA_FLOOR, Scale
from bayes_judgment.categorization.strategies.base import BestFit, Strategy, axis_name, weighted_sum


class Quadratic(Strategy):
    """P(A) = Φ(q), where q is a quadratic function of the stimulus: ``coefficients · features``.

    The size of the coefficients plays the part of 1/σ, so two dimensions take six parameters.
    """

    name = "gqc"
    system = "procedural"
    rescaled = True
    scale_free = True

    def __init__(self, dimensions: int = 2) -> None:
        self.dimensions = dimensions
        self.products = np.triu_indices(dimensions)
        axes = [axis_name(i) for i in range(dimensions)]
        terms = [
            "constant",
            *axes,
            *(axes[i] + axes[j] for i, j in zip(*self.products, strict=True)),
        ]
        self.parameters = dict.fromkeys(terms, (-1 / SIGMA_FLOOR, 1 / SIGMA_FLOOR))

    def features(self, stimuli: np.ndarray) -> np.ndarray:
        """Trials × parameters: 1, the centred stimulus, and its products divided by 50."""
        centred = stimuli - CENTRE
        first, second = self.products
        products = centred[:, first] * centred[:, second] / CENTRE
        return np.column_stack([np.ones(len(stimuli)), centred, products])

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        return ndtr(parameters @ self.features(stimuli).T)

    def in_units(self, parameters: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        middle = scale.origin + CENTRE * scale.unit
        constant = parameters[:, 0].copy()
        linear = parameters[:, 1 : self.dimensions + 1] / scale.unit
        constant -= linear @ middle
        products = {}
        for column, i, j in zip(parameters.T[self.dimensions + 1 :], *self.products, strict=True):
            weight = column / (CENTRE * scale.unit[i] * scale.unit[j])
            products[f"q_{scale.names[i]}*{scale.names[j]}"] = weight
            linear[:, i] -= weight * middle[j]
            linear[:, j] -= weight * middle[i]
            constant += weight * middle[i] * middle[j]
        names = (f"q_{name}" for name in scale.names)
        return {"q": constant, **dict(zip(names, linear.T, strict=True)), **products}

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        values = self.values(parameters, scale)
        constant = values.pop("q")
        terms = {name.removeprefix("q_"): weight for name, weight in values.items()}
        return f"A if {weighted_sum(terms)} > {-constant:.4g}"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        line = [range(self.dimensions)]
        return BestFit(*fit_linear(self.features(stimuli)[:, 1:], responses, z_limit, nested=line))
