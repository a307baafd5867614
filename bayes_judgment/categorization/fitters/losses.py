"""Negative log-likelihoods of bounds, with gradients and Hessians.

Every bound is written so that its z scores are linear in the coefficients θ:

- ``LINEAR``: a row is ±(1, features), with + for response A, and P(response) = Φ(row · θ).
- ``LAPSING``: the same rows, but a share of the responses are coin flips. θ ends in its log-odds.
- ``CORNER`` and ``BAND``: a row is (u, v, inside), with z₁ = θ₀ + θ₂u and z₂ = θ₁ + θ₂v.
  P(inside) is Φ(z₁)Φ(z₂) for a corner, and Φ(z₁) + Φ(z₂) - 1 for a band, where v = -u.

Each function adds to ``derivatives``: the Hessian's lower triangle, then the gradient as last row.
"""

import math

import numpy as np

from bayes_judgment.categorization.fitters.compiling import compiled, inlined
from bayes_judgment.categorization.fitters.normal import log_cdf

LINEAR, LAPSING, CORNER, BAND = range(4)
# Beyond this z a trial's loss is under 1e-18.
_CERTAIN = 9.0
_RAREST_LAPSE = 1e-9
# Near a rate of 0, an undamped step aims at a negative one and drags the bound with it.
_LAPSE_DAMPING = 0.1


@inlined
def _clipped_log_cdf(z: float, limit: float) -> tuple[float, float, float]:
    value, slope, curve = log_cdf(min(max(z, -limit), limit))
    return (value, slope, curve) if abs(z) < limit else (value, 0.0, 0.0)


@compiled
def _linear(rows: np.ndarray, theta: np.ndarray, limit: float, derivatives: np.ndarray) -> float:
    size = len(theta)
    loss = 0.0
    for i in range(len(rows)):
        z = 0.0
        for a in range(size):
            z += rows[i, a] * theta[a]
        if min(z, limit) > _CERTAIN:
            continue
        value, slope, curve = _clipped_log_cdf(z, limit)
        loss -= value
        for a in range(size):
            derivatives[size, a] -= slope * rows[i, a]
            for b in range(a + 1):
                derivatives[a, b] -= curve * rows[i, a] * rows[i, b]
    return loss


@compiled
def _lapsing(rows: np.ndarray, theta: np.ndarray, derivatives: np.ndarray) -> float:
    """The loss is not convex, so the Fisher information stands in for its Hessian."""
    last = len(theta) - 1
    lapse = max(1 / (1 + math.exp(-theta[last])), _RAREST_LAPSE)
    loss = 0.0
    for i in range(len(rows)):
        z = 0.0
        for a in range(last):
            z += rows[i, a] * theta[a]
        log_bound, slope, _ = log_cdf(min(max(z, -_CERTAIN), _CERTAIN))
        by_bound = math.exp(log_bound)
        p = lapse / 2 + (1 - lapse) * by_bound
        loss -= math.log(p)
        along_z = (1 - lapse) * slope * by_bound
        along_lapse = (0.5 - by_bound) * lapse * (1 - lapse)
        weight = 1 / (p * (1 - p))
        for a in range(last + 1):
            rise = along_z * rows[i, a] if a < last else along_lapse
            derivatives[last + 1, a] -= rise / p
            for b in range(min(a + 1, last)):
                derivatives[a, b] += weight * rise * along_z * rows[i, b]
        derivatives[last, last] += weight * along_lapse * along_lapse
    derivatives[last, last] += _LAPSE_DAMPING
    return loss


type _Terms = tuple[float, float, float, float, float, float]


@inlined
def _corner(z1: float, z2: float, inside: bool, limit: float) -> _Terms:
    """One trial's loss, its slopes in z₁ and z₂, and its curvatures in z₁, z₂ and both."""
    log_1, slope_1, curve_1 = _clipped_log_cdf(z1, limit)
    log_2, slope_2, curve_2 = _clipped_log_cdf(z2, limit)
    if inside:
        return -log_1 - log_2, -slope_1, -slope_2, -curve_1, -curve_2, 0.0
    outside = -math.expm1(log_1 + log_2)
    odds = (1 - outside) / outside
    g1, g2 = odds * slope_1, odds * slope_2
    h11, h22 = odds * curve_1 + g1 * (slope_1 + g1), odds * curve_2 + g2 * (slope_2 + g2)
    return -math.log(outside), g1, g2, h11, h22, g1 * (slope_2 + g2)


@inlined
def _band(z1: float, z2: float, inside: bool, least: float) -> _Terms:
    """As :func:`_corner`. The probability stays between ``least`` and 1 - ``least``."""
    if z1 + z2 <= 0:
        return math.inf, 0.0, 0.0, 0.0, 0.0, 0.0
    sign = 1.0 if inside else -1.0
    near = math.erfc(-sign * min(z1, z2) / math.sqrt(2))
    p = 0.5 * (near - sign * math.erfc(max(z1, z2) / math.sqrt(2)))
    if p <= least or p >= 1 - least:
        return -math.log(min(max(p, least), 1 - least)), 0.0, 0.0, 0.0, 0.0, 0.0
    factor = -sign / (p * math.sqrt(2 * math.pi))
    g1, g2 = factor * math.exp(-0.5 * z1 * z1), factor * math.exp(-0.5 * z2 * z2)
    return -math.log(p), g1, g2, g1 * (g1 - z1), g2 * (g2 - z2), g1 * g2


@compiled
def evaluate(
    kind: int, rows: np.ndarray, theta: np.ndarray, limit: float, derivatives: np.ndarray
) -> float:
    """The loss at ``theta`` with z clipped at ``limit``. Overwrites ``derivatives``."""
    derivatives.fill(0.0)
    if kind == LINEAR:
        return _linear(rows, theta, limit, derivatives)
    if kind == LAPSING:
        return _lapsing(rows, theta, derivatives)
    least = 0.5 * math.erfc(limit / math.sqrt(2))
    loss = 0.0
    for i in range(len(rows)):
        u, v, inside = rows[i, 0], rows[i, 1], rows[i, 2] > 0
        z1, z2 = theta[0] + theta[2] * u, theta[1] + theta[2] * v
        value, g1, g2, h11, h22, h12 = (
            _corner(z1, z2, inside, limit) if kind == CORNER else _band(z1, z2, inside, least)
        )
        loss += value
        along_1, along_2 = h11 * u + h12 * v, h12 * u + h22 * v
        derivatives[0, 0] += h11
        derivatives[1, 0] += h12
        derivatives[1, 1] += h22
        derivatives[2, 0] += along_1
        derivatives[2, 1] += along_2
        derivatives[2, 2] += along_1 * u + along_2 * v
        derivatives[3, 0] += g1
        derivatives[3, 1] += g2
        derivatives[3, 2] += g1 * u + g2 * v
    return loss
