"""The recursions against a list of every way to cut a short session."""

from collections import Counter
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from bayes_judgment.bounds.bayes.likelihood import NodeTable
from bayes_judgment.switching.bayes.binning import bin_person
from bayes_judgment.switching.bayes.kernel import BinnedStudy, log_likelihoods
from bayes_judgment.switching.bayes.marginal import session_log_likelihoods
from bayes_judgment.switching.bayes.model import KernelData, Parameters, kernel
from bayes_judgment.switching.bayes.person import Person
from bayes_judgment.switching.bayes.rates import Rates, simulate_histories
from bayes_judgment.switching.bayes.recursion import (
    backward_pass,
    expected_statistics,
    forward_pass,
    sample_histories,
)

ALLOWED = np.array([[0, 1, 1], [1, 1, 1], [1, 1, 1]], bool)


def node_table(trials, rng, low=0.05):
    likelihood = rng.uniform(low, 1, (trials, 9)).astype(np.float32)
    weight = np.concatenate([rng.dirichlet(np.ones(n)) for n in (2, 3, 4)]).astype(np.float32)
    return NodeTable(likelihood, np.arange(trials), weight, np.array([0, 2, 5, 9]))


def log_odds(rng, people=1, level=-2.0, spread=0.7):
    return rng.normal(level, spread, (3, 3)), *rng.normal(0, spread, (2, people, 3))


def rates_of(terms, person=0):
    return Rates.from_log_odds(*terms, ALLOWED).at(person)


def every_history(table, rates):
    """The joint probability of the responses and each history, as (strategy, start) pairs."""
    trials, joint = len(table.row), {}
    for switches in range(trials):
        for cuts in combinations(range(1, trials), switches):
            edges = [0, *cuts, trials]
            for strategies in product(range(3), repeat=switches + 1):
                value = rates.first[strategies[0]]
                value *= rates.hazard[strategies[:-1], strategies[1:]].prod() if switches else 1
                for k, start, stop in zip(strategies, edges, edges[1:], strict=False):
                    own = slice(table.offsets[k], table.offsets[k + 1])
                    value *= table.emission[start:stop, own].prod(axis=0) @ table.weight[own]
                    value *= rates.stay[k] ** (stop - start - 1)
                joint[tuple(zip(strategies, edges, strict=False))] = value
    return joint


def binned_study(tables, reference, bins):
    people = []
    for person, table in enumerate(tables):
        rates = rates_of(reference, person)
        forward = forward_pass(table, rates)
        people.append(bin_person(table, rates, forward, backward_pass(table, rates, forward), bins))
    return BinnedStudy.of(people, ALLOWED)


def as_keys(segments):
    pairs = list(zip(segments.strategy.tolist(), segments.start.tolist(), strict=True))
    limits = [*np.flatnonzero(segments.start == 0), len(pairs)]
    return [tuple(pairs[low:high]) for low, high in zip(limits, limits[1:], strict=False)]


def test_the_likelihood_equals_enumeration_of_every_segmentation():
    rng = np.random.default_rng(0)
    tables = [node_table(trials, rng) for trials in (1, 2, 4, 6)]
    study, terms = binned_study(tables, log_odds(rng, 4), bins=5), log_odds(rng, 4)
    for person, (table, value) in enumerate(
        zip(tables, log_likelihoods(*terms, study)[0], strict=True)
    ):
        rates = rates_of(terms, person)
        expected = np.log(sum(every_history(table, rates).values()))
        assert forward_pass(table, rates).log_likelihood == pytest.approx(expected, abs=1e-5)
        assert value == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("bins", [1, 4, 29])
def test_the_gradient_equals_finite_differences(bins):
    rng = np.random.default_rng(bins)
    study = binned_study([node_table(n, rng) for n in (30, 12, 25)], log_odds(rng, 3), bins)
    data = KernelData(study, rng.normal(size=(3, 2)), rng.normal(size=(2, 3)))
    theta = rng.normal(0, 0.4, 2 + 4 + 8 + 1 + 3 + 2 + 6)
    theta[6:14] -= 2
    gradient = np.zeros(len(theta))
    kernel(theta, gradient, data)
    expected = approx_fprime(theta, lambda at: kernel(at, np.zeros(len(at)), data), 1e-6)
    np.testing.assert_allclose(gradient, expected, atol=2e-4)


