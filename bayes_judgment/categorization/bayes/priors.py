"""The priors of a strategy's parameters, which DBM and iDBM share, and DBM's own."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from math import inf

import numpy as np

from bayes_judgment.inference.bayes.priors import Prior, Priors, PriorSlot

#: For each prior by name, the value that a standard normal coordinate stands for.
type Quantiles = Mapping[str, Callable[[np.ndarray], np.ndarray]]

KEY_PREFERENCE_SHARE = 0.2
#: A bound must give each response to at least this share of the stimuli.
SMALLEST_SIDE = 0.1
_COORDINATES = np.linspace(-6, 6, 1201)

STRATEGY_SLOTS = {
    "criterion": PriorSlot(
        Prior("Normal", (0, 0.6)),
        "a bound's distance from the mean stimulus, in SDs of the stimuli",
        use="integrated",
    ),
    "noise": PriorSlot(
        Prior("LogUniform", (0.03, 1)),
        "a bound's sigma, in SDs of the stimuli",
        (0, inf),
        "integrated",
    ),
    "lapse": PriorSlot(
        Prior("ScaledBeta", (0.33, 1, 0.6)),
        "the share of a strategy's responses that are coin flips",
        (0, 1),
        "integrated",
    ),
    "bias": PriorSlot(
        Prior("Beta", (5, 5)),
        f"P(A) in {1 - KEY_PREFERENCE_SHARE:.0%} of biased guessing",
        (0, 1),
        "integrated",
    ),
    "key_preference": PriorSlot(
        Prior("Beta", (0.5, 0.5)),
        f"P(A) in the other {KEY_PREFERENCE_SHARE:.0%}, which can keep to one key",
        (0, 1),
        "integrated",
    ),
}
DBM_SLOTS = {
    "frequency": PriorSlot(Prior("Normal", (0, 1.5)), "the strategies' log frequencies in a block"),
    "effect": PriorSlot(Prior("Normal", (0, 1)), "a formula coefficient's effect on them"),
    "persistence": PriorSlot(
        Prior("Normal", (0, 1.5)), "the log-odds of keeping a strategy from one block to the next"
    ),
    "persistence_effect": PriorSlot(
        Prior("Normal", (0, 1)), "a block's or a coefficient's effect on those log-odds"
    ),
}


def strategy_quantiles(priors: Priors) -> Quantiles:
    """Interpolated, since SciPy's quantile functions would cost more than the likelihoods."""
    return {name: _quantile_function(priors[name]) for name in STRATEGY_SLOTS}


@lru_cache(64)
def _quantile_function(prior: Prior) -> Callable[[np.ndarray], np.ndarray]:
    from scipy.special import ndtr

    values = prior.quantile(ndtr(_COORDINATES))
    rises, step = np.diff(values, append=values[-1]), _COORDINATES[1] - _COORDINATES[0]

    def interpolate(z: np.ndarray) -> np.ndarray:
        """`np.interp` would search the even grid for each point, and take five times as long."""
        place = ((z - _COORDINATES[0]) / step).clip(0, len(values) - 1)
        below = np.fmax(place, 0).astype(np.intp)  # NaN is no index
        return values[below] + (place - below) * rises[below]

    return interpolate
