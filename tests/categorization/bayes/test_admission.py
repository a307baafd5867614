import numpy as np
import pytest

from bayes_judgment.categorization.bayes.admission import distinct_among, share_unlike_rule
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import built_in

KNOWN, SCALE = built_in(2), Scale(("x", "y"), np.zeros(2), np.ones(2))


def test_the_nearest_rule_is_the_best_of_every_criterion_and_side():
    rng = np.random.default_rng(0)
    values, says_a = rng.integers(8, size=30), rng.random((30, 200)) < rng.random(200)
    wrong = np.array([((values > c)[:, None] != says_a).mean(axis=0) for c in range(-1, 8)])
    expected = np.minimum(wrong, 1 - wrong).min(axis=0)
    np.testing.assert_allclose(share_unlike_rule(values, says_a), expected)


def test_a_bound_that_answers_like_a_listed_rule_has_next_to_no_weight():
    stimuli = np.random.default_rng(1).normal(size=(96, 2))
    p_a = (stimuli @ [[1, 1], [0.01, 1]] > 0).astype(float)  # upright, and diagonal
    factors = distinct_among([KNOWN["1dx"], KNOWN["glc"]], SCALE)(KNOWN["glc"], stimuli, p_a)
    assert factors == pytest.approx([0.001, 1])
    assert distinct_among([KNOWN["glc"]], SCALE)(KNOWN["glc"], stimuli, p_a).tolist() == [1, 1]


def test_a_rule_may_lie_near_an_end_of_the_range_but_not_beyond_it():
    stimuli = np.linspace(0, 1, 100)[:, None]
    p_a = (stimuli > [0.5, 0.95, 1.5]).astype(float)
    assert distinct_among([], SCALE)(KNOWN["1dx"], stimuli, p_a).tolist() == [True, True, False]
