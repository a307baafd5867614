"""Each Bayesian variant under default settings, on data simulated from it.

python -m tests.benchmarks.rulexj_variants [NAME ...]
"""

import sys
import time

import numpy as np
from scipy.spatial.distance import cdist

import bayes_judgment as bj

FIRST_SEED = 3000
PEOPLE = 30
_rng = np.random.default_rng(FIRST_SEED)
ATTENTION = np.exp(_rng.normal(np.log([1.8, 1.2, 0.7, 0.3]), 0.25, (PEOPLE, 4)))
RECALL = _rng.beta(3, 3, PEOPLE)
SMALL = bj.continuous_task(2, 8, 24, random_seed=FIRST_SEED)
# Tied attention is the weights themselves, so they must be small for similarity to be graded.
SMALL = bj.Task(
    *(rows.assign(criterion=rows.criterion / 5) for rows in (SMALL.probes, SMALL.exemplars)),
    SMALL.cues,
)
STUDENT = {"noise": "student"}
TRUNCATED = {"noise": "truncated", "scale": (15, 75)}
EUCLIDEAN = {"distance": "euclidean", "cue_scale": "raw"}
# name: (how the data are simulated, how they are fitted)
VARIANTS = {
    "rule": ({"process": "rule"}, {"process": "rule"}),
    "exemplar": ({"process": "exemplar"}, {"process": "exemplar"}),
    "mixture": ({"process": "mixture", "sigma": 3.0}, {"process": "mixture"}),
    "student": ({"nu": 4}, STUDENT),
    "censored": ({"scale": (25, 65)}, {"scale": (25, 65)}),
    "recall": ({"recall": RECALL}, {"recall": True}),
    "free": ({"attention": ATTENTION, "alpha": 0.4, "sigma": 3.0}, {"attention": "free"}),
    "tied": (
        {"task": SMALL, "attention": "tied", "sigma": 0.6, "step": 0.1},
        {"attention": "tied"},
    ),
    "within": ({"within": {"phase": ["a", "b"]}, "alpha": {"a": 0.4, "b": 0.7}}, {}),
    "ten cues": (
        {"task": bj.continuous_task(10, 12, 80, FIRST_SEED), "nu": 3, "repeats": 1},
        STUDENT,
    ),
    "lognormal": ({"noise": "lognormal", "sigma": 0.12}, {"noise": "lognormal"}),
    "truncated": (TRUNCATED, TRUNCATED),
    "retrieval": ({"sigma": 3.0}, {"retrieval": True}),
    "euclidean": ({"task": bj.continuous_task(4, 12, 30, FIRST_SEED)} | EUCLIDEAN, EUCLIDEAN),
}


def add_retrieval(simulation, rng):
    """Replace some judgments with the value of one exemplar, drawn by its similarity."""
    trials, learned, truth = simulation.trials, simulation.exemplars, simulation.truth
    truth["retrieval"] = rng.beta(3, 6, len(truth))
    own = truth.set_index("participant").loc[trials["participant"]]
    distance = cdist(trials[simulation.cues], learned[simulation.cues], "cityblock")
    drawn = (np.log(own[["s"]].to_numpy()) * distance + rng.gumbel(size=distance.shape)).argmax(1)
    retrieves = rng.random(len(trials)) < own["retrieval"].to_numpy()
    trials.loc[retrieves, "judgment"] = learned["criterion"].to_numpy()[drawn][retrieves]


def check(name, seed):
    simulated, fitted = VARIANTS[name]
    settings = {"people": PEOPLE, "repeats": 3, "sigma": 5.0, "random_seed": seed} | simulated
    simulation, started = bj.simulate_judgments(**settings), time.process_time()
    if name == "retrieval":
        add_retrieval(simulation, np.random.default_rng(seed))
    fit = simulation.model(**fitted).fit(random_seed=seed, predictive=False, cores=1)
    checks, people = fit.diagnostics(), fit.participants()
    print(
        f"{name}: R-hat {checks['max_rhat']:.3f}, ESS {checks['min_ess']:.0f}, "
        f"{checks['divergences']} divergences in 4 x {checks['draws']} draws, "
        f"{time.process_time() - started:.0f} CPU s"
    )
    groups = {}
    for column in simulation.truth:
        if f"{column}_low" in people:
            groups.setdefault(column.partition("_")[0], []).append(column)
    for group, columns in groups.items():
        truth, mean = simulation.truth[columns].to_numpy(), people[columns].to_numpy()
        low, high = (people[[f"{c}_{end}" for c in columns]].to_numpy() for end in ("low", "high"))
        print(
            f"  {group}: r {np.corrcoef(truth.ravel(), mean.ravel())[0, 1]:.2f}, bias "
            f"{(mean - truth).mean():.3f}, "
            f"coverage {((low <= truth) & (truth <= high)).mean():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    for seed, name in enumerate(VARIANTS, start=FIRST_SEED):
        if name in (sys.argv[1:] or VARIANTS):
            check(name, seed)