def test_expected_statistics_are_the_exact_gradient():
    rng = np.random.default_rng(1)
    table, terms = node_table(7, rng), log_odds(rng)
    rates = rates_of(terms)
    forward = forward_pass(table, rates)
    counts = expected_statistics(rates, forward, backward_pass(table, rates, forward))
    _, pair, _, first = log_likelihoods(*terms, binned_study([table], log_odds(rng), bins=6))
    np.testing.assert_allclose(rates.slopes(counts)[0], pair, atol=1e-5)
    np.testing.assert_allclose(rates.slopes(counts)[1], first[0], atol=1e-5)


def test_bins_are_exact_at_the_reference_and_more_of_them_cut_the_error():
    rng = np.random.default_rng(2)
    table, reference = node_table(200, rng), log_odds(rng, level=-5.0)
    far = reference[0] + rng.normal(0.5, 0.7, (3, 3)), *reference[1:]

    def error(terms, bins):
        value = log_likelihoods(*terms, binned_study([table], reference, bins))[0][0]
        return abs(value - forward_pass(table, rates_of(terms)).log_likelihood)

    assert error(reference, 4) < 1e-6
    assert error(far, 199) < 1e-4 < error(far, 32) < error(far, 4) / 4


def test_binning_does_not_reward_wild_rates():
    rng = np.random.default_rng(3)
    table, reference = node_table(2000, rng, low=0.6), log_odds(rng, level=-7.0)
    study = binned_study([table], reference, bins=8)
    for source, destination in np.argwhere(ALLOWED):
        pair = reference[0].copy()
        pair[source, destination] = 4.0
        value, *slopes = log_likelihoods(pair, *reference[1:], study)
        gain = value[0] - forward_pass(table, rates_of((pair, *reference[1:]))).log_likelihood
        assert gain < 3  # the default prior charges 29 for such a rate
        assert all(np.isfinite(slope).all() for slope in slopes)


def assert_distribution(keys, weights, joint):
    found = Counter()
    for key, weight in zip(keys, weights, strict=True):
        found[key] += weight
    total = sum(joint.values())
    assert max(abs(found[key] - value / total) for key, value in joint.items()) < 0.012


def test_sampled_histories_follow_the_posterior_and_simulated_ones_the_prior():
    rng, count = np.random.default_rng(4), 20_000
    table, rates = node_table(4, rng), rates_of(log_odds(rng))
    even = np.full(count, 1 / count)
    segments, _ = sample_histories(table, rates, forward_pass(table, rates, True), count, rng)
    assert_distribution(as_keys(segments), even, every_history(table, rates))

    many = Rates(np.tile(rates.first, (count, 1)), np.tile(rates.hazard, (count, 1, 1)))
    silent = table._replace(emission=np.ones_like(table.emission))
    simulated = simulate_histories(many, np.full(count, 4), rng)
    assert_distribution(as_keys(simulated), even, every_history(silent, rates))


def test_a_pool_drawn_under_some_rates_is_reweighted_to_others():
    rng = np.random.default_rng(5)
    table = node_table(4, rng)

    evidence = SimpleNamespace(observer=table, table=lambda: table, rng=rng)
    drawn, wanted = (Rates.from_log_odds(*log_odds(rng, 4, spread=0.4), ALLOWED) for _ in range(2))
    pool = Person(evidence).pool(drawn, 8000)
    _, probability = pool.reweight(wanted.at(np.zeros(4, int)), rng)
    assert_distribution(as_keys(pool.segments), probability, every_history(table, wanted.at(0)))


@pytest.mark.parametrize("spread", [0.2, 1.5])
def test_person_effects_are_integrated_out(spread):
    rng = np.random.default_rng(6)
    table, terms = node_table(60, rng, low=0.01), log_odds(rng, level=-3.5)
    grid = np.linspace(-6, 6, 241)
    values = [
        forward_pass(table, rates_of((terms[0], np.full((1, 3), spread * z), terms[2])))
        for z in grid
    ]
    joint = np.array([each.log_likelihood for each in values]) - grid**2 / 2
    expected = logsumexp(joint) + np.log(0.05 / np.sqrt(2 * np.pi))
    near = np.array([[grid[joint.argmax()] + 0.4]])
    none = np.zeros((1, 0)), np.zeros((1, 0, 3))
    parameters = Parameters(
        terms[0][None], np.array([spread]), near, *none, terms[2][None], ALLOWED
    )
    found = session_log_likelihoods(binned_study([table], terms, 59), parameters, np.ones((1, 1)))
    assert found[0, 0] == pytest.approx(expected, abs=0.03)
