"""What keeps a default fit from misleading. All fits share the compiled model of `test_fit`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import bayes_judgment as bj
from bayes_judgment.judgment.bayes import plots, wording
from bayes_judgment.judgment.bayes.misfit import misfit_in_words
from tests.judgment.helpers import CUES

pytestmark = pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")
QUICK = {"random_seed": 1, "chains": 2, "tune": 150, "draws": 200, "predictive": False}
GROUPS = {"between": {"condition": ["a", "b"]}, "people": 8, "repeats": 3, "random_seed": 1}


@pytest.fixture(scope="module")
def sloped():
    """The whole exemplar prediction plus a slope, which is no blend of two plausible judgments."""
    simulation = bj.simulate_judgments(process="exemplar", s=0.08, sigma=2, **GROUPS)
    slope = (simulation.trials[CUES] - 0.5) @ [15, 12, 9, 6]
    trials = simulation.trials.assign(judgment=(simulation.trials.judgment + slope).round())
    return replace(simulation, trials=trials).model().fit(**QUICK)


def test_the_rule_stays_plausible_and_the_answer_first_says_what_decides_alpha(sloped, tmp_path):
    people, judgments = sloped.participants(), sloped.model.study.trial_judgment
    rules = (
        people[["w0"]].to_numpy()
        + people[[f"w_{c}" for c in CUES]].to_numpy() @ bj.paper_design()[CUES].to_numpy().T
    )
    assert np.median(np.sqrt(((rules - judgments.mean()) ** 2).mean(axis=1))) < 4 * judgments.std()
    assert sloped.answer()[0].startswith("The limit on the rule, and not the data")
    assert (sloped.limits().query("limit == 'rule_limit'").moved < -0.05).all()
    assert people.rule_share.median() > people.alpha.median() + 0.15
    assert "soft limit" in sloped.methods()
    assert "short chains also sampled the model without it" in sloped.methods()
    assert bj.load(sloped.save(tmp_path / "fit.nc")).answer() == sloped.answer()


def test_a_ceiling_is_mentioned_only_if_lifting_it_moves_alpha(sloped):
    fitted = pd.DataFrame({"mean": [0.6, 0.6], "low": 0.5, "high": 0.7})
    lifted = pd.DataFrame(
        {
            "limit": "s_max",
            "cell": [0, 1],
            "mean": [0.56, 0.3],
            "low": [0.45, 0.2],
            "high": [0.7, 0.4],
        }
    )
    [said] = wording.deciding_limits(sloped.model.specification, fitted, lifted)
    assert (
        "0.60 to about 0.30 for condition = b, so it could lie anywhere from 0.20 to 0.70" in said
    )
    assert "condition = a" not in said
    assert not wording.deciding_limits(sloped.model.specification, fitted[:1], lifted[:1])


def test_a_second_mode_that_moves_only_an_end_of_the_interval_is_mentioned(sloped):
    fitted = pd.DataFrame({"mean": [0.46], "low": 0.3, "high": 0.69})
    lifted = pd.DataFrame({"limit": "s_max", "cell": [0], "mean": 0.47, "low": 0.28, "high": 0.82})
    [said] = wording.deciding_limits(sloped.model.specification, fitted, lifted)
    assert "anywhere from 0.28 to 0.82" in said


def test_a_fit_from_before_the_limit_is_described_without_it():
    fit = bj.load(Path(__file__).parents[2] / "saved_fits" / "format1-rulexj-bayes.nc")
    assert "soft limit" not in fit.methods()
    assert fit.limits().empty


def test_a_constant_answer_is_no_rule(sloped):
    simulation = bj.simulate_judgments(
        alpha=np.repeat([1.0, 0.5], 8), sigma=np.repeat([0.0, 3], 8), **GROUPS
    )
    trials = simulation.trials
    trials.loc[trials.participant == "1", "judgment"] = 40
    perfect = simulation.model().specification.perfect
    assert perfect.labels[:3] == ["constant", "rule", "rule"]
    assert not perfect.classes["rule"][0]
    labelled = replace(sloped, perfect=["constant", *sloped.perfect[1:]])
    assert labelled.participants().alpha.isna().tolist() == [True] + [False] * 15
    assert "Always gave the same answer: '1'" in str(labelled)


def test_impossible_predictions_are_drawn_and_mentioned():
    simulation, rng = bj.simulate_judgments(random_seed=1), np.random.default_rng(0)
    simulation.trials["judgment"] = rng.exponential(20, len(simulation.trials)).round()
    study = simulation.model().study
    normal = rng.normal(20, 20, (200, len(study.trial_judgment))).round()
    assert "15% of its predictions lie below 0" in misfit_in_words(study, normal)[0]
    assert plots.predictive_check(study, normal).axes[0].get_xlim()[0] < -30
    assert not misfit_in_words(study, rng.exponential(20, normal.shape).round())


@pytest.fixture(scope="module")
def blends():
    simulation = bj.simulate_judgments(alpha={"a": 0.3, "b": 0.7}, sigma=3, **GROUPS)
    return simulation.model().fit(**QUICK)


def test_the_intervals_for_a_new_person_hold_new_people(blends):
    settings = GROUPS | {"people": 200, "repeats": 1, "random_seed": 2}
    fresh = bj.simulate_judgments(alpha={"a": 0.3, "b": 0.7}, sigma=0, step=None, **settings).trials
    for level, least, most in [(0.95, 0.9, 1), (0.5, 0.38, 0.68)]:
        rows = fresh.merge(blends.predict_new_person(level=level), on=["condition", *CUES])
        assert least < rows.judgment.between(rows.low, rows.high).mean() < most


def test_held_out_probes_score_a_little_below_the_true_noise(blends):
    scores = blends.cross_validate(folds=4, tune=100, draws=100)
    assert scores.n.tolist() == [48] * 16
    best = -np.log(3 * np.sqrt(2 * np.pi * np.e))
    assert best - 0.25 < scores.log_score.sum() / scores.n.sum() < best + 0.05


def test_a_one_sided_bayes_factor_is_the_two_sided_one_times_twice_its_probability(blends):
    found = blends.hypothesis("a < b", "s").iloc[0]
    effect = blends.effects(parameters="s").iloc[0]
    assert found.probability == pytest.approx(effect.p_positive)
    assert found.bf10 == pytest.approx(2 * effect.p_positive * effect.bf10)
    assert found.bf_others == pytest.approx(np.exp(special.logit(effect.p_positive)))
    assert blends.hypothesis("b > a").parameter[0] == "alpha"


def test_a_mean_s_near_one_comes_before_any_claim_about_alpha(sloped):
    assert not any("Mean s is" in each for each in sloped.cautions())
    idata = sloped.idata.copy(deep=True)
    idata["posterior"]["s_mean"][..., 1] = 0.9
    flat = replace(sloped, idata=idata)
    (caution,) = (each for each in flat.cautions() if each.startswith("Mean s is 0.90 for"))
    assert "condition = b. " in caution
    assert caution in flat.answer()[:2]
