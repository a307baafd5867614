"""`exclude` leaves out whole people, and everything that is printed says who and why."""

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.studies.results import ResultsFolder
from tests.judgment.helpers import build
from tests.raw_studies import assert_same_trials

COLUMNS = {"participant": "id", "dimensions": "x", "response": "key", "category": "right"}


def person(name, errors=(), missed=(), **columns):
    x = np.random.default_rng(len(name)).permutation(40)
    right, trial = np.where(x < 20, "a", "b"), np.arange(1, 41)
    key = np.where((x < 20) ^ np.isin(trial, errors), "a", "b")
    key = np.where(np.isin(trial, missed), "", key)
    return pd.DataFrame({"id": name, "trial": trial, "x": x, "right": right, "key": key} | columns)


SESSIONS = pd.concat(
    [
        person("ok", age=30, check="passed"),
        person("slow", errors=range(1, 19), age=17, check="passed"),  # 22 of 40, then perfect
        person("tired", errors=range(36, 41), age=None, check=["passed"] * 39 + ["failed"]),
        person("absent", missed=range(1, 11), age=40, check="passed"),
    ],
    ignore_index=True,
)


@pytest.mark.parametrize("model", [bj.DBM, bj.IDBM])
@pytest.mark.parametrize(
    ("exclude", "values"),
    [
        ({"accuracy": {"below": 0.55}}, {}),
        ({"accuracy": {"at_most": 0.55}}, {"slow": 0.55}),
        ({"accuracy": {"below": 0.6, "last": 10}}, {"tired": 0.5}),
        ({"accuracy": [{"below": 0.6}, {"below": 0.6, "last": 10}]}, {"slow": 0.55, "tired": 0.5}),
        ({"missed": {"above": 0.2}}, {"absent": 0.25}),
        ({"age": {"below": 18}, "accuracy": {"below": 0.9}}, {"slow": 17, "tired": 0.875}),
        ({"check": "failed", "id": ["ok"]}, {"tired": np.nan, "ok": np.nan}),
    ],
)
def test_who_is_excluded(model, exclude, values):
    found = model(SESSIONS, exclude=exclude, **COLUMNS)
    table = found.excluded().set_index("participant")
    assert table["value"].to_dict() == pytest.approx(values, nan_ok=True)
    assert_same_trials(found, model(SESSIONS[~SESSIONS["id"].isin(values)], **COLUMNS))
    assert found.left_out()["rows"].sum() + len(found.trials) == len(SESSIONS)
    assert found.trials.lost == []


def test_a_row_that_is_not_fitted_can_exclude_but_people_outside_the_selection_do_not_count():
    settings = {"keep": {"trial": {"below": 40}}, "drop": {"id": "slow"}}
    model = bj.DBM(
        SESSIONS, exclude={"check": "failed", "age": {"below": 18}}, **settings, **COLUMNS
    )
    assert list(model.excluded()["participant"]) == ["tired"]
    assert model.trials.lost == ["slow"]


@pytest.mark.parametrize("spell", [int, str])
@pytest.mark.parametrize("quitters", [[], ["slow"]])
def test_a_flag_may_exclude_nobody(spell, quitters):
    data = SESSIONS.assign(finished=(~SESSIONS["id"].isin(quitters)).map(spell))
    model = bj.DBM(data, exclude={"finished": False}, **COLUMNS)
    assert list(model.excluded()["participant"]) == quitters


def test_the_excluded_cannot_stop_a_fit():
    broken = [person("twice"), person("twice"), person("silent", missed=range(41))]
    exclude = {"accuracy": {"below": 0.5}, "missed": {"above": 0.5}, "id": "twice"}
    model = bj.DBM(pd.concat([SESSIONS, *broken]), trial="trial", exclude=exclude, **COLUMNS)
    assert model.trials.ids == ["absent", "ok", "slow", "tired"]


