"""`RulExJ.fit`: the chains, the Bayes factors and the predictive draws."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits

from bayes_judgment.inference.bayes import graphs, sampling
from bayes_judgment.inference.bayes.bayes_factors import design_evidence
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.judgment.bayes import predictive
from bayes_judgment.judgment.bayes.limits import alpha_without_limits
from bayes_judgment.judgment.bayes.pymc_model import generative_model
from bayes_judgment.judgment.bayes.reduced import reduced_model
from bayes_judgment.judgment.bayes.scaling import only_perfect
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.processes.rule import WEIGHTS
from bayes_judgment.results.posterior import PRIOR_DRAWS
from bayes_judgment.runtime.garbage import imports_unsearched
from bayes_judgment.runtime.threads import meanwhile

_COEFFICIENTS = ("_intercept", "_difference")


def sample_posterior(spec: Specification, options: SamplerOptions) -> sampling.Run:
    """Sample until people's parameters, the population's means and its spreads have converged."""
    model = reduced_model(spec)
    free, report = model.free_RVs, sampling.every_variable(model, spec.grid.width)
    if spec.variant.has_several_modes:
        options = replace(options, jumps=spec.unit_dim)
    if spec.variant.attention == "tied":
        # For the pilot alone, which cannot jump: tied attention has a mode at either sign.
        narrow = [each.name for each in free if each.name.startswith(("weights_", "slopes"))]
        options = replace(options, narrow=tuple(narrow))
    behind = [x.name for x in free if not x.name.endswith("_sd")] + ["slopes"]
    return sampling.sample(model, report, options, unchecked=[x for x in behind if x in model])


def _evidence(spec: Specification, run: sampling.Run) -> pd.DataFrame:
    # The weights are left out: their prior is on α·w, so its null is not "equal weights".
    tests = {
        each.name: (spec.design(each), [f"{each.name}_difference"])
        for each in spec.variant.parameters
        if each != WEIGHTS
        and (each.name == "alpha" or not only_perfect(spec.design(each), spec.perfect.either).any())
    }
    evidence = design_evidence(run, tests)
    if only_perfect(spec.study.designs["alpha"], spec.perfect.constant).any():
        evidence[["bf10", "bf10_error", "bf10_is_bound"]] = np.nan, np.nan, False
    return evidence


def _prior_groups(spec: Specification, run: sampling.Run) -> dict[str, xr.Dataset]:
    if not run.options.predictive:
        return {}
    model, rng = generative_model(spec, observed=False), run.options.generator("predictive")
    drawn = graphs.prior_draws(model, PRIOR_DRAWS, rng, spec.grid.width)
    groups = {"prior": drawn, "log_prior": graphs.log_prior(model, run.values)}
    labelled = {name: graphs.labelled_draws(model, each) for name, each in groups.items()}
    return labelled | predictive.predictive_groups(spec, labelled["prior"], run.posterior, rng)


@imports_unsearched()
@threadpool_limits.wrap(1)
def fit_bayes(spec: Specification, **given: Any) -> dict[str, Any]:
    """What a `BayesRulExJFit` holds beside its model."""
    options = SamplerOptions.of(**given)
    run = sample_posterior(spec, options)
    coefficients = [name for name in run.values if name.endswith(_COEFFICIENTS)]
    groups = predictive.data_groups(spec) | {"coefficients": run.posterior[coefficients]}
    with meanwhile(lambda: _prior_groups(spec, run), options.cores) as prior_groups:
        evidence, lifted = _evidence(spec, run), alpha_without_limits(spec, run)
        groups |= prior_groups()
    return {
        "options": options.record(),
        "idata": run.tree(**groups),
        "evidence": evidence,
        "checks": run.diagnostics,
        "perfect": spec.perfect.labels,
        "lifted": lifted,
        "tests_mean_alone": True,
    }
