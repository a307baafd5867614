"""Markov chains that can be asked for more draws."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow
import pymc as pm

from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.graphs import double_precision
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.runtime.compiling import POLL_MILLISECONDS, NutsChain
from bayes_judgment.runtime.progress import progress_bar

_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "logp": "lp",
    "n_steps": "n_steps",
    "depth": "tree_depth",
    "step_size": "step_size",
    "mean_tree_accept": "acceptance_rate",
}
_FROZEN_STEP = 0.01  # of the largest step size among the chains
_REPLACEMENTS = 2


@dataclass(frozen=True)
class Draws:
    """Positions in the sampler's space, shaped (chain, draw, parameter), and their statistics."""

    positions: np.ndarray
    statistics: dict[str, np.ndarray]


class NutpieChains:
    """The default sampler. Chains run in threads, so scripts need no `__main__` guard."""

    continues = True
    library = "nutpie"

    def __init__(
        self,
        density: Density,
        warp: Warp,
        options: SamplerOptions,
        rng: np.random.Generator,
        **settings: Any,
    ) -> None:
        self.options, self.warp = options, warp
        settings |= {"num_tune": options.tune, "num_draws": options.draw_limits[1]}
        self._density, self._rng, self._settings = density, rng, settings
        self.chains = [self._new_chain() for _ in range(options.chains)]
        self.replaced, self._is_warm = 0, False

    def _new_chain(self) -> NutsChain:
        (own,) = self._rng.spawn(1)
        start = partial(self.warp.start, self._density.space, self.options.narrow, own)
        density = self._density.for_one_thread(self.warp)
        low_rank = self.options.low_rank and not self.warp.shear.size
        return NutsChain(density, start, int(own.integers(2**31)), low_rank, **self._settings)

    def _run_to(self, goal: int, show: Callable[[], None]) -> None:
        waiting = list(self.chains)
        running: list[NutsChain] = []
        while waiting or running:
            while waiting and len(running) < self.options.cores:
                running.append(waiting.pop(0))
                running[-1].go_on()
            time.sleep(POLL_MILLISECONDS / 1000)
            running = [chain for chain in running if not chain.pause_if_reached(goal)]
            show()

    def _warm_up(self, show: Callable[[], None]) -> None:
        """From a far start, a chain can fall into a funnel's neck and freeze. It is replaced."""
        tune, self._is_warm = self.options.tune, True
        for _ in range(_REPLACEMENTS):
            self._run_to(tune + 1, show)
            steps = np.array([x.trace()[1].column("step_size")[tune].as_py() for x in self.chains])
            frozen = np.flatnonzero(steps < _FROZEN_STEP * steps.max())
            if not frozen.size:
                return
            for place in frozen:
                self.chains[place].close()
                self.chains[place] = self._new_chain()
            self.replaced += frozen.size

    def draws(self, count: int, description: str) -> Draws:
        """The first `count` draws of each chain."""
        tune, goal, shown = self.options.tune, self.options.tune + count, 0

        def show() -> None:
            nonlocal shown
            done = sum(min(chain.iterations, goal) for chain in self.chains)
            advance(done - shown)
            shown = done

        total = goal * len(self.chains)
        with progress_bar(description, total, self.options.progressbar) as advance:
            if not self._is_warm:
                self._warm_up(show)
            self._run_to(goal, show)
        coordinates, tables = [], []
        for chain in self.chains:
            values, table = chain.trace()
            column = values.column("position").slice(tune, count)
            coordinates.append(pyarrow.array(column).flatten().to_numpy().reshape(count, -1))
            tables.append(table.slice(tune, count))
        statistics = {
            ours: np.stack([table.column(theirs).to_numpy() for table in tables])
            for theirs, ours in _STATISTICS.items()
        }
        positions, log_jacobian = self.warp.positions(np.stack(coordinates))
        return Draws(positions, statistics | {"lp": statistics["lp"] - log_jacobian})

    def close(self) -> None:
        with ExitStack() as stack:  # stops the others too, if one raises its sampler's error
            for chain in self.chains:
                stack.callback(chain.close)


class PyMCChains:
    """`pm.sample`, for calls with options that only it knows. It starts anew for more draws."""

    continues = False
    replaced = 0
    library = "pymc"

    def __init__(
        self,
        density: Density,
        _warp: Warp,
        options: SamplerOptions,
        rng: np.random.Generator,
        **settings: Any,
    ) -> None:
        self.space, self.options, self.seed = density.space, options, int(rng.integers(2**31))
        self.nuts = settings | options.passed_on.get("nuts", {})

    def draws(self, count: int, description: str) -> Draws:
        options = self.options
        names = ["tune", "chains", "cores", "progressbar"]
        arguments = {"compute_convergence_checks": False, **options.passed_on, "nuts": self.nuts}
        arguments |= {name: getattr(options, name) for name in names}
        free = list(self.space.shapes)
        with double_precision():
            idata = pm.sample(
                count, model=self.space.model, random_seed=self.seed, var_names=free, **arguments
            )
        if (idata.posterior.sizes["chain"], idata.posterior.sizes["draw"]) != (
            options.chains,
            count,
        ):
            raise KeyboardInterrupt  # PyMC swallows it and returns what it has
        self.library = idata.posterior.attrs.get("inference_library", self.library)
        values = {name: np.concatenate(idata.posterior[name].to_numpy()) for name in free}
        statistics = {
            _STATISTICS.get(str(name), str(name)): values.to_numpy()
            for name, values in idata.sample_stats.items()
            if _STATISTICS.get(str(name), name) in _STATISTICS.values()
        }
        return Draws(self.space.positions(values).reshape(options.chains, count, -1), statistics)

    def close(self) -> None:
        """Nothing runs between requests."""
