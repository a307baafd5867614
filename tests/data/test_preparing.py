"""Wide files, joined tables and derived factors give the trials of a table tidied by hand."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import bayes_judgment as bj
from bayes_judgment.data import LIMITS, read_table, select_trials
from bayes_judgment.studies.study_file import read_study
from tests.categorization.helpers import COLUMNS, simulated
from tests.judgment.helpers import CUES, build
from tests.raw_studies import STUDIES, assert_same_trials, stacked

SIMULATION = bj.simulate_judgments(people=4, step=0.5, random_seed=1)
ITEMS = SIMULATION.trials[[*CUES, "criterion"]].drop_duplicates().reset_index(drop=True)
ITEMS.insert(0, "item", range(1, len(ITEMS) + 1))
ITEMS["old"] = ITEMS.merge(SIMULATION.exemplars, how="left", indicator=True)["_merge"] == "both"
TIDY = SIMULATION.trials.merge(ITEMS)
TIDY["participant"] = [f"p0{code + 1}" for code in TIDY["participant"].factorize()[0]]
BARE = TIDY[["participant", "item", "judgment"]]
BY_PERSON = BARE.pivot(index="item", columns="participant", values="judgment").reset_index()
BY_ITEM = BARE.pivot(index="participant", columns="item", values="judgment")
PEOPLE = pd.DataFrame(
    {"participant": ["p04", "p03", "p02", "p01", "p99"], "group": [*"aabb", "absent"]}
).assign(age=[20, 31, None, 45, 50], code=["007", "008", "009", "010", "011"])
WIDE = {"columns": "p*", "names_to": "participant", "values_to": "judgment"}
QUESTIONS = {"columns": "{item}_Q1", "values_to": "judgment"}


def judgments(data, items=ITEMS, more=(), **settings):
    join = [{"data": items, "on": "item"}, *more]
    return build(data, settings.pop("exemplars", SIMULATION.exemplars), **{"join": join} | settings)


def assert_tidy(model):
    assert_same_trials(model, build(TIDY, SIMULATION.exemplars))


@pytest.fixture
def saved(tmp_path):
    def save(table, name="wide.csv", edit=lambda text: text, **options):
        text = table.to_csv(**{"index": False, "lineterminator": "\n"} | options)
        (tmp_path / name).write_text(edit(text), encoding="utf-8")
        return tmp_path / name

    return save


def below_header(rows):
    return lambda text: text.replace("\n", f"\n{rows}\n", 1)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": ";", "decimal": ","},
        {"sep": " "},
        {"index": True},
        {"edit": lambda text: f"Pilot participants\n\n{text}\n# checked\n"},
        {"edit": lambda text: text.replace("\n", ",\n")},
        {"edit": below_header(",rule,rule,exemplar,exemplar")},
        {"edit": below_header("Item,Ann,Ben,Cem,Dee")},
    ],
)
def test_a_column_for_each_person(saved, options):
    assert_tidy(judgments(saved(BY_PERSON, **options), wide=WIDE))


@pytest.mark.parametrize(
    "columns", ["*", "P??", "p[0-9]*", ["p04", "p01", "p02", "p03"], ["p01", "p0[2-4]"]]
)
def test_ways_to_name_the_columns(columns):
    assert_tidy(judgments(BY_PERSON, wide=WIDE | {"columns": columns}))


def test_wide_tables_in_other_formats_and_in_several_files(saved, tmp_path):
    BY_PERSON.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    pyreadstat.write_sav(BY_PERSON, tmp_path / "a.sav")
    halves = [saved(BY_PERSON.iloc[:, [0, at, at + 1]], f"{at}.csv") for at in (1, 3)]
    for source in (tmp_path / "a.xlsx", tmp_path / "a.sav", halves, pl.from_pandas(BY_PERSON)):
        assert_tidy(judgments(source, wide=WIDE))


def test_a_matrix_with_nothing_in_its_corner(saved):
    matrix = BY_PERSON.set_index("item").rename_axis(None)
    join = {"data": ITEMS, "on": {"row.names": "item"}}
    assert_tidy(judgments(saved(matrix, index=True), wide=WIDE, join=join))


def qualtrics(header_rows):
    table = BY_ITEM.add_suffix("_Q1").reset_index().assign(StartDate="2024-05-01 10:00:00")
    questions = ["participant", *["How toxic,\nin all?"] * len(ITEMS), "Start Date"]
    ids = [json.dumps({"ImportId": name}, separators=(",", ":")) for name in table]
    return pd.concat([pd.DataFrame([questions, ids][:header_rows], columns=table.columns), table])


def test_qualtrics_exports(saved, tmp_path):
    qualtrics(1).to_excel(tmp_path / "a.xlsx", index=False)
    for source, rows in [(saved(qualtrics(2)), 2), (tmp_path / "a.xlsx", 1), (qualtrics(2), 2)]:
        model = judgments(source, wide=QUESTIONS)
        assert_tidy(model)
        assert model.left_out().iloc[0].tolist()[:2] == ["a further row of the header", rows]


def test_header_rows_can_describe_the_columns(saved):
    path = saved(BY_PERSON, edit=below_header("session,1,1,1,1\ngroup,a,a,b,b\nage,20,x,30,40"))
    wide = WIDE | {"rows_to": ["", "group", "age"]}
    model = judgments(path, wide=wide, alpha="group")
    assert list(model.study.units["group"]) == [*"aabb"]
    assert model.trial_counts() == dict.fromkeys(BY_ITEM.index, 16)
    with pytest.raises(bj.DataError, match="wide.csv, row 4, column 'p02': 'x' is not a number"):
        judgments(path, wide=wide, alpha="age", covariates="age")


SESSIONS = simulated("glc", participants=3, trials=30, missed=0.1)


@pytest.mark.parametrize("model", [bj.DBM, bj.IDBM])
def test_several_values_for_each_trial(saved, model):
    wide = SESSIONS.pivot(index="participant", columns="trial", values=["x", "y", "response"])
    wide = wide.set_axis([f"{name}.{trial}" for name, trial in wide], axis=1).reset_index()
    setting = {"columns": {name: f"{name}.{{trial}}" for name in ("x", "y", "response")}}
    assert_same_trials(model(saved(wide), wide=setting, **COLUMNS), model(SESSIONS, **COLUMNS))
    with pytest.raises(bj.DataError, match="has no column of 'y' for '7'"):
        model(wide.drop(columns="y.7"), wide=setting, **COLUMNS)


def test_a_persons_columns_follow_each_other_in_time():
    table = pd.DataFrame({"x": [1, 2], "y": [4, 3], "s1_day1": [*"AA"], "s1_day2": [*"BA"]})
    wide = {"columns": "{participant}_day{day}", "values_to": "response"}
    assert list(bj.DBM(table, wide=wide, **COLUMNS).sessions[0].responses) == [1, 1, 0, 1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (BY_PERSON.assign(position=1), r"also 'position'.*\['p\[0-9\]\*'\]"),
        (BY_PERSON.assign(p01_rt=1.5, p02_rt=2.5), r"also 'p01_rt', 'p02_rt'.*p\[0-9\]\[0-9\]"),
        (BY_PERSON.rename(columns={"p03": "p02"}), "columns 3 and 4 each stand for 'p02'"),
        (BY_PERSON.assign(participant=1), "has a column 'participant' already"),
        (BY_PERSON.rename(columns=lambda x: x.replace("p", "s")), r"no column that matches 'p\*'"),
        (BY_PERSON.assign(p03=[1, 2, "ten", *range(13)]), "row 4, column 'p03': 'ten' is not a"),
        (
            pd.concat([BY_PERSON, BY_PERSON[:1].assign(item="Mean")]),
            "row 18, column 'item'.*totals",
        ),
    ],
)
def test_doubtful_wide_files_name_their_own_row_and_column(saved, table, message):
    with pytest.raises(bj.DataError, match=f"wide.csv.*{message}"):
        judgments(saved(table), wide=WIDE)


@pytest.mark.parametrize(
    ("table", "setting"),
    [
        (BY_PERSON, WIDE),
        (BY_ITEM.add_prefix("Q").reset_index(), WIDE | {"columns": "Q*", "names_to": "item"}),
    ],
)
def test_a_wide_file_is_told_what_to_write(saved, table, setting):
    with pytest.raises(bj.DataError) as error:
        build(saved(table), SIMULATION.exemplars)
    assert f"wide={setting}" in str(error.value)


def test_the_limit_on_rows_holds_while_reshaping(saved, monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 20)
    with pytest.raises(bj.DataError, match="reshaped so far: 24 rows is past the limit"):
        judgments(saved(BY_PERSON), wide=WIDE)


@pytest.mark.parametrize(
    "items",
    [
        ITEMS[::-1],
        ITEMS.rename(columns=str.upper),
        ITEMS.assign(item=ITEMS["item"].map("{:03}".format)),
        ITEMS.assign(item=ITEMS["item"].map("{:.1f}".format)),
        ITEMS.assign(note="a").assign(Note="b"),
        pd.concat([ITEMS, ITEMS[:1].assign(item=99, cue1="?"), ITEMS[:2].assign(item=None)]),
    ],
)
def test_tables_of_stimuli(saved, items):
    assert_tidy(judgments(BARE, saved(items, "items.csv", sep=";", decimal=",")))


def test_each_table_has_its_own_decimal_mark(saved):
    items = saved(ITEMS.assign(criterion=["1,250", *"2" * 15]), "items.csv", sep=";")
    with pytest.raises(bj.DataError, match="items.csv, row 2, column 'criterion'.*entry of `join`"):
        judgments(saved(BARE), items)
    model = judgments(saved(BARE), join={"data": items, "on": "item", "decimal": ","})
    assert set(model.study.trial_criterion) == {1.25, 2}


def test_keys_of_several_columns_and_keys_from_another_table():
    order = BARE[["participant", "item"]].assign(trial=BARE.groupby("participant").cumcount())
    trials = order.assign(judgment=BARE["judgment"]).drop(columns="item")
    join = [{"data": order, "on": ["participant", "trial"]}, {"data": ITEMS, "on": "item"}]
    assert_tidy(judgments(trials, join=join))


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (ITEMS[2:], r"wide.csv, row 2, column 'item': '1' is not in items.csv.*likewise '2'"),
        (ITEMS.iloc[[*range(16), 4]], "items.csv, row 18.*key '5' is also in items.csv, row 6"),
        (ITEMS.assign(cue2=[0, 1, None, *[1] * 13]), "items.csv, row 4, column 'cue2': the empty"),
        (ITEMS.rename(columns={"cue2": "cue_2"}), "`join` adds none. Did you mean 'cue_2'"),
        (ITEMS.rename(columns={"item": "items"}), "items.csv has no column 'item'"),
    ],
)
def test_mistakes_in_a_joined_table(saved, items, message):
    with pytest.raises(bj.DataError, match=message):
        judgments(saved(BY_PERSON), saved(items, "items.csv"), wide=WIDE)


def test_numbers_do_not_match_where_their_spelling_tells_people_apart():
    trials = BARE.replace({"p01": "1", "p02": "01", "p03": "3", "p04": "4"})
    people = {"data": pd.DataFrame({"participant": [1, 3, 4]}), "on": "participant"}
    with pytest.raises(bj.DataError, match="'01' is not in Table 2 of `join`"):
        judgments(trials, more=[people])


def test_only_rows_that_are_used_need_a_match():
    pilot = BARE[:3].assign(participant="pilot", phase="test")
    trials = pd.concat(
        [BARE[:1].assign(item=0, phase="practice"), BARE.assign(phase="test"), pilot]
    )
    settings = {"more": [{"data": PEOPLE, "on": "participant"}], "keep": {"phase": "test"}}
    for how in ("drop", "exclude"):
        assert_tidy(judgments(trials, **settings, **{how: {"participant": "pilot"}}))
    settings["keep"] |= {"group": "a"}
    with pytest.raises(bj.DataError, match="'pilot' is not in Table 2"):
        judgments(trials, **settings)


def test_a_column_that_both_tables_have():
    people = {"data": PEOPLE, "on": "participant"}

    def groups(own, **entry):
        trials = BARE.assign(
            group=BARE["participant"].map(dict(zip(BY_ITEM.index, own, strict=True)))
        )
        return "".join(judgments(trials, more=[people | entry], alpha="group").study.units["group"])

    assert (groups("bbaa"), groups("2211")) == ("bbaa", "2211")
    assert (groups("abab", use="group"), groups("abab", use="age")) == ("bbaa", "abab")
    for own in ("aabb", "2111"):
        with pytest.raises(bj.DataError, match="column 'group'.*disagrees with.*Table 2.*use"):
            groups(own)


def test_exemplars_that_only_the_table_of_stimuli_lists(saved):
    items, old = saved(ITEMS, "items.csv"), ITEMS["item"][ITEMS["old"]]
    assert_tidy(judgments(BARE, items, exemplars={"old": True}))
    trials = BARE[BARE["item"] != old.iloc[0]]
    with pytest.raises(bj.DataError, match="items.csv, row.*no trial shows it.*'keep'"):
        judgments(trials, items, exemplars={"old": True})
    model = judgments(trials, items, exemplars={"data": items, "keep": {"old": True}})
    assert model.exemplars().equals(build(TIDY, SIMULATION.exemplars).exemplars())


def test_an_exemplar_row_needs_a_match_too():
    training = (
        BARE[BARE["item"] < 5].assign(phase="train", judgment=None).replace({"item": {4: 44}})
    )
    trials = pd.concat([training, BARE.assign(phase="test")])
    with pytest.raises(bj.DataError, match="'44' is not in Table 1"):
        judgments(trials, exemplars={"phase": "train"}, keep={"phase": "test"})


def test_a_study_file_and_its_saved_fit(saved, tmp_path):
    saved(BY_PERSON)
    saved(ITEMS.assign(secret="unused"), "items.csv")
    saved(ITEMS, "learned.csv")
    saved(PEOPLE.assign(alpha=[*"wxyz", "absent"]), "people.csv")
    (tmp_path / "study.toml").write_text(f"""
        model = "rulexj"
        data = "wide.csv"
        wide = {{ columns = "p*", names_to = "participant", values_to = "judgment" }}
        join = [{{data = "items.csv", on = "item"}}, {{data = "people.csv", on = "participant"}}]
        exemplars = {{ data = "learned.csv", keep = {{ old = true }} }}
        participant = "participant"
        cues = {CUES}
        judgment = "judgment"
        criterion = "criterion"
        alpha = "group"
        levels = {{ group = ["b", "a"] }}
    """)
    study = read_study(tmp_path / "study.toml")
    assert {path.name for path in study.files()} == {
        "wide.csv",
        "items.csv",
        "people.csv",
        "learned.csv",
    }
    fit = study.fit("mle")
    tidy = build(TIDY.merge(PEOPLE), SIMULATION.exemplars, alpha="group", levels={"group": [*"ba"]})
    usual, people = tidy.fit_mle(), fit.participants()
    assert people["fitted_alpha"].equals(usual.participants()["alpha"])
    assert fit.answer() == usual.answer()
    assert fit.effects()["contrast"][0] == "a - b"
    assert list(people)[-3:] == ["age", "code", "alpha"]
    assert people.iloc[0, -3:].tolist() == [45, "010", "z"]
    assert np.isnan(people["age"][1])

    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    pd.testing.assert_frame_equal(loaded.participants(), people)
    assert str(loaded.model) == str(fit.model)
    assert "joined with people.csv, on 'participant', for 'group'; no trial needs 1" in str(
        fit.model
    )
    items, joined = (link.table.cells for link in loaded.model.table.links)
    assert "secret" not in items
    assert list(joined["group"].cat.categories) == ["a", "b"]


@pytest.mark.parametrize("model", [bj.DBM, bj.IDBM])
def test_people_in_the_results_of_categorization(model):
    ids = SESSIONS["participant"].unique()
    reports = pd.DataFrame({"id": ids[::-1], "model": ["rule", "<b>gut</b>", "=1"]})
    join = {"data": reports, "on": {"participant": "id"}}
    fit, usual = (
        model(SESSIONS, join=x, **COLUMNS).fit_mle(progressbar=False) for x in (join, None)
    )
    assert list(fit.participants()["model"]) == ["=1", "<b>gut</b>", "rule"]
    assert (fit.answer(), fit.notes()) == (usual.answer(), usual.notes())


def phases(**levels):
    return bj.DBM(SESSIONS, derive={"phase": levels}, block="phase", **COLUMNS)


def test_phases_from_ranges_of_trials(tmp_path):
    model = phases(start={"trial": {"at_most": 10}}, middle={}, end={"trial": {"last": 8}})
    phase = pd.cut(SESSIONS["trial"], [0, 10, 22, 30], labels=["start", "middle", "end"])
    assert_same_trials(model, bj.DBM(SESSIONS.assign(phase=phase), block="phase", **COLUMNS))
    fit = bj.load(model.fit_mle(progressbar=False).save(tmp_path / "fit.nc"))
    assert list(fit.conditions()["phase"].unique()) == ["start", "middle", "end"]
    assert "phase is start where trial is at most 10" in str(fit.model)


@pytest.mark.parametrize(
    ("late", "message"),
    [
        ({"trial": {"at_least": 10}}, "row 9, column 'trial': '10' lies in two levels of 'phase'"),
        ({"trial": {"above": 11}}, "row 10, column 'trial': '11' lies in no level of 'phase'"),
        ([11, 30], "gives each level of a new factor its own rows"),
    ],
)
def test_levels_must_divide_the_trials(late, message):
    with pytest.raises(bj.DataError, match=message):
        phases(early={"trial": {"at_most": 10}}, late=late)


def test_levels_give_the_contrasts_their_direction():
    dose = dict(zip(BY_ITEM.index, ["low", "mid", "high", "high"], strict=True))
    trials = TIDY.assign(dose=TIDY["participant"].map(dose))
    model = build(
        trials, SIMULATION.exemplars, alpha="dose", levels={"dose": ["low", "mid", "high"]}
    )
    labels = [each.label for each in model.study.designs["alpha"].contrasts]
    assert labels == ["mid - low", "high - low", "high - mid"]


@pytest.mark.parametrize("name", ["food", "ply75", "preamble"])
def test_real_studies_from_their_raw_files(real_data, tmp_path, name):
    assert_same_trials(*STUDIES[name].models(real_data, tmp_path))


def test_naming_qualtrics_header_rows_costs_no_participant(saved):
    assert_tidy(judgments(saved(qualtrics(2)), wide=QUESTIONS | {"rows_to": ["", ""]}))


def test_a_derived_factor_cannot_be_used_before_it_is_made():
    derive = {"item": {"1": {"judgment": {"below": 50}}, "2": {}}}
    with pytest.raises(bj.DataError, match="'item' is needed before `derive` has made it"):
        judgments(BARE, derive=derive)


@pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["rulexj-bayes", "dbm-bayes", "idbm-bayes", "dbm-mle"])
def test_a_column_of_people_may_have_the_name_of_any_result(kind):
    usual = bj.load(Path(__file__).parents[1] / "saved_fits" / f"format1-{kind}.nc")
    results, given = usual.participants(), usual.model.arguments
    names = [name for name in results if name not in usual.model.trials.table]
    people = pd.DataFrame(dict.fromkeys([given["participant"], *names], usual.model.trials.ids))
    join = {"data": people, "on": given["participant"]}
    fit = replace(usual, model=type(usual.model)(**given, join=join))
    found = fit.participants()
    for name in names:
        assert list(found[name].astype(str)) == list(results["participant"])
        assert found[f"fitted_{name}"].equals(results[name])
    assert (fit.answer(), fit.notes()) == (usual.answer(), usual.notes())


@pytest.mark.parametrize(
    ("pattern", "columns"),
    [
        ("four-categories/*.csv", ["subject", "trial", "x", "y", "cat", "resp"]),
        ("lab-files/four-*.csv", ["subject", "trial", "x", "y", "cat", "resp"]),
        (
            "quadrants.csv",
            ["participant_id", "trial_id", "x1_true", "x2_true", "cat_true", "response"],
        ),
    ],
)
def test_real_studies_of_four_categories_are_read_right(real_data, pattern, columns):
    person, trial, *rest = columns
    trials = select_trials(read_table(real_data / pattern, columns), person, trial)
    tidy = stacked(real_data, pattern, dtype=str, keep_default_na=False)
    tidy["person"] = pd.Index(trials.ids).get_indexer(tidy[person])
    tidy = tidy.astype({trial: int}).sort_values(["person", trial])
    assert list(trials.person) == list(tidy["person"])
    for column in rest[:2]:
        assert list(trials.table.numbers(column)) == list(map(float, tidy[column]))
    for column in rest[2:]:
        assert list(trials.table.labels(column, allow_blank=True)) == list(tidy[column])
