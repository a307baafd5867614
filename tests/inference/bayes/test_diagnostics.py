import numpy as np
import pytest
import xarray as xr
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from bayes_judgment.inference.bayes.diagnostics import diagnose, rhat_and_ess, slowest_fall_short


@pytest.mark.parametrize("length", [201, 1000])
def test_rhat_and_ess_equal_arviz(length):
    noise = np.random.default_rng(0).normal(size=(4, length))
    sticky = [lfilter([1], [1, -memory], noise) for memory in (-0.4, 0, 0.5, 0.95)]
    chain = np.arange(1, 5)[:, None]
    draws = np.array([*sticky, noise + chain, noise * chain, noise.round(), noise > 0.5])
    rhat, ess = rhat_and_ess(draws)
    assert rhat == pytest.approx(array_stats.rhat(draws))
    tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
    assert ess == pytest.approx(np.minimum(array_stats.ess(draws), tail), rel=1e-3)


def test_each_check_can_fail_a_fit():
    good = np.random.default_rng(0).normal(size=(4, 1000))
    calm = np.zeros(good.shape, dtype=bool)

    def check(draws, diverging=calm):
        variables = {"x": draws, "fixed": np.ones(draws.shape)}
        posterior = xr.Dataset({name: (("chain", "draw"), v) for name, v in variables.items()})
        return diagnose(posterior, diverging)

    assert check(good)["converged"]
    assert not check(good + 0.3 * np.arange(4)[:, None])["converged"]
    assert not check(good[:, :50], calm[:, :50])["converged"]
    assert not check(good, good > 2.5)["converged"]
    assert not check(good * 0)["converged"]


@pytest.mark.parametrize(("memory", "converged"), [(0.5, True), (0.95, False)])
def test_one_slow_parameter_among_many_is_found_quickly(memory, converged):
    draws = np.random.default_rng(1).normal(size=(4, 1000, 50)) * np.geomspace(1e-3, 1e3, 50)
    draws[..., 30] = lfilter([1], [1, -memory], draws[..., 30])
    draws[..., :3] = 1
    posterior = xr.Dataset({"x": (("chain", "draw", "person"), draws)})
    assert diagnose(posterior, np.zeros((4, 1000), bool))["converged"] == converged
    assert slowest_fall_short(posterior) != converged
