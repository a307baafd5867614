"""The bounds of the least-squares fit, from the defaults and the user's settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayes_judgment.data import DataError, check_names
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.variant import Variant, number_pair

PAPER_ALPHA = (0.00001, 0.99999)
# An infinite bound becomes this many times the default one.
_UNBOUNDED = 1e6


@dataclass(frozen=True)
class Bounds:
    """Each parameter's (low, high) in the user's units; `w` is shaped (2, cue).

    `level` bounds the rule's value at `origin`. That is w0 where the user bounds it. Otherwise
    `origin` is the middle of each cue's range, so that recoding a cue changes nothing.
    """

    alpha: tuple[float, float]
    s: tuple[float, float]
    sigma: tuple[float, float]
    w: Floats
    level: Floats
    origin: Floats
    given: dict[str, tuple[float, float]]  # as the user wrote them


def resolve_bounds(
    study: Study, variant: Variant, bounds: Mapping[str, Any] | None, weight_bounds: Any
) -> Bounds:
    """Check the user's bounds and fill in the rest."""
    given = _checked(study, variant, bounds, weight_bounds)
    lowest, highest = study.trial_judgment.min(), study.trial_judgment.max()
    reach, span = highest - lowest, np.ptp(study.probes, axis=0)
    w = np.array([-reach / span, reach / span])
    for place, cue in enumerate(study.cues):
        low, high = given.get(f"w_{cue}", given.get("w", w[:, place]))
        if cue in study.coding.unordered and low != -high:
            raise DataError(
                f"These bounds depend on the direction of cue {cue!r}. Give its words from low to "
                f"high, as in levels={{{cue!r}: {study.coding.levels[cue]}}}."
            )
        w[:, place] = np.clip([low, high], *(_UNBOUNDED * w[:, place]))
    level = np.array(given.get("w0", (lowest - reach, highest + reach)))
    middle = study.probes.min(axis=0) + span / 2
    return Bounds(
        alpha=given.get("alpha", PAPER_ALPHA),
        s=given.get("s", (0.0, variant.s_max)),
        sigma=given.get("sigma", (0.0, np.inf)),
        w=w,
        level=np.clip(level, lowest - _UNBOUNDED * reach, highest + _UNBOUNDED * reach),
        origin=np.zeros_like(middle) if "w0" in given else middle,
        given=given,
    )


def _checked(
    study: Study, variant: Variant, bounds: Mapping[str, Any] | None, weight_bounds: Any
) -> dict[str, tuple[float, float]]:
    if bounds is not None and not isinstance(bounds, Mapping):
        raise DataError("`bounds` maps a parameter to its range, as in {'s': (0, 1)}.")
    names = ["alpha", "s", "w0", "w", "sigma", *(f"w_{cue}" for cue in study.cues)]
    for each in variant.main_parameters:
        names += [each.name, *each.columns(study.cues)]
    check_names(bounds or {}, names, "parameter in `bounds`")
    given = {k: number_pair(f"The bounds of {k!r}", v) for k, v in (bounds or {}).items()}
    if weight_bounds is not None:
        if {"w0", "w"} & set(given):
            raise DataError("`weight_bounds` sets 'w0' and 'w', so leave those out of `bounds`.")
        given |= dict.fromkeys(["w0", "w"], number_pair("`weight_bounds`", weight_bounds))
    for name, highest in {"alpha": 1, "s": 1, "sigma": np.inf}.items():
        if name in given and not 0 <= given[name][0] <= given[name][1] <= highest:
            raise DataError(f"The bounds of {name!r} must lie between 0 and {highest:g}.")
    if "sigma" in given and given["sigma"][1] == 0:
        raise DataError("The upper bound of 'sigma' must be above 0.")
    if "s" in given and variant.attention == "tied":
        raise DataError("Tied attention has no s to bound: the weights set the similarity.")
    return given
