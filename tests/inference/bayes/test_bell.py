"""The normal that a posterior is near, on a posterior that is one."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytest

from bayes_judgment.inference.bayes.bell import Bell
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.sampling import every_variable, sample
from bayes_judgment.inference.bayes.warp import Warp

MEAN, SDS = np.array([1.0, -2.0, 0.5, 0.0]), np.array([0.1, 1.0, 3.0, 1.0])
COVARIANCE = np.outer(SDS, SDS) * 0.9 ** np.abs(np.subtract.outer(range(4), range(4)))
POINTS = np.random.default_rng(0).multivariate_normal(MEAN, COVARIANCE, 200)


@pytest.fixture(scope="module")
def density():
    with pm.Model() as model:
        gap = pm.Flat("x", shape=4) - MEAN
        pm.Potential("bell", -(gap[:, None] * np.linalg.inv(COVARIANCE) * gap).sum() / 2)
    return Density(model)


@pytest.fixture(scope="module")
def bell(density):
    return Bell.fitted(density.for_one_thread(Warp.none()), POINTS)


def test_the_slopes_take_the_sampling_error_out_of_the_fit(bell):
    assert np.abs((bell.mean - MEAN) / SDS).max() < 0.005
    assert bell.covariance_with(np.eye(4)) == pytest.approx(COVARIANCE, rel=0.02)
    assert np.cov(POINTS.T) != pytest.approx(COVARIANCE, rel=0.02)


def test_chains_that_never_moved_have_no_bell(density):
    assert Bell.fitted(density.for_one_thread(Warp.none()), POINTS[[0] * 20]) is None


def test_sheared_coordinates_are_uncorrelated_and_keep_the_density(density, bell):
    warp = Warp.none()._replace(shear=bell.shear)
    coordinates, sheared = warp.coordinates(POINTS), density.for_one_thread(warp)
    assert np.abs(np.corrcoef(coordinates.T) - np.eye(4)).max() < 0.25
    assert warp.positions(coordinates)[0] == pytest.approx(POINTS)
    assert sheared.of_rows(coordinates) == pytest.approx(density(POINTS))
    above, below = (sheared.of_rows(coordinates[0] + step * np.eye(4)) for step in (1e-5, -1e-5))
    assert sheared.slopes(coordinates[:1])[0] == pytest.approx((above - below) / 2e-5, rel=1e-5)


def test_sheared_chains_sample_the_null_model(density):
    options = replace(SamplerOptions.of(random_seed=1, draws=300), low_rank=True)
    run = sample(density.model, every_variable(density.model), options)
    slopes = COVARIANCE[1] / COVARIANCE[1, 1]
    *_, found = run.null_positions(np.eye(4)[1:2], POINTS - POINTS[:, 1:2] * slopes)
    left = np.sqrt(np.diag(COVARIANCE - np.outer(slopes, COVARIANCE[1])))
    assert found.mean(axis=0) == pytest.approx(MEAN - MEAN[1] * slopes, rel=0.03, abs=0.01)
    assert found.std(axis=0) == pytest.approx(left, rel=0.12, abs=1e-9)
