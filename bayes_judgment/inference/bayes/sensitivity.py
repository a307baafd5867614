"""Bayes factors under narrower and wider priors, by reweighting a fit's draws."""

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.priors import Prior
from bayes_judgment.inference.formula import Design

_LEAST_REWEIGHTED_DRAWS = 100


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
