"""Simulated people who each use one of the six processes, written without the package's own."""

import numpy as np
import pandas as pd
from scipy import stats

import bayes_judgment as bj
from tests.judgment.helpers import CUES, build, plain_prediction

SIX = ["rule", "exemplar", "blend", "mixture", "mapping", "guess"]
DESIGN = bj.paper_design()
EXEMPLARS = DESIGN.loc[DESIGN["training"], [*CUES, "criterion"]]
#: What people do if they are varied.
VARIANTS = {"attention": "free", "noise": "truncated", "scale": (5, 85), "recall": True}


def mapped(probes):
    """All four cues raise the criterion, and sums beyond the exemplars' take the nearest."""
    medians = EXEMPLARS.groupby(EXEMPLARS[CUES].sum(axis=1))["criterion"].median()
    return medians[probes.sum(axis=1).clip(medians.index.min(), medians.index.max())].to_numpy()


def judgments(process, probes, sigma, rng, alpha, is_varied):
    weights = bj.paper_task().typical_rule() + rng.normal(0, 2, 5)
    learned = EXEMPLARS[CUES].to_numpy(), EXEMPLARS["criterion"].to_numpy()
    share = {"rule": 1, "exemplar": 0, "mixture": rng.random(len(probes)) < alpha}.get(
        process, alpha
    )
    s = rng.uniform(0.05, 0.4) ** (4 * rng.dirichlet(np.full(4, 2)) if is_varied else 1)
    rule, memory = (
        plain_prediction(probes, *learned, x, weights[0], weights[1:], s) for x in (1, 0)
    )
    expected = share * rule + (1 - share) * memory
    if process == "guess":
        expected, sigma = np.full(len(probes), expected.mean()), 14
    expected = mapped(probes) if process == "mapping" else expected
    if not is_varied:
        return rng.normal(expected, sigma).round()
    low, high = ((end - expected) / sigma for end in VARIANTS["scale"])
    given = stats.truncnorm.rvs(low, high, expected, sigma, random_state=rng)
    is_same = (probes[:, None] == learned[0]).all(axis=2)
    recalls = is_same.any(axis=1) & (rng.random(len(probes)) < rng.uniform(0, 0.6))
    return np.where(recalls, is_same @ learned[1], given).round()


def process_users(
    truth, seed, sigma=3.0, repeats=4, shares=(0.5, 0.5), group="all", is_varied=False, **options
):
    """A model of people who use the processes in `truth`. `shares` is the range of α."""
    rng, probes = np.random.default_rng(seed), np.tile(DESIGN[CUES].to_numpy(), (repeats, 1))
    people = [
        pd.DataFrame(probes, columns=CUES).assign(
            participant=person + 1,
            group=np.broadcast_to(group, len(truth))[person],
            judgment=judgments(process, probes, sigma, rng, rng.uniform(*shares), is_varied),
        )
        for person, process in enumerate(truth)
    ]
    trials = pd.concat(people, ignore_index=True)
    return build(trials, EXEMPLARS, not_missing=sorted(set(trials["judgment"])), **options)
