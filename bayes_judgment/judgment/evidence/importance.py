"""The mean of a likelihood over many standard normal variables, by adaptive importance sampling."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import logsumexp, softmax

_TAILS = 5  # the proposal's degrees of freedom
_DRAWS, _DRAWS_PER_AXIS, _MOST_ADAPTATIONS = 400, 50, 60
_KEPT_SHARE = 0.2  # of the draws, by effective size, when the proposal is moved
_GOOD_ENOUGH, _MOST_BATCHES = 0.1, 8
_POWERS = 0.7 ** np.arange(60)


def _adapted(
    log_joint: Callable[[np.ndarray], np.ndarray], size: int, rng: np.random.Generator
) -> Any:
    """A t distribution that has been moved from the prior to the posterior in tempered steps."""
    proposal, arrivals = stats.multivariate_t(np.zeros(size), np.eye(size), _TAILS), 0
    count = _DRAWS + _DRAWS_PER_AXIS * size
    for _ in range(_MOST_ADAPTATIONS):
        z = proposal.rvs(count, rng).reshape(count, size)
        ratio = log_joint(z) - proposal.logpdf(z)
        for power in _POWERS:
            weights = softmax(power * ratio)
            if 1 / (weights**2).sum() >= _KEPT_SHARE * count:
                break
        shape = np.atleast_2d(np.cov(z.T, aweights=weights))
        # A t's covariance is larger than its shape, so tempered steps would widen it without end.
        shape *= 1 if power == 1 else (_TAILS - 2) / _TAILS
        shape += 1e-9 * np.trace(shape) * np.eye(size)
        proposal = stats.multivariate_t(weights @ z, shape, _TAILS)
        if (arrivals := arrivals + (power > 0.4)) == 4:
            break
    return proposal


def sampled_log_integral(
    log_likelihood: Callable[[np.ndarray], np.ndarray], size: int, rng: np.random.Generator
) -> tuple[float, float]:
    """With its Monte Carlo error. `log_likelihood` takes points shaped (draw, size)."""
    prior = stats.multivariate_normal(np.zeros(size))

    def log_joint(z: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            found = log_likelihood(z)  # which overflows, either way, far out in the prior's tails
        return np.where(np.isfinite(found), found, -1e300) + prior.logpdf(z)

    fitted = _adapted(log_joint, size, rng)
    # The wider parts catch what the fitted one misses, such as weights that an α near 0 sets free.
    wider = stats.multivariate_t(fitted.loc, 4 * fitted.shape, _TAILS)
    parts, counts = (fitted, wider, prior), np.array([3, 1, 1]) * _DRAWS
    ratios = np.empty(0)
    for _ in range(_MOST_BATCHES):
        z = np.vstack([x.rvs(n, rng).reshape(n, size) for x, n in zip(parts, counts, strict=True)])
        proposed = logsumexp([x.logpdf(z) for x in parts], b=counts[:, None] / len(z), axis=0)
        ratios = np.append(ratios, log_joint(z) - proposed)
        if (error := np.sqrt((softmax(ratios) ** 2).sum())) < _GOOD_ENOUGH:
            break
    return float(logsumexp(ratios) - np.log(len(ratios))), float(error)
