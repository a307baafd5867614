"""Sampling that goes on until the diagnostics hold, or up to a limit."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from threadpoolctl import threadpool_limits

from bayes_judgment.inference.bayes.bell import Bell
from bayes_judgment.inference.bayes.centring import tune_centring
from bayes_judgment.inference.bayes.chains import Draws, NutpieChains, PyMCChains
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.diagnostics import (
    MAX_DIVERGENT_SHARE,
    diagnose,
    slowest_fall_short,
)
from bayes_judgment.inference.bayes.graphs import Batch, Values, by_chain, labelled_draws, pooled
from bayes_judgment.inference.bayes.modes.chains import JumpingChains
from bayes_judgment.inference.bayes.modes.narrow import centre_narrow_modes, has_narrow_modes
from bayes_judgment.inference.bayes.options import ACCEPTANCE_LADDER, SamplerOptions
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.runtime.threads import in_threads

_SHORT_TUNE, _PILOT_DRAWS, _NULL_DRAWS = 150, 100, (100, 500)
_WHITENED_TUNE = 50

#: From draws of the free variables, shaped (chain, draw, ...), to what must converge.
type Reporter = Callable[[Values, np.random.Generator], xr.Dataset]


@dataclass(frozen=True)
class Run:
    """Finished chains, the parameters reported from them, and their diagnostics."""

    density: Density
    draws: Draws
    values: Values  # the free variables, shaped (chain, draw, ...)
    posterior: xr.Dataset
    diagnostics: dict[str, Any]
    options: SamplerOptions

    @cached_property
    def is_pinned(self) -> np.ndarray:
        """The coordinates that a small shift could take out of their mode."""
        if not self.options.jumps:
            return np.zeros(self.density.space.size, dtype=bool)
        positions = np.concatenate(self.draws.positions)
        return has_narrow_modes(self.density, positions, self.options.jumps)

    @cached_property
    def halves(self) -> list[np.ndarray]:
        """The positions in the first half of all chains, and in the second."""
        return [np.concatenate(half) for half in np.array_split(self.draws.positions, 2, axis=1)]

    @cached_property
    def bells(self) -> list[Bell | None]:
        """For each of the `halves`, if the model says that its posterior is near one."""
        if not self.options.low_rank:
            return [None] * len(self.halves)

        def fitted(half: np.ndarray) -> Bell | None:
            return Bell.fitted(self.density.for_one_thread(Warp.none()), half)

        return in_threads(fitted, self.halves, "", self.options.cores, progressbar=False)

    def log_density(self, positions: np.ndarray) -> np.ndarray:
        """Of each row, on the run's cores."""
        parts = np.array_split(positions, self.options.cores)
        return np.concatenate(in_threads(self.density, parts, "", len(parts), progressbar=False))

    def null_positions(self, null: np.ndarray, near: np.ndarray) -> Generator[np.ndarray]:
        """A few draws, and then more, from the model in which `null @ position` is zero.

        The rows of `null` are orthonormal, and `near` holds positions that are roughly such draws.
        """
        positions = np.concatenate(self.draws.positions)
        warp = Warp.fitted(self.density.space, pooled(self.values))
        warp = warp._replace(held=null, slack=float((positions @ null.T).std(axis=0).mean()))
        rng = self.options.generator("null")
        if self.options.low_rank:
            free = warp.slack * rng.standard_normal((len(near), len(null))) @ null
            warp = _whitened(self.density, warp, warp.coordinates(near, free))
        task = _NULL_DRAWS, "Bayes factors", pooled(self.values)
        return _short_chains(self.density, warp, self.options, rng, *task)

    def tree(self, **groups: xr.Dataset) -> xr.DataTree:
        """The ArviZ object, with any further groups."""
        coords = {dim: self.posterior[dim] for dim in ("chain", "draw")}
        variables = {name: (list(coords), each) for name, each in self.draws.statistics.items()}
        own = {"posterior": self.posterior, "sample_stats": xr.Dataset(variables, coords)}
        return xr.DataTree.from_dict(own | groups)


def every_variable(model: pm.Model, width: int = 10_000) -> Reporter:
    """Reports the Deterministics and the free variables. `width` is as for a `Batch`."""
    derived = model.deterministics
    deriving = Batch(model.free_RVs, derived, width)

    def report(values: Values, rng: np.random.Generator) -> xr.Dataset:
        draws = deriving(*pooled(values).values(), rng=rng)
        named = {each.name: own for each, own in zip(derived, draws, strict=True)}
        chains = len(values[model.free_RVs[0].name])
        return labelled_draws(model, by_chain(named, chains) | values)

    return report


def _sampler(options: SamplerOptions, rough: Mapping[str, np.ndarray] | None) -> Any:
    """The class of the chains. Jumps between modes need `rough` draws to begin with."""
    if options.passed_on:
        return PyMCChains
    return partial(JumpingChains, rough=rough) if options.jumps and rough else NutpieChains


