"""Savage-Dickey Bayes factors, with the posterior density at zero found from the model itself.

Each draw is slid onto the null hypothesis along its regression on the tested effects. The ratio
of the joint densities at both ends, weighted by a normal fit to the effects, averages to the
posterior density at zero (Chen, 1994). Unlike a kernel estimate this is unbiased, holds for several
degrees of freedom at once, and stays precise where few draws come near zero.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import linalg, stats
from scipy.special import logsumexp

from bayes_judgment.data import DataError
from bayes_judgment.inference.formula import Design
from bayes_judgment.inference.priors import Prior
from bayes_judgment.inference.target import Target

if TYPE_CHECKING:
    from bayes_judgment.inference.sampling import Run

MAX_RELATIVE_ERROR = 0.2
BOUNDS = (10.0, 30.0, 100.0, 300.0, 1000.0)
COLUMNS = ["parameter", "kind", "label", "bf10", "bf10_error", "bf10_is_bound"]
_GOOD_ENOUGH = 0.02
_BATCH = 250
_LEAST_REWEIGHTED_DRAWS = 100


def _log_prior_at_zero(prior: Prior, rows: np.ndarray) -> float:
    """Of `rows @ coefficients`, for orthonormal rows; NaN where Savage-Dickey does not apply."""
    if prior.family == "Normal":
        mean, deviation = prior.values
        return float(stats.norm.logpdf(0, mean * rows.sum(axis=1), deviation).sum())
    are_whole_coefficients = np.count_nonzero(np.abs(rows).max(axis=0) > 1e-12) == len(rows)
    if are_whole_coefficients and prior.support == (-math.inf, math.inf):
        return len(rows) * float(prior.distribution.logpdf(0))
    return math.nan


def _slid_to_null(fitted: np.ndarray, moved: np.ndarray, null: np.ndarray) -> np.ndarray:
    """`moved` on the null hypothesis, with its log weight as a last column.

    The regression comes from other draws, since fitting and using it on the same ones is biased.
    """
    effects = fitted @ null.T
    normal = stats.multivariate_normal(effects.mean(axis=0), np.cov(effects.T))
    centred = fitted - fitted.mean(axis=0)
    whitened = normal.cov_object.whiten(effects - normal.mean)
    correlation = whitened.T @ centred / len(fitted) / centred.std(axis=0)
    # Slopes that are only sampling noise would add up, over many people, to a noisy estimate.
    is_real = (correlation**2).sum(axis=0) * len(fitted) > stats.chi2.isf(0.01, len(null))
    slopes = np.linalg.lstsq(effects - normal.mean, centred)[0] * (is_real | null.any(axis=0))
    distance = moved @ null.T
    return np.column_stack([moved - distance @ slopes, normal.logpdf(distance)])


def _log_posterior_at_zero(run: Run, null: np.ndarray) -> tuple[float, float]:
    """The log density of `null @ position` at zero, and its relative Monte Carlo error."""
    first, second = (np.concatenate(h) for h in np.array_split(run.draws.positions, 2, axis=1))
    logp = np.concatenate(
        [half.ravel() for half in np.array_split(run.draws.statistics["lp"], 2, axis=1)]
    )
    slid = np.vstack([_slid_to_null(second, first, null), _slid_to_null(first, second, null)])
    batches = max(1, len(slid) // _BATCH)
    terms = np.empty(0)
    for batch in range(batches):
        rows = slid[batch::batches]
        ratio = run.density(rows[:, :-1]) - logp[batch::batches]
        terms = np.concatenate([terms, ratio + rows[:, -1]])
        estimate = logsumexp(terms) - math.log(len(terms))
        if estimate < -30:  # far past the largest bound
            return float(estimate), math.inf
        error = np.exp(terms - estimate).std() / math.sqrt(len(terms))
        if error < _GOOD_ENOUGH:
            break
    return float(estimate), float(error)


def bayes_factor(run: Run, blocks: Sequence[str], rows: np.ndarray) -> tuple[float, float, bool]:
    """BF10 against `rows @ block = 0` along the last axis of each block.

    Returns the value, its relative error, and whether it is only a lower bound.
    """
    target: Target = run.density.target
    priors = {block.name: block.prior for block in target.blocks}
    rows = linalg.orth(rows.T).T
    log_prior, parts = 0.0, []
    for name in blocks:
        copies = math.prod(target.shapes[name][:-1])
        log_prior += copies * _log_prior_at_zero(priors[name], rows)
        parts.append(np.zeros((copies * len(rows), target.size)))
        parts[-1][:, target.slices[name]] = np.kron(np.eye(copies), rows)
    null = np.vstack(parts)
    has_moved = np.ptp(run.draws.positions, axis=1).all()
    if math.isnan(log_prior) or not has_moved or run.draws.statistics["lp"].size < 40 * len(null):
        return math.nan, math.nan, False
    log_posterior, error = _log_posterior_at_zero(run, null)
    estimate = math.exp(min(log_prior - log_posterior, 50))
    if error <= MAX_RELATIVE_ERROR and estimate <= BOUNDS[-1]:
        return estimate, error, False
    # An imprecise estimate errs upward, because the rare draws near zero are missing from it.
    supported = estimate if error <= MAX_RELATIVE_ERROR else estimate / 10
    bound = max((bound for bound in BOUNDS if bound <= supported), default=math.nan)
    return bound, math.nan, not math.isnan(bound)


def design_evidence(
    run: Run, tests: Mapping[str, tuple[Design, Sequence[str]]], contrasts: bool = True
) -> pd.DataFrame:
    """A Bayes factor for each term, and each contrast, of each parameter.

    `tests` gives a parameter's design and the blocks that hold its coefficients, intercept apart.
    """
    records = []
    for parameter, (design, blocks) in tests.items():
        coefficients = np.eye(len(design.coefficients))
        nulls = [("term", term, coefficients[places]) for term, places in design.terms.items()]
        for contrast in design.contrasts if contrasts else []:
            nulls.append(("contrast", contrast.label, contrast.weights[None] @ design.grid))
        known: dict[bytes, tuple[float, float, bool]] = {}
        for kind, label, rows in nulls:
            effects = rows[:, 1:]
            space = ((np.linalg.pinv(effects) @ effects).round(9) + 0.0).tobytes()
            if space not in known:
                known[space] = bayes_factor(run, blocks, effects)
            records.append((parameter, kind, label, *known[space]))
    return pd.DataFrame(records, columns=COLUMNS).astype({"bf10": float, "bf10_is_bound": bool})


def rescaled_bayes_factors(
    terms: pd.DataFrame,
    design: Design,
    blocks: Sequence[tuple[Prior, np.ndarray]],
    scales: Sequence[float],
) -> pd.DataFrame:
    """The Bayes factors in `terms` if one term's prior at a time were stretched by each scale.

    `blocks` pairs each prior with the draws of its coefficients. The null model does not change,
    and the other's evidence changes by the posterior mean of the ratio of the priors.
    """
    if not len(scales) or not all(isinstance(scale, Real) and 0 < scale < 1e6 for scale in scales):
        raise DataError(f"`scales` must be a list of numbers above 0, not {scales!r}.")
    records = []
    for term in terms.itertuples():
        for scale in scales:
            log_ratio = np.zeros(len(blocks[0][1]))
            for prior, draws in blocks:
                effects = draws[..., design.terms[term.label] - 1].reshape(len(draws), -1)
                law, centre = prior.distribution, prior.parameters.get("mu", 0.0)
                stretched = law.logpdf(centre + (effects - centre) / scale) - math.log(scale)
                log_ratio += (stretched - law.logpdf(effects)).sum(axis=1)
            effective = np.exp(2 * logsumexp(log_ratio) - logsumexp(2 * log_ratio))
            change = np.exp(logsumexp(log_ratio)) / len(log_ratio)
            is_known = scale == 1 or effective >= _LEAST_REWEIGHTED_DRAWS
            bf10 = term.bf10 * change if is_known else math.nan
            records.append(
                (term.parameter, term.label, scale, bf10, term.bf10_is_bound and is_known)
            )
    return pd.DataFrame(records, columns=["parameter", "term", "scale", "bf10", "bf10_is_bound"])
