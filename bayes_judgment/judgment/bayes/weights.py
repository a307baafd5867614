"""The rule's weights in the hierarchy. Cues and judgments are standardised here.

The data fix the slope of the judgments on each cue, so the formula and the priors are about that
slope. In a blend, a cell's mean weight is what is left of its slope after the exemplars' part, over
its mean α. A vague prior on the weights themselves would pull α down.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.graphs import Holder
from bayes_judgment.inference.bayes.hierarchy import Population, people_around
from bayes_judgment.judgment.array_math import weighted_sum
from bayes_judgment.judgment.bayes.normal_integral import NormalIntegral
from bayes_judgment.judgment.bayes.perfect import PERFECT_WEIGHTS_SD
from bayes_judgment.judgment.bayes.regressions import OwnRegressions, cell_averages, shares
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.equations import blend
from bayes_judgment.judgment.processes.blend import Blend
from bayes_judgment.judgment.processes.rule import WEIGHTS

# Keeps the weights of someone whose α is all but 0 from being lost to rounding.
_LEAST_SHARE = 1e-4
# Weights that are also the attention show in the judgments at any α.
_TIED_SHARE = 1.0
#: Past `rule_limit`, the prior falls off as a normal with this SD, in SDs of the judgments.
LIMIT_SOFTNESS = 0.25
# A large study can outweigh that, so a much steeper fall begins this much further out.
_WALL, _WALL_SOFTNESS = 1.0, 0.05
_integral: Any = NormalIntegral()


class Weights:
    """Each unit's weights are Normal(`mean`, `sd`), shaped (unit, weight), the intercept first.

    `alpha` is None unless the process is a blend. Its exemplar judgments `remembered` are None
    where they depend on the weights, and the pooled slopes then stand in for theirs.
    """

    def __init__(
        self, spec: Specification, hold: Holder, population: Population, alpha: Any, remembered: Any
    ) -> None:
        self._spec, self._hold, self._population = spec, hold, population
        self._own = own = OwnRegressions(spec.grid, spec.scaling)
        self._pooled, self._alpha = hold(spec.scaling.pooled_weights), alpha
        # What the rule has to account for: its squares, and its products with the cues.
        self._squares, self._products = hold(own.squares), hold(own.products)
        slope, over_all = self._pooled + population.mean, 1
        self._exemplar_slope = self._own_exemplar_slope = 0
        if alpha is not None:
            cell = np.unique(spec.design(WEIGHTS).unit_cell, return_inverse=True)[1]
            average = (np.arange(cell.max() + 1)[:, None] == cell) * shares(
                cell, spec.perfect.either
            )
            by_cell = self._subtract_exemplars(remembered, average)
            self._exemplar_slope = by_cell[hold(cell)]
            slope = (slope - self._exemplar_slope) / (hold(average) @ alpha)[hold(cell)][:, None]
            over_all = (hold(shares(0 * cell, spec.perfect.either)) * alpha).sum()
        self.mean, self.sd = slope + population.shared / over_all, (population.sd / over_all)[None]
        #: The log of the soft limit on a blend's rule, which the caller adds to the model.
        self.penalty = self._limit(average) if type(spec.process) is Blend else None
        if spec.perfect.either.any():
            is_perfect = hold(spec.perfect.either)[:, None]
            self.mean = pt.where(is_perfect, self._pooled, self.mean)
            self.sd = pt.where(is_perfect, PERFECT_WEIGHTS_SD, self.sd)

    def _limit(self, average: np.ndarray) -> Any:
        """Keep each cell's rules near the judgments, so that α ≈ 0 cannot hide an enormous one."""
        spec, hold = self._spec, self._hold
        moments = self._own.gram / spec.grid.count.sum(axis=1)[:, None, None]
        squares = self.mean * weighted_sum(hold(moments), self.mean[:, None])
        squares += self.sd**2 * hold(moments.diagonal(axis1=1, axis2=2))
        distance = pt.sqrt(hold(average) @ squares.sum(axis=1))
        excess = pt.maximum(distance - hold(spec.variant.rule_limit), 0)
        far = pt.maximum(excess - _WALL, 0)
        return -((excess / LIMIT_SOFTNESS) ** 2 + (far / _WALL_SOFTNESS) ** 2).sum() / 2

    def _subtract_exemplars(self, remembered: Any, average: np.ndarray) -> Any:
        """Take the exemplars' part out of the judgments. Returns its slope in each cell."""
        hold, own, alpha = self._hold, self._own, self._alpha[:, None]
        if remembered is None:
            self._own_exemplar_slope = blend(alpha, 0, self._pooled)
            return hold(average) @ self._own_exemplar_slope
        scaling = self._spec.scaling
        standardised = (remembered - hold(scaling.centre)) * hold(1 / scaling.spread)
        left = hold(own.means) - blend(alpha, 0, standardised)
        weighted = hold(self._spec.grid.count) * left
        whole, self._squares = self._products, (weighted * left).sum(axis=1)
        self._products = weighted_sum(hold(own.cues.swapaxes(-1, -2)), weighted[:, None])
        part = whole - self._products
        self._own_exemplar_slope = weighted_sum(hold(own.inverse_gram), part[:, None])
        inverse = np.linalg.pinv(np.tensordot(average, own.gram, 1), hermitian=True)
        return weighted_sum(hold(inverse), (hold(average) @ part)[:, None])

    @property
    def _share(self) -> Any:
        return 1 if self._alpha is None else self._alpha[:, None]

    @property
    def _stretch(self) -> Any:
        if self._alpha is None:
            return 1
        is_tied = self._spec.variant.attention == "tied"
        return self._share + (_TIED_SHARE if is_tied else _LEAST_SHARE)

    @property
    def _offset(self) -> Any:
        if self._alpha is None or self._spec.variant.attention != "tied":
            return self._own_exemplar_slope
        return self._own_exemplar_slope - _TIED_SHARE * self._pooled

    def slopes(self, weights: Any) -> Any:
        """The slopes that these weights give a person's judgments, α·w + (1 - α)·the exemplars'."""
        return self._stretch * weights + self._offset

    def sampled(self, penalty: Any = None) -> Any:
        """Add the free variable `slopes`, and return the weights that follow from it.

        It is the same model as with free weights, whose ridge with α a sampler could not follow.
        """
        scale, dims = self._stretch, (self._spec.unit_dim, "weight")
        guess, precision = (
            self._own.sketch_of_slopes() if self._spec.process.name != "exemplar" else (0.0, 0.0)
        )
        mean, sd = self.slopes(self.mean), scale * self.sd
        slopes = people_around("slopes", mean, sd, dims, guess, precision, penalty)
        return (slopes - self._offset) / scale

    def integrated(self, sigma: Any) -> tuple[Any, Any]:
        """For normal noise, with the weights integrated out: the misfit, and a draw of them.

        The misfit takes the place of each unit's Σ count · (mean judgment - expected)² / σ².
        """
        hold, share = self._hold, self._share
        sharpness, rule = hold(self._spec.scaling.spread) / sigma[:, None], share * self.mean
        unexplained = self._products - weighted_sum(hold(self._own.gram), rule[:, None])
        squares = self._squares - (rule * (self._products + unexplained)).sum(axis=1)
        gram, scale = hold(np.moveaxis(self._own.gram, 0, -1)), share * sharpness * self.sd
        pull = scale * sharpness * unexplained
        misfit = squares * sharpness[:, 0] ** 2 - 2 * _integral(gram, scale, pull)[0]
        # Shaking the prior's mean and the data by their own noise makes the best fit a draw.
        prior, data = (pm.Normal.dist(shape=self._own.gram.shape[:2]) for _ in range(2))
        shaken = pull + prior + scale * weighted_sum(pt.as_tensor(self._own.root), data[:, None])
        drawn = self.mean + self.sd * _integral(gram, scale, shaken)[1]
        return misfit, drawn

    def population_means(self) -> Any:
        """The mean weights at each row of the formula's grid."""
        spec, design = self._spec, self._spec.design(WEIGHTS)
        slope = self._pooled + self._population.at(design.grid)
        if self._alpha is None:
            return slope
        average = cell_averages(design, shares(design.unit_cell, spec.perfect.either))
        return (slope - average @ self._exemplar_slope) / (average @ self._alpha)[:, None]

    def in_units(self, weights: Any) -> dict[str, Any]:
        """`w0` and `w` in the user's units."""
        scaling, hold = self._spec.scaling, self._hold
        to_w = np.eye(len(scaling.pooled_weights))[:, 1:] * scaling.spread / scaling.cue_spread
        to_w0 = np.eye(len(to_w))[0] * scaling.spread - to_w @ scaling.cue_centre
        return {"w0": hold(scaling.centre) + weights @ hold(to_w0), "w": weights @ hold(to_w)}
