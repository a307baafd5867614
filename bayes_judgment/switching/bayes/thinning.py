"""A few of a person's nodes that can stand for them all, near the rates they were refined for.

Finding a person's bounds takes many nodes, and most then go unused. Each is kept with a chance
that grows with its use, and its weight is divided by that chance, so that sums stay unbiased.
"""

import numpy as np

from bayes_judgment.switching.bayes.reach import node_groups
from bayes_judgment.switching.bayes.recursion import Trellis

_KEPT, _KEPT_PER_SEGMENT, _KEPT_PER_GROUP = 1000, 200, 16
# Other rates may favour a strategy or course that has little use now,
_EVENNESS = 0.4
# or segments so short that their nodes follow the prior.
_PRIOR_SHARE = 0.3


def thinned(
    trellis: Trellis, use: np.ndarray, density: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The places of the kept nodes, in order, and their weights."""
    weight, group = trellis.nodes.weight.astype(float), node_groups(trellis.nodes, trellis.course)
    use = use.astype(float).clip(1e-30)
    used, mass = np.bincount(group, use), np.bincount(group, weight)
    claim = used ** (1 - _EVENNESS)
    counts = _KEPT_PER_GROUP + claim / claim.sum() * (_KEPT + _KEPT_PER_SEGMENT * use.sum())
    by_prior = _PRIOR_SHARE * weight / mass[group]
    share = by_prior + (1 - _PRIOR_SHARE) * use / used[group]
    chance = np.minimum(share * max(density, 0.5) * counts[group], 1)
    # Evenly spaced picks keep each group's total use, and each cloud's, nearly exact.
    order = np.argsort(group, kind="stable")
    picks = np.diff(np.floor(rng.random() + np.cumsum(chance[order])), prepend=0) > 0
    kept = np.sort(order[picks])
    # Any excess of prior mass would reward switching. The little-used nodes make it up.
    weight, group = weight[kept] / chance[kept], group[kept]
    spare = weight * (by_prior / share)[kept]
    shortfall = (mass - np.bincount(group, weight)) / np.bincount(group, spare)
    return kept, (weight + spare * shortfall.clip(-0.95, 1)[group]).astype(
        trellis.nodes.weight.dtype
    )
