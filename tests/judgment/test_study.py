import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.judgment.data.study import recording_step
from tests.judgment.helpers import CUES, build, with_training

SIMULATION = bj.simulate_judgments(people=3, alpha={"a": 0.3, "b": 0.8}, repeats=2, random_seed=0)
TRIALS, EXEMPLARS = SIMULATION.trials, SIMULATION.exemplars
WHOLE = with_training(SIMULATION)
PHASES = {"exemplars": {"phase": "train"}, "keep": {"phase": "test"}}


def changed(table, row, column, value):
    table = table.astype({column: object})
    table.loc[row, column] = value
    return table


def test_patterns_summarise_the_trials_in_any_row_order():
    trials = changed(changed(TRIALS, 3, "judgment", -1), 40, "judgment", None)
    model = build(trials.sample(frac=1, random_state=1), EXEMPLARS[::-1], missing=[-1])
    study, groups = model.study, TRIALS.drop([3, 40]).groupby(["participant", *CUES])["judgment"]
    assert study.pattern_count.tolist() == groups.size().tolist()
    assert study.pattern_mean == pytest.approx(groups.mean().to_numpy())
    assert study.pattern_ss == pytest.approx((groups.var(ddof=0) * groups.size()).to_numpy())
    assert np.isfinite(study.pattern_trained).sum() == 6 * 8
    assert model.left_out()["rows"].tolist() == [2]
    in_order = build(trials, EXEMPLARS, missing=[-1]).study
    assert np.array_equal(study.trial_judgment, in_order.trial_judgment)


@pytest.mark.parametrize(
    ("values", "step"),
    [
        ([0, 10, 25], 5),
        ([*range(200), 7.5], 1),
        ([0.1, 0.3, 0.6], 0.1),
        ([1000.5, 1003.5, 1010.5], 1),
    ]
    + [(np.random.default_rng(0).normal(size=20), 0)],
)
def test_the_recording_step(values, step):
    assert recording_step(np.array(values, dtype=float)) == step


def learned(model):
    """The first exemplar's criterion value for each unit."""
    study = model.study
    return [study.exemplar_sets[place].criterion[0] for place in study.unit_set]


def test_exemplar_rows_count_once_and_need_feedback():
    unanswered = WHOLE[:1].assign(cue1=1, cue2=1, cue3=1, cue4=1, criterion=np.nan)
    model = build(pd.concat([WHOLE, WHOLE[:5], unanswered], ignore_index=True), **PHASES)
    assert len(model.exemplars()) == 8
    assert "1 exemplar rows have no criterion" in model.notes[0]


@pytest.mark.parametrize("formula", ["1", "condition"])
def test_exemplars_by_condition_whether_or_not_the_formula_names_it(formula, tmp_path):
    other = EXEMPLARS.assign(condition="B ", criterion=EXEMPLARS["criterion"] + 1)
    pd.concat([EXEMPLARS.assign(condition="a"), other]).to_csv(tmp_path / "exemplars.csv")
    model = build(TRIALS, tmp_path / "exemplars.csv", alpha=formula)
    assert learned(model) == [23] * 3 + [24] * 3
    assert any("descriptive" in note for note in model.notes) == (formula == "condition")


def test_exemplars_by_person():
    own = WHOLE.assign(criterion=WHOLE["criterion"] + WHOLE["participant"].astype(int))
    expected = [24, 25, 26, 27, 28, 29]
    assert learned(build(own, **PHASES)) == expected
    assert learned(build(TRIALS, own[own["phase"] == "train"])) == expected


def test_within_person_cells_share_exemplars_unless_they_have_their_own():
    days = pd.concat([WHOLE.assign(day=1), WHOLE.assign(day=2)], ignore_index=True)
    model = build(days, **PHASES, alpha="condition * day")
    assert model.study.within == ["day"]
    assert model.study.unit_person.tolist() == np.repeat(range(6), 2).tolist()
    assert learned(model) == [23] * 12
    relearned = days.assign(criterion=days["criterion"] * days["day"])
    assert learned(build(relearned, **PHASES, alpha="day")) == [23, 46] * 6
    halves = days[(days["phase"] == "test") | (days["cue1"] == days["day"] - 1)]
    with pytest.raises(bj.DataError, match="exemplars_by"):
        build(halves, **PHASES, alpha="day")
    assert learned(build(halves, **PHASES, alpha="day", exemplars_by=[])) == [23] * 12
    assert learned(build(halves, **PHASES, alpha="day", exemplars_by="day")) == [23, 35] * 6


