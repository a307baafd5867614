"""The priors and fast likelihoods of the built-in strategies for three or more responses."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.linalg import helmert
from scipy.special import chdtri, logit, ndtr, ndtri, softmax

from bayes_judgment.categorization.bayes.families import (
    TURN,
    BoundFamily,
    GuessFamily,
    noise_from_length,
    unit_length,
    with_constant,
)
from bayes_judgment.categorization.bayes.likelihood import NO_BLUR, Blur, BoundPath
from bayes_judgment.categorization.bayes.priors import KEY_PREFERENCE_SHARE
from bayes_judgment.categorization.bayes.several_kernels import fill_regions, fill_scores
from bayes_judgment.categorization.scale import CENTRE
from bayes_judgment.categorization.strategies import MinimumDistance, RegionRule
from bayes_judgment.data import DataError

#: The typical distance between the minimum-distance classifier's points, in SDs of the stimuli.
POINTS_APART = 2.0
MOST_PARAMETERS = 24
_NODES_AT_ONCE = 1024  # so that their coefficients stay in the processor's cache
_STARTS = 3
# Climbing begins at a fairly noisy bound with some lapses, whose slopes lead somewhere.
_NOISY, _LAPSING = 0.7, 0.5


class PreferenceFamily(GuessFamily):
    """Any two responses' odds vary as those of two responses alone do."""

    variant_shares = np.array([1 - KEY_PREFERENCE_SHARE, KEY_PREFERENCE_SHARE])
    nodes_per_variant = 128

    def lay_out(self) -> None:
        self.size = self.response_count - 1

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        mild, strong = self.quantiles["bias"](z), self.quantiles["key_preference"](z)
        odds = logit(np.where(variant[:, None] == 0, mild, strong).clip(1e-9, 1 - 1e-9))
        return softmax(odds @ helmert(self.response_count) / np.sqrt(2), axis=1)

    def fill(
        self,
        rows: np.ndarray,
        stimuli: np.ndarray,
        responses: np.ndarray,
        out: np.ndarray,
        start: int,
    ) -> None:
        chances = self.with_lapses(rows[:, :-1].T, rows[:, -1])
        out[: len(responses), start : start + len(rows)] = chances[responses]


class SeveralBounds(BoundFamily):
    """Each trial's chance is a function of some lines, whose coefficients move evenly on a path."""

    nodes_per_variant = 1024

    @abstractmethod
    def _fill_some(self, path: BoundPath, *trials_and_target: Any) -> None: ...

    def fill(
        self,
        rows: np.ndarray,
        stimuli: np.ndarray,
        responses: np.ndarray,
        out: np.ndarray,
        start: int,
    ) -> None:
        bound = rows[:, :-1].astype(float)
        path = BoundPath(bound, bound, rows[:, -1], np.zeros(len(stimuli)), NO_BLUR)
        self.fill_path(path, stimuli, responses, out, start)

    def fill_path(
        self,
        path: BoundPath,
        stimuli: np.ndarray,
        responses: np.ndarray,
        out: np.ndarray,
        start: int,
    ) -> None:
        for low in range(0, len(path.lapse), _NODES_AT_ONCE):
            some = slice(low, low + _NODES_AT_ONCE)
            blur = Blur(path.blur.trial, *(each[some] for each in path.blur[1:]))
            part = BoundPath(
                path.first[some], path.last[some], path.lapse[some], path.progress, blur
            )
            self._fill_some(part, stimuli - CENTRE, responses, out, start + low)


