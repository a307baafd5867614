"""Equation 2 on one short list of distances for all probes, so that a similarity is found once."""

import math
from typing import Any

import numpy as np

#: The largest error in a similarity, for any s, where distances are interpolated.
TOLERANCE = 1e-9


def on_shared_distances(
    distance: np.ndarray, criterion: np.ndarray, count: np.ndarray
) -> dict[str, np.ndarray]:
    """The same three features, with a `distance` that has no axis for the probes if that pays.

    Exemplars at the same distance are merged. Where distances are many, as with continuous cues,
    each exemplar is shared out over a few, by the weights that interpolate its similarity.
    """
    levels, level = np.unique(distance.round(12), return_inverse=True)
    is_for_everyone = distance.ndim == 2
    nodes = _nodes(levels[1], levels[-1]) if is_for_everyone and len(levels) > 2 else levels
    if len(nodes) + 1 < len(levels):
        shares = np.zeros((len(levels), 1 + len(nodes)))
        shares[0, 0], shares[1:, 1:] = 1, _interpolation(np.log(nodes), np.log(levels[1:]))
        levels = np.append(0.0, nodes)
    elif is_for_everyone or len(levels) <= 1.5 * distance.shape[-1] + 1:
        shares = np.eye(len(levels))
    else:
        return {"distance": distance, "criterion": criterion, "count": count}

    def summed(values: np.ndarray) -> Any:
        exemplars = range(distance.shape[-1])
        return sum(values[..., each, None] * shares[level[..., each]] for each in exemplars)

    return {"distance": levels, "criterion": summed(criterion), "count": summed(count)}


def _nodes(nearest: float, farthest: float) -> np.ndarray:
    """Chebyshev points of the log distance, in which s^distance is equally smooth for every s."""
    half = math.log(farthest / nearest) / 2
    count = math.ceil(math.log(4 / TOLERANCE) / math.asinh(math.pi / 2 / half))
    return nearest * np.exp(half * (1 - np.cos(np.linspace(0, np.pi, count + 1))))


def _interpolation(nodes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Shaped (point, node)."""
    from scipy.interpolate import BarycentricInterpolator

    return BarycentricInterpolator(nodes, np.eye(len(nodes)), rng=0)(points)
