import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS
from tests.categorization.helpers import COLUMNS, Ring, simulated

REVERSAL = [bj.Stage("1dx"), bj.Stage("1dx", 121, {"side": 1})]


@pytest.fixture(scope="module")
def data():
    groups = {
        "early": [bj.Stage("1dx"), bj.Stage("glc", (100, 140))],
        "late": [bj.Stage("1dx"), bj.Stage("glc", (250, 290))],
    }
    return simulated(groups, participants=6, trials=400, lapse=0.02)


@pytest.fixture(scope="module")
def noisy():
    return simulated(PAPER_SCENARIOS["suboptimal"], participants=12, trials=600, lapse=0.3)


@pytest.fixture(scope="module")
def study(data):
    return bj.IDBM(data, **COLUMNS, switching="condition", category="category").fit_mle()


def test_most_of_the_papers_responders_are_recovered():
    data = simulated(PAPER_SCENARIOS["suboptimal"], participants=30, trials=600)
    people = bj.IDBM(data, **COLUMNS).fit_mle().participants()
    assert (people.sequence == "biased_guess > 1dx > glc").mean() >= 0.8
    assert people.switches.mean() == pytest.approx(2.06, abs=0.25)
    assert people.kept_from_glc.median() == pytest.approx(351, abs=4)


def test_one_persons_segments_and_overall_bic():
    data = simulated(PAPER_SCENARIOS["suboptimal"], trials=600, seed=1)
    fit = bj.IDBM(data, **COLUMNS).fit_mle()
    segments = fit.segments()
    assert segments.strategy.tolist() == ["biased_guess", "1dx", "glc"]
    assert segments.first_trial.tolist() == pytest.approx([1, 101, 351], abs=6)
    assert segments.last_trial.tolist() == [*(segments.first_trial[1:] - 1), 600]
    assert segments.criterion_x[1] == pytest.approx(50, abs=1)
    assert segments.slope[2] == pytest.approx(1, abs=0.3)
    assert fit.switches().trial.tolist() == segments.first_trial[1:].tolist()
    person = fit.participants().iloc[0]
    assert person.bic == pytest.approx(2 * segments.nll.sum() + (1 + 2 + 3 + 2) * np.log(600))
    assert fit.models().query("best").model.tolist() == ["idbm"]


def test_whole_session_bic_is_that_of_dbm(data, study):
    whole = bj.DBM(data, **COLUMNS, strategies=study.names).fit_mle().participants()
    assert study.participants().dbm_model.tolist() == whole.model.tolist()
    np.testing.assert_allclose(study.participants().dbm_bic, whole.bic)


def test_condition_effects_are_welch_tests(study):
    people = study.participants()
    effects = study.effects().set_index("parameter")
    for name in ("switches", "kept_from_glc"):
        early, late = (own.dropna() for _, own in people.groupby("condition")[name])
        assert effects.p_value[name] == pytest.approx(ttest_ind(late, early, equal_var=False)[1])
    assert effects.low["kept_from_glc"] < 150 < effects.high["kept_from_glc"]
    assert study.terms().set_index("parameter").p_value["kept_from_glc"] < 0.01


def test_people_who_end_in_another_strategy_count_as_never_or_are_left_out():
    def plan(index, rng):
        return [bj.Stage("1dx"), bj.Stage("1dy", [80, 120, 999][index])]

    fit = bj.IDBM(simulated(plan, participants=3, trials=200), **COLUMNS).fit_mle()
    kept = fit.participants().kept_from_1dy
    assert kept.tolist() == [pytest.approx(80, abs=5), pytest.approx(120, abs=5), 201]
    means = fit.conditions().set_index("parameter")["mean"]
    assert means["ends_in_1dy"] == pytest.approx(2 / 3)
    assert means["kept_from_1dy"] == pytest.approx(kept.mean())
    assert means["kept_from_1dy_if_kept"] == pytest.approx(kept[:2].mean())


def test_a_new_bound_is_a_switch_but_the_strategy_is_kept():
    person = bj.IDBM(simulated(REVERSAL, trials=240), **COLUMNS).fit_mle().participants().iloc[0]
    assert (person.sequence, person.switches, person.switches_between) == ("1dx > 1dx", 1, 0)
    assert person.kept_from == person.kept_from_1dx == 1