def test_words_follow_their_levels():
    words = {"cue1": {0: "short", 1: "Long"}}
    trials, exemplars = (t.assign(cue1=t["cue1"].map(words["cue1"])) for t in (TRIALS, EXEMPLARS))
    ordered = build(trials, exemplars, levels={"cue1": ["short", "long"]})
    assert np.array_equal(ordered.study.pattern_mean, build(TRIALS, EXEMPLARS).study.pattern_mean)
    assert set(build(trials, exemplars).exemplars()["cue1"]) == {"short", "Long"}
    with pytest.raises(bj.DataError, match="'cue1' has 3 different words.*'shrot'"):
        build(changed(trials, 2, "cue1", "shrot"), exemplars)


def test_a_far_judgment_is_noted():
    assert "'999'" in build(changed(TRIALS, 3, "judgment", 999), EXEMPLARS).notes[0]


BAD_INPUT = {
    "no column 'cue5'": (TRIALS, {"cues": ["cue1", "cue5"]}),
    "'conditon'. Did you mean 'condition'": (TRIALS, {"alpha": "conditon"}),
    "row 5, column 'judgment': 'abc'": (changed(TRIALS, 5, "judgment", "abc"), {}),
    "row 7, column 'cue2': 'l'": (changed(TRIALS, 7, "cue2", "l"), {}),
    "row 7, column 'cue2': the empty cell": (changed(TRIALS, 7, "cue2", None), {}),
    "There are no exemplars. Select": (TRIALS, {"exemplars": None}),
    "no row has 'training'": (WHOLE, PHASES | {"exemplars": {"phase": "training"}}),
    "no exemplars for participant '1'": (WHOLE[8:], PHASES),
    "no exemplars for participant '4'": (TRIALS, {"exemplars": EXEMPLARS.assign(condition="a")}),
    "column 'criterion': '99' differs from '23'": (
        TRIALS,
        {"exemplars": pd.concat([EXEMPLARS, EXEMPLARS[:1].assign(criterion=99)])},
    ),
    "is 1 or 2 in the trials, but 0 or 1": (TRIALS.assign(cue1=TRIALS["cue1"] + 1), {}),
    "two must differ": (TRIALS, {"exemplars": EXEMPLARS.assign(criterion=5)}),
    "cue 'cue3' never varies": (TRIALS.assign(cue3=1), {}),
    "'cue1', 'cue4' are collinear": (TRIALS.assign(cue4=1 - TRIALS["cue1"]), {}),
    "participant '1', cue 'cue1' never": (TRIALS.query("participant != '1' or cue1 == 0"), {}),
    "participant '1' judged 4": (TRIALS[28:], {}),
    "take 4 patterns": (TRIALS, {"cues": CUES[:2], "exemplars": EXEMPLARS.iloc[[0, 2]]}),
    "from trial to trial": (TRIALS.assign(rt=range(192)), {"alpha": "rt", "covariates": "rt"}),
    "confounded": (TRIALS.assign(twin=TRIALS["condition"]), {"alpha": "condition + twin"}),
    "row 3, column 'condition'.*within=": (
        changed(TRIALS, 3, "condition", "b"),
        {"alpha": "condition"},
    ),
    "Every judgment": (TRIALS.assign(judgment=5), {}),
    "named twice": (TRIALS, {"alpha": "cue1"}),
    "outside the scale": (TRIALS, {"scale": (30, 60)}),
    "`process` must be one of": (TRIALS, {"process": "mix"}),
    "`s_max`": (TRIALS, {"s_max": 2}),
    "`covariates`": (TRIALS, {"covariates": ["repeat"]}),
    "column in `levels`": (TRIALS, {"levels": {"cue9": ["a", "b"]}}),
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input_names_its_cause(message):
    trials, options = BAD_INPUT[message]
    with pytest.raises(bj.DataError, match=message):
        build(trials, **{"exemplars": EXEMPLARS} | options)


def test_printing_shows_what_will_be_fitted():
    text = str(build(WHOLE, **PHASES, alpha="condition", sigma="1", attention="free"))
    for part in ("192", "phase is not 'test'", "sigma", "free attention", "steps of 1", "Priors"):
        assert part in text


def test_a_forgotten_missing_code_is_pointed_out():
    simulation = bj.simulate_judgments(people=10, sigma=15, random_seed=1)
    assert "far from all others" not in repr(simulation.model())
    simulation.trials.loc[::40, "judgment"] = -99
    with pytest.raises(bj.DataError, match="'-99' occurs 4 times"):
        simulation.model()
    fit = simulation.model(not_missing=[-99]).fit_mle()
    assert "4 judgments lie far from all others" in repr(fit)
