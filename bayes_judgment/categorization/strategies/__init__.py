"""The built-in strategies, and the choice among them by name."""

from bayes_judgment.categorization.strategies import layouts
from bayes_judgment.categorization.strategies.base import (
    SYSTEMS,
    BestFit,
    OnOneDimension,
    Strategy,
)
from bayes_judgment.categorization.strategies.conjunction import Conjunction
from bayes_judgment.categorization.strategies.disjunction import Disjunction
from bayes_judgment.categorization.strategies.guess import (
    BiasedGuess,
    BiasedGuessAmong,
    Guess,
    GuessAmong,
)
from bayes_judgment.categorization.strategies.linear import Linear
from bayes_judgment.categorization.strategies.minimum_distance import MinimumDistance
from bayes_judgment.categorization.strategies.one_dimensional import OneDimensional
from bayes_judgment.categorization.strategies.quadratic import Quadratic
from bayes_judgment.categorization.strategies.regions import PlaneRule, RegionRule, StripRule
from bayes_judgment.categorization.strategies.similarity import ContextModel, Prototype

__all__ = [
    "SYSTEMS",
    "BestFit",
    "BiasedGuess",
    "BiasedGuessAmong",
    "Conjunction",
    "Disjunction",
    "ContextModel",
    "Guess",
    "GuessAmong",
    "Linear",
    "MinimumDistance",
    "OnOneDimension",
    "OneDimensional",
    "PlaneRule",
    "Prototype",
    "Quadratic",
    "RegionRule",
    "Strategy",
    "StripRule",
    "built_in",
    "default_strategies",
    "is_built_in",
]


def built_in(dimensions: int, responses: int = 2, by_role: bool = False) -> dict[str, Strategy]:
    """Every built-in strategy for so many dimensions and responses, by name.

    With `by_role`, a rule on one dimension is named for its relevance and not for its axis.
    """
    axes = list(enumerate(roles(dimensions) if by_role else [None] * dimensions))
    strategies: list[Strategy]
    if responses == 2:
        strategies = [
            Guess(),
            BiasedGuess(),
            *(OneDimensional(*axis) for axis in axes),
            Linear(dimensions),
            *([Conjunction(dimensions)] if dimensions > 1 else []),
            *(Disjunction(*axis) for axis in axes),
            Quadratic(dimensions),
        ]
    else:
        planes = {
            "conjunction": layouts.conjunctions(dimensions, responses),
            "two_step": layouts.two_step_rules(dimensions, responses),
        }
        strategies = [
            GuessAmong(responses),
            BiasedGuessAmong(responses),
            *(StripRule(i, responses, part, role) for part in (False, True) for i, role in axes),
            MinimumDistance(dimensions, responses),
            *(PlaneRule(name, shapes) for name, shapes in planes.items() if shapes),
        ]
    strategies += [ContextModel(dimensions, responses), Prototype(dimensions, responses)]
    return {strategy.name: strategy for strategy in strategies}


def roles(dimensions: int) -> list[str]:
    """The names of the dimensions in order of their relevance."""
    others = [f"irrelevant_{number}" for number in range(1, dimensions)]
    return ["relevant", *(["irrelevant"] if dimensions == 2 else others)]


def is_built_in(strategy: Strategy) -> bool:
    """A user's own may have any name, and may be a subclass of ours."""
    return type(strategy).__module__.startswith(__name__)


def default_strategies(
    known: dict[str, Strategy], dimensions: int, *, fair_guess: bool, conjunction: bool
) -> list[Strategy]:
    """Of the `built_in` ones, the paper's; with the fair coin and the conjunction if asked for."""
    left_out = {
        "guess": not fair_guess,
        "conjunction": not conjunction,
        # On a single dimension these are the rule over again.
        "glc": dimensions == 1,
        "mdc": dimensions == 1,
    }
    return [
        strategy
        for name, strategy in known.items()
        if not (left_out.get(name) or strategy.needs_categories)
        and not isinstance(strategy, Disjunction | Quadratic)
    ]
