"""A regression with normal priors, whose posterior and Bayes factors are known given its noise."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numba import njit

from bayes_judgment.inference.bayes.priors import Prior
from bayes_judgment.inference.bayes.target import Block, Target
from bayes_judgment.inference.formula import Design

GROUPS = pd.DataFrame({"group": np.repeat(["a", "b", "c"], [8, 12, 16])})
DESIGN = Design("group", GROUPS)
NOISE_RANGE = (0.5, 2.0)


class Data(NamedTuple):
    matrix: np.ndarray
    outcome: np.ndarray


@njit(cache=True, nogil=True)
def kernel(theta, gradient, data):
    noise, total = theta[-1], 0.0
    for i in range(len(data.outcome)):
        residual = data.outcome[i]
        for k in range(len(theta) - 1):
            residual -= data.matrix[i, k] * theta[k]
        total -= 0.5 * (residual / noise) ** 2 + np.log(noise)
        for k in range(len(theta) - 1):
            gradient[k] += residual * data.matrix[i, k] / noise**2
        gradient[-1] += (residual**2 / noise**2 - 1) / noise
    return total


def outcome(gap, seed=0):
    return np.random.default_rng(seed).normal(gap * (GROUPS.group == "c"), 1.0)


def target(values, effect_prior=None):
    blocks = [
        Block("intercept", Prior("Normal", (0, 1))),
        Block("effect", effect_prior or Prior("Normal", (0.1, 0.7)), ("coefficient",)),
        Block("noise", Prior("Uniform", NOISE_RANGE)),
    ]
    coords = {"coefficient": DESIGN.coefficients[1:]}
    return Target(blocks, coords, kernel, Data(DESIGN.matrix, values))


def report(_target, theta, _rng):
    return xr.Dataset({"theta": (("chain", "draw", "parameter"), theta)})
