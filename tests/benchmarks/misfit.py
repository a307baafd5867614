"""How often a fit says that it does not describe people, in simulated and in real studies.

Run as `python -m tests.benchmarks.misfit [simulated_studies] [real_studies] [bayesian]`.
"""

import os
import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS
from tests.categorization.helpers import COLUMNS, simulated

SEEDS = np.random.default_rng(7302)
STUDIES, PEOPLE = 20, 12
QUIET = {"cores": 1, "progressbar": False}
NOISY = {"sigma": (1, 12)}
STEADY = [bj.Stage("guess"), *(bj.Stage(name, 1, NOISY) for name in ("1dx", "1dy", "glc"))]


def steady(index, rng):
    return [STEADY[index % len(STEADY)]]


def switching(index, rng):
    return list(PAPER_SCENARIOS.values())[index % len(PAPER_SCENARIOS)]


def described(plan):
    data = simulated(plan, PEOPLE, 600, SEEDS, lapse=(0, 0.4))
    return data, COLUMNS | {"category": "category"}


def simulated_studies():
    print(f"Of {STUDIES} studies of {PEOPLE} people, those with a warning; and the people named")
    ring = [bj.Stage("gqc")]
    for name, plan in {"steady": steady, "switching": switching, "gqc users": ring}.items():
        named, warned = np.zeros((2, 2), dtype=int)
        for _ in range(STUDIES):
            data, columns = described(plan)
            models = bj.DBM(data, **columns, block=100), bj.IDBM(data, **columns)
            fits = [model.fit_mle(**QUIET) for model in models]
            named += [len(at_fault(fit)) for fit in fits]
            warned += [bool(fit.cautions()) for fit in fits]
        print(f"  {name}, DBM and iDBM: {warned}; {named}", flush=True)


def real():
    """Each study's source and settings."""
    folder = Path(os.environ["BAYES_JUDGMENT_DATA"])

    def study(path, participant, dimensions, response, category, **more):
        columns = {"participant": participant, "dimensions": dimensions, "response": response}
        return folder / path, columns | {"category": category} | more

    ply = "edmunds2019/PLY{}longData.csv".format
    return {
        "rings": study("rings.csv", "subj", ["f1", "f2"], "resp", "c"),
        "criterion-learning": study(
            "criterion-learning.csv", "id", ["value"], "response", "category", labels=[1, 2]
        ),
        "PLY75": study(ply(75), "Participant", ["Xvalue", "Yvalue"], "Response", "Category"),
        "PLY22": study(
            ply(22), "Participant", ["Frequency", "Orientation"], "Response", "Category"
        ),
        "cat-unlearn": study(
            "cat-unlearn/trials/*.csv", "subject", ["x", "y"], "resp", "cat", labels=["A", "B"]
        ),
    }


def at_fault(fit):
    return fit.misfit().query("missed or above_chance")


def show(name, fit):
    start = time.process_time()
    people = fit.misfit()
    each = (time.process_time() - start) / len(people)
    better = at_fault(fit).better_strategy.value_counts().to_dict()
    print(
        f"  {name}: {len(at_fault(fit))} of {len(people)} named, {better}; "
        f"{'a' if fit.cautions() else 'no'} warning; the largest "
        f"prediction error is {people.prediction_error.max():.2f}; {each * 1e3:.0f} ms a person",
        flush=True,
    )


def real_studies():
    for name, (source, columns) in real().items():
        show(f"{name}, DBM", bj.DBM(source, **columns, block=100).fit_mle(**QUIET))
        show(f"{name}, iDBM", bj.IDBM(source, **columns).fit_mle(**QUIET))


def bayesian():
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    studies = {name: real()[name] for name in ("rings", "PLY22", "PLY75")}
    studies |= {f"simulated switchers {number}": described(switching) for number in range(5)}
    for name, (source, columns) in studies.items():
        for model in (bj.DBM(source, **columns, block=100), bj.IDBM(source, **columns)):
            fit = model.fit(random_seed=1, draws=200, **QUIET)
            show(f"{name}, Bayesian {model.title}", fit)
            bare = replace(fit, idata=fit.idata.drop_nodes("posterior_predictive"))
            show("  without predictive draws", bare)


if __name__ == "__main__":
    for part in (simulated_studies, real_studies, bayesian):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
