"""The built-in strategies, and the choice among them by name."""

from bayes_judgment.categorization.strategies.base import SYSTEMS, BestFit, Strategy
from bayes_judgment.categorization.strategies.conjunction import Conjunction
from bayes_judgment.categorization.strategies.disjunction import Disjunction
from bayes_judgment.categorization.strategies.guess import BiasedGuess, Guess
from bayes_judgment.categorization.strategies.linear import Linear
from bayes_judgment.categorization.strategies.one_dimensional import OneDimensional
from bayes_judgment.categorization.strategies.quadratic import Quadratic

__all__ = [
    "SYSTEMS",
    "BestFit",
    "BiasedGuess",
    "Conjunction",
    "Disjunction",
    "Guess",
    "Linear",
    "OneDimensional",
    "Quadratic",
    "Strategy",
    "built_in",
    "default_strategies",
]


def built_in(dimensions: int) -> dict[str, Strategy]:
    """Every built-in strategy that stimuli with this many dimensions allow, by name."""
    strategies = [
        Guess(),
        BiasedGuess(),
        *map(OneDimensional, range(dimensions)),
        Linear(dimensions),
        *([Conjunction(dimensions)] if dimensions > 1 else []),
        *map(Disjunction, range(dimensions)),
        Quadratic(dimensions),
    ]
    return {strategy.name: strategy for strategy in strategies}


def default_strategies(dimensions: int, *, fair_guess: bool, conjunction: bool) -> list[Strategy]:
    """The paper's strategies, with the fair coin and the conjunction if asked for."""
    chosen: list[Strategy] = [Guess()] if fair_guess else []
    chosen += [BiasedGuess(), *map(OneDimensional, range(dimensions))]
    if dimensions > 1:  # on a single dimension the GLC is the rule over again
        chosen += [Linear(dimensions), *([Conjunction(dimensions)] if conjunction else [])]
    return chosen
