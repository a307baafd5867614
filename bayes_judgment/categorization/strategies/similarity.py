"""Exemplar and prototype strategies, which remember the stimuli of each category.

Distance is city-block, in the 0-100 space. Of two dimensions the first gets a share `attention`
and the second the rest. Any other number of dimensions share attention equally.
"""

from abc import abstractmethod

import numpy as np
from scipy.special import softmax

from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies.base import Strategy

#: Summed similarities are computed for these values, and interpolated between them.
ATTENTIONS = np.linspace(0, 1, 17)
SENSITIVITIES = 0.01 * 2 ** (np.arange(25) / 4)
#: Of more exemplars than this, an evenly spaced selection stands for them all.
MOST_EXEMPLARS = 1000
_PROBES_AT_ONCE = 64
_LEAST_SIMILARITY = 1e-30


class Remembering(Strategy):
    """P(response) ∝ exp(`strengths`). `view` holds what those need to know of each stimulus."""

    system = "procedural"
    needs_categories = True

    def __init__(self, dimensions: int, responses: int, **ranges: tuple[float, float]) -> None:
        self.dimensions, self.responses = dimensions, responses
        self.parameters = ranges | ({"attention": (0.0, 1.0)} if dimensions == 2 else {})

    @abstractmethod
    def strengths(self, parameters: np.ndarray, view: np.ndarray) -> np.ndarray:
        """(row, trial, code of the response)"""

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        chances = softmax(self.strengths(parameters, stimuli), axis=-1)
        return chances[..., 1] if self.responses == 2 else chances

    def prior(self, quantiles: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """Attention is uniform, and the other parameters are uniform on a log scale."""
        low, high = self.ranges.T
        ratio = high / np.where(low > 0, low, 1)
        return np.where(low > 0, low * ratio**quantiles, quantiles)

    def _weights(self, attention: np.ndarray) -> np.ndarray:
        if self.dimensions == 2:
            return np.column_stack([attention, 1 - attention])
        return np.full((len(attention), self.dimensions), 1 / self.dimensions)

    def _remembered(self, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
        """The exemplars in the 0-100 space, and (exemplar, code) which category each is in."""
        assert scale.exemplars is not None
        stimuli, categories, _ = scale.exemplars
        return scale.apply(stimuli), np.eye(self.responses)[categories]

    def fits_in(self, scale: Scale) -> bool:
        return scale.exemplars is not None and len(scale.exemplars.categories) > 0


class Prototype(Remembering):
    """P(response) ∝ exp(-sensitivity · the distance to its category's mean)."""

    name = "prototype"

    def __init__(self, dimensions: int, responses: int) -> None:
        super().__init__(dimensions, responses, sensitivity=(0.03, 3.0))

    def view(self, stimuli: np.ndarray, scale: Scale) -> np.ndarray:
        exemplars, member = self._remembered(scale)
        counts = member.sum(axis=0)[:, None]
        # A category that never occurs is far from everything.
        means = np.where(counts > 0, member.T @ exemplars / counts.clip(1), 1e4)
        return np.abs(scale.apply(stimuli)[:, None] - means).reshape(len(stimuli), -1)

    def strengths(self, parameters: np.ndarray, view: np.ndarray) -> np.ndarray:
        weights = parameters[:, :1] * self._weights(parameters[:, -1])
        return -(weights @ view.reshape(-1, self.dimensions).T).reshape(len(weights), len(view), -1)


class ContextModel(Remembering):
    """The generalized context model (Nosofsky, 1986), with response scaling.

    P(response) ∝ (Σ exp(-sensitivity · distance))^gamma, over its category's exemplars. A trial is
    not among its own exemplars, since its feedback comes after the response.
    """

    name = "exemplar"

    def __init__(self, dimensions: int, responses: int) -> None:
        ends = float(SENSITIVITIES[0]), float(SENSITIVITIES[-1])
        super().__init__(dimensions, responses, sensitivity=ends, gamma=(0.5, 16.0))
        self._attentions = ATTENTIONS if dimensions == 2 else ATTENTIONS[:1]

    def view(self, stimuli: np.ndarray, scale: Scale) -> np.ndarray:
        """Log summed similarities, flattened from (trial, attention, sensitivity, code)."""
        exemplars, member = self._remembered(scale)
        kept = np.linspace(0, len(member) - 1, min(len(member), MOST_EXEMPLARS)).astype(int)
        distinct, which = np.unique(exemplars[kept], axis=0, return_inverse=True)
        counts = np.zeros((len(distinct), self.responses), np.float32)
        np.add.at(counts, which, member[kept])
        probes, order = np.unique(scale.apply(stimuli), axis=0, return_inverse=True)
        parts = np.array_split(probes, 1 + len(probes) // _PROBES_AT_ONCE)
        own = not (scale.exemplars and scale.exemplars.are_earlier)
        sums = np.concatenate([self._summed(part, distinct, counts, own) for part in parts])
        return np.log(sums.clip(_LEAST_SIMILARITY)).reshape(len(probes), -1)[order]

    def _summed(
        self, probes: np.ndarray, exemplars: np.ndarray, counts: np.ndarray, omits_own: bool
    ) -> np.ndarray:
        gaps = np.abs(probes[:, :, None] - exemplars.T)
        distance = (self._weights(self._attentions) @ gaps).astype(np.float32)
        remains = (1 - omits_own * ~gaps.any(axis=1) / counts.sum(axis=1)).astype(np.float32)[
            :, None
        ]
        sums = [remains * np.exp(-c * distance) @ counts for c in SENSITIVITIES.tolist()]
        return np.stack(sums, axis=2)

    def strengths(self, parameters: np.ndarray, view: np.ndarray) -> np.ndarray:
        from scipy.interpolate import RegularGridInterpolator

        sums = view.reshape(len(view), len(self._attentions), len(SENSITIVITIES), -1)
        grid, at = (self._attentions, SENSITIVITIES), parameters[:, [-1, 0]]
        at[:, 0] *= self.dimensions == 2
        between = RegularGridInterpolator(grid, sums.transpose(1, 2, 0, 3), "linear", False, None)
        return parameters[:, 1, None, None] * between(at)
