"""Markov chains that can be asked for more draws."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import nutpie
import pyarrow

from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.inference.progress import progress_bar

_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "logp": "lp",
    "n_steps": "n_steps",
    "depth": "tree_depth",
    "step_size": "step_size",
    "mean_tree_accept": "acceptance_rate",
}
_POLL_MILLISECONDS = 10


@dataclass(frozen=True)
class Draws:
    """Positions in the sampler's space, shaped (chain, draw, parameter), and their statistics."""

    positions: np.ndarray
    statistics: dict[str, np.ndarray]


class _Chain:
    """One nutpie chain, paused between requests. Its draws do not depend on when it pauses."""

    def __init__(self, launch: Callable[..., Any]) -> None:
        self.launch = launch
        self.sampler: Any = None
        self.whole_trace: Any = None
        self.progress = [0]  # a list, so that nutpie's callback holds no reference to the chain

    def go_on(self) -> None:
        progress = self.progress

        def note(chains: list[Any]) -> None:
            progress[0] = chains[0].finished_draws

        if self.sampler is None:
            self.sampler = self.launch(progress_callback=note)
        elif self.whole_trace is None:
            self.sampler.resume()

    def pause_if_reached(self, iterations: int) -> bool:
        if self.whole_trace is None and self.progress[0] >= iterations:
            self.sampler.pause()
            return True
        with suppress(TimeoutError):  # how nutpie says "not finished"
            if self.whole_trace is None and self.sampler.is_finished:
                self.whole_trace = self.sampler.wait().get_arrow_trace()
        return self.whole_trace is not None

    def trace(self) -> Any:
        return self.whole_trace or self.sampler.inspect().get_arrow_trace()


class NutpieChains:
    """The default sampler. Chains run in threads, so scripts need no `__main__` guard."""

    continues = True

    def __init__(
        self,
        density: Density,
        warp: Warp,
        options: SamplerOptions,
        rng: np.random.Generator,
        **settings: Any,
    ) -> None:
        self.options, self.warp, self.data = options, warp, density.packed(warp)
        self.chains = [self._chain(density, each, settings) for each in rng.spawn(options.chains)]

    def _chain(self, density: Density, rng: np.random.Generator, settings: Any) -> _Chain:
        target, seed, options = density.target, int(rng.integers(2**31)), self.options
        warp = self.warp
        model = density.for_nutpie(lambda _: warp.start(target, rng), self.data)
        return _Chain(
            lambda **callback: nutpie.sample(
                model,
                chains=1,
                cores=1,
                seed=seed,
                tune=options.tune,
                draws=options.draw_limits[1],
                blocking=False,
                progress_bar=False,
                progress_rate=_POLL_MILLISECONDS,
                return_raw_trace=True,
                **settings,
                **callback,
            )
        )

    def draws(self, count: int, description: str) -> Draws:
        """The first `count` draws of each chain."""
        tune, goal = self.options.tune, self.options.tune + count
        waiting, shown = list(self.chains), 0
        running: list[_Chain] = []
        with progress_bar(description, goal * len(waiting), self.options.progressbar) as advance:
            while waiting or running:
                while waiting and len(running) < self.options.cores:
                    running.append(waiting.pop(0))
                    running[-1].go_on()
                time.sleep(_POLL_MILLISECONDS / 1000)
                running = [chain for chain in running if not chain.pause_if_reached(goal)]
                done = sum(min(chain.progress[0], goal) for chain in self.chains)
                advance(done - shown)
                shown = done
        coordinates, tables = [], []
        for chain in self.chains:
            (values,), (table,) = chain.trace()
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
        for chain in self.chains:
            if chain.sampler is not None and chain.whole_trace is None:
                chain.sampler.cancel()


class PyMCChains:
    """`pm.sample`, for calls with options that only it knows. It starts anew for more draws."""

    continues = False

    def __init__(
        self,
        density: Density,
        _warp: Warp,
        options: SamplerOptions,
        rng: np.random.Generator,
        **settings: Any,
    ) -> None:
        self.target, self.options, self.seed = density.target, options, int(rng.integers(2**31))
        self.nuts = settings | options.passed_on.get("nuts", {})

    def draws(self, count: int, description: str) -> Draws:
        import pymc as pm

        options = self.options
        names = ["tune", "chains", "cores", "progressbar"]
        arguments = {"compute_convergence_checks": False, **options.passed_on, "nuts": self.nuts}
        idata = pm.sample(
            count,
            model=self.target.pymc_model(),
            random_seed=self.seed,
            **{name: getattr(options, name) for name in names},
            **arguments,
        )
        if (idata.posterior.sizes["chain"], idata.posterior.sizes["draw"]) != (
            options.chains,
            count,
        ):
            raise KeyboardInterrupt  # PyMC swallows it and returns what it has
        blocks = [idata.posterior[name].to_numpy() for name in self.target.shapes]
        theta = np.concatenate([block.reshape(options.chains, count, -1) for block in blocks], -1)
        statistics = {
            _STATISTICS.get(str(name), str(name)): values.to_numpy()
            for name, values in idata.sample_stats.items()
            if _STATISTICS.get(str(name), name) in _STATISTICS.values()
        }
        return Draws(self.target.unconstrain(theta), statistics)

    def close(self) -> None:
        """Nothing runs between requests."""
