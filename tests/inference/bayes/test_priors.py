import math

import pymc as pm
import pytest

from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.priors import Prior, Priors, PriorSlot

SLOTS = {
    "effect": PriorSlot(Prior("Normal", (0, 0.5)), "a difference"),
    "spread": PriorSlot(Prior("HalfNormal", (1,)), "an SD", limits=(0, math.inf)),
}


@pytest.mark.parametrize(
    "given",
    [
        "Normal(0, 2)",
        " normal( 0,sigma = 2 )",
        {"sigma": 2},
        {"dist": "Normal", "mu": 0, "sigma": 2},
    ],
)
def test_overrides_take_text_or_a_mapping(given):
    priors = Priors(SLOTS, {"effect": given})
    assert priors == {"effect": Prior("Normal", (0, 2)), "spread": SLOTS["spread"].default}
    assert "effect ~ Normal(0, 2): a difference" in str(priors)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"efect": "Normal(0, 1)"}, "Did you mean 'effect'"),
        ({"effect": "Nromal(0, 1)"}, "Did you mean 'Normal'"),
        ({"effect": "Normal(1)"}, r"Normal\(mu, sigma\)"),
        ({"effect": "Normal(0, x)"}, "not a number"),
        ({"effect": {"sigma": -1}}, "above 0"),
        ({"effect": {"sd": 1}}, "Unknown parameter"),
        ({"effect": "Uniform(2, 1)"}, "no possible values"),
        ({"effect": 0.5}, "Write it as"),
        ({"spread": "Normal(0, 1)"}, "from 0 to inf"),
    ],
)
def test_bad_overrides_name_the_cause(overrides, message):
    with pytest.raises(DataError, match=message):
        Priors(SLOTS, overrides)


def test_pymc_and_scipy_mean_the_same_distributions():
    texts = "Normal(1,2) StudentT(3,1,2) Cauchy(1,2) HalfNormal(2) HalfCauchy(2) LogNormal(1,2)"
    texts += " Exponential(2) Gamma(2,3) Beta(2,3) Uniform(-1,2)"
    priors = [Priors(SLOTS, {"effect": text})["effect"] for text in texts.split()]
    for prior in priors:
        with pm.Model():
            logp = pm.logp(prior.variable("x"), 0.3).eval(mode="FAST_COMPILE")
        assert logp == pytest.approx(prior.distribution.logpdf(0.3), rel=1e-6)
