from dataclasses import replace
from itertools import product
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.linalg import helmert
from scipy.special import expit, logsumexp, softmax

import bayes_judgment as bj
from bayes_judgment.blockwise.bayes.blocks import integrate_blocks
from bayes_judgment.blockwise.bayes.chain import sum_over_sequences
from bayes_judgment.blockwise.bayes.model import generative_model, sampled_model
from bayes_judgment.categorization.bayes.bound_draws import Bound
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import Linear
from bayes_judgment.inference.bayes.options import SamplerOptions
from tests.categorization.bayes.pymc_tools import check_pymc_tools, log_likelihood, some_draws
from tests.categorization.helpers import COLUMNS, simulated


@pytest.fixture(scope="module")
def model():
    plans = {
        "rule": [bj.Stage("biased_guess"), bj.Stage("1dx", 81, {"criterion": 45})],
        "slope": [bj.Stage("biased_guess"), bj.Stage("glc", 81)],
    }
    data, _ = bj.simulate_categorization(
        plans, participants=8, trials=160, lapse=0.05, missed=0.02, random_seed=1
    )
    strategies = ["guess", "1dx", "glc"]
    return bj.DBM(
        data, block=80, by="condition", category="category", strategies=strategies, **COLUMNS
    )


@pytest.fixture(scope="module")
def fit(model):
    return model.fit(random_seed=1, progressbar=False, cores=1)