class RegionFamily(SeveralBounds):
    """The coordinates are the criteria, in order, then the noise and the lapse rate.

    A layout's number has the shape as its first digit, and then each response's region.
    """

    strategy: RegionRule

    def lay_out(self) -> None:
        self.sigma_column = self.strategy.k - 1
        self.size = self.strategy.k + 1
        self._digits = self.response_count ** np.arange(self.response_count, -1, -1)
        self._assignments = np.array([shape.assignments for shape in self.strategy.shapes])
        # Responses that share a region all go by its first place.
        regions = self.strategy.regions
        self._first_place = (regions[:, :, None] == regions[:, None]).all(axis=-1).argmax(axis=-1)

    @property
    def position_size(self) -> int:
        return 1 + bool(self.strategy.criteria[:, 1].any())

    def _layouts(self, variant: np.ndarray) -> np.ndarray:
        shape, regions = np.divmod(variant, self._digits[0])
        return np.column_stack([shape, regions[:, None] // self._digits[1:] % self.response_count])

    def draw_layouts(self, count: int, rng: np.random.Generator) -> np.ndarray:
        shape = rng.integers(len(self._assignments), size=count)
        return (
            np.column_stack([shape, rng.permuted(self._first_place[shape], axis=1)]) @ self._digits
        )

    def layout_share(self, layout: np.ndarray) -> np.ndarray:
        return 1 / len(self._assignments) / self._assignments[layout // self._digits[0]]

    def starts(self, stimuli: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        layouts = self.strategy.likely_layouts(stimuli, responses, _STARTS)
        z = np.zeros((len(layouts), self.size))
        z[:, -2:] = _NOISY, _LAPSING
        return z, layouts @ self._digits

    def used(self, variant: int) -> np.ndarray:
        count = self.strategy.criteria[variant // self._digits[0]].sum()
        return np.append(np.arange(self.size - 2) < count, [True, True])

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        return self.displaced(z, np.zeros((len(z), 1)), variant)

    def displaced(self, z: np.ndarray, step: np.ndarray, variant: np.ndarray) -> np.ndarray:
        """The criteria of one dimension are sorted draws from one prior, and move together."""
        layouts, rows = self._layouts(variant), np.arange(len(z))
        counts, axes = self.strategy.criteria[layouts[:, 0]], self.strategy.axes[layouts[:, 0]]
        shifts = self._distance(step) - self._distance(0 * step)
        criteria, above = [], np.ones(len(z))
        for place in range(self.size - 2):
            band = (place >= counts[:, 0]).astype(int)
            left = (np.where(band, counts.sum(axis=1), counts[:, 0]) - place).clip(1)
            above = np.where(place == counts[:, 0], 1, above) * ndtr(-z[:, place]) ** (1 / left)
            # Several criteria need more room than one.
            distance = np.sqrt(counts[rows, band].clip(1, 3)) * self._distance(-ndtri(above))
            distance += shifts[rows, band * (step.shape[1] > 1)]
            criteria.append(
                self.mean[axes[rows, band]] + self.deviation[axes[rows, band]] * distance
            )
        sigma = np.sqrt(self.deviation[axes].prod(axis=1)) * self._sigma(z)
        return np.column_stack([*criteria, sigma, layouts])

    def _fill_some(self, path: BoundPath, *trials_and_target: Any) -> None:
        first = self.strategy.limits(path.first)
        last = first if path.last is path.first else self.strategy.limits(path.last)
        gain = 1 / path.first[:, self.sigma_column]
        ends = [np.stack([each.low, each.high], axis=-1) - CENTRE for each in (first, last)]
        # (response, band, low or high, 1 or progress, node)
        levels = gain * np.stack([ends[0], ends[1] - ends[0]], -1).transpose(1, 2, 3, 4, 0)
        slopes = gain * np.eye(self.stimuli.shape[1])[first.dimensions].transpose(1, 2, 0)
        bands = self.position_size
        fill_regions(levels[:, :bands], slopes[:bands], first.share.T, path, *trials_and_target)


class DistanceFamily(SeveralBounds):
    """The coordinates are the points' contrasts, the biases' contrasts and the lapse rate.

    The points lie around the mean stimulus, in every arrangement alike.
    """

    strategy: MinimumDistance
    sigma_column = -1

    def lay_out(self) -> None:
        if self.strategy.k > MOST_PARAMETERS:
            raise DataError(
                f"With so many responses and dimensions, mdc has {self.strategy.k} parameters, and "
                f"fit() can integrate over {MOST_PARAMETERS}. Use fewer `dimensions`, leave mdc "
                "out of `strategies`, or use fit_mle()."
            )
        self._contrasts, self._dimensions = helmert(self.response_count), self.stimuli.shape[1]
        self._arrangement = (self.response_count - 1) * self._dimensions
        self.size = self.strategy.k + 1

    @property
    def position_size(self) -> int:
        return self._dimensions + (self._dimensions > 1)

    def noise(self, z: np.ndarray) -> np.ndarray:
        return noise_from_length(z[:, : self._arrangement], self.quantiles)

    def starts(self, stimuli: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        member = np.eye(self.response_count)[responses]
        means = member.T @ (stimuli - stimuli.mean(axis=0)) / (member.sum(axis=0)[:, None] + 1)
        direction = unit_length((self._contrasts @ means + 1e-9).reshape(1, -1))
        length = np.sqrt(chdtri(self._arrangement, ndtr(_NOISY)))
        z = np.concatenate([length * direction[0], np.zeros(self.response_count - 1), [_LAPSING]])
        return z[None], np.zeros(1, np.int64)

    def parameters(self, z: np.ndarray, variant: np.ndarray) -> np.ndarray:
        return self.displaced(z, np.zeros((len(z), self.position_size)), variant)

    def displaced(self, z: np.ndarray, step: np.ndarray, variant: np.ndarray) -> np.ndarray:
        """The points shift together, and turn together in the plane of the first two dimensions."""
        size, dimensions = self._arrangement, self._dimensions
        arrangement = unit_length(z[:, :size]).reshape(len(z), -1, dimensions)
        points = POINTS_APART * np.sqrt(size / dimensions / 2) * self._contrasts.T @ arrangement
        if dimensions > 1:
            turned = (points[..., 0] + 1j * points[..., 1]) * np.exp(1j * TURN * step[:, -1:])
            points[..., 0], points[..., 1] = turned.real, turned.imag
        points += (self._distance(step[:, :dimensions]) - self._distance(np.zeros(1)))[:, None]
        deviation = np.exp(np.log(self.deviation).mean())
        bias = deviation * self._distance(z[:, size:-1]) @ self._contrasts / np.sqrt(2)
        points = (self.mean + deviation * points).reshape(len(z), -1)
        return np.column_stack([points, bias, deviation * self._sigma(z)])

    def between(self, first: np.ndarray, last: np.ndarray, progress: float) -> np.ndarray:
        scores = self.strategy.scores
        return self.strategy.from_scores(super().between(scores(first), scores(last), progress))

    def _fill_some(self, path: BoundPath, stimuli: np.ndarray, *rest: Any) -> None:  # type: ignore[override]
        scores, features = self.strategy.scores(path.first), with_constant(stimuli)
        if path.last is not path.first:
            scores = np.concatenate([scores, self.strategy.scores(path.last) - scores], axis=-1)
            features = np.hstack([features, features * path.progress[:, None]])
        fill_scores(scores.transpose(1, 2, 0), path, features, *rest)
