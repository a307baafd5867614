"""Processes as a user would write them, and people simulated from one without the package."""

import math

import numpy as np
import pandas as pd

import bayes_judgment as bj
from tests.judgment.helpers import CUES, build


class Multiplicative(bj.Process):
    name = "multiplicative"
    parameters = [
        bj.Parameter("base", range=(0, math.inf), in_judgment_units=True),
        bj.Parameter("factor", range=(0, math.inf), per_cue=True, sd="HalfNormal(0.3)"),
    ]

    def expected(self, probe, person):
        return person.base * (person.factor**probe.cues).prod(axis=-1)


def multipliers(people=10, seed=1):
    """Trials, exemplars, and each person's base and factors. Only the base differs by group."""
    rng, probes = np.random.default_rng(seed), bj.paper_design()[CUES]
    group = np.repeat(["a", "b"], people)
    base = np.where(group == "a", 10, 16) * np.exp(rng.normal(0, 0.1, len(group)))
    factors = np.array([2.0, 1.6, 1.3, 1.1]) * np.exp(rng.normal(0, 0.08, (len(group), 4)))
    parts = [
        probes.assign(
            participant=str(person + 1),
            group=group[person],
            judgment=rng.normal(base[person] * np.prod(factors[person] ** probes, axis=1), 1.5),
        )
        for person in range(len(group))
        for _ in range(2)
    ]
    exemplars = probes[::2].assign(criterion=np.arange(8) * 5.0 + 10)
    return pd.concat(parts, ignore_index=True), exemplars, base, factors


def multiplicative_model(**options):
    return build(*multipliers()[:2], **{"process": Multiplicative(), "alpha": "group"} | options)
