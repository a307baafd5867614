"""The exemplar and prototype strategies, against their equations written out."""

import numpy as np
import pytest

import bayes_judgment as bj
from tests.categorization.helpers import COLUMNS, simulated


def chances(name, data, parameters, dimensions=("x", "y")):
    """The strategy's for each category in alphabetical order, and the stimuli that it sees."""
    settings = COLUMNS | {"dimensions": dimensions, "category": "category", "strategies": [name]}
    model = bj.DBM(data, **settings)
    session, [strategy] = model.sessions[0], model.strategies_for("mle")
    view = strategy.view(session.stimuli, session.scale())
    found = strategy.chances(np.array([parameters]), view)[0]
    return found[:, :: -1 if found.shape[1] == 2 else 1], session.scale().apply(session.stimuli)


@pytest.mark.parametrize("categories", ["ii", "diamond"])
@pytest.mark.parametrize(("parameters", "error"), [((0.16, 2, 0.25), 1e-5), ((0.13, 3, 0.4), 0.01)])
def test_exemplars_are_every_other_trial_s_stimulus(categories, parameters, error):
    data = simulated("guess", categories=categories)
    found, stimuli = chances("exemplar", data, parameters)
    sensitivity, gamma, attention = parameters
    distance = np.abs(stimuli[:, None] - stimuli) @ (attention, 1 - attention)
    similarity = np.exp(-sensitivity * distance) * (1 - np.eye(len(data)))
    member = data["category"].to_numpy()[:, None] == np.unique(data["category"])
    strength = (similarity @ member) ** gamma
    np.testing.assert_allclose(found, strength / strength.sum(axis=1)[:, None], atol=error)


def test_exemplars_on_one_dimension():
    data = simulated("guess", categories="rb_x")
    found, stimuli = chances("exemplar", data, (0.08, 1), "x")
    similarity = np.exp(-0.08 * np.abs(stimuli - stimuli.T)) * (1 - np.eye(len(data)))
    expected = similarity @ (data["category"] == "A") / similarity.sum(axis=1)
    np.testing.assert_allclose(found[:, 0], expected, atol=1e-5)


def test_a_test_block_without_correct_answers_remembers_the_blocks_before():
    data = simulated("glc", trials=120)
    data.loc[100:, ["x", "y"]] = data.loc[:19, ["x", "y"]].to_numpy()
    data.loc[100:, "category"] = None
    model = bj.DBM(data, **COLUMNS, category="category", block=100, strategies=["exemplar"])
    session, [strategy] = model.sessions[0], model.strategies_for("mle")
    scale = session.scale(session.blocks[1].trials)
    found = strategy.probability(
        np.array([[0.08, 1, 0.5]]), strategy.view(session.stimuli[100:], scale)
    )
    stimuli = scale.apply(session.stimuli)
    similarity = np.exp(-0.08 * np.abs(stimuli[100:, None] - stimuli[:100]).mean(axis=-1))
    expected = similarity @ (data["category"][:100] == "A") / similarity.sum(axis=1)
    np.testing.assert_allclose(found[0], expected, atol=1e-5)


def test_prototypes_are_the_categories_means():
    data = simulated("guess", categories="diamond")
    found, stimuli = chances("prototype", data, (0.1, 0.3))
    means = np.array([stimuli[data["category"] == name].mean(axis=0) for name in "ABCD"])
    strength = np.exp(-0.1 * np.abs(stimuli[:, None] - means) @ (0.3, 0.7))
    np.testing.assert_allclose(found, strength / strength.sum(axis=1)[:, None])


def test_both_are_recovered_with_their_attention():
    own = {"exemplar": {"sensitivity": 0.1, "gamma": 2}, "prototype": {"sensitivity": 0.15}}
    plans = {x: [bj.Stage(x, parameters=own[x] | {"attention": 0.8})] for x in own}
    data = simulated(plans, trials=400, categories="diamond")
    model = bj.DBM(data, **COLUMNS, category="category", strategies=["1dx", *own])
    fit = model.fit_mle(progressbar=False)
    assert "1dx" not in set(fit.participants()["model"])
    attention = fit.models().set_index(["participant", "model"])["attention"]
    found = [attention["p1", "exemplar"], attention["p2", "prototype"]]
    assert found == pytest.approx([0.8, 0.8], abs=0.08)
    assert fit.plot_decision_space("p1", "exemplar").axes[0].get_title().endswith("exemplar")
