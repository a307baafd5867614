import numpy as np
import pytest

import bayes_judgment as bj
from tests.categorization.helpers import COLUMNS, Ring, simulated


@pytest.fixture
def data():
    table = simulated("glc", participants=2, trials=60)
    return table.assign(part=np.where(table.trial <= 30, "early", "late"))


def changed(data, column, value, trials):
    """A copy in which participant p2 has this value on these trials."""
    rows = (data.participant == "p2") & data.trial.isin(trials)
    return data.assign(**{column: data[column].mask(rows, value)})


@pytest.mark.parametrize(
    ("column", "value", "trials", "options", "message"),
    [
        ("response", "q", [5], {}, r"'p2' responded 'q'.*'q': 1.*labels=\['A', 'B'\]"),
        ("response", "q", range(20), {"labels": ["A", "B"]}, "'p2' responded 'q'.*`missing`"),
        ("trial", 4, [5], {"trial": "trial"}, "'p2' has trial 4 twice"),
        ("y", 7, range(61), {}, "'p2': the session has a constant dimension: 'y' is 7"),
        ("y", 7, range(31), {"block": "part", "strategies": ["1dy"]}, "'p2': none of `strategies`"),
        ("response", None, range(31, 61), {"block": 30}, "'p2': block 2 is empty"),
        ("response", None, range(61), {}, "'p2': the session is empty"),
        ("x", np.nan, [5], {}, "column 'x'.*must be a number"),
        ("category", "C", [5], {"category": "category"}, "3 categories"),
        ("condition", "other", [5], {"by": "condition"}, "participant 'p2'"),
    ],
)
def test_bad_data_names_the_person_and_cause(data, column, value, trials, options, message):
    with pytest.raises(bj.DataError, match=message):
        bj.DBM(changed(data, column, value, trials), **COLUMNS, **options)


def ring_with(**changes):
    return {"strategies": [type("Changed", (Ring,), changes)]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": ["gllc"]}, "Did you mean 'glc'"),
        ({"strategies": ["glc", "glc"]}, "each strategy once"),
        ({"strategies": []}, "each strategy once"),
        ({"strategies": [len]}, "subclass of Strategy"),
        ({"dimensions": "x", "strategies": ["1dy"]}, "1-dimensional"),
        ({"dimensions": ["x", "x"]}, "different columns"),
        ({"labels": ["A"]}, "2 to 8 different values"),
        ({"labels": ["A", "a"]}, "2 to 8 different values"),
        ({"block": 0}, "number of trials"),
        ({"covariates": ["x"]}, "does not use"),
        ({"strategies": ["glc", *ring_with(name="glc")["strategies"]]}, "each strategy once"),
        (ring_with(system="rules"), "Did you mean 'rule'"),
        (ring_with(parameters={"a": (0, np.inf), "b": (0, 1)}), "finite range"),
        (ring_with(probability=lambda self, rows, stimuli: stimuli[:, 0]), "rows × trials"),
        (ring_with(probability=lambda self, rows, stimuli: rows @ stimuli.T), "outside 0 to 1"),
    ],
)
def test_bad_settings(data, options, message):
    with pytest.raises(bj.DataError, match=message):
        bj.DBM(data, **COLUMNS | options)


@pytest.mark.parametrize("options", [{"z_limit": 0}, {"rescale": "no"}, {"cores": 0}])
def test_bad_fit_options(data, options):
    with pytest.raises(bj.DataError, match=next(iter(options))):
        bj.DBM(data, **COLUMNS).fit_mle(**options)


def test_missed_stray_and_dropped_trials_keep_their_places_and_are_reported(data):
    data = changed(changed(data, "response", "-", [3]), "response", "q", range(10, 17))
    model = bj.DBM(data, **COLUMNS, labels=["A", "B"], missing="-", drop={"trial": 40}, block=30)
    session = model.sessions[1]
    assert list(np.flatnonzero(~session.answered) + 1) == [3, *range(10, 17), 40]
    assert [len(block.trials) for block in session.blocks] == [22, 29]
    assert model.left_out().rows.tolist() == [2, 7, 1]
    assert "'p2'" in model.data_notes()[0]


def test_blocks_from_columns_need_not_be_consecutive(data):
    model = bj.DBM(data.assign(cue=data.trial % 2), **COLUMNS, block=["part", "cue"])
    block = model.sessions[0].blocks[1]
    assert block.label == {"part": "early", "cue": 0}
    assert list(block.trials) == list(range(1, 30, 2))


def test_categories_written_unlike_the_responses(data):
    def accuracy(table, **options):
        session = bj.DBM(table, **COLUMNS, category="category", **options).sessions[0]
        return session.accuracy(np.arange(60))["accuracy"]

    coded = data.assign(category=data.category.map({"A": 2, "B": 1}))
    assert accuracy(coded) == accuracy(data) == 1
    assert accuracy(coded, category_labels=[1, 2]) == 0
    with pytest.raises(bj.DataError, match="category_labels"):
        accuracy(coded.assign(category=data.trial % 2))


@pytest.mark.parametrize("labels", [None, ["A", "B"]])
def test_four_responses_need_four_labels(real_data, labels):
    with pytest.raises(bj.DataError, match="labels"):
        bj.IDBM(
            real_data / "lab-files/four-categories.csv",
            **COLUMNS | {"participant": "subject", "response": "resp"},
            labels=labels,
        )
