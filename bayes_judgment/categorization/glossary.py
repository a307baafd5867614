"""The strategies' names, explained for a reader of the report."""

from collections.abc import Sequence

from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import OnOneDimension, Strategy, is_built_in

_MEANINGS = {
    "guess": "Guessing, with each response equally likely",
    "biased_guess": "Guessing, with a preference among the responses",
    "1d": "A rule on {} alone",
    "partial": "A rule on {} that tells only some categories apart, and guesses among the rest",
    "conjunction": "A rule that needs a criterion to be met on each of two dimensions",
    "two_step": "A rule on one dimension, followed for some stimuli by a rule on another",
    "disjunction": "A rule with two criteria on {}: one response between them, and one outside",
    "glc": "A straight bound that combines the dimensions (general linear classifier)",
    "gqc": "A curved bound that combines the dimensions (general quadratic classifier)",
    "mdc": "Straight bounds that combine the dimensions (minimum-distance classifier)",
    "exemplar": "The category whose members are most similar (generalized context model)",
    "prototype": "The category whose mean is most similar",
}


def glossary(strategies: Sequence[Strategy], dimensions: Sequence[str]) -> dict[str, str]:
    """Each strategy's meaning by its name, and "procedural" where several strategies are."""
    meanings = {each.name: _meaning(each, dimensions) for each in strategies}
    procedural = [each.name for each in strategies if each.system == "procedural"]
    if len(procedural) > 1:
        meanings.setdefault("procedural", f"Any of {', '.join(procedural)}")
    return meanings


def _meaning(strategy: Strategy, dimensions: Sequence[str]) -> str:
    if not is_built_in(strategy):
        return f"A {strategy.system} strategy"
    if not isinstance(strategy, OnOneDimension):
        return _MEANINGS[strategy.name]
    role = strategy.role and f"the {strategy.role.replace('_', ' ')} dimension"
    return _MEANINGS[strategy.stem].format(role or dimensions[strategy.dimension])


def own_parameters(strategies: Sequence[Strategy], scale: Scale) -> list[str]:
    """The result columns that the user's own strategies name."""
    own = [each for each in strategies if not is_built_in(each)]
    return [name for each in own for name in each.values(each.ranges.mean(axis=1), scale)]
