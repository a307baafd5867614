"""The few operations that NumPy arrays and PyTensor tensors spell differently."""

from typing import Any

import lazy_loader
import numpy as np
from numpy.typing import NDArray
from scipy import special

Floats = NDArray[np.float64]

#: Loaded on first use, so that least squares and saved fits need not wait for it.
pm: Any = lazy_loader.load("pymc")


def _is_tensor(*values: Any) -> bool:
    return any(hasattr(value, "owner") for value in values)


def where(condition: Any, first: Any, second: Any) -> Any:
    select = pm.math.where if _is_tensor(condition, first, second) else np.where
    return select(condition, first, second)


def normal_cdf(z: Any) -> Any:
    return pm.math.erfc(-z / np.sqrt(2)) / 2 if _is_tensor(z) else special.ndtr(z)


def normal_log_odds(z: Any) -> Any:
    """The log-odds of Φ(z)."""
    return np.log(normal_cdf(z)) - np.log(normal_cdf(-z))


def probit_of_log_odds(log_odds: Any) -> Any:
    """The inverse of `normal_log_odds`, to 10⁻⁵. PyTensor's own cannot be kept compiled on disk."""
    z = log_odds / np.sqrt(2.5 + 0.42 * abs(log_odds))
    for _ in range(2):  # Newton's method
        slope = np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * normal_cdf(z) * normal_cdf(-z))
        z = z - (normal_log_odds(z) - log_odds) / slope
    return z


def power(base: Any, exponent: Any) -> Any:
    """For bases from 0. A power and its gradient cost PyTensor six times as much as this."""
    if _is_tensor(base, exponent):
        return pm.math.exp(exponent * pm.math.log(base + 1e-300))
    return base**exponent


def weighted_sum(values: Any, weights: Any) -> Any:
    """`(values * weights).sum(axis=-1)`, as one matrix product where everyone shares `values`."""
    rank, shape = values.ndim, getattr(weights, "type", weights).shape
    if 1 < rank < len(shape) and all(length == 1 for length in shape[-rank:-1]):
        return weights[..., *[0] * (rank - 1), :].dot(values.swapaxes(-1, -2))
    return (values * weights).sum(axis=-1)
