"""Bounds that are linear in some features of the stimulus: one criterion, the GLC and the GQC."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, log_ndtr, logit

from bayes_judgment.categorization.fitters.losses import LAPSING, LINEAR
from bayes_judgment.categorization.fitters.newton import PRECISE, STEEPEST, best_descent, descend

_SIGMAS = np.array([12.0, 4.0, 1.0, 0.2])
_ANGLES = np.linspace(0, 2 * np.pi, 90, endpoint=False)
_SHARP_STARTS = 6
#: The least σ, in SDs of the stimuli across the bound. A sharper GLC could tilt to pick up single
#: lapses, and would then often beat a true rule.
LAPSING_NOISE_FLOOR = 0.1
# Fits with lapses are compared by whole units of BIC.
_CLOSE_ENOUGH = 0.01


def signed_rows(features: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """±(1, features), with + for response A: the rows of the ``LINEAR`` loss."""
    rows = np.column_stack([np.ones(len(features)), features])
    return np.ascontiguousarray(rows * np.where(responses, 1.0, -1.0)[:, None])


def fit_linear(
    features: np.ndarray, responses: np.ndarray, limit: float, nested: Sequence[Sequence[int]] = ()
) -> tuple[np.ndarray, float]:
    """Probit regression: the intercept and slopes, and their negative log-likelihood.

    The result is never worse than that for any of the ``nested`` subsets of features.
    """
    rows = signed_rows(features, responses)
    theta = np.zeros(rows.shape[1])
    nll = descend(LINEAR, rows, theta, np.inf, PRECISE)
    if np.isfinite(limit):
        starts = [theta, *_sharp_starts(features, responses)]
        if len(theta) > 2:  # on one feature, the sharp starts have tried every criterion
            starts += _trimmed_fits(rows, theta, nll / -log_ndtr(-limit))
        for subset in nested:
            inner = [[i] for i in range(len(subset))] if len(subset) > 1 else []
            start = np.zeros_like(theta)
            smaller, _ = fit_linear(features[:, subset], responses, limit, inner)
            start[[0, *np.add(subset, 1)]] = smaller
            starts.append(start)
        theta, nll = best_descent(LINEAR, rows, np.array(starts), limit)
    steepness = np.linalg.norm(theta[1:])
    if steepness > 1e-9 and (rows @ theta).min() > 0:  # no errors, so σ belongs at its floor
        theta *= STEEPEST / steepness
        nll = descend(LINEAR, rows, theta, limit, np.inf)
    return theta, nll


def fit_lapsing(features: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, float]:
    """Probit regression with coin flips among the responses: its coefficients and their share.

    The plain fit's errors may be noise or lapses, so the descent starts from either reading.
    """
    mean = features.mean(axis=0)
    _, spread, axes = np.linalg.svd((features - mean) / np.sqrt(len(features)), False)
    varies = spread > 1e-8
    # In these coordinates the descent's own floor on σ is ours.
    whitening = axes[varies].T / (spread[varies] * STEEPEST * LAPSING_NOISE_FLOOR)
    rows = signed_rows((features - mean) @ whitening, responses)
    plain = np.zeros(rows.shape[1])
    descend(LINEAR, rows, plain, np.inf, _CLOSE_ENOUGH)
    as_lapses = min(max(2 * np.mean(rows @ plain < 0), 0.01), 0.9)
    sharper = min(4, STEEPEST / max(float(np.linalg.norm(plain[1:])), 1))
    ends = [np.append(plain, logit(as_lapses / 10)), np.append(sharper * plain, logit(as_lapses))]
    losses = [descend(LAPSING, rows, theta, np.inf, _CLOSE_ENOUGH) for theta in ends]
    theta = ends[np.argmin(losses)]
    slopes = whitening @ theta[1:-1]
    return np.append(theta[0] - mean @ slopes, slopes), float(expit(theta[-1]))


def nonzero(slope: float) -> float:
    """A flat fit has no criterion; the slightest slope gives a distant one that predicts alike."""
    return slope if abs(slope) > 1e-12 else 1e-12


def _trimmed_fits(rows: np.ndarray, theta: np.ndarray, most: float) -> Iterator[np.ndarray]:
    """Fits without the worst trials: clipping lets a bound give up on those at a fixed price."""
    dropped = 0
    while dropped < min(most, len(rows) // 2):
        z = rows @ theta
        if z.min() > 0:
            return
        batch = 1 + dropped // 6
        dropped += batch
        rows, theta = rows[np.argsort(z)[batch:]], theta.copy()
        descend(LINEAR, rows, theta, np.inf, 1e-2)
        yield theta


def _sharp_starts(features: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Bounds that make the fewest errors, each at several noise levels."""
    size = features.shape[1]
    if size == 2:
        normals = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    else:
        normals = np.vstack([np.eye(size), -np.eye(size)])
    along = normals @ features.T
    order = np.argsort(along, axis=1)
    along = np.sort(along, axis=1)
    # Errors, up to a constant, of answering A above each gap between neighbours.
    errors = np.cumsum(np.where(responses, 1.0, -1.0)[order], axis=1)[:, :-1]
    gaps = np.diff(along, axis=1)
    score = np.where(gaps > 0, errors - gaps / (1 + gaps), np.inf).ravel()
    fewest = np.argpartition(score, min(_SHARP_STARTS, len(score) - 1))[:_SHARP_STARTS]
    line, gap = np.divmod(fewest, max(len(responses) - 1, 1))
    bounds = np.column_stack([-along[line, gap] - gaps[line, gap] / 2, normals[line]])
    return (bounds / _SIGMAS[:, None, None]).reshape(-1, size + 1)
