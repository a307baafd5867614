"""Fits with a lapse rate, against a general optimiser and the simulated truth."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

import bayes_judgment as bj
from bayes_judgment.categorization.classical.lapses import fit_with_lapses
from bayes_judgment.categorization.strategies import Conjunction, Linear
from tests.categorization.helpers import Ring, simulated


def responses(stage, lapse, trials):
    data = simulated([stage], trials=trials, lapse=lapse)
    return data[["x", "y"]].to_numpy(), (data.response == "A").to_numpy()


@pytest.mark.parametrize(("sigma", "lapse"), [(8, 0.0), (4, 0.1), (6, 0.4)])
def test_a_linear_bound_reaches_the_optimum(sigma, lapse):
    stimuli, said_a = responses(bj.Stage("glc", parameters={"sigma": sigma}), lapse, 500)

    def nll(point):
        p_a = point[3] / 2 + (1 - point[3]) * norm.cdf(point[0] + (stimuli - 50) @ point[1:3])
        return -np.log(np.where(said_a, p_a, 1 - p_a)).sum()

    truth = [0, -0.7 / sigma, 0.7 / sigma, lapse + 0.01]
    best = minimize(nll, truth, method="Nelder-Mead", bounds=[(None, None)] * 3 + [(1e-9, 1)])
    fit = fit_with_lapses(Linear(), stimuli, said_a)
    assert fit.nll == pytest.approx(best.fun, abs=0.1)
    assert fit.lapse == pytest.approx(best.x[3], abs=0.02)


@pytest.mark.parametrize(
    ("strategy", "stage"),
    [
        (Conjunction(), bj.Stage("conjunction")),
        (Ring(), bj.Stage(Ring(), parameters={"weight": 16, "sharpness": 2})),
    ],
)
def test_any_other_strategy_gets_a_lapse_rate_too(strategy, stage):
    for lapse in (0.05, 0.5):
        fit = fit_with_lapses(strategy, *responses(stage, lapse, 800))
        assert fit.lapse == pytest.approx(lapse, rel=0.25)
