import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from tests.judgment.helpers import CUES, plain_prediction

EXACT = {"sigma": 0, "step": None, "random_seed": 0}


def test_table_one():
    design = bj.paper_design()
    assert design["criterion"].tolist() == [
        *[10, 23, 25, 38, 30, 43, 45, 58, 35, 48, 50, 70, 55, 68, 63, 83]
    ]
    assert design[["training", "decision"]].sum().tolist() == [8, 10]
    assert (design["training"] & design["decision"]).sum() == 4
    assert len(bj.paper_task("training_with_extremes").probes) == 10


@pytest.mark.parametrize("attention", ["equal", "tied", [2, 1, 1, 0]])
def test_judgments_follow_the_truth(attention):
    simulation = bj.simulate_judgments(people=2, attention=attention, **EXACT)
    person = simulation.truth.iloc[1]
    w = person[[f"w_{cue}" for cue in CUES]].to_numpy(float)
    similarity = np.exp(-w) if attention == "tied" else person["s"]
    if isinstance(attention, list):
        similarity = similarity ** np.array(attention)
    expected = plain_prediction(*bj.paper_task().arrays(), *person[["alpha", "w0"]], w, similarity)
    assert simulation.trials["judgment"][16:].to_numpy() == pytest.approx(expected)


def test_people_scatter_around_each_cell_s_stated_values():
    simulation = bj.simulate_judgments(
        people=1500,
        between={"group": ["a", "b"]},
        within={"phase": ["early", "late"]},
        alpha={("a", "early"): 0.1, ("a", "late"): 0.5, ("b", "early"): 0.7, ("b", "late"): 0.9},
        s={"a": 0.1, "b": 0.4},
        sigma={"early": 9, "late": 3},
        weights={"a": [0, 1, 2, 3, 4], "b": [0, 9, 2, 3, 4]},
        random_seed=0,
    )
    cells = simulation.truth.groupby(["group", "phase"])
    assert simulation.population["alpha"].tolist() == pytest.approx([0.1, 0.5, 0.7, 0.9])
    assert cells["alpha"].mean().tolist() == pytest.approx([0.1, 0.5, 0.7, 0.9], abs=0.02)
    assert cells["s"].mean().tolist() == pytest.approx([0.1, 0.1, 0.4, 0.4], abs=0.01)
    assert cells["sigma"].median().tolist() == pytest.approx([9, 3, 9, 3], rel=0.03)
    assert cells["w_cue1"].mean().tolist() == pytest.approx([1, 1, 9, 9], abs=0.3)


def test_mixing_uses_one_module_a_trial():
    def judgments(**options):
        simulation = bj.simulate_judgments(people=1, repeats=200, **EXACT, **options)
        return simulation.trials["judgment"]

    mixed = judgments(process="mixture", alpha=[0.25])
    by_rule, by_memory = (mixed == judgments(process=name) for name in ("rule", "exemplar"))
    assert (by_rule | by_memory).all()
    assert by_rule.mean() == pytest.approx(0.25, abs=0.03)


def test_recall_tails_steps_and_scale():
    def trials(**options):
        return bj.simulate_judgments(people=40, random_seed=0, **options).trials

    recalled = trials(recall=0.3, step=None)
    exact = recalled["judgment"] == recalled["criterion"]
    assert exact.mean() == pytest.approx(0.15, abs=0.04)
    assert trials(nu=1.5)["judgment"].kurt() > 5 > trials()["judgment"].kurt()
    assert set(trials(step=5, scale=(30, 45))["judgment"]) == {30, 35, 40, 45}
    pd.testing.assert_frame_equal(trials(), trials())


def test_conditions_can_have_their_own_task():
    tasks = {name: bj.continuous_task(2, 5, 9, random_seed=i) for i, name in enumerate("ab")}
    model = bj.simulate_judgments(tasks, people=2, random_seed=0).model()
    assert model.study.differing_stimuli == ["exemplars", "probes"]


@pytest.mark.parametrize(
    "options",
    [{"alpha": 1.2}, {"alpha": [0.5]}, {"s": 0.7}, {"weights": [1, 2]}, {"process": "mix"}]
    + [{"alpha": {"a": 0.5}, "sigma": {"b": 1}}, {"people": 0}, {"attention": "free"}]
    + [{"attention": [1, 2]}, {"nu": 0}],
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(bj.DataError):
        bj.simulate_judgments(**options)


def test_the_paper_s_experiments_have_its_trials_and_choices():
    experiment = bj.simulate_paper_experiment("2", people=2, sigma=0, random_seed=0)
    trials = experiment.trials.query("participant == '1'")
    assert trials.groupby(["phase", "feedback"]).size().tolist() == [16, 6, 24]
    values = trials.groupby(CUES)["judgment"].max()
    choices = experiment.choices.query("participant == '1'")
    first, second = (
        values[pd.MultiIndex.from_frame(choices.filter(like=side))].to_numpy()
        for side in ("_first", "_second")
    )
    assert len(choices) == 60
    assert ((choices["choice"] == "first") == (first > second))[first != second].all()
