"""Each person's log-likelihood with their own readiness to switch integrated out.

This is what a new participant would be predicted from, so leaving people out is valid.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


def integrate_person_effects(
    log_likelihood: Callable[[np.ndarray], np.ndarray], drawn: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    """(draw, person), by Gauss-Hermite quadrature fitted to each person and draw.

    `log_likelihood` takes person effects shaped like `drawn`, whose prior has the SD `spread`.
    """
    spread = spread[:, None]

    def at(standard: np.ndarray) -> np.ndarray:
        return log_likelihood(spread * standard)

    # The draw's own person effect lies in the integrand's bulk, so a parabola is fitted there.
    near, step = drawn / spread, 1 / np.maximum(spread, 1.0)
    below, value, above = at(near - step), at(near), at(near + step)
    slope = (above - below) / (2 * step)
    precision = 1 + ((2 * value - above - below) / step**2).clip(0)
    centre, width = near + (slope - near) / precision, precision**-0.5
    terms = []
    for point, weight in zip(_POINTS, _WEIGHTS / _WEIGHTS.sum(), strict=True):
        standard = centre + width * point
        terms.append(at(standard) + (point**2 - standard**2) / 2 + np.log(weight * width))
    return logsumexp(np.nan_to_num(terms, nan=-np.inf), axis=0)
