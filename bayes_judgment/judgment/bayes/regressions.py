"""Each unit's own regression on the standardised cues, and averages over cells, in NumPy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.bayes.grid import ProbeGrid
from bayes_judgment.judgment.bayes.scaling import Scaling, tamed


def shares(cell: np.ndarray, is_perfect: np.ndarray) -> np.ndarray:
    """Each unit's share in its cell's mean. Perfect responders count only where they are alone."""
    counts = ~is_perfect | (np.bincount(cell, ~is_perfect) == 0)[cell]
    return counts / np.bincount(cell, counts)[cell]


def cell_averages(design: Design, share: np.ndarray) -> np.ndarray:
    """(grid row, unit): averages by `share` in each row's cell or, if that is empty, over all."""
    cells = np.arange(len(design.grid)) % len(design.cells)
    average = (cells[:, None] == design.unit_cell) * share
    average[~average.any(axis=1)] = share
    return average / average.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class OwnRegressions:
    """What each unit's data say alone. Arrays have the units as their first axis."""

    grid: ProbeGrid
    scaling: Scaling

    @cached_property
    def cues(self) -> np.ndarray:
        """X, on the grid."""
        return self.scaling.cues(self.grid.stimuli.probes)

    @cached_property
    def gram(self) -> np.ndarray:
        """XᵀX."""
        return (self.cues.swapaxes(-1, -2) * self.grid.count[:, None]) @ self.cues

    @cached_property
    def means(self) -> np.ndarray:
        """y: the standardised mean judgment at each place of the grid."""
        return self.grid.laid_out(self.scaling.judgments(self.grid.study.pattern_mean))

    @cached_property
    def squares(self) -> np.ndarray:
        """yᵀy."""
        return (self.grid.count * self.means**2).sum(axis=1)

    @cached_property
    def products(self) -> np.ndarray:
        """Xᵀy."""
        return ((self.grid.count * self.means)[:, None] @ self.cues)[:, 0]

    @cached_property
    def inverse_gram(self) -> np.ndarray:
        return np.linalg.pinv(self.gram, rtol=1e-10, hermitian=True)

    @cached_property
    def root(self) -> np.ndarray:
        """Times its transpose, this is `gram`."""
        sizes, directions = np.linalg.eigh(self.gram)
        return directions * np.sqrt(sizes.clip(0))[:, None]

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slopes, the residual variance and its degrees of freedom."""
        study = self.grid.study
        judgments = self.scaling.judgments(tamed(study))
        totals = self.grid.laid_out(np.bincount(study.trial_pattern, judgments))
        projection = (totals[:, None] @ self.cues).mT
        slopes = self.inverse_gram @ projection
        rss = np.bincount(study.trial_unit, judgments**2) - (slopes * projection).sum(axis=(1, 2))
        spare = np.maximum(self.grid.count.sum(axis=1) - slopes.shape[1], 1)
        floor = self.scaling.floor / self.scaling.spread
        return slopes[..., 0], rss.clip(0) / spare + floor**2, spare

    def sketch_of_slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """A guess and its precision, to start the sampler with."""
        slopes, variance, _ = self._fit
        return slopes, self.gram.diagonal(axis1=1, axis2=2) / variance[:, None]

    def sketch_of_log_sigma(self) -> tuple[np.ndarray, np.ndarray]:
        """Likewise."""
        _, variance, spare = self._fit
        return np.log(variance) / 2, spare
