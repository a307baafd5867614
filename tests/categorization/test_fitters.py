import numpy as np
import pytest
from scipy.optimize import differential_evolution
from scipy.special import log_ndtr, ndtr
from scipy.stats import norm

from bayes_judgment.categorization.fitters.losses import BAND, CORNER, LINEAR, evaluate
from bayes_judgment.categorization.fitters.normal import log_cdf
from bayes_judgment.categorization.scale import SIGMA_FLOOR, Scale
from tests.categorization.helpers import bound_strategies, simulated

STRATEGIES = bound_strategies()


def block(name, seed, lapse=0.15, trials=80):
    data = simulated(name, trials=trials, seed=seed, lapse=lapse)
    stimuli = data[["x", "y"]].to_numpy()
    return Scale.spanning(stimuli, ("x", "y")).apply(stimuli), (data.response == "A").to_numpy()


def loss(strategy, rows, stimuli, said_a, z_limit=np.inf):
    p_a = strategy.probability(np.atleast_2d(rows), stimuli)
    least = max(ndtr(-z_limit), 1e-300)
    return -np.log(np.clip(np.where(said_a, p_a, 1 - p_a), least, 1 - least)).sum(axis=1)


def test_log_cdf_matches_scipy_inside_and_beyond_its_table():
    z = np.concatenate([np.linspace(-45, 45, 4001) + 0.0037, [-37, 37, -300]])
    value, slope, _ = np.array([log_cdf(each) for each in z]).T
    np.testing.assert_allclose(value, log_ndtr(z), rtol=1e-12, atol=1e-13)
    np.testing.assert_allclose(slope, np.exp(norm.logpdf(z) - log_ndtr(z)), rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize("kind", [LINEAR, CORNER, BAND])
@pytest.mark.parametrize("limit", [np.inf, 1.5])
def test_derivatives_match_finite_differences(kind, limit):
    rng = np.random.default_rng(kind)
    rows = rng.normal(size=(30, 3))
    if kind == BAND:
        rows[:, 1] = -rows[:, 0]

    def at(theta):
        derivatives = np.empty((4, 3))
        return evaluate(kind, rows, theta, limit, derivatives), derivatives

    theta = np.array([0.4, 0.7, 0.9])
    derivatives = at(theta)[1]
    for i, step in enumerate(1e-6 * np.eye(3)):
        (above, slopes_above), (below, slopes_below) = at(theta + step), at(theta - step)
        assert derivatives[3, i] == pytest.approx((above - below) / 2e-6, rel=1e-5)
        curvature = (slopes_above[3] - slopes_below[3]) / 2e-6
        assert derivatives[i, : i + 1] == pytest.approx(curvature[: i + 1], rel=1e-4)


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize("truth", ["conjunction", "disjunction_x", "guess"])
def test_the_reported_loss_is_that_of_the_reported_parameters(name, truth):
    stimuli, said_a = block(truth, seed=1)
    fit = STRATEGIES[name].fit(stimuli, said_a)
    assert loss(STRATEGIES[name], fit.parameters, stimuli, said_a) == pytest.approx(fit.nll)


@pytest.mark.parametrize(
    ("name", "z_limit"),
    [
        *((name, np.inf) for name in ["1dx", "glc", "conjunction", "disjunction_y"]),
        *((name, 3.0) for name in ["1dy", "glc", "disjunction_x"]),
    ],
)
@pytest.mark.parametrize("lapse", [0.06, 0.3])
def test_differential_evolution_finds_nothing_better(name, z_limit, lapse):
    strategy = STRATEGIES[name]
    stimuli, said_a = block(name, seed=2, lapse=lapse)
    rival = differential_evolution(
        lambda rows: loss(strategy, rows.T, stimuli, said_a, z_limit),
        strategy.ranges,
        vectorized=True,
        updating="deferred",
        polish=False,
        maxiter=150,
        tol=1e-4,
        rng=0,
    )
    fit = strategy.fit(stimuli, said_a, z_limit)
    assert fit.nll <= rival.fun + 1e-3
    assert loss(strategy, fit.parameters, stimuli, said_a, z_limit) == pytest.approx(fit.nll)


def test_the_quadratic_fit_is_a_probit_regression():
    from statsmodels.discrete.discrete_model import Probit

    stimuli, said_a = block("gqc", seed=3)
    x, y = stimuli.T / 100
    rival = Probit(said_a, np.column_stack([x**0, x, y, x * x, x * y, y * y])).fit(disp=0)
    assert STRATEGIES["gqc"].fit(stimuli, said_a).nll == pytest.approx(-rival.llf, abs=1e-6)
    assert STRATEGIES["gqc"].k == len(rival.params)


@pytest.mark.parametrize("z_limit", [np.inf, 3.0, 7.0])
@pytest.mark.parametrize("seed", range(12))
def test_a_model_is_never_worse_than_one_nested_in_it(z_limit, seed):
    truth = ["1dx", "1dy", "guess"][seed % 3]
    stimuli, said_a = block(truth, seed, lapse=[0, 0.03, 0.1, 0.4][seed % 4], trials=20 + 9 * seed)
    nll = {name: each.fit(stimuli, said_a, z_limit).nll for name, each in STRATEGIES.items()}
    assert nll["gqc"] <= nll["glc"] + 1e-6
    assert nll["glc"] <= min(nll["1dx"], nll["1dy"]) + 1e-6
    assert max(nll["1dx"], nll["1dy"]) <= nll["biased_guess"] + 1e-6
    if np.isinf(z_limit):
        assert max(nll["conjunction"], nll["disjunction_x"]) <= nll["1dx"] + 1e-6


@pytest.mark.parametrize("name", [name for name in STRATEGIES if "guess" not in name])
def test_someone_who_never_errs_is_fitted_perfectly(name):
    assert STRATEGIES[name].fit(*block(name, seed=4, lapse=0)).nll < 1e-6


def test_sigma_stops_at_its_floor():
    stimuli = np.array([[0.0, 0], [50 - SIGMA_FLOOR, 1], [50 + SIGMA_FLOOR, 2], [100, 3]])
    fit = STRATEGIES["1dx"].fit(stimuli, np.array([False, False, True, True]))
    assert fit.parameters == pytest.approx([50, SIGMA_FLOOR, 1])
    assert fit.nll == pytest.approx(-2 * log_ndtr(1))


def test_both_answers_to_a_stimulus_on_the_bound_cost_two_coin_flips():
    stimuli = np.array([[0.0, 0], [30, 40], [30, 40], [100, 10], [90, 100]])
    said_a = np.array([False, False, True, True, True])
    for name in ("1dx", "glc", "conjunction"):
        assert STRATEGIES[name].fit(stimuli, said_a).nll == pytest.approx(2 * np.log(2), abs=1e-6)