@pytest.mark.parametrize("by", ["condition", "condition * part"])
def test_the_likelihood_equals_enumeration_of_each_person_s_strategies(by):
    data = simulated(dict.fromkeys("ab", [bj.Stage("1dx")]), 2, 30)
    # One person does the parts in the opposite order, and another stops early.
    part = (data["trial"] - 1) // 10
    data["part"] = part.where(data["participant"] != "p2", 2 - part)
    data = data.query("participant != 'p3' or part < 2")
    model = bj.DBM(data, block="part", by=by, strategies=["guess", "1dx", "glc"], **COLUMNS)
    rng, study = np.random.default_rng(0), model.study_for("bayes")
    evidence = rng.normal(-900, 2, (11, 3))
    builds = sampled_model(study, evidence), generative_model(study, lambda: evidence)
    point = {name: rng.normal(size=np.shape(x)) for name, x in builds[0].initial_point().items()}

    expected = []
    for person, row in enumerate(model.design.matrix[:, 1]):
        units = [unit for unit, (who, _) in enumerate(study.unit_places) if who == person]
        parts, frequencies = [study.unit_places[unit][1] for unit in units], []
        for part in parts:
            if model.phases:
                cell = model.phases.design.cell_matrix[3 * (person // 2) + part, 1:]
                contrasts = point["log_frequency"] + point["effect"] @ cell
            else:
                contrasts = point["log_frequency"][part] + point["effect"][part, :, 0] * row
            frequencies.append(softmax(contrasts @ helmert(3)))
        log_odds = point["persistence_log_odds"] + point["persistence_effect"][0] * row
        persistence, terms = expit(log_odds + point["persistence_by_block"][parts]), []
        for used in product(range(3), repeat=len(units)):
            chance = frequencies[0][used[0]]
            for step in range(1, len(units)):
                before, after = frequencies[step - 1 : step + 1]
                least = (
                    before + after - np.sqrt((before - after) ** 2 + 0.04**2 * before * after)
                ) / 2
                keep = persistence[step] * least
                joint = np.diag(keep) + np.outer(before - keep, after - keep) / (1 - keep.sum())
                np.testing.assert_allclose(joint.sum(axis=0), after)
                chance *= joint[used[step - 1], used[step]] / before[used[step - 1]]
            terms.append(np.log(chance) + evidence[units, used].sum())
        expected.append(logsumexp(terms))
    for built in builds:
        found = built.compile_logp([built["session"]], sum=False, mode="FAST_COMPILE")(point)
        np.testing.assert_allclose(found[0], expected)


def test_the_sum_over_sequences_has_the_right_gradient():
    rng = np.random.default_rng(0)
    transition, evidence = rng.dirichlet(np.ones(3), (2, 4, 3)), rng.random((2, 4, 3))
    step = 1e-6 * rng.normal(size=transition.shape)
    values, slopes = sum_over_sequences(transition, evidence)
    change = sum_over_sequences(transition + step, evidence)[0] - values
    np.testing.assert_allclose(change, (slopes * step).sum(axis=(1, 2, 3)), rtol=1e-3)


def test_transitions_follow_the_people(fit):
    table = fit.transitions(1, 2).query("before == 'guess'").set_index(["condition", "after"])
    assert table.loc[[("rule", "1dx"), ("slope", "glc")], "mean"].min() > 0.8
    assert table.loc[("rule", "glc"), "high"] == pytest.approx(0.27, abs=0.12)
    to_glc = fit.transition_effects().query("before == 'guess' and after == 'glc'")
    assert to_glc["low"].item() > 0.4


def test_pymc_and_arviz_work_on_a_loaded_fit(fit, tmp_path):
    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    check_pymc_tools(loaded, "transition")
    few = some_draws(fit.idata)
    stored = few["log_likelihood"]["session"]
    np.testing.assert_allclose(log_likelihood(loaded.pymc_model, few), stored)
    # The unfitted model integrates anew, with its own error.
    np.testing.assert_allclose(log_likelihood(loaded.model.pymc_model, few), stored, atol=0.3)


def test_other_responses_are_not_given_the_likelihood_of_the_observed_ones(fit):
    model = fit.pymc_model
    other = model.rvs_to_values[model["session"]].data.copy()
    other[0, 0] = 1 - other[0, 0]
    changed = pm.observe(model, {"session": other})
    with pytest.raises(ValueError, match="only for the responses that were observed"):
        changed.compile_logp(mode="FAST_COMPILE")(model.initial_point())


@pytest.mark.parametrize("kind", ["dbm", "idbm"])
def test_a_fit_without_the_models_variables_is_not_handed_to_pymc(kind):
    saved = bj.load(Path(__file__).parents[1] / "saved_fits" / f"format1-{kind}-bayes.nc")
    with pytest.raises(bj.DataError, match="saved by version 0.1.0"):
        _ = saved.pymc_model


def test_each_block_gets_its_strategy_and_bound(fit):
    people = fit.participants()
    expected = np.where(
        people["block"] == 1, "guess", people["condition"].map({"rule": "1dx", "slope": "glc"})
    )
    assert fit.converged
    assert (people["model"] == expected).mean() > 0.9
    np.testing.assert_allclose(people.filter(regex="^p_(guess|1dx|glc)").sum(axis=1), 1)
    criteria = fit.bounds().query("parameter == 'criterion_x' and block == 2")
    assert criteria["median"].mean() == pytest.approx(45, abs=1)
    assert ((criteria["low"] < 45) & (criteria["high"] > 45)).mean() > 0.7


def test_the_condition_matters_in_the_second_block_alone(fit):
    glc = fit.effects().query("parameter == 'glc'").set_index("block")
    assert glc.loc[1, "low"] < 0 < glc.loc[1, "high"]
    assert glc.loc[2, "low"] > 0.2
    assert fit.terms()["bf10"].gt(3).tolist() == [False, True]
    np.testing.assert_allclose(fit.conditions().groupby(["block", "condition"])["mean"].sum(), 1)


def test_the_answer_mentions_an_effect_that_has_passed_by_the_last_block(fit):
    swapped = replace(fit, evidence=fit.evidence.assign(bf10=[281.0, 0.7], bf10_is_bound=False))
    assert "effect of condition in block 1 (BF10 = 281" in " ".join(swapped.answer())


def test_predictions_follow_the_data_and_people_are_the_unit(fit):
    observed = fit.idata["observed_data"]
    agreement = fit.idata["posterior_predictive"]["response"] == observed["response"]
    late = observed["observed_trial"] > 80
    assert agreement[..., late].mean() > 0.85
    assert agreement[..., ~late].mean() == pytest.approx(0.5, abs=0.03)
    assert (fit.idata["prior_predictive"]["response"] == observed["response"]).mean() < 0.55
    assert az.loo(fit.idata).n_data_points == 16


def test_a_loaded_fit_gives_the_same_tables_and_a_report(fit, tmp_path):
    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table)
    assert "The learning curve" in loaded.report(tmp_path / "fit.html").read_text("utf-8")
    assert "1dx" in loaded.plot_decision_space("p01").axes[1].get_title()


def test_one_strategy_is_refused():
    data, _ = bj.simulate_categorization([bj.Stage("glc")], participants=1, trials=30)
    with pytest.raises(bj.DataError, match="two or more"):
        bj.DBM(data, strategies=["glc"], **COLUMNS).fit()


def test_a_block_that_a_condition_never_did_has_no_results():
    plans = dict.fromkeys(["rule", "slope"], [bj.Stage("1dx")])
    data, _ = bj.simulate_categorization(plans, participants=3, trials=80, random_seed=2)
    data = data.query("condition == 'rule' or trial <= 40")
    model = bj.DBM(data, block=40, by="condition", strategies=["guess", "1dx", "glc"], **COLUMNS)
    fit = model.fit(random_seed=1, progressbar=False, cores=1, predictive=False)
    cells = fit.conditions()
    assert cells["mean"].isna().tolist() == (cells["n"] == 0).tolist()
    assert cells.query("n == 0")[["block", "condition"]].drop_duplicates().shape == (1, 2)
    assert fit.effects().groupby("block")["p_positive"].count().tolist() == [3, 0]
    assert fit.terms()["bf10"].isna().tolist() == [False, True]
    assert len(fit.answer()) == 1


@pytest.mark.parametrize(("rise", "has_slope"), [(0.01, False), (0.5, True)])
def test_a_line_that_may_be_upright_has_no_slope(rise, has_slope):
    draws = np.random.default_rng(0).normal([1, rise, 50, 3, 0.1], 0.02, (400, 5))
    bound = Bound(Linear(), draws, Scale(("x", "y"), np.zeros(2), np.ones(2)))
    medians = {row["parameter"]: row["median"] for row in bound.intervals(0.95, ())}
    assert ("slope" in medians) == has_slope
    assert bound.added_to({})["slope"] == pytest.approx(medians.get("slope", np.nan), nan_ok=True)


@pytest.mark.parametrize("used", ["1dx", "glc"])
def test_a_glc_gets_no_credit_for_imitating_a_rule(used):
    data = simulated({"a": [bj.Stage(used, parameters={"sigma": 3})]}, 1, 200)

    def log_evidence_of_glc(strategies):
        study = bj.DBM(data, strategies=strategies, **COLUMNS).study_for("bayes")
        return integrate_blocks(study, SamplerOptions(1, progressbar=False))[0].log_evidence[1]

    loss = log_evidence_of_glc(["guess", "glc"]) - log_evidence_of_glc(["1dx", "glc"])
    assert loss > 2 if used == "1dx" else abs(loss) < 0.4
