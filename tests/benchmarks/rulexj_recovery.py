"""Default Bayesian fits to the paper's design: convergence, bias, coverage and power.

python -m tests.benchmarks.rulexj_recovery [FIRST_SEED]
"""

import sys
import time

import pandas as pd

from tests.benchmarks.rulexj_cases import ALPHA, HARD_CASES, study

DATA_SETS = 20


def fit_and_record(simulation, seed, **labels):
    started = time.process_time()
    fit = simulation.model().fit(random_seed=seed, predictive=False, progressbar=False, cores=1)
    checks, cells = fit.diagnostics(), fit.conditions(parameters="alpha").set_index("condition")
    record = labels | {name: checks[name] for name in ("max_rhat", "min_ess", "draws")}
    record["divergent"] = checks["divergences"] / (checks["chains"] * checks["draws"])
    record["found"] = fit.effects(parameters="alpha")["low"].item() > 0
    for cell, truth in ALPHA.items():
        record[f"error_{cell}"] = cells.at[cell, "mean"] - truth
        record[f"held_{cell}"] = cells.at[cell, "low"] <= truth <= cells.at[cell, "high"]
    record["lifted"], record["cautioned"] = len(fit.limits()) > 0, bool(fit.cautions())
    record["cpu_s"] = time.process_time() - started
    print(pd.Series(record).to_json(double_precision=3), file=sys.stderr, flush=True)
    return record


def main(first_seed=1000):
    seeds = range(first_seed, first_seed + DATA_SETS)
    noisy = [fit_and_record(study(sd, s), s, sd=sd) for s in seeds for sd in (2, 7, 15)]
    summary = {"max_rhat": "max", "min_ess": "min", "divergent": "max", "found": "sum"}
    summary |= {"lifted": "sum", "cautioned": "sum"}
    summary |= {f"error_{cell}": "mean" for cell in ALPHA} | {f"held_{c}": "sum" for c in ALPHA}
    print(pd.DataFrame(noisy).groupby("sd").agg(summary | {"cpu_s": "mean"}).round(4).to_string())
    hard = [fit_and_record(make(s), s, case=n) for n, make in HARD_CASES.items() for s in seeds[:2]]
    worst = {"max_rhat": "max", "min_ess": "min", "divergent": "max", "draws": "max"}
    print(pd.DataFrame(hard).groupby("case").agg(worst).round(4).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
