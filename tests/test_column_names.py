"""Whatever the user's columns are called, every table holds their values and ours."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.studies.results import ResultsFolder
from tests.judgment.helpers import CUES, build

pytestmark = pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")

FOLDER = Path(__file__).parent / "saved_fits"
KINDS = [f"{model}-{method}" for model in ("rulexj", "dbm", "idbm") for method in ("mle", "bayes")]
FACTOR = "condition"


def saved(kind):
    return bj.load(FOLDER / f"format1-{kind}.nc")


def renamed(fit, names):
    """The same results, of data whose columns had other names."""

    def rename(value):
        if isinstance(value, list):
            return [rename(each) for each in value]
        if hasattr(value, "cells"):
            return replace(value, cells=value.cells.rename(columns=names))
        return names.get(value, value) if isinstance(value, str) else value

    model = type(fit.model)(**{key: rename(each) for key, each in fit.model.arguments.items()})
    if fit.method == "mle":
        return replace(fit, model=model)
    return replace(fit, model=model, evidence=fit.evidence.replace({"label": names}))


def assert_only_renamed(table, usual, old, new):
    if (
        "bound" in usual
        and new in usual.loc[:, "bound":].columns[1:]
        and f"fitted_{new}" not in table
    ):
        # A strategy's parameter takes the strategy's name.
        assert table[new].equals(usual[old])
        own = table.columns.difference([*usual, new])
        assert all(name.endswith(f"_{new}") for name in own)
        assert table[own].bfill(axis=1).iloc[:, 0].equals(usual[new])
        return
    if "median" in usual:  # `bounds` names those parameters likewise
        prefix = rf"^(biased_guess|1dx|glc)_(?={new}$)"
        column = "fitted_parameter" if "fitted_parameter" in table else "parameter"
        table = table.assign(**{column: table[column].str.replace(prefix, "", regex=True)})
    expected = usual.rename(columns={new: f"fitted_{new}", old: new}) if old in usual else usual
    terms = [name for name in ("term", "fitted_term") if name in expected][-1:]
    expected = expected.replace({name: {old: new} for name in terms})
    pd.testing.assert_frame_equal(table, expected, check_exact=True, obj=f"with {new!r}, the table")


def column_names(fit, tables):
    """All but those of the data's other columns."""
    names = {name for table in tables.values() for name in table}
    return sorted(names - set(fit.model.trials.table.cells))


@pytest.mark.parametrize("kind", KINDS)
def test_a_factor_may_have_the_name_of_any_result(kind):
    usual = saved(kind)
    tables, words = usual.tables(), [*usual.answer(), *usual.notes()]
    # A name can clash only in a table that shows the factor.
    labelled = {key: table for key, table in tables.items() if FACTOR in table}
    for name in column_names(usual, labelled):
        fit = renamed(usual, {FACTOR: name})
        for key, table in fit.tables().items():
            assert_only_renamed(table, tables[key], FACTOR, name)
        expected = [
            each.replace(f"{FACTOR} =", f"{name} =").replace(f"{FACTOR} on", f"{name} on")
            for each in words
        ]
        assert [*fit.answer(), *fit.notes()] == expected


def analyses(fit, pairs):
    scores = fit.score_judgments()
    mad = "fitted_mad" if "fitted_mad" in scores else "mad"
    return {
        "predict": fit.predict(),
        "predict_choices": fit.predict_choices(pairs),
        "score_judgments": scores,
        "score_choices": fit.score_choices(pairs),
        "choice_accuracy": fit.choice_accuracy(pairs, correct="key"),
        "classification": fit.classification(),
        "judgment_range": fit.judgment_range(),
        "consistency": fit.consistency(),
        "by_condition": fit.by_condition(scores, mad),
        "anova": fit.anova(scores, mad).conditions().replace("fitted_mad", "mad"),
    }


@pytest.fixture(scope="module")
def judgments():
    alpha = {"a": 0.8, "overall": 0.3}
    return bj.simulate_judgments(people=2, alpha=alpha, repeats=2, random_seed=1)


@pytest.fixture(scope="module")
def pairs(judgments):
    probes = judgments.trials[["participant", *CUES]]
    second = probes[CUES].iloc[::-1].reset_index(drop=True).add_suffix("_second")
    first = probes.rename(columns={cue: f"{cue}_first" for cue in CUES})
    return first.join(second).assign(choice=np.resize(["first", "second"], len(first)), key="first")


@pytest.fixture(scope="module")
def least_squares(judgments):
    return judgments.model().fit_mle()


def test_so_it_may_in_the_papers_analyses(least_squares, pairs):
    tables = analyses(least_squares, pairs)
    for name in set(column_names(least_squares, tables)) - set(pairs):
        for key, table in analyses(renamed(least_squares, {FACTOR: name}), pairs).items():
            assert_only_renamed(table, tables[key], FACTOR, name)


def test_so_it_may_in_the_mixing_check(least_squares):
    fit = renamed(least_squares, {FACTOR: "p_value"})
    found, usual = (each.mixing_check(20, random_seed=0) for each in (fit, least_squares))
    assert_only_renamed(found, usual, FACTOR, "p_value")


def drawn(figure):
    lines = [line.get_xydata() for axes in figure.axes for line in axes.lines]
    points = [each.get_offsets() for axes in figure.axes for each in axes.collections]
    return np.vstack([*lines, *points])


