"""From one person's weighted histories to trial probabilities and a most probable sequence."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from bayes_judgment.switching.bayes.rates import Segments

# With fewer histories than this, a sequence's own intervals would be falsely narrow.
_FEWEST_MATCHES = 60

type Sequence = tuple[int, ...]


class Decoded(NamedTuple):
    sequences: dict[Sequence, float]  # the reported one first, then by falling probability
    members: list[np.ndarray]  # for each of its segments, the rows that stand for it


def trial_probabilities(segments: Segments, probability: np.ndarray, strategies: int) -> np.ndarray:
    """(trial, strategy + 1): P(each strategy), then P(a new segment begins on the trial)."""
    weight = probability[segments.history]
    steps = np.zeros((segments.stop.max() + 1, strategies))
    np.add.at(steps, (segments.start, segments.strategy), weight)
    switching = steps.sum(axis=1)
    switching[0] = 0.0
    np.subtract.at(steps, (segments.stop, segments.strategy), weight)
    return np.column_stack([steps.cumsum(axis=0), switching])[:-1].clip(0, 1)


def decode(segments: Segments, probability: np.ndarray, by_trial: np.ndarray) -> Decoded:
    """The most probable sequence of a typical length. `by_trial` is `trial_probabilities`."""
    firsts = np.flatnonzero(segments.start == 0)
    strategies, limits = segments.strategy.tolist(), [*firsts.tolist(), len(segments.start)]
    histories: dict[Sequence, list[int]] = defaultdict(list)
    for history, (low, high) in enumerate(zip(limits, limits[1:], strict=False)):
        histories[tuple(strategies[low:high])].append(history)
    weights = probability.tolist()
    totals = {key: sum(weights[h] for h in members) for key, members in histories.items()}
    order = sorted(totals, key=totals.__getitem__, reverse=True)

    # With many switches, the most probable sequence can be a short and very improbable one.
    lengths = np.diff(limits)
    shorter = np.cumsum(np.bincount(lengths, probability))
    least, middle, most = np.searchsorted(shorter, np.array([0.1, 0.5, 0.9]) * shorter[-1])
    best = next(key for key in order if least <= len(key) <= most)
    order.insert(0, order.pop(order.index(best)))
    matches = np.array(histories[best])
    if len(matches) >= _FEWEST_MATCHES:
        members = [firsts[matches] + place for place in range(len(order[0]))]
    else:
        # Among sequences that were each drawn a few times, counts are mostly noise.
        is_counted = len(matches) >= _FEWEST_MATCHES // 6
        candidates = matches if is_counted else np.flatnonzero(lengths == middle)
        typical = candidates[np.argmax(_agreement(segments, by_trial)[candidates])]
        rows = np.arange(limits[typical], limits[typical + 1])
        members = _counterparts(segments, rows)
        order.insert(0, order.pop(order.index(tuple(segments.strategy[rows].tolist()))))
    return Decoded({key: totals[key] for key in order}, members)


def on_each_trial(segments: Segments, histories: np.ndarray) -> np.ndarray:
    """(history, trial) the row of the segment that holds each trial."""
    limits = np.searchsorted(segments.history, np.arange(segments.history[-1] + 2))
    counts = np.diff(limits)[histories]
    rows = np.repeat(limits[histories] - np.cumsum(counts) + counts, counts)
    rows += np.arange(len(rows))
    lengths = segments.stop[rows] - segments.start[rows]
    return np.repeat(rows, lengths).reshape(len(histories), -1)


def _agreement(segments: Segments, by_trial: np.ndarray) -> np.ndarray:
    """Each history's expected trials in the right strategy."""
    so_far = np.vstack([np.zeros(by_trial.shape[1]), by_trial.cumsum(axis=0)])
    right = so_far[segments.stop, segments.strategy] - so_far[segments.start, segments.strategy]
    return np.bincount(segments.history, right)


def _counterparts(segments: Segments, rows: np.ndarray) -> list[np.ndarray]:
    """For each of one history's segments, the segments of any history that play its part."""
    middles = (segments.start[rows] + segments.stop[rows] - 1) // 2
    members = []
    for place, row in enumerate(rows):
        alike = segments.strategy == segments.strategy[row]
        alike &= (segments.start <= middles[place]) & (middles[place] < segments.stop)
        alike &= segments.start > middles[place - 1] if place else segments.start == 0
        members.append(np.flatnonzero(alike))
    return members
