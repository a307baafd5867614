"""What sampled histories say about drift: the noise on each trial, and how fast it fell."""

from collections.abc import Sequence

import numpy as np

from bayes_judgment.categorization.bayes.drift import DriftingFamily, NoiseCurve
from bayes_judgment.categorization.bayes.families import StrategyFamily
from bayes_judgment.switching.bayes.decoding import on_each_trial
from bayes_judgment.switching.bayes.rates import Segments
from bayes_judgment.switching.outcomes import Falls

# The noise is given where at least this much of the posterior has a bound.
_LEAST_BOUND = 0.1


def noise_curves(
    families: Sequence[StrategyFamily],
    rows: Sequence[np.ndarray],
    segments: Segments,
    node: np.ndarray,
) -> NoiseCurve:
    """Each segment's, from its place in its strategy's `rows`. NaN for one that cannot drift."""
    curves = np.full((3, len(node)), np.nan)
    for strategy, family in enumerate(families):
        if isinstance(family, DriftingFamily):
            own = segments.strategy == strategy
            curves[:, own] = family.curve(rows[strategy][node[own]])
    return NoiseCurve(*curves)


def falls(curves: NoiseCurve) -> Falls:
    """The steepest fall in noise in parts of these segments, in halvings per 100 trials."""
    return lambda rows, *ends: NoiseCurve(*(each[rows] for each in curves)).steepest_fall(*ends)


def noise_path(segments: Segments, curves: NoiseCurve, histories: np.ndarray) -> np.ndarray:
    """(trial, 3) the median noise and its 95% interval, among the histories that have a bound."""
    segment = on_each_trial(segments, histories)
    noise = NoiseCurve(*(each[segment] for each in curves)).at(np.arange(segment.shape[1]))
    count = np.count_nonzero(~np.isnan(noise), axis=0)
    places = np.outer([0.5, 0.025, 0.975], count).astype(int)
    quantiles = np.take_along_axis(np.sort(noise, axis=0), places, axis=0)
    return np.where(count >= _LEAST_BOUND * len(noise), quantiles, np.nan).T