def test_reversed_keys_do_not_vanish_with_the_excluded():
    data = pd.concat([SESSIONS, person("mirror", errors=range(41))])
    exclude = {"accuracy": {"below": 0.5}}
    assert "'mirror' were excluded is far below" in str(bj.DBM(data, exclude=exclude, **COLUMNS))
    assert "mirror" in bj.DBM(data, exclude=exclude, labels_by="id", **COLUMNS).trials.ids


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude": {"missed": {"above": 10}}}, "takes a number from 0 to 1, not 10"),
        ({"exclude": {"accuracy": 0.6}}, "takes a range"),
        ({"exclude": {"accuracy": {"under": 0.6}}}, "Unknown range for 'accuracy'"),
        ({"exclude": {"accuracy": {"below": 0.6, "last": 50}}}, "trials from 1 to 40"),
        ({"exclude": {"accuracy": {"at_most": 1}}}, "Nobody is left"),
        ({"exclude": {"accuracy": {"below": 0.6}}, "category": None}, "in `category`"),
        ({"exclude": {"acuracy": {"below": 0.6}}}, "Besides columns, `exclude` takes 'accuracy'"),
        ({"exclude": {"x": {"above": 30}}}, "row 1, column 'x'.*use `drop`"),
        ({"exclude": {"check": "faild"}}, "Did you mean 'failed'"),
        ({"exclude": {"learned_nothing": True}}, "is about judgments"),
        ({"exclude": ["slow"]}, "maps columns to values"),
        (
            {"exclude": {"accuracy": {"below": 0.5}}, "keep": {"trial": {"at_most": 10}}},
            "accuracy is unknown for 'absent'",
        ),
    ],
)
def test_mistakes(settings, message):
    with pytest.raises(bj.DataError, match=message):
        bj.DBM(SESSIONS, **COLUMNS | settings)


def test_the_printout_report_and_methods_say_who_and_why(tmp_path):
    exclude = {"age": {"above": 90}, "accuracy": {"below": 0.6, "last": 10}}
    data = SESSIONS.replace({"tired": "<i>tired"})
    fit = bj.DBM(data, exclude=exclude, **COLUMNS).fit_mle(progressbar=False)
    fit = bj.load(fit.save(tmp_path / "saved.nc"))
    sentence = (
        "We excluded 1 participant and analysed 3. The exclusion criteria, applied in turn, were: "
        "age is above 90 (nobody); accuracy in the last 10 trials is below 0.6 (1: <i>tired)."
    )
    assert fit.methods().startswith(f"{sentence} Decision bound models")
    assert sentence in " ".join(str(fit).split())
    assert "1: accuracy in the last 10 trials is below 0.6: '<i>tired' (0.5)" in str(fit.model)
    fit.plots = list
    ResultsFolder(tmp_path, overwrite=False, inputs=[]).write(fit)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Participants excluded" in page and "(1: &lt;i&gt;tired)" in page
    assert pd.read_csv(tmp_path / "excluded.csv")["value"].tolist() == [0.5]


@pytest.fixture(scope="module")
def judges():
    """Person 2 learned the wrong direction, 3 gives one answer in the test, and 4 misses half."""
    simulation = bj.simulate_judgments(people=5, random_seed=1)
    test = simulation.trials.assign(phase="test", participant=np.repeat([*"12345"], 16))
    training = test.merge(simulation.exemplars).assign(phase="train")
    training.loc[training["participant"] == "2", "judgment"] = 100 - training["criterion"]
    test.loc[test["participant"] == "3", "judgment"] = 30
    test.loc[
        (test["participant"] == "4")
        & test.index.isin(test.sample(frac=1, random_state=0).groupby("participant").head(8).index),
        "judgment",
    ] = np.nan
    return pd.concat([training, test], ignore_index=True)


@pytest.mark.parametrize(
    ("exclude", "who", "value", "reason"),
    [
        ({"learned_nothing": True}, "2", -1, "at the end of training do not correlate"),
        ({"accuracy": {"below": 0.1}}, "3", 0, "correlation of judgments with the criterion is"),
        ({"missed": {"at_least": 0.5}}, "4", 0.5, "share of missed trials is at least 0.5"),
    ],
)
def test_judges(judges, tmp_path, exclude, who, value, reason):
    settings = {"exemplars": {"phase": "train"}, "keep": {"phase": "test"}}
    fit = build(judges, exclude=exclude, **settings).fit_mle(progressbar=False)
    fit = bj.load(fit.save(tmp_path / "fit.nc"))
    assert fit.model.excluded()[["participant", "value"]].to_numpy().tolist() == [[who, value]]
    assert reason in fit.methods()
    assert_same_trials(fit.model, build(judges[judges["participant"] != who], **settings))
