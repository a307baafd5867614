"""Chains in which people jump between their modes, so that each mode gets its true weight.

The warm-up searches for the modes and tunes the moves. Those then stay fixed, and each leaves the
posterior as it is. The chains start wherever scouts ended, so that modes of the whole group,
between which no single person can jump, show in R-hat.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayes_judgment.inference.bayes.chains import Draws
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.diagnostics import rhat_and_ess
from bayes_judgment.inference.bayes.modes import scouts
from bayes_judgment.inference.bayes.modes.metric import MassMatrix
from bayes_judgment.inference.bayes.modes.proposals import Proposals
from bayes_judgment.inference.bayes.modes.transitions import STATISTICS
from bayes_judgment.inference.bayes.modes.walker import Moves, Path, Walker
from bayes_judgment.inference.bayes.options import ACCEPTANCE_LADDER, SamplerOptions
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.runtime.progress import progress_bar
from bayes_judgment.runtime.threads import in_threads

_STRETCH, _STAGE = 20, 100  # transitions
_WARM_UP_PER_SCOUT, _LEAST_SCOUTS, _SCOUTS_DEPTH = 25, 8, 5
_WINDOWS = 4
_SCOUTED_SHARE = 0.25  # of the offers, which go to whatever the scouts found
_LEAST_RATE, _FIRST_RATE, _MOST_RATE = 0.25, 0.5, 6.0  # of offers to a person in a transition
_GOOD_TIME = 3.5  # transitions for each effective draw


class JumpingChains:
    """`options.jumps` names the people's dimension. `rough` are draws of the free variables."""

    continues = True
    replaced = 0
    library = "jumping"

    def __init__(
        self,
        density: Density,
        warp: Warp,
        options: SamplerOptions,
        rng: np.random.Generator,
        rough: Mapping[str, np.ndarray],
        target_accept: float = ACCEPTANCE_LADDER[0],
    ) -> None:
        self._density, self._warp, self._options, self._rng = density, warp, options, rng
        self._acceptance = target_accept
        self._places = scouts.places_in(density.space, options.jumps)
        self._walkers, self._moves = self._warmed_up(*self._scouted(rough))
        self._stages: list[Path] = []

    def _walker(self, point: np.ndarray, step: float = 0.1) -> Walker:
        return Walker(self._density.for_one_thread(self._warp), point, step, self._rng.spawn(1)[0])

    def _walk(self, walkers: Sequence[Walker], moves: Moves, count: int, task: str = "") -> Path:
        """Arrays are shaped (walker, transition, ...). In a `task` of the warm-up, steps adapt."""
        acceptance = self._acceptance if task else None
        shown = task, self._options.cores, self._options.progressbar and bool(task)
        paths = in_threads(lambda each: each.walk(moves, count, acceptance), walkers, *shown)
        return Path(*map(np.stack, zip(*paths, strict=True)))

    def _metric(self, stretches: np.ndarray) -> MassMatrix:
        return MassMatrix.fitted(self._density.for_one_thread(self._warp), stretches)

    def _scouted(self, rough: Mapping[str, np.ndarray]) -> tuple[list[Walker], Moves]:
        """Walkers that may be in any mode of the group, and moves that offer people theirs."""
        space, options, warp, rng = self._density.space, self._options, self._warp, self._rng
        known = warp.coordinates(space.positions(rough))
        moves = Moves(self._places, self._metric(known[None]), depth=_SCOUTS_DEPTH)
        count = max(options.tune * options.chains // _WARM_UP_PER_SCOUT, _LEAST_SCOUTS)
        starts = warp.coordinates(scouts.scattered_starts(space, rough, count, rng))
        walkers, climbing = list(map(self._walker, starts)), moves.metric.scale.copy()
        climbing[warp.axes] = 0  # a spread has no peak but at zero
        in_threads(lambda each: each.climb(climbing), walkers, "", options.cores, False)
        for each in walkers:
            if not np.isfinite(each.density(each.point)):  # from there it could never move
                each.point = rng.choice(known)
        walkers += map(self._walker, rng.choice(known, count // 8))
        found = self._walk(walkers, moves, _STRETCH, "Looking for modes").points[:, _STRETCH // 2 :]
        found = np.vstack([found, rng.choice(known, (count // 8, found.shape[1]))])
        own = scouts.worth_offering(walkers[0].density, known[-1], self._places, found)
        proposals = Proposals.fitted(own, moves.metric.scale[self._places])
        rates = np.full(len(own), _FIRST_RATE)
        return walkers[-count // 3 :], replace(moves, proposals=proposals, rates=rates)

    def _warmed_up(self, walkers: list[Walker], moves: Moves) -> tuple[list[Walker], Moves]:
        options, scouted = self._options, moves.proposals
        assert scouted
        path = self._walk(walkers, moves, 2 * _STRETCH, "Looking for modes")
        viable = self._rng.permutation(
            scouts.viable(path.logp[:, _STRETCH:], len(walkers[0].point))
        )
        step = float(np.median([walkers[at].step for at in viable]))
        walkers = [
            self._walker(walkers[at].point, step) for at in np.resize(viable, options.chains)
        ]
        stretches = path.points[viable, _STRETCH:]
        length = _STRETCH * -(-options.tune // (_WINDOWS * _STRETCH))
        for _ in range(_WINDOWS):
            metric, points = self._metric(stretches), np.concatenate(stretches)
            own = Proposals.fitted(
                points[:, self._places].swapaxes(0, 1), metric.scale[self._places]
            )
            moves = Moves(self._places, metric, own.joined(scouted, _SCOUTED_SHARE), moves.rates)
            path = self._walk(walkers, moves, length, "Warming up")
            stretches = np.vstack([stretches, path.points.reshape(-1, *stretches.shape[1:])])
            moves = replace(moves, rates=self._rates(moves.rates, path.points))
        steps = path.statistics[:, length // 2 :, STATISTICS.index("step_size")]
        return [self._walker(each.point, float(steps.mean())) for each in walkers], moves

    def _rates(self, rates: np.ndarray, points: np.ndarray) -> np.ndarray:
        """More offers for those who mix slowly, and fewer for the others."""
        sizes = rhat_and_ess(np.moveaxis(points[..., self._places.ravel()], -1, 0))[1]
        least = np.nan_to_num(sizes, nan=1).reshape(self._places.shape).min(axis=1)
        factors = (points[..., 0].size / least / _GOOD_TIME).clip(0.5, 2.5)
        return (rates * factors).clip(_LEAST_RATE, _MOST_RATE)

    def draws(self, count: int, description: str) -> Draws:
        """The first `count` draws of each chain."""
        done = sum(each.logp.shape[1] for each in self._stages)
        with progress_bar(description, count - done, self._options.progressbar) as advance:
            for start in range(done, count, _STAGE):  # in stages, so that Ctrl-C need not wait
                length = min(_STAGE, count - start)
                self._stages.append(self._walk(self._walkers, self._moves, length))
                advance(length)
        path = Path(*(np.hstack(each)[:, :count] for each in zip(*self._stages, strict=True)))
        positions, log_jacobian = self._warp.positions(path.points)
        statistics = dict(zip(STATISTICS, np.moveaxis(path.statistics, -1, 0), strict=True))
        statistics |= {"diverging": statistics["diverging"] > 0, "lp": path.logp - log_jacobian}
        return Draws(positions, statistics)

    def close(self) -> None:
        """Nothing runs between requests."""
