"""Small data sets and a user's own strategy, for the tests of DBM and iDBM."""

import numpy as np
import pandas as pd
from scipy.special import expit

import bayes_judgment as bj
from bayes_judgment.categorization.strategies import built_in

COLUMNS = {"participant": "participant", "dimensions": ["x", "y"], "response": "response"}


def bound_strategies(dimensions=2, responses=2):
    """The built-in strategies that need no categories, by name."""
    known = built_in(dimensions, responses)
    return {name: each for name, each in known.items() if not each.needs_categories}


def simulated(stages, participants=1, trials=100, seed=0, **options):
    """Simulated trials; `stages` may be one strategy's name."""
    stages = [bj.Stage(stages)] if isinstance(stages, str) else stages
    return bj.simulate_categorization(
        stages, participants=participants, trials=trials, random_seed=seed, **options
    ).data


def one_person(stimuli, said_a):
    """A table with the dimensions d0, d1 and so on."""
    table = pd.DataFrame(stimuli).add_prefix("d")
    return table.assign(participant="p", response=np.where(said_a, "A", "B"))


class Ring(bj.Strategy):
    """A inside a circle around (50, 50). Its first parameter is named like a result column."""

    name = "ring"
    parameters = {"weight": (0.0, 40.0), "sharpness": (0.05, 3.0)}

    def probability(self, parameters, stimuli):
        distance = np.hypot(*(stimuli - 50).T)
        return expit(parameters[:, [1]] * (parameters[:, [0]] - distance))
