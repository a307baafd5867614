"""Does `az.compare` pick the process that generated the data? Short chains keep this affordable.

python -m tests.benchmarks.rulexj_comparison
"""

import warnings
from collections import Counter

import arviz as az
import numpy as np

import bayes_judgment as bj

FIRST_SEED = 4000
STUDIES = 6
PROCESSES = ("rule", "exemplar", "blend", "mixture")
NESTING = ("blend", "mixture")
SHORT = {"chains": 2, "tune": 120, "draws": 200, "cores": 1, "progressbar": False}


def verdict(process, seed):
    simulation = bj.simulate_judgments(
        people=40, repeats=3, alpha=0.5, sigma=4.0, process=process, random_seed=seed
    )
    fits = {
        name: simulation.model(process=name).fit(random_seed=seed, **SHORT) for name in PROCESSES
    }
    table = az.compare({name: fit.idata for name, fit in fits.items()}, round_to="none")
    distance = (np.abs(table["elpd_diff"]) / table["dse"]).fillna(0)
    print(process, distance.round(1).to_dict(), flush=True)
    if table.index[0] == process:
        return "won"
    may_tie = process not in NESTING and table.index[0] in NESTING
    return "tied" if may_tie and distance[process] <= 2 else "lost"


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # short chains, and Pareto k under the wrong process
    jobs = enumerate(PROCESSES * STUDIES, start=FIRST_SEED)
    print(Counter((process, verdict(process, seed)) for seed, process in jobs))
