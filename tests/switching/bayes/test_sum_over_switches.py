"""The recursions against a list of every way to cut a short session."""

from collections import Counter
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import helmert
from scipy.special import expit, logsumexp, softmax
from scipy.stats import gamma, logistic, lognorm, norm

import bayes_judgment as bj
from bayes_judgment.categorization.bayes.likelihood import NodeTable
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.runtime.lanes import LANES
from bayes_judgment.switching.bayes.binning import bin_person
from bayes_judgment.switching.bayes.kernel import BinnedStudy
from bayes_judgment.switching.bayes.marginal import integrate_person_effects
from bayes_judgment.switching.bayes.model import sampled_model
from bayes_judgment.switching.bayes.person import Person
from bayes_judgment.switching.bayes.rates import Rates, simulate_histories
from bayes_judgment.switching.bayes.recursion import (
    Trellis,
    backward_pass,
    expected_statistics,
    forward_pass,
    sample_histories,
)
from bayes_judgment.switching.bayes.structure import Structure
from bayes_judgment.switching.bayes.thinning import thinned

ALLOWED = np.array([[0, 1, 1], [1, 1, 1], [1, 1, 1]], bool)
PERIODS, COURSES = 7, 6  # the last period follows a known change


def trellis_of(trials, rng, low=0.05):
    """Guessing has two nodes, and each of two bounds has two for each course."""
    course = np.r_[-1, -1, np.tile(np.repeat(range(COURSES), 2), 2)]
    likelihood = rng.uniform(low, 1, (trials, len(course))).astype(np.float32)
    weight = rng.dirichlet([1, 1], len(course) // 2).ravel().astype(np.float32)
    period = np.arange(trials) * 3 // trials
    period[trials // 2] = PERIODS - 1
    nodes = NodeTable(likelihood, np.arange(trials), weight, np.array([0, 2, 14, 26]))
    return Trellis(
        nodes, course, period, rng.uniform(0.8, 1.2, (2, len(course))).astype(np.float32)
    )


def log_odds(rng, people=1, level=-2.0, spread=0.7):
    shapes = (people, PERIODS, 3), (people, 3), (people, COURSES)
    return rng.normal(level, spread, (3, 3)), *(rng.normal(0, spread, each) for each in shapes)


def everyones_rates(terms):
    """The equations of the docs, written apart from the model."""
    pair, shift, first, course = terms
    odds = np.exp(pair + shift[:, :, None]) * ALLOWED
    ceiling = np.tile([[0.1, 0.1, 0.1], [0.02, 0.1, 0.02], [0.02, 0.02, 0.1]], (PERIODS, 1, 1))
    ceiling[-1, 1:] = 0.4
    hazard = odds / (1 + (odds / ceiling).sum(axis=-1, keepdims=True))
    return Rates(softmax(first, axis=-1), hazard, softmax(course, axis=-1))


def rates_of(terms, person=0):
    return everyones_rates(terms).at(person)


def log_likelihoods(terms, study):
    return next(study.evaluate(everyones_rates(terms).at(None)))


def exact(trellis, rates):
    return forward_pass(trellis.under(rates)).log_likelihood


def every_history(trellis, rates):
    """The joint probability of the responses and each history, as (strategy, start) pairs."""
    table, period, joint = trellis.nodes, trellis.period, {}
    weight = table.weight * np.where(trellis.course < 0, 1, rates.course[trellis.course])
    for switches in range(len(period)):
        for cuts in combinations(range(1, len(period)), switches):
            edges = [0, *cuts, len(period)]
            for strategies in product(range(3), repeat=switches + 1):
                value = rates.first[strategies[0]]
                for trial, j, k in zip(cuts, strategies, strategies[1:], strict=False):
                    value *= rates.hazard[period[trial], j, k]
                for k, start, stop in zip(strategies, edges, edges[1:], strict=False):
                    own = slice(table.offsets[k], table.offsets[k + 1])
                    value *= (
                        table.emission[start:stop, own].prod(axis=0)
                        @ (weight * trellis.reach[min(start // 4, 1)])[own]
                    )
                    value *= rates.stay[period[start + 1 : stop], k].prod()
                joint[tuple(zip(strategies, edges, strict=False))] = value
    return joint


def binned_study(tables, reference, bins):
    people = []
    for person, table in enumerate(tables):
        chain = table.under(rates_of(reference, person))
        forward = forward_pass(chain)
        people.append(bin_person(chain, forward, backward_pass(chain, forward), bins))
    return BinnedStudy.of(people, ALLOWED)


def as_keys(segments):
    pairs = list(zip(segments.strategy.tolist(), segments.start.tolist(), strict=True))
    limits = [*np.flatnonzero(segments.start == 0), len(pairs)]
    return [tuple(pairs[low:high]) for low, high in zip(limits, limits[1:], strict=False)]


def test_the_likelihood_equals_enumeration_of_every_segmentation():
    rng = np.random.default_rng(0)
    tables = [trellis_of(trials, rng) for trials in (1, 2, 4, 6)]
    study, terms = binned_study(tables, log_odds(rng, 4), bins=5), log_odds(rng, 4)
    for person, (table, value) in enumerate(
        zip(tables, log_likelihoods(terms, study)[0], strict=True)
    ):
        rates = rates_of(terms, person)
        expected = np.log(sum(every_history(table, rates).values()))
        assert exact(table, rates) == pytest.approx(expected, abs=1e-5)
        assert value == pytest.approx(expected, abs=1e-5)


def test_a_persons_likelihood_and_gradient_do_not_depend_on_who_is_beside_them():
    rng, people = np.random.default_rng(9), 2 * LANES + 3
    tables = [trellis_of(trials, rng) for trials in rng.integers(2, 60, people)]
    reference, terms = log_odds(rng, people), log_odds(rng, people)
    together = log_likelihoods(terms, binned_study(tables, reference, 9))
    for person, table in enumerate(tables):
        own = [(pair, *(x[[person]] for x in rest)) for pair, *rest in (reference, terms)]
        alone = log_likelihoods(own[1], binned_study([table], own[0], 9))
        for of_all, of_one in zip(together, alone, strict=True):
            np.testing.assert_allclose(of_all[person], of_one[0], rtol=1e-9)


def three_people():
    plans = dict.fromkeys("abc", [bj.Stage("1dx")])
    data, _ = bj.simulate_categorization(plans, participants=1, trials=10, random_seed=0)
    columns = {"participant": "participant", "dimensions": ["x", "y"], "response": "response"}
    settings = {"switching": "condition", "changes": 5, "strategies": ["guess", "1dx", "glc"]}
    return Structure(bj.IDBM(data, **settings, **columns).study_for("bayes"))


def documented_rates(at, rows):
    leave, enter, same = at.kind_effect[:3], at.kind_effect[3:6], at.kind_effect[6]
    u = np.r_[np.linspace(-5, 5, 6) / 6, 0]
    trends = np.column_stack([2 * u, 0.6 * (3 * u**2 - 1), 0.35 * (5 * u**3 - 3 * u), 0 * u])
    trends[-1] = 0, 0, 0, 1.5
    pair = np.tile(at.mean_log_odds + leave[:, None] + enter + same * np.eye(3), (PERIODS, 1, 1))
    pair[:, 0] += (trends @ at.guessing_course)[:, None]
    pair[-1] += at.change_log_odds
    shift = at.person_effect[:, None] + rows @ (at.rate_effect + at.destination_effect).T
    shift = (
        shift[:, None] + trends @ at.time_course + u[:, None] * (rows @ at.timing_effect.T)[:, None]
    )
    first = (at.first_strategy + rows @ at.first_effect_contrast.T) @ helmert(3)
    sharpens, moves = expit(at.drift_log_odds + rows @ at.drift_effect.T).T
    cuts = np.array([-np.inf, -1.25, 0, 1.25, np.inf])[:, None]
    speeds = np.diff(logistic.cdf(cuts, at.speed + rows @ at.speed_effect, at.speed_spread), axis=0)
    course = np.array([(1 - sharpens) * (1 - moves), (1 - sharpens) * moves, *(sharpens * speeds)])
    return everyones_rates((pair, shift, first, np.log(course.T)))


def test_the_sampled_density_is_the_priors_times_the_enumerated_likelihood():
    rng, structure = np.random.default_rng(7), three_people()
    tables = [trellis_of(trials, rng) for trials in (5, 2, 4)]
    density = Density(sampled_model(structure, binned_study(tables, log_odds(rng, 3), 4)))
    position = rng.normal(0, 0.5, density.space.size)
    position[density.space.slices["mean_log_odds"]] -= 3
    at = SimpleNamespace(**density.space.values(position))
    rates = documented_rates(at, structure.study.design.matrix[:, 1:])
    standard = ["kind_effect", "time_course", "guessing_course", "timing_effect", "drift_effect"]
    terms = [
        *(np.log(sum(every_history(own, rates.at(p)).values())) for p, own in enumerate(tables)),
        *(norm.logpdf(getattr(at, name)) for name in [*standard, "first_effect_contrast"]),
        norm.logpdf(at.mean_log_odds, -7.5, 1.5),
        norm.logpdf(at.change_log_odds, 3, 2),
        norm.logpdf(at.rate_effect, 0, 0.5),
        norm.logpdf(at.destination_effect, 0, 0.75),
        norm.logpdf(at.first_strategy, 0, 2),
        norm.logpdf(at.drift_log_odds, -0.5, 1.5),
        norm.logpdf([at.speed, *at.speed_effect], 0, 1.5),
        # The sampler moves the spreads' logarithms, and the person effects in units of theirs.
        gamma.logpdf(at.person_spread, 10, scale=1 / 14) + np.log(at.person_spread),
        lognorm.logpdf(at.speed_spread, 0.4, scale=np.exp(-0.9)) + np.log(at.speed_spread),
        norm.logpdf(at.person_effect / at.person_spread),
    ]
    assert density(position[None])[0] == pytest.approx(sum(map(np.sum, terms)), abs=1e-4)


@pytest.mark.parametrize("bins", [5, 8, 29])
def test_the_gradient_equals_finite_differences(bins):
    rng = np.random.default_rng(bins)
    binned = binned_study([trellis_of(n, rng) for n in (30, 12, 25)], log_odds(rng, 3), bins)
    density = Density(sampled_model(three_people(), binned))
    position = rng.normal(0, 0.4, density.space.size)
    position[density.space.slices["mean_log_odds"]] -= 2
    log_density = density.for_one_thread(Warp.none())
    steps = 1e-2 * np.eye(len(position))  # large, as part of the sum is in single precision
    expected = [(log_density(position + h) - log_density(position - h)) / 2e-2 for h in steps]
    log_density(position)
    np.testing.assert_allclose(log_density.gradient, expected, rtol=1e-4, atol=2e-4)


def test_expected_statistics_are_the_exact_gradient():
    rng = np.random.default_rng(1)
    table, terms = trellis_of(7, rng), log_odds(rng)
    chain = table.under(rates := rates_of(terms))
    forward = forward_pass(chain)
    counts = expected_statistics(chain, forward, backward_pass(chain, forward))
    _, *slopes = log_likelihoods(terms, binned_study([table], log_odds(rng), bins=6))
    for score, rate, slope in zip(rates.scores(counts), rates, slopes, strict=True):
        np.testing.assert_allclose(score, rate * slope[0], atol=1e-5)


def test_a_few_kept_nodes_stand_for_all_even_at_other_rates():
    rng, count = np.random.default_rng(8), 6000
    course = np.r_[-1, np.tile(rng.integers(COURSES, size=count), 2)]
    weight = np.r_[1, 1 / np.bincount(course[1 : count + 1])[course[1:]]].astype(np.float32)
    criterion = rng.normal(0, 1, len(course))
    stimuli, true = rng.normal(size=(120, 1)), np.repeat([[-0.5], [0.7]], 60, axis=0)
    emission = 0.05 + 0.9 * norm.cdf((stimuli - criterion) * np.sign(stimuli - true), scale=0.2)
    emission[:, 0] = 0.5
    offsets = np.array([0, 1, count + 1, 2 * count + 1])
    nodes = NodeTable(emission.astype(np.float32), np.arange(120), weight, offsets)
    whole, usual = (
        Trellis(nodes, course, np.zeros(120, int), np.ones((1, len(course)), np.float32)),
        log_odds(rng, level=-6.0),
    )
    chain = whole.under(rates_of(usual))
    kept, weight = thinned(whole, backward_pass(chain, forward_pass(chain)).node_use, 1, rng)
    emission = np.ascontiguousarray(nodes.emission[:, kept])
    few = NodeTable(emission, nodes.row, weight, np.searchsorted(kept, offsets))
    few = Trellis(few, course[kept], whole.period, whole.reach[:, kept])
    assert len(kept) < len(course) / 5
    for terms, error in ((usual, 0.1), (log_odds(rng, level=0.0), 0.5)):
        rates = rates_of(terms)
        assert exact(few, rates) == pytest.approx(exact(whole, rates), abs=error)


def test_bins_are_exact_at_the_reference_and_more_of_them_cut_the_error():
    rng = np.random.default_rng(2)
    table, reference = trellis_of(200, rng), log_odds(rng, level=-5.0)
    far = reference[0] + rng.normal(0.5, 0.7, (3, 3)), *reference[1:]

    def error(terms, bins):
        value = log_likelihoods(terms, binned_study([table], reference, bins))[0][0]
        return abs(value - exact(table, rates_of(terms)))

    assert error(reference, 6) < 1e-6
    assert error(far, 199) < 1e-4 < error(far, 32) < error(far, 6) / 4


def test_binning_does_not_reward_wild_rates():
    rng = np.random.default_rng(3)
    table, reference = trellis_of(2000, rng, low=0.6), log_odds(rng, level=-7.0)
    study = binned_study([table], reference, bins=8)
    for source, destination in np.argwhere(ALLOWED):
        pair = reference[0].copy()
        pair[source, destination] = 4.0
        value, *slopes = log_likelihoods((pair, *reference[1:]), study)
        gain = value[0] - exact(table, rates_of((pair, *reference[1:])))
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
    table, rates = trellis_of(4, rng), rates_of(log_odds(rng))
    even = np.full(count, 1 / count)
    chain = table.under(rates)
    segments, _ = sample_histories(chain, forward_pass(chain, True), count, rng)
    assert_distribution(as_keys(segments), even, every_history(table, rates))

    many = Rates(*(np.repeat(each[None], count, axis=0) for each in rates))
    silent = table._replace(
        nodes=table.nodes._replace(emission=np.ones_like(table.nodes.emission)),
        reach=np.ones_like(table.reach),
    )
    simulated = simulate_histories(many, table.period, np.full(count, 4), rng)
    assert_distribution(as_keys(simulated), even, every_history(silent, rates))


def test_a_pool_drawn_under_some_rates_is_reweighted_to_others():
    rng = np.random.default_rng(5)
    table = trellis_of(4, rng)
    person = Person(SimpleNamespace(rng=rng), table.period)
    person.trellis, person._places = lambda: table, np.arange(len(table.course))
    drawn, wanted = (everyones_rates(log_odds(rng, 4, spread=0.4)) for _ in range(2))
    pool = person.pool(drawn, 8000)
    _, probability = pool.reweight(wanted.at(np.zeros(4, int)), rng)
    assert_distribution(as_keys(pool.segments), probability, every_history(table, wanted.at(0)))


@pytest.mark.parametrize("spread", [0.2, 1.5])
def test_person_effects_are_integrated_out(spread):
    rng = np.random.default_rng(6)
    table, terms = trellis_of(60, rng, low=0.01), log_odds(rng, level=-3.5)
    grid = np.linspace(-6, 6, 241)
    values = [exact(table, rates_of((terms[0], terms[1] + spread * z, *terms[2:]))) for z in grid]
    joint = np.array(values) - grid**2 / 2
    expected = logsumexp(joint) + np.log(0.05 / np.sqrt(2 * np.pi))
    study = binned_study([table], terms, 59)

    def given(effects):
        return log_likelihoods((terms[0], terms[1] + effects, *terms[2:]), study)[0][None]

    drawn = spread * np.array([[grid[joint.argmax()] + 0.4]])
    found = integrate_person_effects(given, drawn, np.array([spread]))
    assert found[0, 0] == pytest.approx(expected, abs=0.03)
