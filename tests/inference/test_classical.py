import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.inference.formula import Design


def run(formula, table, covariates=()):
    return ClassicalTests(Design(formula, table, covariates), table, table["y"], table["id"])


def people(sizes, cells=1, seed=0):
    rng = np.random.default_rng(seed)
    groups = np.repeat(list(sizes), list(sizes.values()))
    table = pd.DataFrame(
        [(i, g, f"t{c}") for i, g in enumerate(groups) for c in range(cells)],
        columns=["id", "group", "time"],
    )
    spread = np.where(table["group"] == groups[0], 1.0, 2.0)
    table["y"] = rng.normal(size=len(groups))[table["id"]] + spread * rng.normal(size=len(table))
    return table


def test_two_groups_get_welch_and_one_way_anova():
    table = people({"a": 9, "b": 14})
    a, b = (table.loc[table["group"] == g, "y"] for g in "ab")
    tests = run("group", table)
    welch, effect = stats.ttest_ind(b, a, equal_var=False), tests.effects(0.9).iloc[0]
    assert effect["contrast"] == "b - a"
    assert list(effect[["t", "df", "p_value"]]) == pytest.approx(
        [welch.statistic, welch.df, welch.pvalue]
    )
    assert list(effect[["low", "high"]]) == pytest.approx(welch.confidence_interval(0.9))
    student = stats.ttest_ind(b, a)
    assert effect["d"] == pytest.approx(student.statistic * np.sqrt(1 / 9 + 1 / 14))
    assert tests.terms()["p_value"][0] == pytest.approx(student.pvalue)
    first = tests.conditions().iloc[0]
    assert list(first[["low", "high"]]) == pytest.approx(
        stats.ttest_1samp(a, 0).confidence_interval()
    )
    assert (first["n"], first["sd"]) == (9, pytest.approx(a.std()))


@pytest.mark.parametrize("formula", ["group + age", "group * age", "group + kind"])
def test_cohens_d_divides_by_the_pooled_sd_within_cells(formula):
    table = people({"a": 12, "b": 16})
    table["kind"] = np.where(table["id"] % 2, "x", "y")
    table["age"] = table["y"] + np.random.default_rng(1).normal(size=len(table))
    cells = table.groupby(["group", "kind"] if "kind" in formula else "group")["y"]
    pooled = np.sqrt(np.average(cells.var(), weights=cells.size() - 1))
    effects = run(formula, table, ["age"]).effects()
    assert effects["d"].tolist() == pytest.approx((effects["mean"] / pooled).tolist())


def test_unbalanced_factors_and_a_covariate_get_type_three_tests():
    import statsmodels.formula.api as smf
    from statsmodels.stats.anova import anova_lm

    table = people({"a": 11, "b": 17, "c": 8})
    table["kind"] = np.where(table["id"] % 3 == 0, "x", "y")
    table["age"] = np.random.default_rng(1).normal(30, 5, len(table))
    expected = anova_lm(smf.ols("y ~ C(group, Sum) * C(kind, Sum) + age", table).fit(), typ=3)
    found = run("group * kind + age", table, ["age"]).terms().set_index("term")
    names = {"group": "C(group, Sum)", "kind": "C(kind, Sum)", "age": "age"}
    names["group:kind"] = "C(group, Sum):C(kind, Sum)"
    for term, name in names.items():
        squares, error = expected.loc[[name, "Residual"], "sum_sq"]
        assert found.loc[term, "p_value"] == pytest.approx(expected.loc[name, "PR(>F)"])
        assert found.loc[term, "partial_eta_sq"] == pytest.approx(squares / (squares + error))


def test_repeated_measures_match_anova_rm_and_the_paired_test():
    from statsmodels.stats.anova import AnovaRM

    table = people({"a": 12}, cells=3)
    tests = run("time", table.sample(frac=1, random_state=0))
    term = tests.terms().iloc[0]
    expected = AnovaRM(table, "y", "id", ["time"]).fit().anova_table.iloc[0]
    assert list(term[["F", "df_num", "df_den", "p_value"]]) == pytest.approx(list(expected))
    wide = table.pivot(index="id", columns="time", values="y")
    paired = stats.ttest_rel(wide["t1"], wide["t0"])
    assert list(tests.effects().loc[0, ["df", "p_value"]]) == pytest.approx([11, paired.pvalue])
    centring = np.eye(3) - 1 / 3
    roots = np.linalg.eigvalsh(centring @ wide.cov().to_numpy() @ centring)
    epsilon = roots.sum() ** 2 / (2 * (roots**2).sum())
    assert term["p_value_gg"] == pytest.approx(stats.f.sf(term["F"], 2 * epsilon, 22 * epsilon))


