"""Each person's log-likelihood with their own readiness to switch integrated out.

This is what a new participant would be predicted from, so leaving people out is valid.
"""

import numpy as np
from scipy.special import logsumexp

from bayes_judgment.switching.bayes.kernel import BinnedStudy, log_likelihoods
from bayes_judgment.switching.bayes.model import Parameters

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


def session_log_likelihoods(
    study: BinnedStudy, parameters: Parameters, design: np.ndarray
) -> np.ndarray:
    """(draw, person), by Gauss-Hermite quadrature fitted to each person and draw."""
    pull, first = parameters.pull(design), design @ parameters.first
    spread = parameters.spread[:, None]

    def at(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood, and its slope, at these standardised person effects."""
        shifted = pull + (spread * standard)[..., None]
        results = [
            log_likelihoods(*each, study)
            for each in zip(parameters.pair, shifted, first, strict=True)
        ]
        slopes = np.array([result[2] for result in results]).sum(axis=-1)
        return np.array([result[0] for result in results]), slopes * spread

    # The draw's own person effect lies in the integrand's bulk; a second point gives its curvature.
    near = parameters.standard_person
    value, slope = at(near)
    if not parameters.allowed.any():
        return value
    step = np.where(slope > near, 1.0, -1.0) / np.maximum(spread, 1.0)
    precision = 1 + ((slope - at(near + step)[1]) / step).clip(0)
    centre, width = near + (slope - near) / precision, precision**-0.5
    terms = []
    for point, weight in zip(_POINTS, _WEIGHTS / _WEIGHTS.sum(), strict=True):
        standard = centre + width * point
        terms.append(at(standard)[0] + (point**2 - standard**2) / 2 + np.log(weight * width))
    return logsumexp(np.nan_to_num(terms, nan=-np.inf), axis=0)
