"""Rules with two criteria. Their likelihood has several peaks, so the descent has many starts."""

import numpy as np

from bayes_judgment.bounds.fitters.linear import fit_linear, nonzero
from bayes_judgment.bounds.fitters.losses import BAND, CORNER
from bayes_judgment.bounds.fitters.newton import best_descent

_MAX_CUTS = 100
_SIGMAS = np.array([25.0, 7.0, 2.0])
_CLIPPED_SIGMAS = np.array([25.0, 7.0, 2.0, 0.7, 0.1])
# An intercept that puts a criterion out of every stimulus's reach.
_ABSENT = 10.0


def fit_corner(
    stimuli: np.ndarray, responses: np.ndarray, limit: float
) -> tuple[np.ndarray, float]:
    """Both criteria, σ, both sides and the label of the best conjunction, and its loss."""
    x, y = stimuli.T
    rules = [fit_linear(values[:, None], responses, limit)[0] for values in (x, y)]
    fits = []
    for label in (1, -1):
        inside = responses == (label > 0)
        # A negative θ₂ turns a corner into the opposite one, so two problems hold all four.
        for flip in (1, -1):
            u, v = x, flip * y
            starts = _starts(u, v, inside, limit, signs=(1, -1))
            starts += _single_rules(u, v, label * rules[0], label * rules[1] * (1, flip))
            theta, nll = best_descent(
                CORNER, np.column_stack([u, v, inside]), np.array(starts), limit
            )
            first, second, slope = theta[0], theta[1], nonzero(theta[2])
            side = np.sign(slope)
            found = [-first / slope, -flip * second / slope, side / slope, side, flip * side, label]
            fits.append((np.array(found), nll))
    return min(fits, key=lambda fit: fit[1])


def fit_band(values: np.ndarray, responses: np.ndarray, limit: float) -> tuple[np.ndarray, float]:
    """Both criteria, σ and the label of the best disjunction, and its loss."""
    rule = fit_linear(values[:, None], responses, limit)[0]
    fits = []
    for label in (1, -1):
        inside = responses == (label > 0)
        starts = _starts(values, -values, inside, limit, signs=(1,))
        starts += _single_rules(values, -values, label * rule, label * rule * (1, -1))
        rows = np.column_stack([values, -values, inside])
        theta, nll = best_descent(BAND, rows, np.array(starts), limit)
        slope = nonzero(theta[2])
        criteria = sorted([-theta[0] / slope, theta[1] / slope])
        fits.append((np.array([*criteria, 1 / abs(slope), label]), nll))
    return min(fits, key=lambda fit: fit[1])


def _single_rules(
    u: np.ndarray, v: np.ndarray, on_u: np.ndarray, on_v: np.ndarray
) -> list[tuple[float, float, float]]:
    """Starts at the best one-criterion rules, with the other criterion absent or at the edge."""
    starts = []
    for room in (_ABSENT, 1.0):
        starts.append((on_u[0], room - (on_u[1] * v).min(), on_u[1]))
        starts.append((room - (on_v[1] * u).min(), on_v[0], on_v[1]))
    return starts


def _starts(
    u: np.ndarray, v: np.ndarray, inside: np.ndarray, limit: float, signs: tuple[int, ...]
) -> list[tuple[float, float, float]]:
    """A flat start, and the criteria that make the fewest errors at several noise levels."""
    starts = [(0.5, 0.5, 0.0)]
    cuts_u, cuts_v = _cuts(u), _cuts(v)
    cells = np.searchsorted(cuts_u, u) * (len(cuts_v) + 1) + np.searchsorted(cuts_v, v)
    votes = np.bincount(cells, np.where(inside, 1.0, -1.0), (len(cuts_u) + 1) * (len(cuts_v) + 1))
    votes = votes.reshape(len(cuts_u) + 1, -1)
    for sign in signs:
        # Right answers gained by calling everything past both cuts "inside".
        gained = votes[::-sign, ::-sign].cumsum(0).cumsum(1)[:-1, :-1]
        i, j = np.unravel_index(np.argmax(gained), gained.shape)
        cut_u, cut_v = cuts_u[::-sign][i], cuts_v[::-sign][j]
        slopes = sign / (_CLIPPED_SIGMAS if np.isfinite(limit) else _SIGMAS)
        starts += [(-cut_u * slope, -cut_v * slope, slope) for slope in slopes]
    return starts


def _cuts(values: np.ndarray) -> np.ndarray:
    """Criteria between neighbouring values and beyond both ends."""
    distinct = np.unique(values)
    between = (distinct[1:] + distinct[:-1])[:: 1 + len(distinct) // (_MAX_CUTS + 1)] / 2
    return np.concatenate([distinct[:1] - 10, between, distinct[-1:] + 10])
