"""A fit says first when it does not describe people, and only then."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.misfit.scores import correct_guesses, shared_error
from bayes_judgment.categorization.misfit.spans import spans_of_trials
from bayes_judgment.categorization.strategies import Guess
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS
from tests.advice import advised
from tests.categorization.helpers import COLUMNS, Ring, one_person, simulated

pytestmark = pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")

MODELS = pytest.mark.parametrize("model", [bj.DBM, bj.IDBM])
SAVED = Path(__file__).parents[1] / "saved_fits"


def rings(people=2, trials=300):
    """People who are 90% correct on an inner against an outer ring."""
    rng, count = np.random.default_rng(0), people * trials
    inner, angle = rng.random(count) < 0.5, rng.uniform(0, 2 * np.pi, count)
    x, y = rng.normal(np.where(inner, 1, 3), 0.2) * [np.cos(angle), np.sin(angle)]
    said_a = inner ^ (rng.random(count) < 0.1)
    who = np.repeat([f"r{i}" for i in range(people)], trials)
    labels = {"category": np.where(inner, "A", "B"), "response": np.where(said_a, "A", "B")}
    return pd.DataFrame({"participant": who, "x": x, "y": y, **labels})


def whole(session):
    return Span(session, np.flatnonzero(session.answered), Guess(), session.scale())


@MODELS
@pytest.mark.parametrize("category", ["category", None])
def test_a_misfit_comes_first_and_its_advice_cures_it(model, category):
    data = pd.concat([rings(), simulated("glc", 2, 300, lapse=0.2)])
    fit = model(data, **COLUMNS, category=category).fit_mle()
    assert "2 of 4 people ('r0', 'r1')" in fit.answer()[0]
    assert repr(fit).split("\n\n")[1].startswith("WARNING: This fit does not describe")
    assert fit.misfit().better_strategy.tolist() == ["", "", "gqc", "gqc"]
    again = model(data, **COLUMNS, category=category, **advised(fit.answer()[0], "strategies"))
    assert again.fit_mle().cautions() == []


def test_one_person_among_many_gets_a_note_and_no_warning():
    data = pd.concat([rings(1), simulated("glc", 11, 100)])
    fit = bj.DBM(data, **COLUMNS).fit_mle()
    assert fit.answer()[0].startswith("The best-fitting strategy")
    assert "1 of 12 people ('r0')" in fit.notes()[0]


def test_the_advice_does_not_ask_for_a_users_strategy_by_name():
    fit = bj.DBM(simulated("glc", trials=200), **COLUMNS, strategies=["guess", Ring()]).fit_mle()
    assert "Fit again with ['glc'] added to `strategies`." in fit.answer()[0]


def test_the_accuracy_of_guessers_is_reported():
    data = rings()
    fit = bj.DBM(data, **COLUMNS, category="category", strategies=["guess"]).fit_mle()
    correct = (data.response == data.category).mean()
    assert f"guesses are {correct:.0%} correct, where chance is 50%" in fit.answer()[0]


def test_pressing_the_key_of_the_commoner_category_is_no_skill():
    rng = np.random.default_rng(0)
    data = one_person(rng.random((400, 2)), rng.random(400) < 0.9)
    data["category"] = np.where(rng.random(400) < 0.9, "A", "B")
    columns = COLUMNS | {"dimensions": ["d0", "d1"], "category": "category"}
    fit = bj.DBM(data, **columns).fit_mle()
    assert fit.misfit().guess_accuracy[0] > 0.75
    assert fit.cautions() == []


def test_a_pattern_that_no_built_in_strategy_fits_is_reported_too():
    stimuli = np.random.default_rng(0).uniform(0, 4, (600, 2))
    data = one_person(stimuli, stimuli.astype(int).sum(axis=1) % 2 == 0)
    fit = bj.DBM(data, **COLUMNS | {"dimensions": ["d0", "d1"]}).fit_mle()
    assert "No other built-in strategy" in fit.answer()[0]


@MODELS
def test_lapses_and_switches_raise_no_alarm(model):
    data = simulated(PAPER_SCENARIOS["suboptimal"], 8, 600, lapse=(0, 0.5), missed=0.02)
    blocks = {"block": 100} if model is bj.DBM else {}
    assert model(data, **COLUMNS, **blocks, category="category").fit_mle().cautions() == []


def test_both_scores_have_their_stated_mean_and_variance_for_a_true_guesser():
    rng = np.random.default_rng(0)
    data = simulated("guess", trials=120).round(-1)  # so that stimuli repeat
    session = bj.DBM(data, **COLUMNS, category="category").sessions[0]
    spans = [whole(replace(session, responses=1 * (rng.random(120) < 0.7))) for _ in range(500)]
    for scores in (
        [shared_error(span, np.tile([0.3, 0.7], (120, 1))) for span in spans],
        [correct_guesses(span)[0] for span in spans],
    ):
        z = [score.total / score.variance**0.5 for score in scores]
        assert (np.mean(z), np.std(z)) == pytest.approx((0, 1), abs=0.12)


def test_the_prediction_error_estimates_the_true_one():
    fit = bj.DBM(rings(1, 2000), **COLUMNS, strategies=["guess"]).fit_mle()
    assert fit.misfit().prediction_error[0] == pytest.approx(0.9 - 0.5, abs=0.02)


def test_a_new_bound_of_one_strategy_begins_a_span():
    study = bj.IDBM(simulated("1dx", trials=9), **COLUMNS, strategies=["guess", "1dx"])
    p_guess = np.array([0.9, 0.8, 0.1, 0, 0, 0, 0, 0, 0])
    table = pd.DataFrame({"participant": "p1", "p_guess": p_guess, "p_1dx": 1 - p_guess})
    table["p_switch"] = [0, 0.1, 0.8, 0.1, 0, 0.3, 0.4, 0.3, 0]
    (spans,) = spans_of_trials(study.study_for("bayes"), table)
    found = [(span.strategy.name, span.trials[0]) for span in spans]
    assert found == [("guess", 0), ("1dx", 2), ("1dx", 6)]


@pytest.mark.parametrize("kind", ["dbm", "idbm"])
@pytest.mark.parametrize("predictive", [True, False])
def test_a_bayesian_fit_is_held_against_the_responses(kind, predictive):
    fit = bj.load(SAVED / f"format1-{kind}-bayes.nc")
    if not predictive:
        fit = replace(fit, idata=fit.idata.drop_nodes("posterior_predictive"))
    assert fit.cautions() == []
    other = rings(4, 80).assign(condition=np.repeat(["early", "late"], 160))
    wrong = replace(fit, model=type(fit.model)(**fit.model.arguments | {"data": other}))
    assert wrong.answer()[0].startswith("This fit does not describe")
    assert "gqc" in advised(wrong.answer()[0], "strategies")["strategies"]


@MODELS
def test_real_people_who_learn_rings_are_a_misfit(model, real_data):
    columns = {"participant": "subj", "dimensions": ["f1", "f2"], "response": "resp"}
    fit = model(real_data / "rings.csv", **columns, category="c").fit_mle()
    assert "fits better: gqc for" in fit.answer()[0]
