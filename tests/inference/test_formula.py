from itertools import product

import numpy as np
import pandas as pd
import pytest

from bayes_judgment.data import DataError
from bayes_judgment.inference.formula import Design, formula_columns


@pytest.fixture
def people():
    cells = list(product(["rule", "exemplar"], ["bugs", "patients", "wines"]))
    rows = pd.DataFrame(cells * 3 + cells[:2], columns=["instruction", "material"])
    return rows.assign(age=np.random.default_rng(0).normal(30, 5, len(rows)))


def estimates(design, outcome):
    fitted = design.grid @ np.linalg.lstsq(design.matrix, outcome)[0]
    return {contrast.label: contrast.weights @ fitted for contrast in design.contrasts}


def test_contrasts_equal_differences_of_equally_weighted_cell_means(people):
    outcome = np.random.default_rng(1).normal(size=len(people))
    means = pd.Series(outcome).groupby([people.instruction, people.material]).mean().unstack()
    gap = means.loc["rule"] - means.loc["exemplar"]
    found = estimates(Design("instruction * material", people), outcome)
    assert found["rule - exemplar"] == pytest.approx(gap.mean())
    assert found["wines - bugs"] == pytest.approx((means.wines - means.bugs).mean())
    assert found["rule - exemplar | material = bugs"] == pytest.approx(gap.bugs)
    assert found["(rule - exemplar) x (wines - bugs)"] == pytest.approx(gap.wines - gap.bugs)


def test_a_covariate_gives_its_slope_per_standard_deviation(people):
    slope = np.where(people.instruction == "rule", 3.0, 1.0)
    found = estimates(Design("instruction * age", people, ["age"]), slope * people.age)
    deviation = people.age.std()
    name = f"age per SD ({deviation:.3g})"
    assert found[name] == pytest.approx(2 * deviation)
    assert found[f"{name} | instruction = rule"] == pytest.approx(3 * deviation)
    assert found[f"(rule - exemplar) x ({name})"] == pytest.approx(2 * deviation)
    assert found["rule - exemplar"] == pytest.approx(2 * people.age.mean())


def test_every_pair_of_levels_has_the_same_prior_spread(people):
    design = Design("material", people)
    lengths = [np.linalg.norm(contrast.weights @ design.grid) for contrast in design.contrasts]
    assert lengths == pytest.approx([1, 1, 1])


def test_an_interaction_brings_its_main_effects(people):
    assert list(Design("instruction:material", people).terms) == [
        "instruction",
        "material",
        "instruction:material",
    ]


def test_no_effects_leaves_one_cell(people):
    design = Design("1", people)
    assert (design.cell_matrix.tolist(), design.cell_labels) == ([[1.0]], ["all"])
    assert design.contrasts == []


def test_names_may_be_quoted_or_dotted():
    assert formula_columns("`my group` * time.point") == ["my group", "time.point"]


@pytest.mark.parametrize("text", ["log(a)", "a - 1", "0 + a", "y ~ a", "a b", "a +", "{a}", 3])
def test_anything_but_names_is_refused(text):
    with pytest.raises(DataError, match="Cannot read the formula"):
        formula_columns(text)


def test_designs_that_cannot_be_estimated_name_the_cause(people):
    gap = people[(people.instruction != "rule") | (people.material != "wines")]
    with pytest.raises(DataError, match="nobody has instruction = rule and material = wines"):
        Design("instruction * material", gap)
    with pytest.raises(DataError, match="'copy' .* confounded with 'instruction'"):
        Design("instruction + copy", people.assign(copy=people.instruction))
    with pytest.raises(DataError, match=r"covariates=\['age'\]"):
        Design("age", people)
    with pytest.raises(DataError, match="holds only 'rule'"):
        Design("instruction", people[people.instruction == "rule"])


@pytest.mark.parametrize("order", [["pre", "post", "late"], [30, 20, 10]])
def test_an_ordered_categorical_orders_the_levels(order):
    time = pd.Categorical(order[::-1], [order[0], "unused", *order[1:]], ordered=True)
    design = Design("time", pd.DataFrame({"time": time}))
    assert design.factors["time"] == list(map(str, order))
    assert design.unit_cell.tolist() == [2, 1, 0]
    assert design.contrasts[0].label == f"{order[1]} - {order[0]}"
    unordered = Design("time", pd.DataFrame({"time": time.as_unordered()}))
    assert unordered.factors["time"] == sorted(map(str, order))
