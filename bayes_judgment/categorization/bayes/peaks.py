"""The peaks of a stretch's posterior, found by climbing.

With three or more responses, a strategy has too many coordinates and layouts for nodes from the
prior to come near its peak. The curvature at each peak then shapes the first cloud there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.likelihood import FAST
from bayes_judgment.categorization.bayes.nodes import Nodes
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.runtime.compiling import njit

_NUDGE = 0.01
_FIRST_STEPS, _FURTHER_STEPS = 5, 8
_BEST_VARIANTS = 2
# After the first steps, a candidate is dropped if it is so far behind, plus this much a trial.
_BEHIND, _BEHIND_PER_TRIAL = 8.0, 0.02
_LONGEST_STEP, _ARRIVED = 1.5, 0.1


class Peak(NamedTuple):
    strategy: int
    stretch: int
    variant: int
    z: np.ndarray
    covariance: np.ndarray
    log_evidence: float  # by Laplace's approximation


def find_peaks(
    observer: Observer,
    nodes: Sequence[Nodes],
    log_masses: Sequence[np.ndarray],
    start: np.ndarray,
    stop: np.ndarray,
) -> list[Peak]:
    """`log_masses` holds (stretch, node) for each strategy."""
    rough = []
    for strategy, (own, masses) in enumerate(zip(nodes, log_masses, strict=True)):
        parts = [
            (np.full(len(z), stretch), z, variant)
            for stretch, ends in enumerate(zip(start, stop, strict=True))
            for z, variant in _candidates(observer, strategy, own, masses[stretch], *ends)
        ]
        stretch, z, variant = map(np.concatenate, zip(*parts, strict=True))
        rough += _climb(observer, strategy, stretch, z, variant, start, stop, _FIRST_STEPS)
    least = np.full(len(start), -np.inf)
    np.maximum.at(least, [each.stretch for each in rough], [each.log_evidence for each in rough])
    least -= _BEHIND + _BEHIND_PER_TRIAL * (stop - start)
    rough.sort(key=lambda peak: -peak.log_evidence)

    peaks = []
    for strategy, own in enumerate(nodes):
        near = [x for x in rough if x.strategy == strategy and x.log_evidence >= least[x.stretch]]
        if near:
            _, stretch, variant, z, *_ = map(np.array, zip(*near, strict=True))
            z, variant = own.family.relatives(z, variant, start[stretch])
            # Of the starts with one stretch and variant, the first is from the highest peak.
            stretch, variant, z = np.repeat(stretch, len(z)), variant.T.ravel(), z.swapaxes(0, 1)
            kept = np.unique([stretch, variant], axis=1, return_index=True)[1]
            starts = stretch[kept], z.reshape(len(stretch), -1)[kept], variant[kept]
            peaks += _climb(observer, strategy, *starts, start, stop, _FURTHER_STEPS)
    return peaks


def curvatures_at(
    observer: Observer,
    strategy: int,
    nodes: Nodes,
    places: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
) -> list[Peak]:
    """As if each of these nodes were a peak of its own stretch."""
    own = np.arange(len(places)), nodes.z[places].astype(float), nodes.variant[places]
    return _climb(observer, strategy, *own, start, stop, steps=1)


def _candidates(
    observer: Observer, strategy: int, nodes: Nodes, log_mass: np.ndarray, start: int, stop: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The best nodes of a few variants, and what the stretch's responses suggest."""
    best = np.argpartition(-log_mass, min(32, len(log_mass) - 1))[:32]
    best = best[np.argsort(-log_mass[best])]
    firsts = np.sort(np.unique(nodes.family.side(nodes.variant[best]), return_index=True)[1])
    best = best[firsts[:_BEST_VARIANTS]]
    found = [(nodes.z[best].astype(float), nodes.variant[best])]
    stimuli, responses = observer.stretch(strategy, start, stop)
    return found + ([nodes.family.starts(stimuli, responses)] if len(responses) else [])


def _climb(
    observer: Observer,
    strategy: int,
    stretch: np.ndarray,
    z: np.ndarray,
    variant: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    steps: int,
) -> list[Peak]:
    """Fisher scoring from each start, with slopes by finite differences."""
    family, (count, size) = observer.families[strategy], z.shape
    nudges, tried = _NUDGE * np.eye(size + 1, size, -1), z.copy()
    height, stride = np.full(count, -np.inf), np.full(count, 0.7)
    step, precision = np.zeros((count, size)), np.tile(np.eye(size), (count, 1, 1))
    going = np.arange(count)
    for _ in range(steps):
        probes = (tried[going, None] + nudges).reshape(-1, size)
        emission = observer.emission_of(
            strategy, family.rows(probes, variant[going].repeat(size + 1))
        )
        ends = start[stretch[going]], stop[stretch[going]]
        reached, slope, information = _scores(emission, observer.row, *ends)
        reached -= np.square(tried[going]).sum(axis=1) / 2
        is_higher = reached > height[going]
        stride[going] = np.where(is_higher, 1.5, 0.3) * stride[going].clip(0, 1)
        higher = going[is_higher]
        z[higher], height[higher] = tried[higher], reached[is_higher]
        precision[higher] = information[is_higher] + np.eye(size)
        step[higher] = np.linalg.solve(
            precision[higher], (slope[is_higher] - z[higher])[..., None]
        )[..., 0]
        going = going[np.einsum("ni,nij,nj->n", step, precision, step)[going] > _ARRIVED]
        if not len(going):
            break
        lengths = np.linalg.norm(step[going], axis=1)
        tried[going] = (
            z[going] + step[going] * np.minimum(stride[going], _LONGEST_STEP / lengths)[:, None]
        )
    layout, listed = np.divmod(variant, len(family.variant_shares))
    share = family.variant_shares[listed] * family.layout_share(layout)
    evidence = height - np.linalg.slogdet(precision)[1] / 2 + np.log(share)
    fields = stretch.tolist(), variant.tolist(), z, np.linalg.inv(precision), evidence.tolist()
    return [Peak(strategy, *each) for each in zip(*fields, strict=True)]


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _scores(
    emission: np.ndarray, row: np.ndarray, start: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log-likelihood, its slopes, and the sum of their products over each one's trials.

    Each candidate's columns of `emission` are its own node, and then that node's nudges.
    """
    count, size = len(start), emission.shape[1] // len(start) - 1
    value, slopes = np.zeros(count), np.zeros((count, size))
    information, own = np.zeros((count, size, size)), np.empty(size)
    for candidate in range(count):
        first = candidate * (size + 1)
        for trial in range(start[candidate], stop[candidate]):
            chances = emission[row[trial], first : first + size + 1]
            value[candidate] += np.log(chances[0])
            for a in range(size):
                own[a] = 2 / _NUDGE * (chances[a + 1] - chances[0]) / (chances[a + 1] + chances[0])
                slopes[candidate, a] += own[a]
            for a in range(size):
                target = information[candidate, a]
                for b in range(size):
                    target[b] += own[a] * own[b]
    return value, slopes, information
