"""How often Bayesian iDBM finds a difference in adopting the GLC, with 20 people a condition.

python -m tests.benchmarks.idbm_bayes_power [FIRST LAST]

The fits have the default settings. FIRST and LAST choose some of the 20 studies of each kind.
"""

import sys
import warnings

import pandas as pd

import bayes_judgment as bj
from tests.benchmarks.idbm_bayes_recovery import COLUMNS, QUIET

STUDIES, FIRST_SEED = 20, 18_000


def learner(delay):
    first = (150 + delay, 350 + delay)
    return [bj.Stage("biased_guess"), bj.Stage("1dx", (50, 120)), bj.Stage("glc", first)]


# The second condition's delay in adopting the GLC, and the two conditions' lapse rates.
SCENARIOS = {
    "150 trials later": (150, 0.2, 0.2),
    "no difference": (0, 0.2, 0.2),
    "lapses 0.05 and 0.35": (0, 0.05, 0.35),
}


def study(scenario, seed):
    delay, *lapses = SCENARIOS[scenario]
    data, _ = bj.simulate_categorization(
        {"a": learner(0), "b": learner(delay)},
        participants=20,
        lapse=dict(zip("ab", lapses, strict=True)),
        random_seed=seed,
    )
    model = bj.IDBM(data, switching="condition", **COLUMNS)
    fit = model.fit(random_seed=seed, cores=1, **QUIET)
    adopted = fit.effects().set_index("parameter").loc["adopted_glc"]
    bf10 = fit.terms().set_index("parameter")["bf10"]
    record = {
        "scenario": scenario,
        "claimed": not adopted["low"] <= 0 <= adopted["high"],
        "covered": adopted["low"] <= delay <= adopted["high"],
        "estimate": adopted["mean"],
        "timing": bf10["timing"],
        "timing_over_3": bf10["timing"] > 3,
        "any_over_3": (bf10 > 3).any(),
        "converged": fit.converged,
        "max_rhat": fit.diagnostics()["max_rhat"],
    }
    print(
        seed,
        *record.values(),
        bf10[bf10 > 3].round().to_dict(),
        sep="\t",
        file=sys.stderr,
        flush=True,
    )
    return record


def main(first=1, last=STUDIES):
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    jobs = [scenario for _ in range(STUDIES) for scenario in SCENARIOS]
    chosen = list(enumerate(jobs, start=FIRST_SEED))[3 * (int(first) - 1) : 3 * int(last)]
    table = pd.DataFrame([study(job, seed) for seed, job in chosen])
    totals = dict.fromkeys(table.columns[1:], "sum") | {
        "estimate": "mean",
        "timing": "median",
        "max_rhat": "max",
    }
    print(table.groupby("scenario", sort=False).agg(totals).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
