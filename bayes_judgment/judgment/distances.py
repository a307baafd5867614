"""The unit in which each cue's differences count as distance."""

import numpy as np
from numpy.typing import ArrayLike

from bayes_judgment.judgment.array_math import Floats

MAX_COUNTED_LEVELS = 7


def level_step(values: ArrayLike) -> float | None:
    """The step between a cue's levels, or None unless they lie on a short, even ladder."""
    levels = np.unique(np.asarray(values, dtype=float))
    if len(levels) < 2:
        return 1.0
    span = levels[-1] - levels[0]
    steps = np.round(span / np.diff(levels).min())
    rungs = (levels - levels[0]) / span * steps
    # The tolerance admits levels typed to two or three digits, such as 0, 0.33, 0.67, 1.
    if steps < MAX_COUNTED_LEVELS and np.abs(rungs - np.round(rungs)).max() < 0.02:
        return float(span / steps)
    return None


def distance_units(stimuli: Floats) -> Floats:
    """Per cue, the difference that counts as one step of distance.

    A cue without countable levels gets its SD over the distinct stimuli, times the root of the
    number of such cues. Distances then spread about as widely as with the paper's four binary
    cues, however many cues there are.
    """
    distinct = np.unique(stimuli, axis=0)
    steps = np.array([level_step(column) for column in distinct.T], dtype=float)
    continuous = np.isnan(steps)
    return np.where(continuous, distinct.std(axis=0) * np.sqrt(continuous.sum()), steps)
