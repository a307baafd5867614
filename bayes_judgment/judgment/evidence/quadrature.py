"""The mean of a likelihood over a few standard normal variables, on a grid that closes in on it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_NODES = {1: 32, 2: 48, 3: 24}  # along each axis, by the number of axes
_REACH = 6.0
_NEGLIGIBLE = 10.0  # nats below the peak
_MOST_PASSES = 6


class GridIntegral(NamedTuple):
    log_value: float
    axes: tuple[np.ndarray, ...]
    posterior: np.ndarray  # each node's share of the integral


def integrate(log_likelihood: Callable[..., np.ndarray], size: int) -> GridIntegral:
    """`log_likelihood` takes `size` arrays, each along its own axis of the grid."""
    box, count = np.tile([-_REACH, _REACH], (size, 1)), _NODES[size]
    for _ in range(_MOST_PASSES):
        nodes, widths = (
            np.linspace(box[:, 0], box[:, 1], count).T,
            np.ptp(box, axis=1) / (count - 1),
        )
        axes = np.ix_(*nodes)
        joint = log_likelihood(*axes) - sum(z**2 + np.log(2 * np.pi) for z in axes) / 2
        places = np.array(np.nonzero(joint > joint.max() - _NEGLIGIBLE))
        ends = np.column_stack([places.min(axis=1) - 1, places.max(axis=1) + 1]).clip(0, count - 1)
        if np.ptp(ends, axis=1).min() >= count / 2:
            break
        box = np.take_along_axis(nodes, ends, axis=1)
    top = joint.max()
    mass = np.exp(joint - top)
    return GridIntegral(float(top + np.log(mass.sum() * widths.prod())), axes, mass / mass.sum())
