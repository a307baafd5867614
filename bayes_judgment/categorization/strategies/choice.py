"""From the ``strategies=`` setting to checked strategies."""

from collections.abc import Sequence

import numpy as np

from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.strategies import SYSTEMS, Strategy
from bayes_judgment.categorization.strategies.base import check_probabilities
from bayes_judgment.data import DataError, as_list, check_names, listing

type StrategyChoice = Sequence[str | Strategy | type[Strategy]]


def choose_strategies(
    choice: StrategyChoice,
    known: dict[str, Strategy],
    stimuli: np.ndarray,
    scale: Scale,
    responses: int,
) -> list[Strategy]:
    """Look up the `known` names, and try a user's own strategies on some real ``stimuli``."""
    chosen, among = [], f" and {responses} responses" * (responses > 2)
    for item in as_list(choice):
        if isinstance(item, str):
            kind = f"strategy for {len(scale.names)}-dimensional stimuli{among}:"
            check_names([item], known, kind)
            if known[item].needs_categories and scale.exemplars is None:
                raise DataError(
                    f"The {item} strategy takes its exemplars from the correct answers. Name their "
                    "column in `category`."
                )
            chosen.append(known[item])
        else:
            own = item() if isinstance(item, type) else item
            chosen.append(_own(own, stimuli, scale, responses))
    names = [strategy.name for strategy in chosen]
    if not names or len(set(names)) < len(names):
        raise DataError(f"`strategies` must name each strategy once; got [{listing(names)}].")
    return chosen


def _own(strategy: object, stimuli: np.ndarray, scale: Scale, responses: int) -> Strategy:
    if not isinstance(strategy, Strategy) or not isinstance(getattr(strategy, "name", 0), str):
        raise DataError(
            f"A strategy is a built-in name, or a subclass of Strategy that sets `name`; got "
            f"{type(strategy).__name__}."
        )
    check_names([strategy.system], SYSTEMS, f"system in strategy {strategy.name!r}:")
    for name, ends in strategy.parameters.items():
        if np.shape(ends) != (2,) or not -np.inf < ends[0] < ends[1] < np.inf:
            raise DataError(
                f"Strategy {strategy.name!r}: parameter {name!r} needs a finite range, as "
                f"(low, high); got {ends!r}."
            )
    low, high = strategy.ranges.T
    rows = low + np.outer([0.25, 0.5, 0.75], high - low)
    p = strategy.probability(rows, strategy.view(stimuli, scale))
    check_probabilities(strategy, p, (len(rows), len(stimuli), *[responses] * (responses > 2)))
    return strategy