def test_mixed_design_tests_sums_between_and_differences_within():
    table = people({"a": 7, "b": 12}, cells=2)
    wide = table.pivot(index=["group", "id"], columns="time", values="y")
    total, change = wide.sum(axis=1), wide["t1"] - wide["t0"]
    tests = run("group * time", table)
    p = tests.terms().set_index("term")["p_value"]
    assert p["group"] == pytest.approx(stats.ttest_ind(total["a"], total["b"]).pvalue)
    assert p["group:time"] == pytest.approx(stats.ttest_ind(change["a"], change["b"]).pvalue)
    effects = tests.effects().set_index("contrast")["p_value"]
    assert effects["t1 - t0 | group = a"] == pytest.approx(stats.ttest_1samp(change["a"], 0).pvalue)
    welch = stats.ttest_ind(change["a"], change["b"], equal_var=False)
    assert effects["(b - a) x (t1 - t0)"] == pytest.approx(welch.pvalue)


def test_a_within_person_covariate_tests_the_people_s_slopes():
    table = people({"a": 10}, cells=4)
    table["block"] = table["time"].str[1].astype(float)
    slopes = [np.polyfit(one["block"], one["y"], 1)[0] for _, one in table.groupby("id")]
    tests = run("block", table, ["block"])
    expected = stats.ttest_1samp(slopes, 0).pvalue
    assert tests.terms()["p_value"][0] == pytest.approx(expected)
    assert tests.effects()["p_value"][0] == pytest.approx(expected)


def test_rows_that_the_formula_does_not_separate_are_averaged():
    table = people({"a": 6, "b": 6}, cells=3)
    means = table.groupby(["id", "group"], as_index=False)["y"].mean()
    pd.testing.assert_frame_equal(run("group", table).effects(), run("group", means).effects())


def test_incomplete_people_are_left_out_and_named():
    table = people({"a": 8}, cells=2)
    table.loc[5, "y"] = np.nan
    tests = run("time", table.drop(index=0))
    assert tests.left_out == ["0", "2"]
    assert "2 of 8" in tests.notes[0]
    assert tests.effects()["df"][0] == pytest.approx(5)


@pytest.mark.parametrize("case", ["constant", "single", "empty group", "nobody"])
def test_untestable_data_give_no_p_value(case):
    table = people({"a": 1, "b": 1} if case == "single" else {"a": 5, "b": 5})
    table["y"] = {
        "constant": 0.99999,
        "single": table["y"],
        "empty group": table["y"].where(table["group"] == "a"),
        "nobody": np.nan,
    }[case]
    tests = run("group", table)
    assert tests.effects()["p_value"].isna().all()
    assert tests.terms()["p_value"].isna().all()
    assert len(tests.conditions()) == 2


def test_no_factor_gives_one_condition_and_no_effects():
    table = people({"a": 5})
    tests = run("1", table)
    assert tests.conditions()["mean"].tolist() == pytest.approx([table["y"].mean()])
    assert tests.effects().empty and tests.terms().empty


def test_dropouts_do_not_give_a_within_person_covariate_an_effect():
    units = pd.DataFrame({"person": np.repeat(range(30), 4), "block": [1.0, 2, 3, 4] * 30})
    units = units.query("person >= 6 or block < 3").reset_index(drop=True)
    outcome = np.random.default_rng(0).normal(0.6, 0.1, len(units))
    tests = ClassicalTests(Design("block", units, ["block"]), units, outcome, units.person)
    slopes = outcome[units.person >= 6].reshape(-1, 4) @ [-3, -1, 1, 3]
    assert tests.terms().p_value[0] == pytest.approx(stats.ttest_1samp(slopes, 0).pvalue)
