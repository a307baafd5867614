"""Sampling that goes on until the diagnostics hold, or up to a limit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from bayes_judgment.inference.chains import Draws, NutpieChains, PyMCChains
from bayes_judgment.inference.density import Density
from bayes_judgment.inference.diagnostics import diagnose
from bayes_judgment.inference.options import SamplerOptions
from bayes_judgment.inference.target import Target
from bayes_judgment.inference.warp import Warp

ACCEPTANCE_LADDER = (0.85, 0.95, 0.99)
NULL_DRAWS = 500

type Reporter = Callable[[Target, np.ndarray], xr.Dataset]
type Retuner = Callable[[Target, np.ndarray], Target]


@dataclass(frozen=True)
class Run:
    """Finished chains, the parameters reported from them, and their diagnostics."""

    density: Density
    draws: Draws
    posterior: xr.Dataset
    diagnostics: dict[str, Any]
    options: SamplerOptions

    @property
    def theta(self) -> np.ndarray:
        """Shaped (chain, draw, parameter)."""
        return self.density.target.constrain(self.draws.positions)

    def null_positions(self, null: np.ndarray) -> np.ndarray:
        """Draws from the model in which `null @ position` is zero, for orthonormal rows."""
        target, positions = self.density.target, np.concatenate(self.draws.positions)
        warp = Warp.fitted(target, target.constrain(positions))
        warp = warp._replace(held=null, slack=float((positions @ null.T).std(axis=0).mean()))
        short = replace(self.options, tune=150, draws=NULL_DRAWS, max_draws=None, chains=2)
        with closing(NutpieChains(self.density, warp, short, short.generator("null"))) as chains:
            return np.concatenate(chains.draws(NULL_DRAWS, "Bayes factors").positions)

    def tree(self, **groups: xr.Dataset) -> xr.DataTree:
        """The ArviZ object, with any further groups."""
        coords = {dim: self.posterior[dim] for dim in ("chain", "draw")}
        variables = {name: (list(coords), each) for name, each in self.draws.statistics.items()}
        own = {"posterior": self.posterior, "sample_stats": xr.Dataset(variables, coords)}
        return xr.DataTree.from_dict(own | groups)


def pilot(target: Target, options: SamplerOptions, tune: int = 150, draws: int = 100) -> np.ndarray:
    """Rough rows of `theta` from two short chains, to choose a parameterisation with."""
    short = replace(options, tune=tune, draws=draws, max_draws=None, chains=2)
    chains = NutpieChains(
        Density.of(target), Warp.none(), short, options.generator("pilot"), maxdepth=6
    )
    with closing(chains):
        return target.constrain(np.concatenate(chains.draws(draws, "Preparing").positions))


def sample(
    target: Target,
    report: Reporter,
    options: SamplerOptions,
    retune: Retuner | None = None,
    rough: np.ndarray | None = None,
) -> Run:
    """Sample until every parameter that `report(target, theta)` returns has converged.

    `rough` rows of `theta` from `pilot` choose the chains' coordinates, along with the model's own
    `retune(target, rough)`. Divergences start the chains anew, retuned and with smaller steps.
    """
    least, most = options.draw_limits
    is_fixed = options.target_accept is not None or least == most
    ladder = [options.target_accept or ACCEPTANCE_LADDER[0]] if is_fixed else ACCEPTANCE_LADDER
    sampler = PyMCChains if options.passed_on else NutpieChains
    for attempt, acceptance in enumerate(ladder):
        may_restart = attempt + 1 < len(ladder)
        if retune is not None and rough is not None:
            target = retune(target, rough)
        warp = Warp.none() if rough is None else Warp.fitted(target, rough)
        density, count = Density.of(target), least
        rng = options.generator(f"chains {attempt}")
        with closing(sampler(density, warp, options, rng, target_accept=acceptance)) as chains:
            while True:
                draws = chains.draws(count, "Sampling" if count == least else "Sampling on")
                theta, diverging = target.constrain(draws.positions), draws.statistics["diverging"]
                if may_restart and diverging.any():
                    break
                posterior = report(target, theta)
                posterior = posterior.assign_coords(chain=range(options.chains), draw=range(count))
                diagnostics = diagnose(posterior, diverging) | {"target_accept": acceptance}
                if diagnostics["converged"] or count == most:
                    return Run(density, draws, posterior, diagnostics, options)
                count = min(2 * count, most)
        rough = np.concatenate(theta)
    raise AssertionError("The last attempt always returns.")
