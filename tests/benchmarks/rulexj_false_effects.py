"""How often a condition effect on α is claimed when there is none, and found when there is one.

python -m tests.benchmarks.rulexj_false_effects [STUDIES [FIRST_SEED]]

Short chains keep this affordable. Their Monte Carlo error can only add false claims.
"""

import sys
import warnings

import pandas as pd

import bayes_judgment as bj
from tests.benchmarks.rulexj_cases import study

SHORT = {"chains": 2, "tune": 150, "draws": 750, "predictive": False, "progressbar": False}
EQUAL = {"alpha": {"exemplar": 0.6, "rule": 0.6}}
SCENARIOS = {
    "equal": EQUAL,
    "noise SD 4 and 12": EQUAL | {"sigma": {"exemplar": 4.0, "rule": 12.0}},
    "s 0.1 and 0.35": EQUAL | {"s": {"exemplar": 0.1, "rule": 0.35}},
    "weights": EQUAL | {"weights": {"exemplar": (10, 25, 20, 15, 13), "rule": (28, 6, 8, 10, 13)}},
}
REAL_EFFECTS = {"alpha 0.4 and 0.7, noise SD 7": {}, "the same, noise SD 4": {"sigma": 4.0}}


def claims(scenario, changes, seed):
    model = study(seed=seed, **changes).model()
    bayes = model.fit(random_seed=seed, cores=1, **SHORT).effects(parameters="alpha").iloc[0]
    classical = model.fit_mle(weight_bounds=(0, 100), cores=1, progressbar=False).effects().iloc[0]
    found = not bayes["low"] <= 0 <= bayes["high"], classical["p_value"] < 0.05
    record = (scenario, *found, bayes["mean"], classical["mean"])
    print(*record, sep="\t", file=sys.stderr, flush=True)
    return record


def main(studies=150, first_seed=20_000):
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    jobs = [scenario for _ in range(studies) for scenario in SCENARIOS.items()]
    jobs += [scenario for _ in range(studies) for scenario in REAL_EFFECTS.items()]
    records = [claims(*job, seed) for seed, job in enumerate(jobs, start=first_seed)]
    rates = ["bayes", "least squares"]
    table = pd.DataFrame(records, columns=["scenario", *rates, *(f"{r} estimate" for r in rates)])
    print(table.groupby("scenario", sort=False).mean().round(3).to_string())
    print("No effect, overall:", table[table.scenario.isin(SCENARIOS)][rates].mean().to_dict())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
