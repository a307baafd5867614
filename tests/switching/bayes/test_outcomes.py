import numpy as np
import pytest
from scipy.stats import ttest_rel

import bayes_judgment as bj
from bayes_judgment.switching.bayes.decoding import decode, on_each_trial, trial_probabilities
from bayes_judgment.switching.bayes.population import population_means
from bayes_judgment.switching.bayes.rates import Segments
from bayes_judgment.switching.outcomes import Outcomes
from tests.categorization.helpers import COLUMNS, simulated

WANDERER = [(0, 0), (2, 10), (1, 30), (3, 50), (2, 60), (2, 90)]


def outcomes_of(data, drift=False, **settings):
    model = bj.IDBM(data, **COLUMNS, strategies=["biased_guess", "1dx", "glc", "gqc"], **settings)
    return Outcomes(model.study_for("mle"), drift)


def segments_of(histories, trials):
    """From a list of (strategy, start) pairs for each history."""
    rows = [
        (number, strategy, start, stop)
        for number, history in enumerate(histories)
        for (strategy, start), (_, stop) in zip(history, [*history[1:], (0, trials)], strict=True)
    ]
    return Segments(*np.array(rows).T)


def test_outcomes_by_hand():
    outcomes = outcomes_of(simulated("guess", trials=150), drift=True)
    falls = np.array([0, 1, 2, 0, 0, 0, 0])
    table = outcomes.of(0, segments_of([WANDERER, [(1, 0)]], 100), None, lambda at, *_: falls[at])
    found = dict(zip(outcomes.names, table.T.tolist(), strict=True))
    expected = {
        "switches": [5, 0],
        "sharpening": [2, 0],
        "switches_within": [2, 0],
        "switches_between": [3, 0],
        "share_glc": [0.6, 0],
        "ends_in_glc": [1, 0],
        "adopted_glc": [11, 151],
        "kept_from_glc": [61, 151],
        "kept_from_procedural": [51, 151],
        "adopted_1dx": [31, 1],
        "kept_from_1dx": [151, 1],
    }
    for name, values in expected.items():
        assert found[name] == pytest.approx(values), name


def test_outcomes_in_phases_that_return_and_of_a_rule_whose_dimension_loses_its_relevance():
    data = simulated("guess").assign(phase=np.repeat(["a", "b", "a"], [40, 20, 40]))
    roles = {"relevant_by": "phase", "relevant": {"a": "x", "b": "y"}}
    outcomes = outcomes_of(data, switching="phase", **roles)
    table = [outcomes.of(0, segments_of([WANDERER], 100), phase)[0] for phase in (0, 1)]
    found = dict(zip(outcomes.names, np.transpose(table).tolist(), strict=True))
    expected = {
        "switches": [4, 1],
        "switches_within": [2, 0],
        "share_glc": [60 / 80, 0],
        "kept_from_glc": [41, 81],
        "adopted_gqc": [81, 11],
        "ends_in_gqc": [0, 1],
        "share_1d_relevant": [10 / 80, 0],
        "share_1d_irrelevant": [0, 10 / 20],
    }
    for name, values in expected.items():
        assert found[name] == pytest.approx(values), name


def test_trial_probabilities_by_hand():
    segments = segments_of([[(0, 0), (1, 2)], [(1, 0), (1, 1)]], 3)
    found = trial_probabilities(segments, np.array([0.75, 0.25]), 2)
    np.testing.assert_allclose(found, [[0.75, 0.25, 0], [0.75, 0.25, 0.25], [0, 1, 0.75]])
    assert on_each_trial(segments, np.array([1, 0])).tolist() == [[2, 3, 3], [0, 0, 1]]


def test_a_sequence_drawn_once_does_not_get_the_intervals_of_one_draw():
    rng, starts = np.random.default_rng(0), np.arange(0, 2000, 100)
    histories = []
    for _ in range(200):
        shared = [(i % 2, start and start + rng.integers(-5, 6)) for i, start in enumerate(starts)]
        blips = [(2 + rng.integers(2), start + 90) for start in rng.choice(starts, 4, False)]
        histories.append(sorted(shared + blips, key=lambda pair: pair[1]))
    segments, probability = segments_of(histories, 2000), np.full(200, 1 / 200)
    decoded = decode(segments, probability, trial_probabilities(segments, probability, 4))
    reported = next(iter(decoded.sequences))
    assert decoded.sequences[reported] < 0.02
    for strategy, rows in list(zip(reported, decoded.members, strict=True))[1:]:
        assert strategy > 1 or np.ptp(segments.start[rows]) >= 8


def test_a_difference_between_phases_gets_the_paired_t_interval():
    first = np.arange(24) % 2
    second = np.where(np.arange(24) < 8, 1, first)
    values, phase = np.column_stack([first, second]).ravel(), np.tile([-0.5, 0.5], 24)
    tables, chosen = list(values[:, None, None] * 1.0), [np.zeros(8000, int)] * 48
    rows, rng = np.column_stack([np.ones(48), phase]), np.random.default_rng(0)
    draws = population_means(tables, chosen, rows, np.eye(2)[1:], rng, np.arange(48) // 2, True)
    expected = ttest_rel(second, first).confidence_interval()
    np.testing.assert_allclose(np.quantile(draws, [0.025, 0.975]), expected, atol=0.008)


def test_population_means_allow_for_who_was_sampled():
    rng = np.random.default_rng(1)
    values, group = rng.normal(size=80) + np.repeat([0, 3], 40), np.repeat([-0.5, 0.5], 40)
    tables, chosen = list(values[:, None, None]), [np.zeros(2000, int)] * 80
    rows = np.column_stack([np.ones(80), group])
    means = population_means(tables, chosen, rows, rows[[0, -1]], rng, np.arange(80))[..., 0]
    by_group = values.reshape(2, 40)
    np.testing.assert_allclose(means.mean(axis=0), by_group.mean(axis=1), atol=0.02)
    np.testing.assert_allclose(means.std(axis=0), by_group.std(axis=1) / 41**0.5, rtol=0.06)
