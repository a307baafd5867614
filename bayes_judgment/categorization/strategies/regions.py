"""Rules for three or more responses: criteria cut the space, and each response has a region."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from bayes_judgment.categorization.fitters.regions import fit_regions, likely_layouts
from bayes_judgment.categorization.keys import LETTERS
from bayes_judgment.categorization.scale import CENTRE, SIGMA_FLOOR, SPAN, Scale
from bayes_judgment.categorization.strategies import layouts
from bayes_judgment.categorization.strategies.base import (
    BestFit,
    OnOneDimension,
    Strategy,
    lapse_for,
)
from bayes_judgment.categorization.strategies.layouts import UNCUT, Shape

# Stands for the open end of a region.
_FAR = 1e7


class Limits(NamedTuple):
    """Each response's region, for each row of parameters."""

    dimensions: np.ndarray  # (row, 2)
    low: np.ndarray  # (row, response, 2)
    high: np.ndarray
    share: np.ndarray  # (row, response) of the region's responses that are this one


class RegionRule(Strategy):
    """P(response) is the chance that a stimulus, seen with normal noise, lies in its region.

    Responses that share a region are equally likely there. ``shape`` is a place in ``shapes``, and
    ``region_A`` a place in that shape's regions. The criteria are in order, first dimension first.
    """

    system = "rule"
    rescaled = True

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes, self.responses = shapes, sum(shapes[0].sizes)
        self.criteria = np.array([shape.criteria for shape in shapes])
        self.axes = np.array([(x.first, x.first if x.second is None else x.second) for x in shapes])
        self.regions = np.array([shape.regions for shape in shapes])
        self._most = int(self.criteria.sum(axis=1).max())
        self.parameters = {
            **{f"criterion_{place + 1}": (0.0, SPAN) for place in range(self._most)},
            "sigma": (SIGMA_FLOOR, SPAN),
            "shape": (0.0, len(shapes) - 1.0),
            **{f"region_{name}": (0.0, self.responses - 1.0) for name in LETTERS[: self.responses]},
        }

    @property
    def k(self) -> int:
        # The data choose among the shapes for free, so the largest is counted.
        return self._most + 1

    def split(self, parameters: np.ndarray) -> tuple[np.ndarray, ...]:
        """The criteria, σ, the shape and the responses' regions."""
        most, choices = self._most, np.rint(parameters[:, self._most + 1 :]).astype(int)
        return parameters[:, :most], parameters[:, most], choices[:, 0], choices[:, 1:]

    def limits(self, parameters: np.ndarray) -> Limits:
        criteria, _, shape, region = self.split(parameters)
        level, counts = self.regions[shape[:, None], region], self.criteria[shape][:, None]
        place = level + counts[..., :1] * np.arange(2)
        row = np.arange(len(parameters))[:, None, None]
        low = np.where(level > 0, criteria[row, (place - 1).clip(0)], -_FAR)
        is_open = (level == counts) | (level == UNCUT)
        high = np.where(is_open, _FAR, criteria[row, place.clip(0, self._most - 1)])
        cell = level @ (self.responses + 1, 1)
        return Limits(self.axes[shape], low, high, 1 / (cell[:, None] == cell[..., None]).sum(-1))

    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        dimensions, low, high, share = self.limits(parameters)
        value = stimuli.T[dimensions].transpose(0, 2, 1)[:, :, None]
        sigma = self.split(parameters)[1][:, None, None, None]
        below, above = (low[:, None] - value) / sigma, (high[:, None] - value) / sigma
        # Measured from the nearer tail, which keeps small chances precise.
        inside = np.where(below > 0, ndtr(-below) - ndtr(-above), ndtr(above) - ndtr(below))
        return share[:, None] * inside.prod(axis=-1)

    def noise_free(self, parameters: np.ndarray) -> np.ndarray:
        return np.where(np.arange(parameters.shape[-1]) == self._most, SIGMA_FLOOR, parameters)

    def evenly_cut(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """The same layout, with criteria that give each response about as many of the stimuli."""
        shape = self.split(parameters[None])[2][0]
        sizes, (first, second) = self.shapes[shape].sizes, self.axes[shape]
        within = np.linspace(0, 1, self.criteria[shape, 1] + 2)[1:-1]
        criteria = np.append(
            np.quantile(stimuli[:, first], np.cumsum(sizes)[:-1] / self.responses),
            np.quantile(stimuli[:, second], within),
        )
        return np.append(criteria, parameters[len(criteria) :])

    def _physical(self, axes: np.ndarray, scale: Scale) -> np.ndarray:
        return axes

    def drawn_on(self, parameters: np.ndarray, scale: Scale) -> list[int]:
        return sorted({*self._physical(self.limits(parameters[None]).dimensions[0], scale)})

    def in_units(self, parameters: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        criteria, sigma, shape, _ = self.split(parameters)
        axes, counts, result = self._physical(self.axes[shape], scale), self.criteria[shape], {}
        for axis in np.unique(self._physical(self.axes, scale)).tolist():
            name, is_first = scale.names[axis], axes[:, 0] == axis
            count = np.where(is_first, counts[:, 0], counts[:, 1] * (axes[:, 1] == axis))
            for number in range(self.criteria.max()):
                place = (number + ~is_first * counts[:, 0]).clip(0, self._most - 1)
                own = scale.position(criteria[np.arange(len(place)), place], axis)
                result[f"criterion_{name}_{number + 1}"] = np.where(number < count, own, np.nan)
            result[f"sigma_{name}"] = np.where(count > 0, sigma * scale.unit[axis], np.nan)
        return result

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        dimensions, low, high, _ = (each[0] for each in self.limits(parameters[None]))
        axes, regions = self._physical(dimensions, scale), dict[str, list[str]]()
        for response in np.lexsort((*low.T[::-1],)).tolist():
            ends = zip(axes, low[response], high[response], strict=True)
            words = " and ".join(filter(None, (_between(scale, *each) for each in ends)))
            regions.setdefault(words, []).append(LETTERS[response])
        return "; ".join(f"{' or '.join(names)} if {words}" for words, names in regions.items())

    def likely_layouts(self, stimuli: np.ndarray, responses: np.ndarray, count: int) -> np.ndarray:
        """Rows of a shape and the responses' regions, the most promising first."""
        return likely_layouts(self.axes, self.regions, stimuli - CENTRE, responses, count)

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        centred, lapse = stimuli - CENTRE, lapse_for(z_limit)
        criteria, sigma, layout, nll = fit_regions(
            self.axes, self.regions, centred, responses, lapse
        )
        return BestFit(np.concatenate([criteria[: self._most] + CENTRE, [sigma], layout]), nll)


class StripRule(OnOneDimension, RegionRule):
    """Criteria on one dimension: a strip for each response or, if `is_partial`, fewer strips."""

    scale_free = True

    def __init__(
        self, dimension: int, responses: int, is_partial: bool = False, role: str | None = None
    ) -> None:
        shapes = layouts.partial_rules if is_partial else layouts.full_rule
        RegionRule.__init__(self, shapes(dimension, responses))
        OnOneDimension.__init__(self, "partial_" if is_partial else "1d", dimension, role)

    def _physical(self, axes: np.ndarray, scale: Scale) -> np.ndarray:
        return np.full_like(axes, self.axis(scale))


class PlaneRule(RegionRule):
    """Criteria on two dimensions."""

    def __init__(self, name: str, shapes: Sequence[Shape]) -> None:
        super().__init__(shapes)
        self.name = name

    def fits_in(self, scale: Scale) -> bool:
        return scale.varying > 1


def _between(scale: Scale, axis: int, low: float, high: float) -> str:
    """Such as ``2 < length < 3.5``; empty if the dimension does not matter."""
    name, (first, last) = scale.names[axis], scale.position(np.array([low, high]), axis)
    if low == -_FAR:
        return "" if high == _FAR else f"{name} < {last:.4g}"
    return f"{name} > {first:.4g}" if high == _FAR else f"{first:.4g} < {name} < {last:.4g}"
