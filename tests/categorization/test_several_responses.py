"""Three to eight responses: the strategies, their fits, and the data that they come in."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import norm
from statsmodels.discrete.discrete_model import MNLogit

import bayes_judgment as bj
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import built_in
from tests.categorization.helpers import COLUMNS, simulated

FOUR = built_in(2, 4)
RING = [(50 + 30 * np.cos(turn), 50 + 30 * np.sin(turn)) for turn in np.arange(8) * np.pi / 4]
QUIET = {"progressbar": False, "cores": 1}


def block(name, categories="diamond", seed=0, trials=120, sigma=8, lapse=0.1):
    stage = bj.Stage(name, parameters={} if "guess" in name else {"sigma": sigma})
    data = simulated([stage], trials=trials, seed=seed, categories=categories, lapse=lapse)
    return data[["x", "y"]].to_numpy(), data["response"].map("ABCDEFGH".index).to_numpy()


def test_a_two_step_rule_by_hand():
    rule = FOUR["two_step"]
    shape = rule.shapes.index((0, 1, (1, 2, 1)))
    row = np.array([30, 60, 45, 10, shape, 3, 2, 0, 1.0])
    left, right, low = norm.cdf(30, 40, 10), norm.sf(60, 40, 10), norm.cdf(45, 50, 10)
    expected = [right, (1 - left - right) * (1 - low), left, (1 - left - right) * low]
    np.testing.assert_allclose(rule.probability(row[None], np.array([[40.0, 50]]))[0, 0], expected)
    assert rule.describe(row, Scale(("size", "tilt"), np.zeros(2), np.array([0.1, 1]))) == (
        "C if size < 3; D if 3 < size < 6 and tilt < 45; B if 3 < size < 6 and tilt > 45; "
        "A if size > 6"
    )


def test_the_field_s_counts_of_parameters():
    counts = {name: FOUR[name].k for name in ("guess", "biased_guess", "1dx", "conjunction", "mdc")}
    assert counts == {"guess": 0, "biased_guess": 3, "1dx": 4, "conjunction": 3, "mdc": 9}


def test_the_minimum_distance_classifier_is_a_multinomial_logistic_regression():
    stimuli, responses = block("mdc")
    fit = FOUR["mdc"].fit(stimuli, responses)
    rival = MNLogit(responses, np.column_stack([np.ones(len(stimuli)), stimuli])).fit(disp=0)
    assert fit.nll == pytest.approx(-rival.llf, abs=1e-6)
    points, bias, sigma = (each[0] for each in FOUR["mdc"].split(fit.parameters[None]))
    apart = np.sqrt(np.square(points[:, None] - points).sum() / 12)
    squared = np.square(stimuli[:, None] - points).sum(axis=-1)
    by_hand = softmax(1.702 * (bias - squared / (2 * apart)) / sigma, axis=1)
    np.testing.assert_allclose(by_hand, rival.predict(), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "truth"),
    [("1dy", "1dx"), ("partial_x", "1dx"), ("conjunction", "two_step")],
)
def test_a_rule_s_fit_is_the_best_of_every_assignment(name, truth):
    rule, (stimuli, responses) = FOUR[name], block(truth, seed=1, trials=60)

    def nll(theta, shape, regions):
        criteria = np.sort(theta[:-1]) if name != "conjunction" else theta[:-1]
        padded = np.resize(criteria, rule.k - 1)
        row = np.array([*padded * 30 + 50, 30 * np.exp(theta[-1]), shape, *regions])
        chances = rule.probability(row[None], stimuli)[0, range(60), responses]
        return -np.log(chances.clip(1e-300)).sum()

    layouts = {
        (shape, *rule.regions[shape][list(order)].ravel()): (shape, order)
        for shape, order in product(range(len(rule.shapes)), permutations(range(4)))
    }
    best = min(
        minimize(
            nll, [*np.linspace(-1, 1, rule.criteria[shape].sum()), 0], (shape, order), tol=0.01
        ).fun
        for shape, order in layouts.values()
    )
    assert rule.fit(stimuli, responses).nll <= best + 1e-6


@pytest.mark.parametrize("count", [3, 4, 5, 8])
@pytest.mark.parametrize("z_limit", [np.inf, 2])
def test_each_fit_has_the_likelihood_that_it_claims_even_if_keys_go_unused(count, z_limit):
    stimuli, responses = block("mdc", RING[:count], seed=count)
    lapse = 2 * norm.cdf(-z_limit)
    for given in (responses, responses % 2 * 2, 0 * responses + 1):
        for name, strategy in built_in(2, count).items():
            if strategy.system != "guessing" and not strategy.needs_categories:
                fit = strategy.fit(stimuli, given, z_limit)
                chances = strategy.probability(fit.parameters[None], stimuli)[0]
                np.testing.assert_allclose(chances.sum(axis=1), 1, err_msg=name)
                own = lapse / count + (1 - lapse) * chances[range(len(given)), given]
                assert -np.log(own).sum() == pytest.approx(fit.nll, abs=1e-5), name


@pytest.mark.parametrize("categories", ["diamond", RING[:6]])
def test_every_strategy_is_recovered_whatever_the_keys(categories):
    names = ["guess", "1dx", "1dy", "partial_x", "conjunction", "mdc"]
    plans = {x: [bj.Stage(x, parameters={} if x == "guess" else {"sigma": 3})] for x in names}
    data = simulated(plans, trials=400, categories=categories, seed=3)
    data["response"] = data["response"].map(dict(zip("ABCDEF", "kdjfsl", strict=True)))
    fit = bj.DBM(data, **COLUMNS, labels=sorted(set(data["response"]))).fit_mle(**QUIET)
    assert fit.participants()["model"].tolist() == names
    assert not fit.misfit()["missed"].any()


def test_classical_idbm_finds_a_switch_among_four_responses():
    stages = [bj.Stage("partial_x"), bj.Stage("mdc", 121)]
    data = simulated(stages, trials=240, categories="diamond", lapse=0.1, seed=2)
    strategies = ["biased_guess", "1dx", "partial_x", "mdc"]
    fit = bj.IDBM(data, **COLUMNS, category="category", strategies=strategies).fit_mle(**QUIET)
    found = fit.segments(confirmed=True)
    assert found["strategy"].tolist() == ["partial_x", "mdc"]
    assert found["first_trial"][1] == pytest.approx(121, abs=12)
    legend = fit.plot_decision_space("p1").legends[0]
    assert [each.get_text()[-1] for each in legend.get_texts()] == list("ABCD")


def test_a_strategy_that_was_not_offered_is_named():
    data = simulated("mdc", 3, 400, categories="diamond", lapse=0.1)
    fit = bj.DBM(data, **COLUMNS, category="category", strategies=["guess", "1dx"]).fit_mle(**QUIET)
    assert "fits better: mdc for 3" in fit.cautions()[0]


class Thirds(bj.Strategy):
    name = "thirds"
    parameters = {"sharpness": (0.0, 0.02)}

    def probability(self, parameters, stimuli):
        return softmax(-parameters[..., None] * (stimuli[:, :1] - [20, 50, 80]) ** 2, axis=-1)


def test_a_strategy_of_your_own_may_have_three_responses():
    stages, means = (
        [bj.Stage(Thirds(), parameters={"sharpness": 0.005})],
        [(20, 50), (50, 50), (80, 50)],
    )
    data = simulated(stages, trials=600, categories=means)
    model = bj.DBM(data, **COLUMNS, category="category", strategies=["guess", Thirds()])
    assert model.fit_mle(**QUIET).participants()["sharpness"][0] == pytest.approx(0.005, rel=0.2)
    with pytest.raises(bj.DataError, match="trials × responses"):
        four = simulated("mdc", categories="diamond")
        bj.DBM(four, **COLUMNS, category="category", strategies=[Thirds()])


@pytest.fixture(scope="module")
def diamond():
    return simulated("mdc", 4, 200, categories="diamond", lapse=0.2)


def accuracies(data, **settings):
    model = bj.DBM(data, **COLUMNS, category="category", **settings)
    return [each.accuracy(np.flatnonzero(each.answered))["accuracy"] for each in model.sessions]


def test_keys_unlike_the_categories_are_paired_with_them(diamond):
    keys = diamond.assign(response=diamond["response"].map(dict(zip("ABCD", "kdjf", strict=True))))
    assert accuracies(keys) == accuracies(diamond)


def test_keys_that_differ_by_person_are_found_from_accuracy(diamond):
    turned = diamond["response"].map(dict(zip("ABCD", "BCDA", strict=True)))
    mixed = diamond.assign(
        response=turned.where(diamond["participant"] > "p2", diamond["response"])
    )
    assert accuracies(mixed, labels_by="participant") == accuracies(diamond)
    assert "far below chance" in bj.DBM(mixed, **COLUMNS, category="category").data_notes()[0]


def test_a_stray_key_is_reported_and_a_response_that_nobody_gave_is_noted(diamond):
    data = diamond.assign(response=diamond["response"].mask(diamond.index == 5, "space"))
    model = bj.DBM(data, **COLUMNS, category="category")
    assert model.left_out()["rows"].tolist() == [1]
    model = bj.DBM(data, **COLUMNS, category="category", labels=list("ABCDE"))
    assert model.data_notes() == [
        "Nobody gave the response 'E'. Check `labels`.",
        "No trial is in the category 'E'. Check `labels`.",
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, r"labels=\['A', 'B', 'C', 'D'\]"),
        ({"labels": list("ABC")}, "'D', which is not one of the labels"),
        ({"labels": list("ABCDEFGHI")}, "2 to 8 different values"),
        ({"labels": list("ABCD"), "strategies": ["glc"]}, "4 responses"),
        ({"labels": list("ABCD"), "strategies": ["exemplar"]}, "`category`"),
        ({"category": "category", "category_labels": ["A", "B"]}, "needs 4 values"),
    ],
)
def test_bad_settings_say_what_to_write(diamond, settings, message):
    with pytest.raises(bj.DataError, match=message):
        bj.DBM(diamond, **COLUMNS, **settings)


def test_a_delay_can_be_planned_for_with_four_categories():
    stages = [bj.Stage("biased_guess"), bj.Stage("mdc", (50, 70))]
    settings = {"strategies": ["biased_guess", "mdc"]}
    design = bj.planning.IDBMDesign(stages, 240, "diamond", lapse=0.1, settings=settings)
    results = bj.planning.run(
        design, effects=80, people=3, replications=2, method="mle", workers=1, progressbar=False
    )
    assert results.replications()["mean"].tolist() == pytest.approx([80, 80], abs=15)


def test_the_simulator_s_categories_and_lapses():
    data = simulated("conjunction", trials=4000, categories="quadrants", lapse=0.4)
    assert data["category"].value_counts().tolist() == [1000] * 4
    quadrant = np.array(list("CADB"))[2 * (data["x"] > 50) + (data["y"] > 50)]
    assert pd.Series(quadrant == data["response"]).mean() == pytest.approx(0.7, abs=0.025)
