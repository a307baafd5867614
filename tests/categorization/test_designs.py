"""Within-person factors, counterbalanced dimensions and recovery studies, in classical fits."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_rel

import bayes_judgment as bj
from tests.categorization.helpers import COLUMNS, simulated

QUIET = {"progressbar": False, "cores": 1}
SHARP = {"sigma": 3}


@pytest.fixture(scope="module")
def phases():
    """Of 8 people in each condition, 6 or 2 go from a rule to the GLC, and one the other way."""

    def plan(changers):
        def stages(index, _):
            names = (
                ("1dx", "glc")
                if index < changers
                else ("glc", "1dx")
                if index == 7
                else ("glc", "glc")
            )
            return [bj.Stage(name, first) for name, first in zip(names, (1, 121), strict=True)]

        return stages

    data = simulated({"many": plan(6), "few": plan(2)}, 8, 240, seed=5)
    return data.assign(phase=np.where(data["trial"] > 120, "test", "training"))


def fitted(data, model=bj.DBM, **settings):
    strategies = {"strategies": ["guess", "1dx", "glc"]}
    return model(data, **COLUMNS, trial="trial", **strategies | settings).fit_mle(**QUIET)


def test_a_phase_in_the_formula_cuts_the_blocks_and_is_tested_within_people(phases):
    fit = fitted(phases, by="condition * phase")
    shares = fit.conditions().query("parameter == 'glc'").set_index(["condition", "phase"])
    assert shares["count"].to_dict() == {
        ("few", "training"): 6,
        ("few", "test"): 7,
        ("many", "training"): 2,
        ("many", "test"): 7,
    }
    effects = fit.effects().query("parameter == 'glc'").set_index("contrast")
    paired = effects.loc["test - training | condition = many"]
    assert paired["mean"] == 5 / 8
    assert paired["p_value"] == pytest.approx(binomtest(6, 7).pvalue)
    assert fit.terms().query("parameter == 'glc'")["df_den"].tolist() == [14] * 3
    assert "McNemar" in fit.methods()


def test_blocks_are_counted_within_each_phase_and_averaged(phases):
    late = (phases["participant"] == "p05") & (phases["trial"] > 180)
    changed = phases.assign(
        response=phases["response"].mask(late, np.where(phases["x"] < 50, "A", "B"))
    )
    fit = fitted(changed, by="phase", block=60)
    people = fit.participants()
    assert people[["phase", "block"]][:4].values.tolist() == [
        [phase, block] for phase in ("training", "test") for block in (1, 2)
    ]
    share = (people["model"] == "glc").groupby([people["participant"], people["phase"]]).mean()
    expected = ttest_rel(share[:, "test"], share[:, "training"])
    found = fit.effects().query("parameter == 'glc'").squeeze()
    assert found["p_value"] == pytest.approx(expected.pvalue)


def test_blocks_that_we_count_off_can_be_a_factor(phases):
    counted, named = fitted(phases, by="block", block=120), fitted(phases, by="phase")
    assert counted.conditions()["mean"].tolist() == named.conditions()["mean"].tolist()


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (bj.DBM, {"by": "condition", "block": "phase"}),
        (bj.DBM, {"by": "condition * phase"}),
        (bj.IDBM, {"switching": "condition * phase"}),
    ],
)
def test_transitions_count_who_went_where(phases, model, settings, tmp_path):
    fit = fitted(phases, model, **settings)
    table = fit.transitions("training", "test").set_index(["before", "after", "condition"])
    assert table.loc[("glc", "glc", "few"), ["count", "n"]].tolist() == [5, 6]
    assert table.loc[("glc", "1dx", "many"), ["count", "n"]].tolist() == [1, 2]
    interval = binomtest(5, 6).proportion_ci(method="wilson")
    assert table.loc[("glc", "glc", "few"), ["low", "high"]].tolist() == pytest.approx(
        list(interval)
    )
    stays = fit.transition_effects(systems=True).query("before == after == 'procedural'")
    assert stays["mean"].item() == pytest.approx(1 / 2 - 5 / 6)
    assert any("83% [44%, 97%] for few; 50%" in sentence for sentence in fit.answer())
    with pytest.raises(bj.DataError, match="block or phase 'tset'"):
        fit.transitions("training", "tset")
    again = bj.load(fit.save(tmp_path / "fit.nc"))
    pd.testing.assert_frame_equal(again.transitions(), fit.transitions())


def test_classical_idbm_gives_its_outcomes_by_phase(phases):
    fit = fitted(phases, bj.IDBM, switching="phase")
    shares = fit.conditions(confirmed=True).query("parameter == 'share_glc'")["mean"]
    assert shares.tolist() == pytest.approx([8 / 16, 14 / 16], abs=0.03)
    assert len(fit.phases()) == 32
    assert len(fit.plot_switches().axes) == 2


def test_a_switch_at_a_boundary_or_among_dropped_trials_belongs_to_the_later_phase():
    data = simulated([bj.Stage("glc"), bj.Stage("1dx", 161)], 10, 400)
    data["phase"] = np.where(data["trial"] > 160, "test", "learning")
    for drop in (None, {"trial": list(range(161, 301))}):
        table = fitted(data, bj.IDBM, switching="phase", drop=drop).phases(confirmed=True)
        assert table[["ends_in_glc", "switches"]].values.tolist() == [[1, 0], [0, 1]] * 10
        assert table["share_glc"][::2].tolist() == [1] * 10


def test_transitions_follow_time_whoever_comes_first_and_other_orders_are_noted(phases):
    late = phases.query("participant != 'p01' or phase == 'test'")
    for settings in ({"by": "phase"}, {"block": "phase"}):
        assert set(fitted(late, **settings).transitions()["start"]) == {"training"}
    other = phases["trial"].where(phases["participant"] > "p04", 241 - phases["trial"])
    assert "different orders" in fitted(phases.assign(trial=other), by="phase").notes()[0]


def test_counted_blocks_cross_with_phases_and_everyone_alike_is_no_certainty():
    data = simulated([bj.Stage("glc"), bj.Stage("1dx", 151)], 3, 200)
    data["phase"] = np.where(data["trial"] > 100, "test", "learning")
    crossed = fitted(data, by="phase * block", block=50).conditions()
    assert crossed.query("parameter == 'glc'")["mean"].tolist() == [1, 1, 1, 0]
    effect = fitted(data, by="phase", block=50).effects().query("parameter == 'glc'").squeeze()
    assert effect["mean"] == pytest.approx(-0.5)
    assert np.isnan(effect["low"])


def test_people_who_lack_a_phase_are_named(phases):
    fit = fitted(phases.query("participant != 'p01' or phase == 'training'"), by="phase")
    assert "1 of 16 participants lack some level of phase" in " ".join(fit.notes())
    assert fit.conditions()["n"].tolist()[:2] == [16, 15]


def test_a_slip_in_one_cell_is_no_within_person_factor(phases):
    slipped = phases.assign(condition=phases["condition"].mask(phases.index == 3, "few"))
    with pytest.raises(bj.DataError, match="If that is a slip"):
        bj.DBM(slipped, **COLUMNS, by="condition")


def test_idbm_refuses_a_factor_that_varies_by_trial_and_transitions_without_phases(phases):
    with pytest.raises(bj.DataError, match="use DBM"):
        bj.IDBM(phases.assign(cue=phases["trial"] % 2), **COLUMNS, switching="cue")
    with pytest.raises(bj.DataError, match="Name their column in `switching`"):
        fitted(phases[:100], bj.IDBM).transitions()


@pytest.fixture(scope="module")
def counterbalanced():
    """Both groups use x and then y. It is the relevant dimension in the first block only."""
    plans = {
        first: [
            bj.Stage(f"1d{first}", 1, SHARP, categories=f"rb_{first}"),
            bj.Stage(f"1d{first}", 101, SHARP, categories=f"rb_{second}"),
        ]
        for first, second in ("xy", "yx")
    }
    data = simulated(plans, 2, 200, seed=1).assign(part=lambda table: 1 + (table["trial"] > 100))
    rule = np.where((data["condition"] == "x") == (data["part"] == 1), "x", "y")
    return data.assign(rule=rule, version=np.where(rule == "x", 1, 2), y=data["y"] / 1000)


@pytest.mark.parametrize(
    "settings",
    [
        {"relevant_by": "rule"},
        {"relevant_by": "version", "relevant": {1: "x", 2: "y"}},
        {"relevant_by": "version", "category": "category"},
    ],
)
def test_rules_are_named_for_their_relevance_and_reported_in_their_own_units(
    counterbalanced, settings
):
    fit = bj.DBM(counterbalanced, **COLUMNS, block="part", **settings).fit_mle(**QUIET)
    people = fit.participants()
    assert people["model"].tolist() == ["1d_relevant", "1d_irrelevant"] * 4
    assert people["criterion_x"][:4].tolist() == pytest.approx([50] * 4, abs=3)
    assert people["criterion_y"][4:].tolist() == pytest.approx([0.05] * 4, abs=0.003)


def test_idbm_follows_a_rule_across_a_change_of_the_relevant_dimension(counterbalanced):
    fit = bj.IDBM(counterbalanced, **COLUMNS, switching="part", relevant_by="rule").fit_mle(**QUIET)
    assert fit.participants(confirmed=True)["sequence"].tolist() == ["1dx", "1dx", "1dy", "1dy"]
    assert fit.phases(confirmed=True)["share_1d_relevant"].tolist() == [1, 0] * 4
    moved = fit.transitions().query("count > 0")[["before", "after", "count"]]
    assert moved.values.tolist() == [["1d_relevant", "1d_irrelevant", 4]]


def test_relevance_must_be_clear_and_hold_for_a_block(counterbalanced, phases):
    with pytest.raises(bj.DataError, match="Add 'rule' to `block`"):
        bj.DBM(counterbalanced, **COLUMNS, relevant_by="rule")
    with pytest.raises(bj.DataError, match="no single dimension decides"):
        bj.DBM(phases, **COLUMNS, category="category", relevant_by="participant")


def test_a_dimension_may_be_constant_in_a_block(phases):
    data = phases.assign(y=phases["y"].where(phases["phase"] == "test", 3.0))
    fit = bj.DBM(data, **COLUMNS, block="phase").fit_mle(**QUIET)
    training = fit.models().query("phase == 'training'")
    assert set(training["model"]) == {"guess", "biased_guess", "1dx"}
    alone = bj.DBM(data.query("phase == 'training'"), **COLUMNS | {"dimensions": "x"})
    np.testing.assert_allclose(training["bic"], alone.fit_mle(**QUIET).models()["bic"])
    assert "constant in 16 of the participants' blocks" in fit.notes()[0]
    assert len(fit.plot_decision_space("p01").axes) == 2


def test_recovery_shows_what_the_study_s_stimuli_cannot_tell_apart():
    settings = {"category": "category", "strategies": ["guess", "1dx", "1dy", "glc"]}

    def confusions(categories, **options):
        data = simulated([bj.Stage("1dx", parameters=SHARP)], 4, categories=categories)
        return bj.DBM(data, **COLUMNS, **settings).recovery(12, random_seed=1, **QUIET | options)

    diagonal, upright = confusions("ii"), confusions("rb_x", noise=0.2)
    assert np.diag(diagonal.confusions()).min() > 0.8
    assert upright.confusions().loc["glc", "1dx"] > 0.7
    assert upright.confusions().loc["1dy", "1dy"] > 0.8
    assert "glc as 1dx" in repr(upright)
    assert len(upright.plot().axes[0].texts) == 16
    # The real people's σ is 3, in stimuli whose SD is about 14, and they have no lapses.
    assert confusions("ii", lapse=0).participants().query("simulated == '1dx'")[
        "noise"
    ].median() == pytest.approx(3 / 14, abs=0.07)


def test_idbm_s_recovery_counts_false_changes_of_strategy():
    data = simulated("glc", 2, 160, lapse=0.1)
    ages = [{"data": pd.DataFrame({"participant": ["p1", "p2"], "age": 30}), "on": "participant"}]
    result = bj.IDBM(data, **COLUMNS, category="category", join=ages).recovery(
        3, random_seed=1, **QUIET
    )
    assert list(result.confusions().index) == ["biased_guess", "1dx", "1dy", "glc"]
    assert result.confusions().loc["glc", "glc"] == 1
