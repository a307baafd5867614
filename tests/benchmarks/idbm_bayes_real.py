"""Default fits of Bayesian iDBM to real two-category studies: convergence, time and memory.

python -m tests.benchmarks.idbm_bayes_real [STUDY ...]
"""

import os
import resource
import sys
import time
from pathlib import Path

import arviz as az
import pandas as pd

import bayes_judgment as bj
from tests.benchmarks.misfit import real
from tests.raw_studies import CROSSLEY

FORMULAS = {
    "criterion-learning": "feedback",
    "PLY75": "Condition",
    "PLY22": "Condition",
    "cat-unlearn": "condition",
}


def studies():
    folder = Path(os.environ["BAYES_JUDGMENT_DATA"])
    days = CROSSLEY | {"participant": "person", "trial": ["session", "trial"]}
    return real() | {"many-days": (folder / "many-days/sub_{person}_day_{session}_data.csv", days)}


def guessing_in_solved_problems(fit, source):
    """The mean P(guess) on the last 10 trials of the problems that ended with 9 or 10 correct."""
    data = pd.read_csv(source).sort_values(["id", "trial"])
    data["guess"] = fit.trials()["p_biased_guess"].to_numpy()
    data["correct"] = data["category"] == data["response"]
    last = data.groupby(["id", "problem"]).tail(10).groupby(["id", "problem"])
    return last[["guess", "correct"]].mean().query("correct >= 0.9")["guess"].mean()


def main(*names):
    for name in names or studies():
        source, settings = studies()[name]
        model = bj.IDBM(source, switching=FORMULAS.get(name, "1"), **settings)
        started, cpu = time.perf_counter(), time.process_time()
        fit = model.fit(random_seed=11, progressbar=False)
        seconds = f"{time.perf_counter() - started:.0f} s, {time.process_time() - cpu:.0f} CPU s"
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(name, seconds, f"{gigabytes:.1f} GB so far", fit.diagnostics())
        print("  switches", fit.participants()["switches"].mean(), fit.cautions(), flush=True)
        if name == "PLY75":
            print("  elpd", az.loo(fit.idata).elpd, flush=True)
        if name == "criterion-learning":
            print("  P(guess)", guessing_in_solved_problems(fit, source), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
