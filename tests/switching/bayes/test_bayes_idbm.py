import pickle

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from scipy.special import logsumexp, ndtr

import bayes_judgment as bj
from bayes_judgment.inference.bayes import sampling
from bayes_judgment.switching.bayes import fitting, group
from tests.categorization.bayes.pymc_tools import check_pymc_tools, log_likelihood, some_draws

COLUMNS = {"participant": "participant", "dimensions": ["x", "y"], "response": "response"}
QUIET = {"random_seed": 1, "progressbar": False, "cores": 1}
SHORT = QUIET | {"chains": 2, "tune": 100, "draws": 100, "predictive": False}
short_chains = pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")


class Diagonal(bj.Strategy):
    name = "diagonal"
    parameters = {"shift": (-20.0, 20.0)}

    def probability(self, parameters, stimuli):
        return ndtr(stimuli[:, 1] - stimuli[:, 0] - parameters)


@pytest.fixture(scope="module")
def simulated():
    plans = {
        "early": [bj.Stage("1dx"), bj.Stage("glc", (40, 60))],
        "late": [bj.Stage("1dx"), bj.Stage("glc", (120, 140))],
    }
    return bj.simulate_categorization(
        plans, participants=6, trials=200, lapse=0.05, missed=0.05, random_seed=3
    )


@pytest.fixture(scope="module")
def model(simulated):
    settings = {"category": "category", "strategies": ["biased_guess", "1dx", "glc"]}
    return bj.IDBM(simulated.data, switching="condition", **settings, **COLUMNS)


@pytest.fixture(scope="module")
def fit(model):
    return model.fit(**QUIET)


def alone(simulated, **settings):
    data = simulated.data.query("participant == 'p07'")
    return bj.IDBM(data, strategies=["1dx", Diagonal], **settings, **COLUMNS)


def test_sequences_switch_trials_and_bounds_are_recovered(fit, simulated):
    segments, truth = fit.segments(), simulated.truth
    assert fit.converged
    assert segments["strategy"].tolist() == truth["strategy"].tolist()
    assert (segments["first_trial"] - truth["first_trial"]).abs().mean() < 2
    inside = truth["first_trial"].between(segments["first_trial_low"], segments["first_trial_high"])
    assert inside.mean() > 0.9
    assert segments["last_trial"][::2].tolist() == (segments["first_trial"][1::2] - 1).tolist()
    medians = fit.bounds().groupby("parameter")["median"].median()
    assert medians["criterion_x"] == pytest.approx(50, abs=1)
    assert medians["slope"] == pytest.approx(1, abs=0.1)


def test_the_person_tables_agree_with_each_other(fit):
    trials, people, counts = fit.trials(), fit.participants(), fit.switch_counts()
    assert trials["trial"].tolist() == [*range(1, 201)] * 12
    np.testing.assert_allclose(trials[["p_biased_guess", "p_1dx", "p_glc"]].sum(axis=1), 1, 1e-5)
    by_person = trials.groupby("participant")
    np.testing.assert_allclose(by_person["p_glc"].mean(), people["share_glc"], atol=0.01)
    expected = (counts["switches"] * counts["probability"]).groupby(counts["participant"]).sum()
    np.testing.assert_allclose(by_person["p_switch"].sum(), expected, atol=1e-4)
    np.testing.assert_allclose(fit.pooled("switches").mean(axis=0), expected, atol=0.05)
    assert fit.sequences().groupby("participant")["probability"].max().tolist() == pytest.approx(
        people["probability"]
    )


def test_the_conditions_differ_in_when_they_adopt_the_glc(fit, simulated):
    adopted = simulated.truth.query("strategy == 'glc'").groupby("condition")["first_trial"].mean()
    cells = fit.conditions().query("parameter == 'adopted_glc'").set_index("condition")
    assert adopted.between(cells["low"], cells["high"]).all()
    effects = fit.effects().set_index("parameter")
    assert 0 < effects.loc["adopted_glc", "low"] < 80 < effects.loc["adopted_glc", "high"]
    assert effects.loc["switch_to_glc", "mean"] < 0
    terms = fit.terms().set_index("parameter")["bf10"]
    assert terms["switch_to_glc"] == effects.loc["switch_to_glc", "bf10"]
    assert terms["first_strategy"] < 1
    assert terms["timing"] > terms["switch_rate"]
    assert len(terms) == 9
    assert fit.hypothesis("late > early", "adopted_glc")["probability"].item() > 0.97
    narrow = fit.effects(0.5).set_index("parameter")
    assert narrow.loc["adopted_glc", "low"] > effects.loc["adopted_glc", "low"]


