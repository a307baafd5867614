"""Savage-Dickey Bayes factors, with the posterior density at zero found from the model itself.

Each draw is slid onto the null hypothesis along its regression on the tested effects. The ratio
of the joint densities at both ends, weighted by a normal fit to the effects, averages to the
posterior density at zero (Chen, 1994). Unlike a kernel estimate this is unbiased, and holds for
several degrees of freedom at once. Where zero lies so far out that the average is noisy, short
chains sample the null model too, and the two samples are bridged (Meng & Wong, 1996).
"""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pymc as pm
from scipy import linalg, optimize, stats
from scipy.special import expit, logsumexp

from bayes_judgment.inference.bayes.bell import Bell
from bayes_judgment.inference.bayes.graphs import Batch, double_precision, has_random_parents
from bayes_judgment.inference.bayes.sampling import Run
from bayes_judgment.inference.bayes.space import Space
from bayes_judgment.inference.formula import Design

MAX_RELATIVE_ERROR = 0.2
BOUNDS = (10.0, 30.0, 100.0, 300.0, 1000.0)
_GOOD_ENOUGH = 0.06
_FEW_DRAWS, _MANY_DRAWS = 500, 4000
_GOOD_FROM_FEW = _GOOD_ENOUGH * math.sqrt(_FEW_DRAWS / _MANY_DRAWS)
_FAR_PAST_BOUNDS = 1e6
_ERRORS_PAST_BOUNDS = 6

#: A free variable's name, perhaps with one place on its first axis.
type Tested = str | tuple[str, int]


def _log_prior_at_zero(space: Space, name: str, null: np.ndarray) -> float:
    """Of `null @ variable`, for orthonormal rows; NaN where Savage-Dickey does not apply."""
    variable: Any = space.model[name]
    if space.model.rvs_to_transforms[variable] is not None or has_random_parents(variable):
        return math.nan
    with double_precision():
        zero = variable.type()
        parameters = variable.owner.op.dist_params(variable.owner)
        batch = Batch([zero], [pm.logp(variable, zero), *parameters])
    at_zero, *values = batch(np.zeros((1, *space.shapes[name])))
    if isinstance(variable.owner.op, pm.Normal):
        mean, sd = (np.broadcast_to(each, at_zero.shape).ravel() for each in values)
        return float(stats.multivariate_normal.logpdf(null @ mean, cov=null * sd**2 @ null.T))
    is_tested = np.abs(null).max(axis=0) > 1e-12
    is_elementwise = is_tested.sum() == len(null) and at_zero.size == len(is_tested)
    return float(at_zero.ravel()[is_tested].sum()) if is_elementwise else math.nan


class _Slide(NamedTuple):
    """The regression of the position on the tested effects, and a normal fit to those."""

    null: np.ndarray
    slopes: np.ndarray
    normal: Any

    @classmethod
    def along(cls, bell: Bell, null: np.ndarray) -> _Slide:
        shared = bell.covariance_with(null)
        own = shared @ null.T
        return cls(
            null, np.linalg.solve(own, shared), stats.multivariate_normal(null @ bell.mean, own)
        )

    @classmethod
    def fitted(cls, positions: np.ndarray, null: np.ndarray, is_pinned: np.ndarray) -> _Slide:
        effects, centred = positions @ null.T, positions - positions.mean(axis=0)
        normal = stats.multivariate_normal(effects.mean(axis=0), np.cov(effects.T))
        effects -= normal.mean
        correlation = normal.cov_object.whiten(effects).T @ centred / len(positions)
        explained = ((correlation / centred.std(axis=0)) ** 2).sum(axis=0) * len(positions)
        # Slopes that are only sampling noise would add up, over many people, to a noisy estimate.
        is_real = (explained > stats.chi2.isf(0.01, len(null))) & ~is_pinned | null.any(axis=0)
        return cls(null, np.linalg.lstsq(effects, centred)[0] * is_real, normal)

    def onto_null(self, positions: np.ndarray) -> np.ndarray:
        return positions - positions @ self.null.T @ self.slopes

    def log_ratio(self, run: Run, positions: np.ndarray, logp: np.ndarray) -> np.ndarray:
        """The null model's density times the normal's, over the full model's."""
        effects = positions @ self.null.T
        return run.log_density(self.onto_null(positions)) + self.normal.logpdf(effects) - logp


def _relative_error(values: np.ndarray) -> float:
    """Of their mean, from runs of consecutive draws, which allows for autocorrelation."""
    means = [part.mean() for part in np.array_split(values, 20)]
    return float(np.std(means, ddof=1) / math.sqrt(len(means)) / values.mean())


def _bridge(
    run: Run, slides: Sequence[_Slide], from_posterior: np.ndarray, on_null: np.ndarray
) -> tuple[float, float]:
    """Each draw of the null model is lifted along every slide."""
    rng, ratios = run.options.generator("bridge"), []
    for slide in slides:
        effects = slide.normal.rvs(len(on_null), rng).reshape(len(on_null), -1)
        lifted = on_null + effects @ slide.slopes
        ratios.append(slide.log_ratio(run, lifted, run.log_density(lifted)))
    from_null = np.column_stack(ratios).ravel()
    odds = math.log(len(from_null) / len(from_posterior))

    def shares(estimate: float) -> tuple[np.ndarray, np.ndarray]:
        """Each draw's probability of having come from the other sample."""
        return expit(from_posterior + odds - estimate), expit(estimate - odds - from_null)

    def imbalance(estimate: float) -> float:
        return float(np.subtract(*map(np.sum, shares(estimate))))

    estimate = optimize.brentq(imbalance, -200, 200)
    return estimate, math.hypot(*map(_relative_error, shares(estimate)))


