"""The recovery design of Izydorczyk & Bröder (doi 10.1037/dec0000195), with s free up to 1.

python -m tests.benchmarks.rulexj_published
"""

from itertools import product

import numpy as np
import pandas as pd

import bayes_judgment as bj

FIRST_SEED = 6000
STUDIES = 8
PEOPLE = 50
CUES = [f"cue{number}" for number in range(1, 6)]
SCORED = ["alpha", "s", "w0", "w_cue1"]


def simulate(rng):
    rule = np.maximum(np.append(rng.normal(10, 1), rng.normal(15, 10, len(CUES))), 1)
    rule *= 100 / rule.sum()
    probes = pd.DataFrame(product((0, 1), repeat=len(CUES)), columns=CUES)
    probes["criterion"] = (rule[0] + probes.to_numpy() @ rule[1:]).round()
    learned = rng.permutation(probes["criterion"].argsort().to_numpy()[4:-4])[:16]
    pairs = learned[:6].reshape(3, 2)
    probes.loc[pairs.ravel(), "criterion"] = probes["criterion"].to_numpy()[pairs[:, ::-1].ravel()]
    return bj.simulate_judgments(
        bj.Task(probes, probes.loc[learned], CUES),
        people=PEOPLE,
        alpha=rng.beta(1, 1, PEOPLE),
        s=rng.beta(3, 5, PEOPLE),
        s_max=1.0,
        weights=rng.normal(rule, 1, (PEOPLE, len(rule))),
        sigma=np.full(PEOPLE, 8.0),
        random_seed=rng,
    )


if __name__ == "__main__":
    errors = {"hierarchical": [], "least squares": []}
    for seed in range(FIRST_SEED, FIRST_SEED + STUDIES):
        simulation = simulate(np.random.default_rng(seed))
        model = simulation.model(s_max=1.0)
        bayes = model.fit(random_seed=seed, predictive=False, cores=1)
        for name, fit in zip(errors, (bayes, model.fit_mle(weight_bounds=(0, 100))), strict=True):
            errors[name].append(fit.participants()[SCORED] - simulation.truth[SCORED])
        own = (errors["hierarchical"][-1] ** 2).mean() ** 0.5
        print(seed, "converged:", bayes.converged, own.round(3).to_dict(), flush=True)
    for name, tables in errors.items():
        print(name, "RMSE", ((pd.concat(tables) ** 2).mean() ** 0.5).round(3).to_dict())
