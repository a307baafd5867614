"""The likelihoods of three or more responses, under many bounds at once, in single precision."""

import numpy as np

from bayes_judgment.categorization.bayes.likelihood import (
    FAST,
    BoundPath,
    linear_sum,
    normal_cdf,
    sharpen,
)
from bayes_judgment.runtime.compiling import njit


def fill_regions(
    levels: np.ndarray,
    slopes: np.ndarray,
    share: np.ndarray,
    path: BoundPath,
    stimuli: np.ndarray,
    responses: np.ndarray,
    out: np.ndarray,
    start: int,
) -> None:
    """A region's ends in a band have the z scores `levels` · (1, progress) - `slopes` · stimulus.

    `levels` is (response, band, end, 2, node), `slopes` (band, dimension, node) and `share`
    (response, node).
    """
    slopes = np.broadcast_to(-slopes[:, None], (*levels.shape[:3], *slopes.shape[1:]))
    features = np.column_stack([np.ones(len(stimuli)), path.progress, stimuli])
    arrays = np.concatenate([levels, slopes], axis=3), features, share, path.lapse, *path.blur
    _regions(out, start, responses, *(np.ascontiguousarray(each, np.float32) for each in arrays))


def fill_scores(
    scores: np.ndarray,
    path: BoundPath,
    features: np.ndarray,
    responses: np.ndarray,
    out: np.ndarray,
    start: int,
) -> None:
    """The softmax of `scores` (response, feature, node) · `features` (trial, feature)."""
    arrays = scores, features, path.lapse, *path.blur
    _softmax(out, start, responses, *(np.ascontiguousarray(each, np.float32) for each in arrays))


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _regions(
    whole: np.ndarray,
    start: int,
    responses: np.ndarray,
    lines: np.ndarray,
    features: np.ndarray,
    share: np.ndarray,
    lapse: np.ndarray,
    times: np.ndarray,
    excess: np.ndarray,
    onset: np.ndarray,
    rate: np.ndarray,
) -> None:
    nodes, one, count = len(lapse), np.float32(1.0), np.float32(len(lines))
    low, high = np.empty(nodes, np.float32), np.empty(nodes, np.float32)
    sharpness = np.ones(nodes, np.float32)
    for trial in range(len(responses)):
        if len(times):
            sharpen(times[trial], excess, onset, rate, sharpness)
        out, own = whole[trial, start : start + nodes], share[responses[trial]]
        for node in range(nodes):
            out[node] = (one - lapse[node]) * own[node]
        for band in range(lines.shape[1]):
            linear_sum(lines[responses[trial], band, 0], features[trial], low)
            linear_sum(lines[responses[trial], band, 1], features[trial], high)
            for node in range(nodes):
                below = normal_cdf(low[node] * sharpness[node])
                out[node] *= abs(normal_cdf(high[node] * sharpness[node]) - below)
        for node in range(nodes):
            out[node] += lapse[node] / count


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _softmax(
    whole: np.ndarray,
    start: int,
    responses: np.ndarray,
    scores: np.ndarray,
    features: np.ndarray,
    lapse: np.ndarray,
    times: np.ndarray,
    excess: np.ndarray,
    onset: np.ndarray,
    rate: np.ndarray,
) -> None:
    single = np.float32
    nodes, one, count = len(lapse), single(1.0), single(len(scores))
    given, rival = np.empty(nodes, np.float32), np.empty(nodes, np.float32)
    sharpness, odds = np.ones(nodes, np.float32), np.empty(nodes, np.float32)
    for trial in range(len(responses)):
        if len(times):
            sharpen(times[trial], excess, onset, rate, sharpness)
        linear_sum(scores[responses[trial]], features[trial], given)
        odds[:] = one
        for other in range(len(scores)):
            if other == responses[trial]:
                continue
            linear_sum(scores[other], features[trial], rival)
            for node in range(nodes):
                # A short series, squared five times, vectorises as exp does not.
                x = (rival[node] - given[node]) * sharpness[node] / single(32.0)
                x = min(max(x, single(-0.75)), single(0.75))
                power = single(1 / 6) + x * (single(1 / 24) + x * single(1 / 120))
                power = one + x * (one + x * (single(0.5) + x * power))
                odds[node] += power**32
        out = whole[trial, start : start + nodes]
        for node in range(nodes):
            out[node] = lapse[node] / count + (one - lapse[node]) / odds[node]