@pytest.mark.parametrize(("response", "name"), [(None, "glc"), ("A", "biased_guess")])
def test_no_switch(response, name):
    data = simulated("glc", trials=300)
    fit = bj.IDBM(data.assign(response=response or data.response), **COLUMNS).fit_mle()
    assert fit.segments()[["strategy", "first_trial", "last_trial"]].values.tolist() == [
        [name, 1, 300]
    ]
    assert fit.switches().empty
    assert fit.participants().bic[0] == pytest.approx(fit.participants().dbm_bic[0])


def test_a_session_shorter_than_the_window_is_not_counted_as_no_switch(tmp_path):
    data = simulated(REVERSAL, participants=2, trials=240)
    fit = bj.IDBM(data[(data.participant == "p1") | (data.trial <= 60)], **COLUMNS).fit_mle()
    assert fit.participants().sequence.tolist() == ["1dx > 1dx", "1dx"]
    assert fit.conditions().query("parameter == 'switches'")[["mean", "n"]].values.tolist() == [
        [1, 1]
    ]
    assert "'p2'" in fit.notes()[1]
    short = bj.IDBM(data[data.trial <= 60], **COLUMNS).fit_mle()
    assert "under 114 responses" in short.report(tmp_path / "a.html").read_text(encoding="utf-8")


def test_missed_trials_move_the_trial_numbers_and_nothing_else():
    data = simulated(REVERSAL, trials=240)
    gap = data[:20].assign(response=None, x=np.nan)
    gappy = pd.concat([gap[:2], data[:50], gap, data[50:], gap[:3]])
    plain, shifted = (bj.IDBM(each, **COLUMNS).fit_mle().segments() for each in (data, gappy))
    assert shifted.first_trial.tolist() == [1, plain.first_trial[1] + 22]
    assert shifted.last_trial.tolist() == [plain.last_trial[0] + 22, 265]
    assert shifted[["n", "nll", "bound"]].equals(plain[["n", "nll", "bound"]])


def test_a_stretch_is_named_from_all_its_trials_not_from_its_first_few(noisy):
    fit = bj.IDBM(noisy, **COLUMNS).fit_mle()
    segments, switches = fit.segments(), fit.switches()
    assert switches.before.tolist() == segments.strategy[segments.last_trial < 600].tolist()
    assert (switches.after.to_numpy() != segments.strategy[segments.first_trial > 1]).any()
    for last in segments[segments.last_trial == 600].itertuples():
        own = noisy[(noisy.participant == last.participant) & (noisy.trial >= last.first_trial)]
        best = bj.DBM(own, **COLUMNS, strategies=fit.names).fit_mle().participants()
        assert best.model[0] == last.strategy


@pytest.mark.parametrize(
    "setting", [{"window": 300}, {"run": 60}, {"variance": 0.1}, {"shortest": 5}]
)
def test_each_setting_takes_effect(noisy, setting):
    model = bj.IDBM(noisy, **COLUMNS)
    assert not model.fit_mle().switches().equals(model.fit_mle(**setting).switches())


@pytest.mark.parametrize(
    "setting", [{"window": 0}, {"run": 1.5}, {"variance": 0}, {"shortest": ""}]
)
def test_bad_settings(data, setting):
    with pytest.raises(bj.DataError, match=next(iter(setting))):
        bj.IDBM(data, **COLUMNS).fit_mle(**setting)


def test_a_users_strategy_and_the_conjunction_take_part():
    ring = bj.Stage(Ring(), 61, {"weight": 16, "sharpness": 2})
    data = simulated([bj.Stage("conjunction"), ring], trials=130)
    fit = bj.IDBM(data, **COLUMNS, strategies=["guess", "conjunction", Ring()]).fit_mle(run=5)
    assert fit.segments().strategy.tolist() == ["conjunction", "ring"]
    assert fit.switches().trial[0] == pytest.approx(61, abs=5)


def test_a_loaded_fit_has_the_same_tables_and_plots(study, tmp_path):
    loaded = bj.load(study.save(tmp_path / "fit.nc"))
    for name, table in study.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table)
    assert loaded.plot_strategies().axes[0].images[0].get_array().shape == (6, 400, 4)
    assert loaded.plot_switches().axes[1].get_ylabel() == "Trial from which glc is kept"
    first = loaded.segments().iloc[0]
    title = f"p01, trials 1 to {first.last_trial}\n{first.strategy}"
    assert loaded.plot_decision_space("p01").axes[0].get_title() == title
