"""log Φ and its derivatives from a table of Taylor series: to 1e-12, without exp, erfc or log."""

import math

import numpy as np
from scipy.special import log_ndtr

from bayes_judgment.categorization.fitters.compiling import inlined

_REACH = 37
_PER_UNIT = 32
_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def _taylor_table() -> np.ndarray:
    z = np.arange(-_REACH * _PER_UNIT, _REACH * _PER_UNIT + 1) / _PER_UNIT
    # The slope r = φ/Φ obeys r' = -r (z + r), which gives its series term by term.
    slope = [np.exp(-0.5 * z**2 - _LOG_ROOT_TWO_PI - log_ndtr(z))]
    for order in range(4):
        square = sum(slope[i] * slope[order - i] for i in range(order + 1))
        slope.append(
            -(z * slope[order] + (slope[order - 1] if order else 0) + square) / (order + 1)
        )
    return np.column_stack([log_ndtr(z), *(term / (i + 1) for i, term in enumerate(slope))])


_TABLE = _taylor_table()


@inlined
def log_cdf(z: float) -> tuple[float, float, float]:
    """log Φ(z) with its first and second derivatives."""
    if z > _REACH:
        return 0.0, 0.0, 0.0
    if not z >= -_REACH:
        u = 1 / (z * z)
        series = 1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))
        return math.log(series / -z) - 0.5 * z * z - _LOG_ROOT_TWO_PI, -z / series, u - 1
    row = np.uint32((z + _REACH) * _PER_UNIT + 0.5)
    h = z - (row / _PER_UNIT - _REACH)
    c1, c2, c3 = _TABLE[row, 1], _TABLE[row, 2], _TABLE[row, 3]
    value = _TABLE[row, 0] + h * (
        c1 + h * (c2 + h * (c3 + h * (_TABLE[row, 4] + h * _TABLE[row, 5])))
    )
    slope = c1 + h * (2 * c2 + h * (3 * c3 + h * (4 * _TABLE[row, 4] + h * 5 * _TABLE[row, 5])))
    return value, slope, -slope * (z + slope)
