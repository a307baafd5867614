import pickle

import pytest

from bayes_judgment import DataError
from tests.toy import DATA, Means


def test_printing_shows_counts_the_ledger_and_the_models_own_lines():
    lines = [
        " ".join(line.split()) for line in repr(Means(DATA, drop={"y": [0, 1, 5]})).split("\n")
    ]
    assert "Participants 4" in lines
    assert "Trials 7 (1 to 2 each)" in lines
    assert "Participants with no trial left '<img src=x onerror=alert(1)>'" in lines
    assert "Rows left out 3: y is one of '0', '1', '5' (drop); first in The table, row 0" in lines
    assert "Priors mean: flat" in lines


def test_a_misspelt_setting_gets_the_nearest_name():
    with pytest.raises(DataError, match="'colums'. Did you mean 'columns'"):
        Means(DATA, colums=["a"])


def test_reader_options_reach_the_reader(tmp_path):
    (tmp_path / "data.txt").write_text("a 1,250\n")
    model = Means(tmp_path / "data.txt", columns=["subj", "y"], decimal=".")
    assert model.trials.table.numbers("y") == [1250]


def test_later_edits_to_a_setting_do_not_reach_the_model():
    drop = {"y": [0]}
    model = Means(DATA, drop=drop)
    drop["y"].append(1)
    assert model.arguments["drop"] == {"y": [0]}


def test_models_can_be_sent_to_worker_processes():
    model = Means(DATA, drop={"y": 0})
    assert repr(pickle.loads(pickle.dumps(model))) == repr(model)
