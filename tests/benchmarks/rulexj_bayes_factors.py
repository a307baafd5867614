"""Default fits' Bayes factors for α beside an estimate that shares no code with them.

python -m tests.benchmarks.rulexj_bayes_factors

Given people's probit α, the effects are normal. The reference averages that exact density at zero
over a separate, longer run.
"""

import numpy as np
from scipy import special, stats

import bayes_judgment as bj

FIRST_SEED = 7000
REFERENCE_DRAWS = 5000
PRECISE, AS_IN_THE_PAPER = {"people": 12, "sigma": 2.0}, {"people": 30, "sigma": 7.0}
# Each condition's mean α, the SD of the effect's prior, and the study.
CASES = [
    ((0.5, 0.5, 0.5), 2.0, PRECISE),
    ((0.5, 0.5), 8.0, PRECISE),
    ((0.5, 0.5), 1.0, PRECISE),
    ((0.45, 0.6), 1.0, PRECISE),
    ((0.4, 0.65), 1.0, PRECISE),
    ((0.35, 0.7), 0.5, PRECISE),
    ((0.35, 0.7), 1.0, PRECISE),
    ((0.3, 0.5, 0.7), 1.0, PRECISE),
    ((0.5, 0.5, 0.5), 4.0, PRECISE),
    ((0.4, 0.7), 1.0, AS_IN_THE_PAPER),
    ((0.4, 0.7), 1.0, AS_IN_THE_PAPER),
]


def reference(fit, prior_sd):
    effects = fit.model.study.designs["alpha"].matrix[:, 1:]
    spread = fit.pooled("alpha_sd")[:, None]
    stretch = np.sqrt(1 + spread**2)
    intercept = fit.pooled("alpha_intercept", "coefficients")[:, None]
    centred = special.ndtri(fit.pooled("alpha")) / stretch - intercept
    precision = (stretch / spread) ** 2
    # The design is balanced, so the coefficients are independent.
    variance = 1 / (precision * (effects**2).sum(axis=0) + prior_sd**-2)
    at_zero = stats.norm.pdf(0, variance * precision * (centred @ effects), np.sqrt(variance))
    batches = at_zero.prod(axis=1).reshape(20, -1).mean(axis=1)
    prior = stats.norm.pdf(0, 0, prior_sd) ** effects.shape[1]
    return prior / batches.mean(), stats.sem(batches) / batches.mean()


if __name__ == "__main__":
    for seed, (means, prior_sd, size) in enumerate(CASES, start=FIRST_SEED):
        alpha = dict(zip("abc", means, strict=False))
        simulation = bj.simulate_judgments(alpha=alpha, random_seed=seed, **size)
        model = simulation.model(priors={"alpha_difference": {"sigma": prior_sd}})
        ours = model.fit(random_seed=seed, predictive=False, cores=1).terms().iloc[0]
        long = model.fit(random_seed=seed + 100, draws=REFERENCE_DRAWS, predictive=False, cores=1)
        theirs, error = reference(long, prior_sd)
        print(
            f"{means}, prior SD {prior_sd}: {ours['bf10']:.3g} (error {ours['bf10_error']:.0%}), "
            f"reference {theirs:.3g} (error {error:.0%}), ratio {ours['bf10'] / theirs:.2f}",
            flush=True,
        )
