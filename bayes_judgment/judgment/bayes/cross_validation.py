"""The hierarchical model's log scores on probes that it was not fitted to."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp

from bayes_judgment.inference.bayes.diagnostics import ConvergenceWarning
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.judgment.analyses.folds import probe_folds
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.bayes.fitting import sample_posterior
from bayes_judgment.judgment.bayes.judgments import judgment_batch
from bayes_judgment.judgment.bayes.predictive import unit_values
from bayes_judgment.judgment.bayes.specification import Specification

# A score is a mean over the draws, which needs fewer of them than the ends of an interval do.
_SHORT_CHAINS = {"chains": 2, "draws": 500, "tune": 300}
_MAX_RHAT = 1.1


def held_out_scores(
    spec: Specification, by: str, folds: int | None, given: dict[str, Any]
) -> tuple[Floats, bool]:
    """The log predictive density of each pattern's judgments, and whether the chains agreed."""
    study, options = spec.study, SamplerOptions.of(**_SHORT_CHAINS | given)
    scores, rhats = np.empty(len(study.pattern_unit)), []
    for fitted, is_left_out in probe_folds(study, by, folds):
        run = sample_posterior(fold := replace(spec, study=fitted), options)
        if run.diagnostics["max_rhat"] > _MAX_RHAT and not run.options.jumps:
            # Without a telling probe, a person can have several modes under any process.
            run = sample_posterior(fold, replace(options, jumps=spec.unit_dim))
        values, trials = unit_values(spec, run.posterior), is_left_out[study.trial_pattern]
        [by_trial] = judgment_batch(spec, values, True, trials)(*vars(values).values())
        counts = study.pattern_count[is_left_out]
        by_pattern = np.add.reduceat(by_trial, np.cumsum(counts) - counts, axis=1)
        scores[is_left_out] = logsumexp(by_pattern, axis=0) - np.log(len(by_pattern))
        rhats.append(run.diagnostics["max_rhat"])
    if not (has_converged := bool(np.max(rhats) <= _MAX_RHAT)):
        message = f"A fold's chains disagree (R-hat {np.max(rhats):.2f}). Pass more `draws`."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return scores, has_converged
