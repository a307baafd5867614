"""A rule with one criterion on each of two dimensions."""

from itertools import combinations

import numpy as np
from scipy.special import ndtr

from bayes_judgment.categorization.fitters.two_criteria import fit_corner
from bayes_judgment.categorization.scale import CENTRE, SIGMA_FLOOR, SPAN, Scale
from bayes_judgment.categorization.strategies.base import BestFit, Strategy, columns, comparison


class Conjunction(Strategy):
    """One response in a corner of the space, the other elsewhere.

    The sides (1 or -1) choose the corner, and ``label`` its response (1 for A, -1 for B).
    ``pair`` indexes ``pairs``, the two dimensions used; it is 0 for two-dimensional stimuli.
    """

    name = "conjunction"
    system = "rule"
    rescaled = True
    k = 3

    def __init__(self, dimensions: int = 2) -> None:
        self.pairs = np.array(list(combinations(range(dimensions), 2)))
        self.parameters = {
            "criterion_1": (0.0, SPAN),
            "criterion_2": (0.0, SPAN),
            "sigma": (SIGMA_FLOOR, SPAN),
            "side_1": (-1.0, 1.0),
            "side_2": (-1.0, 1.0),
            "label": (-1.0, 1.0),
            "pair": (0.0, len(self.pairs) - 1.0),
        }

    def used(self, parameters: np.ndarray) -> np.ndarray:
        """The two dimensions that each set of parameters uses."""
        return self.pairs[np.rint(parameters[..., -1]).astype(int)]

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        criterion_1, criterion_2, sigma, side_1, side_2, label, _ = columns(parameters)
        first, second = stimuli.T[self.used(parameters).T]
        inside = ndtr(np.sign(side_1) * (first - criterion_1) / sigma)
        inside *= ndtr(np.sign(side_2) * (second - criterion_2) / sigma)
        return np.where(label > 0, inside, 1 - inside)

    def fits_in(self, scale: Scale) -> bool:
        return scale.varying > 1

    def drawn_on(self, parameters: np.ndarray, scale: Scale) -> list[int]:
        return self.used(parameters).tolist()

    def in_units(self, parameters: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        used = self.used(parameters)
        result = {}
        for i, name in enumerate(scale.names):
            where = [used[:, 0] == i, used[:, 1] == i]
            criterion = np.select(where, list(parameters.T[:2]), np.nan)
            result[f"criterion_{name}"] = scale.position(criterion, i)
            result[f"sigma_{name}"] = (
                np.select(where, [parameters[:, 2]] * 2, np.nan) * scale.unit[i]
            )
            result[f"side_{name}"] = np.sign(np.select(where, list(parameters.T[3:5]), np.nan))
        return result | {"label": np.sign(parameters[:, 5])}

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        values = self.values(parameters, scale)
        names = [scale.names[i] for i in self.used(parameters)]
        tests = [comparison(n, values[f"side_{n}"], values[f"criterion_{n}"]) for n in names]
        return f"{'A' if values['label'] > 0 else 'B'} if {' and '.join(tests)}"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        fits = [fit_corner(stimuli[:, pair] - CENTRE, responses, z_limit) for pair in self.pairs]
        best = int(np.argmin([nll for _, nll in fits]))
        found, nll = fits[best]
        return BestFit(np.array([*(found[:2] + CENTRE), *found[2:], best]), nll)