def test_predictions_follow_the_data(fit):
    observed = fit.idata["observed_data"]["response"]
    assert (fit.idata["posterior_predictive"]["response"] == observed).mean() > 0.88
    assert (fit.idata["prior_predictive"]["response"] == observed).mean() == pytest.approx(
        0.5, abs=0.03
    )
    assert set(fit.idata["prior"]) < set(fit.idata["posterior"])


def test_arviz_prefers_switching_to_none(model, fit):
    steady = model.fit(allow_switches=False, drift=False, **QUIET)
    assert steady.segments()["last_trial"].tolist() == [200] * 12
    assert (steady.trials()["p_switch"] == 0).all()
    assert "noise" not in steady.trials()
    assert steady.terms()["parameter"].tolist() == ["first_strategy"]
    assert az.compare({"none": steady.idata, "switching": fit.idata}).index[0] == "switching"
    assert fit.idata["log_likelihood"]["session"].dims == ("chain", "draw", "participant")
    few = some_draws(steady.idata)
    np.testing.assert_allclose(
        log_likelihood(steady.pymc_model, few), few["log_likelihood"]["session"]
    )


def test_pymc_and_arviz_work_on_a_loaded_fit(fit, tmp_path):
    check_pymc_tools(bj.load(fit.save(tmp_path / "fit.nc")), "hazard")


def test_the_stored_log_likelihood_is_pymcs_with_the_person_effect_integrated_out(fit):
    widest = fit.idata["posterior"].to_dataset().isel(chain=[0])
    draw = int(widest["person_spread"].argmax("draw").item())
    grid, one = np.linspace(-6, 6, 121), widest.isel(draw=[draw] * 121)
    one = one.assign_coords(draw=range(121))
    one["person_effect"] = 0 * one["person_effect"] + one["person_spread"] * grid
    given = log_likelihood(fit.pymc_model, xr.DataTree.from_dict({"posterior": one}))[0]
    expected = logsumexp(given.T - grid**2 / 2, axis=1) + np.log(0.1 / np.sqrt(2 * np.pi))
    np.testing.assert_allclose(fit.idata["log_likelihood"]["session"][0, draw], expected, atol=0.03)


def test_a_pickled_log_likelihood_is_computed_to_the_same_values(fit):
    session = fit.idata["log_likelihood"]["session"]
    np.testing.assert_allclose(pickle.loads(pickle.dumps(session))[1, 3:6], session[1, 3:6])


def test_the_unfitted_model_has_the_fits_likelihood_without_sampling(model, fit, monkeypatch):
    monkeypatch.delattr(sampling, "NutpieChains")
    few = some_draws(fit.idata)
    found, expected = (log_likelihood(each.pymc_model, few) for each in (model, fit))
    np.testing.assert_allclose(found, expected, atol=0.45)  # each has an integration error to 0.1


def test_pymcs_sessions_follow_the_rates(fit):
    """Everyone guesses at first, and soon takes up a rule on x for good."""
    hazard = np.zeros((12, 6, 3, 3))
    hazard[..., 0, 1] = 0.1
    rates = {"start_probability": np.tile([1.0, 0, 0], (12, 1)), "hazard": hazard}
    rates["course_probability"] = np.eye(6)[[0] * 12]
    sessions = pm.draw(
        pm.do(fit.pymc_model, rates)["session"], 40, random_seed=1, mode="FAST_COMPILE"
    )
    session = fit.model.sessions[0]
    late = np.flatnonzero(session.answered)[-100:]
    with_x = [np.corrcoef(own[late], session.stimuli[late, 0])[0, 1] for own in sessions[:, 0]]
    assert np.mean(np.abs(with_x)) > 0.5


