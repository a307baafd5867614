"""Bayesian iDBM with a within-person factor and a known change, on four categories."""

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.switching.bayes.draws import RateFunction
from bayes_judgment.switching.bayes.structure import Structure
from tests.categorization.helpers import COLUMNS, simulated

STRATEGIES = ["biased_guess", "partial_x", "mdc"]


@pytest.fixture(scope="module")
def model():
    plans = {
        "keeps": [bj.Stage("biased_guess"), bj.Stage("mdc", 41)],
        "loses": [bj.Stage("biased_guess"), bj.Stage("mdc", 41), bj.Stage("partial_x", 101)],
    }
    data = simulated(plans, 3, 160, categories="diamond", lapse=0.02, missed=0.01, seed=1)
    data["phase"] = np.where(data["trial"] > 100, "test", "learning")
    settings = {"switching": "condition * phase", "changes": "phase", "strategies": STRATEGIES}
    return bj.IDBM(data, **COLUMNS, trial="trial", category="category", **settings)


@pytest.fixture(scope="module")
def fit(model):
    return model.fit(random_seed=1, progressbar=False, cores=1, drift=False, nodes=0.5)


def test_a_within_person_effect_acts_on_the_rates_of_its_own_phase(model):
    structure = Structure(model.study_for("bayes"))
    rates = RateFunction(structure)
    at = {x.name: np.zeros((1, *x.shape.eval(mode="FAST_COMPILE"))) for x in rates.model.free_RVs}
    at |= {"mean_log_odds": np.array([-15.0]), "speed_spread": np.ones(1)}
    effect = {"rate_effect": np.array([[0.0, 1.0, 0.0]])}
    shift = np.log(rates.of_everyone(at | effect).hazard[0, :, :, 1, 2] / np.exp(-15))
    np.testing.assert_allclose(shift, np.tile([-0.5] * 3 + [0.5] * 3 + [0], (6, 1)), atol=1e-3)
    assert structure.periods.of_trials[0][[0, 99, 104, 110, 159]].tolist() == [0, 2, 6, 3, 5]


def test_each_phase_has_its_outcomes(fit):
    assert fit.converged
    shares = fit.conditions().query("parameter == 'share_mdc'")
    assert shares["phase"].tolist() == ["learning", "test"] * 2
    assert shares["mean"].tolist() == pytest.approx([0.6, 1, 0.6, 0], abs=0.08)
    effects = fit.effects().query("parameter == 'share_mdc'").set_index("contrast")
    assert effects.loc["(loses - keeps) x (test - learning)", "high"] < 0
    adopted = fit.phases().query("phase == 'learning'")["adopted_mdc"]
    assert adopted.mean() == pytest.approx(41, abs=5)


def test_transitions_and_the_known_change(fit):
    stays = fit.transitions(systems=True).query("before == after == 'procedural'")
    assert stays["mean"].tolist() == pytest.approx([1, 0], abs=0.05)
    assert stays["n"].tolist() == pytest.approx([3, 3], abs=0.1)
    changes = fit.changes()
    assert (changes["switches"] > 0.5).tolist() == [False] * 3 + [True] * 3
    assert "changed at 3 of their 6 known changes" in fit.answer()[-1]


def test_replayed_responses_take_all_four_values_and_follow_the_data(fit):
    replays = fit.idata["posterior_predictive"]["response"]
    assert np.unique(replays).tolist() == [0, 1, 2, 3]
    assert (replays == fit.idata["observed_data"]["response"]).mean() > 0.55
    assert not fit.misfit()["missed"].any()


def test_a_loaded_fit_gives_the_same_tables_and_plots(fit, tmp_path):
    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table)
    assert "Each person in each phase" in loaded.report(tmp_path / "fit.html").read_text("utf-8")
    assert "destination_effect" in loaded.pymc_model
