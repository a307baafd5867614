"""Selecting rows, telling people apart, and ordering their trials."""

import numpy as np
import pandas as pd
import pytest

from bayes_judgment.data import DataError, read_table, select_rows, select_trials

STUDY = pd.DataFrame(
    {
        "subj": ["s10"] * 6 + ["s2"] * 6,
        "group": ["a"] * 6 + ["b"] * 6,
        "phase": (["train"] * 2 + ["test"] * 4) * 2,
        "block": [1, 1, 2, 2, 3, 3, 1, 1, 2, 3, 4, 4],
        "trial": [1, 2, 3, 4, 5, 6] * 2,
        "rt": [9, 1, 2, 8, 1, 2, 1, 2, 1, 2, 1, 7],
        "row": range(12),
    }
)


def trials(data=STUDY, participant="subj", trial="trial", **selection):
    return select_trials(read_table(data, data.columns), participant, trial, **selection)


def rows(selected):
    return sorted(selected.table.numbers("row"))


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"keep": {"phase": " TRAIN"}}, [0, 1, 6, 7]),
        ({"keep": {"block": [1, 4.0], "group": "b"}}, [6, 7, 10, 11]),
        ({"keep": {"rt": {"above": 2, "below": 9}}}, [3, 11]),
        ({"keep": {"rt": {"at_least": 7, "at_most": 8}}}, [3, 11]),
        ({"keep": {"block": {"last": 2}}}, [2, 3, 4, 5, 9, 10, 11]),
        ({"keep": {"block": {"first": 1}, "phase": "test"}}, [2, 3, 8]),
        ({"keep": {"trial": {"last": 1}, "phase": "train"}}, [1, 7]),
        ({"keep": {"phase": {"first": 1}}}, [0, 1, 6, 7]),
        ({"drop": {"subj": "s2", "rt": {"above": 5}}}, [1, 2, 4, 5]),
    ],
)
def test_selections(selection, expected):
    selected = trials(**selection)
    assert rows(selected) == expected
    assert selected.left_out().rows.sum() == len(STUDY) - len(expected)


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"keep": {"phase": "tset"}}, "Did you mean 'test'"),
        ({"drop": {"phase": ["train", "practise"]}}, "no row has 'practise'"),
        ({"keep": {"rt": {"bellow": 5}}}, "Did you mean 'below'"),
        ({"keep": {"rt": {"below": "5"}}}, "takes a number"),
        ({"keep": {"block": {"last": 0}}}, "count of 1 or more"),
        ({"keep": {"phase": {"below": 5}}}, "column 'phase': 'train' is not a number"),
        ({"keep": {"rt": {"below": 0}}}, "No rows are left"),
    ],
)
def test_mistaken_selections(selection, message):
    with pytest.raises(DataError, match=message):
        trials(**selection)


def test_row_order_does_not_matter_when_trials_are_numbered():
    shuffled = trials(STUDY.sample(frac=1, random_state=0), keep={"phase": "test"})
    assert shuffled.ids == ["s2", "s10"]
    assert list(shuffled.table.numbers("row")) == [8, 9, 10, 11, 2, 3, 4, 5]
    assert list(shuffled.position) == [0, 1, 2, 3] * 2


def test_without_trial_numbers_row_order_is_trial_order():
    assert list(trials(STUDY[::-1], trial=None).table.numbers("row")) == list(range(11, -1, -1))


def test_dropped_trials_keep_their_place_even_at_the_ends():
    selected = trials(drop={"rt": {"above": 5}})
    assert list(selected.position) == [0, 1, 2, 3, 4, 1, 2, 4, 5]
    assert list(selected.lengths) == [6, 6]


def test_a_phase_moves_the_ends_of_the_session_but_leaves_gaps_inside_it():
    assert list(trials(keep={"phase": "train"}).lengths) == [2, 2]
    selected = trials(keep={"phase": "test"}, drop={"trial": 4})
    assert list(selected.position) == [0, 2, 3] * 2


def test_trial_numbers_may_start_again_in_a_phase_that_is_left_out():
    data = STUDY.assign(trial=[1, 2, 1, 2, 3, 4] * 2)
    assert list(trials(data, keep={"phase": "test"}).position) == [0, 1, 2, 3] * 2
    assert list(trials(data, trial=["phase", "trial"]).table.numbers("row")[:6]) == [*range(6, 12)]
    with pytest.raises(DataError, match="participant 's10' has trial 1 twice"):
        trials(data)


@pytest.mark.parametrize("days", [["day10", "day9"], ["2024-02-01", "2024-01-31"]])
def test_numbered_labels_and_dates_give_an_order(days):
    data = pd.DataFrame({"subj": 1, "day": days, "row": [0, 1]})
    assert list(trials(data, trial="day").table.numbers("row")) == [1, 0]


def test_leaving_out_reports_rows_and_people():
    selected = trials()
    fewer = selected.leave_out((selected.person == 0) | (selected.position == 1), "no response")
    assert (fewer.ids, fewer.lost, list(fewer.position)) == (["s10"], ["s2"], [0, 2, 3, 4, 5])
    assert fewer.left_out().to_numpy().tolist() == [["no response", 7, "The table, row 6"]]
    assert fewer.slices() == [slice(0, 5)]


def test_reused_ids_are_refused_until_the_group_is_part_of_the_id():
    data = STUDY.assign(subj=1)
    with pytest.raises(DataError, match=r"row 6, column 'group'.*participant=\['group', 'subj'\]"):
        trials(data, trial=None).per_person("group")
    assert trials(data, participant=["group", "subj"]).ids == ["a/1", "b/1"]


def test_files_of_several_people_that_share_ids_need_a_choice(tmp_path):
    for part in "ab":
        (tmp_path / f"{part}.csv").write_text("subj,x\n1,0\n1,0\n2,0\n")
    table = read_table(tmp_path / "{part}.csv", ["subj", "part"])
    with pytest.raises(DataError, match="the id '1' is in the files 'a.csv', 'b.csv'"):
        select_trials(table, "subj")
    assert list(select_trials(table, ["part", "subj"]).lengths) == [2, 1, 2, 1]
    assert list(select_trials(table, "subj", trial="part").lengths) == [4, 2]


def test_an_id_in_another_case_is_a_slip_only_if_it_is_rare():
    assert trials(STUDY.assign(subj=["S10"] + ["s10"] * 5 + ["s2"] * 6)).ids == ["s2", "s10"]
    with pytest.raises(DataError, match="one person or two"):
        trials(STUDY.assign(subj=["a"] * 6 + ["A"] * 6), trial=None)


def test_an_id_is_picked_as_text():
    data = STUDY.assign(subj=np.repeat(["1.1", "1.10", "007"], 4))
    assert trials(data, trial=None, drop={"subj": [1.1, 7]}).ids == ["1.10"]


def test_select_rows_is_independent_of_trials():
    table = read_table(STUDY, STUDY.columns)
    assert list(select_rows(table, {"block": {"last": 1}}, "subj").numbers("row")) == [4, 5, 10, 11]
