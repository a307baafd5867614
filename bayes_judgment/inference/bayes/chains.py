"""Markov chains that can be asked for more draws."""

from __future__ import annotations

import time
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
        self.chains = [
            NutsChain(
                density.for_one_thread(warp),
                partial(warp.start, density.space, options.narrow, own),
                int(own.integers(2**31)),
                **settings,
            )
            for own in rng.spawn(options.chains)
        ]

    def draws(self, count: int, description: str) -> Draws:
        """The first `count` draws of each chain."""
        tune, goal = self.options.tune, self.options.tune + count
        waiting, shown = list(self.chains), 0
        running: list[NutsChain] = []
        with progress_bar(description, goal * len(waiting), self.options.progressbar) as advance:
            while waiting or running:
                while waiting and len(running) < self.options.cores:
                    running.append(waiting.pop(0))
                    running[-1].go_on()
                time.sleep(POLL_MILLISECONDS / 1000)
                running = [chain for chain in running if not chain.pause_if_reached(goal)]
                done = sum(min(chain.iterations, goal) for chain in self.chains)
                advance(done - shown)
                shown = done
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
