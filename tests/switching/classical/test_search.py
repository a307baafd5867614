import numpy as np
import pytest

import bayes_judgment as bj
from bayes_judgment.categorization.strategies import BestFit, BiasedGuess, built_in
from bayes_judgment.switching.classical.search import SearchSettings, find_switches
from tests.switching.classical.literal import table_1

PAPER = ["biased_guess", "1dx", "1dy", "glc"]


class Halves(bj.Strategy):
    """A bias for each half of x. The compiled search can reach its fit only by calling Python."""

    name = "halves"
    parameters = {"left": (0, 1), "right": (0, 1)}

    def probability(self, parameters, stimuli):
        return parameters[:, (stimuli[:, 0] > 50).astype(int)]

    def fit(self, stimuli, responses, z_limit=np.inf):
        sides = responses[stimuli[:, 0] <= 50], responses[stimuli[:, 0] > 50]
        return BestFit(np.zeros(2), sum(BiasedGuess().fit(None, s).nll for s in sides if len(s)))


def session(rng, trials, lapse, levels=None, dimensions=2):
    """Someone who takes up a random bound, or a random bias, every 15 to 35 trials."""
    stimuli = rng.random((trials, dimensions)) * 100
    if levels:  # few distinct stimuli make for ties, and for points right on a bound
        stimuli = np.floor(stimuli * levels / 100) * 100 / (levels - 1)
    said_a = np.empty(trials, dtype=bool)
    for start in np.cumsum([0, *rng.integers(15, 35, trials // 15)]):
        weights = rng.choice([-1, 0, 1], dimensions)
        guesses = rng.random(trials) < rng.choice([0, 0.5, 0.8])
        said_a[start:] = ((stimuli - 50) @ weights > 0 if weights.any() else guesses)[start:]
    return stimuli, np.where(rng.random(trials) < lapse, rng.random(trials) < 0.5, said_a)


def both_searches(strategies, stimuli, said_a, **settings):
    views = [stimuli] * len(strategies)
    fast = find_switches(strategies, views, said_a, SearchSettings(**settings))
    literal = table_1(strategies, views, said_a, **settings)
    return [(first, second, trial + 1) for first, second, trial in fast], literal


@pytest.mark.parametrize("seed", range(24))
def test_the_fast_search_returns_what_table_1_does(seed):
    rng = np.random.default_rng(seed)
    dimensions = [2, 2, 2, 1, 2, 3][seed % 6]
    known = built_in(dimensions)
    names = [PAPER, ["glc", "guess", "1dx", "biased_guess"], ["guess", "1dx", "gqc"]][seed // 8]
    strategies = [known[name] for name in names if name in known] + [Halves()] * (seed % 5 == 0)
    data = session(rng, 84, [0, 0.05, 0.2][seed % 3], [None, 4][seed % 4 == 1], dimensions)
    settings = {
        "window": int(rng.integers(8, 30)),
        "run": int(rng.integers(1, 8)),
        "variance": [0.5, 4, 21][rng.integers(3)],
        "shortest": int(rng.integers(1, 9)),
    }
    fast, literal = both_searches(strategies, *data, **settings)
    assert fast == literal
    assert literal, "this case shows no switch, so it proves little"


def test_the_papers_settings_on_the_shortest_session_that_can_show_a_switch():
    stimuli = np.random.default_rng(0).random((114, 2)) * 100
    said_a = np.where(np.arange(114) < 50, stimuli[:, 0] > 50, stimuli[:, 0] < 50)
    strategies = [built_in(2)[name] for name in PAPER]
    assert SearchSettings().least_responses == 114
    assert both_searches(strategies, stimuli, said_a) == ([(1, 1, 51)], [(1, 1, 51)])
    assert find_switches(strategies, [stimuli[:-1]] * 4, said_a[:-1], SearchSettings()) == []


def test_an_error_in_a_users_strategy_reaches_the_user():
    class Failing(Halves):
        def fit(self, stimuli, responses, z_limit=np.inf):
            raise ZeroDivisionError("mine")

    stimuli, said_a = session(np.random.default_rng(0), 130, 0.1)
    with pytest.raises(ZeroDivisionError, match="mine"):
        find_switches([BiasedGuess(), Failing()], [stimuli] * 2, said_a, SearchSettings())
