"""Weighted nodes that integrate over one strategy's parameters.

Nodes come from the prior and from Gaussian clouds placed where some stretch of trials needs
them. Each is weighted by the prior over the mixture of all those sources, so one set of nodes
serves every stretch.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from bayes_judgment.categorization.bayes.admission import Admission
from bayes_judgment.categorization.bayes.families import StrategyFamily
from bayes_judgment.data import DataError

_STIMULI_TO_DIVIDE = 96
_CLOUD_WIDENING = 1.4
_AMPLE = 1.1
_LEAST_USE = 1e-3
#: For each precision, the least weight. It keeps the recursions within that precision's range.
LIGHTEST = {np.dtype(np.float32): 1e-18, np.dtype(np.float64): 1e-150}
_FARTHEST = 8.0  # standard deviations; the prior has no mass to speak of beyond
_SMALLEST_CLOUD_VARIANCE = 1e-6


@cache
def _sobol(size: int, power: int) -> np.ndarray:
    return qmc.Sobol(size, rng=size).random_base2(power)


def _normal_points(counts: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Sets of evenly spread standard normal points, shifted at random so that sums are unbiased."""
    sobol = _sobol(size, max(int(counts.max()) - 1, 1).bit_length())
    points = np.concatenate([sobol[:count] for count in counts])
    points += np.repeat(rng.random((len(counts), size)), counts, axis=0)
    points -= points >= 1
    return np.split(ndtri(points.clip(1e-9, 1 - 1e-9)), np.cumsum(counts)[:-1])


