"""Where stimuli come in runs, a new bound lies among those that are being shown.

With a new criterion to learn in each problem, most bounds would give one response throughout, and
their share of the prior would count against the few that a person could be using.
"""

import numpy as np

from bayes_judgment.categorization.bayes.likelihood import NodeTable
from bayes_judgment.categorization.bayes.observer import Observer

#: Segments that begin within so many trials share their prior,
WINDOW = 4
#: which favours the bounds that divide the stimuli of so many windows
WINDOWS_AHEAD = 3
#: by this factor.
ADVANTAGE = 20
# Above this, neighbouring stimuli are alike by chance alone, or too little to matter.
_LEAST_RANDOM_SPREAD = 0.7


def local_spread(stimuli: np.ndarray) -> float:
    """Their SD from trial to trial, as a share of their whole SD. It is 1 in a random order."""
    varied = stimuli[:, np.ptp(stimuli, axis=0) > 0]
    if not varied.size:
        return 1.0
    shares = np.square(np.diff(varied, axis=0)).mean(axis=0) / 2 / varied.var(axis=0)
    spread = float(np.sqrt(shares.mean()))
    return spread if spread < _LEAST_RANDOM_SPREAD else 1.0


def reach(observer: Observer, nodes: NodeTable, course: np.ndarray) -> np.ndarray:
    """(window, node) a factor on the weights, which keeps their sum in each strategy and course.

    For stimuli in a random order it is a single row of ones.
    """
    if observer.local_spread == 1:
        return np.ones((1, len(course)), np.float32)
    sign = (2 * observer.responses - 1) * observer.answered
    leans = np.where(nodes.emission > 0.5, np.int8(1), np.int8(-1))[nodes.row] * sign[:, None]
    padded = np.pad(leans, ((0, WINDOW * WINDOWS_AHEAD), (0, 0)))
    ahead = [padded[step : step + len(leans) : WINDOW] for step in range(WINDOW * WINDOWS_AHEAD)]
    divides = np.maximum.reduce(ahead) - np.minimum.reduce(ahead) == 2
    factor = np.where(divides, np.float32(ADVANTAGE), np.float32(1))
    group = node_groups(nodes, course)
    members = group[:, None] == np.unique(group)
    weights = members * nodes.weight[:, None]
    return factor * (weights.sum(axis=0) / (factor @ weights) @ members.T.astype(np.float32))


def window_of(trial: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The row of `reach` for a segment that begins on each trial."""
    return np.minimum(trial // WINDOW, len(reach) - 1)


def node_groups(nodes: NodeTable, course: np.ndarray) -> np.ndarray:
    """Numbers the pairs of strategy and course, each of which has a prior that sums to 1."""
    strategy = np.repeat(np.arange(len(nodes.offsets) - 1), np.diff(nodes.offsets))
    return np.unique(strategy * 256 + course, return_inverse=True)[1]