def test_a_loaded_fit_gives_the_same_tables_and_a_report(fit, tmp_path):
    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table)
    page = loaded.report(tmp_path / "fit.html").read_text("utf-8")
    assert "The learning curve" in page
    assert "late - early: the chance of ending in glc" in page


@short_chains
def test_one_person_with_an_own_strategy(simulated):
    fit = alone(simulated).fit(**SHORT)
    assert fit.answer()[0].startswith("The most probable sequence")
    assert fit.segments()["strategy"].tolist() == ["1dx", "diagonal"]
    assert fit.segments()["shift"][1] == pytest.approx(0, abs=4)
    assert fit.effects().empty
    assert "bootstrap" not in fit.methods()
    assert "posterior_predictive" not in fit.idata
    again = alone(simulated).fit(**SHORT | {"cores": 2})
    pd.testing.assert_frame_equal(again.trials(), fit.trials())


@short_chains
def test_a_lone_strategy_can_still_change_its_bound():
    stages = [bj.Stage("1dx", 1, {"criterion": 42}), bj.Stage("1dx", 81, {"criterion": 58})]
    data, _ = bj.simulate_categorization(stages, participants=2, trials=160, random_seed=5)
    fit = bj.IDBM(data, strategies=["1dx"], **COLUMNS).fit(**SHORT)
    assert fit.participants()["sequence"].tolist() == ["1dx > 1dx"] * 2


@short_chains
def test_priors_nodes_and_bins_take_effect(simulated):
    plain = alone(simulated).fit(**SHORT)
    careless = alone(simulated, priors={"lapse": "Uniform(0.3, 0.4)"})
    assert careless.fit(**SHORT).segments()["lapse"].between(0.3, 0.4).all()
    fine = alone(simulated).fit(nodes=4, bins=199, **SHORT).diagnostics()
    assert fine["integration_error"] < plain.diagnostics()["integration_error"]
    assert fine["bins"] == 199
    assert fine["binning_error"] < 1e-3


@short_chains
def test_bins_are_added_until_the_measured_error_is_small(simulated, monkeypatch):
    monkeypatch.setattr(group, "_PILOT_TOLERANCE", np.inf)
    monkeypatch.setattr(fitting, "BINNING_TOLERANCE", 0.0)
    rough = alone(simulated).fit(**SHORT).diagnostics()
    assert not rough["converged"]
    monkeypatch.undo()
    monkeypatch.setattr(group, "_PILOT_TOLERANCE", rough["binning_error"] / 20)
    refined = alone(simulated).fit(**SHORT).diagnostics()
    assert refined["bins"] > rough["bins"] > group.FEWEST_BINS
    assert refined["binning_error"] < rough["binning_error"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"nodes": 0}, "`nodes`"),
        ({"bins": 2.5}, "`bins`"),
        ({"allow_switches": "no"}, "true or false"),
        ({"drift": "no"}, "true or false"),
        ({"drawz": 5}, "draws"),
    ],
)
def test_bad_options_are_refused(model, option, message):
    with pytest.raises(bj.DataError, match=message):
        model.fit(**option)


@short_chains
def test_a_short_session_is_not_an_early_adoption():
    plans = {"early": [bj.Stage("1dx")], "late": [bj.Stage("1dx")]}
    data, _ = bj.simulate_categorization(plans, participants=6, trials=120, random_seed=4)
    data = data.query("condition == 'late' or trial <= 60").rename(columns={"condition": "lapse"})
    model = bj.IDBM(data, switching="lapse", strategies=["biased_guess", "1dx", "glc"], **COLUMNS)
    fit = model.fit(**SHORT)
    assert fit.effects().set_index("parameter").loc["adopted_glc", "mean"] == pytest.approx(
        0, abs=8
    )
    assert any("60 to 120 trials" in note for note in fit.notes())
    assert set(fit.segments()["lapse"]) == {"early", "late"}
    assert "1dx_lapse" in set(fit.segments()) & set(fit.bounds()["parameter"])


def test_a_prior_that_cannot_be_used_is_refused_when_the_model_is_built(simulated):
    for priors in ["lapse", {"laps": "Beta(1, 9)"}, {"lapse": "Normal(0, 1)"}]:
        with pytest.raises(bj.DataError, match="prior"):
            alone(simulated, priors=priors)