def _short_chains(
    density: Density,
    warp: Warp,
    options: SamplerOptions,
    rng: np.random.Generator,
    lengths: Sequence[int],
    description: str,
    rough: Values | None = None,
    **settings: Any,
) -> Generator[np.ndarray]:
    """The positions of two chains, joined, as they reach each of these lengths."""
    tune = _WHITENED_TUNE if warp.shear.size else _SHORT_TUNE
    short = replace(options, tune=tune, draws=lengths[-1], max_draws=None, chains=2, passed_on={})
    with closing(_sampler(short, rough)(density, warp, short, rng, **settings)) as chains:
        for count in lengths:
            yield np.concatenate(chains.draws(count, description).positions)


def _whitened(density: Density, warp: Warp, points: np.ndarray) -> Warp:
    """With the correlations among these `points`, which are in its coordinates, taken out."""
    bell = Bell.fitted(density.for_one_thread(warp), points)
    return warp._replace(shear=bell.shear) if bell else warp


def _tuned_warp(density: Density, options: SamplerOptions, rough: Values) -> Warp:
    """Choose the chains' coordinates. The model's own transforms are tuned too."""
    tune_centring(density.model, rough)
    if options.jumps:
        centre_narrow_modes(density, rough)
    warp = Warp.fitted(density.space, rough)
    if not options.low_rank:
        return warp
    return _whitened(density, warp, warp.coordinates(density.space.positions(rough)))


def _pilot(density: Density, options: SamplerOptions, earlier: Values | None = None) -> Values:
    warp = _tuned_warp(density, options, earlier) if earlier else Warp.none()
    rng = options.generator("pilot")
    (drawn,) = _short_chains(density, warp, options, rng, [_PILOT_DRAWS], "Preparing", maxdepth=6)
    return density.space.values(drawn)


@threadpool_limits.wrap(1)
def pilot(model: pm.Model, earlier: Values | None, options: SamplerOptions) -> Values:
    """Rough draws of the free variables, shaped (draw, ...), to choose coordinates with.

    `earlier` draws of a similar posterior make this quicker.
    """
    return _pilot(Density(model), options, earlier)


def _lengths(least: int, most: int, continues: bool) -> list[int]:
    """Where the chains stop for a check: 1, 1.5, 2, 3, 4, 6, ... times the least, and the most.

    Chains that must start anew each time only double.
    """
    halves = (2, 3) if continues else (2,)
    steps = [least * 2**power * half // 2 for power in range(most.bit_length()) for half in halves]
    return [*(step for step in steps if step < most), most]


@threadpool_limits.wrap(1)
def sample(
    model: pm.Model,
    report: Reporter,
    options: SamplerOptions,
    rough: Values | None = None,
    unchecked: Collection[str] = (),
    is_enough: Callable[[Run], bool] = lambda _: True,
) -> Run:
    """Sample any PyMC model until all that `report` returns has converged, `unchecked` apart.

    `rough` draws, by default from short pilot chains, choose the chains' coordinates. Divergences
    start the chains anew, in better coordinates and with smaller steps. `is_enough` is asked about
    each run that could end the sampling, and can have a converged one go on.
    """
    least, most = options.draw_limits
    is_fixed = options.target_accept is not None or least == most
    ladder = [options.target_accept or ACCEPTANCE_LADDER[0]] if is_fixed else ACCEPTANCE_LADDER
    density, posterior = Density(model), xr.Dataset()
    parts: list[Values] = []  # of the free variables' draws, one for each check
    space, rough = density.space, rough or _pilot(density, options)
    for attempt, acceptance in enumerate(ladder):
        may_restart = attempt + 1 < len(ladder)
        warp, rng = _tuned_warp(density, options, rough), options.generator(f"chains {attempt}")
        reporting, done = options.generator("report"), 0
        sampler = _sampler(options, rough)
        with closing(sampler(density, warp, options, rng, target_accept=acceptance)) as chains:
            for count in _lengths(least, most, chains.continues):
                draws = chains.draws(count, "Sampling" if count == least else "Sampling on")
                diverging = draws.statistics["diverging"]
                # Jumping chains are dear to start, so they go on unless they would fail the check.
                tolerated = MAX_DIVERGENT_SHARE if options.jumps else 0
                if may_restart and diverging.any() and diverging.mean() >= tolerated:
                    break
                parts = [*parts * bool(done), space.values(draws.positions[:, done:])]
                new = report(parts[-1], reporting)
                new = new.assign_coords(chain=range(options.chains), draw=range(done, count))
                posterior = xr.concat([posterior, new], "draw") if done else new
                done, checked = count * chains.continues, posterior.drop_vars(unchecked)
                if count < most and slowest_fall_short(checked):
                    continue
                checks = diagnose(checked, diverging, options.cores)
                if checks["converged"] or count == most:
                    checks |= {"target_accept": acceptance, "sampler": chains.library}
                    checks |= {"replaced_chains": chains.replaced} if chains.replaced else {}
                    values = {name: np.hstack([x[name] for x in parts]) for name in space.shapes}
                    run = Run(density, draws, values, posterior, checks, options)
                    if is_enough(run) or count == most:
                        return run
        rough = pooled(space.values(draws.positions))
    raise AssertionError("The last attempt always returns.")
