import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import betaln, logsumexp, ndtr

from bayes_judgment.categorization.bayes.admission import dividing
from bayes_judgment.categorization.bayes.evidence import Evidence, by_strategy, stretch_log_mass
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.categorization.bayes.priors import STRATEGY_SLOTS, strategy_quantiles
from bayes_judgment.categorization.sessions import Session
from bayes_judgment.categorization.strategies import Strategy, built_in
from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.priors import Priors
from tests.categorization.helpers import bound_strategies

DEFAULTS = ["biased_guess", "1dx", "1dy", "glc", "conjunction"]


class Cut(Strategy):
    name = "cut"
    parameters = {"at": (-1.0, 3.0)}

    def probability(self, parameters, stimuli):
        return ndtr((stimuli[:, 0] - parameters) / 0.3)


class CentralCut(Cut):
    def prior(self, quantiles, stimuli):
        return 0.1 * (quantiles - 0.5)


def evidence_for(stimuli, responses, strategies, priors=None, seed=0):
    names = tuple("xyz"[: stimuli.shape[1]])
    session = Session("1", names, stimuli, np.asarray(responses, np.int8), None, [])
    known = built_in(len(names))
    strategies = [known.get(each, each) for each in strategies]
    quantiles = strategy_quantiles(Priors(STRATEGY_SLOTS, priors))
    return Evidence(
        Observer(session, strategies, quantiles), np.random.default_rng(seed), 1, dividing
    )


def log_evidence(*arguments, **options):
    table, log_mass, _ = evidence_for(*arguments, **options).integrate_whole()
    return by_strategy(log_mass, table.offsets)


@pytest.fixture
def stimuli():
    return np.random.default_rng(1).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 96)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_fast_likelihoods_equal_the_strategies_own(dimensions):
    rng = np.random.default_rng(dimensions)
    stimuli, responses = rng.normal(size=(30, dimensions)), rng.integers(2, size=30)
    strategies = list(bound_strategies(dimensions).values())
    evidence = evidence_for(stimuli, responses, strategies)
    table = evidence.table()
    rescaled = 100 * (stimuli - stimuli.min(axis=0)) / np.ptp(stimuli, axis=0)
    for strategy, rows, start in zip(strategies, evidence.rows, table.offsets, strict=False):
        lapse = rows[:, -1:]
        p_a = lapse / 2 + (1 - lapse) * strategy.probability(rows[:, :-1].astype(float), rescaled)
        own = slice(start, start + len(rows))
        expected = np.where(responses, p_a, 1 - p_a).T
        np.testing.assert_allclose(table.emission[table.row, own], expected, atol=5e-5)
        assert table.weight[own].sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("said_a", [50, 88, 96])
def test_guessing_evidence_is_the_beta_binomial(stimuli, said_a):
    responses, counts = np.arange(96) < said_a, (said_a, 96 - said_a)
    parts = [betaln(counts[0] + a, counts[1] + a) - betaln(a, a) for a in (5, 0.5)]
    assert log_evidence(stimuli, responses, ["guess"]) == pytest.approx(96 * np.log(0.5))
    found = log_evidence(stimuli, responses, ["biased_guess"])
    assert found == pytest.approx(logsumexp(parts, b=[0.8, 0.2]), abs=0.03)


def test_glc_evidence_equals_plain_monte_carlo_over_its_stated_prior(stimuli):
    rng, count = np.random.default_rng(2), 200_000
    stimuli = stimuli[:40]
    responses = stimuli @ [1, -0.5] + rng.normal(0, 0.4, 40) > 0
    white = np.linalg.solve(np.linalg.cholesky(np.cov(stimuli.T, bias=True)), stimuli.T)
    white -= white.mean(axis=1, keepdims=True)
    angle = rng.uniform(0, 2 * np.pi, count)
    distance = np.column_stack([np.cos(angle), np.sin(angle)]) @ white
    noise = stats.loguniform(0.03, 1).rvs((count, 1), rng)
    p_a = ndtr((distance - rng.normal(0, 0.6, (count, 1))) / noise)
    p_a = p_a[np.abs(p_a.mean(axis=1) - 0.5) <= 0.4]
    lapse = np.maximum(0.6 * rng.beta(0.33, 1, (len(p_a), 1)), 1e-4)
    likelihood = lapse / 2 + (1 - lapse) * np.where(responses, p_a, 1 - p_a)
    expected = np.log(likelihood.prod(axis=1).mean())
    assert log_evidence(stimuli, responses, ["glc"]) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(("strategy", "low", "high"), [(Cut(), -1, 3), (CentralCut(), -0.05, 0.05)])
def test_an_own_strategy_has_a_uniform_prior_unless_it_states_one(stimuli, strategy, low, high):
    responses = stimuli[:, 0] > 0

    def likelihood(at):
        p_a = 0.05 + 0.9 * ndtr((stimuli[:, 0] - at) / 0.3)
        return np.where(responses, p_a, 1 - p_a).prod() * 1e8

    expected = np.log(integrate.quad(likelihood, low, high, points=[0])[0] / (high - low) / 1e8)
    found = log_evidence(stimuli, responses, [strategy], {"lapse": "Uniform(0.0999, 0.1001)"})
    assert found == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("share", [0.9, 0.97, 1.0])
def test_someone_who_presses_one_key_is_a_guesser(stimuli, share):
    assert log_evidence(stimuli, np.arange(96) < 96 * share, DEFAULTS).argmax() == 0


def test_units_and_missed_trials_change_nothing(stimuli):
    responses = (stimuli[:, 0] > stimuli[:, 1]).astype(int)
    plain = log_evidence(stimuli, responses, DEFAULTS)
    changed = np.insert(stimuli * [1e-3, 500] + [7, -3], [5, 50], np.nan, axis=0)
    found = log_evidence(changed, np.insert(responses, [5, 50], -1), DEFAULTS)
    assert plain.argmax() == 3
    assert found[3] == pytest.approx(plain[3], abs=0.01)


def test_a_long_stretch_does_not_underflow():
    rng = np.random.default_rng(3)
    table = evidence_for(rng.normal(size=(500, 1)), rng.integers(2, size=500), ["1dx"]).table()
    expected = np.log(table.emission[table.row[7:480]], dtype=float).sum(axis=0)
    found = stretch_log_mass(table, np.array([7]), np.array([480]))[0] - np.log(table.weight)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_prior_that_leaves_no_dividing_bound_is_refused(stimuli):
    with pytest.raises(DataError, match="no 1dx bound divides"):
        evidence_for(stimuli, stimuli[:, 0] > 0, ["1dx"], {"criterion": "Normal(9, 0.1)"})
