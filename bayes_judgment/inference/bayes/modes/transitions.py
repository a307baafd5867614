"""The two compiled moves of a chain. nutpie cannot stop between draws for a move of another kind.

`call` and `data` are those of a density's `Callback`, and `metric` holds a `MassMatrix`'s fields.
"""

import math
from typing import Any

import numpy as np

from bayes_judgment.runtime.compiling import njit

MAX_DEPTH = 8
#: A transition reports these, under ArviZ's names.
STATISTICS = ("diverging", "energy", "n_steps", "tree_depth", "acceptance_rate", "step_size")
_DIVERGENT_ERROR = 1000.0

_inner = njit(error_model="numpy", fastmath={"reassoc"}, no_cpython_wrapper=True)
_outer = njit(cache=True, nogil=True, error_model="numpy")


@_inner
def _log_density(call: Any, data: int, point: Any, gradient: Any, room: Any) -> float:
    failed = call(len(point), point.ctypes.data, gradient.ctypes.data, room.ctypes.data, data)
    return -np.inf if failed else room[0]


@_inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):  # a slice's assignment would take seconds to compile
        target[i] = source[i]


@_inner
def _has_turned(total: np.ndarray, before: np.ndarray, first: Any, last: Any) -> bool:
    """For the stretch whose momenta sum to `total` - `before`."""
    along_first = along_last = 0.0
    for i in range(len(total)):
        along_first += (total[i] - before[i]) * first[i]
        along_last += (total[i] - before[i]) * last[i]
    return along_first <= 0 or along_last <= 0


@_inner
def _stretch(metric: Any, vector: np.ndarray) -> None:
    _, axes, gains = metric
    for k in range(len(gains)):
        along = 0.0
        for i in range(len(vector)):
            along += axes[k, i] * vector[i]
        for i in range(len(vector)):
            vector[i] += (gains[k] - 1) * along * axes[k, i]


@_inner
def _potential(call: Any, data: int, metric: Any, point: Any, force: Any, room: Any) -> float:
    """Minus the log density. `force` gets its gradient, in the metric's coordinates."""
    logp = _log_density(call, data, point, force, room)
    for i in range(len(force)):
        force[i] *= metric[0][i]
    _stretch(metric, force)
    return -logp


@_outer
def no_u_turn(
    call: Any,
    data: int,
    metric: Any,
    point: np.ndarray,
    step: float,
    most_depth: int,
    momentum: np.ndarray,
    uniform: np.ndarray,
) -> tuple[float, ...]:
    """Move `point` by multinomial NUTS (Hoffman & Gelman, 2014; Betancourt, 2017).

    `uniform` has 2 ** (most_depth + 1) values. Returns the `STATISTICS`.
    """
    size, room = len(point), np.zeros(1)
    work = np.zeros((2 * most_depth + 10, size))
    places, momenta, slopes = work[0:2], work[2:4], work[4:6]  # of the trajectory's two ends
    total, nothing, offered, velocity = work[6], work[7], work[8], work[9]
    firsts, befores = work[10 : 10 + most_depth], work[10 + most_depth :]  # of the open subtrees
    start = _potential(call, data, metric, point, slopes[0], room)
    for i in range(size):
        start += momentum[i] ** 2 / 2
        places[0, i] = places[1, i] = point[i]
        total[i] = momenta[0, i] = momenta[1, i] = momentum[i]
        slopes[1, i] = slopes[0, i]
    weight, energy, offered_energy, accepted = 1.0, start, start, 0.0
    steps, depth, diverged, goes_on = 0, 0, False, True
    while goes_on and depth < most_depth:
        side, new_weight = int(uniform[-1 - 2 * depth] < 0.5), 0.0
        place, speed, slope, signed = (
            places[side],
            momenta[side],
            slopes[side],
            step * (2 * side - 1),
        )
        for leaf in range(1 << depth):
            for i in range(size):
                speed[i] = velocity[i] = speed[i] + signed / 2 * slope[i]
            _stretch(metric, velocity)
            for i in range(size):
                place[i] += signed * metric[0][i] * velocity[i]
            here = _potential(call, data, metric, place, slope, room)
            for i in range(size):
                speed[i] += signed / 2 * slope[i]
                here += speed[i] ** 2 / 2
            steps += 1
            if not here - start < _DIVERGENT_ERROR:
                diverged, goes_on = True, False
                break
            own = math.exp(min(start - here, 500.0))
            accepted, new_weight = accepted + min(own, 1.0), new_weight + own
            if uniform[steps] * new_weight <= own:
                _copy(place, offered)
                offered_energy = here
            for level in range(depth):
                if leaf % (2 << level) == 0:
                    _copy(speed, firsts[level])
                    _copy(total, befores[level])
            for i in range(size):
                total[i] += speed[i]
            for level in range(depth):
                if (leaf + 1) % (2 << level) == 0:
                    goes_on &= not _has_turned(total, befores[level], firsts[level], speed)
            if not goes_on:
                break
        if goes_on:
            if uniform[-2 - 2 * depth] * weight < new_weight:
                _copy(offered, point)
                energy = offered_energy
            weight, depth = weight + new_weight, depth + 1
            goes_on = not _has_turned(total, nothing, momenta[0], momenta[1])
    return 1.0 * diverged, energy, float(steps), float(depth), accepted / steps, step


@_outer
def jump(
    call: Any,
    data: int,
    point: np.ndarray,
    places: np.ndarray,
    held: np.ndarray,
    people: np.ndarray,
    offers: np.ndarray,
    offered: np.ndarray,
    log_uniform: np.ndarray,
) -> float:
    """Offer each of `people` in turn new values, by Metropolis-Hastings. Returns the log density.

    `held` is the proposals' log density at each person's values, and `offered` at each offer.
    """
    room, unused, tried = np.zeros(1), np.zeros(len(point)), np.zeros(len(point))
    logp = _log_density(call, data, point, unused, room)
    for turn in range(len(people)):
        person = people[turn]
        _copy(point, tried)
        for axis in range(places.shape[1]):
            tried[places[person, axis]] = offers[turn, axis]
        new = _log_density(call, data, tried, unused, room)
        if log_uniform[turn] < new - logp + held[person] - offered[turn]:
            _copy(tried, point)
            logp, held[person] = new, offered[turn]
    return logp
