import numpy as np
import pytest

from bayes_judgment.judgment import equations
from bayes_judgment.judgment.distances import distance_units, level_step
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.base import Stimuli
from bayes_judgment.judgment.processes.blend import Blend
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.shared_distances import TOLERANCE

EXEMPLARS = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
CRITERION = np.array([10.0, 30.0, 60.0])
PERSON = {"alpha": 0.25, "s": 0.5, "w0": 4.0, "w": [10.0, -2.0]}


def predict(probes, kind="equal", **changes):
    stimuli = Stimuli.of(np.array(probes, float), EXEMPLARS, CRITERION, np.ones(2))
    person = ParameterValues(**{name: np.array(x) for name, x in (PERSON | changes).items()})
    return Blend(Exemplar(kind)).predict(stimuli, person)


def test_the_blend_by_hand():
    memory = (0.25 * 10 + 0.5 * 30 + 0.5 * 60) / 1.25
    assert predict([[1, 1]]) == pytest.approx([0.25 * 12 + 0.75 * memory])


def test_s_of_zero_averages_the_nearest_exemplars():
    assert predict([[1, 1], [1, 0]], alpha=0.0, s=0.0).tolist() == [45, 30]


def test_attention_by_hand():
    first_cue_only = predict([[1, 1]], "free", alpha=0.0, attention=[2.0, 0.0])
    assert first_cue_only == pytest.approx([(0.25 * 70 + 30) / 1.5])
    weights = np.exp([-12.0, -2.0, -10.0])
    assert predict([[1, 1]], "tied", alpha=0.0) == pytest.approx(
        [weights @ CRITERION / weights.sum()]
    )


def test_predictions_broadcast_over_draws_and_units():
    rng = np.random.default_rng(0)
    many = {name: rng.random((5, 3)) for name in ("alpha", "s", "w0")}
    many |= {name: rng.random((5, 3, 2)) for name in ("w", "attention")}
    one = {name: values[4, 1] for name, values in many.items()}
    assert predict(EXEMPLARS, "free", **many)[4, 1] == pytest.approx(
        predict(EXEMPLARS, "free", **one)
    )


@pytest.mark.parametrize("n_cues", [1, 4, 14])
def test_shared_distances_give_the_same_judgments_for_every_s(n_cues):
    stimuli = np.random.default_rng(0).normal(size=(80, n_cues))
    shown = Stimuli.of(stimuli[10:], stimuli[:12], np.linspace(-1, 1, 12), distance_units(stimuli))
    s = np.append(0, np.geomspace(1e-300, 1, 3000))[:, None]
    exact, shared = Exemplar().features(shown), Exemplar().features_to_sample_with(shown)
    assert shared["distance"].size < exact["distance"].size / 5
    first, second = (
        equations.exemplar_judgment(
            equations.similarity(s, x["distance"]), x["criterion"], x["count"]
        )
        for x in (exact, shared)
    )
    assert np.abs(first - second).max() < 12 * TOLERANCE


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
    units = distance_units(stimuli)

    def exemplars_in_use(s):
        person = ParameterValues(s=np.array(s))
        shown = [Stimuli.of(stimuli[12:], stimuli[:12], one, units) for one in np.eye(12)]
        shares = np.array([Exemplar().predict(each, person) for each in shown])
        return (1 / (shares**2).sum(axis=0)).mean()

    assert exemplars_in_use(0.0) == pytest.approx(1)
    assert exemplars_in_use(0.001) < 4
    assert 8 < exemplars_in_use(0.5) < 11
