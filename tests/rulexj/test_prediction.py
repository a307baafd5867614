from dataclasses import replace

import numpy as np
import pytest

from bayes_judgment.rulexj.prediction import (
    Parameters,
    cue_differences,
    distance_units,
    expected_judgment,
    level_step,
    similarity_average,
)

EXEMPLARS = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
CRITERION = np.array([10.0, 30.0, 60.0])
PERSON = Parameters(*map(np.array, (0.25, 0.5, 1.0, 4.0, [10.0, -2.0])))


def predict(person, probes):
    return expected_judgment(person, np.array(probes, float), EXEMPLARS, CRITERION, np.ones(2))


def test_the_blend_by_hand():
    memory = (0.25 * 10 + 0.5 * 30 + 0.5 * 60) / 1.25
    assert predict(PERSON, [[1, 1]]) == pytest.approx([0.25 * 12 + 0.75 * memory])


def test_s_of_zero_averages_the_nearest_exemplars():
    nearest = replace(PERSON, alpha=np.array(0.0), s=np.array(0.0))
    assert predict(nearest, [[1, 1], [1, 0]]).tolist() == [45, 30]


def test_attention_and_recall_by_hand():
    person = replace(PERSON, alpha=np.array(0.0))
    first_cue_only = replace(person, attention=np.array([2.0, 0.0]))
    assert predict(first_cue_only, [[1, 1]]) == pytest.approx([(0.25 * 70 + 30) / 1.5])
    weights = np.exp([-12.0, -2.0, -10.0])
    tied = replace(person, tied=True)
    assert predict(tied, [[1, 1]]) == pytest.approx([weights @ CRITERION / weights.sum()])
    plain = predict(PERSON, [[1, 0], [1, 1]])
    recalling = predict(replace(PERSON, recall=np.array(0.4)), [[1, 0], [1, 1]])
    assert recalling == pytest.approx([0.4 * 30 + 0.6 * plain[0], plain[1]])


def test_predictions_broadcast_over_draws_and_units():
    rng = np.random.default_rng(0)
    many = Parameters(*rng.random((4, 5, 3)), rng.random((5, 3, 2)), rng.random((5, 3, 2)))
    assert predict(many, EXEMPLARS)[4, 1] == pytest.approx(predict(many[4, 1], EXEMPLARS))


@pytest.mark.parametrize(
    ("levels", "step"),
    [([-1, 1], 2), ([10, 20, 40], 10), ([0, 0.33, 0.67, 1], 1 / 3), (range(7), 1)]
    + [(range(8), None), ([0, 1, 2.5], None)],
)
def test_steps_are_counted_for_up_to_seven_even_levels(levels, step):
    assert level_step(list(levels)) == pytest.approx(step)


@pytest.mark.parametrize("n_cues", [1, 3, 10, 30])
def test_s_spans_nearest_neighbour_to_broad_averaging_for_any_number_of_cues(n_cues):
    stimuli = np.random.default_rng(0).uniform(0, 1000, (212, n_cues))
    distance = (cue_differences(stimuli[12:], stimuli[:12]) / distance_units(stimuli)).sum(axis=2)

    def exemplars_in_use(s):
        shares = np.array([similarity_average(distance, one, s) for one in np.eye(12)])
        return (1 / (shares**2).sum(axis=0)).mean()

    assert exemplars_in_use(0.0) == pytest.approx(1)
    assert exemplars_in_use(0.001) < 4
    assert 8 < exemplars_in_use(0.5) < 11
