"""However a model's arguments are written, and whatever becomes of them, its fit loads the same."""

import datetime
import enum
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.data import select_trials
from tests.judgment.helpers import CUES, build, with_training

DAYS = [datetime.date(2024, 3, day) for day in (1, 2, 3)]
IN_ORDER = [
    list,
    tuple,
    iter,
    lambda values: (each for each in values),
    lambda values: map(lambda each: each, values),
    lambda values: dict.fromkeys(values).keys(),
    lambda values: np.array(values, dtype=object),
    pd.Series,
    pd.Index,
    pd.Categorical,
]
IN_ANY_ORDER = [*IN_ORDER, set, set, set, frozenset]
SPELLINGS = {
    int: [int, np.int64, np.uint8, float, np.float32, Decimal, np.array],
    float: [float, np.float64, np.float32],
    bool: [bool, np.bool_],
    str: [str, np.str_, lambda text: enum.StrEnum("Words", {"one": text}).one],
    datetime.date: [lambda day: day, np.datetime64, lambda day: pd.Period(day, "D"), str],
}


class Writer:
    """Writes values in the ways that users do, and can spoil them afterwards."""

    def __init__(self, rng):
        self.rng, self.editable = rng, []

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def one(self, value):
        return self.pick(SPELLINGS[type(value)])(value)

    def several(self, values, kinds=IN_ORDER):
        if type(values[0]) is int and self.rng.random() < 0.3:
            return self.pick([range(values[0], values[-1] + 1), np.array(values)])
        kind = self.pick(kinds)
        is_plain = kind in (pd.Series, pd.Index, pd.Categorical) or type(values[0]) is int
        return self.kept(kind(values if is_plain else [self.one(each) for each in values]))

    def kept(self, value):
        self.editable.append(value)
        return value

    def spoil(self):
        for value in self.editable:
            if isinstance(value, list | set | dict):
                value.clear()
            elif isinstance(value, pd.DataFrame | pd.Series):
                value.iloc[:] = value.iloc[::-1].to_numpy()
            elif isinstance(value, np.ndarray):
                value[:] = value[0]


class Plain(Writer):
    def one(self, value):
        return str(value) if isinstance(value, datetime.date) else value

    def several(self, values, kinds=None):
        return [self.one(each) for each in values]


def with_days(data):
    person = data["participant"].factorize()[0] + 1
    return data.assign(participant=person, day=np.resize(DAYS, len(data)), session=1)


def shared_arguments(write, data, dropped):
    keep = {"day": write.several(DAYS[:2], IN_ANY_ORDER), "session": write.one(1)}
    return {
        "data": write.kept(data.copy()),
        "participant": write.several(["participant"], IN_ANY_ORDER),
        "keep": write.kept(keep),
        "drop": write.kept({"participant": write.several(dropped, IN_ANY_ORDER)}),
        "missing": write.several([998, 999], IN_ANY_ORDER),
    }


def rulexj(write, dropped):
    study = bj.simulate_judgments(people=4, alpha={"a": 0.8, "b": 0.3}, repeats=2, random_seed=0)
    data = with_days(with_training(study))
    arguments = shared_arguments(write, data, dropped)
    arguments["keep"]["phase"] = write.one("test")
    exemplars = write.pick([{"phase": write.one("train")}, study.exemplars])
    model = bj.RulExJ(
        **arguments,
        cues=write.several(CUES, IN_ANY_ORDER),
        judgment=write.one("judgment"),
        criterion="criterion",
        exemplars=write.kept(exemplars),
        alpha=write.one("condition"),
        s_max=write.one(0.4),
        recall=write.one(False),
        priors=write.kept({"alpha_difference": write.kept({"sigma": write.one(0.7)})}),
    )
    return model, {"bounds": write.kept({"alpha": write.several([0.1, 0.9])})}


def categorization_arguments(write, dropped):
    stages = {"a": [bj.Stage("1dx")], "b": [bj.Stage("glc")]}
    data, _ = bj.simulate_categorization(stages, participants=4, trials=60, random_seed=0)
    return shared_arguments(write, with_days(data), dropped) | {
        "dimensions": write.several(["x", "y"], IN_ANY_ORDER),
        "response": write.one("response"),
        "trial": write.several(["trial"]),
        "labels": write.several(["B", "A"]),
        "category": "category",
        "strategies": write.several(["1dx", "biased_guess"], IN_ANY_ORDER),
    }


def dbm(write, dropped):
    arguments = categorization_arguments(write, dropped)
    return bj.DBM(**arguments, by="condition", block=write.pick([30, np.int16(30)])), {}


def idbm(write, dropped):
    return bj.IDBM(**categorization_arguments(write, dropped), switching="condition"), {}


def assert_same(fit, other):
    assert (repr(fit.model), fit.methods()) == (repr(other.model), other.methods())
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(table, other.tables()[name], check_exact=True)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("build_model", [rulexj, dbm, idbm])
def test_a_loaded_fit_equals_the_saved_one(build_model, seed, tmp_path):
    write = Writer(np.random.default_rng([seed, *build_model.__name__.encode()]))
    first = int(write.rng.integers(1, 8))
    model, options = build_model(write, [first, first + 1])
    fit = model.fit_mle(**options)
    write.spoil()
    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    assert_same(loaded, fit)
    assert loaded.options == fit.options

    plain, options = build_model(Plain(write.rng), [first, first + 1])
    expected = plain.fit_mle(**options).participants()
    pd.testing.assert_frame_equal(loaded.participants(), expected)


@pytest.fixture(scope="module")
def study():
    return bj.simulate_judgments(people=4, alpha=[0.1, 0.4, 0.6, 0.9], random_seed=0)


def test_editing_a_set_gives_nobody_anothers_alpha(study, tmp_path):
    dropped = {"1"}
    fit = build(study.trials, study.exemplars, drop={"participant": dropped}).fit_mle()
    dropped.symmetric_difference_update({"1", "3"})
    people = bj.load(fit.save(tmp_path / "fit.nc")).participants()
    assert people["participant"].tolist() == ["2", "3", "4"]
    assert people["alpha"].equals(fit.participants()["alpha"])


@pytest.mark.parametrize(
    "moment",
    [pd.Timestamp("2024-03-01 09:30"), datetime.time(9, 30), pd.Timedelta(days=1), Path("a")],
)
def test_any_value_of_a_column_can_select_rows(study, moment, tmp_path):
    trials = study.trials.assign(when=[moment] * 32 + [None] * (len(study.trials) - 32))
    fit = build(trials, study.exemplars, keep={"when": moment}).fit_mle()
    assert len(fit.model.trials) == 32
    assert_same(bj.load(fit.save(tmp_path / "fit.nc")), fit)


def test_results_are_checked_against_the_ids(study, tmp_path, monkeypatch):
    path = (
        build(study.trials, study.exemplars, drop={"participant": 1}).fit_mle().save(tmp_path / "a")
    )
    # As if a later release read the same arguments differently.
    monkeypatch.setattr(
        "bayes_judgment.judgment.model.select_trials",
        lambda table, *_, **__: select_trials(table, "participant", drop={"participant": 3}),
    )
    with pytest.raises(bj.DataError, match="do not match .* '3', '1'"):
        bj.load(path)


@pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")
def test_the_first_format_is_checked_against_the_posteriors_ids():
    from bayes_judgment.results.storage import read_fit

    saved = read_fit(Path(__file__).parent / "saved_fits" / "format1-rulexj-bayes.nc")
    with pytest.raises(bj.DataError, match="do not match .* '6', '7'"):
        saved.check_people(dict.fromkeys("123457", 16))
