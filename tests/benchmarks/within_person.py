"""How often a within-person effect on the use of the GLC is found, and claimed where there is none.

python -m tests.benchmarks.within_person FIT STUDIES_WITH STUDIES_WITHOUT [SEED]

FIT is dbm-mle, dbm-bayes, idbm-mle or idbm-bayes. Each of 24 people does two phases of 100 trials.
40% use the GLC in the first, and the rest 1DX. With an effect, 80% use it in the second.
"""

import sys
import warnings

import numpy as np
import pandas as pd

import bayes_judgment as bj
from tests.benchmarks.idbm_bayes_recovery import COLUMNS

STRATEGIES = ["biased_guess", "1dx", "glc"]


def simulate(has_effect, seed):
    # The chance of the GLC in the second phase, for those who had a rule and for those who had it.
    onward = (0.7, 0.95) if has_effect else (0.2, 0.7)

    def plan(_, rng):
        first = int(rng.random() < 0.4)
        second = int(rng.random() < onward[first])
        stages = [(first, 1), *[(second, 101)] * (first != second)]
        return [bj.Stage(STRATEGIES[1 + k], start, {"sigma": (1, 6)}) for k, start in stages]

    data, _ = bj.simulate_categorization(
        plan, participants=24, trials=200, lapse=0.1, random_seed=seed
    )
    return data.assign(phase=np.where(data["trial"] > 100, "second", "first"))


def study(name, has_effect, seed):
    kind, method = name.split("-")
    data, settings = (
        simulate(has_effect, seed),
        COLUMNS | {"trial": "trial", "strategies": STRATEGIES},
    )
    if kind == "dbm":
        model, outcome = bj.DBM(data, by="phase", **settings), "glc"
    else:
        model, outcome = bj.IDBM(data, switching="phase", changes="phase", **settings), "share_glc"
    quiet, truth = {"progressbar": False, "cores": 1}, 0.4 * has_effect
    fit = (
        model.fit_mle(**quiet)
        if method == "mle"
        else model.fit(random_seed=seed, predictive=False, **quiet)
    )
    effects = fit.effects(confirmed=True) if name == "idbm-mle" else fit.effects()
    effect = effects.set_index("parameter").loc[outcome]
    record = {
        "has_effect": has_effect,
        "studies": 1,
        "converged": fit.converged,
        "claimed": effect["p_value"] < 0.05
        if method == "mle"
        else not effect["low"] <= 0 <= effect["high"],
        "covered": effect["low"] <= truth <= effect["high"],
        "estimate": effect["mean"],
    }
    if method == "bayes":
        record["bf10_over_3"] = fit.terms()["bf10"].iloc[0] > 3
    print(seed, *record.values(), sep="\t", file=sys.stderr, flush=True)
    return record


def main(name, with_effect, without, seed=22_000):
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    kinds = [True] * int(with_effect) + [False] * int(without)
    table = pd.DataFrame(study(name, each, own) for own, each in enumerate(kinds, int(seed)))
    totals = dict.fromkeys(table.columns[1:], "sum") | {"estimate": "mean"}
    print(name, table.groupby("has_effect").agg(totals).to_string(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
