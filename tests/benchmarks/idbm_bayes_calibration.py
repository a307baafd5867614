"""Simulation-based calibration of Bayesian iDBM: true values should have uniform ranks.

python -m tests.benchmarks.idbm_bayes_calibration [REPLICATIONS]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy import stats

import bayes_judgment as bj
from bayes_judgment.categorization.bayes.predictive import prior_values, reported
from bayes_judgment.inference.bayes.graphs import pooled
from bayes_judgment.switching.bayes.draws import RateFunction
from bayes_judgment.switching.bayes.earning import earned
from bayes_judgment.switching.bayes.model import REPORTED
from bayes_judgment.switching.bayes.newcomer import Newcomer
from bayes_judgment.switching.bayes.structure import Structure
from tests.benchmarks.idbm_bayes_recovery import COLUMNS, QUIET

PEOPLE, TRIALS, BINS = 8, 80, 10
SETTINGS = COLUMNS | {
    "switching": "condition",
    "labels": ["A", "B"],
    "strategies": ["biased_guess", "1dx", "glc"],
    "priors": {"switch_log_odds": "Normal(-5.5, 1)"},  # about two switches in so short a session
}
SHORT = {"chains": 2, "tune": 150, "draws": 200, "cores": 1}


def replicate(template, structure, rates, seed):
    rng = np.random.default_rng(seed)
    values = {name: each[:, :1] for name, each in prior_values(rates.model, rng).items()}
    responses, histories = [], []
    for person in range(PEOPLE):
        period = structure.periods.of_trials[person]
        newcomer = Newcomer.like(structure.evidence(person, rng), period)
        segments, node = newcomer.histories(rates.of_person(pooled(values), person), rng)
        responses.append(newcomer.responses(segments, node, rng))
        histories.append((newcomer.rows, segments, node))
    data = template.assign(response=np.where(np.concatenate(responses, axis=None), "A", "B"))
    fit = bj.IDBM(data, **SETTINGS).fit(random_seed=seed, **SHORT, **QUIET)

    truth = {name: v[0, 0].values for name, v in reported(rates.model, values, REPORTED).items()}
    evidence, (rows, segments, node) = Structure(fit.study).evidence(0, rng), histories[0]
    guessed = segments.strategy == 0  # its own nodes follow those that renaming draws from
    node = node + guessed * len(evidence.rows[0])
    rows = [np.vstack([evidence.rows[0], rows[0]]), *rows[1:]]
    reported_history, _ = earned(evidence, rows, segments, node)
    truth["switches"] = np.array([len(reported_history.start) - 1])
    places = {
        "rate_effect": (0,),
        "destination_effect": (2, 0),
        "timing_effect": (2, 0),
        "time_course": (0, 1),
        "drift_log_odds": (0,),
        "speed_effect": (0,),
        "first_effect": (0, 0),
        "person_spread": (),
        "switch_log_odds": (4,),
        "person_effect": (0,),
        "switches": (0,),
    }
    ranks = {}
    for name, place in places.items():
        draws, true = fit.pooled(name)[:, *place][::4][:99], truth[name][place]
        ranks[name] = (draws < true).sum() + rng.integers((draws == true).sum() + 1)
    print(seed, *ranks.values(), file=sys.stderr, flush=True)
    return ranks


def main(replications=100):
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    plans = dict.fromkeys("ab", [bj.Stage("1dx")])
    template, _ = bj.simulate_categorization(
        plans, participants=PEOPLE // 2, trials=TRIALS, random_seed=0
    )
    structure = Structure(bj.IDBM(template, **SETTINGS).study_for("bayes"))
    rates = RateFunction(structure)
    seeds = range(19000, 19000 + int(replications))
    ranks = pd.DataFrame([replicate(template, structure, rates, seed) for seed in seeds])
    for name, own in ranks.items():
        counts = np.bincount(own * BINS // 100, minlength=BINS)
        inside = own.between(5, 94).mean()
        p_value = stats.chisquare(counts).pvalue
        print(f"{name:20} {counts} chi-square p = {p_value:.2f}, in the 90% interval {inside:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
