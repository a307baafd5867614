"""Simulated sessions, written as experiment software writes them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.studies.study_file import read_study
from tests.advice import advised, refusal
from tests.categorization.helpers import COLUMNS, simulated

DATA = simulated("glc", participants=4, trials=60, lapse=0.1).round(2)
DATA = DATA[["participant", "trial", "x", "y", "category", "response"]]
DATA = DATA.assign(phase=np.where(DATA.trial <= 40, "train", "test"), rt=1.0)
IS_SECOND_HALF = DATA.participant.isin(["p3", "p4"])


def idbm(data, **settings):
    return bj.IDBM(data, **COLUMNS | settings)


def assert_same_sessions(model, expected):
    for session, clean in zip(model.sessions, expected.sessions, strict=True):
        np.testing.assert_array_equal(session.responses, clean.responses)
        np.testing.assert_array_equal(session.stimuli, clean.stimuli)


def with_screens(trials, copies_stimulus=False):
    """Instructions, and then a fixation, a response and a feedback row for each trial."""
    other = trials.assign(response=None, rt=None)
    other = other if copies_stimulus else other.assign(x=None, y=None, category=None)
    first = trials.drop_duplicates("participant")[["participant"]].assign(response="space")
    screens = {"instructions": first, "fixation": other, "response": trials, "feedback": other}
    rows = pd.concat([each.assign(screen=name) for name, each in screens.items()])
    rows = rows.sort_index(kind="stable").reset_index(drop=True)
    return rows.assign(row=rows.groupby("participant").cumcount())


SLOW_AND_MISSED = DATA.assign(
    rt=DATA.rt.mask(DATA.trial.isin([1, 20]), 9).mask(DATA.trial == 30),
    response=DATA.response.mask(DATA.trial == 30),
)
SLOW = {"rt": {"above": 5}}


@pytest.mark.parametrize("copies_stimulus", [False, True])
@pytest.mark.parametrize("trial", [None, "row", "trial"])
@pytest.mark.parametrize(
    "selection",
    [
        {"keep": {"screen": "response"}, "drop": SLOW},
        {"drop": {"screen": ["instructions", "fixation", "feedback"], **SLOW}},
    ],
)
def test_screens_take_no_place_and_slow_or_missed_trials_do(copies_stimulus, trial, selection):
    model = idbm(with_screens(SLOW_AND_MISSED, copies_stimulus), trial=trial, **selection)
    assert list(np.flatnonzero(~model.sessions[0].answered) + 1) == [1, 20, 30]
    assert_same_sessions(model, idbm(SLOW_AND_MISSED, drop=SLOW))


@pytest.mark.parametrize("copies_stimulus", [False, True])
@pytest.mark.parametrize("trial", [None, "row"])
@pytest.mark.parametrize("keep", [None, {"rt": {"below": 99}}])
def test_screens_are_found_without_a_column_that_names_them(copies_stimulus, trial, keep):
    rows = with_screens(SLOW_AND_MISSED, copies_stimulus)
    model = idbm(rows, trial=trial, keep=keep, labels=["A", "B"])
    assert_same_sessions(model, idbm(SLOW_AND_MISSED))
    assert model.left_out().rows.sum() + len(model.trials) == len(rows)


@pytest.mark.parametrize("keep", [None, {"screen": "response"}])
def test_a_fixation_cross_with_coordinates_is_no_trial(keep):
    rows = with_screens(SLOW_AND_MISSED)
    rows.loc[rows.screen == "fixation", ["x", "y"]] = 0
    assert_same_sessions(
        idbm(rows, trial=None, keep=keep, labels=["A", "B"]), idbm(SLOW_AND_MISSED)
    )


def test_a_code_is_no_stimulus():
    refusal(lambda: idbm(DATA.assign(x=DATA.x.mask(DATA.trial == 3, -999))), "'-999' may mean")


@pytest.mark.parametrize("trial", [None, "trial"])
def test_a_timeout_with_no_response_row_keeps_its_place(trial):
    rows = with_screens(SLOW_AND_MISSED, copies_stimulus=True)
    rows.loc[(rows.trial == 30) & (rows.screen == "response"), "screen"] = "timelimit"
    model = idbm(rows, trial=trial, keep={"screen": "response"})
    assert_same_sessions(model, idbm(SLOW_AND_MISSED))


def test_screens_make_no_blocks():
    settings = {"keep": {"screen": "response"}, "trial": "row", "block": 30}
    model = bj.DBM(with_screens(DATA), **COLUMNS, **settings)
    assert [len(block.trials) for block in model.sessions[0].blocks] == [30, 30]


def test_a_phase_with_the_same_row_numbers_does_not_fill_the_screens_places():
    train, test = (with_screens(DATA[DATA.phase == phase]) for phase in ("train", "test"))
    rows = pd.concat([train.assign(row=train.row + 1, phase="train"), test.assign(phase="test")])
    model = idbm(rows, trial="row", keep={"phase": "test", "screen": "response"})
    assert_same_sessions(model, idbm(DATA[DATA.phase == "test"]))


def test_flagged_trials_keep_their_place_among_few_distinct_stimuli():
    coarse = DATA.assign(x=(DATA.x > 50) * 1, y=(DATA.y > 50) * 1, ok=DATA.trial % 7 != 3)
    model = idbm(coarse, keep={"ok": True})
    assert list(np.flatnonzero(~model.sessions[0].answered) + 1) == list(range(3, 60, 7))


def test_a_numbered_empty_row_is_a_missed_trial():
    empty = DATA.copy()
    empty.loc[empty.trial == 5, ["x", "y", "response"]] = None
    assert list(np.flatnonzero(~idbm(empty, trial="trial").sessions[0].answered)) == [4]


def test_several_rows_a_trial_are_told_to_select_one():
    build = partial(idbm, with_screens(DATA, True), trial="trial", labels=["A", "B"])
    assert_same_sessions(build(**advised(refusal(build, "twice"), "keep")), idbm(DATA))


PARTS = DATA.assign(trial=DATA.groupby(["participant", "phase"]).cumcount())


@pytest.fixture
def folder(tmp_path):
    for (person, phase), rows in PARTS.groupby(["participant", "phase"]):
        rows[["trial", "x", "y", "response"]].to_csv(tmp_path / f"{person}_{phase}.csv")
    return tmp_path


@pytest.mark.parametrize("trial", ["phase", ["phase", "trial"]])
def test_parts_in_files_of_their_own_need_an_order(folder, trial):
    build = partial(idbm, folder / "{participant}_{phase}.csv", trial=trial)
    model = build(**advised(refusal(build, "different files"), "levels"))
    assert_same_sessions(model, idbm(DATA))
    assert "phase: 'train', 'test'" in repr(model)
    assert_same_sessions(build(keep={"phase": "test"}), idbm(DATA[DATA.phase == "test"]))


def test_files_that_no_column_orders(folder):
    message = refusal(partial(idbm, folder / "{participant}_*.csv"), "which came first")
    model = idbm(folder / "{participant}_{part}.csv", **advised(message, "trial", "levels"))
    assert_same_sessions(model, idbm(DATA))
    listed = idbm([folder / "{participant}_train.csv", folder / "{participant}_test.csv"])
    assert_same_sessions(listed, idbm(DATA))
    assert "'p1_train.csv', 'p1_test.csv'" in repr(listed)


@pytest.mark.parametrize("rows", [PARTS.sort_values("phase"), PARTS.sample(frac=1, random_state=0)])
def test_sorted_or_shuffled_parts_need_an_order(rows):
    build = partial(idbm, trial=["phase", "trial"])
    refusal(partial(build, rows), "in which order")
    ordered = rows.assign(phase=pd.Categorical(rows.phase, ["train", "test"], ordered=True))
    assert_same_sessions(build(ordered), idbm(DATA))
    assert_same_sessions(build(PARTS), idbm(DATA))
    refusal(partial(build, rows), "'test' is not one of", levels={"phase": ["train", "tset"]})


def test_levels_order_selections_blocks_and_factors():
    rows = DATA.sort_values("phase")
    rows["group"] = np.where(rows.participant.isin(["p3", "p4"]), "high", "low")
    levels = {"phase": ["train", "test"], "group": ["LOW", "mid", "high"]}
    last = idbm(rows, trial="trial", levels=levels, keep={"phase": {"last": 1}}, switching="group")
    assert list(last.trials.lengths) == [20] * 4
    assert list(last.people["group"].cat.categories) == ["low", "high"]
    assert len(last.fit_mle().participants()) == 4
    blocks = (
        bj.DBM(rows, **COLUMNS, block="phase", by="group", levels=levels).study_for("mle").blocks
    )
    assert [block.name for block in blocks] == ["phase train", "phase test"]


def pressed(first, second, column="response"):
    """The data with the keys for A and B that each half of the people had."""
    keys = [DATA[column].map(dict(zip("AB", pair, strict=True))) for pair in (first, second)]
    return DATA.assign(version=IS_SECOND_HALF + 1, response=keys[0].mask(IS_SECOND_HALF, keys[1]))


def accuracies(model):
    return [session.accuracy(np.arange(60))["accuracy"] for session in model.sessions]


RIGHT = list((DATA.response == DATA.category).groupby(DATA.participant).mean())


@pytest.mark.parametrize("keys", ["fj", "AB"])
@pytest.mark.parametrize("by", ["version", "participant", "stated"])
def test_counterbalanced_keys(keys, by):
    settings = {"labels_by": by}
    if by == "stated":
        settings = {"labels_by": "version", "labels": {1: list(keys), 2: list(keys[::-1])}}
    model = idbm(pressed(keys, keys[::-1]), category="category", **settings)
    assert accuracies(model) == RIGHT
    assert_same_sessions(model, idbm(DATA))
    assert f"A is {keys[1]!r}, B is {keys[0]!r}, where" in repr(model)
    assert not model.data_notes()


def test_a_column_of_correct_keys_follows_the_same_mapping():
    rows = pressed("fj", "jf").assign(category=pressed("fj", "jf", "category").response)
    labels = {1: ["f", "j"], 2: ["j", "f"]}
    assert accuracies(idbm(rows, category="category", labels=labels, labels_by="version")) == RIGHT


def test_reversed_accuracy_is_never_unremarked():
    fit = bj.DBM(pressed("AB", "BA"), **COLUMNS, category="category").fit_mle()
    assert "far below chance, in all or part of the session, for 'p3', 'p4'." in fit.notes()[0]
    late = simulated("glc", participants=2, trials=300, lapse=0.1)
    assert not idbm(late, category="category").data_notes()
    swapped = late.response.mask(late.trial > 220, late.response.map({"A": "B", "B": "A"}))
    assert "below chance" in repr(idbm(late.assign(response=swapped), category="category"))


def test_keys_are_not_swapped_for_someone_at_chance():
    rows = pressed("fj", "jf")
    rows.loc[rows.participant == "p1", "response"] = ["f", "j"] * 30
    model = idbm(rows, category="category", labels_by="participant")
    assert "Where participant is 'p1', accuracy is too near chance" in model.data_notes()[0]


@pytest.mark.parametrize("labels", [None, ["f", "j"]])
def test_a_second_pair_of_keys_is_told_how_to_list_them(labels):
    build = partial(idbm, pressed("fj", "kd"), category="category")
    message = refusal(build, "2 pairs of keys", labels=labels)
    assert "`missing`" not in message
    assert accuracies(build(**advised(message, "labels"))) == RIGHT


def test_one_person_in_many_with_other_keys_gets_the_same_advice():
    rows = simulated("glc", participants=12, trials=50)
    other = rows.response.mask(rows.participant == "p12", rows.response.map({"A": "y", "B": "x"}))
    build = partial(idbm, rows.assign(response=other))
    model = build(**advised(refusal(build, labels=["A", "B"]), "labels"))
    assert_same_sessions(model, idbm(rows))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"labels": {1: ["f", "j"], 2: ["j", "f"]}}, "name that column in `labels_by`"),
        ({"labels": {1: ["f", "j"]}, "labels_by": "version"}, "'2' has no keys"),
        ({"labels_by": "version"}, "needs the correct answers"),
        ({"labels": [["f", "j"], "j"]}, "2 to 8 different values"),
    ],
)
def test_keys_that_cannot_be_used(settings, message):
    refusal(partial(idbm, pressed("fj", "jf")), message, **settings)


@pytest.mark.parametrize("trial", [None, "trial"])
def test_a_factor_within_people_may_be_reused_ids_only_if_no_trial_number_says_otherwise(trial):
    model = idbm(DATA, trial=trial, switching="phase")
    assert list(model.phases.levels) == ["phase"]
    assert ("participant=" in " ".join(model.data_notes())) == (trial is None)


def test_a_missing_condition_is_no_group():
    groups = DATA.participant.map({"p1": "a", "p2": "b", "p3": "b", "p4": "NA"})
    build = partial(idbm, DATA.assign(group=groups), switching="group")
    message = refusal(build, "column 'group': 'NA' may mean")
    assert build(**advised(message, "drop")).design.cell_labels == ["a", "b"]
    assert build(**advised(message, "not_missing")).design.cell_labels == ["NA", "a", "b"]


@pytest.mark.parametrize("has_one_order", [False, True])
def test_a_person_saved_twice(has_one_order):
    rows = simulated("glc", participants=3, trials=200, lapse=0.4)
    if has_one_order:
        rows[["x", "y"]] = np.tile(rows[["x", "y"]][:200], (3, 1))
    rows = pd.concat([rows, rows[rows.participant == "p2"].assign(participant="p9")])
    assert "cannot be chance: 'p2', 'p9' (200 trials)" in idbm(rows).data_notes()[0]
    assert not idbm(rows, drop={"participant": "p9"}).data_notes()


def test_people_who_follow_one_rule_without_a_slip_are_no_copies():
    one = simulated("glc", trials=200)
    one["response"] = np.where(one.x > one.y, "A", "B")
    assert not idbm(pd.concat([one, one.assign(participant="p2")])).data_notes()


def test_a_study_file_takes_these_settings_and_a_saved_fit_keeps_them(tmp_path):
    rows = pressed("fj", "jf").sort_values("phase")
    rows.assign(group=np.where(rows.version == 1, "NA", "EU")).to_csv(tmp_path / "trials.csv")
    (tmp_path / "study.toml").write_text(
        """
        model = "dbm"
        data = "trials.csv"
        participant = "participant"
        dimensions = ["x", "y"]
        response = "response"
        category = "category"
        by = "group"
        trial = ["phase", "trial"]
        levels = { phase = ["train", "test"], group = ["NA", "EU"] }
        labels_by = "version"
        labels = { 1 = ["f", "j"], 2 = [["j", "k"], "f"] }
        not_missing = ["NA"]
        """
    )
    fit = read_study(tmp_path / "study.toml").fit("mle")
    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    assert list(loaded.participants()["accuracy"]) == RIGHT
    assert_same_sessions(loaded.model, idbm(DATA))
