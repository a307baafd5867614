"""The strategies' names, explained for a reader of the report."""

from collections.abc import Sequence

from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import (
    BiasedGuess,
    Conjunction,
    Disjunction,
    Guess,
    Linear,
    OneDimensional,
    Quadratic,
    Strategy,
)

_MEANINGS: dict[type, str] = {
    Guess: "Guessing, with each response equally likely",
    BiasedGuess: "Guessing, with a preference among the responses",
    OneDimensional: "A rule on {} alone",
    Conjunction: "A rule that needs a criterion to be met on each of two dimensions",
    Disjunction: "A rule with two criteria on {}: one response between them, and one outside",
    Linear: "A straight bound that combines the dimensions (general linear classifier)",
    Quadratic: "A curved bound that combines the dimensions (general quadratic classifier)",
}


def glossary(strategies: Sequence[Strategy], dimensions: Sequence[str]) -> dict[str, str]:
    """Each strategy's meaning by its name, and "procedural" where several strategies are."""
    meanings = {each.name: _meaning(each, dimensions) for each in strategies}
    procedural = [each.name for each in strategies if each.system == "procedural"]
    if len(procedural) > 1:
        meanings.setdefault("procedural", f"Any of {', '.join(procedural)}")
    return meanings


def _meaning(strategy: Strategy, dimensions: Sequence[str]) -> str:
    if type(strategy) not in _MEANINGS:
        return f"A {strategy.system} strategy"
    return _MEANINGS[type(strategy)].format(dimensions[getattr(strategy, "dimension", 0)])


def own_parameters(strategies: Sequence[Strategy], scale: Scale) -> list[str]:
    """The result columns that the user's own strategies name."""
    own = [each for each in strategies if not type(each).__module__.startswith("bayes_judgment.")]
    return [name for each in own for name in each.values(each.ranges.mean(axis=1), scale)]
