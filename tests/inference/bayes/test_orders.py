"""Ordered hypotheses, against exact probabilities, and on each model's saved fit."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayes_judgment as bj
from bayes_judgment.inference.bayes.orders import Order
from bayes_judgment.inference.formula import Design

LEVELS = pd.DataFrame({"dose": ["high", "low", "mid"] * 2, "day": ["x"] * 3 + ["y"] * 3})
DESIGN = Design("dose * day", LEVELS)
RNG = np.random.default_rng(0)


@pytest.mark.parametrize("text", ["low < mid < high", "high > low, mid", "x < y", "low<high"])
def test_the_priors_own_draws_give_a_bayes_factor_of_one(text):
    draws = RNG.normal(size=(40_000, len(DESIGN.coefficients))) @ DESIGN.cell_matrix.T
    for each in (draws, 0 * draws):
        assert Order.read(text, DESIGN).evidence(DESIGN, each)["bf_any"] == pytest.approx(
            1, abs=0.05
        )


def test_the_probability_is_that_of_a_normal_orthant():
    means = DESIGN.cells["dose"].map({"low": 0, "mid": 0.5, "high": 1.5}).to_numpy()
    found = Order.read("high > mid > low", DESIGN).evidence(
        DESIGN, RNG.normal(means, 1, (40_000, 6))
    )
    exact = stats.multivariate_normal.cdf([0.5, 1.0], cov=[[1, -0.5], [-0.5, 1]])
    assert found["bf_any"] == pytest.approx(6 * exact, rel=0.02)
    certain = Order.read("low < high", DESIGN).evidence(DESIGN, RNG.normal(means, 0.01, (1000, 6)))
    assert (certain["bf_others"], certain["bf_is_bound"]) == (pytest.approx(99), True)


@pytest.mark.parametrize(
    "text", ["low", "low < mid > high", "low < x", "low < low", "low <= mid", 3]
)
def test_other_text_is_refused(text):
    with pytest.raises(bj.DataError):
        Order.read(text, DESIGN)


@pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["rulexj", "dbm", "idbm"])
def test_every_bayesian_fit_tests_an_order_as_its_effects_do(kind):
    fit = bj.load(Path(__file__).parents[2] / "saved_fits" / f"format1-{kind}-bayes.nc")
    effects = fit.effects()
    first = effects[effects["parameter"] == effects["parameter"][0]]
    found = fit.hypothesis(first["contrast"][0].replace(" - ", " > "))
    ties = (fit.pooled("outcome_effect")[:, 0] == 0).mean() if kind == "idbm" else 0
    expected = first["p_positive"] + ties / 2
    assert found["probability"].tolist() == pytest.approx(expected.tolist(), abs=0.01 + ties / 3)
