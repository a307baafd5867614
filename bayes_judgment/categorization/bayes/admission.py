"""Which bounds deserve their strategy's name, as a factor on their prior weight."""

from collections.abc import Callable, Sequence

import numpy as np

from bayes_judgment.categorization.bayes.priors import SMALLEST_SIDE
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import OneDimensional, OnOneDimension, Strategy
from bayes_judgment.runtime.compiling import njit

#: From a strategy, some stimuli and P(A) as (stimulus, bound), to a factor for each bound.
type Admission = Callable[[Strategy, np.ndarray, np.ndarray], np.ndarray]

#: A bound has its full weight if it answers this share of the stimuli unlike any rule.
DISTINCT_SHARE = 0.15
#: A criterion may serve only a part of a session, and so lie near the end of the whole range.
SMALLEST_RULE_SIDE = 0.01
# Not zero, as on some stimuli every bound answers like a rule.
_LEAST_FACTOR = 1e-3


def dividing(strategy: Strategy, stimuli: np.ndarray, p_a: np.ndarray) -> np.ndarray:
    """Admits the bounds that give each response to enough of the stimuli."""
    return _smaller_side(p_a) >= SMALLEST_SIDE


def distinct_among(
    strategies: Sequence[Strategy], scale: Scale, smallest_rule_side: float = SMALLEST_RULE_SIDE
) -> Admission:
    """Also discounts a bound that answers like one of the one-dimensional rules among these."""
    dimensions = [each.axis(scale) for each in strategies if isinstance(each, OneDimensional)]

    def admit(strategy: Strategy, stimuli: np.ndarray, p_a: np.ndarray) -> np.ndarray:
        if isinstance(strategy, OneDimensional):
            return _smaller_side(p_a) >= smallest_rule_side
        if isinstance(strategy, OnOneDimension) and strategy.role:  # back to the user's order
            stimuli = stimuli[:, np.argsort(scale.by_relevance)]
        unlike = np.ones(p_a.shape[1])
        for dimension in dimensions:
            unlike = np.minimum(unlike, share_unlike_rule(stimuli[:, dimension], p_a > 0.5))
        factor = np.square(unlike / DISTINCT_SHARE).clip(_LEAST_FACTOR, 1)
        return dividing(strategy, stimuli, p_a) * factor

    return admit


def share_unlike_rule(values: np.ndarray, says_a: np.ndarray) -> np.ndarray:
    """For each column of answers, the share that the nearest criterion on `values` gets wrong."""
    order = np.argsort(values)
    can_part = np.diff(values[order], append=np.inf) > 0  # no criterion parts equal values
    return _fewest_wrong(np.ascontiguousarray(says_a), order, can_part) / len(values)


@njit(cache=True, nogil=True)
def _fewest_wrong(says_a: np.ndarray, order: np.ndarray, can_part: np.ndarray) -> np.ndarray:
    count, bounds = says_a.shape
    wrong = np.full(bounds, count, np.int32)  # by the rule "A above the criterion"
    fewest = wrong.copy()
    for stimulus in range(count):
        for bound in range(bounds):
            wrong[bound] -= says_a[stimulus, bound]
    for place in range(count):
        answers = says_a[order[place]]
        for bound in range(bounds):
            wrong[bound] += 2 * answers[bound] - 1
        for bound in range(bounds if can_part[place] else 0):
            fewest[bound] = min(fewest[bound], wrong[bound], count - wrong[bound])
    return fewest


def _smaller_side(p_a: np.ndarray) -> np.ndarray:
    return 0.5 - np.abs(p_a.mean(axis=0) - 0.5)
