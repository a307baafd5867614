"""Four categories: the classical fits beside differential evolution, and Bayesian iDBM's recovery.

python -m tests.benchmarks.several_responses evolution
python -m tests.benchmarks.several_responses recovery [SEED [GROUP ...]]
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.special import log_softmax, ndtr

import bayes_judgment as bj
from bayes_judgment.categorization.strategies import RegionRule
from tests.benchmarks.idbm_bayes_recovery import COLUMNS, QUIET, score
from tests.raw_studies import STUDIES

PLACE, NOISE, PEOPLE, TRIALS = (-50, 150), (0.001, 100), 40, 400


def evolved(strategy, stimuli, responses):
    """Vectorised, with SciPy's other defaults. The order of four keys assigns the regions."""
    trials = np.arange(len(responses))

    def of_rule(population):
        criteria, sigma, shape, keys = np.split(population.T, np.arange(3) + strategy.k - 1, axis=1)
        shape = shape[:, 0].astype(int)
        on_first = np.arange(strategy.k - 1) < strategy.criteria[shape, :1]
        in_use = np.arange(strategy.k - 1) < strategy.criteria[shape].sum(axis=1, keepdims=True)
        order = np.argsort(criteria + 1e3 * ~on_first + 1e3 * ~in_use)
        rows = np.column_stack(
            [np.take_along_axis(criteria, order, 1), sigma, shape, keys.argsort()]
        )
        axes, low, high, share = strategy.limits(rows)
        chance = share[:, responses]
        for band in range(1 + strategy.criteria[:, 1].any()):
            values = stimuli.T[axes[:, band]]
            below, above = ((end[:, responses, band] - values) / sigma for end in (low, high))
            chance = chance * (ndtr(above) - ndtr(below))
        return -np.log(chance.clip(1e-300)).sum(axis=1)

    def of_points(population):
        points, spread = population[:-1].T.reshape(-1, 4, 1, 2), population[-1][:, None, None]
        squared = np.square(points - stimuli).sum(axis=-1)
        return -log_softmax(-squared / (2 * spread**2), axis=1)[:, responses, trials].sum(axis=1)

    loss, ranges = of_points, [PLACE] * 8 + [NOISE]
    if isinstance(strategy, RegionRule):
        shapes = (0, len(strategy.shapes) - 1e-9)
        loss, ranges = of_rule, [PLACE] * (strategy.k - 1) + [NOISE, shapes] + [(0, 1)] * 4
    settings = {"vectorized": True, "updating": "deferred", "rng": 0}
    return differential_evolution(lambda x: loss(x.reshape(len(x), -1)), ranges, **settings).fun


def evolution():
    data = Path(os.environ["BAYES_JUDGMENT_DATA"])
    for name, changes in {"quadrants": {"block": None}, "four-categories": {}}.items():
        model = bj.DBM(STUDIES[name].tidy(data), **STUDIES[name].shared | changes)
        model.fit_mle(progressbar=False)  # compiles, or loads the cache
        start = time.process_time()
        fit = model.fit_mle(cores=1, progressbar=False)
        fit.models()
        ours, start, excess = time.process_time() - start, time.process_time(), []
        for unit, (person, block) in enumerate(fit.study.units):
            session = model.sessions[person]
            stimuli = session.scale(block.trials).apply(session.stimuli[block.trials])
            for strategy, nll in list(zip(fit.strategies, fit.nll[unit], strict=True))[2:]:
                excess.append(nll - evolved(strategy, stimuli, session.choices(block.trials)))
        theirs, excess = time.process_time() - start, np.array(excess)
        print(
            f"{name}: ours {ours:.2f} s, differential evolution {theirs:.0f} s, ratio "
            f"{theirs / ours:.0f}. Of {len(excess)} fits, ours is worse by over 1e-6 in "
            f"{(excess > 1e-6).sum()} and better by over 0.01 in {(excess < -0.01).sum()}.",
            flush=True,
        )


SEQUENCES = [
    ["biased_guess", "partial_x", "mdc"],
    ["biased_guess", "1dx", "mdc"],
    ["biased_guess", "conjunction"],
    ["biased_guess", "mdc"],
    ["partial_y", "two_step"],
    ["1dy", "conjunction"],
    ["conjunction", "mdc"],
    ["partial_x", "two_step", "mdc"],
]
BOUNDS = ["mdc", "conjunction", "two_step", "1dx", "partial_y"]


def switcher(index, rng):
    names = SEQUENCES[index % len(SEQUENCES)]
    starts = [1, (120, 280)] if len(names) == 2 else [1, (70, 140), (220, 310)]
    return [bj.Stage(name, start) for name, start in zip(names, starts, strict=False)]


def steady(index, rng):
    name = [*BOUNDS, "biased_guess"][index % 6]
    return [bj.Stage(name, parameters={} if "guess" in name else {"sigma": (0.01, 8)})]


def gradual(index, rng):
    name = BOUNDS[index % 5]
    return [bj.Stage(name, 1, {"sigma": 65}, towards={"sigma": 5}, half_time=(20, 100))]


def recovery(seed=21_000, *groups):
    plans = {"switchers": switcher, "steady": steady, "gradual": gradual}
    for name in groups or plans:
        own = int(seed) + list(plans).index(name)
        data, truth = bj.simulate_categorization(
            plans[name],
            participants=PEOPLE,
            trials=TRIALS,
            categories="diamond",
            lapse=0.2,
            random_seed=own,
        )
        model = bj.IDBM(data, **COLUMNS, labels=list("ABCD"))
        true = truth.groupby("participant")["strategy"].agg(" > ".join).to_numpy()
        for method in ("classical", "Bayesian"):
            start = time.process_time()
            if method == "classical":
                found = model.fit_mle(progressbar=False).participants(confirmed=True)["sequence"]
            else:
                fit = model.fit(random_seed=own, **QUIET)
                found = fit.participants()["sequence"]
                print(score(fit, truth.drop(columns="p_a", errors="ignore")), fit.diagnostics())
            changed = sum(len(set(each.split(" > "))) > 1 for each in found)
            mistakes = pd.Series(true + " as " + found)[true != found].value_counts().to_dict()
            print(
                f"{name}, {method}: {(true == found).sum()} of {PEOPLE} recovered, {changed} with "
                f"a change of strategy, {time.process_time() - start:.0f} CPU s. {mistakes}",
                flush=True,
            )


if __name__ == "__main__":
    {"evolution": evolution, "recovery": recovery}[sys.argv[1]](*sys.argv[2:])
