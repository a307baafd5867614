"""The unit in which each cue's differences count as distance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayes_judgment.data import check_names
from bayes_judgment.judgment.array_math import Floats

MAX_COUNTED_LEVELS = 7


@dataclass(frozen=True)
class Metric:
    """The settings `distance` and `cue_scale`."""

    distance: str = "cityblock"
    cue_scale: str = "standard"

    def __post_init__(self) -> None:
        check_names([str(self.distance)], ("cityblock", "euclidean"), "`distance`")
        check_names([str(self.cue_scale)], ("standard", "raw"), "`cue_scale`")

    @property
    def is_euclidean(self) -> bool:
        return self.distance == "euclidean"

    @property
    def words(self) -> str:
        return "Euclidean" if self.is_euclidean else "city-block"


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


def distance_units(stimuli: Floats, metric: Metric | None = None) -> Floats:
    """Per cue, the difference that counts as one step of distance.

    A cue without countable levels gets its SD over the distinct stimuli, times the root of the
    number of such cues. Distances then spread about as widely as with the paper's four binary
    cues, however many cues there are. Euclidean distances do so without that root. Raw cues all
    share one unit: the smallest step or, if any is continuous, their root-mean-square SD.
    """
    metric = metric or Metric()
    distinct = np.unique(stimuli, axis=0)
    steps = np.array([level_step(column) for column in distinct.T], dtype=float)
    continuous = np.isnan(steps)
    spread = distinct.std(axis=0)
    if metric.cue_scale == "raw":
        if not continuous.any():
            return np.full_like(steps, steps.min())
        continuous, spread = np.ones_like(continuous), np.sqrt((spread**2).mean())
    return np.where(
        continuous, spread * np.sqrt(1 if metric.is_euclidean else continuous.sum()), steps
    )