def choose(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One index for each row of unnormalised weights."""
    running = np.cumsum(weights, axis=1)
    targets = rng.random((len(running), 1)).astype(running.dtype) * running[:, -1:]
    return np.count_nonzero(running < targets, axis=1)


def _monomials(z: np.ndarray) -> np.ndarray:
    """Products of pairs of (1, z): a Gaussian's log density is linear in these."""
    padded = np.ones((z.shape[1] + 1, len(z)))
    padded[1:] = z.T
    return (padded[:, None] * padded).reshape(len(padded) ** 2, len(z))


@dataclass(frozen=True)
class Cloud:
    """A Gaussian source of nodes within one variant."""

    variant: int
    count: int
    mean: np.ndarray
    root: np.ndarray  # of the covariance, lower triangular

    @classmethod
    def around(
        cls, variant: int, count: int, z: np.ndarray, shares: np.ndarray, family: StrategyFamily
    ) -> "Cloud":
        """A little wider than the nodes `z` with these posterior shares."""
        mean = shares @ z
        covariance = ((z - mean).T * shares) @ (z - mean)
        # Few effective nodes can lie nearly in a plane; the diagonal restores some thickness.
        thickness = np.diag(covariance) * (shares @ shares) + _SMALLEST_CLOUD_VARIANCE
        return cls.widened(variant, count, mean, covariance + np.diag(thickness), family)

    @classmethod
    def widened(
        cls, variant: int, count: int, mean: np.ndarray, spread: np.ndarray, family: StrategyFamily
    ) -> "Cloud":
        """From a mean and covariance. The coordinates that are not used keep their prior."""
        used = family.used(variant)
        variances, axes = np.linalg.eigh(spread[np.ix_(used, used)])
        widening = min(_CLOUD_WIDENING, 1 + 0.7 / used.sum() ** 0.5)  # each coordinate adds waste
        # Where the data say little, the prior's own width is enough.
        variances = np.minimum(widening**2 * variances, np.maximum(variances, _AMPLE))
        whole_mean, root = np.zeros(len(used)), np.eye(len(used))
        whole_mean[used] = mean[used]
        root[np.ix_(used, used)] = np.linalg.cholesky(axes * variances @ axes.T)
        return cls(variant, count, whole_mean, root)

    @cached_property
    def log_density_over_prior(self) -> np.ndarray:
        """Coefficients of `_monomials` for the log of count x density / the prior's density."""
        standardise = np.linalg.solve(
            self.root, np.column_stack([-self.mean, np.eye(len(self.mean))])
        )
        form = (np.eye(len(self.mean) + 1) - standardise.T @ standardise) / 2
        form[0, 0] += np.log(self.count) - np.log(np.diag(self.root)).sum() - 0.5
        return form.ravel()


class _Points(NamedTuple):
    z: np.ndarray
    variant: np.ndarray
    rows: np.ndarray
    half: np.ndarray  # twice the source's number, plus 1 in the second half of its nodes
    admission: np.ndarray


class Nodes:
    """One strategy's nodes for one person. `rows` holds their parameters, then the lapse rate.

    The `weight` of the nodes of each `course` sums to about 1.
    """

    def __init__(
        self, family: StrategyFamily, density: float, rng: np.random.Generator, admit: Admission
    ) -> None:
        self.family, self._admit = family, admit
        ordered = family.stimuli[np.lexsort(family.stimuli.T)]
        spaced = np.linspace(0, len(ordered) - 1, min(len(ordered), _STIMULI_TO_DIVIDE))
        self._to_divide = ordered[np.rint(spaced).astype(int)]
        count = 2 * max(round(family.nodes_per_variant * density / 2), 1)
        self._prior = [
            Cloud(variant, count, np.zeros(family.size), np.eye(family.size))
            for variant in range(len(family.variant_shares))
        ]
        listed, layouts = len(self._prior), family.draw_layouts(count * len(self._prior), rng)
        self._from_prior = self._scatter(self._prior, 0, rng, layouts * listed)
        variant, kinds = self._from_prior.variant % listed, family.kind(np.arange(listed))
        mass = family.variant_shares[variant] * self._from_prior.admission / count
        self._admitted = np.bincount(kinds[variant], mass, kinds.max() + 1)[kinds]
        if not self._admitted.all():
            raise DataError(
                f"Under the priors given, no {family.strategy.name} bound divides the stimuli."
            )
        self.clouds: list[Cloud] = []
        self._adopt(self._from_prior)

    def renew(self, clouds: list[Cloud], use: np.ndarray, rng: np.random.Generator) -> None:
        """Add these clouds, drop the ones that got no `use`, and draw every cloud afresh.

        Keeping the very nodes that the clouds were fitted to would bias the evidence downward.
        """
        used = self._use_by_half(use)[len(self._prior) :].sum(axis=1) >= _LEAST_USE
        self.clouds = [*compress(self.clouds, used), *clouds]
        parts = [self._from_prior]
        if self.clouds:
            parts.append(self._scatter(self.clouds, len(self._prior), rng))
        self._adopt(_Points(*map(np.concatenate, zip(*parts, strict=True))))

    def variance(self, use: np.ndarray) -> float:
        """Of the sum of `use` over the nodes, from the gap between each source's two halves."""
        return float(np.square(np.diff(self._use_by_half(use))).sum())

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Nodes drawn from the prior."""
        weight = self.weight.astype(float)
        return rng.choice(len(self.rows), count, p=weight / weight.sum())

    def _use_by_half(self, use: np.ndarray) -> np.ndarray:
        sources = len(self._prior) + len(self.clouds)
        return np.bincount(self._half, use, 2 * sources).reshape(sources, 2)

    def _adopt(self, points: _Points) -> None:
        self.z, self.variant, self.rows, self._half, admission = points
        layout, listed = np.divmod(self.variant, len(self._prior))
        layout_share = self.family.layout_share(layout)
        crowding = self._prior[0].count * layout_share
        for variant in {cloud.variant for cloud in self.clouds}:
            forms = np.array(
                [c.log_density_over_prior for c in self.clouds if c.variant == variant]
            )
            own = self.variant == variant
            crowding[own] += np.exp((forms @ _monomials(self.z[own])).clip(-30, 300)).sum(axis=0)
        course, share = self.family.course(self.z, self.variant)
        prior = (self.family.variant_shares / self._admitted)[listed] * admission / share
        # Many coordinates make a peak's nodes too light for single precision.
        precision = np.dtype(np.float32 if self.family.response_count == 2 else np.float64)
        self.weight = (prior * layout_share / crowding).astype(precision).clip(LIGHTEST[precision])
        self.course = course.astype(np.int8)

    def _scatter(
        self, clouds: list[Cloud], first: int, rng: np.random.Generator, layouts: Any = 0
    ) -> _Points:
        """The clouds' nodes that the prior allows; `first` is the first cloud's number."""
        family = self.family
        counts = np.array([cloud.count for cloud in clouds])
        standard = zip(clouds, _normal_points(counts, family.size, rng), strict=True)
        z = np.concatenate([cloud.mean + points @ cloud.root.T for cloud, points in standard])
        z = z.clip(-_FARTHEST, _FARTHEST)
        variant = np.repeat([cloud.variant for cloud in clouds], counts) + layouts
        half = np.repeat(2 * first + np.arange(2 * len(clouds)), np.repeat(counts // 2, 2))
        rows, admission = family.rows(z, variant), np.ones(len(z), np.float32)
        if family.must_divide:
            for p_a in family.answers(rows[:, :-1], self._to_divide):
                admission = np.minimum(
                    admission, self._admit(family.strategy, self._to_divide, p_a)
                )
        single, short = np.float32, np.int16  # a study keeps thousands of nodes a person
        points = z.astype(single), variant, rows.astype(single), half.astype(short)
        return _Points(*(array[admission > 0] for array in (*points, admission)))
