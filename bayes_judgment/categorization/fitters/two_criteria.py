"""Rules with two criteria. Their likelihood has several peaks, so the descent has many starts."""

from collections.abc import Iterator

import numpy as np

from bayes_judgment.categorization.fitters.linear import fit_linear, nonzero
from bayes_judgment.categorization.fitters.losses import BAND, CORNER
from bayes_judgment.categorization.fitters.newton import best_descent

type _Theta = tuple[float, float, float]

_MAX_CUTS = 100
_SIGMAS = (25.0, 7.0, 2.0)
_CLIPPED_SIGMAS = (25.0, 10.0, 5.0, 2.5, 1.2, 0.5, 0.1)
# An intercept that puts a criterion out of every stimulus's reach.
_ABSENT = 10.0
_FLAT, _WIDE_BAND = (0.5, 0.5, 0.0), (0.7, 0.7, 0.02)


def fit_corner(
    stimuli: np.ndarray, responses: np.ndarray, limit: float
) -> tuple[np.ndarray, float]:
    """Both criteria, σ, both sides and the label of the best conjunction, and its loss."""
    x, y = stimuli.T
    (on_x, loss_x), (on_y, loss_y) = (fit_linear(v[:, None], responses, np.inf) for v in (x, y))
    fits = []
    to_beat = min(loss_x, loss_y)
    # A negative θ₂ turns a corner into the opposite one, so two problems hold all four.
    for flip in (1, -1):
        u, v = x, flip * y
        sharp = _fewest_errors(u, v, responses, limit, signs=(1, -1))
        for label in (1, -1):
            rules = _single_rules(u, v, label * on_x, label * on_y * (1, flip))
            rows = np.column_stack([u, v, responses == (label > 0)])
            starts = np.array([_FLAT, *sharp[label], *rules])
            theta, nll = best_descent(CORNER, rows, starts, limit, to_beat)
            to_beat = min(to_beat, nll)
            first, second, slope = theta[0], theta[1], nonzero(theta[2])
            side = np.sign(slope)
            found = [-first / slope, -flip * second / slope, side / slope, side, flip * side, label]
            fits.append((np.array(found), nll))
    return min(fits, key=lambda fit: fit[1])


def fit_band(values: np.ndarray, responses: np.ndarray, limit: float) -> tuple[np.ndarray, float]:
    """Both criteria, σ and the label of the best disjunction, and its loss."""
    rule = fit_linear(values[:, None], responses, limit)[0]
    sharp = _fewest_errors(values, -values, responses, limit, signs=(1,))
    fits = []
    for label in (1, -1):
        rules = _single_rules(values, -values, label * rule, label * rule * (1, -1))
        rows = np.column_stack([values, -values, responses == (label > 0)])
        theta, nll = best_descent(BAND, rows, np.array([_WIDE_BAND, *sharp[label], *rules]), limit)
        slope = nonzero(theta[2])
        criteria = sorted([-theta[0] / slope, theta[1] / slope])
        fits.append((np.array([*criteria, 1 / abs(slope), label]), nll))
    return min(fits, key=lambda fit: fit[1])


def _single_rules(
    u: np.ndarray, v: np.ndarray, on_u: np.ndarray, on_v: np.ndarray
) -> Iterator[_Theta]:
    """Starts at the best one-criterion rules, with the other criterion absent or at the edge."""
    edge_of_v, edge_of_u = (on_u[1] * v).min(), (on_v[1] * u).min()
    for room in (_ABSENT, 1.0):
        yield on_u[0], room - edge_of_v, on_u[1]
        yield room - edge_of_u, on_v[0], on_v[1]


def _fewest_errors(
    u: np.ndarray, v: np.ndarray, responses: np.ndarray, limit: float, signs: tuple[int, ...]
) -> dict[int, list[_Theta]]:
    """For each label, starts at the criteria that make the fewest errors, at several noises."""
    cuts_u, cuts_v = _cuts(u), _cuts(v)
    votes = np.zeros((len(cuts_u) + 1, len(cuts_v) + 1), dtype=np.int64)
    cells = np.searchsorted(cuts_u, u), np.searchsorted(cuts_v, v)
    np.add.at(votes, cells, np.where(responses, 1, -1))
    sigmas = _CLIPPED_SIGMAS if np.isfinite(limit) else _SIGMAS
    starts: dict[int, list[_Theta]] = {1: [], -1: []}
    for sign in signs:
        # Right answers gained by calling everything past both cuts A.
        gained = votes[::-sign, ::-sign].cumsum(0).cumsum(1)[:-1, :-1]
        for label, most in ((1, gained.max()), (-1, gained.min())):
            tied = np.flatnonzero(gained == most)
            for cell in sorted({tied[0], tied[len(tied) // 2], tied[-1]}):
                i, j = divmod(cell, len(cuts_v))
                first, second = -sign * cuts_u[::-sign][i], -sign * cuts_v[::-sign][j]
                starts[label] += [(first / each, second / each, sign / each) for each in sigmas]
    return starts


def _cuts(values: np.ndarray) -> np.ndarray:
    """Criteria between neighbouring values and beyond both ends."""
    distinct = np.unique(values)
    between = (distinct[1:] + distinct[:-1])[:: 1 + len(distinct) // (_MAX_CUTS + 1)] / 2
    return np.concatenate([distinct[:1] - 10, between, distinct[-1:] + 10])
