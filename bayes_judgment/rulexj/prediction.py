"""The RulEx-J prediction (Bröder, Gräf & Kieslich, 2017, Equations 1 to 3), on arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

MAX_COUNTED_LEVELS = 7
# Distances this close are ties, so that rounding in a cue's unit cannot pick a nearest exemplar.
TIE = 1e-9


@dataclass(frozen=True)
class Parameters:
    """Parameter values in the user's units. All arrays share their leading axes.

    `w` and `attention` have one more axis, for the cues. With `tied`, the absolute weights are the
    attention and `s` is not used. `recall` is the probability of recalling a trained exemplar.
    """

    alpha: Floats
    s: Floats
    sigma: Floats
    w0: Floats
    w: Floats
    attention: Floats | None = None
    recall: Floats | None = None
    tied: bool = False

    def __getitem__(self, index: Any) -> Parameters:
        """Index the leading axes, as in `parameters[:, unit]`."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: v[index] for name, v in values.items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def columns(self, cues: Sequence[str]) -> dict[str, Floats]:
        """The arrays under the names that result tables use."""
        named = {"alpha": self.alpha, "s": self.s, "sigma": self.sigma, "w0": self.w0}
        for prefix, values in (("w", self.w), ("attention", self.attention)):
            if values is not None:
                named |= {f"{prefix}_{cue}": values[..., i] for i, cue in enumerate(cues)}
        if self.tied:
            named["s"] = np.full_like(self.alpha, np.nan)
        return named if self.recall is None else named | {"recall": self.recall}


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


def cue_differences(probes: Floats, exemplars: Floats) -> Floats:
    """Absolute differences, shaped (probe, exemplar, cue)."""
    return np.abs(probes[:, None, :] - exemplars[None, :, :])


def rule_prediction(probes: Floats, w0: ArrayLike, w: ArrayLike) -> Floats:
    """w0 + Σ w·c, shaped (..., probe)."""
    return np.asarray(w0)[..., None] + np.asarray(w) @ probes.T


def similarity_average(distance: Floats, criterion: Floats, s: ArrayLike) -> Floats:
    """The mean of `criterion` weighted by s^distance; `distance` is (..., probe, exemplar)."""
    # Without the smallest distance, s = 0 gives the nearest exemplars' mean and not 0/0.
    excess = distance - distance.min(axis=-1, keepdims=True)
    similarity = np.asarray(s)[..., None, None] ** np.where(excess < TIE, 0.0, excess)
    return similarity @ criterion / similarity.sum(axis=-1)


def exemplar_prediction(
    parameters: Parameters, probes: Floats, exemplars: Floats, criterion: Floats, units: Floats
) -> Floats:
    """The exemplar module's judgment, shaped (..., probe)."""
    s: ArrayLike = parameters.s
    if parameters.tied:
        attention, s = np.abs(parameters.w), np.full(np.shape(parameters.alpha), np.exp(-1.0))
    else:
        attention = (1.0 if parameters.attention is None else parameters.attention) / units
    distance = np.tensordot(attention, cue_differences(probes, exemplars), axes=(-1, -1))
    return similarity_average(distance, criterion, s)


def blend(alpha: ArrayLike, rule: Floats, exemplar: Floats) -> Floats:
    """Equation 1. It is also the expected judgment when whole trials are mixed."""
    share = np.asarray(alpha)[..., None]
    return share * rule + (1 - share) * exemplar


def trained_value(probes: Floats, exemplars: Floats, criterion: Floats) -> Floats:
    """Each probe's criterion value if it is one of the exemplars, and NaN if it is new."""
    same = (probes[:, None, :] == exemplars[None, :, :]).all(axis=-1)
    return np.where(same.any(axis=1), criterion[same.argmax(axis=1)], np.nan)


def expected_judgment(
    parameters: Parameters, probes: Floats, exemplars: Floats, criterion: Floats, units: Floats
) -> Floats:
    """The mean judgment of each probe, direct recall included, shaped (..., probe)."""
    judgment = blend(
        parameters.alpha,
        rule_prediction(probes, parameters.w0, parameters.w),
        exemplar_prediction(parameters, probes, exemplars, criterion, units),
    )
    if parameters.recall is None:
        return judgment
    trained = trained_value(probes, exemplars, criterion)
    return np.where(np.isnan(trained), judgment, blend(parameters.recall, trained, judgment))
