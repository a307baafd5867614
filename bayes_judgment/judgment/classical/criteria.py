"""Least-squares models compared by AIC. Arrays are shaped (unit, model)."""

import numpy as np

from bayes_judgment.judgment.array_math import Floats


def negative_log_likelihood(n: np.ndarray, rss: Floats, sigma: Floats) -> Floats:
    """Under normal noise. It is -inf for a perfect fit."""
    with np.errstate(divide="ignore", invalid="ignore"):
        nll = n * np.log(2 * np.pi * sigma**2) / 2 + rss / (2 * sigma**2)
    return np.where(sigma > 0, nll, -np.inf)


def compared(k: Floats, n: Floats, rss: Floats, nll: Floats) -> dict[str, np.ndarray]:
    """The columns of `models()`. Among perfect fits, the `best` is the simplest."""
    deviance = 2 * nll - n * (1 + np.log(2 * np.pi))
    perfect = np.isinf(deviance)
    deviance[perfect] = np.nan
    aic = deviance + 2 * k
    weight = np.exp((aic.min(axis=1, keepdims=True) - aic) / 2)
    ranking = np.where(perfect.any(axis=1, keepdims=True), np.where(perfect, k, np.inf), aic)
    return {
        "k": np.broadcast_to(k, n.shape),
        "n": n.astype(int),
        "rss": rss,
        "nll": nll,
        "aic": aic,
        "bic": deviance + k * np.log(n),
        "weight": weight / weight.sum(axis=1, keepdims=True),
        "best": ranking.argmin(axis=1)[:, None] == np.arange(len(k)),
    }
