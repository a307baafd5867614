"""Default fits of real studies, and of a simulated one that no blend describes.

python -m tests.benchmarks.rulexj_real

Each is fitted again with `s_max=1`, to see whether the answer has said what that would do.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

import bayes_judgment as bj
from bayes_judgment.judgment.analyses.rule_part import rule_distances
from tests.judgment.helpers import CUES
from tests.raw_studies import estimation

OPTIONS = {"random_seed": 701, "cores": 1, "progressbar": False, "predictive": False}


def exemplars_plus_slope(**settings):
    simulation = bj.simulate_judgments(
        process="exemplar", people=40, s=0.08, sigma=2, repeats=3, random_seed=701
    )
    slope = (simulation.trials[CUES] - 0.5) @ [15, 12, 9, 6]
    trials = simulation.trials.assign(judgment=(simulation.trials.judgment + slope).round())
    return replace(simulation, trials=trials).model(**settings)


def estimated(domain, cues):
    study, data = estimation(domain, cues), Path(os.environ["BAYES_JUDGMENT_DATA"])
    return lambda **settings: bj.RulExJ(study.tidy(data), **study.shared, **settings)


def report(name, build):
    fit = build().fit(**OPTIONS)
    study = fit.model.study
    distances = rule_distances(study, fit.unit_parameters()[::20], study.trial_judgment.mean())
    distance = np.median(np.median(distances, axis=0)) / study.trial_judgment.std()
    print(f"\n{name}: distance {distance:.2f}, converged {fit.converged}", *fit.answer(), sep="\n")
    print(fit.limits().round(2), fit.classification()["classified_as"].value_counts().to_dict())
    lifted = build(s_max=1).fit(**OPTIONS, chains=2, draws=500)
    print("s_max=1:", lifted.conditions(parameters="alpha").round(2), flush=True)


if __name__ == "__main__":
    report("Exemplars plus a slope", exemplars_plus_slope)
    report("Food", estimated("food", 14))
    report("Countries", estimated("countries", 10))
    report("Seitz", bj.datasets.get("seitz2025").model)
