"""PyMC's and ArviZ's own tools, on a fit as it is."""

import pickle
import warnings
from dataclasses import replace

import arviz as az
import numpy as np
import pymc as pm
import pytensor
import pytest
import xarray as xr
from scipy import stats

import bayes_judgment as bj
from bayes_judgment.judgment.bayes import saving
from bayes_judgment.results import posterior

# Compiling each of PyMC's functions would take longer than running it.
IN_NUMPY = {"compile_kwargs": {"mode": pytensor.compile.Mode("py", "merge")}}
QUIET = {"progressbar": False, **IN_NUMPY}


@pytest.fixture(scope="module")
def simulation():
    alpha = {"exemplar": 0.35, "rule": 0.7}
    return bj.simulate_judgments(people=6, alpha=alpha, sigma=3, repeats=2, random_seed=1)


@pytest.fixture(scope="module")
def fit(simulation):
    return simulation.model().fit(random_seed=1)


@pytest.fixture(autouse=True)
def warnings_are_errors():
    with warnings.catch_warnings(action="error", category=UserWarning):
        warnings.filterwarnings("ignore", "Estimated shape parameter")
        yield


def thinned(fit):
    return fit.idata.isel(draw=slice(None, None, 8))


def test_the_graph_has_people_and_the_observed_judgments(fit):
    source = pm.model_to_graphviz(fit.pymc_model).source
    for name in ("alpha", "s", "sigma", "w0", "w"):
        assert f"\t{name} -> judgment" in source
    assert "alpha_sd -> alpha_latent" in source
    assert [each.name for each in fit.pymc_model.observed_RVs] == ["judgment"]


def test_pymcs_log_likelihood_and_log_prior_are_the_fits(fit):
    idata, settings = thinned(fit), {"model": fit.pymc_model, "extend_inferencedata": False}
    found = pm.compute_log_likelihood(idata, **settings, **QUIET)
    assert found["judgment"].values == pytest.approx(idata["log_likelihood"]["judgment"].values)
    found = pm.stats.compute_log_prior(idata, **settings, **QUIET)
    for name, own in idata["log_prior"].items():
        assert found[name].values == pytest.approx(own.values)


def test_pymcs_predictive_draws_are_distributed_as_the_fits(fit):
    drawn = pm.sample_posterior_predictive(thinned(fit), fit.pymc_model, random_seed=1, **QUIET)
    theirs, ours = (each["posterior_predictive"]["judgment"] for each in (drawn, fit.idata))
    sample = ["chain", "draw"]
    assert (theirs == theirs.round()).all()
    assert np.abs((theirs.mean(sample) - ours.mean(sample)) / ours.std(sample)).max() < 0.25
    assert float((theirs.std(sample) / ours.std(sample)).mean()) == pytest.approx(1, abs=0.02)


def test_pymcs_prior_draws_are_distributed_as_the_fits(fit):
    drawn = pm.sample_prior_predictive(400, fit.pymc_model, random_seed=1, **IN_NUMPY)
    assert set(drawn["prior"]) == set(fit.idata["prior"]) == set(fit.idata["posterior"])
    for group, name in [
        *(("prior", x) for x in fit.idata["prior"]),
        ("prior_predictive", "judgment"),
    ]:
        theirs, ours = (x[group][name].values[0] for x in (drawn, fit.idata))
        assert stats.ks_2samp(*(x.reshape(len(x), -1)[:, 0] for x in (theirs, ours))).pvalue > 1e-3


def test_setting_alpha_to_one_gives_each_persons_own_rule(fit):
    pure = pm.do(fit.pymc_model, {"alpha": np.ones(12)})
    drawn = pm.sample_posterior_predictive(thinned(fit), pure, random_seed=1, **QUIET)
    known, draws = fit.idata["constant_data"], thinned(fit)["posterior"].to_dataset()
    own = draws[["w0", "w"]].sel(participant=known["observation_participant"])
    rule = own["w0"] + (own["w"] * known["observation_cues"]).sum("cue")
    gap = drawn["posterior_predictive"]["judgment"] - rule
    assert np.abs(gap.mean(["chain", "draw"])).max() < 0.8
    assert float(gap.std()) == pytest.approx(3, abs=0.5)