def _log_posterior_at_zero(
    run: Run, null: np.ndarray, log_prior: float, good_from_few: float
) -> tuple[float, float]:
    """The log density of `null @ position` at zero, and its relative Monte Carlo error.

    Where that is so far below the `log_prior` that only a bound is reported, a rough value will do.
    """
    halves = run.halves
    logps = [half.ravel() for half in np.array_split(run.draws.statistics["lp"], 2, axis=1)]
    # Each half uses the other's regression, since fitting it to the same draws would be biased.
    slides = [
        _Slide.along(bell, null) if bell else _Slide.fitted(half, null, run.is_pinned)
        for half, bell in zip(halves, run.bells, strict=True)
    ][::-1]
    for wanted, good in ((_FEW_DRAWS, good_from_few), (_MANY_DRAWS, _GOOD_ENOUGH)):
        step = max(1, round(2 * len(halves[0]) / wanted))
        terms = np.concatenate(
            [
                slide.log_ratio(run, half[::step], logp[::step])
                for slide, half, logp in zip(slides, halves, logps, strict=True)
            ]
        )
        estimate = float(logsumexp(terms)) - math.log(len(terms))
        if log_prior - estimate > math.log(_FAR_PAST_BOUNDS):
            return estimate, math.inf
        error = _relative_error(np.exp(terms - estimate))
        if error < good:
            return estimate, error
    if not run.diagnostics["converged"]:
        return estimate, error
    with closing(run.null_positions(null, slides[0].onto_null(halves[0]))) as samples:
        for on_null in samples:
            estimate, error = _bridge(run, slides, terms, on_null)
            least = log_prior - estimate - _ERRORS_PAST_BOUNDS * error
            if error <= MAX_RELATIVE_ERROR and least > math.log(BOUNDS[-1]):
                break
    return estimate, error


def bayes_factor(
    run: Run, names: Sequence[Tested], rows: np.ndarray, good_from_few: float = _GOOD_FROM_FEW
) -> tuple[float, float, bool]:
    """BF10 against `rows @ variable = 0` along the last axis of each named variable.

    Returns the value, its relative error, and whether it is only a lower bound. It is taken from a
    few of the draws if their relative error is under `good_from_few`.
    """
    space, rows = run.density.space, linalg.orth(rows.T).T
    log_prior, parts = 0.0, []
    for tested in names:
        name, *place = [tested] if isinstance(tested, str) else tested
        leading = space.shapes[name][:-1]
        copies = np.eye(math.prod(leading)).reshape(*leading, -1)[*place]
        own = np.kron(copies.reshape(-1, copies.shape[-1]), rows)
        log_prior += _log_prior_at_zero(space, name, own)
        parts.append(np.zeros((len(own), space.size)))
        parts[-1][:, space.slices[name]] = own
    null = np.vstack(parts)
    has_moved = np.ptp(run.draws.positions, axis=1).all()
    if math.isnan(log_prior) or not has_moved or run.draws.statistics["lp"].size < 40 * len(null):
        return math.nan, math.nan, False
    log_posterior, error = _log_posterior_at_zero(run, null, log_prior, good_from_few)
    estimate = math.exp(min(log_prior - log_posterior, 50))
    if error <= MAX_RELATIVE_ERROR and estimate <= BOUNDS[-1]:
        return estimate, error, False
    # An imprecise estimate errs upward, because the rare draws near zero are missing from it.
    supported = estimate if error <= MAX_RELATIVE_ERROR else estimate / 10
    bound = max((bound for bound in BOUNDS if bound <= supported), default=math.nan)
    return bound, math.nan, not math.isnan(bound)


def evidence_table(records: Sequence[tuple[str, str, str, float, float, bool]]) -> pd.DataFrame:
    """From rows that end in a result of `bayes_factor`. The kind is "term" or "contrast"."""
    columns = ["parameter", "kind", "label", "bf10", "bf10_error", "bf10_is_bound"]
    return pd.DataFrame(records, columns=columns).astype({"bf10": float, "bf10_is_bound": bool})


def design_evidence(
    run: Run,
    tests: Mapping[str, tuple[Design, Sequence[Tested]]],
    good_from_few: float = _GOOD_FROM_FEW,
    terms_only: Container[str] = (),
) -> pd.DataFrame:
    """A Bayes factor for each term, and each contrast, of each parameter.

    `tests` gives a parameter's design and the variables of its coefficients, intercept apart.
    The parameters in `terms_only` get none for their contrasts.
    """
    records = []
    for parameter, (design, names) in tests.items():
        coefficients = np.eye(len(design.coefficients))
        nulls = [("term", term, coefficients[places]) for term, places in design.terms.items()]
        for contrast in [] if parameter in terms_only else design.contrasts:
            nulls.append(("contrast", contrast.label, contrast.weights[None] @ design.grid))
        known: dict[bytes, tuple[float, float, bool]] = {}
        for kind, label, rows in nulls:
            effects = rows[:, 1:]
            space = ((np.linalg.pinv(effects) @ effects).round(9) + 0.0).tobytes()
            if space not in known:
                known[space] = bayes_factor(run, names, effects, good_from_few)
            records.append((parameter, kind, label, *known[space]))
    return evidence_table(records)
