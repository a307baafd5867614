"""The minimum-distance classifier (Ashby & Waldron, 1999), for three or more responses."""

import numpy as np
from scipy.special import softmax

from bayes_judgment.categorization.fitters.scores import fit_scores
from bayes_judgment.categorization.keys import LETTERS
from bayes_judgment.categorization.scale import CENTRE, SIGMA_FLOOR, SPAN, Scale
from bayes_judgment.categorization.strategies.base import BestFit, Strategy, axis_name, lapse_for

#: With this factor a logistic curve is within 0.01 of Φ, so σ means what it does for other bounds.
LOGISTIC = 1.702
# Nearer or farther points can give the same bounds. Those reported lie this far apart.
_APART = SPAN / 2


class MinimumDistance(Strategy):
    """Each response has a point, and the nearest point wins, give or take a bias and some noise.

    P(response) ∝ exp(1.702 · (bias - d² / 2D) / σ), where d is the distance to its point and D the
    root mean square distance between the points. All its bounds are straight lines.
    """

    name = "mdc"
    system = "procedural"
    rescaled = True
    scale_free = True

    def __init__(self, dimensions: int, responses: int) -> None:
        self.dimensions, self.responses = dimensions, responses
        names, axes = LETTERS[:responses], [axis_name(i) for i in range(dimensions)]
        self.parameters = {
            **{f"point_{name}_{axis}": (0.0, SPAN) for name in names for axis in axes},
            **{f"bias_{name}": (-SPAN, SPAN) for name in names},
            "sigma": (SIGMA_FLOOR, SPAN),
        }

    @property
    def k(self) -> int:
        # Only the differences between the responses' linear scores matter.
        return (self.responses - 1) * (self.dimensions + 1)

    def split(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The points (row, response, dimension), the biases and σ."""
        points = parameters[:, : self.responses * self.dimensions]
        shape = len(parameters), self.responses, self.dimensions
        return points.reshape(shape), parameters[:, -1 - self.responses : -1], parameters[:, -1]

    def scores(self, parameters: np.ndarray) -> np.ndarray:
        """(row, response, 1 + dimension): each log chance as a line in the centred stimulus."""
        points, bias, sigma = self.split(parameters)
        points = points - CENTRE
        apart = typical_distance(points)[:, None]
        level = bias - np.square(points).sum(axis=-1) / (2 * apart)
        lines = np.concatenate([level[..., None], points / apart[..., None]], axis=-1)
        return LOGISTIC / sigma[:, None, None] * (lines - lines.mean(axis=1, keepdims=True))

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        """The parameters with these scores whose biases are smallest."""
        scores = scores - scores.mean(axis=1, keepdims=True)
        steepness = typical_distance(scores[..., 1:])
        level, towards = np.split(scores / steepness[:, None, None], [1], axis=-1)
        level = level + _APART / 2 * np.square(towards).sum(axis=-1, keepdims=True)
        # Damped, as points in a row leave their place across that row open.
        spread = towards.mT @ towards + 0.01 * np.eye(self.dimensions)
        middle = -np.linalg.solve(spread, towards.mT @ level)
        bias = (level + towards @ middle)[..., 0]
        points = (CENTRE + middle.mT + _APART * towards).reshape(len(scores), -1)
        return np.column_stack([points, bias - bias.mean(axis=1)[:, None], LOGISTIC / steepness])

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        scores = self.scores(parameters).mT
        return softmax(scores[:, :1] + (stimuli - CENTRE) @ scores[:, 1:], axis=-1)

    def fits_in(self, scale: Scale) -> bool:
        return scale.varying >= min(self.dimensions, 2)

    def in_units(self, parameters: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        points, bias, sigma = self.split(self.from_scores(self.scores(parameters)))
        letters = list(enumerate(LETTERS[: self.responses]))
        return {
            **{
                f"point_{letter}_{name}": scale.position(points[:, response, axis], axis)
                for response, letter in letters
                for axis, name in enumerate(scale.names)
            },
            **{f"bias_{letter}": bias[:, response] for response, letter in letters},
            **{f"sigma_{name}": sigma * scale.unit[axis] for axis, name in enumerate(scale.names)},
        }

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        values = self.values(parameters, scale)
        points = [
            f"{letter} ({', '.join(f'{values[f"point_{letter}_{x}"]:.4g}' for x in scale.names)})"
            for letter in LETTERS[: self.responses]
        ]
        return f"the nearest of {', '.join(points)}"

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        scores, nll = fit_scores(stimuli - CENTRE, responses, self.responses, lapse_for(z_limit))
        scores[0, 1] += 1e-12  # a flat fit has no points; the slightest slope gives it some
        return BestFit(self.from_scores(scores[None])[0], nll)


def typical_distance(points: np.ndarray) -> np.ndarray:
    """The root mean square distance between the points (..., point, dimension)."""
    return np.sqrt(2 * points.var(axis=-2, ddof=1).sum(axis=-1))
