"""Rank-normalised R-hat and effective sample sizes (Vehtari et al., 2021).

They equal ArviZ's, which loops over parameters and would take longer than the sampling.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import fft
from scipy.special import ndtri

from bayes_judgment.runtime.threads import in_threads

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.001
_TAIL = 0.05
_CHUNK_VALUES = 200_000
_SLOWEST, _LAG = 2, 4  # of each variable, by its steps over so many draws


class ConvergenceWarning(UserWarning):
    """A fit's chains have not converged, so its numbers cannot be trusted."""


def warn_unless_converged(checks: Mapping[str, Any], stacklevel: int = 3) -> None:
    """For a result of `diagnose`."""
    if not checks["converged"]:
        warnings.warn(
            f"This fit has not converged (largest R-hat {checks['max_rhat']:.3f}, smallest ESS "
            f"{checks['min_ess']:.0f}, {checks['divergences']} divergences). Do not report its "
            "numbers. See diagnostics(), and try a higher max_draws or target_accept.",
            ConvergenceWarning,
            stacklevel=stacklevel,
        )


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    flat = draws.reshape(len(draws), -1)
    count = flat.shape[1]
    order = np.argsort(flat, axis=1)
    rises = np.diff(np.take_along_axis(flat, order, axis=1)) > 0
    # Tied draws share the mean of the first and last of their ranks.
    places = np.arange(1, count, dtype=np.int32)
    doubled = np.full(flat.shape, count - 1, dtype=np.int32)
    doubled[:, 1:] += np.maximum.accumulate(rises * places, axis=1)
    doubled[:, -2::-1] -= np.maximum.accumulate(rises[:, ::-1] * places, axis=1)
    scores = np.empty(flat.shape)
    table = ndtri((np.arange(2 * count - 1) / 2 + 0.625) / (count + 0.25))
    np.put_along_axis(scores, order, table[doubled], axis=1)
    return scores.reshape(draws.shape)


def _rhat(draws: np.ndarray) -> np.ndarray:
    between = draws.mean(axis=2).var(axis=1, ddof=1)
    within = draws.var(axis=2, ddof=1).mean(axis=1)
    return np.sqrt(between / within + 1 - 1 / draws.shape[2])


def _ess(draws: np.ndarray) -> np.ndarray:
    _, chains, length = draws.shape
    means = draws.mean(axis=2)
    size = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft((draws - means[..., None]).astype(np.float32), size)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, size)[:, :length] / length
    total = (covariance[:, 0] + means.var(axis=1, ddof=1))[:, None]
    correlation = 1 - (covariance[:, :1] * length / (length - 1) - covariance) / total
    correlation[:, 0] = 1
    # Geyer's initial monotone sequence, over pairs of lags.
    even = correlation[:, 0 : length - 2 : 2]
    pairs = even + correlation[:, 1 : length - 1 : 2]
    is_kept = np.logical_and.accumulate(pairs > 0, axis=1)
    is_kept[:, -1] = False
    last = np.take_along_axis(even, is_kept.sum(axis=1, keepdims=True), axis=1)[:, 0]
    time = 2 * (np.minimum.accumulate(pairs, axis=1) * is_kept).sum(axis=1) - 1 + last.clip(0)
    count = chains * length
    return np.where(total[:, 0] > 0, count / time.clip(1 / np.log10(count)), count)


def rhat_and_ess(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R-hat, and the smaller of bulk and tail ESS, of draws shaped (parameter, chain, draw)."""
    half = draws.shape[2] // 2
    split = np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)
    low, high = np.quantile(draws, [_TAIL, 1 - _TAIL], axis=(1, 2), keepdims=True)
    middle = np.median(split, axis=(1, 2), keepdims=True)
    scores = _normal_scores(split)
    with np.errstate(divide="ignore", invalid="ignore"):
        rhat = np.fmax(_rhat(scores), _rhat(_normal_scores(np.abs(split - middle))))
        return rhat, np.min([_ess(scores), _ess(split <= low), _ess(split <= high)], axis=0)


def _worst(chunk: np.ndarray) -> tuple[float, float]:
    """The largest R-hat and the smallest ESS of the parameters that vary."""
    chunk = np.ascontiguousarray(chunk, dtype=float)
    chunk = chunk[np.ptp(chunk, axis=(1, 2)) > 0]
    if not len(chunk):
        return -np.inf, np.inf
    rhat, ess = rhat_and_ess(chunk)
    return float(rhat.max()), float(ess.min())


def slowest_fall_short(posterior: xr.Dataset) -> bool:
    """Whether `diagnose` must fail, judged quickly by the few parameters that move most slowly."""
    slowest = []
    for variable in posterior.values():
        draws = variable.to_numpy().reshape(*variable.shape[:2], -1)
        near = draws[:, ::_LAG].astype(float)
        with np.errstate(divide="ignore", invalid="ignore"):
            pace = np.square(np.diff(near, axis=1)).sum(axis=(0, 1)) / near.var(axis=(0, 1))
        slowest.append(np.moveaxis(draws[..., np.argsort(pace)[:_SLOWEST]], -1, 0))
    rhat, ess = _worst(np.concatenate(slowest))
    return rhat > MAX_RHAT or ess < MIN_ESS


def diagnose(posterior: xr.Dataset, diverging: np.ndarray, cores: int = 1) -> dict[str, Any]:
    """The worst R-hat and ESS over every parameter that varies, and whether all checks hold.

    Each variable's first dimensions are the chain and the draw.
    """
    chains, length = diverging.shape
    step, names, chunks = max(1, _CHUNK_VALUES // diverging.size), [], []
    for name, variable in posterior.items():
        draws = np.moveaxis(variable.to_numpy().reshape(chains, length, -1), -1, 0)
        for start in range(0, len(draws), step):
            names.append(str(name))
            chunks.append(draws[start : start + step])
    worst_rhat, worst_ess = (1.0, ""), (np.inf, "")
    for name, (rhat, ess) in zip(names, in_threads(_worst, chunks, "", cores, False), strict=True):
        worst_rhat, worst_ess = max(worst_rhat, (rhat, name)), min(worst_ess, (ess, name))
    if not worst_ess[1]:  # no chain ever moved
        worst_rhat, worst_ess = (np.inf, ""), (0.0, "")
    divergences = int(diverging.sum())
    return {
        "max_rhat": worst_rhat[0],
        "min_ess": worst_ess[0],
        "divergences": divergences,
        "converged": worst_rhat[0] <= MAX_RHAT
        and worst_ess[0] >= MIN_ESS
        and divergences < MAX_DIVERGENT_SHARE * diverging.size,
        "max_rhat_of": worst_rhat[1],
        "min_ess_of": worst_ess[1],
        "chains": chains,
        "draws": length,
    }
