"""The equations of Bröder, Gräf & Kieslich (2017). Each takes NumPy arrays or PyTensor tensors.

The likelihood, the predictions and the simulator all come here. Cues, or exemplars, are the last
axis, and the axes before it broadcast: people, probes and draws.
"""

from typing import Any

from bayes_judgment.judgment.array_math import power, weighted_sum

#: Distances this close are ties, so that rounding in a cue's unit cannot pick a nearest exemplar.
TIE = 1e-9


def blend(alpha: Any, rule: Any, exemplar: Any) -> Any:
    """Equation 1: J = α·J_R + (1 - α)·J_E."""
    return alpha * rule + (1 - alpha) * exemplar


def rule_judgment(cues: Any, w0: Any, w: Any) -> Any:
    """J_R in Equation 1: the intercept plus the weighted sum of the cues."""
    return w0 + weighted_sum(cues, w)


def exemplar_judgment(similarity: Any, criterion: Any, count: Any) -> Any:
    """Equation 2, and J_E in Equation 1: the exemplars' criterion values, averaged by similarity.

    Exemplars at one distance may stand as one entry, with their `count` and summed `criterion`.
    """
    return weighted_sum(criterion, similarity) / weighted_sum(count, similarity)


def similarity(s: Any, distance: Any) -> Any:
    """Equation 3: the product over the cues of 1 for a match and s for a mismatch.

    That is s to the power of the number of mismatches, which `distances.py` counts.
    """
    return power(s[..., None], distance)


def beyond_nearest(distance: Any) -> Any:
    """Distances less the smallest. Equation 2 is the same, but s = 0 no longer gives 0 / 0."""
    excess = distance - distance.min(axis=-1, keepdims=True)
    return excess * (excess >= TIE)
