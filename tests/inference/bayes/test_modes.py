"""Chains that jump between a person's modes, against quadrature."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from bayes_judgment.inference.bayes import sampling
from bayes_judgment.inference.bayes.bayes_factors import bayes_factor
from bayes_judgment.inference.bayes.hierarchy import people_around
from bayes_judgment.inference.bayes.modes import scouts
from bayes_judgment.inference.bayes.options import SamplerOptions

SEEN, NOISE, STEEP = np.array([0.5, 0.7, 0.9, 1.0, 1.2, 1.5, 1.9, 2.2]), 0.04, 3.0


@pytest.fixture(scope="module")
def run():
    """Each person has a wide mode above 0 and a narrow one below, with 80 nats or more between."""
    with pm.Model(coords={"person": range(len(SEEN)), "one": [0]}) as model:
        mean, sd = pm.Normal("mean", 0.3, 0.15, dims="one"), pm.LogNormal("sd", -0.4, 0.2)
        own = people_around("own", mean[0], sd, ("person",))
        pm.Normal("seen", pm.math.maximum(own, -STEEP * own), NOISE, observed=SEEN)
    options = SamplerOptions(1, cores=1, progressbar=False, jumps="person")
    return sampling.sample(model, sampling.every_variable(model), options)


def modes(mean):
    """The joint density on a grid of the group's SD, and each person's chance of the lower mode."""
    sd = np.linspace(0.2, 2, 200)[:, None]
    upper, lower = (
        stats.norm.pdf(SEEN, slope * mean, np.hypot(slope * sd, NOISE)) for slope in (1, -STEEP)
    )
    prior = stats.norm.pdf(mean, 0.3, 0.15) * stats.lognorm.pdf(sd, 0.2, scale=np.exp(-0.4))
    return prior * (upper + lower).prod(axis=-1, keepdims=True), lower / (upper + lower)


MEANS = np.linspace(-1, 2.5, 351)[:, None, None]


def test_each_mode_gets_its_exact_weight(run):
    joint, lower = modes(MEANS)
    exact = (joint * lower).sum(axis=(0, 1)) / joint.sum()
    assert run.diagnostics["converged"]
    assert exact.min() > 0.05
    assert (run.values["own"] < 0).mean(axis=(0, 1)) == pytest.approx(exact, abs=0.035)
    assert run.values["mean"].mean() == pytest.approx((joint * MEANS).sum() / joint.sum(), abs=0.03)


def test_the_null_models_chains_jump_too(run):
    joint, lower = modes(0.0)
    *_, positions = run.null_positions(np.eye(run.density.space.size)[:1], run.halves[0])
    values = run.density.space.values(positions)
    exact = (joint * lower).sum(axis=0) / joint.sum()
    assert (values["own"] < 0).mean(axis=0) == pytest.approx(exact, abs=0.08)
    at_zero = joint.sum() / (0.01 * modes(MEANS)[0].sum())
    found = bayes_factor(run, ["mean"], np.ones((1, 1)))[0]
    assert found == pytest.approx(stats.norm.pdf(0, 0.3, 0.15) / at_zero, rel=0.2)


def test_no_chain_starts_where_a_scout_had_no_density(run, monkeypatch):
    space = run.density.space

    def impossible_starts(*arguments, usual=scouts.scattered_starts):
        starts = usual(*arguments)
        starts[:, space.slices["own"]] = 1e200
        return starts

    monkeypatch.setattr(scouts, "scattered_starts", impossible_starts)
    options = replace(run.options, draws=50, tune=80)
    again = sampling.sample(space.model, sampling.every_variable(space.model), options)
    assert np.isfinite(again.draws.statistics["lp"]).all()
    assert not again.draws.statistics["diverging"].any()
