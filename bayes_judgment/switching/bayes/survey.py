"""Stretches that some bound describes far better than the present nodes do.

With three or more responses, no node from the prior may come near a bound that was used only
briefly. No sampled history would then hold that segment, and no nodes would ever be placed there.
"""

import numpy as np

from bayes_judgment.categorization.bayes.evidence import Stretches
from bayes_judgment.categorization.bayes.observer import Observer

_LENGTHS = (40, 80)
_Z_LIMIT = 1.5  # about 13% lapses
# A fit gains half a nat a parameter by chance. A real segment must also pay for its switches.
_PRICE, _LEAST_GAIN = 1.0, 4.0
_IMPORTANCE = 0.3


def overlooked(observer: Observer, predicted: np.ndarray) -> Stretches:
    """`predicted` is each response's chance under the present nodes, given the earlier ones."""
    trials, loss = len(predicted), np.append(0, np.cumsum(-np.log(predicted)))
    windows = [
        (start, min(start + length, trials))
        for length in _LENGTHS
        for start in range(0, trials - length // 2, length // 2)
    ]
    gains = [
        loss[stop] - loss[start] - _best_loss(observer, start, stop) for start, stop in windows
    ]
    found: list[tuple[int, int]] = []
    for place in np.argsort(gains)[::-1]:
        start, stop = windows[place]
        if gains[place] > _LEAST_GAIN and all(stop <= a or b <= start for a, b in found):
            found.append((start, stop))
    start, stop = np.array(found, int).reshape(-1, 2).T
    return Stretches(start, stop, np.full(len(found), _IMPORTANCE))


def _best_loss(observer: Observer, start: int, stop: int) -> float:
    losses = [np.inf]
    for place, family in enumerate(observer.families):
        stimuli, responses = observer.stretch(place, start, stop)
        if family.has_sides and len(
            responses
        ):  # the others are slow to fit, and have few coordinates
            fit = family.strategy.fit(stimuli[:, : len(observer.scale.names)], responses, _Z_LIMIT)
            losses.append(fit.nll + _PRICE * family.strategy.k)
    return min(losses)
