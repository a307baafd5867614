"""Simulation-based calibration (Talts et al., 2018) of hierarchical RulEx-J with default priors.

python -m tests.benchmarks.rulexj_calibration
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from bayes_judgment.inference.bayes import graphs
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.judgment.bayes import predictive
from bayes_judgment.judgment.bayes.fitting import sample_posterior
from bayes_judgment.judgment.bayes.judgments import judgment_batch
from bayes_judgment.judgment.bayes.pymc_model import generative_model
from tests.benchmarks.rulexj_cases import study

FIRST_SEED = 5200
REPLICATIONS = 200
RANKED_DRAWS = 99
SAMPLING = {"chains": 2, "max_draws": 2000, "cores": 1, "progressbar": False}
TEMPLATE = study(people=5, step=None)
CHECKED = ["alpha_effect", "alpha_mean", "alpha_sd", "s_sd", "sigma_sd", "weights_sd"]
CHECKED += ["alpha", "s", "sigma", "w"]


def ranks(fixed, seed):
    """The data change, but the scaling of the priors stays that of `fixed`."""
    rng, model, known = np.random.default_rng(seed), generative_model(fixed), fixed.study
    truth = graphs.labelled_draws(model, graphs.prior_draws(model, 1, rng))
    people = predictive.unit_values(fixed, truth)
    trials = known.units.iloc[known.trial_unit].reset_index(drop=True)
    trials[known.cues] = known.pattern_cues[known.trial_pattern]
    draw = judgment_batch(fixed, people, scores=False)
    trials["judgment"] = draw(*vars(people).values(), rng=rng)[0][0]
    spec = replace(TEMPLATE, trials=trials).model(rule_limit=None).specification
    vars(spec).update(scaling=fixed.scaling, perfect=fixed.perfect)
    options = SamplerOptions.of(random_seed=seed, **SAMPLING)
    run = sample_posterior(spec, options)
    found = {"divergent": run.draws.statistics["diverging"].mean()}
    found["converged"] = run.diagnostics["converged"]
    for name in CHECKED:
        sample = np.concatenate(run.posterior[name].to_numpy())
        sample = sample[np.arange(RANKED_DRAWS) * len(sample) // RANKED_DRAWS]
        found[name] = (sample < truth[name].to_numpy()[0, 0]).sum(axis=0).ravel()[-1]
    print(seed, *found.values(), file=sys.stderr, flush=True)
    return found


if __name__ == "__main__":
    fixed = TEMPLATE.model(rule_limit=None).specification
    table = pd.DataFrame(ranks(fixed, FIRST_SEED + i) for i in range(REPLICATIONS))
    print(f"Divergent transitions: {table['divergent'].mean():.3%}")
    print(f"Converged: {table['converged'].sum()}. The others are ranked too.")
    for name in CHECKED:
        counts = np.bincount(table[name] // 10, minlength=10)
        print(f"{name}: {counts.tolist()}, p = {stats.chisquare(counts).pvalue:.3f}")
