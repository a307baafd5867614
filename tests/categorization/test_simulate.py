import numpy as np
import pytest

import bayes_judgment as bj
from tests.categorization.helpers import simulated


@pytest.mark.parametrize(
    ("categories", "across"),
    [
        ("ii", lambda d: (d.y - d.x) / 2**0.5),
        ("rb_x", lambda d: 50 - d.x),
        ("rb_y", lambda d: d.y - 50),
    ],
)
def test_category_structures(categories, across):
    data = simulated("guess", trials=8000, categories=categories)
    distance = across(data).groupby(data.category)
    assert distance.size().tolist() == [4000, 4000]
    assert distance.mean().tolist() == pytest.approx([10, -10], abs=0.2)
    assert distance.var().tolist() == pytest.approx([10, 10], rel=0.1)
    assert data.x.var() + data.y.var() == pytest.approx(280 + 110, rel=0.05)


def test_responses_follow_the_returned_truth():
    stages = [bj.Stage("1dx", 1, {"criterion": (40, 60)}), bj.Stage("glc", (20, 80))]
    data, truth = bj.simulate_categorization(stages, participants=5, trials=100, random_seed=0)
    assert truth.first_trial.nunique() > 3
    for row in truth.itertuples():
        own = data[data.participant == row.participant][row.first_trial - 1 : row.last_trial]
        expected = own.x < row.criterion_x if row.strategy == "1dx" else own.y > own.x
        assert (expected == (own.response == "A")).all()


def test_lapses_by_condition_and_missed_trials():
    plans = {name: [bj.Stage("1dx")] for name in ("calm", "sloppy")}
    data = simulated(plans, trials=5000, lapse={"calm": 0, "sloppy": 0.4}, missed=0.1)
    assert data.response.isna().mean() == pytest.approx(0.1, abs=0.015)
    data = data.dropna()
    errors = ((data.x < 50) != (data.response == "A")).groupby(data.condition).mean()
    assert errors.tolist() == pytest.approx([0, 0.2], abs=0.02)


def test_people_may_have_their_own_sequences_and_a_stage_may_never_come():
    def plan(index, rng):
        return [bj.Stage("guess"), bj.Stage(["1dy", "glc"][index], 40 + 100 * index, lapse=0.1)]

    truth = bj.simulate_categorization(plan, participants=2, trials=100).truth
    assert truth[["strategy", "last_trial", "lapse"]].values.tolist() == [
        ["guess", 39, 0],
        ["1dy", 100, 0.1],
        ["guess", 100, 0],
    ]


def test_the_seed_decides_the_data():
    assert simulated("guess", seed=1).equals(simulated("guess", seed=1))
    assert not np.allclose(simulated("guess", seed=1).x, simulated("guess", seed=2).x)


@pytest.mark.parametrize(
    ("stages", "options", "message"),
    [
        ([bj.Stage("gllc")], {}, "Did you mean 'glc'"),
        ([bj.Stage("glc", 5)], {}, "begin at trial 1"),
        ([bj.Stage("1dx", 1, {"slope": 2})], {}, "parameters of 1dx"),
        ("glc", {"lapse": 20}, "between 0 and 1"),
        ("glc", {"categories": "diagonal"}, "category structure"),
    ],
)
def test_bad_plans(stages, options, message):
    with pytest.raises(bj.DataError, match=message):
        simulated(stages, **options)


def test_a_stage_can_change_gradually():
    stage = bj.Stage("1dx", towards={"lapse": 1}, half_time=100)
    data, _ = bj.simulate_categorization([stage], participants=40, trials=300, random_seed=1)
    against_rule = (data["response"] == "A") != (data["x"] < 50)
    expected = (1 - 0.5 ** (np.arange(300) / 100)).reshape(3, 100).mean(axis=1) / 2
    found = against_rule.groupby((data["trial"] - 1) // 100).mean()
    np.testing.assert_allclose(found, expected, atol=0.025)
    with pytest.raises(bj.DataError, match="slope"):
        bj.simulate_categorization([bj.Stage("1dx", towards={"slope": 1})])
