"""`az.compare` across noise families, with the judgments as they are and multiplied by 0.01.

python -m tests.benchmarks.rulexj_units

A second seed in the first unit shows the Monte Carlo error.
"""

import warnings

import arviz as az
import pandas as pd

import bayes_judgment as bj
from tests.judgment.helpers import build

ENDS = (15, 65)


def differences(factor, seed):
    simulation = bj.simulate_judgments(people=12, sigma=6, repeats=2, scale=ENDS, random_seed=801)
    trials = simulation.trials.assign(judgment=simulation.trials["judgment"] * factor)
    exemplars = simulation.exemplars.assign(criterion=simulation.exemplars["criterion"] * factor)
    scale = ENDS[0] * factor, ENDS[1] * factor
    variants = {
        "normal": {},
        "censored": {"scale": scale},
        "lognormal": {"noise": "lognormal"},
        "truncated, with retrieval": {"noise": "truncated", "scale": scale, "retrieval": True},
    }
    options = {"random_seed": seed, "chains": 2, "draws": 500, "cores": 1, "progressbar": False}
    fits = {
        name: build(trials.drop(columns="criterion"), exemplars, **own).fit(**options).idata
        for name, own in variants.items()
    }
    elpd = az.compare(fits, round_to="none")["elpd"]
    return elpd - elpd["normal"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    runs = {"as they are": (1, 1), "another seed": (1, 2), "times 0.01": (0.01, 3)}
    print(pd.DataFrame({name: differences(*run) for name, run in runs.items()}).round(1))
