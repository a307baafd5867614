"""What PyMC's and ArviZ's tools must do with a fit of DBM or iDBM."""

import warnings

import arviz as az
import numpy as np
import pymc as pm


def some_draws(idata):
    return idata.isel(draw=slice(0, None, 50), missing_dims="ignore")


def log_likelihood(model, idata):
    found = pm.stats.compute_log_likelihood(
        idata, model=model, extend_inferencedata=False, progressbar=False
    )["session"]
    assert found.dims == ("chain", "draw", "participant")
    return found.to_numpy()


def check_pymc_tools(fit, parent):
    """`parent` is a Deterministic that the sessions depend on."""
    model, idata, few = fit.pymc_model, fit.idata, some_draws(fit.idata)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", module="arviz_stats", category=FutureWarning)
        assert f"{parent} --> session" in pm.model_to_mermaid(model)
        prior = pm.sample_prior_predictive(100, model=model, random_seed=1)
        drawn = pm.sample_posterior_predictive(few, model=model, random_seed=1, progressbar=False)
        derived = [each.name for each in model.deterministics if each.name in idata["posterior"]]
        quick = {"progressbar": False, "compile_kwargs": {"mode": "FAST_COMPILE"}}
        again = pm.compute_deterministics(
            few["posterior"].to_dataset(), var_names=derived, model=model, **quick
        )
        top = list(idata["log_prior"])
        log_prior = pm.stats.compute_log_prior(
            few, var_names=top, model=model, extend_inferencedata=False, **quick
        )
        assert az.loo(idata).n_samples == len(fit.pooled(top[0]))
        assert az.psense_summary(idata, var_names=derived)["likelihood"].notna().all()
    for name in derived:
        np.testing.assert_allclose(again[name], few["posterior"][name], atol=1e-12)
    for name in top:
        np.testing.assert_allclose(log_prior[name], few["log_prior"][name], atol=1e-5)
        assert abs(prior["prior"][name].std() / idata["prior"][name].std() - 1) < 0.25

    observed = prior["observed_data"]["session"].to_numpy()
    answered = observed >= 0
    assert observed[answered].tolist() == idata["observed_data"]["response"].to_numpy().tolist()
    for group in (prior["prior_predictive"], drawn["posterior_predictive"]):
        sessions = np.concatenate(group["session"].to_numpy())
        assert ((sessions >= 0) == answered).all()
        assert len(np.unique(sessions, axis=0)) == len(sessions)
        assert abs(sessions[:, answered].mean() - 0.5) < 0.03
