"""Simulation-based calibration of Bayesian iDBM: true values should have uniform ranks.

python -m tests.benchmarks.idbm_bayes_calibration [REPLICATIONS]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy import stats

import bayes_judgment as bj
from bayes_judgment.categorization.bayes.evidence import Evidence
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.categorization.bayes.predictive import prior_values, reported
from bayes_judgment.categorization.bayes.responder import Responder
from bayes_judgment.inference.bayes.graphs import pooled
from bayes_judgment.switching.bayes.decoding import on_each_trial
from bayes_judgment.switching.bayes.draws import RateFunction
from bayes_judgment.switching.bayes.model import REPORTED, allowed_switches
from bayes_judgment.switching.bayes.rates import simulate_histories
from tests.benchmarks.idbm_bayes_recovery import COLUMNS, QUIET

PEOPLE, TRIALS, BINS = 8, 80, 10
SETTINGS = COLUMNS | {
    "switching": "condition",
    "labels": ["A", "B"],
    "strategies": ["biased_guess", "1dx", "glc"],
    "priors": {"switch_log_odds": "Normal(-5, 1)"},  # about two switches in so short a session
}
SHORT = {"chains": 2, "tune": 150, "draws": 200, "cores": 1}


def replicate(template, study, rates, seed):
    rng = np.random.default_rng(seed)
    values = {name: each[:, :1] for name, each in prior_values(rates.model, rng).items()}
    responses, switches = [], []
    for person in range(PEOPLE):
        segments = simulate_histories(
            rates.of_person(pooled(values), person), np.array([TRIALS]), rng
        )
        newcomer = Responder.from_prior(Evidence(Observer.of(study, person), rng))
        responses.append(
            newcomer.follow(segments.strategy, on_each_trial(segments, np.array([0])), rng)
        )
        switches.append(len(segments.start) - 1)
    data = template.assign(response=np.where(np.concatenate(responses, axis=None), "A", "B"))
    fit = bj.IDBM(data, **SETTINGS).fit(random_seed=seed, **SHORT, **QUIET)

    truth = {name: v[0, 0].values for name, v in reported(rates.model, values, REPORTED).items()}
    truth["switches"] = np.array(switches)
    places = {
        "rate_effect": (0,),
        "destination_effect": (2, 0),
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


def main(replications=200):
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    plans = dict.fromkeys("ab", [bj.Stage("1dx")])
    template, _ = bj.simulate_categorization(
        plans, participants=PEOPLE // 2, trials=TRIALS, random_seed=0
    )
    study = bj.IDBM(template, **SETTINGS).study_for("bayes")
    rates = RateFunction(study, allowed_switches(study, allow_switches=True))
    seeds = range(9000, 9000 + int(replications))
    ranks = pd.DataFrame([replicate(template, study, rates, seed) for seed in seeds])
    for name, own in ranks.items():
        counts = np.bincount(own * BINS // 100, minlength=BINS)
        inside = own.between(5, 94).mean()
        p_value = stats.chisquare(counts).pvalue
        print(f"{name:20} {counts} chi-square p = {p_value:.2f}, in the 90% interval {inside:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
