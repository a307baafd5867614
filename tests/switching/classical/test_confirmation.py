"""Switches retested with a lapse rate."""

import pandas as pd
import pytest
from scipy.stats import ttest_ind

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS
from tests.categorization.helpers import COLUMNS, simulated


def fitted(stages, switching="1", strategies=None, **simulation):
    data = simulated(stages, **{"trials": 600} | simulation)
    return bj.IDBM(data, **COLUMNS, switching=switching, strategies=strategies).fit_mle()


@pytest.fixture(scope="module")
def lapsers():
    groups = {name: [bj.Stage("1dx")] for name in ("careful", "lapsing")}
    return fitted(groups, "condition", participants=8, lapse={"careful": 0, "lapsing": 0.05})


def test_a_difference_in_lapses_is_not_claimed_as_one_in_switches(lapsers):
    assert lapsers.effects().set_index("parameter").p_value["switches"] < 0.001
    assert not lapsers.switches().confirmed.any()
    assert set(lapsers.participants(confirmed=True).sequence) == {"1dx"}
    assert "confirmed switches, lapsing - careful is 0.00 (with no" in lapsers.answer()[2]
    found = len(lapsers.switches())
    assert f"{found} of the {found} switches" in lapsers.notes()[-1]
    effect = lapsers.effects(confirmed=True).set_index("parameter").loc["lapse"]
    assert effect.low < 0.05 < effect.high


def test_the_plots_can_leave_out_unconfirmed_switches(lapsers):
    found, confirmed = (lapsers.plot_switches(confirmed=each).axes[0] for each in (False, True))
    assert found.collections[1].get_offsets()[:, 1].min() > 0
    assert confirmed.collections[1].get_offsets()[:, 1].max() == 0


def test_true_switches_are_confirmed_and_the_tables_agree():
    fit = fitted(PAPER_SCENARIOS["suboptimal"], participants=10, lapse=0.1, missed=0.02)
    switches, segments = fit.switches(), fit.segments(confirmed=True)
    assert not switches.confirmed.all()
    assert (fit.participants(confirmed=True).sequence == "biased_guess > 1dx > glc").mean() >= 0.8
    later = segments[segments.first_trial > 1]
    assert later.first_trial.tolist() == pytest.approx([101, 351] * 10, abs=30)
    assert later.first_trial.tolist() == switches.confirmed_trial.dropna().tolist()
    assert later.participant.tolist() == switches.participant[switches.confirmed].tolist()
    assert segments.groupby("participant").n.sum().tolist() == fit.participants().n.tolist()


def test_the_answer_tests_a_delay_on_confirmed_switches():
    groups = {
        "early": [bj.Stage("1dx"), bj.Stage("glc", (100, 140))],
        "late": [bj.Stage("1dx"), bj.Stage("glc", (250, 290))],
    }
    fit = fitted(groups, "condition", participants=6, trials=400, lapse=0.05)
    early, late = (
        own for _, own in fit.participants(confirmed=True).groupby("condition").kept_from
    )
    low, high = ttest_ind(late, early, equal_var=False).confidence_interval()
    assert low < 150 < high
    assert any(f"(95% interval {low:.2f} to {high:.2f}" in each for each in fit.answer())
    pd.testing.assert_frame_equal(fit.tables()["confirmed_effects"], fit.effects(confirmed=True))


@pytest.mark.parametrize(
    ("later", "switches"),
    [
        (bj.Stage("1dx", 301, lapse=0.4), 0),
        (bj.Stage("1dx", 301, {"criterion": 62}), 1),
        (bj.Stage("biased_guess", 301), 1),
    ],
)
def test_a_new_bound_is_confirmed_but_not_a_new_lapse_rate(later, switches):
    fit = fitted([bj.Stage("1dx"), later], participants=4)
    assert fit.participants().switches.min() > 0
    assert fit.participants(confirmed=True).switches.tolist() == [switches] * 4


def test_switches_that_lapses_hide_are_not_called_a_difference():
    stages = PAPER_SCENARIOS["suboptimal"]
    lapse = {"careful": 0.0, "lapsing": 0.7}
    fit = fitted(dict.fromkeys(lapse, stages), "condition", participants=6, lapse=lapse)
    (claim,) = (each for each in fit.answer() if "number of confirmed switches" in each)
    assert "lapses hide switches" in claim