@pytest.mark.parametrize(
    ("kind", "plot", "names"),
    [
        ("rulexj-mle", "plot_alpha", ["parameter", "mean"]),
        ("rulexj-bayes", "plot_alpha", ["low"]),
        ("idbm-mle", "plot_switches", ["final_strategy", "high"]),
        ("idbm-bayes", "plot_switches", ["switches", "mean"]),
    ],
)
def test_plots_show_our_numbers(kind, plot, names):
    usual = saved(kind)
    for name in names:
        figures = [getattr(fit, plot)() for fit in (usual, renamed(usual, {FACTOR: name}))]
        np.testing.assert_array_equal(*map(drawn, figures))


@pytest.mark.parametrize("name", ["accuracy", "new_patterns"])
def test_the_plot_of_choices_does_too(least_squares, pairs, name):
    fits = least_squares, renamed(least_squares, {FACTOR: name})
    figures = [fit.plot_choices(fit.choice_accuracy(pairs, correct="key")) for fit in fits]
    np.testing.assert_array_equal(*map(drawn, figures))


def test_a_level_called_overall_stays_apart_from_the_total(least_squares):
    people = least_squares.participants()
    means = least_squares.by_condition(people, "alpha")
    assert means[FACTOR].tolist() == ["a", "overall", "overall (all levels)"]
    expected = [*people.groupby(FACTOR)["alpha"].mean(), people["alpha"].mean()]
    assert means["alpha"].tolist() == pytest.approx(expected)
    assert means["n"].tolist() == [2, 2, 4]


def test_averaging_a_factor_points_to_the_result_of_that_name(least_squares):
    fit = renamed(least_squares, {FACTOR: "rss"})
    with pytest.raises(bj.DataError, match="'fitted_rss'"):
        fit.by_condition(fit.models(), "rss")


def test_cues_keep_their_names(judgments, least_squares):
    names = {"cue1": "n", "cue2": "prediction", "cue3": "exemplar_set"}
    data = [table.rename(columns=names) for table in (judgments.trials, judgments.exemplars)]
    fit = build(*data, cues=[*names.values(), "cue4"], alpha=FACTOR).fit_mle()
    for found, usual in [
        (fit.predict(), least_squares.predict()),
        (fit.model.exemplars(), least_squares.model.exemplars()),
    ]:
        moved = {name: f"fitted_{name}" for name in names.values()}
        pd.testing.assert_frame_equal(found, usual.rename(columns=names | moved))


def test_one_cues_interval_does_not_replace_another_cues_weight():
    usual = saved("rulexj-bayes")
    people = renamed(usual, {"cue2": "cue1_high"}).participants()
    assert people["w_cue1_high"].equals(usual.participants()["w_cue2"])
    assert people["fitted_w_cue1_high"].equals(usual.participants()["w_cue1_high"])


def test_files_and_the_report_of_an_unconverged_fit_keep_a_factor_called_converged(tmp_path):
    usual = saved("rulexj-bayes")
    fit = renamed(usual, {FACTOR: "converged"})
    ResultsFolder(tmp_path, overwrite=False, inputs=[]).write(fit)
    for name in ("participants", "learning_screen"):
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert table["converged"].tolist() == usual.participants()[FACTOR].tolist()
        assert not table["fitted_converged"].any()
    assert "fitted_converged" in (tmp_path / "report.html").read_text(encoding="utf-8")


class Criterion(bj.Strategy):
    name = "own"
    parameters = {"cut": (0, 100)}

    def probability(self, parameters, stimuli):
        return np.where(stimuli[:, 0] > parameters, 0.9, 0.1)


@pytest.fixture(scope="module")
def categorizations():
    stages = {"a": [bj.Stage("1dx")], "b": [bj.Stage("glc")]}
    data, _ = bj.simulate_categorization(stages, participants=2, trials=40, random_seed=1)
    return data.assign(half=np.resize(np.repeat(["early", "late"], 20), len(data)))


def dbm(data, **settings):
    columns = {"participant": "participant", "dimensions": ["x", "y"], "response": "response"}
    return bj.DBM(data, **columns | {"strategies": ["guess", "1dx"]} | settings).fit_mle()


def test_a_block_column_may_have_the_name_of_any_result(categorizations):
    usual = dbm(categorizations, block="half")
    for name in column_names(usual, usual.tables()):
        for key, table in renamed(usual, {"half": name}).tables().items():
            assert_only_renamed(table, usual.tables()[key], "half", name)


def test_a_strategys_own_parameter_gives_way_too(categorizations):
    usual = dbm(categorizations, by=FACTOR, strategies=["guess", Criterion])
    expected = usual.models().rename(columns={FACTOR: "cut", "cut": "own_cut"})
    pd.testing.assert_frame_equal(renamed(usual, {FACTOR: "cut"}).models(), expected)


def test_two_factors_may_take_both_a_name_and_its_substitute(categorizations):
    second = categorizations["participant"].factorize()[0] % 2
    data = categorizations.assign(n=categorizations[FACTOR], fitted_n=second)
    people = dbm(data, by="n + fitted_n").participants()
    assert people[["n", "fitted_n", "fitted_fitted_n"]].iloc[-1].tolist() == ["b", "1", 40]


def test_a_formula_cannot_name_the_ids(categorizations):
    with pytest.raises(bj.DataError, match="stands for people's ids"):
        dbm(categorizations, by="participant")
