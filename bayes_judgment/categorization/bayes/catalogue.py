"""Which prior and likelihood each strategy has."""

import numpy as np

from bayes_judgment.categorization import strategies
from bayes_judgment.categorization.bayes import several_responses as several
from bayes_judgment.categorization.bayes import two_responses as two
from bayes_judgment.categorization.bayes.families import GuessFamily, OwnFamily, StrategyFamily
from bayes_judgment.categorization.bayes.priors import Quantiles

_BUILT_IN: dict[type, type[StrategyFamily]] = {
    strategies.Guess: two.CoinFamily,
    strategies.BiasedGuess: two.BiasFamily,
    strategies.OneDimensional: two.RuleFamily,
    strategies.Disjunction: two.DisjunctionFamily,
    strategies.Conjunction: two.ConjunctionFamily,
    strategies.Linear: two.LinearFamily,
    strategies.Quadratic: two.QuadraticFamily,
    strategies.GuessAmong: GuessFamily,
    strategies.BiasedGuessAmong: several.PreferenceFamily,
    strategies.StripRule: several.RegionFamily,
    strategies.PlaneRule: several.RegionFamily,
    strategies.MinimumDistance: several.DistanceFamily,
}


def family_class(strategy: strategies.Strategy) -> type[StrategyFamily]:
    """A subclass of a built-in strategy may predict anything, so it counts as a user's own."""
    return _BUILT_IN.get(type(strategy), OwnFamily)


def family_of(
    strategy: strategies.Strategy, stimuli: np.ndarray, quantiles: Quantiles, responses: int = 2
) -> StrategyFamily:
    return family_class(strategy)(strategy, stimuli, quantiles, responses)
