"""What the sampler is given: named blocks with their priors, and a compiled likelihood."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit

from bayes_judgment.inference.bayes.priors import Prior

STANDARD_NORMAL = Prior("Normal", (0.0, 1.0))


@dataclass(frozen=True)
class Block:
    """One PyMC variable, whose elements are independent under `prior`."""

    name: str
    prior: Prior
    dims: tuple[str, ...] = ()
    jitter: float = 1.0  # how far from the prior's median a chain may start


@dataclass(frozen=True, eq=False)
class Target:
    """A posterior.

    `kernel(theta, gradient, data)` is a module-level Numba function. It returns the log-likelihood
    at `theta`, which is the blocks raveled in order, and adds its derivative to the zeroed
    `gradient`. `data` is a named tuple of C-contiguous arrays, numbers and further such tuples.
    """

    blocks: Sequence[Block]
    coords: Mapping[str, Sequence[Any]]
    kernel: Any
    data: Any

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {b.name: tuple(len(self.coords[dim]) for dim in b.dims) for b in self.blocks}

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Each block's place in `theta`."""
        stops = np.cumsum([math.prod(shape) for shape in self.shapes.values()]).tolist()
        return dict(zip(self.shapes, map(slice, [0, *stops], stops), strict=False))

    @property
    def size(self) -> int:
        return self.slices[self.blocks[-1].name].stop

    def pymc_model(self) -> Any:
        """Built on request, since a fit whose density is already compiled need not import PyMC."""
        from bayes_judgment.inference.bayes.pymc_model import build_model

        return build_model(self)

    def split(self, theta: np.ndarray) -> dict[str, np.ndarray]:
        """The blocks of `theta`, which may have leading axes."""
        return {
            name: theta[..., place].reshape(theta.shape[:-1] + self.shapes[name])
            for name, place in self.slices.items()
        }

    @cached_property
    def _bounded(self) -> list[tuple[slice, float, float]]:
        supports = [(self.slices[block.name], *block.prior.support) for block in self.blocks]
        return [(place, low, high) for place, low, high in supports if math.isfinite(low)]

    def constrain(self, positions: np.ndarray) -> np.ndarray:
        """From the sampler's space to `theta`, by PyMC's default transforms."""
        theta = positions.copy()
        for place, low, high in self._bounded:
            free = positions[..., place]
            theta[..., place] = (
                np.exp(free) if high == math.inf else low + (high - low) * expit(free)
            )
        return theta

    def unconstrain(self, theta: np.ndarray) -> np.ndarray:
        """The inverse of `constrain`."""
        positions = theta.copy()
        for place, low, high in self._bounded:
            above = theta[..., place] - low
            positions[..., place] = (
                np.log(above) if high == math.inf else logit(above / (high - low))
            )
        return positions

    @cached_property
    def centre(self) -> np.ndarray:
        """The priors' medians, in the sampler's space."""
        medians = [np.full(self.shapes[b.name], b.prior.quantile(0.5)) for b in self.blocks]
        return self.unconstrain(np.concatenate([median.ravel() for median in medians]))

    @cached_property
    def jitter(self) -> np.ndarray:
        sizes = [math.prod(shape) for shape in self.shapes.values()]
        return np.repeat([block.jitter for block in self.blocks], sizes)

    def prior_draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rows of `theta` from the priors."""
        draws = [
            block.prior.distribution.rvs(
                size=(count, math.prod(self.shapes[block.name])), random_state=rng
            )
            for block in self.blocks
        ]
        return np.concatenate(draws, axis=1)
