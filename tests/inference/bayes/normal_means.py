"""A regression with normal priors, whose posterior and Bayes factors are known given its noise."""

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from bayes_judgment.inference.bayes.priors import Prior
from bayes_judgment.inference.formula import Design

GROUPS = pd.DataFrame({"group": np.repeat(["a", "b", "c"], [8, 12, 16])})
DESIGN = Design("group", GROUPS)
NOISE_RANGE = (0.5, 2.0)


def outcome(gap, seed=0):
    return np.random.default_rng(seed).normal(gap * (GROUPS.group == "c"), 1.0)


def model(values, effect_prior=None):
    with pm.Model(coords={"coefficient": DESIGN.coefficients[1:]}) as built:
        effect = (effect_prior or Prior("Normal", (0.1, 0.7))).variable("effect", ("coefficient",))
        mean = pm.Normal("intercept") + DESIGN.matrix[:, 1:] @ effect
        pm.Normal("outcome", mean, pm.Uniform("noise", *NOISE_RANGE), observed=pm.Data("y", values))
    return built


def report(values, _rng):
    return xr.Dataset(
        {name: (("chain", "draw", "coefficient")[: x.ndim], x) for name, x in values.items()}
    )
