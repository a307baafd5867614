"""`RulExJ.fit`: the chains, the Bayes factors and the predictive draws."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from bayes_judgment.inference.bayes import sampling
from bayes_judgment.inference.bayes.bayes_factors import design_evidence
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.posterior import PRIOR_DRAWS
from bayes_judgment.rulexj.bayes import draws, priors, tuning
from bayes_judgment.rulexj.bayes.layout import Layout
from bayes_judgment.rulexj.bayes.predictive import Observation
from bayes_judgment.rulexj.bayes.results import BayesRulExJFit
from bayes_judgment.rulexj.bayes.scaling import only_perfect

if TYPE_CHECKING:
    import pandas as pd

    from bayes_judgment.rulexj.model import RulExJ


def sample_posterior(layout: Layout, options: SamplerOptions) -> sampling.Run:
    report = partial(draws.reported, layout)
    start, retune = tuning.rough(layout), partial(tuning.retune, layout)
    return sampling.sample(start, report, options, retune, sampling.pilot(start, options))


def _evidence(layout: Layout, run: sampling.Run) -> pd.DataFrame:
    is_perfect = layout.perfect.either
    # The weights are left out: their prior is on α·w, so its null is not "equal weights".
    tests = {
        family.name: (layout.design(family), [f"{family.name}_difference"])
        for family in layout.families
        if family not in (priors.WEIGHTS, priors.PERFECT)
        and (family is priors.ALPHA or not only_perfect(layout.design(family), is_perfect).any())
    }
    if priors.PERFECT in layout.families:
        tests["alpha"][1].append("perfect_difference")
    return design_evidence(run, tests)


def fit_bayes(model: RulExJ, **given: Any) -> BayesRulExJFit:
    options, layout = SamplerOptions.of(**given), Layout.of(model)
    run = sample_posterior(layout, options)
    observation = Observation(model.study, model.variant, layout.scaling.floor)
    groups = observation.data_groups() | {"coefficients": draws.coefficients(layout, run.theta)}
    if options.predictive:
        rng, generative = options.generator("predictive"), tuning.uninformed(layout)
        theta = generative.prior_draws(PRIOR_DRAWS, rng)[None]
        groups["prior"] = draws.reported(layout, generative, theta, rng)
        groups |= observation.predictive_groups(groups["prior"], run.posterior, rng)
    fit = BayesRulExJFit(
        model,
        options.record(),
        run.tree(**groups),
        _evidence(layout, run),
        run.diagnostics,
        perfect=layout.perfect.labels,
    )
    fit.warn_unless_converged()
    return fit
