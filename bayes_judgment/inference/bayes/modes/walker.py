"""One chain: a NUTS transition of everything, and then jumps of single people."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bayes_judgment.inference.bayes.density import Callback
from bayes_judgment.inference.bayes.modes.metric import MassMatrix
from bayes_judgment.inference.bayes.modes.proposals import Proposals
from bayes_judgment.inference.bayes.modes.transitions import MAX_DEPTH, STATISTICS, jump, no_u_turn

_CLIMBING_STEPS = 80


@dataclass(frozen=True, eq=False)
class Moves:
    """All that is tuned, and that chains share."""

    places: np.ndarray  # (person, axis): where each person's parameters lie in a point
    metric: MassMatrix
    proposals: Proposals | None = None
    rates: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of offers, per transition
    depth: int = MAX_DEPTH


class Path(NamedTuple):
    """Arrays with a row for each transition."""

    points: np.ndarray
    statistics: np.ndarray  # the columns are the `STATISTICS`
    logp: np.ndarray


class Walker:
    def __init__(
        self, density: Callback, point: np.ndarray, step: float, rng: np.random.Generator
    ) -> None:
        self.density, self.point, self.step, self.rng = density, point.copy(), step, rng

    def climb(self, scale: np.ndarray) -> None:
        """To the nearest peak, by Rprop: each coordinate has its own step, so nobody waits."""
        density, steps, before = self.density, 0.3 * scale, np.zeros_like(scale)
        last = self.point
        for _ in range(_CLIMBING_STEPS):
            if not np.isfinite(density(self.point)):
                self.point, steps = (self.point + last) / 2, steps / 2
                continue
            signs = np.sign(density.gradient)
            steps = steps * np.choose((signs * before + 1).astype(int), (0.5, 1, 1.25))
            before = signs * (signs * before >= 0)
            last, self.point = self.point, self.point + steps * before
        self.point = last

    def _jump(self, moves: Moves) -> float:
        if moves.proposals is None:
            return self.density(self.point)
        proposals, rng, everyone = moves.proposals, self.rng, np.arange(len(moves.places))
        people = everyone.repeat((moves.rates + rng.random(len(everyone))).astype(int))
        offers = proposals.draw(people, rng)
        held = proposals.log_density(everyone, self.point[moves.places])
        offered = proposals.log_density(people, offers)
        chances = -rng.exponential(size=len(people))
        target = self.density.call, self.density.data, self.point, moves.places
        return jump(*target, held, people, offers, offered, chances)

    def walk(self, moves: Moves, count: int, acceptance: float | None = None) -> Path:
        """So many transitions. Given an `acceptance` to aim for, the step size adapts."""
        size, rng = len(self.point), self.rng
        path = Path(np.empty((count, size)), np.empty((count, len(STATISTICS))), np.empty(count))
        target = self.density.call, self.density.data, tuple(moves.metric), self.point
        for turn in range(count):
            # A fixed step could bring a trajectory round to its start, unnoticed.
            step = self.step * rng.uniform(0.8, 1.2)
            chance = rng.normal(size=size), rng.random(2 ** (moves.depth + 1))
            path.statistics[turn] = found = no_u_turn(*target, step, moves.depth, *chance)
            if acceptance is not None:
                shortfall = acceptance - found[STATISTICS.index("acceptance_rate")]
                self.step *= math.exp(-1.5 * shortfall / math.sqrt(turn + 4))
            path.logp[turn] = self._jump(moves)
            path.points[turn] = self.point
        return path
