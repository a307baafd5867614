"""The recursions against a list of every way to cut a short session."""

from collections import Counter
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import helmert
from scipy.optimize import approx_fprime
from scipy.special import logsumexp, softmax
from scipy.stats import halfnorm, norm

import bayes_judgment as bj
from bayes_judgment.categorization.bayes.likelihood import NodeTable
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.switching.bayes.binning import bin_person
from bayes_judgment.switching.bayes.kernel import BinnedStudy, sum_over_switches
from bayes_judgment.switching.bayes.marginal import integrate_person_effects
from bayes_judgment.switching.bayes.model import sampled_model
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


def everyones_rates(terms):
    """The equations of the docs, written apart from the model."""
    pair, shift, first = terms
    odds = np.exp(pair + shift[:, None, :]) * ALLOWED
    return Rates(softmax(first, axis=-1), odds / (1 + odds.sum(axis=-1, keepdims=True) / 0.1))


def rates_of(terms, person=0):
    return everyones_rates(terms).at(person)


def log_likelihoods(terms, study):
    return sum_over_switches(*everyones_rates(terms), *study)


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
        zip(tables, log_likelihoods(terms, study)[0], strict=True)
    ):
        rates = rates_of(terms, person)
        expected = np.log(sum(every_history(table, rates).values()))
        assert forward_pass(table, rates).log_likelihood == pytest.approx(expected, abs=1e-5)
        assert value == pytest.approx(expected, abs=1e-5)


def three_people():
    plans = dict.fromkeys("abc", [bj.Stage("1dx")])
    data, _ = bj.simulate_categorization(plans, participants=1, trials=10, random_seed=0)
    columns = {"participant": "participant", "dimensions": ["x", "y"], "response": "response"}
    model = bj.IDBM(data, switching="condition", strategies=["guess", "1dx", "glc"], **columns)
    return model.study_for("bayes")


def test_the_sampled_density_is_the_priors_times_the_enumerated_likelihood():
    rng, study = np.random.default_rng(7), three_people()
    tables = [node_table(trials, rng) for trials in (5, 2, 4)]
    density = Density(sampled_model(study, ALLOWED, binned_study(tables, log_odds(rng, 3), 4)))
    position = rng.normal(0, 0.5, density.space.size)
    position[density.space.slices["switch_log_odds"]] -= 3
    at = SimpleNamespace(**density.space.values(position))

    rows, pair = study.design.matrix[:, 1:], np.zeros((3, 3))
    pair[ALLOWED] = at.switch_log_odds
    shift = at.person_effect[:, None] + rows @ (at.rate_effect + at.destination_effect).T
    first = (at.first_strategy + rows @ at.first_effect_contrast.T) @ helmert(3)
    rates = everyones_rates((pair, shift, first))
    terms = [
        *(np.log(sum(every_history(own, rates.at(p)).values())) for p, own in enumerate(tables)),
        norm.logpdf(at.switch_log_odds, -7.5, 1.5),
        norm.logpdf(at.rate_effect, 0, 0.5),
        norm.logpdf(at.destination_effect, 0, 0.75),
        norm.logpdf(at.first_strategy, 0, 2),
        norm.logpdf(at.first_effect_contrast, 0, 1),
        # The sampler moves the spread's logarithm, and the person effects in units of the spread.
        halfnorm.logpdf(at.person_spread, 0, 0.75) + np.log(at.person_spread),
        norm.logpdf(at.person_effect / at.person_spread),
    ]
    assert density(position[None])[0] == pytest.approx(sum(map(np.sum, terms)), abs=1e-4)


@pytest.mark.parametrize("bins", [1, 4, 29])
def test_the_gradient_equals_finite_differences(bins):
    rng = np.random.default_rng(bins)
    binned = binned_study([node_table(n, rng) for n in (30, 12, 25)], log_odds(rng, 3), bins)
    density = Density(sampled_model(three_people(), ALLOWED, binned))
    position = rng.normal(0, 0.4, density.space.size)
    position[density.space.slices["switch_log_odds"]] -= 2
    log_density = density.for_one_thread(Warp.none())
    expected = approx_fprime(position, log_density, 1e-6)
    log_density(position)
    np.testing.assert_allclose(log_density.gradient, expected, atol=2e-4)


def test_expected_statistics_are_the_exact_gradient():
    rng = np.random.default_rng(1)
    table, terms = node_table(7, rng), log_odds(rng)
    rates = rates_of(terms)
    forward = forward_pass(table, rates)
    counts = expected_statistics(rates, forward, backward_pass(table, rates, forward))
    _, *slopes = log_likelihoods(terms, binned_study([table], log_odds(rng), bins=6))
    for score, rate, slope in zip(rates.scores(counts), rates, slopes, strict=True):
        np.testing.assert_allclose(score, rate * slope[0], atol=1e-5)


def test_scores_carry_over_to_the_log_odds():
    rng = np.random.default_rng(8)
    table, (pair, *rest) = node_table(7, rng), log_odds(rng)
    rates, study = rates_of((pair, *rest)), binned_study([table], log_odds(rng), bins=6)
    np.testing.assert_allclose(rates.log_odds, (pair + rest[0]) * ALLOWED)
    expected = approx_fprime(
        pair.ravel(), lambda at: log_likelihoods((at.reshape(3, 3), *rest), study)[0][0]
    )
    score = rates.hazard * log_likelihoods((pair, *rest), study)[2][0]
    np.testing.assert_allclose(rates.by_log_odds(score).ravel(), expected, atol=1e-5)


def test_bins_are_exact_at_the_reference_and_more_of_them_cut_the_error():
    rng = np.random.default_rng(2)
    table, reference = node_table(200, rng), log_odds(rng, level=-5.0)
    far = reference[0] + rng.normal(0.5, 0.7, (3, 3)), *reference[1:]

    def error(terms, bins):
        value = log_likelihoods(terms, binned_study([table], reference, bins))[0][0]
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
        value, *slopes = log_likelihoods((pair, *reference[1:]), study)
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
    drawn, wanted = (everyones_rates(log_odds(rng, 4, spread=0.4)) for _ in range(2))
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
    study = binned_study([table], terms, 59)

    def given(effects):
        return log_likelihoods((terms[0], np.tile(effects, 3), terms[2]), study)[0][None]

    drawn = spread * np.array([[grid[joint.argmax()] + 0.4]])
    found = integrate_person_effects(given, drawn, np.array([spread]))
    assert found[0, 0] == pytest.approx(expected, abs=0.03)
