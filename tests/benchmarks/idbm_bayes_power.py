"""How often Bayesian iDBM finds a difference in adopting the GLC, with 30 people a condition.

python -m tests.benchmarks.idbm_bayes_power
"""

import sys
import warnings

import pandas as pd

import bayes_judgment as bj
from tests.benchmarks.idbm_bayes_recovery import COLUMNS, LIGHT, PAPER_STRATEGIES, QUIET

STUDIES = 20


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
        participants=30,
        lapse=dict(zip("ab", lapses, strict=True)),
        random_seed=seed,
    )
    model = bj.IDBM(data, switching="condition", strategies=PAPER_STRATEGIES, **COLUMNS)
    fit = model.fit(random_seed=seed, **LIGHT, **QUIET)
    adopted = fit.effects().set_index("parameter").loc["adopted_glc"]
    bf10 = fit.terms().set_index("parameter")["bf10"]
    record = {
        "scenario": scenario,
        "claimed": not adopted["low"] <= 0 <= adopted["high"],
        "covered": adopted["low"] <= delay <= adopted["high"],
        "estimate": adopted["mean"],
        "bf_over_3": bf10["switching"] > 3,
        "max_rhat": fit.diagnostics()["max_rhat"],
    }
    print(*record.values(), sep="\t", file=sys.stderr, flush=True)
    return record


def main():
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    jobs = [scenario for _ in range(STUDIES) for scenario in SCENARIOS]
    table = pd.DataFrame([study(job, seed) for seed, job in enumerate(jobs, start=8000)])
    totals = dict.fromkeys(table.columns[1:], "sum") | {"estimate": "mean", "max_rhat": "max"}
    print(table.groupby("scenario", sort=False).agg(totals).to_string())


if __name__ == "__main__":
    main()
