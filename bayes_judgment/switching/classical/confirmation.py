"""The search's switches, retested with a lapse rate.

The search's bounds have none, so a run of trials that happens to be free of lapses looks to it
like a new, sharper bound.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.classical.comparison import bic, first_lowest
from bayes_judgment.categorization.classical.lapses import LapseFit, Span
from bayes_judgment.categorization.sessions import Session
from bayes_judgment.categorization.strategies import Strategy

#: A switch trial is the best of very many, so BIC's price for one parameter is too low for it.
SWITCH_PARAMETERS = 2
_PLACINGS = 2


class ConfirmedStretch(NamedTuple):
    """The responses between two confirmed switches, counted among a person's answered trials."""

    found_at: int  # where the search put its start
    start: int
    stop: int
    span: Span


def confirm_switches(
    session: Session, strategies: Sequence[Strategy], switches: Sequence[int], shortest: int
) -> list[ConfirmedStretch]:
    """Keep the switches that lower BIC, each on the trial that best divides its two stretches."""
    trials, scale = np.flatnonzero(session.answered), session.scale()
    found, edges = [0, *switches], [0, *switches, len(trials)]

    @cache
    def best(start: int, stop: int) -> Span:
        spans = [Span(session, trials[start:stop], strategy, scale) for strategy in strategies]
        return spans[first_lowest(np.array([span.fit.bic for span in spans]))]

    @cache
    def support(start: int, switch: int, stop: int) -> float:
        return _support(best(start, switch).fit, best(switch, stop).fit, best(start, stop).fit)

    def drop_unsupported() -> None:
        """The weakest goes first, since joining its stretches changes its neighbours' support."""
        while supports := [support(*edges[i : i + 3]) for i in range(len(edges) - 2)]:
            if min(supports) > 0:
                return
            weakest = 1 + int(np.argmin(supports))
            del edges[weakest], found[weakest]

    drop_unsupported()
    # A false switch just before a true one makes the search place that one late.
    for _ in range(_PLACINGS):
        for i in range(1, len(edges) - 1):
            start, switch, stop = edges[i - 1 : i + 2]
            sides = best(start, switch), best(switch, stop)
            edges[i] = start + _best_split(*sides, shortest)
        drop_unsupported()
    return [
        ConfirmedStretch(found_at, *ends, best(*ends))
        for found_at, ends in zip(found, pairwise(edges), strict=True)
    ]


def _best_split(before: Span, after: Span, shortest: int) -> int:
    """How many of the two spans' trials should go to the first one's bound."""
    both = replace(before, trials=np.concatenate([before.trials, after.trials]))
    excess = both.predicted_by(before.fit).losses - both.predicted_by(after.fit).losses
    return shortest + int(excess.cumsum()[shortest - 1 : -shortest].argmin())


def _support(before: LapseFit, after: LapseFit, joined: LapseFit) -> float:
    """By how much the switch lowers the BIC of its two stretches."""
    split, n = len(before.choices), len(joined.choices)
    k = before.k + after.k + SWITCH_PARAMETERS
    switched = bic(before.nll + after.nll, k, n)
    if before.is_guess or after.is_guess or joined.is_guess:
        return joined.bic - switched
    one_lapse = bic((before.nll_by_lapse() + after.nll_by_lapse()).min(), k - 1, n)
    switched = min(switched, one_lapse)
    # Lapsing more or less often is no new strategy.
    nll = sum(joined.nll_by_lapse(part).min() for part in (slice(split), slice(split, None)))
    one_bound = bic(nll, joined.k + 1 + SWITCH_PARAMETERS, n)
    return min(joined.bic, one_bound) - switched