def test_power_scaling_sees_the_prior_of_the_effect(fit):
    table = az.psense_summary(fit.idata, var_names=["alpha_effect", "sigma_mean"])
    assert len(table) == 3
    assert (table[["prior", "likelihood"]] > 0).all(axis=None)


def test_loo_uses_every_draw_and_so_the_right_efficiency(fit):
    draws = fit.idata["posterior"].sizes["draw"]
    assert fit.idata["log_likelihood"].sizes["draw"] == draws
    whole = fit.idata.copy()
    whole["log_likelihood"] = pm.compute_log_likelihood(
        whole, model=fit.pymc_model, extend_inferencedata=False, **QUIET
    )
    ours, theirs = az.loo(fit.idata, pointwise=True), az.loo(whole, pointwise=True)
    assert (ours.n_samples, ours.elpd) == (4 * draws, pytest.approx(theirs.elpd))
    assert ours.pareto_k.values == pytest.approx(theirs.pareto_k.values, abs=1e-6)


def test_a_large_log_likelihood_stays_out_of_the_file_and_comes_back(fit, tmp_path, monkeypatch):
    assert "log_likelihood" in az.from_netcdf(fit.save(tmp_path / "small.nc"))
    monkeypatch.setattr(saving, "MAX_PREDICTIVE_VALUES", posterior.MAX_PREDICTIVE_VALUES // 100)
    path = fit.save(tmp_path / "large.nc")
    assert "log_likelihood" not in az.from_netcdf(path)
    loaded = pickle.loads(pickle.dumps(bj.load(path))).idata["log_likelihood"]["judgment"]
    some = {"chain": 2, "draw": [7, 3], "observation": slice(5, 90, 4)}
    expected = fit.idata["log_likelihood"]["judgment"]
    assert loaded.isel(some).values == pytest.approx(expected.isel(some).values)
    assert loaded.values == pytest.approx(expected.values)


def test_only_a_large_fit_is_saved_in_single_precision(fit, tmp_path, monkeypatch):
    exact = fit.idata.copy(deep=True)
    assert bj.load(fit.save(tmp_path / "small.nc")).idata["posterior"].equals(exact["posterior"])
    monkeypatch.setattr(saving, "MOST_EXACT_OF_PEOPLE", 1000)
    loaded = bj.load(fit.save(tmp_path / "large.nc"))
    assert fit.idata.equals(exact)
    assert loaded.effects().equals(fit.effects())
    assert loaded.idata["posterior_predictive"].equals(exact["posterior_predictive"])
    assert not loaded.idata["posterior"].equals(exact["posterior"])
    xr.testing.assert_allclose(loaded.idata, exact, rtol=1e-7, atol=0)
    assert (tmp_path / "large.nc").stat().st_size < 0.85 * (tmp_path / "small.nc").stat().st_size


@pytest.mark.parametrize("column", ["judgment", "cue1"])
def test_data_far_from_zero_keep_every_digit(simulation, fit, column, monkeypatch):
    monkeypatch.setattr(saving, "MOST_EXACT_OF_PEOPLE", 1000)
    shift = {"judgment": ["judgment", "criterion"], "cue1": ["cue1"]}[column]
    trials, exemplars = (
        table.assign(**{name: table[name] + 1e6 for name in shift if name in table})
        for table in (simulation.trials, simulation.exemplars)
    )
    spec = replace(simulation, trials=trials, exemplars=exemplars).model().specification
    assert saving.lightened(spec, fit.idata)["posterior"].equals(fit.idata["posterior"])


def test_single_precision_in_pytensor_changes_nothing(simulation, fit):
    with pytensor.config.change_flags(floatX="float32", warn_float64="raise"):
        again = simulation.model().fit(random_seed=1)
        assert again.idata["posterior"].equals(fit.idata["posterior"])
        assert again.idata["log_likelihood"].equals(fit.idata["log_likelihood"])
