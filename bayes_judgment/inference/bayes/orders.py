"""Bayes factors for an order of a factor's levels, such as `low < mid < high`.

The Bayes factor against "any order" is the order's posterior probability over its prior
probability (Klugkist, Kato & Hoijtink, 2005). The levels are exchangeable beforehand, so the prior
probability is the share of all their orders that agree.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from bayes_judgment.data import DataError, check_names, listing
from bayes_judgment.inference.formula import Design

# With fewer draws than this on one side, a Bayes factor is only a bound.
_LEAST_DRAWS = 10


@dataclass(frozen=True)
class Order:
    """Groups of one factor's levels, lowest first. Within a group, the levels have no order."""

    factor: str
    groups: list[list[str]]

    @classmethod
    def read(cls, text: str, design: Design, factor: str | None = None) -> "Order":
        """From text such as "low < mid < high", or "treated > control, placebo"."""
        signs = set(re.findall("[<>]", text)) if isinstance(text, str) else set()
        if len(signs) != 1:
            raise DataError(
                f"Cannot read the hypothesis {text!r}. Join a factor's levels with < or with >, as "
                'in "low < mid < high".'
            )
        parts = [part.strip() for part in re.split("[<>]", text)][:: 1 if "<" in signs else -1]
        known = [level for levels in design.factors.values() for level in levels]
        if not known:
            raise DataError(f"The formula {design.text!r} has no factor whose levels could differ.")
        groups = [[x] if x in known else [each.strip() for each in x.split(",")] for x in parts]
        named = [level for group in groups for level in group]
        check_names(named, known, "level")
        check_names([factor] if factor else [], design.factors, "factor")
        owners = [
            name
            for name, levels in design.factors.items()
            if set(named) <= set(levels) and factor in (None, name)
        ]
        if not owners or len(set(named)) < len(named):
            raise DataError(f"The hypothesis {text!r} must name levels of one factor, each once.")
        if len(owners) > 1:
            raise DataError(f"{listing(owners)} all have these levels. Choose one with `factor`.")
        return cls(owners[0], groups)

    @property
    def prior_probability(self) -> float:
        sizes = [len(group) for group in self.groups]
        return math.prod(map(math.factorial, sizes)) / math.factorial(sum(sizes))

    def holds(self, design: Design, cell_draws: np.ndarray) -> np.ndarray:
        """In each draw, for the levels' means over the other factors. Chance breaks any ties."""
        levels = [level for group in self.groups for level in group]
        cells = design.cells[self.factor].to_numpy()
        means = np.column_stack([cell_draws[:, cells == level].mean(axis=1) for level in levels])
        lots = np.random.default_rng(0).random(means.shape)
        group = np.repeat(range(len(self.groups)), [len(each) for each in self.groups])
        return (np.diff(group[np.lexsort((lots, means))]) >= 0).all(axis=1)

    def evidence(self, design: Design, cell_draws: np.ndarray) -> dict[str, float | bool]:
        """Its probabilities, and its Bayes factors against any order and against all others."""
        holds, prior = self.holds(design, cell_draws), self.prior_probability
        least = min(_LEAST_DRAWS / len(holds), prior, 1 - prior)
        probability = float(holds.mean())
        bounded = min(max(probability, least), 1 - least)
        return {
            "prior_probability": prior,
            "probability": probability,
            "bf_any": bounded / prior,
            "bf_others": bounded / (1 - bounded) * (1 - prior) / prior,
            "bf_is_bound": bounded != probability,
        }
