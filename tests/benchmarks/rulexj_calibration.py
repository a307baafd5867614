"""Simulation-based calibration (Talts et al., 2018) of hierarchical RulEx-J with default priors.

python -m tests.benchmarks.rulexj_calibration
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from bayes_judgment.rulexj.bayes.layout import Layout
from scipy import stats

from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.rulexj.bayes import draws, tuning
from bayes_judgment.rulexj.bayes.fitting import sample_posterior
from bayes_judgment.rulexj.bayes.predictive import Observation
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
    rng, generative = np.random.default_rng(seed), tuning.uninformed(fixed)
    known, variant = fixed.model.study, fixed.model.variant
    truth = draws.reported(fixed, generative, generative.prior_draws(1, rng)[None], rng)
    parameters = draws.unit_parameters(known, variant, truth)
    observation = Observation(known, variant, fixed.scaling.floor)
    trials = known.units.iloc[known.trial_unit].reset_index(drop=True)
    trials[known.cues] = known.pattern_cues[known.trial_pattern]
    trials["judgment"] = observation.simulate(parameters, observation.modules(parameters), rng)[0]
    layout = replace(fixed, model=replace(TEMPLATE, trials=trials).model())
    options = SamplerOptions.of(random_seed=seed, **SAMPLING)
    run = sample_posterior(layout, options)
    found = {"divergent": run.draws.statistics["diverging"].mean()}
    found["converged"] = run.diagnostics["converged"]
    for name in CHECKED:
        sample = np.concatenate(run.posterior[name].to_numpy())
        sample = sample[np.arange(RANKED_DRAWS) * len(sample) // RANKED_DRAWS]
        found[name] = (sample < truth[name].to_numpy()[0, 0]).sum(axis=0).ravel()[-1]
    print(seed, *found.values(), file=sys.stderr, flush=True)
    return found


if __name__ == "__main__":
    fixed = Layout.of(TEMPLATE.model())
    table = pd.DataFrame(ranks(fixed, FIRST_SEED + i) for i in range(REPLICATIONS))
    print(f"Divergent transitions: {table['divergent'].mean():.3%}")
    print(f"Converged: {table['converged'].sum()}. The others are ranked too.")
    for name in CHECKED:
        counts = np.bincount(table[name] // 10, minlength=10)
        print(f"{name}: {counts.tolist()}, p = {stats.chisquare(counts).pvalue:.3f}")
