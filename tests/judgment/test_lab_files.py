"""Simulated judgments with the codes, copies and tables of exemplars that labs have."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from tests.advice import advised, refusal
from tests.judgment.helpers import CUES, build

SIMULATION = bj.simulate_judgments(
    people=4, alpha={"a": 0.3, "b": 0.8}, repeats=2, sigma=3, random_seed=0
)
TRIALS, EXEMPLARS = SIMULATION.trials, SIMULATION.exemplars


def with_judgments(*values):
    trials = TRIALS.copy()
    trials.loc[np.arange(len(values)) * 5, "judgment"] = values
    return partial(build, trials, EXEMPLARS)


@pytest.mark.parametrize(
    "codes", [[-1, -1], [999] * 3, [-5] * 2, [-1, -1, -99, -99], [998, 998, 999, 999]]
)
def test_a_repeated_code_is_refused_until_the_user_says_what_it_is(codes):
    model = with_judgments(*codes)
    message = refusal(model, "row 0, column 'judgment'")
    assert len(model(**advised(message, "missing")).trials) == len(TRIALS) - len(codes)
    assert codes[0] in model(**advised(message, "not_missing")).study.trial_judgment


def test_one_slip_does_not_make_a_code_real():
    refusal(with_judgments(*[-1] * 20, -4), r"missing=\[-1\]")


@pytest.mark.parametrize(
    "values", [[0] * 20 + [200] * 20, [-1, -1, -2, -4], [-3, -3, 0, 1], [99, 99, 90], [999]]
)
def test_scale_ends_and_noise_are_no_codes(values):
    assert len(with_judgments(*values)().trials) == len(TRIALS)


def test_a_stated_scale_or_a_negative_criterion_makes_negative_judgments_real():
    assert len(with_judgments(-1, -1)(scale=(-1, 100)).trials) == len(TRIALS)
    trials = TRIALS.assign(judgment=TRIALS.judgment.mask(TRIALS.index < 3, -1))
    assert len(build(trials, EXEMPLARS.assign(criterion=EXEMPLARS.criterion - 30)).trials) == 256


def test_simulated_judgments_are_never_taken_for_codes():
    simulation = bj.simulate_judgments(people=10, sigma=30, scale=(-1, 200), random_seed=0)
    assert -1 in simulation.model().study.trial_judgment


def test_r_s_missing_condition_is_no_third_group(tmp_path):
    trials = TRIALS.assign(condition=TRIALS.condition.mask(TRIALS.participant == "1"))
    trials.to_csv(tmp_path / "trials.csv", na_rep="NA")
    model = partial(build, tmp_path / "trials.csv", EXEMPLARS, alpha="condition")
    message = refusal(model, "'NA' may mean")
    assert model(**advised(message, "drop")).study.designs["alpha"].cell_labels == ["a", "b"]
    assert len(model(**advised(message, "not_missing")).study.designs["alpha"].cells) == 3


def test_none_may_name_a_whole_condition():
    trials = TRIALS.assign(condition=TRIALS.condition.replace("a", "None"))
    assert len(build(trials, EXEMPLARS, alpha="condition").study.designs["alpha"].cells) == 2


@pytest.mark.parametrize(("column", "code"), [(CUES[0], -99), ("criterion", 999)])
def test_a_code_is_no_cue_or_criterion(column, code):
    trials = TRIALS.assign(**{column: TRIALS[column].mask(TRIALS.index < 2, code)})
    model = partial(build, trials, EXEMPLARS)
    assert len(model(**advised(refusal(model, "may mean"), "drop")).trials) == len(TRIALS) - 2


@pytest.mark.parametrize("people", [1, 2])
def test_a_code_is_no_covariate(people):
    age = 20 + TRIALS.participant.astype(int)
    trials = TRIALS.assign(age=age.mask(age <= 20 + people, 999))
    model = partial(build, trials, EXEMPLARS, alpha="age", covariates="age")
    assert len(model(**advised(refusal(model, "'999' may mean"), "drop")).trials.ids) == 8 - people


def test_a_column_of_the_items_does_not_choose_the_exemplars():
    learned = pd.MultiIndex.from_frame(EXEMPLARS[CUES][:6])
    trials = TRIALS.assign(training=pd.MultiIndex.from_frame(TRIALS[CUES]).isin(learned) * 1)
    items = trials.drop_duplicates(CUES)[[*CUES, "criterion", "training"]]
    model = partial(build, trials, exemplars=items, keep={"training": 0})
    message = refusal(model, "10 of the 16 rows")
    assert len(model(**advised(message, "exemplars")).exemplars()) == 6
    assert len(model(**advised(message, "exemplars_by")).exemplars()) == 16
    assert len(model(exemplars_by="training").exemplars()) == 10


def test_one_selected_condition_gets_its_own_exemplars():
    both = pd.concat([EXEMPLARS.assign(condition="a"), EXEMPLARS[:5].assign(condition="b")])
    model = build(TRIALS, both, keep={"condition": "b"})
    assert len(model.exemplars()) == 5
    assert model.describe()["Exemplars matched on"] == "condition"


def test_numbered_items_are_not_participants():
    trials = TRIALS.rename(columns={"participant": "id"})
    items = EXEMPLARS.assign(ID=range(1, 9))
    model = build(trials, items, participant="id")
    assert (len(model.exemplars()), model.describe()["Exemplars matched on"]) == (8, "no column")
    shifted = items.assign(condition="b", cue1=1 - items.cue1)
    model = build(trials, pd.concat([items.assign(condition="a"), shifted]), participant="id")
    assert (len(model.exemplars()), model.describe()["Exemplars matched on"]) == (16, "condition")


@pytest.mark.parametrize("repeats", [1, 4])
def test_a_person_saved_twice(repeats):
    trials = bj.simulate_judgments(people=3, repeats=repeats, sigma=8, random_seed=1).trials
    copy = trials[trials.participant == "2"].assign(participant="7")[::-1]
    fit = build(pd.concat([trials, copy]), EXEMPLARS).fit_mle()
    assert any("cannot be chance: '2', '7'" in note for note in fit.notes())


@pytest.mark.parametrize("rows", [TRIALS, TRIALS.drop_duplicates(["participant", *CUES])])
def test_people_who_know_the_criterion_are_no_copies(rows):
    assert not build(rows.assign(judgment=rows.criterion), EXEMPLARS).notes


def test_an_instruction_row_needs_no_trial_number():
    trials = TRIALS.assign(trial=TRIALS.groupby("participant").cumcount())
    rows = pd.concat([trials[:1][["participant"]], trials], ignore_index=True)
    ledger = build(rows, EXEMPLARS, trial="trial").left_out()
    assert (list(ledger.rows), ledger.reason[0][:11]) == ([1], "not a trial")


def test_an_ordered_categorical_orders_a_cue_and_levels_order_a_factor():
    def worded(table):
        return table.assign(cue1=pd.Categorical.from_codes(table.cue1, ["short", "long"], True))

    levels = {"condition": ["b", "a"]}
    model = build(worded(TRIALS), worded(EXEMPLARS), alpha="condition", levels=levels)
    assert list(model.study.units["condition"].cat.categories) == ["b", "a"]
    plain = build(TRIALS, EXEMPLARS, alpha="condition").fit_mle().participants()
    assert list(model.fit_mle().participants()["w_cue1"]) == pytest.approx(list(plain["w_cue1"]))
