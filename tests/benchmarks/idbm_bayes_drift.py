"""Bayesian iDBM on simulated people who change gradually, in its way and in others.

python -m tests.benchmarks.idbm_bayes_drift speed [STUDIES]   sharpening in two conditions
python -m tests.benchmarks.idbm_bayes_drift others            changes that the model does not share
python -m tests.benchmarks.idbm_bayes_drift cells             a delay of 100 trials in 4 + 4 people
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS
from tests.benchmarks.idbm_bayes_recovery import COLUMNS, QUIET

SEED = 51_000
DEFAULTS = QUIET | {"cores": 1}


def learner(time_constant):
    """One diagonal bound, whose σ is 5 + 60 exp(-t / time constant)."""
    half_time = np.log(2) * np.array(time_constant)
    return [bj.Stage("glc", 1, {"sigma": 65}, towards={"sigma": 5}, half_time=half_time.tolist())]


def changes_of_strategy(fit):
    """Each person's, in their reported sequence. A new bound of the same strategy is none."""
    sequences = fit.participants()["sequence"].str.split(" > ")
    return sequences.map(lambda own: sum(a != b for a, b in zip(own, own[1:], strict=False)))


def speed(studies=10):
    conditions = {"fourfold": (40, 160), "none (every other seed)": ((30, 200), (30, 200))}
    records = []
    for seed in range(SEED, SEED + int(studies)):
        for name, (first, second) in list(conditions.items())[: 1 + seed % 2]:
            plans = {"a": learner(first), "b": learner(second)}
            data, _ = bj.simulate_categorization(plans, participants=8, random_seed=seed)
            fit = bj.IDBM(data, switching="condition", **COLUMNS).fit(random_seed=seed, **DEFAULTS)
            effect = fit.effects().set_index("parameter").loc["sharpening"]
            record = {
                "difference": name,
                "converged": fit.converged,
                "switches": fit.participants()["switches"].mean(),
                "effect": effect["mean"],
                "excludes_0": not effect["low"] <= 0 <= effect["high"],
                "bf_over_3": effect["bf10"] > 3,
            }
            records.append(record)
            print(*record.values(), sep="\t", file=sys.stderr, flush=True)
    print(pd.DataFrame(records).groupby("difference").mean().round(2).to_string())


def simulated(stages, seed, **settings):
    return bj.simulate_categorization(stages, participants=16, random_seed=seed, **settings)[0]


def wandering(seed):
    """A criterion on x that strays by some 6 units, and forgets over 100 trials."""
    data, rng = simulated([bj.Stage("1dx")], seed), np.random.default_rng(seed)
    criterion = 50 + lfilter([0.85], [1, -0.99], rng.normal(size=(16, 600))).ravel()
    says_a = rng.random(len(data)) < ndtr((criterion - data["x"]) / 4)
    return data.assign(response=np.where(says_a, "A", "B"))


def small_cells():
    plans = {
        name: [bj.Stage("1dx"), bj.Stage("glc", trial)] for name, trial in (("a", 101), ("b", 201))
    }
    for seed in range(SEED + 200, SEED + 203):
        data, _ = bj.simulate_categorization(plans, participants=4, trials=400, random_seed=seed)
        fit = bj.IDBM(data, switching="condition", **COLUMNS).fit(random_seed=seed, **DEFAULTS)
        effect = fit.effects().set_index("parameter").loc["adopted_glc"]
        print(fit.converged, effect[["mean", "low", "high"]].to_dict(), flush=True)


def others():
    turning = bj.Stage(  # about the middle of the space, from a slope of 2 to one of 0.5
        "glc",
        parameters={"weight_x": -2, "weight_y": 1, "offset": -50, "sigma": 4},
        towards={"weight_x": -0.6, "weight_y": 1.6, "offset": 50},
        half_time=250,
    )
    tiring = bj.Stage("glc", 1, {"sigma": 4}, towards={"lapse": 0.6}, half_time=350)
    groups = {
        "turning bound": simulated([turning], SEED + 100),
        "wandering criterion": wandering(SEED + 101),
        "growing lapses": simulated([tiring], SEED + 102),
    }
    for name, data in groups.items():
        fit = bj.IDBM(data, **COLUMNS).fit(random_seed=SEED, **DEFAULTS)
        means = (
            fit.participants()[["switches", "switches_between", "sharpening"]]
            .mean()
            .round(2)
            .to_dict()
        )
        print(name, fit.converged, means, "changes", changes_of_strategy(fit).mean(), flush=True)

    plans = {"switchers": PAPER_SCENARIOS["suboptimal"], "learners": learner((40, 160))}
    lapse = {"switchers": 0.2, "learners": 0}
    data, truth = bj.simulate_categorization(plans, lapse=lapse, random_seed=SEED + 103)
    fit = bj.IDBM(data, **COLUMNS).fit(random_seed=SEED, **DEFAULTS)
    true = truth.groupby(["condition", "participant"])["strategy"].agg(" > ".join)
    found = fit.participants().set_index("participant")["sequence"]
    right = true == found[true.index.get_level_values("participant")].to_numpy()
    print("mixed group", fit.converged, right.groupby("condition").mean().to_dict())


if __name__ == "__main__":
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    {"speed": speed, "others": others, "cells": small_cells}[sys.argv[1]](*sys.argv[2:])
